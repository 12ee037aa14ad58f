"""Compiled formulas on disk and in memory, with the real NVRTC and a mock of CUDA's runtime."""

import concurrent.futures
import os
import resource
import subprocess
import sys

import pytest

from support.binding import BUILD, MOCK_SYSTEM


@pytest.fixture
def compile_with(run, tmp_path):
    """Runs a case of mock_cuda/machines.cu, and gives the cache's files with their inodes."""
    if not (BUILD / "bin" / "ferry_machines").exists():
        pytest.skip("this build has no CUDA")

    def compile_with(case="one_formula", preexec_fn=None, **settings):
        usual = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "FERRY_KERNEL_CACHE_MIB": ""}
        result = run("ferry_machines", case, environment=usual | settings, preexec_fn=preexec_fn)
        assert (result.returncode, result.stderr, result.stdout) == (0, "", "survived\n")
        return {path: path.stat().st_ino for path in tmp_path.rglob("*.kernel*") if path.is_file()}

    return compile_with


def test_a_kernel_is_built_once_and_holds_no_text_of_the_users(compile_with):
    files = compile_with()
    (path,) = files
    assert compile_with() == files
    assert b"NVRTC 1" in path.read_bytes()
    assert b"secret" not in path.read_bytes() and b"31337" not in path.read_bytes()
    assert path.stat().st_mode & 0o077 == path.parent.stat().st_mode & 0o077 == 0


def test_each_card_has_its_own_kernel(compile_with, run):
    compile_with(MOCK_ARCHITECTURE="90")
    other = run("ferry_machines", "one_formula", environment={"MOCK_ARCHITECTURE": "120"})
    if "sm_120" in other.stderr:
        pytest.skip(other.stderr)
    assert len(compile_with(MOCK_ARCHITECTURE="120")) == 2


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-9],
    "longer": lambda data: data + b"x",
    "one bit": lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    "zeros": lambda data: bytes(len(data)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_kernel_is_built_again(compile_with, damage):
    (path,) = compile_with()
    whole = path.read_bytes()
    path.write_bytes(DAMAGE[damage](whole))
    assert list(compile_with()) == [path] and path.read_bytes() == whole


def test_a_cache_that_cannot_be_used_costs_only_time(compile_with, tmp_path):
    (tmp_path / "file").touch()
    assert not compile_with(XDG_CACHE_HOME=str(tmp_path / "file"))
    assert not compile_with(XDG_CACHE_HOME="", HOME="")
    assert not compile_with(FERRY_KERNEL_CACHE_MIB="0")
    assert not compile_with(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    (path,) = compile_with(XDG_CACHE_HOME="", HOME=str(tmp_path))
    assert path.parent.parent == tmp_path / ".cache" / "ferry"
    for make in (os.mkfifo, os.mkdir):
        path.unlink()
        make(path)
        compile_with(XDG_CACHE_HOME="", HOME=str(tmp_path))


def test_processes_share_the_cache(compile_with):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: compile_with("many_formulas", MOCK_FORMULAS="5"), range(4)))
    files = compile_with("many_formulas", MOCK_FORMULAS="0")
    assert len(files) == 5 and compile_with("many_formulas", MOCK_FORMULAS="5") == files


def test_both_caches_are_bounded(compile_with, tmp_path):
    notes = compile_with().popitem()[0].with_name("notes.txt")
    notes.write_text("not Ferry's")
    files = compile_with("many_formulas", MOCK_FORMULAS="515", FERRY_KERNEL_CACHE_MIB="1")
    assert 2**19 < sum(path.stat().st_size for path in files) <= 2**20 and notes.exists()


def test_a_missing_compiler_is_named(compile_with, run):
    missing = {"LD_PRELOAD": MOCK_SYSTEM, "MOCK_NO_NVRTC": "1"}
    assert (
        "needs NVRTC. Install cuda-nvrtc"
        in run("ferry_machines", "one_formula", environment=missing).stderr
    )


def test_info_names_each_library_or_its_package(compile_with, command):
    found = dict(
        line.split(": ", 1) for line in command("info").stdout.splitlines()[1:] if ": " in line
    )
    assert os.path.isfile(found["NVRTC"]) and os.path.isfile(found["cuFFT"])
    missing = {"LD_PRELOAD": MOCK_SYSTEM, "MOCK_NO_NVRTC": "1"}
    printed = command("info", environment=missing).stdout
    assert "NVRTC is missing" in printed and "ndferry[cuda]" in printed and "cuFFT: /" in printed


def test_in_place_operators_need_no_compiler(device):
    code = "import ferry; a = ferry.zeros(3); a += 2; print(a.numpy().tolist())"
    missing = {**os.environ, "LD_PRELOAD": MOCK_SYSTEM, "MOCK_NO_NVRTC": "1"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=missing) == b"[2.0, 2.0, 2.0]\n"
    )
