"""What the command does to the file that OUT names."""

import io
import os
import subprocess
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.binding import BUILD, MOCK_SYSTEM

X = np.arange(5000.0)


@pytest.fixture
def convert(tmp_path):
    np.save(tmp_path / "in.npy", X)

    def convert(out, *flags, **options):
        command = [BUILD / "bin" / "ferry", "convert", "in.npy", out, "--quiet", *flags]
        subprocess.run(command, cwd=tmp_path, check=True, **options)
        assert not list(tmp_path.rglob(".ferry-*"))

    return convert


@pytest.mark.parametrize(
    "descriptor", ["/proc/self/fd/1", "/dev/fd/{number}", "/proc/{parent}/fd/{number}"]
)
def test_a_link_to_a_descriptor_is_a_stream(convert, tmp_path, descriptor):
    with open(tmp_path / "log", "ab+") as named, tempfile.TemporaryFile() as unlinked:
        for log in (named, unlinked):
            link = tmp_path / f"link{log.fileno()}"
            link.symlink_to(descriptor.format(parent=os.getpid(), number=log.fileno()))
            log.write(b"earlier")
            log.flush()
            convert(link, stdout=log, pass_fds=[log.fileno()])
            log.seek(0)
            assert log.read(7) == b"earlier" and link.is_symlink()
            assert_array_equal(np.load(io.BytesIO(log.read())), X)


def test_a_dangling_link_gets_its_file(convert, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "out.npy").symlink_to("far/link")
    (tmp_path / "far" / "link").symlink_to("file")
    convert("out.npy")
    assert (tmp_path / "out.npy").is_symlink() and (tmp_path / "far" / "link").is_symlink()
    assert_array_equal(np.load(tmp_path / "far" / "file"), X)


def test_a_loop_of_links_is_refused(run, convert, tmp_path):
    (tmp_path / "out.npy").symlink_to("out.npy")
    assert "symbolic links" in run("ferry", "convert", "in.npy", "out.npy").stderr
    assert (tmp_path / "out.npy").is_symlink()


@pytest.mark.parametrize("old_bytes", [9, 99999])
def test_hard_links_stay_one_file(convert, tmp_path, old_bytes):
    (tmp_path / "out.raw").write_bytes(bytes(old_bytes))
    os.link(tmp_path / "out.raw", tmp_path / "other.raw")
    convert("out.raw")
    assert (tmp_path / "other.raw").samefile(tmp_path / "out.raw")
    assert (tmp_path / "other.raw").read_bytes() == X.tobytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another owner")
@pytest.mark.parametrize("may_chown", [True, False])
def test_the_owner_mode_and_attributes_stay(convert, tmp_path, may_chown):
    out = tmp_path / "out.npy"
    out.write_text("earlier work")
    os.setxattr(out, "user.sample", b"tooth")
    os.chmod(out, 0o646)
    os.chown(out, 1234, 5678)
    drop = [] if may_chown else ["setpriv", "--bounding-set=-chown"]
    subprocess.run(
        [*drop, BUILD / "bin" / "ferry", "convert", tmp_path / "in.npy", out], check=True
    )
    assert (out.stat().st_uid, out.stat().st_gid, out.stat().st_mode & 0o777) == (1234, 5678, 0o646)
    assert os.getxattr(out, "user.sample") == b"tooth"
    assert_array_equal(np.load(out), X)


@pytest.mark.parametrize("command", ["fft", "convert"])
@pytest.mark.parametrize("length", [200, X.nbytes + 127])
def test_an_input_that_shrinks_gets_one_line(run, convert, tmp_path, command, length):
    (tmp_path / "out.npy").write_text("earlier work")
    shrinks = {"LD_PRELOAD": MOCK_SYSTEM, "MOCK_SHRINK": str(length)}
    result = run("ferry", command, "in.npy", "out.npy", environment=shrinks)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "in.npy was" in result.stderr and "while it was being read" in result.stderr
    assert (tmp_path / "out.npy").read_text() == "earlier work"
