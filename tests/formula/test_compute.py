"""ferry.compute: its arguments, its sums, its largest arrays, the manual and the examples."""

import math
import re
import subprocess
import sys

import h5py
import numpy as np
import pytest

import ferry
from support.binding import BUILD, HANG_SECONDS, ROOT
from support.formulas import convert
from support.manual import code_blocks


def test_operands_broadcast_and_the_result_lies_with_them(device):
    x, row = np.arange(6, dtype="uint16").reshape(2, 3), np.array([5, 1, 0], "uint16")
    result = ferry.compute("a - row", a=ferry.asarray(x), row=row, unused=np.ones((9, 9, 9)))
    assert (result.dtype, result.place[:3]) == (np.int64, device[:3])
    assert result.numpy().tolist() == [[-5, 0, 2], [-2, 3, 5]]
    assert ferry.compute("x / 2", x=x).place == "cpu"
    assert ferry.compute("x / 2", x=x, place="auto").place[:3] == device[:3]
    out = np.zeros((4, 2, 3), "uint8")
    ferry.compute("x * k + index(0) - 1.5", x=x, k=70, out=out, place=device)
    np.testing.assert_array_equal(out, convert(x * 70 + np.arange(4)[:, None, None] - 1.5, "uint8"))


@pytest.mark.parametrize(
    ("formula", "options", "error", "words"),
    [
        ("a +* a", {}, ValueError, "column 4"),
        ("a\0 + 1", {}, ValueError, "null character"),
        (b"a", {}, TypeError, "must be a str"),
        ("a & 1", {}, TypeError, "column 3"),
        ("a + b", {"b": np.ones(4)}, ValueError, "does not broadcast"),
        ("a + b", {"b": "text"}, TypeError, "no type"),
        ("a", {"axis": 0}, ValueError, "reduction"),
        ("sum(a)", {"axis": 2}, ValueError, "out of bounds"),
        ("sum(a)", {"axis": 0, "out": np.ones(2)}, ValueError, r"the result has \(3,\)"),
        ("a", {"out": np.ones(3)}, ValueError, "rank"),
        ("a", {"out": np.ones((2, 3)), "dtype": "float32"}, TypeError, "out is float64"),
        ("a", {f"x{i}": 1 for i in range(32)}, ValueError, "the limit is 32"),
    ],
)
def test_a_mistake_is_named(formula, options, error, words):
    with pytest.raises(error, match=words):
        ferry.compute(formula, a=np.ones((2, 3)), **options)


def test_the_most_operands_in_every_order(device):
    random = np.random.default_rng(1)
    operands = {
        f"x{i}": random.random((9, 9, 9)).transpose(random.permutation(3)) for i in range(32)
    }
    placed = {
        name: ferry.asarray(x.T.copy()).T if x.strides[0] == 8 else x
        for name, x in operands.items()
    }
    formula = " + ".join(f"sqrt({name}) * {i}" for i, name in enumerate(operands))
    expected = sum(np.sqrt(x) * i for i, x in enumerate(operands.values()))
    np.testing.assert_array_equal(ferry.compute(formula, place=device, **placed).numpy(), expected)


def test_saturating_casts_in_a_chain(device):
    """ptxas 13.0 has miscompiled clamps like these."""
    a, b = (x.ravel() for x in np.meshgrid(*[np.arange(-300, 300, 7, "int16")] * 2))
    first = (a - b).clip(0, 255)
    second = (first - b).clip(0, 255)
    formula = "where(uint8(uint8(a - b) - b) == uint8(a - b), uint16(uint8(a - b)), -1)"
    result = ferry.compute(formula, a=a, b=b, place=device)
    np.testing.assert_array_equal(result.numpy(), np.where(second == first, first, -1))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex64"])
def test_a_rows_last_group_writes_no_further(device, dtype):
    for start, length in [(0, 1), (1, 2), (1, 16), (3, 1001)]:
        a = ferry.zeros(1100, dtype)
        ferry.compute("a + 1", a=a[start : start + length], out=a[start : start + length])
        assert np.flatnonzero(a.numpy()).tolist() == list(range(start, start + length))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_beat_numpys_and_repeat(device, dtype):
    x = np.random.default_rng(1).normal(size=3_000_001).astype(dtype) + np.array(0.1, dtype)
    for values in (x[:-1], np.full(3_000_000, 0.1, dtype)):
        for shape, axis in [((-1, 1), 0), ((3, -1), 1), ((-1, 3), 0)]:
            rows = values.reshape(shape)
            exact = np.array([math.fsum(row) for row in np.moveaxis(rows, axis, -1)])
            sums = ferry.asarray(rows, copy=True).sum(axis).numpy()
            np.testing.assert_array_equal(sums, exact.astype(dtype))
    whole = ferry.asarray(x, copy=True)
    assert float(whole[1:].sum()) == float(whole[1:].copy().sum())


def test_a_sum_is_the_same_on_any_number_of_threads():
    code = """import ferry, numpy as np
x = np.random.default_rng(1).normal(size=(9999, 99)).astype("float32")
for axis in (None, 0):
    print(ferry.compute("sum(float32(x ** 9))", x=x, axis=axis, dtype=float).numpy().tolist())"""
    commands = (["env", f"FERRY_THREADS={n}", sys.executable, "-c", code] for n in (1, 5))
    printed = set(map(subprocess.check_output, commands))
    assert len(printed) == 1


