"""Deskews a stack from a light-sheet microscope that scans its stage: deskew.py IN.npy OUT.npy"""

import math
import sys

import numpy as np

from ferry import ndimage

STEP = 0.3  # micrometres between planes
PIXEL = 0.104  # micrometres between pixels
ANGLE = 31.8  # degrees between the sheet and the stage

if len(sys.argv) != 3:
    sys.exit(__doc__)
stack = np.load(sys.argv[1], mmap_mode="r")
planes, rows, columns = stack.shape
skew = STEP * math.cos(math.radians(ANGLE)) / PIXEL  # columns by which each plane lies further on
matrix = [[1, 0, 0], [0, 1, 0], [-skew, 0, 1]]
shape = planes, rows, columns + math.ceil(skew * (planes - 1))
np.save(sys.argv[2], ndimage.affine_transform(stack, matrix, output_shape=shape, order=1))
