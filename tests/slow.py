"""Cases of a test that only `-m slow` runs. For a loop, see the fixture `every`."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)
