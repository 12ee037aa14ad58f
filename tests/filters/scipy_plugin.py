"""A pytest plugin that puts ferry.ndimage in the place of SciPy's, for SciPy's own tests."""

import functools

import pytest
from scipy import ndimage

import ferry
from support.outcomes import (  # noqa: F401
    outcomes,
    pytest_configure,
    pytest_runtest_makereport,
    pytest_sessionfinish,
)

used = set()


class StandIn:
    """It equals SciPy's function, since the tests look that up in a table."""

    def __init__(self, theirs):
        self.theirs = theirs
        functools.update_wrapper(self, theirs)

    def __call__(self, *arguments, **options):
        used.add(self.__name__)
        return getattr(ferry.ndimage, self.__name__)(*arguments, **options)

    def __eq__(self, other):
        return other is self or other is self.theirs

    def __hash__(self):
        return hash(self.theirs)


for name in ferry.ndimage.__all__:
    setattr(ndimage, name, StandIn(getattr(ndimage, name)))


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item):
    """A test that has called nothing of Ferry's does not count."""
    if not used:
        outcomes.pop(item.nodeid.split("::", 1)[1], None)
    used.clear()
