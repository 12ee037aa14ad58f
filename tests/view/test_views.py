"""The view functions against NumPy's."""

import random

import numpy as np

from support.binding import COL_MAJOR, ROW_MAJOR, library, shape_of, view_of


def layout(view):
    shape = tuple(view.shape.dim[: view.shape.rank])
    if 0 in shape:
        return shape
    return shape, view.data, [s for s, n in zip(view.stride, shape, strict=False) if n > 1]


def random_subscript(rng, length):
    if rng.random() < 0.25:
        index = rng.randrange(-length, length)
        return index, str(index)
    start, stop = (rng.choice([None, rng.randrange(-length, length)]) for _ in range(2))
    parts = start, stop, rng.choice([None, 1, 2, -1, -3])
    return slice(*parts), ":".join("" if part is None else str(part) for part in parts)


def test_select_matches_numpy():
    rng = random.Random(1)
    for _ in range(3000):
        array = np.empty([rng.randint(1, 6) for _ in range(rng.randint(0, 5))], np.int16)
        items = [random_subscript(rng, length) for length in array.shape]
        start = rng.randint(0, len(items))
        items[start : start + rng.randint(0, 2)] = [(..., "...")]
        for _ in range(rng.randint(0, 2)):
            items.insert(rng.randint(0, len(items)), (None, "None"))
        spec = ", ".join(text for _, text in items)
        selected = library.ferry_select(view_of(array), spec.encode())
        assert selected.status == 0, spec
        assert layout(selected) == layout(view_of(array[tuple(key for key, _ in items)])), spec


def test_reshape_succeeds_exactly_where_numpy_makes_no_copy():
    rng = random.Random(2)
    outcomes = set()
    for _ in range(3000):
        parent = np.empty([rng.choice([1, 2, 4, 6]) for _ in range(rng.randint(1, 4))], np.int32)
        array = parent[tuple(slice(None, None, rng.choice([1, 1, 2, -1])) for _ in parent.shape)]
        array = array.T if rng.random() < 0.5 else array
        shape = [array.size]
        for _ in range(rng.randint(0, 3)):
            factor = rng.choice([f for f in range(1, shape[-1] + 1) if shape[-1] % f == 0])
            shape[-1:] = [factor, shape[-1] // factor]
        order, code = rng.choice([("C", ROW_MAJOR), ("F", COL_MAJOR)])
        expected = array.reshape(shape, order=order)
        reshaped = library.ferry_reshape(view_of(array), shape_of(shape), code)
        assert (reshaped.status == 0) == np.shares_memory(expected, parent)
        if reshaped.status == 0:
            assert layout(reshaped) == layout(view_of(expected))
        outcomes.add(reshaped.status == 0)
    assert outcomes == {True, False}
