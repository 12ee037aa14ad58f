"""The Python package against NumPy."""

import array
import copy
import ctypes
import gc
import operator
import pickle
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

import ferry
from support.binding import HANG_SECONDS
from support.strategies import DTYPES, REALS, arrays, full_shapes

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")
OPERATORS = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor"
places = st.sampled_from(["auto", "cpu", "pinned"])


def assert_same(got, wanted):
    assert_array_equal(got.numpy(), wanted, strict=True)


@given(st.data(), arrays(), places)
def test_copy_is_copyto(device, data, dst, place):
    shape = [n if data.draw(st.integers(0, 4)) else 1 for n in dst.shape]
    src = data.draw(
        arrays([1] * data.draw(st.integers(0, 1)) + shape[data.draw(st.integers(0, 1)) :])
    )
    there = ferry.empty(dst.shape, dst.dtype, order="F", place=place)
    if not np.can_cast(src.dtype, dst.dtype, "same_kind"):
        with pytest.raises(TypeError, match="same_kind"):
            ferry.copy(there, src)
        return
    before = dst.base.copy()
    np.copyto(dst, src)
    wanted = dst.base.copy()
    dst.base[...] = before
    ferry.copy(there, src)
    ferry.copy(dst, there)
    assert_array_equal(dst.base, wanted)


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind"])
def test_casting_rules(casting):
    for source in DTYPES:
        for target in DTYPES:
            try:
                ferry.copy(np.zeros(1, target), np.zeros(1, source), casting=casting)
                is_allowed = True
            except TypeError:
                is_allowed = False
            assert is_allowed == np.can_cast(source, target, casting), (source, target)


def test_unsafe_rounds_and_saturates(device):
    dst = ferry.empty(4, "u1")
    ferry.copy(dst, np.array([-1, 300, 2.5, np.nan]), casting="unsafe")
    assert_same(dst, np.uint8([0, 255, 3, 0]))
    dst[:2] = [-5, 999]
    dst[2:] = 1.5
    assert_same(dst, np.uint8([0, 255, 2, 2]))


def test_sources_of_every_kind(device):
    records = np.array([(1, 2), (3, 4)], "u1,i4")
    for src, wanted in [
        (7, [7, 7]),
        (np.int8(7), [7, 7]),
        ([1, 2], [1, 2]),
        (b"\x01\x02", [1, 2]),
        (array.array("h", [1, -2]), [1, -2]),
        ((ctypes.c_int16 * 2)(1, -2), [1, -2]),
        (np.array([1, 2], ">u2"), [1, 2]),
        (records["f1"], [2, 4]),
        (np.broadcast_to(5, 2), [5, 5]),
    ]:
        dst = ferry.zeros(2, "i4")
        ferry.copy(dst, src)
        assert_same(dst, np.int32(wanted))


def test_lists_keep_their_integers_exact(device):
    assert ferry.asarray([1, 2**63 + 1], "uint64").numpy().tolist() == [1, 2**63 + 1]
    a = ferry.zeros((2, 2), "i8")
    a[...] = [[2.5, np.int64(2**62 + 1)], [-(2**53) - 1, 2**70]]
    assert a.numpy().tolist() == [[3, 2**62 + 1], [-(2**53) - 1, 2**63 - 1]]
    assert ferry.asarray([-1, 2**64 - 1], "u8").numpy().tolist() == [0, 2**64 - 1]
    assert float(ferry.asarray(2**70, "f4")) == 2.0**70


@pytest.mark.parametrize("name", OPERATORS.split())
def test_in_place_operators(device, name):
    apply = getattr(operator, f"i{name}")
    x = np.arange(1, 19, dtype="f4" if name == "truediv" else "i4").reshape(3, 6)
    matrix = np.int32([[1, 2, 3], [3, 1, 2], [2, 2, 1]])
    for wanted_operand, operand in [(matrix, matrix), (matrix, ferry.asarray(matrix)), (2, 2)]:
        if name == "matmul" and np.ndim(wanted_operand) == 0:
            continue
        a, wanted = ferry.asarray(x), x.copy()
        part = a[:, ::-2]
        assert apply(part, operand) is part
        apply(wanted[:, ::-2], wanted_operand)
        assert_same(a, wanted)


