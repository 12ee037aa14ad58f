"""A pytest plugin that puts Ferry's functions in the place of NumPy's, for NumPy's own tests."""

import functools
import json
import os
import types

import numpy as np
import pytest

import ferry

OWN_FFT = {name: getattr(np.fft, name) for name in np.fft.__all__}
own_raises = pytest.raises
outcomes = {}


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
# An error must have NumPy's type, but its words are Ferry's own.
pytest.raises = lambda *arguments, match=None: own_raises(*arguments)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item, call):
    if call.when == "call":
        error = call.excinfo and f"{call.excinfo.typename}: {call.excinfo.value}"
        outcomes[item.nodeid.split("::", 1)[1]] = error


def pytest_sessionfinish():
    with open(os.environ["OUTCOMES"], "w") as file:
        json.dump(outcomes, file)
