"""Flat-field correction of a CT scan in the Data Exchange format: flat_field.py SCAN.h5 OUT"""

import sys

import ferry

if len(sys.argv) != 3:
    sys.exit(__doc__)
raw, darks, flats = (
    ferry.open(sys.argv[1], f"/exchange/{name}") for name in ("data", "data_dark", "data_white")
)
dark, flat = (ferry.compute("mean(x)", x=x, axis=0, place="auto") for x in (darks, flats))
with ferry.create(sys.argv[2], raw.shape, "float32") as out:
    ferry.compute("-log((raw - dark) / (flat - dark))", raw=raw, dark=dark, flat=flat, out=out)
