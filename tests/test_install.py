"""The installed library, as another project uses it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from binding import BUILD

ROOT = Path(__file__).parent.parent
CONSUMER = ROOT / "tests" / "consumer"


def output(*command, **environment):
    result = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def compile_and_run(prefix, compiler, source, program):
    package = next(prefix.rglob("ferry.pc")).parent
    flags = output("pkg-config", "--cflags", "--libs", "ferry", PKG_CONFIG_PATH=str(package))
    output(*compiler, source, "-o", program, *flags.split())
    return output(program, LD_LIBRARY_PATH=str(package.parent))


def test_cmake_package(prefix, tmp_path):
    output("cmake", "-S", CONSUMER, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    assert output(tmp_path / "consumer") == "4 3 6\n"


STRICT = "-O2 -Wall -Wextra -Wpedantic -Wconversion -Werror"


@pytest.mark.parametrize(
    "compiler",
    [
        f"cc -std=c11 {STRICT}",
        f"c++ -std=c++17 {STRICT} -x c++",
        f"clang -std=c11 {STRICT}",
        f"clang++ -std=c++17 {STRICT} -x c++",
        "nvcc -Werror all-warnings -x cu",
    ],
)
def test_pkg_config_in_each_language(prefix, tmp_path, compiler):
    command = compiler.split()
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]}")
    assert compile_and_run(prefix, command, CONSUMER / "main.c", tmp_path / "main") == "4 3 6\n"


def test_readme_program(prefix, tmp_path):
    source = tmp_path / "readme.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    assert compile_and_run(prefix, ["cc"], source, tmp_path / "readme") == "1 4 2 5 3 6\n"


def test_command_finds_its_library(prefix):
    assert output(prefix / "bin" / "ferry", "--version").startswith("ferry 0.")


def test_exports_are_the_header(prefix):
    library = next(prefix.rglob("libferry.so"))
    header = (prefix / "include" / "ferry" / "ferry.h").read_text()
    declared = set(re.findall(r"^FERRY_API[^;(]*?(ferry_\w+)\(", header, re.M))
    symbols = output("nm", "-D", "--defined-only", "--format=just-symbols", library)
    assert set(symbols.split()) == declared


def test_library_is_a_good_guest(prefix):
    library = next(prefix.rglob("libferry.so"))
    dynamic = output("readelf", "-d", library)
    assert "NODELETE" in dynamic
    assert not re.search(r"NEEDED.*(cuda|cufft|omp)", dynamic)
    assert library.stat().st_size < 25e6
