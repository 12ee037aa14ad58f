"""The installed library, as another project uses it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.binding import ROOT
from support.installation import compile_and_run, output

CONSUMER, EXPORTS = Path(__file__).parent / "consumer", Path(__file__).parent / "exports.txt"


def build_consumer(folder, *options):
    output("cmake", "-S", CONSUMER, "-B", folder, *options)
    output("cmake", "--build", folder, "-j2")
    assert output(folder / "consumer") == "4 3 6\n"


def test_cmake_package(prefix, tmp_path):
    with_mpi = any(prefix.rglob("libferry_mpi.so"))
    build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWITH_MPI={with_mpi}")
    assert (tmp_path / "wave").exists() == with_mpi


def test_cmake_package_with_cuda(prefix, tmp_path):
    installed("nvcc")
    build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", "-DWITH_CUDA=ON")
    assert output(tmp_path / "kernel").endswith("1 2 3 4 5\n")


@pytest.mark.parametrize("fftw", ["ON", "OFF"])
def test_cmake_fetches_it_by_git_url(git_url, tmp_path, fftw):
    """Without FFTW it has none of the files' libraries either."""
    names = re.findall(r"^use_library\((\w+)", (ROOT / "io" / "CMakeLists.txt").read_text(), re.M)
    options = [f"-DFERRY_FFTW={fftw}", *(f"-DFERRY_WITH_{name}={fftw}" for name in names)]
    build_consumer(tmp_path, f"-DFERRY_URL={git_url}", "-DFERRY_CUDA=OFF", *options)
    for name, library in {"npy": "", "tif": "libtiff", "h5": "HDF5", "zarr": "Jansson"}.items():
        printed = output(tmp_path / "round_trip", tmp_path / f"x.{name}")
        assert f"needs {library}" in printed if library and fftw == "OFF" else printed == "7\n"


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
        ("clang -std=c11", "arithmetic_test.c"),
        ("clang++ -std=c++17", "span_test.cpp"),
    ],
)
def test_clang_has_no_warning_on_any_kernel(prefix, compiler, source, flags):
    warnings = "-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-unused-parameter"
    command = installed(f"{compiler} {flags} {warnings} -fsyntax-only")
    folders = [f"-I{folder}" for folder in (prefix / "include", ROOT / "tests")]
    assert output(*command, *folders, ROOT / "tests" / "launch" / source) == ""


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


@pytest.mark.parametrize("compiler", ["cc -O0", "cc -O3", "c++ -std=c++17 -O3 -x c++"])
def test_a_stencil_is_vectorised_and_needs_no_executable_stack(prefix, tmp_path, compiler):
    if "Free Software" not in output(compiler.split()[0], "--version"):
        pytest.skip("this is about GCC")
    source, program = tmp_path / "stencil.c", tmp_path / "stencil"
    source.write_text("""#include <ferry/kernel.h>
        #define IN(a, b) FERRY_AT(float, in, i + (a), j + (b))
        FERRY_KERNEL void blur(ferry_view out, ferry_view in) {
            FERRY_FOR_EACH(out, i, j)
                FERRY_AT(float, out, i, j) = IN(0, 1) + IN(1, 0) + IN(1, 2) + IN(2, 1);
        }
        float a[99][99] = {{0, 7}}, b[97][97];
        #define VIEW(x, n) ferry_wrap(x, FERRY_F32, FERRY_SHAPE(n, n), FERRY_ROW_MAJOR, FERRY_HOST)
        int main(void) {
            return FERRY_LAUNCH(blur, VIEW(b, 97), NULL, VIEW(b, 97), VIEW(a, 99)) || b[0][0] != 7;
        }""")
    report = tmp_path / "report"
    compile_and_run(prefix, [*compiler.split(), f"-fopt-info-vec={report}"], source, program)
    assert "-O0" in compiler or re.search(r"stencil.c:4:.*loop vectorized", report.read_text())
    assert re.search(r"GNU_STACK.* RW ", output("readelf", "-lW", program))


def test_command_finds_its_library(prefix):
    assert output(prefix / "bin" / "ferry", "--version").startswith("ferry 0.")


def library_of(function):
    if function in ("ferry_create", "ferry_list_arrays", "ferry_open"):
        return "libferry_io"
    return "libferry_mpi" if "_mpi" in function else "libferry"


def test_exports_are_the_headers_and_the_list(prefix):
    header = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^FERRY_API[^;(]*?(ferry_\w+)\(", header, re.M))
    assert declared == set(EXPORTS.read_text().split())
    for library in prefix.rglob("libferry*.so"):
        symbols = output("nm", "-D", "--defined-only", "--format=just-symbols", library)
        own = library.name.removesuffix(".so")
        wanted = {name for name in declared if library_of(name) == own}
        assert set(symbols.split()) == wanted
        assert f"[{library.name}.0]" in output("readelf", "-d", library)


def test_library_is_a_good_guest(prefix):
    library = next(prefix.rglob("libferry.so"))
    dynamic = output("readelf", "-d", library)
    assert "NODELETE" in dynamic
    assert not re.search(r"NEEDED.*(cuda|cufft|omp)", dynamic)
    assert library.stat().st_size < 25e6
