"""Cases of a test that only `-m slow` runs. For a loop, see the fixture `every`."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def diagonal(rows, columns):
    """Every pair, of which each row has one that is not slow, and so has each column."""
    assert len(rows) >= len(columns)
    return [
        (pytest.param if turn % len(columns) == number else slow)(*_values(row), column)
        for turn, row in enumerate(rows)
        for number, column in enumerate(columns)
    ]


def _values(row):
    return row if isinstance(row, tuple) else (row,)
