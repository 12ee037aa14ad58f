"""A pytest plugin that puts Ferry's functions in the place of NumPy's, for NumPy's own tests."""

import functools
import types

import numpy as np

import ferry
from support.outcomes import (  # noqa: F401
    pytest_configure,
    pytest_runtest_makereport,
    pytest_sessionfinish,
)

OWN_FFT = {name: getattr(np.fft, name) for name in np.fft.__all__}


def giving_numpy(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        result = function(*arguments, **options)
        if options.get("out") is not None:
            return options["out"]
        strides = result.strides
        host = np.empty(
            result.shape, result.dtype, "F" if strides and strides[0] < strides[-1] else "C"
        )
        ferry.copy(host, result)
        return host

    return call


class NumPyWithoutFerry:
    """What Ferry's modules see, since they build on two of the functions that are replaced."""

    pad = staticmethod(np.pad)
    fft = types.SimpleNamespace(**OWN_FFT)

    def __getattr__(self, name):
        return getattr(np, name)


ferry._pad.np = ferry._shifts.np = NumPyWithoutFerry()
np.pad = giving_numpy(ferry.pad)
for name in OWN_FFT:
    setattr(np.fft, name, giving_numpy(getattr(ferry.fft, name)))
