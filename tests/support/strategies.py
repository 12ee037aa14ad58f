"""Arrays for Hypothesis, in any type and memory layout."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

REALS = ["bool", *(f"{u}int{n}" for n in (8, 16, 32, 64) for u in ("", "u")), "f2", "f4", "f8"]
DTYPES = [*REALS, "c8", "c16"]
shapes = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6)
full_shapes = hnp.array_shapes(min_dims=1, max_dims=4, min_side=1, max_side=7)


@st.composite
def arrays(draw, shape=None, dtypes=DTYPES):
    """A permuted, stepped and flipped view. Its `base` is the whole of its parent."""
    shape = draw(shapes) if shape is None else shape
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 2, -1, -2])) for _ in shape]
    parent = np.empty([shape[a] * abs(steps[a]) for a in order], dtype)
    random = np.random.default_rng(draw(st.integers(0, 99)))
    if dtype.kind in "iu":
        parent[...] = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, parent.shape, dtype)
    else:
        parent[...] = random.normal(0, 99, parent.shape) * random.integers(0, 2, parent.shape)
    if dtype.kind == "c":
        parent.imag = random.normal(size=parent.shape)
    return parent.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
