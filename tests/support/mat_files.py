"""Version 7.3 .mat files as MATLAB writes them."""

import h5py
import numpy as np

CLASSES = {"float32": "single", "float64": "double", "bool": "logical"}
HEADER = b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\x00\x02IM"


def as_stored(x):
    if x.dtype.kind == "c":
        return np.ascontiguousarray(x.T).view([("real", x.real.dtype), ("imag", x.real.dtype)])
    return x.T.astype("u1") if x.dtype == bool else x.T


def save_version_7_3(path, variables, spell=np.bytes_, **options):
    """A value is an array, or the class of a group."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("#refs#")
        for name, x in variables.items():
            if isinstance(x, str):
                file.create_group(name).attrs["MATLAB_class"] = spell(x)
                file[name]["inner"] = 7
                continue
            file.create_dataset(name, data=as_stored(x), **options)
            kind = x.real.dtype.name
            file[name].attrs["MATLAB_class"] = spell(CLASSES.get(kind, kind))
    with open(path, "r+b") as file:
        file.write(HEADER)
