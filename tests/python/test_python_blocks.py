"""map_blocks, stores from h5py and Zarr, the memory limit, progress and Ctrl-C."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import weakref

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import ferry
from support.manual import code_blocks

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]
X = np.random.default_rng(1).integers(0, 1000, (30, 41, 52)).astype("u2")


@pytest.fixture(autouse=True)
def small_limit():
    ferry.set_memory_limit(400_000)
    yield
    ferry.set_memory_limit(None)


class Sliced:
    """The least that makes a store."""

    def __init__(self, values, chunks=None):
        self.values, self.chunks, self.keys = values, chunks, []
        self.shape, self.dtype = values.shape, values.dtype

    def __getitem__(self, key):
        self.keys.append(key)
        return self.values[key]

    def __setitem__(self, key, values):
        self.values[key] = values


@pytest.fixture(params=["h5py", "big-endian h5py", "zarr", "sliced"])
def store(request, tmp_path):
    """Makes a store of these values, and returns a function that opens it once more."""
    with h5py.File(tmp_path / "data.h5", "w") as file:

        def store(values):
            name, chunks = (
                str(len(os.listdir(tmp_path)) + len(file)),
                tuple(min(n, 16) for n in values.shape),
            )
            if request.param == "sliced":
                made = Sliced(values.copy(), chunks)
                return lambda: made
            if request.param == "zarr":
                zarr = pytest.importorskip("zarr")
                zarr.open(
                    tmp_path / name, mode="w", shape=values.shape, chunks=chunks, dtype=values.dtype
                )[...] = values
                return lambda: zarr.open(tmp_path / name, mode="r+")
            dtype = values.dtype.newbyteorder(">" if request.param != "h5py" else "=")
            file.create_dataset(name, data=values, dtype=dtype, chunks=chunks or None)
            return lambda: file[name]

        yield store


def everything(array):
    return array[(slice(None),) * len(array.shape)]


def test_every_verb_reads_and_writes_stores(device, store):
    x = store(X)()

    def check(wanted, verb, tolerance=0):
        out = store(np.zeros_like(wanted))()
        verb(out)
        np.testing.assert_allclose(everything(out), wanted, 0, tolerance)

    check(X.astype("f4"), lambda out: ferry.copy(out, x))
    check(np.pad(X, 3, "reflect"), lambda out: ferry.pad(x, 3, "reflect", out=out))
    check(X * 2 + X[0], lambda out: ferry.compute("2 * x + y", x=x, y=X[0], out=out, place="auto"))
    check(X.sum(1), lambda out: ferry.compute("sum(x)", x=x, axis=1, out=out, place="auto"))
    check(np.fft.rfftn(X).astype("c8"), lambda out: ferry.fft.rfftn(x, out=out), 10)
    spectrum = store(np.fft.rfftn(X).astype("c8"))()
    check(X.astype("f4"), lambda out: ferry.fft.irfftn(spectrum, out=out), 1e-2)
    points = store(np.indices((4, 5, 6), "f4"))()
    check(X[:4, :5, :6], lambda out: ferry.Texture(x, "nearest").sample(points, out=out))
    assert int(ferry.compute("argmax(x)", x=x, place="auto")) == X.argmax()
    assert np.array_equal(ferry.asarray(x), X)
    assert np.array_equal(ferry.fft.fftshift(x), np.fft.fftshift(X))


def test_two_handles_of_one_array_are_seen_to_overlap(device, store):
    opened = store(X)
    ferry.map_blocks(lambda b: ndimage.maximum_filter(b, 3), opened(), out=opened(), halo=1)
    assert np.array_equal(everything(opened()), ndimage.maximum_filter(X, 3))


def test_a_stored_array_is_read_only_where_it_is_used(device):
    source = Sliced(X.copy(), (10, 10, 10))
    lazy = ferry.asarray(source, place="stored")
    part = lazy.T[::-1, 5, 21:29:2]
    assert (lazy.place, part.shape, source.keys) == ("stored", (52, 4), [])
    wanted = X.T[::-1, 5, 21:29:2]
    for read in (
        np.asarray,
        np.from_dlpack,
        copy.copy,
        lambda a: pickle.loads(pickle.dumps(a)),
        lambda a: a + 0,
    ):
        assert np.array_equal(read(part), wanted)
    assert np.array_equal(part.reshape(-1), wanted.reshape(-1))
    assert np.array_equal(part.astype("u1"), wanted.astype("u1")) and part.max() == wanted.max()
    assert all(key[0].start >= 20 and key[1] == slice(5, 6) for key in source.keys)
    part += 1
    lazy[0, ::2][lazy[0, ::2] > 500] = 0
    changed = X.copy()
    changed.T[::-1, 5, 21:29:2] += 1
    changed[0, ::2][changed[0, ::2] > 500] = 0
    assert np.array_equal(source.values, changed)
    with pytest.raises(ValueError, match="must be copied"):
        np.asarray(lazy, copy=False)
    with pytest.raises(ValueError, match="stored"):
        ferry.asarray(X, place="stored")
    alive = weakref.ref(source)
    del source, lazy, part
    gc.collect()
    assert alive() is None


def test_datasets_while_h5py_holds_its_lock(device, tmp_path):
    """It does so throughout items() and visititems(), where another thread's read would hang."""
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["a"], file["b"] = X, X
        lazy = ferry.asarray(file["a"], place="stored")
        for _, dataset in file.items():
            ferry.compute("x + 1", x=dataset, out=dataset, place="auto")
            assert np.array_equal(lazy, X + 1)
        results = []
        file.visititems(lambda _, dataset: results.append(ferry.map_blocks(abs, dataset, halo=1)))
    assert np.array_equal(results, [X + 1, X + 1])


