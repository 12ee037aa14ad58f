"""HDF5 and NeXus files, against h5py."""

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ferry
from support.files import NUMBERS, assert_reads, assert_unreadable, noise

FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf"},
    {"shuffle": True},
    {"fletcher32": True},
    {"maxshape": (None, 99, None)},
]


@settings(max_examples=150)
@given(st.data(), st.sampled_from([*NUMBERS, "?"]), st.sampled_from("<>"), st.sampled_from(FILTERS))
def test_what_h5py_writes(tmp_path, data, dtype, byte_order, filters):
    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    x = noise((9, 70, 50), byte_order + dtype)
    x[3:5] = 1  # so that some chunks shrink, and LZF skips the others
    chunks = draw(None, (1, 70, 50), (4, 32, 32), (9, 70, 7), (2, 3, 5))
    options = draw({}, {}, {"userblock_size": 512}, {"libver": ("v110", "v110")})
    with h5py.File(tmp_path / f"{id(x)}.h5", "w", **options) as file:
        file.create_dataset("a/b", data=x, chunks=chunks, **filters)
    assert_reads(tmp_path / f"{id(x)}.h5", x)
    (tmp_path / f"{id(x)}.h5").unlink()


@pytest.mark.parametrize("name", ["Blosc", "Zstd"])
def test_the_usual_plugins_need_no_plugin(tmp_path, name):
    x, plugins = noise((9, 70, 50)) % 99, pytest.importorskip("hdf5plugin")
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", data=x, chunks=(4, 40, 40), compression=getattr(plugins, name)())
        file.create_dataset("y", data=x, chunks=(1, 9, 9), compression=getattr(plugins, name)())
        file.create_dataset("z", data=x, compression=plugins.BZip2())
    assert_reads(tmp_path / "x.h5", x, "x")
    assert_reads(tmp_path / "x.h5", x, "y")
    assert_unreadable(tmp_path / "x.h5", "filter 307", "HDF5_PLUGIN_PATH", name="z")


def test_what_the_library_must_decode(tmp_path):
    x = noise((9, 70, 50), "i4") % 999
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("szip", data=x, compression="szip")
        file.create_dataset("scaled", data=x, scaleoffset=0, chunks=(4, 32, 32))
        file.create_dataset("labels", data=x % 2, dtype=h5py.enum_dtype({"A": 0, "B": 1}, ">i2"))
        file["pairs"] = np.array([(1, 2), (3, 4)], [("real", "i2"), ("imag", "i2")])
        file["scalar"], file["empty"] = 2.5, np.zeros((3, 0))
    pairs = np.array([1 + 2j, 3 + 4j], "c8")
    wanted = {"szip": x, "scaled": x, "labels": np.int16(x % 2), "pairs": pairs, "scalar": 2.5}
    for name, values in {**wanted, "empty": np.zeros((3, 0))}.items():
        assert_reads(tmp_path / "x.h5", values, name)


@pytest.mark.parametrize("options", [{}, {"chunks": (4, 32, 32)}, {"compression": "gzip"}])
@pytest.mark.parametrize("user_block", [0, 512])
def test_what_was_never_written_is_the_fill_value(tmp_path, options, user_block):
    with h5py.File(tmp_path / "x.h5", "w", userblock_size=user_block) as file:
        for name in ("none", "some"):
            file.create_dataset(name, (9, 70, 50), "f4", fillvalue=-7, **options)
        file["some"][5, 60:] = 3
        wanted = {name: file[name][()] for name in file}
    for name, x in wanted.items():
        assert_reads(tmp_path / "x.h5", x, name)


def test_choosing_a_dataset(tmp_path):
    x, path = noise((4, 5, 6)), tmp_path / "x.h5"
    with h5py.File(path, "w") as file:
        file["scan/volume"], file["scan/flat"], file["angles"], file["note"] = (
            x,
            x[0],
            x[0, 0],
            "hi",
        )
        file["same"], file["soft"], file["dangling"] = (
            file["scan/volume"],
            h5py.SoftLink("/same"),
            h5py.SoftLink("/no"),
        )
    assert_reads(path, x)
    with h5py.File(path, "a") as file:
        file["other"] = x + 1
    assert_unreadable(path, "several arrays", "/other (uint16)", "/scan/volume", "/note (text)")
    assert_unreadable(path, "no array '%s'", "/other", name="%s")
    assert_unreadable(path, "/note", "is text", name="note")
    for text in ("scan/volume", "/scan/volume", "scan/", "soft"):
        assert_reads(f"{path}:{text}", x)


