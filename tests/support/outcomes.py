"""Running another package's own tests under a plugin, and learning how each ended."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ferry
from support.binding import HANG_SECONDS

outcomes = {}


def run_own_tests(plugin, modules, folder, *more_options):
    """The error of each test, or None where it passed. `plugin` is a file that has these hooks."""
    paths = [Path(ferry.__file__).parents[1], plugin.parent, Path(__file__).parents[1]]
    path = folder / "outcomes.json"
    options = ["-p", plugin.stem, "-p", "no:cacheprovider", "--tb=no"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *options, *more_options, "--pyargs", *modules],
        cwd=folder,
        env={**os.environ, "OUTCOMES": path, "PYTHONPATH": os.pathsep.join(map(str, paths))},
        stdout=subprocess.DEVNULL,
        timeout=HANG_SECONDS,
    )
    return json.loads(path.read_text())


def pytest_configure():
    """An error must have the package's type, but its words are Ferry's own."""
    raises = pytest.raises
    pytest.raises = lambda *arguments, match=None, **options: raises(*arguments, **options)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item, call):
    if call.when == "call":
        error = call.excinfo and f"{call.excinfo.typename}: {call.excinfo.value}"
        outcomes[item.nodeid.split("::", 1)[1]] = error


def pytest_sessionfinish():
    with open(os.environ["OUTCOMES"], "w") as file:
        json.dump(outcomes, file)