def test_stores_that_fail(device, tmp_path):
    class Failing(Sliced):
        def __getitem__(self, key):
            if len(self.keys) == 1:
                raise KeyError("a lost chunk")
            return super().__getitem__(key)

    class Scaled(Sliced):
        def __getitem__(self, key):
            return self.values[key] / 2

    with pytest.raises(KeyError, match="a lost chunk"):
        ferry.map_blocks(abs, Failing(X))
    with pytest.raises(TypeError, match="float64 .* and not uint16"):
        ferry.asarray(Scaled(X))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"], file["text"], file["one"] = X, ["a"], 2.5
    with h5py.File(tmp_path / "x.h5") as file:
        assert float(ferry.compute("x * 2", x=file["one"])) == 5
        with pytest.raises(ValueError, match="read-only"):
            ferry.copy(file["x"], 0)
        with pytest.raises(TypeError):
            ferry.asarray(file["text"])
        late = ferry.asarray(file["x"], place="stored")
    with pytest.raises((ValueError, RuntimeError), match="(?i)identifier|invalid|not a dataset"):
        late.numpy()


def test_an_array_whose_slices_are_scaled():
    class Proxy:
        shape, dtype = X.shape, X.dtype

        def __getitem__(self, key):
            return X[key] / 2

        def __array__(self):
            raise AssertionError("it is read whole")

    assert np.array_equal(ferry.asarray(Proxy(), place="cpu"), X / 2)


def test_an_array_that_only_numpy_can_read():
    class Column:
        shape, dtype = X.shape, X.dtype

        def __getitem__(self, row):
            return X[int(row)]

        def __array__(self, dtype=None, copy=None):
            return X

    assert np.array_equal(ferry.asarray(Column(), place="cpu"), X)


@settings(max_examples=40)
@given(st.data(), st.sampled_from(MODES), st.booleans(), st.booleans())
def test_blocks_give_the_whole_result(device, data, mode, in_place, crops):
    shape = data.draw(st.lists(st.sampled_from([2, 3, 17, 60]), min_size=1, max_size=3))
    halo = [data.draw(st.integers(0, 4)) for _ in shape]
    x = np.random.default_rng(1).normal(size=shape[::-1]).astype("f4").T
    sizes, inside = [2 * h + 1 for h in halo], tuple(slice(h, -h or None) for h in halo)
    wanted = ndimage.minimum_filter(np.pad(x, [(h, h) for h in halo], mode), sizes)[inside]

    def f(block):
        return ndimage.minimum_filter(block, sizes)[inside if crops else ...]

    ferry.set_memory_limit(600_000)
    got = ferry.map_blocks(f, x, out=x if in_place else None, halo=halo, mode=mode)
    assert type(got) is np.ndarray and (got is x) == in_place
    np.testing.assert_array_equal(got, wanted, strict=True)