def test_nexus_names_its_signal(tmp_path):
    x = noise((4, 5, 6))
    with h5py.File(tmp_path / "x.nxs", "w") as file:
        file["entry/instrument/dark"], file["entry/data/counts"] = x + 1, x
        file["entry/data"].attrs["signal"] = "counts"
    assert_reads(tmp_path / "x.nxs", x)
    with h5py.File(tmp_path / "x.nxs", "a") as file:
        file["second/plot/counts"] = x + 2
        file["second/plot"].attrs["signal"] = "counts"
        file.attrs["default"], file["second"].attrs["default"] = "second", "plot"
    assert_reads(tmp_path / "x.nxs", x + 2)


def test_no_name_leads_out_of_the_file(tmp_path):
    secret, path = tmp_path / "secret.h5", tmp_path / "x.h5"
    with h5py.File(secret, "w") as file:
        file["group/x"] = np.ones((3, 3))
    before = secret.read_bytes()
    with h5py.File(path, "w") as file:
        file["link"], file["soft"] = h5py.ExternalLink(secret, "group"), h5py.SoftLink("/link/x")
        file.create_dataset("outside", (9,), "u1", external=[(secret, 0, 9)])
        layout = h5py.VirtualLayout((3, 3), "f8")
        layout[:] = h5py.VirtualSource(secret, "group/x", (3, 3))
        file.create_virtual_dataset("virtual", layout)
    for name in ("link/x", "soft"):
        assert_unreadable(path, "another file", "secret.h5", name=name)
    for name in ("outside", "virtual"):
        assert_unreadable(path, "other files", name=name)
    with pytest.raises(OSError, match="link is not a group of that file"):
        ferry.save(path, np.zeros(3), "link/x")
    ferry.save(path, np.zeros(3), "soft")
    assert secret.read_bytes() == before


@pytest.mark.parametrize("dtype", [*NUMBERS, "?"])
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [((), None), ((0, 3), 2), ((9, 70, 50), None), ((9, 70, 50), (4, 0, 16)), ((5, 6), 9)],
)
def test_h5py_reads_what_ferry_writes(tmp_path, dtype, shape, chunks):
    x = noise(shape, dtype)
    ferry.save(tmp_path / "x.h5", x, chunks=chunks)
    with h5py.File(tmp_path / "x.h5") as file:
        assert_array_equal(file["data"][()], x, strict=True)
        assert chunks != (4, 0, 16) or file["data"].chunks == (4, 70, 16)
    assert_reads(tmp_path / "x.h5", x)


@pytest.mark.parametrize("chunks", [None, 8])
def test_the_rest_of_a_file_is_kept(tmp_path, chunks):
    x, path = noise((9, 70, 50)), tmp_path / "x.h5"
    with h5py.File(path, "w") as file:
        file["twice"], file["once"], file["group/note"], file.attrs["sample"] = x, x, "hi", "tooth"
        file["again"] = file["twice"]
    for name in ("twice", "once", "group/new/deep"):
        with ferry.create(path, x.shape, "u2", name, chunks=chunks) as out:
            out[0] = x[1]
    with pytest.raises(OSError, match="would lose its group"):
        ferry.save(path, x, "group")
    with h5py.File(path) as file:
        assert (file.attrs["sample"], file["group/note"][()]) == ("tooth", b"hi")
        assert_array_equal(file["again"], x)
        for name in ("twice", "once", "group/new/deep"):
            assert_array_equal(file[name][0], x[1])
            assert not file[name][1:].any()


def test_spacing_is_fijis_too(tmp_path):
    ferry.save(tmp_path / "x.h5", noise((4, 5, 6)), spacing=(2, 1, 0.5), unit="mm")
    with h5py.File(tmp_path / "x.h5", "a") as file:
        assert list(file["data"].attrs["element_size_um"]) == [2000, 1000, 500]
        file["fiji"] = noise((2, 4, 5, 6))
        file["fiji"].attrs["element_size_um"] = np.float32([3, 0.1, 0.1])
    found = [(array.spacing, array.unit) for array in ferry.info(tmp_path / "x.h5")]
    assert found == [((2, 1, 0.5), "mm"), ((0, 3, 0.1, 0.1), "um")]
