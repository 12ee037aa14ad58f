"""Flat-field correction of a CT scan in the Data Exchange format: flat_field.py SCAN.h5 OUT.raw"""

import sys

import h5py

import ferry


def main(scan: str, out: str) -> None:
    with h5py.File(scan) as file:
        raw, darks, flats = (
            ferry.asarray(file["exchange"][name]) for name in ("data", "data_dark", "data_white")
        )
    attenuation = ferry.compute(
        "-log((raw - dark) / (flat - dark))",
        raw=raw,
        dark=darks.mean(axis=0),
        flat=flats.mean(axis=0),
        dtype="float32",
    )
    attenuation.numpy().tofile(out)
    print(f"on {raw.place}, the attenuation reaches {attenuation.max():.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
