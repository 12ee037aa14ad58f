"""ferry.ndimage against SciPy, on seeded shapes, types, layouts, modes and origins."""

import dataclasses
import math

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage

import ferry
from ferry import ndimage
from support.images import (
    FILTER_MODES,
    REAL_TYPES,
    SAMPLING_MODES,
    Draw,
    Sliced,
    assert_close,
    draws,
    in_double,
    under_the_least_limit,
)


@dataclasses.dataclass
class Call:
    name: str
    arguments: tuple
    options: dict
    scale: float = 100
    longest: int = 0  # of the indices, whose rounding a reference may add to
    own_options: dict = dataclasses.field(default_factory=dict)

    def expected(self, x):
        return getattr(scipy_ndimage, self.name)(in_double(x), *self.arguments, **self.options)

    def __call__(self, x, output=None):
        options = self.options | self.own_options
        return getattr(ndimage, self.name)(x, *self.arguments, output=output, **options)


def border(draw, modes=FILTER_MODES):
    return {"mode": draw.choice(modes), "cval": draw.choice([0, 7, -2.5])}


def window(draw, shape, most_taps):
    """Even lengths too, and ones that are longer than the array."""
    while True:
        lengths = [draw.choice([1, 1, 2, 3, 3, 3, 4, 5, 7, 12, 31, 54]) for _ in shape]
        if math.prod(lengths) <= most_taps:
            return lengths, [draw.randint(-(n // 2), (n - 1) // 2) for n in lengths]


def gaussian(draw, shape):
    sigma = [draw.choice([0, 0.1, 0.6, 1, 1, 2, 2, 3.3, 9]) for _ in shape]
    order = [draw.choice([0] * 6 + [1, 2, 3]) * (s > 0.5) for s in sigma]
    options = border(draw) | {"order": order, "truncate": draw.choice([4, 4, 2.5])}
    if draw.one_in(6):
        options["radius"] = [draw.choice([None, 0, 1, 6]) for _ in shape]
    if draw.one_in(8):
        options["mode"] = draw.choices(FILTER_MODES, k=len(shape))
    return Call("gaussian_filter", (sigma,), options, 100 * 3 ** sum(order))


def uniform(draw, shape):
    size, origin = window(draw, shape, 10**5)
    return Call("uniform_filter", (size,), border(draw) | {"origin": origin}, 1000)


def padded_reference(call, x):
    """SciPy's N-d filters misread an array that is much shorter than their window."""
    weights = call.arguments[0] if call.arguments else call.options["footprint"]
    mode = FILTER_MODES.index(call.options["mode"])
    constant = {} if mode else {"constant_values": call.options["cval"]}
    widths = [(n, n) for n in weights.shape]
    padded = np.pad(in_double(x), widths, ferry._names.MODES[mode], **constant)
    inside = tuple(slice(n, -n) for n in weights.shape)
    if call.arguments or x.ndim > 1:
        return Call.expected(call, padded)[inside]
    # On one axis, its median takes no notice of a footprint's holes.
    column = call.options | {"footprint": weights[:, None], "origin": [*call.options["origin"], 0]}
    return scipy_ndimage.median_filter(padded[:, None], **column)[:, 0][inside]


class WindowCall(Call):
    expected = padded_reference


def convolution(draw, shape):
    lengths, origin = window(draw, shape, 1500 if draw.one_in(8) else 150)
    weights = draw.numpy.normal(size=lengths)
    method = draw.choice(["auto", "auto", "direct", "fft", "separable"])
    if method == "separable" or draw.one_in(4):
        weights = math.prod(np.ix_(*(draw.numpy.normal(size=n) for n in lengths)))
    elif draw.one_in(3):
        weights[draw.numpy.random(lengths) < 0.5] = 0
    weights /= max(np.abs(weights).sum(), 1e-9)
    name, options = draw.choice(["convolve", "correlate"]), border(draw) | {"origin": origin}
    return WindowCall(name, (weights,), options, own_options={"method": method})


def median(draw, shape):
    lengths, origin = window(draw, shape, 700 if draw.one_in(12) else 80)
    footprint = draw.numpy.random(lengths) < (0.6 if draw.one_in(3) else 1)
    footprint.flat[draw.randrange(footprint.size)] = True
    return WindowCall(
        "median_filter", (), border(draw) | {"footprint": footprint, "origin": origin}
    )


def sampling(draw, shape):
    orders = [0, 1, 1, 3, 3] if len(shape) < 4 else [0, 1]
    return border(draw, SAMPLING_MODES) | {"order": draw.choice(orders)}


class SplineCall(Call):
    """SciPy's cubic spline is exact only on long axes, and within 12 elements of some borders."""

    def expected(self, x):
        options = self.options
        if options["order"] < 3 or not options.get("prefilter", True):
            return super().expected(x)
        points = self.arguments[0]
        if self.name == "affine_transform":
            points = np.tensordot(points, np.indices(options["output_shape"]), 1)
            points += np.reshape(options["offset"], (-1, *[1] * x.ndim))
        lengths = np.reshape(x.shape, (-1, *[1] * (points.ndim - 1)))
        mode, margin = SAMPLING_MODES.index(options["mode"]) - 1, 30
        name = ferry._names.MODES[mode if mode >= 0 else 2]
        constant = {"constant_values": options["cval"]} if mode == 0 else {}
        is_beyond = (mode < 0) & ((points < 0) | (points > lengths - 1)).any(0)
        period = [None, None, np.maximum(2 * lengths - 2, 1), 2 * lengths, lengths, None][mode]
        if period is not None:
            points = points % period
            points = (
                np.where(points > lengths - 0.5, period - points - (mode == 3), points)
                if mode < 4
                else points
            )
        padded = np.pad(in_double(x), margin, name, **constant)
        values = scipy_ndimage.map_coordinates(
            padded, np.clip(points, 2 - margin, lengths + margin - 3) + margin, mode="nearest"
        )
        return np.where(is_beyond, options["cval"], values)


def affine(draw, shape):
    rank = len(shape)
    matrix = np.eye(rank)[draw.sample(range(rank), rank)] if draw.one_in(4) else np.eye(rank)
    offset = np.array([float(draw.randint(-3, 3)) for _ in shape])
    for row in range(rank):
        if not draw.one_in(3):
            is_sheared = draw.numpy.random(rank) < 0.6
            matrix[row] *= draw.choice([1, 1, -1, 0.5, 2.25])
            matrix[row] += is_sheared * draw.numpy.uniform(-0.7, 0.7, rank)
            offset[row] = draw.choice([0.5, draw.uniform(-1, 1.5) * shape[row]])
    output_shape = tuple(max(round(n * draw.uniform(0.6, 1.3)), 1) for n in shape)
    options = sampling(draw, shape) | {"offset": offset, "output_shape": output_shape}
    options["prefilter"] = not draw.one_in(8)
    return SplineCall("affine_transform", (matrix,), options, 300)


def coordinates(draw, shape):
    where = draw.shape(2000, (1, 2, 3))
    points = np.stack([draw.numpy.uniform(-n - 3, 2 * n + 3, where) for n in shape])
    points = np.where(draw.numpy.random(points.shape) < 0.3, np.round(2 * points) / 2, points)
    return SplineCall("map_coordinates", (points,), sampling(draw, shape), 300)


KINDS = [gaussian, uniform, convolution, median, affine]


def case_of(draw, kind, elements):
    shape = draw.shape(elements, *([(1, 2, 3)] if kind is coordinates else []))
    is_complex = kind is not median and draw.one_in(8)
    x = draw.values(shape, draw.choice(["c8", "c16"] if is_complex else REAL_TYPES))
    call = kind(draw, shape)
    call.longest = max(shape) if kind in (affine, coordinates) else 0
    return x, call, call.expected(x), f"{draw.number}: {x.dtype} {x.shape} {call}"[:999]


@pytest.mark.parametrize("kind", [*KINDS, coordinates])
def test_small_arrays(device, kind):
    for draw in draws(device, 150, 40):
        x, call, expected, case = case_of(draw, kind, draw.choice([4, 60, 2000]))
        output = None if kind is coordinates else draw.output(expected.shape, x.dtype)
        assert_close(
            call(draw.placed(x), output), expected, x.dtype, case, call.scale, call.longest
        )


@pytest.mark.parametrize("share", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_arrays_of_many_tiles(device, kind, share):
    for draw in draws(device, 12, 48)[share::3]:
        x, call, expected, case = case_of(draw, kind, 150_000)
        result = call(draw.placed(x), draw.output(expected.shape, x.dtype))
        assert_close(result, expected, x.dtype, case, call.scale, call.longest)


@pytest.mark.parametrize("kind", KINDS)
def test_blocks_stores_and_work_in_place(device, kind):
    for draw in draws(device, 60, 20):
        x, call, expected, case = case_of(draw, kind, 12_000)
        arrays = [x.copy(), np.full(expected.shape, 77, x.dtype)]
        for i, values in enumerate(arrays):
            chunks = tuple(draw.randint(1, n) for n in values.shape) if draw.one_in(2) else None
            arrays[i] = Sliced(values, chunks) if draw.one_in(2) else draw.placed(values)
        if x.shape == expected.shape and draw.one_in(3):
            arrays[1] = arrays[0]
        under_the_least_limit(lambda call=call, arrays=arrays: call(*arrays), x.nbytes // 4)
        assert_close(arrays[1], expected, x.dtype, case, call.scale, call.longest)


@pytest.mark.parametrize("name", ["rotate", "zoom", "shift"])
def test_the_named_maps(device, name):
    for draw in draws(device, 40, 12):
        shape = tuple(draw.randint(30, 45) for _ in range(draw.choice([2, 3])))
        x, options = draw.values(shape, "f4"), sampling(draw, shape)
        if name == "rotate":
            argument = draw.choice([90, -180, 270, draw.uniform(-400, 400), draw.uniform(-9, 9)])
            options |= {"axes": draw.sample(range(len(shape)), 2), "reshape": draw.one_in(2)}
        else:
            argument = [draw.uniform(0.4, 1.9) for _ in shape]
        if name == "zoom":
            # In "constant", SciPy's rounding may put the last element beyond the bound.
            options["mode"], options["order"] = draw.choice(SAMPLING_MODES[1:]), draw.choice([1, 3])
            options["grid_mode"] = draw.one_in(2)
        call = Call(name, (argument,), options, 300)
        assert_close(call(draw.placed(x)), call.expected(x), x.dtype, call, call.scale)


@pytest.mark.parametrize("method", ["direct", "separable", "fft"])
@pytest.mark.parametrize("dtype", ["u2", "c8", "c16"])
def test_complex_kernels(device, dtype, method):
    draw = Draw(0, device)
    x, weights = draw.values((33, 40), dtype), np.outer([1, 2, 4], [1 + 2j, 3, -1j, 0.5]) / 30
    for name in ("convolve", "correlate"):
        call = Call(name, (weights,), {"origin": (1, -2)}, own_options={"method": method})
        assert_close(call(draw.placed(x)), call.expected(x), dtype, name)


@pytest.mark.parametrize("mode", SAMPLING_MODES)
def test_every_tie_between_nearest_elements(device, mode):
    points = np.arange(-20, 20, 0.5)
    for n in range(1, 6):
        x = np.arange(1.0, n + 1)
        expected = scipy_ndimage.map_coordinates(x, [points], order=0, mode=mode).tolist()
        assert ndimage.map_coordinates(x, [points], order=0, mode=mode).tolist() == expected
        assert ndimage.affine_transform(x, [0.5], -20, (80,), None, 0, mode).tolist() == expected
