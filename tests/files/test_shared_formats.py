"""Volumes as other programs have saved them, against the table that comes with them."""

import re

import numpy as np
import pytest

import ferry


def test_every_file_has_the_tables_values(data):
    rows = re.findall(
        r"^\| `(.*?)` \|.*\|(.*)\| \((.*)\) (\w+), (.*) \|$",
        (data / "formats" / "README.md").read_text(),
        re.M,
    )
    assert len(rows) >= 16
    for path, shows, shape, dtype, sums in rows:
        name = re.search(r"`(/.*?)`", shows)
        x = ferry.open(data / "formats" / path, name and name[1]).numpy()
        assert x.shape == tuple(map(int, shape.split(","))), path
        assert x.dtype == ("float64" if "scaled" in sums else dtype), path
        assert x.sum(dtype=float) == pytest.approx(float(sums.split()[-1]), 1e-9), path
        if path.startswith("zarr"):
            np.testing.assert_array_equal(ferry.open(data / "formats" / path).numpy(), x)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("tiff/multi_m.tiff", "(2, 3, 2, 169, 169) uint16, C order, big-endian, spacing ? x 0.125"),
        (
            "hdf5/image--C00--T00002.h5",
            "0/Data: (27, 226, 186) uint8, C order, chunks (1, 226, 186), gzip",
        ),
        ("nifti/anatomical.nii", "spacing 2 x 2 x 2 mm"),
        ("segy/small.sgy", "spacing ? x ? x 4 ms"),
    ],
)
def test_info(works, data, path, line):
    assert line in works("info", data / "formats" / path)
