"""Lists of work that outlive the process and outgrow memory."""

from collections.abc import Callable

import numpy as np
import sqlalchemy as sa

from ..values import Array
from . import schema
from .database import DamageError, Database
from .outbox import Outbox

CHUNK_IDS = 4096
CACHED_CHUNKS = 32

PENDING = 0
"""The stack of nodes whose children changed. A root's number is the stack of its full solve."""

PASS_STACKS = (-1, -2, -3)
"""The work of a pass for finality."""

# The work of deriving distances.
UNMEASURED = 2**30
"""Plus a root's number: the nodes of its full solve that may lack their distances."""
SCAN = -4
"""The last node that is yet to be gone through, in a store that has no such lists."""
STRAYS = -5
"""Nodes that going through them found to carry the number of another sweep."""
FIRST_LEVEL = -16
"""Less a distance: the nodes that have at most that distance, or may have."""

_table = schema.stack


def stored_chunks(database: Database) -> dict[int, int]:
    """For each stack that is in the table, how many."""
    counts = sa.select(_table.c.stack, sa.func.max(_table.c.chunk) + 1).group_by(_table.c.stack)
    return dict(map(tuple, database.fetch(counts)))


class Stack:
    """A stack of node ids. `save` adds to the outbox the writes that update the table."""

    def __init__(self, number: int, outbox: Callable[[], Outbox], stored: int = 0) -> None:
        self._number = number
        self._outbox = outbox
        self._chunks: list[Array | None] = [None] * stored
        self._stored = stored
        """The chunks in the table."""
        self._unchanged = stored
        """The chunks at the bottom that are as the table has them."""

    def __bool__(self) -> bool:
        return bool(self._chunks)

    @property
    def changed(self) -> bool:
        return not self._unchanged == self._stored == len(self._chunks)

    @property
    def unsaved_bytes(self) -> int:
        """At most."""
        return (len(self._chunks) - self._unchanged) * CHUNK_IDS * 8

    def push(self, ids: Array) -> None:
        if len(ids) == 0:
            return
        top = self._chunks[-1] if self._chunks else None
        if top is not None and len(top) < CHUNK_IDS:
            ids = np.concatenate([self._take_top(), ids])
        for start in range(0, len(ids), CHUNK_IDS):
            self._chunks.append(ids[start : start + CHUNK_IDS].astype("<i8"))

    def pop(self, count: int) -> Array:
        parts = [np.empty(0, np.int64)]
        while self._chunks and count > 0:
            top = self._take_top()
            if len(top) > count:
                self._chunks.append(top[:-count])
            parts.append(top[-count:])
            count -= len(top)
        return np.concatenate(parts[::-1])

    def clear(self) -> None:
        self._chunks, self._unchanged = [], 0

    def _take_top(self) -> Array:
        top = self._chunks.pop()
        place = len(self._chunks)
        self._unchanged = min(self._unchanged, place)
        if top is not None:
            return top
        database = self._outbox().database
        blob = database.scalar(
            sa.select(_table.c.ids).where(_table.c.stack == self._number, _table.c.chunk == place)
        )
        if not blob or len(blob) % 8:
            raise DamageError(f"{database.label} is damaged: part of its list of work is missing.")
        return np.frombuffer(blob, "<i8")

    def save(self) -> None:
        first = self._unchanged
        if first < self._stored:
            stale = _table.delete().where(_table.c.stack == self._number, _table.c.chunk >= first)
            self._outbox().add(lambda database: database.execute(stale))
        rows = [
            {"stack": self._number, "chunk": place, "ids": chunk.tobytes()}
            for place, chunk in enumerate(self._chunks[first:], first)
            if chunk is not None
        ]
        if rows:
            self._outbox().insert(_table, rows)
        self._stored = self._unchanged = len(self._chunks)
        forgotten = max(0, len(self._chunks) - CACHED_CHUNKS)
        self._chunks[:forgotten] = [None] * forgotten