@pytest.mark.parametrize("fill", [-np.inf, np.inf, np.nan, 0.0])
def test_the_first_of_equals_and_the_first_nan_win(device, fill):
    x = np.full((3, 70001), fill, "float32")
    x[1, [40000, 69999]] = 5
    x[2, [300, 50000]] = np.nan
    a = ferry.asarray(x)
    for ours, theirs in [(a, x), (a[::-1, ::-1], x[::-1, ::-1]), (a.T, x.T)]:
        for name, axis in [(n, axis) for n in ("argmin", "argmax") for axis in (None, 0, 1)]:
            np.testing.assert_array_equal(
                getattr(ours, name)(axis).numpy(), getattr(theirs, name)(axis)
            )


def test_reductions_of_over_four_billion_elements(device):
    rows, columns = 65537, 65539
    a = ferry.asarray(np.arange(rows)[:, None] % 251, "uint8")
    b = ferry.asarray(np.arange(columns) % 241, "uint8")
    total = int(a.numpy().sum()) * columns + int(b.numpy().sum()) * rows
    assert int(ferry.compute("sum(a + b)", a=a, b=b)) == total
    a[-1], b[-2] = 255, 255
    assert int(ferry.compute("argmax(a + b)", a=a, b=b)) == rows * columns - 2


def test_an_array_of_over_four_billion_elements(device):
    rows, columns = 65537, 65539
    out = ferry.empty((rows, columns), "uint8")
    row = np.arange(columns, dtype="uint16") % 241
    ferry.compute("a + b", a=row[:rows, None] % 13, b=row, out=out)
    ferry.compute("a + 1", a=out.reshape(-1)[1:], out=out.reshape(-1)[1:])
    for i in (1, 32768, rows - 1):
        np.testing.assert_array_equal(out[i].numpy(), row + row[i] % 13 + 1)
    if device == "cuda":
        turned = ferry.compute("a", a=out.T, dtype="uint8")
        np.testing.assert_array_equal(turned[-1].numpy(), out[:, -1].numpy())


def test_the_manuals_code(device):
    names = {}
    exec("".join(code_blocks("docs/formulas.md", "python")), names)
    assert names["attenuation"].shape == (3, 2, 4)


def test_the_manual_names_every_function():
    table = (ROOT / "src" / "formula" / "operations.h").read_text()
    names = " ".join(re.findall(r'X\(T, \w+, "(.*?)"', table)).split()
    page = (ROOT / "docs" / "formulas.md").read_text()
    assert [name for name in names if name.isidentifier() and f"`{name}`" not in page] == []


@pytest.mark.parametrize("language", ["C", "Python"])
def test_the_flat_field_example(device, data, tmp_path, language):
    scan, result = data / "formats" / "hdf5" / "tooth.h5", tmp_path / "attenuation.raw"
    command = [sys.executable, ROOT / "examples" / "flat_field.py"]
    if language == "C":
        command = [BUILD / "bin" / "flat_field"]
    subprocess.run([*command, scan, result], check=True, timeout=HANG_SECONDS)
    with h5py.File(scan) as file:
        raw, dark, flat = (
            file[f"exchange/data{name}"][...].astype(float) for name in ("", "_dark", "_white")
        )
    expected = -np.log((raw - dark.mean(0)) / (flat.mean(0) - dark.mean(0)))
    np.testing.assert_allclose(
        np.fromfile(result, "float32").reshape(raw.shape), expected, 1e-6, 1e-6
    )


def test_definitions_are_worked_out_once(device):
    x, y = np.random.default_rng(1).random((2, 50, 7))
    a, b = ferry.asarray(x), ferry.asarray(y)
    got = ferry.compute("d = a - b; s = d * d; sum(s / (1 + s))", a=a, b=b, axis=0)
    np.testing.assert_allclose(got.numpy(), ((x - y) ** 2 / (1 + (x - y) ** 2)).sum(0))
    # Written out, this would have 2 ** 60 terms.
    doubled = ferry.compute("a = a + a;" * 60 + "a", a=a)
    np.testing.assert_array_equal(doubled.numpy(), x * 2**60)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("t = a; a + 1", "column 1: 't' is defined, but never used"),
        ("t = t; t", "column 5: 't' is not the name"),
        ("t = sum(a); t", "outermost"),
        ("t = a t;", "an operator or ';'"),
        ("t = a;", "a value"),
        ("a = a;" * 257 + "a", "limit of 256 definitions"),
    ],
)
def test_a_bad_definition_is_refused(formula, words):
    with pytest.raises(ValueError, match=words):
        ferry.compute(formula, a=np.ones(3))


@pytest.mark.parametrize(
    ("dtype", "wanted"), [("bool", "c8"), ("int16", "c8"), ("float32", "c8"), ("float64", "c16")]
)
def test_complex_joins_two_reals(device, dtype, wanted):
    x = np.arange(300).astype(dtype)
    got = ferry.compute("complex(a, where(a > 0, inf, a))", a=ferry.asarray(x)).numpy()
    expected = x.astype(wanted)
    expected.imag = np.where(x > 0, np.inf, 0)
    np.testing.assert_array_equal(got, expected, strict=True)
    with pytest.raises(TypeError, match="takes no complex"):
        ferry.compute("complex(a, 1j)", a=x)
