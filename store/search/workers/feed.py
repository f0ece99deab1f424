"""Keeping workers supplied with positions to expand for a tablebase."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ...rules.children import ChildRows
from ...values import Array
from .threads import Pending, Timed, Workers, timed_child_rows

FIRST_ROWS = 4
CHUNK_SECONDS = 0.1
CHUNK_BYTES = 2 << 20
"""For the children of a chunk, which then stay in the processor's cache."""
COPIES = 6
"""A chunk's children take about so many times their own bytes on their way."""
WORTH_SENDING_SECONDS = 0.0005


class Feed:
    """A `tablebase.means.Feed`. Chunks grow or shrink to suit the game's speed and fan-out."""

    def __init__(self, workers: Workers, memory: int, tick: Callable[[], None]) -> None:
        self._workers, self._memory, self._tick = workers, memory, tick
        self._under_way: deque[tuple[Array, Pending[Timed] | None]] = deque()
        self._rows = FIRST_ROWS
        self._seconds_a_row = 0.0

    @property
    def _depth(self) -> int:
        return self._workers.width + self._workers.spare

    @property
    def wanted(self) -> int:
        return self._rows if len(self._under_way) < self._depth else 0

    def put(self, rows: Array) -> None:
        sent = self._depth > 1 and len(rows) * self._seconds_a_row >= WORTH_SENDING_SECONDS
        self._under_way.append((rows, self._workers.child_rows(rows) if sent else None))

    def get(self) -> ChildRows:
        rows, probe = self._under_way.popleft()
        if len(rows) == 0:
            none = np.empty(0, np.int32)
            return ChildRows(none, none, np.empty(0, np.bool_), rows)
        while probe is not None and not probe.future.done():
            self._workers.wait([probe])
            self._tick()
        found, seconds = (probe and probe.future.result()) or timed_child_rows(
            self._workers.rules, rows
        )
        self._seconds_a_row = seconds / len(rows)
        room = min(CHUNK_BYTES, self._memory // (COPIES * self._depth))
        size = found.rows.nbytes + 8 * len(found.rows) + rows.nbytes
        fits = len(rows) * min(room / size, CHUNK_SECONDS / seconds)
        self._rows = max(1, min(2 * max(len(rows), self._rows // 2), int(fits)))
        return found
