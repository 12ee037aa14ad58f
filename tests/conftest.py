import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.binding import BUILD, HANG_SECONDS, ROOT, library
from support.installation import output

sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = sys.path[0]
os.environ["FERRY_KERNEL_CACHE_MIB"] = "0"  # the tests' kernels would crowd out the user's
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    max_examples=2 * int(os.environ.get("FERRY_TEST_PERCENT", 100)),
)
settings.load_profile("seeded")


@pytest.fixture
def data():
    folder = os.environ.get("FERRY_TEST_DATA")
    if not folder:
        pytest.skip("FERRY_TEST_DATA does not name the folder of outside data")
    return Path(folder)


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository of the source tree, which may itself be an sdist or a shallow clone."""
    folder = tmp_path_factory.mktemp("git") / "ferry.git"
    git = ["git", f"--git-dir={folder}", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    tree = ["--work-tree=.", "-c", "commit.gpgsign=false"]
    for command in (
        ["init", "-q", "--bare", "-b", "master"],
        [*tree, "add", "."],
        [*tree, "commit", "-qm", "Test"],
    ):
        subprocess.run([*git, *command], cwd=ROOT, check=True)
    return folder.as_uri()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation of the build."""
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    is_demanded = os.environ.get("FERRY_DEVICE", "").startswith("cuda")
    if request.param == "cuda" and not is_demanded and library.ferry_gpu_count() == 0:
        pytest.skip("no GPU")
    monkeypatch.setenv("FERRY_DEVICE", request.param)
    return request.param


@pytest.fixture
def run(tmp_path):
    """Runs a program of the build in the test's own folder."""

    def run(program, *arguments, device="cpu", environment=None, **options):
        return subprocess.run(
            [BUILD / "bin" / program, *arguments],
            cwd=tmp_path,
            env={**os.environ, "FERRY_DEVICE": device, **(environment or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=HANG_SECONDS,
            **options,
        )

    return run


@pytest.fixture
def command(run):
    def command(*arguments, **options):
        result = run("ferry", *arguments, **options)
        if "which this build lacks" in result.stderr:
            pytest.skip(result.stderr)
        return result

    return command


@pytest.fixture
def works(command):
    def works(*arguments, **options):
        result = command(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return works
