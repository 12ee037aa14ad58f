"""Smooths a CT volume, and turns it by 30 degrees: smooth_and_rotate.py IN.npy OUT.npy"""

import sys

import numpy as np

from ferry import ndimage  # in place of: from scipy import ndimage

if len(sys.argv) != 3:
    sys.exit(__doc__)
volume = np.load(sys.argv[1], mmap_mode="r")
smooth = ndimage.gaussian_filter(volume, sigma=1.5)
np.save(sys.argv[2], ndimage.rotate(smooth, 30, axes=(0, 2), mode="nearest"))