def test_a_refused_operator_changes_nothing(device):
    a = ferry.asarray([1, 2], "i2")
    with pytest.raises(TypeError, match="same_kind"):
        a *= np.full(2, 0.5)
    a[1] += 5
    assert_same(a, np.int16([1, 7]))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
@given(x=arrays(), place=places)
def test_copies_and_pickles_are_independent(device, duplicate, x, place):
    a = ferry.asarray(x, place=place, copy=True).T
    b = duplicate(a)
    assert_same(b, x.T)
    assert b.place == a.place
    b[...] = 7
    assert_same(a, x.T)


def test_a_pickle_keeps_bfloat16_and_names_only_public_functions(device):
    stored = pickle.dumps(ferry.asarray([1.5, -3e38], "bfloat16"))
    assert b"ferry._" not in stored
    loaded = pickle.loads(stored)
    assert "bfloat16" in repr(loaded) and float(ferry.asarray(loaded, "f4")[0]) == 1.5


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copied_texture_is_independent(device, duplicate):
    first = ferry.Texture(np.float32([1, 2]), mode="edge")
    second, third = duplicate(first), duplicate(first)
    first.update(np.float32([3, 4]))
    second.update(np.float32([5, 6]))
    assert [float(t.sample([[9]])[0]) for t in (first, second, third)] == [4, 6, 2]


def test_overlap_reads_first():
    x = np.arange(4)
    ferry.copy(x[1:], x[:3])
    assert x.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: ferry.copy(x, np.zeros(5)), ValueError, "5"),
        (lambda x: ferry.copy(bytes(3), b"abc"), ValueError, "read-only"),
        (lambda x: ferry.copy([0], 1), TypeError, "not list"),
        (lambda x: ferry.copy(x.astype(">f8"), 1), TypeError, "byte order"),
        (lambda x: ferry.copy(x, None), TypeError, "NoneType"),
        (lambda x: ferry.copy(x, "text"), TypeError, "no type str"),
        (lambda x: ferry.copy(x, 1j, casting="unsafe"), TypeError, "complex"),
        (lambda x: ferry.copy(x, 1, casting="%s"), ValueError, "'%s'"),
        (lambda x: ferry.copy(x.astype("i1"), 300), OverflowError, "300"),
        (lambda x: ferry.copy(x, 1, stream="main"), TypeError, "stream"),
        (lambda x: ferry.asarray(np.zeros([1] * 9)), ValueError, "limit is 8"),
        (lambda x: ferry.asarray(x, "f4", copy=False), ValueError, "must be copied"),
        (lambda x: ferry.asarray(x.astype(">f8"), place="cpu", copy=False), ValueError, "copied"),
        (lambda x: ferry.asarray([1], place="cpu", copy=False), ValueError, "copied"),
        (lambda x: ferry.asarray(np.timedelta64(5, "s")), TypeError, "timedelta64"),
        (lambda x: ferry.copy(np.zeros(8), np.datetime64(5, "s")), TypeError, "datetime64"),
        (lambda x: ferry.asarray(x.astype("m8[s]")), TypeError, "timedelta64"),
        (lambda x: ferry.pad(np.arange(3), 1, constant_values=np.nan), ValueError, "NaN"),
        (lambda x: ferry.pad(np.arange(3), 1, constant_values=(0, np.inf)), OverflowError, "inf"),
        (lambda x: ferry.pad(np.arange(3), 1, constant_values=2**64), OverflowError, "large"),
        (lambda x: ferry.empty(-1), ValueError, "negative"),
        (lambda x: ferry.empty(2**70), ValueError, "too large"),
        (lambda x: ferry.empty(2**50, "u1"), MemoryError, "cannot allocate"),
        (lambda x: ferry.empty(1, place="gpu"), ValueError, "cuda:N"),
        (lambda x: ferry.empty(1, place="cuda:63"), RuntimeError, "no GPU"),
        (lambda x: ferry.asarray(x)[2], IndexError, "axis 0 with size 2"),
        (lambda x: ferry.asarray(x)[0, 0, 0], IndexError, "too many"),
        (lambda x: ferry.asarray(x)[[0, 1]], IndexError, "not list"),
        (lambda x: ferry.asarray(x)[x > 0], IndexError, "not ndarray"),
        (lambda x: ferry.asarray(x).reshape(4, -1), ValueError, "reshape"),
        (lambda x: ferry.asarray(x).transpose(0, 0), ValueError, "repeated"),
        (lambda x: ferry.pad(x, -1), ValueError, "negative"),
        (lambda x: ferry.pad(x, 1, "mean"), ValueError, "wrap"),
        (lambda x: ferry.pad(x, 1, out=x), ValueError, "out has the shape"),
        (lambda x: ferry.fft.fftn(x, (0, 1)), ValueError, "0 points"),
        (lambda x: ferry.fft.rfftn(x + 1j), TypeError, "complex"),
        (lambda x: ferry.Texture(x).sample(np.zeros((3, 1))), ValueError, "coordinates"),
    ],
)
def test_errors_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(np.zeros((2, 3)))


