"""gpuArray in Octave. The tests themselves are the .m files here."""

import pytest

from support.binding import BUILD
from support.manual import code_blocks
from support.programs import octave

AGAINST_OCTAVE = ["binary", "unary", "reductions", "indexing", "shapes", "heavy", "programs"]


@pytest.mark.parametrize("name", AGAINST_OCTAVE)
def test_random_calls_agree_with_ordinary_arrays(name, device, tmp_path):
    octave(f"test_{name}", tmp_path, device)


@pytest.mark.parametrize(
    "name", ["making", "on_device", "on_host", "memory", "saving", "neighbours", "whole_jobs"]
)
def test_gpu_array(name, device, tmp_path):
    octave(f"test_{name}", tmp_path, device)


def test_doppler_of_the_measured_disk(device, data, tmp_path):
    octave("test_doppler", tmp_path, device)


@pytest.mark.parametrize(
    "ending", ["clear all", "clear -f; clear classes", "rmpath(getenv('OWN'))", "1;"]
)
def test_clearing_and_exit_with_live_arrays(ending, device, tmp_path):
    code = f"""global g; g = gpuArray(1:3) * 2; f = @() g; setappdata(0, 'kept', {{g + 1}});
               {ending}
               addpath(getenv('OWN'));
               printf('%d', sum([getappdata(0, 'kept'){{1}}; 1, 1, 1] + ones(1, 'gpuArray')))"""
    assert octave(code, tmp_path, device, OWN=str(BUILD / "octave")).endswith("6810")


def test_the_archive_loads(tmp_path):
    code = """pkg('prefix', pwd, pwd); pkg('local_list', [pwd '/list']);
              pkg('install', '-local', getenv('ARCHIVE')); pkg load ferry
              printf('%s', class(sum(zeros(2, 'gpuArray'))))"""
    archive = next(BUILD.glob("ferry-octave-*.tar.gz"))
    assert octave(code, tmp_path, package=None, ARCHIVE=archive).endswith("gpuArray")


def test_the_manuals_code(device, tmp_path):
    octave("\n".join(code_blocks("docs/gpu-array.md", "matlab")), tmp_path, device)