def test_the_result_takes_the_functions_type_and_whole_axes(device):
    np.testing.assert_array_equal(ferry.map_blocks(lambda b: b / 2, X), X / 2, strict=True)
    rounded = ferry.map_blocks(lambda b: b / 2, X, dtype="i2")
    np.testing.assert_array_equal(rounded, ((X + 1) // 2).astype("i2"), strict=True)
    sums = ferry.map_blocks(lambda b: b.sum(1, keepdims=True), X, whole=-2, halo=1)
    np.testing.assert_array_equal(sums, X.sum(1, keepdims=True), strict=True)
    assert np.array_equal(
        ferry.map_blocks(lambda a, b, c: a + b * c, X[0, 0], X, 2), X[0, 0] + X * 2
    )
    assert ferry.map_blocks(abs, X[:0], halo=1).shape == (0, 41, 52)


def test_a_function_may_keep_its_blocks(device):
    kept = []
    ferry.map_blocks(lambda b: kept.append(b) or b, X)
    assert len(kept) > 3 and {block.place[:3] for block in kept} == {device[:3]}
    assert sum(int(block.sum()) for block in kept) == X.sum()


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_functions_of_other_libraries(device, name):
    library = pytest.importorskip(name)
    if (name, device) == ("cupy", "cpu"):
        pytest.skip("CuPy needs a GPU")

    def f(block):
        block = library.from_dlpack(block)
        return block[2:, 1:-1] - block[:-2, 1:-1]

    x = np.random.default_rng(1).random((900, 700), np.float32)
    padded = np.pad(x, 1, "symmetric")
    assert np.array_equal(ferry.map_blocks(f, x, halo=1), padded[2:, 1:-1] - padded[:-2, 1:-1])


@pytest.mark.parametrize(
    ("f", "options", "error", "words"),
    [
        (lambda b: b[1:], {"halo": 2}, ValueError, "with its halo"),
        (lambda b: b.sum(), {}, ValueError, r"the shape \(\)"),
        (lambda b: None, {}, TypeError, "not None"),
        (lambda b: 1 / 0, {}, ZeroDivisionError, "division"),
        (lambda b: b * 1j, {"dtype": "f4"}, TypeError, "imaginary"),
        (abs, {"halo": (1, 2)}, ValueError, "each of 3 axes"),
        (abs, {"halo": -1}, ValueError, "from 0 up"),
        (abs, {"mode": "nearest"}, ValueError, "mode must be one of"),
        (abs, {"whole": 3}, ValueError, "axis 3"),
        (abs, {"whole": (0, 1, 2)}, MemoryError, r"smallest block, \(30, 41, 52\)"),
        (abs, {"out": np.empty((30, 41, 5))}, ValueError, "axis 2"),
        (abs, {"out": np.empty(X.shape), "dtype": "f4"}, TypeError, "out is float64"),
        (abs, {"places": "cpu"}, ValueError, "a list"),
        (X, {}, TypeError, "a function"),
    ],
)
def test_mistakes(device, f, options, error, words):
    with pytest.raises(error, match=words):
        ferry.map_blocks(f, X, **options)


def test_the_limit_in_the_environment(device, monkeypatch):
    for text, error, words in [
        ("1", MemoryError, "smallest block"),
        ("4G", ValueError, "whole number"),
    ]:
        monkeypatch.setenv("FERRY_MEMORY_MIB", text)
        ferry.set_memory_limit(None)
        with pytest.raises(error, match=words):
            ferry.map_blocks(abs, X, whole=(0, 1, 2))


def test_progress(device, capsys):
    seen = []
    with ferry.progress(seen.append):
        ferry.map_blocks(lambda b: ferry.asarray(Sliced(b.numpy())), X)
        with ferry.progress():
            ferry.copy(Sliced(X.copy()), X)
    ferry.map_blocks(abs, X)
    assert (
        len(seen) > 4
        and seen == sorted(seen)
        and seen.count(1) == 1
        and (seen[0], seen[-1]) == (0, 1)
    )
    assert "100%" in capsys.readouterr().err.split("\r")[-1]
    with pytest.raises(ZeroDivisionError), ferry.progress(lambda done: 1 / 0):
        ferry.copy(Sliced(X.copy()), X)


ENDLESS = """
import ferry, numpy as np
endless = np.broadcast_to(np.ones(10**6, "f4"), (10**8, 10**6))
try:
    with ferry.progress(lambda done: done and print("working", flush=True)):
        ferry.compute("sum(sin(x * index(0)))", x=endless, place="cpu")
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_stops_endless_work():
    undo_nohup = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True, **undo_nohup
    ) as child:
        assert child.stdout.readline() == "working\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate()[0].endswith("stopped\n")


def test_a_dask_array_is_a_store(device):
    dask = pytest.importorskip("dask.array")
    assert np.array_equal(ferry.map_blocks(abs, dask.from_array(X, chunks=16) + 1, halo=1), X + 1)


def test_the_manuals_page(device, tmp_path, monkeypatch):
    """It also has Ferry's verbs inside Dask's map_overlap."""
    pytest.importorskip("dask.array")
    monkeypatch.chdir(tmp_path)
    names = {}
    for program in code_blocks("docs/large-volumes.md", "python"):
        exec(program, names)
    assert names["slopes"].shape == names["smooth"].shape


PEAK = """
import ferry, numpy as np, re, sys
class Zeros:
    shape, dtype, chunks = (int(sys.argv[1]), 512, 512), np.dtype("f4"), (8, 128, 128)
    def __getitem__(self, key):
        return np.broadcast_to(np.float32(0), [s.stop - s.start for s in key])
def status(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
ferry.set_memory_limit(1 << 20)
ferry.compute("sum(x)", x=ferry.asarray(Zeros(), place="stored")[:1], place="auto")
ferry.set_memory_limit(48 << 20)
before = status("VmRSS")
ferry.compute("max(x * x)", x=Zeros(), place="auto")
print(status("VmHWM") - before)
"""


@pytest.mark.parametrize("planes", [100, 1000])
def test_peak_memory_is_within_the_limit_at_any_size(planes):
    environment = {**os.environ, "FERRY_DEVICE": "cpu"}
    printed = subprocess.check_output([sys.executable, "-c", PEAK, str(planes)], env=environment)
    assert 4 << 20 < int(printed) < 1.1 * (48 << 20)