@given(st.data(), arrays(), places)
def test_indexing_and_assignment(device, data, x, place):
    x = x.copy()
    a = ferry.asarray(x, place=place, copy=True)
    key = data.draw(hnp.basic_indices(x.shape, allow_newaxis=True))
    assert_same(a[key], np.asarray(x[key]))
    value = data.draw(arrays(np.shape(x[key]), [x.dtype]))
    a[key] = x[key] = value
    assert_same(a, x)
    assert (a.shape, a.dtype, a.ndim, a.size) == (x.shape, x.dtype, x.ndim, x.size)
    assert x.size == 0 or a.strides == x.strides

    order = data.draw(st.permutations(range(x.ndim)))
    assert_same(a.transpose(order), x.transpose(order))
    assert_same(a.T.reshape(-1), x.T.reshape(-1))
    assert_same(a.reshape(1, *x.shape[::-1]), x.reshape(1, *x.shape[::-1]))
    assert_same(ferry.zeros(x.shape, x.dtype, place=place), np.zeros_like(x))


def test_repr_and_scalars(device):
    a = ferry.asarray([[1, 2]], "int16")
    assert repr(a) == f"ferry.Array([[1, 2]], shape=(1, 2), dtype=int16, place='{a.place}')"
    assert a.place == {"cpu": "cpu", "cuda": "cuda:0"}[device]
    assert repr(ferry.empty(99, "bfloat16")).startswith("ferry.Array(shape=(99,), dtype=bfloat16")
    assert (int(a[0, 1]), float(a[0, 0]), [len(row) for row in a]) == (2, 1.0, [2])
    assert (a == 2).tolist() == [[False, True]]
    assert "int16" in ferry.explain(np.zeros((1, 2)), a)


def test_asarray_copies_only_to_move(device):
    x = np.arange(6)
    assert np.shares_memory(ferry.asarray(x, place="cpu").numpy(), x)
    a = ferry.asarray(x)
    assert not np.shares_memory(a.numpy(), x)
    assert ferry.asarray(a) is a


def test_views_and_exports_keep_memory_alive():
    x = np.arange(1000.0)
    owner = weakref.ref(x)
    kept = [np.from_dlpack(ferry.asarray(x, place="cpu")[::-2])]
    for export in (np.from_dlpack, np.asarray, lambda a: a[:]):
        kept.append(export(ferry.asarray(x[::-2], place="cpu", copy=True)))
    unused = ferry.asarray(x, place="cpu").__dlpack__()
    del x
    gc.collect()
    overwriters = [ferry.zeros(500, place="cpu") for _ in range(9)]
    for export in kept:
        assert_array_equal(export, np.arange(1000.0)[::-2])
    del kept, export, overwriters
    assert owner() is not None
    del unused
    assert owner() is None


