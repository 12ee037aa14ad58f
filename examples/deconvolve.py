"""Sharpens a volume whose blur has been measured: deconvolve.py IN.npy PSF.npy OUT.npy"""

import sys

import numpy as np

import ferry

if len(sys.argv) != 4:
    sys.exit(__doc__)
blurred, psf = np.load(sys.argv[1], mmap_mode="r"), np.load(sys.argv[2])
with ferry.progress(lambda done: print(f"\r{done:4.0%}", end="", file=sys.stderr)):
    sharp = ferry.deconvolve(blurred, psf, iterations=30)
print(file=sys.stderr)
np.save(sys.argv[3], sharp)
