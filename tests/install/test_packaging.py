"""pip builds the package from source, and the README's jobs then run. It needs an index."""

import os
import sys

import pytest

from support import readme
from support.binding import ROOT
from support.installation import output

# The suite has already built the CUDA code, which takes minutes.
CPU_ONLY = {
    "CMAKE_ARGS": os.environ.get("CMAKE_ARGS", "-DFERRY_CUDA=OFF"),
    "PYTHONPATH": "",
    "FERRY_DEVICE": "",
}


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT, **CPU_ONLY)
    return next(folder.glob("*.tar.gz"))


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_the_readmes_jobs_run(git_url, sdist, tmp_path, source):
    programs = tmp_path / "venv" / "bin"
    output(sys.executable, "-m", "venv", programs.parent, **CPU_ONLY)
    package = f"git+{git_url}" if source == "git" else sdist
    output(programs / "pip", "install", "-q", package, folder=tmp_path, **CPU_ONLY)
    readme.check_python_job(programs / "python", tmp_path, **CPU_ONLY)
    readme.check_shell_job(programs, tmp_path, **CPU_ONLY)
    assert next(tmp_path.glob("venv/lib/*/site-packages/ferry/py.typed"))