def test_read_only_survives_an_export():
    a = ferry.asarray(np.broadcast_to(1, 3), place="cpu")
    assert not np.from_dlpack(a).flags.writeable and not a.numpy().flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        a.__dlpack__()
    with pytest.raises(ValueError, match="read-only"):
        a[1:2] = 0


class OnlyDlpack:
    def __init__(self, x):
        self.x = x

    def __dlpack__(self, **options):
        return self.x.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.x.__dlpack_device__()


class OldDlpack(OnlyDlpack):
    def __dlpack__(self, stream=None):
        return self.x.__dlpack__(stream=stream)


@given(arrays(), st.sampled_from([OnlyDlpack, OldDlpack]))
def test_dlpack_in_and_out(device, x, wrap):
    a, back = ferry.empty(x.shape, x.dtype), np.zeros_like(x)
    references = sys.getrefcount(x)
    ferry.copy(wrap(a), wrap(x))
    assert sys.getrefcount(x) == references
    ferry.copy(wrap(back), wrap(a))
    assert_array_equal(back, x)
    assert_array_equal(np.from_dlpack(a, device="cpu"), x)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_an_empty_arrays_interface_has_no_pointer(device):
    for a in (ferry.empty((0, 3)), ferry.empty(5)[2:2]):
        assert a.__cuda_array_interface__["data"] == (0, False)


def test_memory_is_reused(device):
    def address(a):
        return a._ferry_view.address

    first = address(ferry.empty(10**6))
    assert address(ferry.empty(10**6 - 5)) == first
    assert len({address(a) for a in [ferry.empty(10**6) for _ in range(3)]}) == 3
    ferry.free_cached()


@given(
    st.data(), full_shapes, st.sampled_from(["constant", "edge", "reflect", "symmetric", "wrap"])
)
def test_pad(device, data, shape, mode):
    x = data.draw(arrays(shape))
    pair = st.tuples(st.integers(0, 9), st.integers(0, 9))
    pairs = st.integers(0, 9) | pair | st.tuples(*[pair] * x.ndim)
    width = data.draw(pairs)
    options = {"constant_values": data.draw(pairs)} if mode == "constant" else {}
    wanted = np.pad(x, width, mode, **options)
    assert_same(ferry.pad(x, width, mode, **options), wanted)
    out = np.zeros(wanted.shape, "c16")
    ferry.pad(x, width, mode, **options, out=out)
    assert_array_equal(out, np.pad(x.astype("c16"), width, mode, **options))


def test_pad_values_that_no_double_holds(device):
    for x, value in [(np.int64([1]), 2**62 + 1), (np.complex64([1]), 2j), (np.ones(1), np.nan)]:
        assert_same(ferry.pad(x, 1, constant_values=value), np.pad(x, 1, constant_values=value))


@given(st.data(), full_shapes, st.sampled_from(["fftn", "ifftn", "rfftn", "irfftn"]), places)
def test_fft(device, data, shape, name, place):
    dtypes = [d for d in (REALS if name == "rfftn" else DTYPES) if d != "f2"]
    x = data.draw(arrays(shape, dtypes))
    axes = data.draw(st.permutations(range(-x.ndim, 0)))[: data.draw(st.integers(1, x.ndim))]
    s = data.draw(st.none() | st.tuples(*[st.integers(1, 9)] * len(axes)))
    arguments = s, axes, data.draw(st.sampled_from([None, "ortho", "forward"]))
    try:
        wanted = getattr(np.fft, name)(x, *arguments)
    except ValueError:
        with pytest.raises(ValueError):
            getattr(ferry.fft, name)(x, *arguments)
        return
    got = getattr(ferry.fft, name)(x, *arguments, place=place).numpy()
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    scale = np.abs(x + 0j).sum()
    assert np.abs(got - wanted).max() <= 10 * np.finfo(got.dtype).eps * scale


def test_fft_into_single_precision(device):
    x, out = np.arange(24).reshape(4, 6), np.zeros((5, 5), "c8")
    ferry.fft.rfftn(x, (ferry.fft.fast_size(5), 8), out=out)
    np.testing.assert_allclose(out, np.fft.rfftn(x, (5, 8), (0, 1)), atol=1e-4)


