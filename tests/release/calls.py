"""Each name and argument of the Python package at 0b6a904."""

import numpy as np
from numpy.testing import assert_allclose

import ferry

x = np.arange(24, dtype="i2").reshape(4, 6)
a = ferry.empty((6, 4), dtype="f4", order="F", place="auto")
ferry.copy(dst=a, src=x.T, casting="same_kind", stream=None)
assert (a.shape, a.strides, a.dtype, a.ndim, a.size, len(a)) == ((6, 4), (4, 24), "f4", 2, 24, 6)
assert a.place in ("cpu", "cuda:0") and isinstance(a, ferry.Array) and "Array" in repr(a)
assert (a == x.T).all() and (a.T.T.transpose(1, 0).reshape(2, -1).copy() != -1).all()
a[0, ::2] = 2.5
assert (int(a[1, 1]), float(a[0, 2]), complex(a[2, 0]), bool(a[1, 0])) == (7, 2.5, 2, True)
assert_allclose([np.asarray(row) for row in a], a.numpy())
assert_allclose(np.from_dlpack(a, device="cpu"), a.numpy())
assert not ferry.zeros(3, "u1", order="C", place="pinned").numpy().any()
assert np.shares_memory(ferry.asarray(x, dtype=None, place="cpu", copy=False, stream=None), x)
assert ferry.asarray([-1, 2.5, 300], "u1").numpy().tolist() == [0, 3, 255]
assert isinstance(ferry.explain(dst=a, src=x.T), str) and ferry.gpu_count() >= 0

usual = {"out": None, "place": "auto", "stream": None}
padded = ferry.pad(x, pad_width=(1, 2), mode="constant", constant_values=7, **usual)
assert_allclose(padded, np.pad(x, (1, 2), constant_values=7))
for name in ("fftn", "ifftn", "rfftn", "irfftn"):
    arguments = {"s": (8, 6), "axes": (0, 1), "norm": "ortho"}
    wanted = getattr(np.fft, name)(x, **arguments)
    assert_allclose(getattr(ferry.fft, name)(a=x, **arguments, **usual), wanted, atol=1e-9)
    [got] = ferry.fft.pipeline([x], kind=name, **arguments, dtype=None, depth=2, pinned=True)
    assert_allclose(got, wanted, atol=1e-9)
assert ferry.fft.fast_size(n=11) == 12

texture = ferry.Texture(x * 0, filter="linear_exact", mode="constant", value=-1, place="auto")
texture.update(x, stream=None)
assert texture.sample(coordinates=[[0.5, 9], [1, 0]], **usual).numpy().tolist() == [4, -1]


def stage(dst, src, stream):
    assert stream is None or (isinstance(stream, ferry.Stream) and stream.handle)
    ferry.copy(dst, src[::-2], stream=stream)
    return src[:3]


results = ferry.pipeline(x, stage, shape=3, dtype="f8", depth=1, places=["auto"], pinned=False)
assert_allclose(list(results), x[:, ::-2])
ferry.wait(stream=None)
ferry.free_cached()
assert ferry.__version__ >= "0.1.0"
