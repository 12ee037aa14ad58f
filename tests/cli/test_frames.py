"""ferry fft on frames, through pipes, and when it is stopped."""

import io
import os
import pty
import re
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from support.binding import BUILD

FERRY = BUILD / "bin" / "ferry"
ENDLESS = "--raw-shape=-1,6,10", "--raw-dtype=>i2", "--frames-axis=0", "--real"
FRAMES = np.random.default_rng(1).integers(-99, 99, (5, 6, 10)).astype(">i2")
SPECTRA = np.fft.rfftn(FRAMES, axes=(1, 2))


def start(*arguments, folder=None, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([FERRY, *arguments], cwd=folder, **pipes | options)


def check_against_numpy(run, folder, device, name, shape, order, axes, frames_axis, out):
    x = np.asarray(np.random.default_rng(1).normal(size=shape), order=order)
    np.save(folder / "in.npy", x if name == "rfftn" else (x := x * (1 + 2j)))
    size = [shape[a] + a % 2 for a in axes]
    size[-1] *= 2 if name == "irfftn" else 1
    flags = ["--axes=" + ",".join(map(str, axes)), "--size=" + ",".join(map(str, size))]
    flags += ["--real"] * ("r" in name) + ["--inverse"] * ("i" in name)
    flags += [f"--frames-axis={frames_axis}"] * (frames_axis is not None)
    result = run("ferry", "fft", "in.npy", out, *flags, device=device)
    assert result.returncode == 0, result.stderr
    got = np.load(folder / out) if out == "out.npy" else scipy.io.loadmat(folder / out)["data"]
    np.testing.assert_allclose(got, getattr(np.fft, name)(x, size, axes), atol=1e-9, strict=True)


@settings(max_examples=80)
@given(st.data(), st.permutations(range(3)), st.sampled_from(["fftn", "ifftn", "rfftn", "irfftn"]))
def test_any_transform(run, tmp_path, data, axes, name):
    shape = [data.draw(st.sampled_from([1, 2, 5, 8])) for _ in axes]
    shape[axes[0]] = data.draw(st.sampled_from([1, 3, 200, 701]))
    order, out = data.draw(st.sampled_from("CF")), data.draw(st.sampled_from(["out.npy", "o.mat"]))
    frames_axis, chosen = (
        data.draw(st.sampled_from([None, axes[0]])),
        axes[data.draw(st.integers(1, 2)) :],
    )
    check_against_numpy(run, tmp_path, "cpu", name, shape, order, chosen, frames_axis, out)


@pytest.mark.parametrize(("order", "axis"), [("C", 0), ("F", 0)])
def test_frames_on_each_device(run, tmp_path, device, order, axis):
    check_against_numpy(
        run, tmp_path, device, "rfftn", (701, 40, 31), order, [1, 2], axis, "out.npy"
    )


@pytest.mark.parametrize("out", ["out.npy", "o.mat"])
@pytest.mark.parametrize(("name", "axis"), [("rfftn", 0), ("irfftn", 2), ("fftn", 2)])
def test_frames_that_exceed_the_memory_limit(run, tmp_path, device, monkeypatch, name, axis, out):
    """These take several passes, which read the output back."""
    monkeypatch.setenv("FERRY_MEMORY_MIB", "1")
    shape, axes = [310, 290], [a for a in range(3) if a != axis]
    shape.insert(axis, 3)
    check_against_numpy(run, tmp_path, device, name, shape, "C", axes, axis, out)


def test_many_tiny_frames_through_pipes(device):
    frames = np.random.default_rng(1).integers(-99, 99, (100_000, 8), "i2")
    flags = "--raw-shape=-1,8", "--raw-dtype=i2", "--frames-axis=0"
    got = start("fft", "-", "-", *flags).communicate(frames.tobytes())[0]
    np.testing.assert_allclose(
        np.frombuffer(got, "c8").reshape(-1, 8), np.fft.fft(frames), atol=1e-3
    )


def test_each_frame_comes_back_before_the_next_is_sent(device):
    with start("fft", "-", "-", *ENDLESS, "--dtype=double") as child:
        for frame, spectrum in zip(FRAMES, SPECTRA, strict=True):
            child.stdin.write(frame.tobytes())
            child.stdin.flush()
            got = np.frombuffer(child.stdout.read(spectrum.nbytes), "c16")
            np.testing.assert_allclose(got, spectrum.ravel(), atol=1e-9)
        assert child.communicate()[0] == b"" and child.returncode == 0


def test_a_stream_of_unknown_length_into_a_file(tmp_path):
    start("fft", "-", "out.npy", *ENDLESS, folder=tmp_path).communicate(FRAMES.tobytes())
    message = start("fft", "-", "out.npy", *ENDLESS, folder=tmp_path).communicate(bytes(130))[1]
    assert b"130 bytes" in message and b"frames of 120" in message
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), SPECTRA, atol=1e-3)


