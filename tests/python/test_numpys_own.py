"""NumPy's own tests of numpy.fft and numpy.pad, run against Ferry from the installed package."""

import re
from pathlib import Path

from support.outcomes import run_own_tests

LACKING = r"_?\w*NotImplementedError|TypeError: (Ferry has no type|an object of type)"
ROUNDING = r"Max absolute difference among violations: \S+e-(0[5-9]|1[4-7])"
# Each of these differs by a rule that docs/python.md states.
DIFFERENT = {
    "test_rfftn": "an axis is repeated",
    "test_fftn_out_and_s_interaction": "an axis is repeated",
    "test_zero_padding_linear_ramp_warns_on_complex_cast": "DID NOT WARN",
    "test_irfftn_no_axes_from_s_or_0d": "DID NOT WARN",
    "test_s_axes_none": "DID NOT WARN",
    "test_s_axes_none_2D": "DID NOT WARN",
    "test_s_contains_none": "DID NOT WARN",
    "test_fft_with_order": ROUNDING,
    "test_fft_inplace_out": ROUNDING,
    "test_kwargs": "takes no argument|DID NOT RAISE",
}


def is_expected(test, error):
    name = test.split("[")[0].split("::")[-1]
    return not error or re.match(LACKING, error) or re.search(DIFFERENT.get(name, "(?!)"), error)


def test_each_passes_or_differs_by_a_stated_rule(device, tmp_path):
    modules = ["numpy.fft", "numpy.lib.tests.test_arraypad"]
    errors = run_own_tests(
        Path(__file__).with_name("numpy_plugin.py"), modules, tmp_path, "--noconftest"
    )
    assert {test: error for test, error in errors.items() if not is_expected(test, error)} == {}
    assert list(errors.values()).count(None) > 400
