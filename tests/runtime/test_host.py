"""Ferry in a container, and in a program that has an FFTW of its own."""

import ctypes.util
import os
import subprocess
import sys

import pytest

from support.binding import BUILD, HANG_SECONDS, MOCK_SYSTEM

VERSION_1 = {"cpu/cpu.cfs_period_us": "100000\n", "cpu/cpu.cfs_quota_us": "50000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/\n", {"cpu.max": "100000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 32),
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "100000 100000\n"}, 1),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/12ab\n0::/\n", VERSION_1, 1),
        ("4:cpu:/\n", {**VERSION_1, "cpu/cpu.cfs_quota_us": "-1\n"}, 32),
        ("no colons\n", {}, 32),
    ],
)
def test_threads_keep_within_a_containers_quota(run, tmp_path, groups, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**files, "proc/self/cgroup": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    container = {"LD_PRELOAD": MOCK_SYSTEM, "MOCK_ROOT": str(tmp_path), "FERRY_THREADS": ""}
    wanted = min(quota, len(os.sched_getaffinity(0)))
    assert f"CPU: {wanted} threads" in run("ferry", "info", environment=container).stdout


@pytest.mark.parametrize(
    ("groups", "name"), [("0::/\n", "memory.max"), ("3:memory:/\n", "memory/memory.limit_in_bytes")]
)
@pytest.mark.parametrize(("limit_mib", "is_kept"), [(256, False), (4096, True)])
def test_the_cache_keeps_within_a_containers_memory(tmp_path, groups, name, limit_mib, is_kept):
    files = {f"sys/fs/cgroup/{name}": f"{limit_mib << 20}\n", "proc/self/cgroup": groups}
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    code = """if True:
        import ferry, resource
        def mapped():
            return int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        array = ferry.empty(64 << 20, "u1", place="cpu")
        before = mapped()
        del array
        print(before - mapped() < 32 << 20)
    """
    container = {"LD_PRELOAD": MOCK_SYSTEM, "MOCK_ROOT": str(tmp_path), "FERRY_CACHE_MIB": ""}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | container)
    assert printed.decode() == f"{is_kept}\n"


def test_the_programs_fftw_is_not_ferrys():
    library = ctypes.util.find_library("fftw3_threads")
    if not library or "STATIC_FFTW:INTERNAL=1" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("no threaded FFTW, or no static one")
    code = f"""if True:
        import ctypes, os, signal, numpy as np
        fftw = ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)
        fftw.fftw_init_threads()
        fftw.fftw_plan_with_nthreads(8)
        import ferry
        x = np.ones((1, 32768))  # a lone signal, which is FFTW's
        ferry.fft.fftn(x, place="cpu")
        if os.fork() == 0:
            signal.alarm({HANG_SECONDS})
            os._exit(complex(ferry.fft.fftn(x, place="cpu")[0, 0]) != x.size)
        assert os.wait()[1] == 0
    """
    subprocess.run([sys.executable, "-c", code], check=True)
    needed = subprocess.check_output(["nm", "-D", BUILD / "lib" / "libferry.so"], text=True)
    assert "fftw" not in needed
