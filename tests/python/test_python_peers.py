"""The Python package with PyTorch, CuPy and JAX, each where it is installed."""

import contextlib
import sys
import types

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

import ferry
from support.strategies import arrays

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


def test_pytorchs_lazy_tensors_are_sources_only(device, torch):
    z = torch.tensor([1 + 2j, 3 - 5j], device=device)
    for lazy, values in ((z.conj(), [1 - 2j, 3 + 5j]), (z.conj().imag, [-2, 5])):
        assert lazy.is_conj() or lazy.is_neg()
        out = np.zeros(2, "c8")
        ferry.copy(out, lazy)
        assert out.tolist() == ferry.asarray(lazy).numpy().tolist() == values
        masked = ferry.zeros(2, "c8")
        masked[[True, False]] = lazy[:1]
        assert masked.numpy().tolist() == [values[0], 0]
        assert ferry.pad(lazy, 1).numpy().tolist() == [0, *values, 0]
        assert ferry.compute("2 * x", x=lazy).numpy().tolist() == [2 * x for x in values]
        np.testing.assert_allclose(ferry.fft.fft(lazy).numpy(), np.fft.fft(values))
        with pytest.raises((BufferError, RuntimeError), match=r"conj|neg"):
            ferry.copy(lazy, 0)
        with pytest.raises((BufferError, RuntimeError), match=r"conj|neg"):
            ferry.asarray(lazy, copy=False)
    for needs_gradient in (z.clone().requires_grad_(), z.clone().requires_grad_().conj()):
        with pytest.raises((BufferError, RuntimeError), match="grad"):
            ferry.copy(out, needs_gradient)


@pytest.mark.parametrize(
    "write",
    [
        lambda t: ferry.copy(t, 5),
        lambda t: ferry.copy(t[1:], 5),
        lambda t: ferry.pad(np.ones(1, "f4"), 1, out=t),
        lambda t: ferry.fft.irfftn(np.ones(2, "c8"), [3], out=t),
        lambda t: ferry.Texture(np.ones(2, "f4")).sample([[0, 1, 0]], out=t),
        lambda t: ferry.asarray(t, place=t.device.type).__imul__(2),
    ],
)
def test_autograd_hears_of_a_write(device, torch, write):
    weights, saved = torch.ones(3, device=device, requires_grad=True), torch.ones(3, device=device)
    loss = (weights * saved).sum()
    ferry.copy(np.zeros(3), saved)
    with pytest.raises(ValueError, match="5"):
        ferry.copy(saved, np.zeros(5))
    loss.backward(retain_graph=True)
    write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_parameter_under_no_grad(device, torch):
    parameter, back = torch.nn.Parameter(torch.zeros(3, device=device)), np.zeros(3)
    with pytest.raises((BufferError, RuntimeError), match="grad"):
        ferry.copy(parameter, 1)
    with torch.no_grad():
        ferry.copy(parameter, np.arange(3))
        ferry.copy(back, parameter)
    assert parameter.tolist() == back.tolist() == [0, 1, 2] and parameter._version == 1
    with torch.inference_mode():
        ferry.copy(tensor := torch.zeros(2, device=device), 4)
    assert tensor.tolist() == [4, 4]


def test_pytorch_is_given_no_negative_stride(device, torch):
    a = ferry.asarray([[1, 2, 3]])
    for take in (torch.from_dlpack, torch.as_tensor, torch.tensor, torch.asarray):
        with pytest.raises((BufferError, ValueError), match="negative"):
            take(a[:, ::-1])
    assert torch.from_dlpack(a[:, ::-1].copy()).tolist() == [[3, 2, 1]]
    assert torch.from_dlpack(a[:, ::-1][:, :1]).tolist() == [[3]]
    assert torch.as_tensor(a[:, ::-1][:, :1]).tolist() == [[3]]
    assert torch.from_dlpack(a[:, ::-1][:0]).shape == (0, 3)


def test_a_tensor_on_a_gpu_that_is_not_current(monkeypatch):
    """On a mock of PyTorch, whose __dlpack__ refuses such a tensor."""
    current = [0]

    @contextlib.contextmanager
    def make_current(number):
        current.append(number)
        yield
        current.pop()

    class Tensor:
        resolve_conj = resolve_neg = lambda self: self

        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, **options):
            if current[-1] != 1:
                raise BufferError("Can't export tensors on a different CUDA device index")
            return np.arange(3).__dlpack__()

    mock = types.SimpleNamespace(Tensor=Tensor, cuda=types.SimpleNamespace(device=make_current))
    monkeypatch.setitem(sys.modules, "torch", mock)
    assert ferry.asarray(Tensor(), place="cpu").numpy().tolist() == [0, 1, 2] and current == [0]


def test_bfloat16(device, torch):
    x = np.random.default_rng(1).normal(size=99).astype("f4")
    a = ferry.asarray(x, torch.bfloat16)
    assert torch.equal(torch.from_dlpack(a).cpu(), torch.from_numpy(x).bfloat16())
    pytest.importorskip("ml_dtypes")
    assert_array_equal(ferry.asarray(a.numpy(), "f4").numpy(), a.numpy().astype("f4"))
    assert float(ferry.asarray(a.numpy()[5], "f4")) == float(a.numpy()[5])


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
    assert_array_equal(cupy.asarray(a[(slice(None, None, -1),) * x.ndim]).get(), np.flip(x))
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
def test_ferry_follows_work_on_an_export(device, torch, cupy):
    side = torch.cuda.Stream()
    for take in (cupy.asarray, cupy.from_dlpack, torch.from_dlpack):
        a = ferry.zeros(999, "f4")
        export = take(a)
        with torch.cuda.stream(side), cupy.cuda.Stream.from_external(side):
            for value in (1, 2):
                torch.cuda._sleep(SLOW_CYCLES)
                export[...] = value
                assert (a.numpy() == value).all()


@on_gpu
def test_pytorchs_recipe_for_graphs(device, torch):
    x, y = torch.zeros((4, 6), device=device), torch.zeros((6, 4), device=device)
    a, spectrum = ferry.zeros((6, 4), "f8"), ferry.zeros((6, 4), "c16")

    def step():
        stream = torch.cuda.current_stream()
        ferry.copy(a, x.T, stream=stream)
        ferry.fft.fftn(a, out=spectrum, stream=stream)
        ferry.copy(y, a, stream=stream)

    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        step()
    for _ in range(2):
        x.uniform_()
        graph.replay()
        assert torch.equal(y, x.T)
        np.testing.assert_allclose(spectrum.numpy(), np.fft.fftn(y.double().cpu()), atol=1e-12)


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

    def returning_a_tensor(dst, src, stream):
        torch.cuda._sleep(SLOW_CYCLES // 20)
        return torch.from_dlpack(src) * 2

    def returning_from_cupy(dst, src, stream):
        return cupy.asarray(src) * 2

    frames = np.random.default_rng(1).random((9, 700, 500), np.float32)
    for stage in (
        with_torch,
        with_cupy,
        on_another_stream,
        returning_a_tensor,
        returning_from_cupy,
    ):
        assert_array_equal(list(ferry.pipeline(frames, stage)), 2 * frames)
