"""TIFF files and folders of slices, against tifffile."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ferry
from support.files import NUMBERS, assert_reads, assert_unreadable, noise

tifffile = pytest.importorskip("tifffile")
GREY = {"photometric": "minisblack"}


@settings(max_examples=300)
@given(st.data(), st.sampled_from(NUMBERS), st.sampled_from("<>"), st.booleans())
def test_what_tifffile_writes(tmp_path, data, dtype, byteorder, bigtiff):
    pytest.importorskip("imagecodecs")

    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    plane = draw(1, 19, 50), draw(1, 37, 64)
    planar = draw(None, None, "contig", "separate")
    page = {None: plane, "contig": (*plane, 3), "separate": (3, *plane)}[planar]
    x = noise(draw((), (1,), (5,), (2, 3), (2, 1, 2)) + page, dtype)
    compression = draw(None, None, "zlib", "lzw", "zstd", "lzma", "packbits")
    predicts = (
        compression in ("zlib", "lzw", "zstd")
        and x.dtype.kind in "iuf"
        and dtype not in ("u8", "i8")
    )
    tifffile.imwrite(
        tmp_path / "x.tif", x, bigtiff=bigtiff, byteorder=byteorder, compression=compression,
        predictor=predicts and draw(False, True), planarconfig=planar, **GREY,
        **draw({}, {"rowsperstrip": 1}, {"rowsperstrip": 7}, {"tile": (16, 32)}),
    )  # fmt: skip
    assert_reads(tmp_path / "x.tif", x)


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((4, 30, 21), "?", GREY),
        ((4, 30, 21), "?", {"compression": "zlib", "tile": (16, 16), **GREY}),
        ((5, 30, 21), "u1", {"metadata": None}),
        ((5, 30, 21), "u2", {"truncate": True}),
        ((5, 30, 21), "u2", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ((2, 5, 3, 30, 21), "f4", {"imagej": True}),
        ((5, 30, 21, 3), "u1", {"imagej": True}),
        ((2, 1, 5, 30, 21), "i2", {"ome": True, "compression": "zlib"}),
        ((2, 5, 30, 21, 3), "u1", {"ome": True, "metadata": {"axes": "ZTYXS"}}),
        ((5, 3, 30, 21), "u1", {"ome": True, "photometric": "rgb", "planarconfig": "separate"}),
        ((9,), "f8", {}),
        ((200, 5, 6), "u2", {"compression": "zlib"}),
        ((700, 900), "u2", {"compression": "zlib", "rowsperstrip": 3}),
        ((2, 700, 900), "u2", {}),
        ((2, 40, 50), "u1", {"compression": "jpeg"}),
        ((2, 40, 50), "u2", {"compression": "lerc"}),
        ((40, 50, 3), "u1", {"compression": "webp"}),
    ],
)
def test_the_shape_is_tifffiles(tmp_path, shape, dtype, options):
    pytest.importorskip("imagecodecs")
    tifffile.imwrite(tmp_path / "x.tif", noise(shape, dtype), **options)
    assert_reads(tmp_path / "x.tif", tifffile.imread(tmp_path / "x.tif"))


def test_colours_in_jpeg(tmp_path):
    pytest.importorskip("imagecodecs")
    x = np.add.outer(np.add.outer(np.arange(64), np.arange(80)), [0, 40, 90]).astype("u1")
    tifffile.imwrite(tmp_path / "x.tif", x, compression="jpeg", tile=(32, 32))
    wanted = tifffile.imread(tmp_path / "x.tif").astype(int)
    np.testing.assert_allclose(ferry.open(tmp_path / "x.tif").numpy(), wanted, atol=1)


@pytest.mark.parametrize("bits", [2, 4, 10, 12])
def test_packed_samples(tmp_path, bits):
    x = noise((9, 7), "u1" if bits < 8 else "u2") % 2**bits
    rows = np.packbits((x[..., None] >> np.arange(bits)[::-1] & 1).reshape(9, -1), axis=1)
    tifffile.imwrite(tmp_path / "x.tif", rows, metadata=None)
    with tifffile.TiffFile(tmp_path / "x.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(7)
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    assert_reads(tmp_path / "x.tif", x)


def test_pages_that_were_written_one_by_one(tmp_path):
    pytest.importorskip("imagecodecs")
    x = noise((4, 20, 30))
    with tifffile.TiffWriter(tmp_path / "x.tif") as file:
        for page, options in zip(
            x, [{}, {"compression": "lzw"}, {"tile": (16, 16)}, {}], strict=True
        ):
            file.write(page, **options)
            file.write(page[::4, ::4], subfiletype=1)
    assert_reads(tmp_path / "x.tif", x)


@pytest.mark.parametrize("ome", [False, True])
def test_several_series(tmp_path, ome):
    arrays = noise((5, 20, 30)), noise((2, 20, 30), seed=2), noise((6, 9, 9), "f4")
    with tifffile.TiffWriter(tmp_path / "x.tif", ome=ome) as file:
        for x in arrays:
            file.write(x, **GREY)
    assert_unreadable(tmp_path / "x.tif", "several arrays", "1 (uint16), 2 (float32)")
    for number, x in enumerate(arrays):
        assert_reads(f"{tmp_path}/x.tif:{number}", x)
    with pytest.raises(OSError, match="would lose 0, 1, 2"):
        ferry.save(tmp_path / "x.tif", arrays[0])


def write_ome(path, pages, inside):
    xml = (
        '<?xml version="1.0"?><OME UUID="urn:uuid:1"><Image><Pixels DimensionOrder="XYCZT" '
        f'SizeX="5" SizeY="4" SizeC="2" SizeZ="3" SizeT="1">{inside}</Pixels></Image></OME>'
    )
    tifffile.imwrite(path, pages, description=xml, metadata=None, **GREY)


def test_ome_says_which_page_has_each_plane(tmp_path):
    x = noise((3, 2, 4, 5))
    places = [(z, c) for c in range(2) for z in range(3)]
    inside = "".join(
        f'<TiffData IFD="{i}" FirstZ="{z}" FirstC="{c}"/>' for i, (z, c) in enumerate(places)
    )
    write_ome(tmp_path / "x.tif", np.stack([x[at] for at in places]), inside)
    assert_reads(tmp_path / "x.tif", x)
    write_ome(tmp_path / "x.tif", x[:, 0], "<TiffData/>")
    assert_unreadable(tmp_path / "x.tif", "3 of the (1, 3, 2) planes")


def test_ome_leads_to_no_other_file(tmp_path):
    x = noise((3, 4, 5))
    tifffile.imwrite(tmp_path / "secret.tif", x + 1, **GREY)
    other = '<TiffData FirstC="1"><UUID FileName="secret.tif">urn:uuid:2</UUID></TiffData>'
    write_ome(tmp_path / "x.tif", x, "<TiffData/>" + other)
    assert_reads(tmp_path / "x.tif", x)


@pytest.mark.parametrize(
    ("options", "spacing", "unit"),
    [
        ({}, None, ""),
        ({"imagej": True}, None, ""),
        ({"resolution": (72, 72)}, None, ""),
        ({"resolution": (4, 5), "resolutionunit": "centimeter"}, (0, 0.2, 0.25), "cm"),
        (
            {
                "imagej": True,
                "resolution": (1 / 0.65, 2),
                "metadata": {"axes": "ZYX", "spacing": 3.5, "unit": "micron"},
            },
            (3.5, 0.5, 0.65),
            "um",
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "axes": "ZYX",
                    "PhysicalSizeX": 0.1,
                    "PhysicalSizeY": 0.2,
                    "PhysicalSizeZ": 500,
                    "PhysicalSizeZUnit": "nm",
                },
            },
            (0.5, 0.2, 0.1),
            "um",
        ),
    ],
)
def test_spacing(tmp_path, options, spacing, unit):
    tifffile.imwrite(tmp_path / "x.tif", noise((5, 6, 7)), **options)
    opened = ferry.open(tmp_path / "x.tif")
    assert (opened.spacing, opened.unit) == (spacing, unit)


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize(
    "shape", [(), (7,), (6, 7), (5, 6, 3), (1, 6, 1), (2, 3, 4, 6, 7), (2,) * 7]
)
def test_tifffile_reads_what_ferry_writes(tmp_path, caplog, shape, dtype):
    x = noise(shape, dtype)
    ferry.save(tmp_path / "x.tif", x)
    assert_array_equal(tifffile.imread(tmp_path / "x.tif"), x, strict=True)
    assert_reads(tmp_path / "x.tif", x)
    assert not caplog.records


def test_a_hyperstack_is_as_fiji_saves_it(tmp_path):
    x = noise((2, 5, 6, 7))
    ferry.save(tmp_path / "x.tif", x, spacing=(0, 2.5, 0.65, 0.3), unit="µm")
    with tifffile.TiffFile(tmp_path / "x.tif") as file:
        assert (file.series[0].axes, file.series[0].dataoffset) == ("TZYX", 4096)
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (2.5, "micron")
        assert file.pages[0].resolution == pytest.approx((1 / 0.3, 1 / 0.65))
        assert_array_equal([page.asarray() for page in file.pages], x.reshape(10, 6, 7))


def test_past_4_gib_it_is_bigtiff(tmp_path):
    x = noise((900, 800))
    with ferry.create(tmp_path / "x.tif", (3000, *x.shape), "u2") as out:
        out[-1] = x
    with tifffile.TiffFile(tmp_path / "x.tif") as file:
        assert file.is_bigtiff and file.series[0].shape == (3000, 900, 800)
        assert_array_equal(file.pages[2999].asarray(), x)
    assert_array_equal(ferry.open(tmp_path / "x.tif")[-2:].numpy(), [0 * x, x])


def write_slices(folder, x, names, **options):
    folder.mkdir(exist_ok=True)
    for i, (page, name) in enumerate(zip(x, names, strict=True)):
        tifffile.imwrite(folder / name, page, compression="zlib" if i % 3 else None, **options)


@pytest.mark.parametrize(
    "names",
    [
        [f"z{i}.tif" for i in range(1, 13)],
        [f"scan2_{i:04}.TIFF" for i in range(0, 120, 10)],
        [f"t{t}_z{z}.tif" for t in (9, 10) for z in range(7, 13)],
        [f"{i}.tif" for i in (1, 2, 10, 33, 100, 101, 200, 300, 301, 999, 1000, 2000)],
    ],
)
def test_a_folder_of_slices_among_stray_files(tmp_path, names):
    x, folder = noise((12, 20, 30)), tmp_path / "scan [1]"
    write_slices(folder, x, names)
    tifffile.imwrite(folder / "preview.tif", x[0, ::2])
    for stray in ("Thumbs.db", "log.txt", ".DS_Store", f"._{names[0]}"):
        (folder / stray).write_text("stray")
    (folder / "old.tif").mkdir()
    assert_reads(folder, x)
    assert_reads(folder / f"*{names[0][-4:]}", x)


def test_several_stacks_in_a_folder(tmp_path):
    x, flat = noise((5, 6, 7)), noise((2, 6, 7), seed=2)
    write_slices(tmp_path, x, [f"proj_{i}.tif" for i in range(5)])
    write_slices(tmp_path, flat, ["flat_1.tif", "flat_2.tif"])
    assert_unreadable(tmp_path, "flat_*.tif", "proj_*.tif")
    assert_reads(tmp_path / "proj_*.tif", x)
    assert_reads(tmp_path, flat, "flat_*.tif")


def test_slices_that_keep_their_stacks_description(tmp_path):
    x = noise((3, 6, 7))
    write_slices(
        tmp_path,
        x,
        ["a.tif", "b.tif", "c.tif"],
        metadata=None,
        description="ImageJ=1.53\nimages=3\n",
    )
    assert_reads(tmp_path, x)


def test_a_missing_or_odd_slice_is_named(tmp_path):
    x = noise((8, 6, 7))
    assert_unreadable(tmp_path, "no TIFF slices")
    write_slices(tmp_path, x, [f"s{i}.tif" for i in range(8)])
    opened = ferry.open(tmp_path)
    tifffile.imwrite(tmp_path / "s5.tif", x[5, 1:])
    assert_unreadable(tmp_path, "s5.tif is (5, 7) uint16", "(6, 7)")
    with pytest.raises(OSError, match="s5.tif"):
        opened.numpy()
    (tmp_path / "s5.tif").write_text("not a picture")
    assert_unreadable(tmp_path, "s5.tif")
    (tmp_path / "s5.tif").unlink()
    assert_unreadable(tmp_path, "missing a slice between s4.tif and s6.tif")
    assert_reads(tmp_path / "*.tif", np.delete(x, 5, 0))


def test_pages_that_go_round_in_a_circle(tmp_path):
    tifffile.imwrite(tmp_path / "x.tif", noise((5, 6, 7)), metadata=None)
    with tifffile.TiffFile(tmp_path / "x.tif") as file:
        link, second = file.pages.next_page_offset, file.pages[1].offset
    with open(tmp_path / "x.tif", "r+b") as file:
        file.seek(link)
        file.write(second.to_bytes(4, "little"))
    assert_unreadable(tmp_path / "x.tif", "circle")


def test_slices_that_are_named_by_their_angles(tmp_path):
    x, angles = noise((6, 6, 7)), np.arange(6) / 4
    write_slices(tmp_path, x, [f"even_{angle:.2f}.tif" for angle in angles])
    assert_reads(tmp_path, x)
    write_slices(tmp_path, x, [f"short_{angle}.tif" for angle in angles])
    assert_unreadable(tmp_path / "short_*", "order", "unclear")


def test_a_metamorph_stack(tmp_path):
    x, planes = noise((4, 6, 7)), (33629, "2I", 4, (1, 1) * 4, True)
    tifffile.imwrite(tmp_path / "x.stk", x[0], metadata=None, extratags=[planes])
    assert_unreadable(tmp_path / "x.stk", "1 of the 4 pages")
    with open(tmp_path / "x.stk", "ab") as file:
        file.write(x[1:].tobytes())
    assert_reads(tmp_path / "x.stk", x)