def test_the_gil_is_released():
    src, has_run = np.ones((1000, 1000)), []
    dst, begun = np.zeros_like(src), threading.Event()

    def work():
        begun.set()
        while not has_run:
            ferry.copy(dst, src.T)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(HANG_SECONDS)  # so that this thread runs only when the other lets go
    try:
        worker, start = threading.Thread(target=work), time.monotonic()
        worker.start()
        begun.wait()
        has_run.append(True)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert dst.all() and time.monotonic() - start < HANG_SECONDS


@pytest.mark.parametrize(
    "call",
    [
        "ferry.copy(a, x.T)",
        "ferry.copy(a, x.tolist())",
        "ferry.fft.fftn(x)",
        "ferry.Texture(x)",
        "list(ferry.pipeline([x] * 9, lambda dst, src, stream: src.numpy() * 2))",
    ],
)
def test_exit_while_daemon_threads_work(device, call):
    code = f"""if True:
        import threading, ferry, numpy as np
        def work():
            x = np.ones((300, 300))
            a = ferry.asarray(x)
            while True:
                {call}
                rounds.release()
        rounds = threading.Semaphore(0)
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(9):
            rounds.acquire()
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=HANG_SECONDS)
    assert (result.returncode, result.stderr) == (0, b"")


def test_import_starts_no_cuda_and_fork_is_named(device):
    code = """if True:
        import os, sys, ferry, numpy as np
        x = np.zeros(10**6)
        ferry.copy(x, 1)
        assert "libcuda" not in open("/proc/self/maps").read()
        kept, cached = ferry.asarray(x), ferry.asarray(x)
        del cached
        if os.fork() == 0:
            ferry.copy(x, np.full_like(x, 2))
            print(x.sum())
            try:
                ferry.asarray(x)
            except RuntimeError as error:
                print(error)
            sys.exit()
        assert os.wait()[1] == 0 and kept.numpy().sum() == 10**6
    """
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=HANG_SECONDS
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("2000000.0") and ("fork" in result.stdout) == (device == "cuda")


def test_pad_takes_widths_by_axis_and_keeps_fortran_order(device):
    x = np.arange(24).reshape(2, 3, 4)
    assert_same(
        ferry.pad(x, {-1: 2, 0: (1, 3)}, "edge"), np.pad(x, ((1, 3), (0, 0), (2, 2)), "edge")
    )
    for source in (x, x.T, x.T[::2], x[:1, :1].T):
        assert ferry.pad(source, 1).strides == np.pad(source, 1).strides
    for lacking in ({"mode": "mean"}, {"mode": print}, {"mode": "reflect", "reflect_type": "odd"}):
        with pytest.raises(NotImplementedError):
            ferry.pad(x, 1, **lacking)
    with pytest.raises(ValueError, match="axis 3"):
        ferry.pad(x, {3: 1})


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_pad_of_pixels(device, mode):
    """Rows of a few channels, which are too short for vectors."""
    draw = np.random.default_rng(1)
    for dtype in ("u1", "i2", "f4", "c16"):
        for widths in ({2: (0, 1)}, {0: 3, 1: (70, 2)}, {1: 5, 2: (2, 1)}):
            x = draw.integers(1, 100, (9, draw.integers(40, 3000), 3)).astype(dtype)
            wanted = np.pad(x, [np.broadcast_to(widths.get(a, 0), 2) for a in range(3)], mode)
            assert_same(ferry.pad(ferry.asarray(x), widths, mode), wanted)


def test_transfers_after_a_pause_and_in_a_row(device):
    """The first of each round finds the threads asleep, and a later one awake."""
    draw = np.random.default_rng(1)
    for size in (40_000, 300_000, 1_000_000, 3_000_000):
        there, back = ferry.empty(size, "u1"), np.empty((20, size), "u1")
        values = draw.integers(0, 256, back.shape, "u1")
        time.sleep(0.002)
        for row, result in zip(values, back, strict=True):
            ferry.copy(there, row)
            ferry.copy(result, there)
        assert np.array_equal(back, values)
