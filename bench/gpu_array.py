"""Octave's gpuArray, beside the link, a device copy and CuPy.

    gpu_array.py [small] [transfers] [fused] [functions] [wave]

time_gpu_array.m does the work in Octave and checks it. The output has the columns of ferry_bench's.
"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ferry
from timing import SEED, check, report, seconds, summarise, uses_gpu

SUITES = "small", "transfers", "fused", "functions", "wave"
HERE = Path(__file__).parent
PATHS = Path(ferry.__file__).parents[2] / "octave", HERE, HERE.parent / "examples" / "octave"
SMALL_TARGET, SPACING, STEPS = 25e-6, 1e-4, 20


def run_octave(suite: str, folder: str) -> list[list[str]]:
    words = ["octave-cli", "--norc", "--no-history", *(f"--path={path}" for path in PATHS)]
    call = f"time_gpu_array('{suite}', {SEED})"
    printed = subprocess.check_output([*words, "--eval", call], cwd=folder, text=True)
    return [line.split("\t") for line in printed.splitlines()]


def ceilings() -> dict[str, tuple[float, str]]:
    """Seconds for each byte. A device copy's bytes count once as read and once as written."""
    size = 512 << 20
    pinned = ferry.empty(size, "uint8", place="pinned")
    a, b = ferry.empty(size, "uint8"), ferry.empty(size, "uint8")

    def per_byte(dst: Any, src: Any) -> float:
        return seconds(functools.partial(ferry.copy, dst, src), batch=4) / size

    return {
        "up": (per_byte(a, pinned), "the link"),
        "gather": (per_byte(pinned, a), "the link"),
        "copy": (per_byte(a, b) / 2, "a device copy"),
    }


def cupy_wave(p: Any, c: Any, steps: int) -> Any:
    """The statements of kspace_wave.m."""
    import cupy
    from cupy.fft import fftn, ifftn

    fastest = float(c.max())
    dt = 0.3 * SPACING / fastest
    lines = [(2 * np.pi * np.fft.fftfreq(n, SPACING)).astype("float32") for n in p.shape]
    k = [cupy.asarray(line) for line in np.ix_(*lines)]
    kappa = cupy.sinc(fastest * dt / (2 * np.pi) * cupy.sqrt(k[0] ** 2 + k[1] ** 2 + k[2] ** 2))
    ahead = [1j * line * cupy.exp(0.5j * line * SPACING) for line in k]
    behind = [1j * line * cupy.exp(-0.5j * line * SPACING) for line in k]
    u: list[Any] = [0, 0, 0]
    for step in range(steps):
        spectrum = kappa * fftn(p)
        for dim in range(3):
            u[dim] = u[dim] - dt / (1 + (step == 0)) * ifftn(ahead[dim] * spectrum).real
        divergence = behind[0] * fftn(u[0]) + behind[1] * fftn(u[1]) + behind[2] * fftn(u[2])
        p = p - dt * c**2 * ifftn(kappa * divergence).real
    cupy.cuda.Device().synchronize()
    return p


def compare_wave(folder: str, shape: tuple[int, ...]) -> None:
    """Each library has the arrays in its own order. A step is a long run less a short one."""
    import cupy

    p, c = np.random.default_rng(SEED).random((2, *shape), "float32")
    c = 1500 + 300 * c
    np.save(f"{folder}/p.npy", p)
    np.save(f"{folder}/c.npy", c)
    own = float(run_octave("wave", folder)[0][0])
    run = functools.partial(cupy_wave, cupy.asarray(p), cupy.asarray(c))
    other = (seconds(lambda: run(2 + STEPS)) - seconds(lambda: run(2))) / STEPS
    wanted = run(2 + STEPS)
    check(wanted.dtype == np.float32, "CuPy's precision")
    check(np.abs(np.load(f"{folder}/result.npy") - wanted.get()).max() < 1e-4, shape)
    report("wave", own, other, shape, "CuPy")


def main(names: list[str]) -> None:
    if not set(names) <= set(SUITES):
        sys.exit(__doc__)
    if not uses_gpu("cupy"):
        return
    rates = ceilings()
    with tempfile.TemporaryDirectory() as folder:
        for suite in names or SUITES:
            if suite == "wave":
                drawn = np.random.default_rng(SEED).integers(180, 330, (2, 3)).tolist()
                for shape in [(256, 256, 256), *map(tuple, drawn)]:
                    compare_wave(folder, shape)
                continue
            for took, kind, size, name in run_octave(suite, folder):
                rate, reference = rates.get(kind, (SMALL_TARGET, "25 microseconds"))
                report(
                    kind if suite == "transfers" else suite,
                    float(took),
                    rate * float(size),
                    name,
                    reference,
                )
    summarise()


if __name__ == "__main__":
    main(sys.argv[1:])
