"""Marks and scratch bounds for one pass over the graph, which need not fit in memory."""

from collections.abc import Iterator
from types import TracebackType
from typing import Self

import numpy as np

from ..db import schema
from ..db.outbox import Outbox
from ..db.stack import Stack
from ..db.temporary import scratch_file
from ..values import Array, distinct
from . import layout, rows
from .cache import Cache
from .propagation import cascade, push_parents
from .working_set import untouched

FIELDS = ("hold", "low", "high", "top", "bottom")
CACHE_SHARE = 8


class Scratch:
    """Marks live in `cache.ws.scratch`, and move to a temporary file when that is cleared."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._outbox: Outbox | None = None
        self._stacks: list[Stack] = []

    def __enter__(self) -> Self:
        self._wipe()
        self.cache.overlay = self
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.cache.overlay = None
        self._wipe()
        if self._outbox is not None:
            self._outbox.close()

    def _wipe(self) -> None:
        self.cache.ws.scratch = untouched(self.cache.ws.nodes.shape, layout.SCRATCH)

    @property
    def spilled(self) -> bool:
        return self._outbox is not None

    def _file(self) -> Outbox:
        if self._outbox is None:
            self._outbox = scratch_file(self.cache.memory // CACHE_SHARE)
        return self._outbox

    def stack(self) -> Stack:
        self._stacks.append(Stack(len(self._stacks), self._file))
        return self._stacks[-1]

    def admit(self, ids: Array) -> None:
        if self._outbox is not None:
            ws = self.cache.ws
            found = self._outbox.database.select(schema.scratch, "id", ids)
            slots = ws.slots_of_ids(found["id"])
            rows.scatter(ws.scratch, slots, found, FIELDS)
            ws.scratch["marked"][slots] = True

    def evict(self) -> None:
        ws, outbox = self.cache.ws, self._file()
        slots = np.flatnonzero(ws.scratch["unsaved"][: ws.count])
        slots = slots[np.argsort(ws.nodes["id"][slots])]
        columns = {"id": ws.nodes["id"][slots], **rows.gather(ws.scratch, slots, FIELDS)}
        outbox.add(lambda database: database.upsert(schema.scratch, columns))
        for stack in self._stacks:
            stack.save()
        outbox.flush()

    def mark(self, slots: Array, **fields: Array | int) -> None:
        marks = self.cache.ws.scratch
        for name, values in {"marked": True, "unsaved": True, **fields}.items():
            marks[name][slots] = values

    def unmarked(self, slots: Array) -> Array:
        return distinct(slots[~self.cache.ws.scratch["marked"][slots]])

    def waves(self, stack: Stack) -> Iterator[Array]:
        """The slots of a stack's nodes, a wave at a time, until it is empty."""
        cache = self.cache
        while stack:
            cache.tick()
            cache.make_room()
            yield cache.load(distinct(stack.pop(cache.wave)))

    def propagate(self, work: Stack, mode: int) -> None:
        """Bring the scratch bounds to their fixed point. `work` has every marked, expanded node."""
        cache = self.cache
        for slots in self.waves(work):
            marked = slots[cache.ws.scratch["marked"][slots]]
            orphans = cascade(cache, cache.load_children(marked), mode)
            # Until a spill, a marked parent is either linked or still on the stack.
            if self.spilled:
                push_parents(cache, orphans, work)
