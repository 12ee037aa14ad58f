"""SciPy's own tests of its filters and interpolation, run on Ferry from the installed package."""

import re
from pathlib import Path

import pytest

from support.outcomes import run_own_tests

LACKING = r"\w*NotImplementedError|Skipped|XFailed"
UNSIGNED = r"(prewitt|sobel|generic_laplace)0\d\[\w+-uint"
# Each of these differs by a rule that docs/filters.md states. A pattern is for a name and error.
DIFFERENT = {
    "an integer result saturates": UNSIGNED + r".* \d+ \(ACTUAL\)",
    "an integer result is rounded once": (
        r"(_laplace|_gradient_magnitude)0\d\[\w+-u?int.*violations: [12]\n"
        r"|test_uniform_filter1d_roundoff_errors.*array\(9\)"
    ),
    "single precision is summed in single": (
        r"(test_gauss03|_laplace0\d\[\w+-(float32|complex64)).*"
        r"relative difference among violations: \S+e-0[5-9]"
    ),
    "a spline rounds in double": r"test_uint64_max.*18446744073709\d{6}",
    "float16 is accepted": r"float16.*DID NOT RAISE",
    "wrap is lacking": r"test_zoom_grid_mode_warnings\[\w+-wrap.*DID NOT WARN",
}


def is_expected(test, error):
    text = f"{test} {error}"
    return (
        not error
        or re.match(LACKING, error)
        or any(re.search(pattern, text, re.DOTALL) for pattern in DIFFERENT.values())
    )


@pytest.mark.parametrize(
    ("modules", "least"), [("filters", 1500), ("interpolation datatypes", 300)]
)
def test_each_passes_or_differs_by_a_stated_rule(device, tmp_path, modules, least):
    names = [f"scipy.ndimage.tests.test_{name}" for name in modules.split()]
    errors = run_own_tests(Path(__file__).with_name("scipy_plugin.py"), names, tmp_path)
    assert {test: error for test, error in errors.items() if not is_expected(test, error)} == {}
    assert list(errors.values()).count(None) > least
