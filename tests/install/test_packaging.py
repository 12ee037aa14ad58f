"""pip installs the package in each way, and the README's example then runs. It needs an index."""

import os
import subprocess
import sys

import pytest

from support.binding import ROOT
from support.manual import code_blocks

# The suite has already built the CUDA code, which takes minutes.
CPU_ONLY = {"CMAKE_ARGS": os.environ.get("CMAKE_ARGS", "-DFERRY_CUDA=OFF"), "PYTHONPATH": ""}


def call(*command, folder):
    environment = {**os.environ, **CPU_ONLY, "FERRY_DEVICE": ""}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT, folder=folder)
    return folder


@pytest.mark.parametrize("source", ["*.whl", "*.tar.gz", "git"])
def test_the_readmes_example_runs(git_url, dist, tmp_path, source):
    package = f"git+{git_url}" if source == "git" else next(dist.glob(source))
    call(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    call("venv/bin/pip", "install", "-q", package, folder=tmp_path)
    example = code_blocks("README.md", "python")[0]
    assert call("venv/bin/python", "-c", example, folder=tmp_path) == "(128, 64, 33) 240000.0\n"
    assert next(tmp_path.glob("venv/lib/*/site-packages/ferry/py.typed"))
