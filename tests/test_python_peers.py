"""The Python package with PyTorch, CuPy and JAX, each where it is installed."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

import ferry
from strategies import arrays

SHARED_DTYPES = ["bool", "u1", "i1", "i2", "i4", "f2", "f4", "c8"]
SLOW_CYCLES = 10**8
on_gpu = pytest.mark.parametrize("device", ["cuda"], indirect=True)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@given(arrays(dtypes=SHARED_DTYPES))
def test_pytorch(device, torch, x):
    tensor = torch.from_numpy(np.zeros((*x.shape[::-1], 2), x.dtype)).to(device)[..., 1]
    tensor = tensor.permute(tuple(range(x.ndim))[::-1])
    ferry.copy(tensor, x)
    assert_array_equal(tensor.cpu().numpy(), x)
    assert_array_equal(torch.from_dlpack(ferry.asarray(tensor, copy=True)).cpu().numpy(), x)


def test_pytorchs_lazy_tensors_are_refused(device, torch):
    z = torch.tensor([1 + 2j], device=device)
    for lazy in (z.conj(), z.conj().imag, z.clone().requires_grad_()):
        with pytest.raises((BufferError, RuntimeError), match="conj|neg|grad"):
            ferry.copy(np.zeros(1, "c8"), lazy)


def test_bfloat16(device, torch):
    x = np.random.default_rng(1).normal(size=99).astype("f4")
    a = ferry.asarray(x, torch.bfloat16)
    assert torch.equal(torch.from_dlpack(a).cpu(), torch.from_numpy(x).bfloat16())
    pytest.importorskip("ml_dtypes")
    assert_array_equal(ferry.asarray(a.numpy(), "f4").numpy(), a.numpy().astype("f4"))


class OnlyInterface:
    def __init__(self, x):
        self.x, self.__cuda_array_interface__ = x, x.__cuda_array_interface__


@on_gpu
@given(arrays(dtypes=SHARED_DTYPES))
def test_cupy(device, cupy, x):
    bystander = cupy.asarray(x)
    for wrap in (lambda array: array, OnlyInterface):
        flipped = cupy.asarray(np.zeros_like(x))[(slice(None, None, -1),) * x.ndim + (...,)]
        ferry.copy(wrap(flipped), x)
        assert_array_equal(ferry.asarray(wrap(flipped)).numpy(), x)
        assert_array_equal(flipped.get(), x)
    a = ferry.asarray(x)
    assert_array_equal(cupy.from_dlpack(a.T).get(), x.T)
    assert_array_equal(cupy.asarray(OnlyInterface(a.T)).get(), x.T)
    assert_array_equal(bystander.get(), x)


@settings(max_examples=25)
@given(arrays(dtypes=SHARED_DTYPES))
def test_jax(device, x):
    jax = pytest.importorskip("jax")
    array, back = jax.device_put(x, jax.devices(device)[0]), np.zeros_like(x)
    ferry.copy(back, array)
    assert_array_equal(back, x)
    assert_array_equal(jax.numpy.from_dlpack(ferry.asarray(x)), x)
    with pytest.raises(ValueError, match="read-only"):
        ferry.copy(array, x)


def fill_late(torch, tensor, value):
    torch.cuda._sleep(SLOW_CYCLES)
    tensor.fill_(value)


@on_gpu
def test_work_pending_on_a_producers_stream(device, torch, cupy):
    tensor, got = torch.zeros(999, device=device), ferry.zeros(999, "f4")
    array, side, other = cupy.from_dlpack(tensor), torch.cuda.Stream(), torch.cuda.Stream()
    value = 0
    for stream in (None, other, side):
        for source in (lambda: tensor, lambda: array, lambda: OnlyInterface(array)):
            value += 1
            with torch.cuda.stream(side), cupy.cuda.Stream.from_external(side):
                fill_late(torch, tensor, value)
                ferry.copy(got, source(), stream=stream)
            assert (got.numpy() == value).all()


@on_gpu
def test_an_export_follows_ferrys_pending_work(device, torch, cupy):
    a, b = torch.cuda.Stream(), torch.cuda.Stream()
    for value, take in enumerate(
        [torch.from_dlpack, lambda x: torch.from_dlpack(cupy.asarray(OnlyInterface(x)))], 1
    ):
        src, dst = ferry.asarray(np.full(999, value, "f4")), ferry.zeros(999, "f4")
        with torch.cuda.stream(a):
            torch.cuda._sleep(SLOW_CYCLES)
        ferry.copy(dst, src, stream=a)
        assert not a.query()
        with torch.cuda.stream(b):
            tensor = take(dst)
            assert (tensor == value).all()


@on_gpu
def test_memory_in_use_is_not_recycled(device, torch):
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        fill_late(torch, torch.from_dlpack(ferry.empty(54321, "f4")), 9)
    fresh = ferry.zeros(54321, "f4")
    side.synchronize()
    assert not fresh.numpy().any()

    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW_CYCLES)
    ferry.copy(fresh, torch.full((54321,), 5.0, device=device), stream=side)
    torch.full((54321,), 6.0, device=device)
    assert (fresh.numpy() == 5).all()
    ferry.wait()


@on_gpu
def test_stages_in_pytorch_and_cupy(device, torch, cupy):
    def with_torch(dst, src, stream):
        assert torch.cuda.current_stream().cuda_stream == stream.handle
        torch.cuda._sleep(SLOW_CYCLES // 20)
        torch.mul(torch.from_dlpack(src), 2, out=torch.from_dlpack(dst))

    def with_cupy(dst, src, stream):
        assert cupy.cuda.get_current_stream().ptr == stream.handle
        cupy.multiply(cupy.from_dlpack(src), 2, out=cupy.from_dlpack(dst))

    def on_another_stream(dst, src, stream):
        with torch.cuda.stream(torch.cuda.Stream()):
            out, values = torch.from_dlpack(dst), torch.from_dlpack(src)
            torch.cuda._sleep(SLOW_CYCLES // 20)
            torch.mul(values, 2, out=out)

    frames = np.random.default_rng(1).random((9, 700, 500), np.float32)
    for stage in (with_torch, with_cupy, on_another_stream):
        assert_array_equal(list(ferry.pipeline(frames, stage)), 2 * frames)
