"""Zarr 2 and 3, against zarr-python."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ferry
from support.files import NUMBERS, assert_reads, assert_unreadable, noise

zarr = pytest.importorskip("zarr", "3")
numcodecs = pytest.importorskip("numcodecs")
FILLS = {"b": [0, 1], "u": [0, 255], "i": [0, -3], "f": [0, 1.5, np.nan, -np.inf], "c": [0, 1 - 2j]}


def check_partly_written(path, draw, dtype, **options):
    x = noise((9, 20, 14), dtype)
    fill = np.iinfo("u8").max if dtype[-2:] == "u8" else draw(*FILLS[x.dtype.kind])
    shutil.rmtree(path, ignore_errors=True)
    array = zarr.create_array(path, shape=x.shape, dtype=dtype, fill_value=fill, **options)
    array[:5], array[8, :3] = x[:5], x[8, :3]
    array.attrs["odd"] = [float("nan"), 'NaN \\"', 2**70]
    assert_reads(path, array[:])


@settings(max_examples=60)
@given(st.data(), st.sampled_from([*NUMBERS, "?"]), st.sampled_from("<>"))
def test_version_2(tmp_path, data, dtype, byte_order):
    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    codecs = numcodecs.Zstd(), numcodecs.GZip(), numcodecs.Zlib(), numcodecs.LZ4()
    blosc = numcodecs.Blosc(draw("lz4", "zstd"), shuffle=draw(0, 1, 2))
    filters = [None, [numcodecs.Shuffle(np.dtype(dtype).itemsize)]]
    filters += [[numcodecs.Delta(dtype)]] * (dtype[0] in "iu" and byte_order == "<")
    check_partly_written(
        tmp_path / "x.zarr", draw, byte_order + dtype, zarr_format=2, order=draw("C", "F"),
        chunks=draw((9, 20, 14), (4, 8, 16), (1, 20, 14)), filters=draw(*filters),
        compressors=draw(None, blosc, blosc, *codecs),
        chunk_key_encoding={"name": "v2", "separator": draw(".", "/")},
    )  # fmt: skip


@pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")
@settings(max_examples=60)
@given(st.data(), st.sampled_from([*NUMBERS, "?"]))
def test_version_3(tmp_path, data, dtype):
    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    c = zarr.codecs
    shards = {"shape": (8, 16, 14), "index_location": draw("start", "end")}
    check_partly_written(
        tmp_path / "x.zarr", draw, dtype, chunks=(4, 8, 7), shards=draw(None, shards),
        filters=draw((), [c.TransposeCodec(order=data.draw(st.permutations(range(3))))]),
        serializer=c.BytesCodec(endian=draw("little", "big")),
        compressors=draw(None, "auto", c.BloscCodec(), [c.GzipCodec(), c.Crc32cCodec()]),
        chunk_key_encoding={"name": draw("default", "v2"), "separator": draw(".", "/")},
    )  # fmt: skip


@pytest.mark.parametrize("version", [2, 3])
def test_groups(tmp_path, version):
    x, path = noise((4, 5, 6)), tmp_path / "data"
    group = zarr.open_group(path, zarr_format=version)
    for name, values in {"a/volume": x, "a/angles": x[0, 0], "scalar": np.array(2.5)}.items():
        group.create_array(name, data=values)
    group.create_array("note", shape=(2,), dtype=str)
    assert_reads(path, x)
    assert_reads(path, 2.5, "scalar")
    assert_reads(path / "a" / "angles", x[0, 0])
    group.create_array("other", data=x + 1)
    assert_unreadable(path, "several arrays", "/a/volume", "/other")
    assert_unreadable(path, "the type", name="note")
    assert_unreadable(path / "a", "no array '../other'", name="../other")
    assert_reads(f"{path}:a", x)


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_gives_its_first_level(tmp_path, version):
    x, path = noise((2, 4, 6, 8)), tmp_path / "x.ome.zarr"
    axes = [{"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]

    def describe(group, first):
        levels = [
            {"path": name, "coordinateTransformations": [{"type": "scale", "scale": [1, 2, n, n]}]}
            for name, n in ((first, 0.5), ("half", 1))
        ]
        image = {"multiscales": [{"axes": axes, "datasets": levels}]}
        group.attrs.update({"ome": image} if version == 3 else image)

    root = zarr.open_group(path, zarr_format=version)
    for group, values in ((root, x), (root.create_group("labels/cells"), x // 2)):
        group.create_array("whole", data=values)
        group.create_array("half", data=values[..., ::2, ::2])
        describe(group, "whole")
    opened = assert_reads(path, x)
    assert (opened.spacing, opened.unit) == ((0, 2, 0.5, 0.5), "um")
    assert ferry.open(path, "half").spacing == (0, 2, 1, 1)
    describe(root["labels/cells"], "../../whole")
    assert_unreadable(path / "labels" / "cells", "several arrays")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"codecs": [{"name": "bytes"}, {"name": "numcodecs.bz2"}]}, "codec numcodecs.bz2"),
        ({"shape": [10**5] * 3}, "too large"),
        ({"shape": [4, 5]}, "damaged chunks"),
        ({"fill_value": "soon"}, "fill value"),
        ({"data_type": "float64"}, "chunk at (0, 0, 0)"),
        ({"chunk_grid": {"name": "rectilinear"}}, "rectilinear"),
    ],
)
def test_odd_metadata(tmp_path, change, words):
    zarr.create_array(tmp_path / "x.zarr", data=noise((4, 5, 6)))
    metadata = tmp_path / "x.zarr" / "zarr.json"
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | change))
    assert_unreadable(tmp_path / "x.zarr", "x.zarr", words)


def test_what_only_looks_like_a_missing_chunk(tmp_path):
    path = tmp_path / "x.zarr"
    ferry.save(path, noise((4, 6)), chunks=2)
    opened = ferry.open(path)
    ferry.save(path, noise((4, 6)) + 1, chunks=2)
    with pytest.raises(OSError, match="removed or replaced"):
        opened.numpy()
    (path / "c/1/1").unlink()
    (path / "c/1/1").symlink_to("annex/not-fetched")
    assert_unreadable(path, "c/1/1", "missing")


@pytest.mark.parametrize("dtype", [*NUMBERS, "?"])
@pytest.mark.parametrize(
    ("shape", "chunks"), [((), None), ((0, 3), None), ((9, 20, 14), (4, 0, 5))]
)
def test_zarr_reads_what_ferry_writes(tmp_path, dtype, shape, chunks):
    x = noise(shape, dtype)
    ferry.save(tmp_path / "x.zarr", x, chunks=chunks)
    assert_array_equal(zarr.open_array(tmp_path / "x.zarr", zarr_format=3)[...], x, strict=True)
    assert_reads(tmp_path / "x.zarr", x)


def test_arrays_are_added_to_a_group(tmp_path):
    x, path = noise((4, 5)), tmp_path / "x.zarr"
    for name, values in (("a/b", x + 1), ("a/c/d", x), ("a/b", x), ("e", x)):
        ferry.save(path, values, name)
    for name in (None, "a", "a/b/c", "../outside", "a//b"):
        with pytest.raises((OSError, ValueError), match="would lose|not a name"):
            ferry.save(path, x + 2, name)
    for name in ("a/b", "a/c/d", "e"):
        assert_array_equal(zarr.open_group(path)[name][:], x)
    zarr.open_group(tmp_path / "old.zarr", zarr_format=2)
    with pytest.raises(OSError, match="version 2"):
        ferry.save(tmp_path / "old.zarr", x, "x")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["old.zarr", "x.zarr"]


def test_only_an_array_is_ever_removed(tmp_path):
    x, path = noise((4, 5)), tmp_path / "x.zarr"
    path.mkdir()
    with pytest.raises(OSError, match="would lose thesis.tex"), ferry.create(path, 3):
        (path / "thesis.tex").write_text("years of work")
    zarr.create_array(path, data=x + 1, zarr_format=2)
    with pytest.raises(OSError, match="would lose thesis.tex"):
        ferry.save(path, x)
    (path / "thesis.tex").rename(tmp_path / "thesis.tex")
    ferry.save(path, x)
    assert_reads(path, x)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["thesis.tex", "x.zarr"]
