"""ferry.map_blocks with a light CuPy function on 8 GiB, beside a loop over slabs in CuPy.

The output has the columns of ferry_bench's.
"""

from typing import Any

import numpy as np

import ferry
from timing import best_seconds, check, report, uses_gpu

SHAPE, HALO, SLAB = (2048, 1024, 1024), 8, 128


def difference(block: Any) -> Any:
    import cupy

    block = cupy.asarray(block)
    return block[2 * HALO :] - block[: -2 * HALO]


def main() -> None:
    import cupy

    x, ours, theirs = (np.empty(SHAPE, np.float32) for _ in range(3))
    noise = cupy.random.default_rng(1)
    for start in range(0, len(x), SLAB):
        ferry.copy(x[start : start + SLAB], noise.random((SLAB, *SHAPE[1:]), cupy.float32))

    def by_slabs() -> None:
        for start in range(0, len(x), SLAB):
            low, high = start - HALO, start + SLAB + HALO
            slab = cupy.asarray(x[max(low, 0) : high])
            missing = max(-low, 0), max(high - len(x), 0)
            slab = cupy.pad(slab, (missing, (0, 0), (0, 0))) if any(missing) else slab
            difference(slab).get(out=theirs[start : start + SLAB])

    own = best_seconds(
        lambda: ferry.map_blocks(difference, x, out=ours, halo=(HALO, 0, 0), mode="constant")
    )
    other = best_seconds(by_slabs)
    check(ferry.compute("all(a == b)", a=ours, b=theirs, place="cpu"))
    report("map_blocks", own, other, f"float32 {SHAPE}, halo {HALO}", "CuPy, slab by slab")


if __name__ == "__main__" and uses_gpu("cupy"):
    main()
