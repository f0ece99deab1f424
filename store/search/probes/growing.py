"""A compiled probe's table, which starts small and grows with the work done."""

import threading

import numpy as np

from ...rules.prober import UNLIMITED
from ...values import Array
from .hard import enter
from .table import TAG, copy_entries, narrow_bytes, new_table

FIRST_TABLE_BYTES = 2**21
GROWTH = 4
FULLNESS_TO_GROW = 0.9
FULLNESS_TO_ENTER = 0.25
"""Results from elsewhere are all hard, and must not push each other out."""


class GrowingTable:
    """Any number of threads may use `table` at once."""

    def __init__(self, memory: int, words: int, extreme: int) -> None:
        # Two sizes that follow each other fit in memory together.
        sizes = [memory * GROWTH // (GROWTH + 1)]
        while sizes[-1] // GROWTH >= FIRST_TABLE_BYTES:
            sizes.append(sizes[-1] // GROWTH)
        self._sizes = sizes if len(sizes) > 1 else [memory]
        self._kind = words, extreme, words == 1 and narrow_bytes(extreme) <= self._sizes[-1]
        self.room = self._sizes[0] // (8 if self._kind[2] else 8 * (TAG + words)) // 2
        """For results from elsewhere."""
        self._growing = threading.Lock()
        self.table = new_table(self._sizes.pop(), *self._kind)

    def enter(self, tags: Array, lows: Array, highs: Array, nodes: Array) -> None:
        self.grow(0, np.zeros(1, np.uint8), FULLNESS_TO_ENTER)
        enter(*self.table, np.ascontiguousarray(tags), lows, highs, nodes)

    def grow(self, spent: int, stop: Array, fullness: float = FULLNESS_TO_GROW) -> int:
        """Move to the next size if the table is full, and say after how many nodes to ask again.

        Each return costs the unfinished part of a search, so one that has `spent` many nodes
        returns ever more seldom, and is sure to end. Other threads do not wait for the move.
        """
        if self._growing.acquire(blocking=False):
            try:
                if self._sizes and self.table.fullness() >= fullness:
                    larger = new_table(self._sizes[-1], *self._kind)
                    copy_entries(self.table, larger, stop)
                    if not stop[0]:
                        self.table = larger
                        self._sizes.pop()
            finally:
                self._growing.release()
        return max(self.table.entries, spent) // 4 if self._sizes else UNLIMITED
