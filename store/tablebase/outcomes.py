"""What a tablebase says of a position, and which move follows from that."""

import numpy as np

from ..values import Array, seen_by_parent

OUTCOME = np.dtype([("low", "<i4"), ("high", "<i4"), ("distance", "<i4"), ("held", "<i4")])
"""`held` is 1, or 0 where there is no entry. An outcome is also a row of two words."""
NO_DISTANCE = -1


def outcomes(low: Array, high: Array, distance: Array | int) -> Array:
    """The distance counts only where somebody wins."""
    found = np.ones(len(low), OUTCOME)
    found["low"], found["high"] = low, high
    found["distance"] = np.where((low > 0) | (high < 0), distance, NO_DISTANCE)
    return found


def terminal(values: Array) -> Array:
    return outcomes(values, values, 0)


def as_rows(found: Array) -> Array:
    return np.ascontiguousarray(found).view(np.uint64).reshape(-1, 2)


def from_rows(rows: Array) -> Array:
    return np.ascontiguousarray(rows).view(OUTCOME).ravel()


def best_moves(parents: Array, rows: Array, children: Array, same_player: Array) -> Array:
    """For each of some outcomes, the place of its best child. `rows` are the children's parents.

    A mover who can force an ending of at least 0 makes for that, and anyone else for the greatest
    `high`, by endless play if need be. Among equal moves, a winner hurries and a loser delays.
    """
    low, high = seen_by_parent(children["low"], children["high"], same_player)
    ends = parents["low"][rows] >= 0
    wins, loses = parents["low"][rows] > 0, parents["high"][rows] < 0
    delay = children["distance"] * (loses.astype(np.int32) - wins)
    worth = np.where(ends, low, high)
    order = np.lexsort((-np.where(ends, high, low), -delay, -worth, -children["held"], rows))
    return order[np.searchsorted(rows[order], np.arange(len(parents)))]
