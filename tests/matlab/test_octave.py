"""The package and <ferry/mex.h> in Octave. The tests themselves are the .m files here."""

import shutil

import numpy as np
import pytest

import ferry
from support.binding import BUILD
from support.manual import code_blocks
from support.programs import OCTAVE_EXAMPLES, OCTAVE_TESTS, octave


@pytest.fixture(scope="module")
def mex_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mex")
    for source in (
        OCTAVE_TESTS / "probe.c",
        OCTAVE_EXAMPLES / "fill_volume.c",
        OCTAVE_EXAMPLES / "beamform.cu",
    ):
        assert octave("ferry.mex(getenv('SOURCE'))", folder, SOURCE=str(source)) == ""
    return folder


@pytest.mark.parametrize(
    "name", ["subscripts", "functions", "transforms", "interpolation", "handles", "conditions"]
)
def test_package(name, device, tmp_path):
    octave(f"test_{name}", tmp_path, device)


@pytest.mark.parametrize("name", ["built_ins", "strings"])
def test_interpreter(name, tmp_path):
    octave(f"test_{name}", tmp_path)


@pytest.mark.parametrize("name", ["mex", "examples"])
def test_mex_files(name, device, mex_files):
    octave(f"test_{name}", mex_files, device)


def test_files(device, tmp_path):
    x = np.arange(1, 61, dtype="i2").reshape((3, 4, 5), order="F")
    ferry.save(tmp_path / "from-python.h5", x, "volume", spacing=(2, 1, 0.5), unit="um")
    ferry.save(tmp_path / "from-python.h5", np.float16([0.5, 1.5]), "halves")
    octave("test_files", tmp_path, device)
    written = ferry.open(tmp_path / "from-octave.tif")
    np.testing.assert_array_equal(written.numpy(), x, strict=True)
    assert (written.spacing, written.unit) == ((2, 1, 0.5), "um")


def test_measured_disk(device, mex_files, data):
    octave("test_measured_disk", mex_files, device)


def test_exit_with_things_alive(device, mex_files):
    octave("d = ferry.zeros(99); c = {d(1:3)}; probe('keep');", mex_files, device)


def test_demo_saves_a_picture(tmp_path):
    octave("beamform_demo", tmp_path)
    assert (tmp_path / "beamform.png").read_bytes().startswith(b"\x89PNG")


def test_file_names_stay_text(tmp_path):
    folder = tmp_path / "it's $(touch run) `touch run` %s"
    folder.mkdir()
    source = shutil.copy(OCTAVE_EXAMPLES / "fill_volume.c", folder / "fill.cpp")
    code = "ferry.mex(getenv('SOURCE'), '-output', 'seven'); assert(seven()(end), 7)"
    octave(code, folder, SOURCE=str(source))
    assert not (folder / "run").exists()


@pytest.mark.parametrize("name", ["answer", "target", "name"])
def test_a_rebuilt_file_is_the_one_that_runs(name, tmp_path):
    """The first file is old when it is loaded, as on a busy machine. Two names are variables'."""
    (tmp_path / f"{name}.c").write_text("""#include <mex.h>
        void mexFunction(int nlhs, mxArray **plhs, int nrhs, const mxArray **prhs) {
            plhs[0] = mxCreateDoubleScalar(ANSWER); }""")
    code = f"""for n = 1:3
                 ferry.mex('{name}.c', sprintf('-DANSWER=%d', n));
                 if n == 1, system('touch -d "1 minute ago" {name}.mex'); end
                 assert({name}(), n);
               end"""
    octave(code, tmp_path)


def test_a_kernel_changes_only_a_ferry_array_in_place(device, tmp_path):
    source = shutil.copy(OCTAVE_TESTS / "writer.c", tmp_path / "writer.cu")
    code = """ferry.mex(getenv('SOURCE'), '-DFERRY_CHECKED');
              a = magic(3); b = a; d = ferry.Array(a);
              refused(@() writer(a, false), 'ferry:readOnly', 'read-only');
              refused(@() writer(d, false), 'ferry:readOnly', 'read-only');
              refused(@() writer(a, true), 'ferry:readOnly', 'must be a ferry.Array');
              assert({a, b, gather(d)}, repmat({magic(3)}, 1, 3));
              writer(d, true); same(d, a + 1);"""
    octave(code, tmp_path, device, SOURCE=str(source))


def test_a_build_is_quiet_where_mexatexit_is_a_macro(tmp_path):
    code = """ferry.mex(getenv('SOURCE'), ['-I' getenv('MOCK')], '-Werror');
              probe('keep'); clear probe"""
    files = {"SOURCE": str(OCTAVE_TESTS / "probe.c"), "MOCK": str(OCTAVE_TESTS / "matlab_mock")}
    assert octave(code, tmp_path, **files) == "goodbye"


def test_a_failed_build_says_why(tmp_path):
    (tmp_path / "bad.c").write_text("#error my own words\n")
    code = """refused(@() ferry.mex('bad.c'), 'ferry:buildFailed', 'my own words');
              refused(@() ferry.mex('none.cu'), 'ferry:badArgument', 'no file');"""
    octave(code, tmp_path)


def test_archive_installs(tmp_path):
    code = """pkg('prefix', pwd, pwd); pkg('local_list', [pwd '/list']);
              pkg('install', '-local', getenv('ARCHIVE')); pkg load ferry
              ferry.mex(getenv('SOURCE')); disp(gather(fft(ferry.Array(fill_volume()))(1)) == 63)"""
    files = {
        "ARCHIVE": next(BUILD.glob("ferry-octave-*.tar.gz")),
        "SOURCE": OCTAVE_EXAMPLES / "fill_volume.c",
    }
    assert octave(code, tmp_path, package=None, **files).endswith("1\n")


def test_the_manuals_code(tmp_path):
    page = "docs/matlab.md"
    (tmp_path / "to_single.c").write_text(code_blocks(page, "c")[0])
    octave("\n".join(code_blocks(page, "matlab")), tmp_path)
