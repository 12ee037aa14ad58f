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
    output(*compiler, source, "-o", program, *flags.split(), "-lm")
    return output(program, LD_LIBRARY_PATH=str(package.parent))


def test_cmake_package(prefix, tmp_path):
    output("cmake", "-S", CONSUMER, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    assert output(tmp_path / "consumer") == "4 3 6\n"


STRICT = "-O2 -Wall -Wextra -Wpedantic -Wconversion -Werror"


COMPILERS = [
    f"cc -std=c11 {STRICT}",
    f"c++ -std=c++17 {STRICT} -x c++",
    f"clang -std=c11 {STRICT}",
    f"clang++ -std=c++17 {STRICT} -x c++",
    "nvcc -Werror all-warnings -x cu",
]


def installed(compiler):
    command = compiler.split()
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]}")
    return command


@pytest.mark.parametrize("compiler", COMPILERS)
def test_pkg_config_in_each_language(prefix, tmp_path, compiler):
    command = installed(compiler)
    assert compile_and_run(prefix, command, CONSUMER / "main.c", tmp_path / "main") == "4 3 6\n"


@pytest.mark.parametrize("flags", ["", "-DFERRY_CHECKED"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_kernel_examples_in_each_language(prefix, tmp_path, compiler, flags):
    command = installed(f"{compiler} {flags}")
    for example, ending in (("runtime_shape", "1 2 3 4 5\n"), ("velocity_lookup", " s\n")):
        source = ROOT / "examples" / f"{example}.c"
        assert compile_and_run(prefix, command, source, tmp_path / example).endswith(ending)


@pytest.mark.parametrize("flags", ["", "-DFERRY_CHECKED"])
@pytest.mark.parametrize(
    ("compiler", "source"),
    [
        ("clang -std=c11", "kernel_test.c"),
        ("clang -std=c11", "mistake_test.c"),
        ("clang++ -std=c++17", "span_test.cpp"),
    ],
)
def test_clang_has_no_warning_on_any_kernel(prefix, compiler, source, flags):
    warnings = "-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-unused-parameter"
    command = installed(f"{compiler} {flags} {warnings} -fsyntax-only")
    folders = [f"-I{folder}" for folder in (prefix / "include", ROOT / "tests")]
    assert output(*command, *folders, ROOT / "tests" / "kernels" / source) == ""


@pytest.mark.parametrize(
    ("before", "statement", "words"),
    [
        ("float twice(float x) { return 2 * x; }", "x = twice(x);", "calling a __host__ function"),
        ("#include <algorithm>", "x = std::max(x, 0.0F);", "constexpr __host__ function"),
        ("#include <complex.h>", "float _Complex z = x; x = __real__(z * z);", "use ferry_c64"),
        ("", "FERRY_AT(float _Complex, a, i) *= x;", "use ferry_c64"),
    ],
)
def test_nvcc_refuses_what_it_would_drop(prefix, tmp_path, before, statement, words):
    source = tmp_path / "dropped.cu"
    source.write_text(f"""
        #include <ferry/kernel.h>
        {before}
        FERRY_KERNEL void kernel(ferry_view a) {{
            FERRY_FOR_EACH(a, i) {{ float &x = FERRY_AT(float, a, i); {statement} }}
        }}
        ferry_status launch(ferry_view a) {{ return FERRY_LAUNCH(kernel, a, NULL, a); }}
    """)
    command = [*installed("nvcc -c"), f"-I{prefix / 'include'}", source]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert re.search(f"error.*{words}", result.stdout + result.stderr, re.S)


def test_readme_program(prefix, tmp_path):
    source = tmp_path / "readme.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    assert compile_and_run(prefix, ["cc"], source, tmp_path / "readme") == "1 4 2 5 3 6\n"


def test_command_finds_its_library(prefix):
    assert output(prefix / "bin" / "ferry", "--version").startswith("ferry 0.")


def test_exports_are_the_header(prefix):
    library = next(prefix.rglob("libferry.so"))
    header = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^FERRY_API[^;(]*?(ferry_\w+)\(", header, re.M))
    symbols = output("nm", "-D", "--defined-only", "--format=just-symbols", library)
    assert set(symbols.split()) == declared


def test_library_is_a_good_guest(prefix):
    library = next(prefix.rglob("libferry.so"))
    dynamic = output("readelf", "-d", library)
    assert "NODELETE" in dynamic
    assert not re.search(r"NEEDED.*(cuda|cufft|omp)", dynamic)
    assert library.stat().st_size < 25e6
