"""Bounds that do not come from a node's children."""

from enum import IntEnum

import numpy as np

from .values import Array


class Source(IntEnum):
    PROBE = 0
    CALLER = 1
    TABLEBASE = 2
    BOUNDS = 3
    """The game's own `bounds`, or a probe that may have stopped at them."""


NO_KEY = UNCOUNTED = 0
NO_END = -1
"""In place of plies: neither player can force more, so the bounds are final though apart."""


class Evidence:
    """For each of some positions: `low <= value <= high`, as the player to move sees it."""

    def __init__(
        self, source: Source, low: Array, high: Array, best_key: Array | int = NO_KEY,
        plies: Array | int = UNCOUNTED,
    ) -> None:  # fmt: skip
        self.source = source
        self.low, self.high = low.astype(np.int32), high.astype(np.int32)
        self.best_key = np.full(len(low), best_key, np.uint64)
        """A move that achieves `low`, as the key of its child, which holds in any orientation."""
        self.plies = np.full(len(low), plies, np.int32)
        """In a game with loops, the plies within which the bound is forced."""

    def __getitem__(self, rows: Array) -> "Evidence":
        columns = (self.low, self.high, self.best_key, self.plies)
        return Evidence(self.source, *(column[rows] for column in columns))
