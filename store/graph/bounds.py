"""What follows from a node's bounds. The views say the same in SQL.

Each rule takes anything that has the fields by name: a record, an array of them, or a dictionary.
"""

from typing import Any

import numpy as np

from ..db.schema import EXPANDED
from ..values import INFINITY, as_mean


def reach(nodes: Any) -> tuple[Any, Any]:
    """The greatest `low` and the least `high` that any further search could give."""
    return (
        np.minimum(nodes["low_reach"], nodes["high"]),
        np.maximum(nodes["high_reach"], nodes["low"]),
    )


def may_have_reach(nodes: Any) -> Any:
    """A leaf has one only by evidence."""
    return (nodes["kind"] == EXPANDED) | (nodes["low"] < nodes["high"])


def is_final(nodes: Any) -> Any:
    low, high = nodes["low"], nodes["high"]
    return (low == high) | (nodes["low_reach"] <= low) & (nodes["high_reach"] >= high)


def result(low: Any, high: Any) -> Any:
    """A final node's value, if endless play is a draw: for numbers, or arrays of them."""
    return low * (low > 0) + high * (high < 0)


def holds(nodes: Any) -> Any:
    """Whether the mover is better off with endless play, so that `hold` is the child to go to."""
    low = nodes["low"]
    return (low < 0) & (low < nodes["high"]) & (low < nodes["high_reach"])


def clamped(mean: float, low: int, high: int, extreme: int) -> float:
    """Means are kept unclamped, so that they follow the bounds, even when evidence is retracted."""
    if low > -extreme:
        mean = max(mean, as_mean(low, extreme))
    if high < extreme:
        mean = min(mean, as_mean(high, extreme))
    return mean


def interval_text(low: int, high: int) -> str:
    return f"[{'-inf' if low == -INFINITY else low}, {'inf' if high == INFINITY else high}]"
