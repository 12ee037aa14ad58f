"""Deskews a stack from a light-sheet microscope that scans its stage: deskew.py IN.npy OUT.npy"""

import math
import sys

import numpy as np

from ferry import ndimage

STEP, PIXEL, ANGLE = (
    0.3,
    0.104,
    31.8,
)  # micrometres between planes and pixels, and the sheet's degrees

if len(sys.argv) != 3:
    sys.exit(__doc__)
stack = np.load(sys.argv[1], mmap_mode="r")
planes, rows, columns = stack.shape
skew = STEP * math.cos(math.radians(ANGLE)) / PIXEL  # columns by which each plane lies further on
matrix = [[1, 0, 0], [0, 1, 0], [-skew, 0, 1]]
shape = planes, rows, columns + math.ceil(skew * (planes - 1))
np.save(sys.argv[2], ndimage.affine_transform(stack, matrix, output_shape=shape, order=1))