@pytest.mark.parametrize("flags", [["--axes=1,2"], ["--frames-axis=0"]])
def test_npy_through_pipes(flags):
    file = io.BytesIO()
    np.save(file, FRAMES)
    got = start("fft", "-", "-", "--real", *flags).communicate(file.getvalue())[0]
    np.testing.assert_allclose(np.load(io.BytesIO(got)), SPECTRA, atol=1e-3)
    for given_bytes, words in [
        (file.getvalue()[:-1], b"599 of 600"),
        (file.getvalue() * 2, b"more data"),
    ]:
        assert words in start("fft", "-", "-", *flags).communicate(given_bytes)[1]


def test_a_file_ten_times_the_memory_cap(tmp_path):
    cap, frame = 100 * 2**20, np.random.default_rng(1).random((512, 512), np.float32)
    stack = np.lib.format.open_memmap(tmp_path / "in.npy", "w+", "f4", (1001, 512, 512))
    stack[::100] = frame
    stack.flush()
    assert stack.nbytes > 10 * cap
    flags = "--real", "--frames-axis=0", "--device=cpu"
    limit = ["prlimit", f"--data={cap}", "--stack=1048576"]
    environment = {**os.environ, "FERRY_THREADS": "2"}
    subprocess.run(
        [*limit, FERRY, "fft", "in.npy", "in.npy", *flags],
        cwd=tmp_path,
        env=environment,
        check=True,
    )
    got = np.load(tmp_path / "in.npy", mmap_mode="r")
    np.testing.assert_allclose(got[-1], np.fft.rfftn(frame), atol=0.05)
    assert not got[-2].any()
    (tmp_path / "in.npy").unlink()


@pytest.mark.parametrize("stopper", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_old_output(tmp_path, stopper):
    (tmp_path / "out.npy").write_text("earlier work")
    undo_nohup = {"preexec_fn": lambda: signal.signal(stopper, signal.SIG_DFL)}
    with start("fft", "-", "out.npy", *ENDLESS, folder=tmp_path, **undo_nohup) as child:
        child.stdin.write(FRAMES.tobytes())
        child.stdin.flush()
        while not any(draft.stat().st_size for draft in tmp_path.glob(".ferry-*")):
            assert child.poll() is None
            time.sleep(0.01)
        child.send_signal(stopper)
        assert child.wait() == -stopper
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier work"]


@pytest.mark.parametrize("name", ["out.npy", "out.mat", "out.raw"])
def test_a_full_disk_keeps_the_old_output(run, tmp_path, name):
    np.save(tmp_path / "in.npy", FRAMES)
    (tmp_path / name).write_text("earlier work")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = run("ferry", "fft", "in.npy", name, "--frames-axis=0", preexec_fn=limit_files)
    assert result.returncode == 1 and f"cannot write {name}" in result.stderr
    assert (tmp_path / name).read_text() == "earlier work" and len(list(tmp_path.iterdir())) == 2


def test_progress_shows_only_on_a_terminal(run, tmp_path):
    np.save(tmp_path / "in.npy", FRAMES)
    arguments = "fft", "in.npy", "out.npy", "--frames-axis=0"
    assert "MB/s" not in run("ferry", *arguments).stderr
    screen, terminal = pty.openpty()
    start(*arguments, folder=tmp_path, stderr=terminal).communicate()
    assert re.search(rb"MB/s, \d+:\d\d left", os.read(screen, 9999))
    os.close(screen)
    os.close(terminal)
