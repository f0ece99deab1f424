"""Keeping workers supplied with positions to expand for a tablebase."""

from collections import deque
from collections.abc import Callable
from time import perf_counter

import numpy as np

from ..parallel.pool import Pool
from ..parallel.task import Task, Worker
from ..rules.children import ChildRows, child_rows
from ..steps import Steps, finished
from ..values import Array

FIRST_ROWS = 4
CHUNK_SECONDS = 0.1
CHUNK_BYTES = 2 << 20
"""For the children of a chunk, which then stay in the processor's cache."""
COPIES = 6
"""A chunk's children take about so many times their own bytes on their way."""
WORTH_SENDING_SECONDS = 0.0005


def expand(worker: Worker, stop: Array | None, rows: Array) -> Steps[tuple[ChildRows, float]]:
    """Also gives the seconds that it took."""
    yield from ()
    began = perf_counter()
    return child_rows(worker.rules, rows), max(perf_counter() - began, 1e-9)


class Feed:
    """Expands chunks of rows, several at a time, and gives their children in the same order.

    Chunks grow or shrink to suit the game's speed and fan-out.
    """

    def __init__(self, pool: Pool, memory: int, tick: Callable[[], None]) -> None:
        self._pool, self._memory, self._tick = pool, memory, tick
        self._under_way: deque[tuple[Array, Task[tuple[ChildRows, float]] | None]] = deque()
        self._rows = FIRST_ROWS
        self._seconds_a_row = 0.0

    @property
    def _depth(self) -> int:
        return self._pool.width + self._pool.spare

    @property
    def wanted(self) -> int:
        """How many rows the next chunk should have, or 0 if enough are under way."""
        return self._rows if len(self._under_way) < self._depth else 0

    def put(self, rows: Array) -> None:
        sent = self._depth > 1 and len(rows) * self._seconds_a_row >= WORTH_SENDING_SECONDS
        self._under_way.append((rows, self._pool.submit(expand, rows) if sent else None))

    def get(self) -> ChildRows:
        rows, task = self._under_way.popleft()
        if len(rows) == 0:
            none = np.empty(0, np.int32)
            return ChildRows(none, none, np.empty(0, np.bool_), rows)
        if task is None:
            found, seconds = finished(expand(self._pool.worker, None, rows))
        else:
            found, seconds = self._pool.result(task, self._tick)
        self._seconds_a_row = seconds / len(rows)
        room = min(CHUNK_BYTES, self._memory // (COPIES * self._depth))
        size = found.rows.nbytes + 8 * len(found.rows) + rows.nbytes
        fits = len(rows) * min(room / size, CHUNK_SECONDS / seconds)
        self._rows = max(1, min(2 * max(len(rows), self._rows // 2), int(fits)))
        return found
