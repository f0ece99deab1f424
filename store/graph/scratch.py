"""Marks and scratch bounds for one pass over the graph, which need not fit in memory."""

from collections.abc import Iterator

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
    """Until it is closed, marks live in `cache.ws.scratch`; the evicted ones in a file."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.spilled = False
        """Whether some marks are only in the table."""
        self._file: Outbox | None = None
        self._stacks: list[Stack] = []
        cache.overlay = self

    def close(self) -> None:
        self.cache.overlay = None
        self.cache.ws.scratch = untouched(self.cache.ws.nodes.shape, layout.SCRATCH)
        if self._file is not None:
            self._file.close()

    def _home(self) -> Outbox:
        self._file = self._file or scratch_file(self.cache.memory // CACHE_SHARE)
        return self._file

    def stack(self) -> Stack:
        self._stacks.append(Stack(len(self._stacks), self._home))
        return self._stacks[-1]

    def admit(self, ids: Array) -> None:
        if self.spilled:
            ws = self.cache.ws
            found = self._home().database.select(schema.scratch, "id", ids)
            slots = ws.slots_of_ids(found["id"])
            rows.scatter(ws.scratch, slots, found, FIELDS)
            ws.scratch["marked"][slots] = True

    def save(self) -> None:
        """These marks are no part of a batch."""

    def evict(self) -> None:
        self._write_marks()
        for stack in self._stacks:
            stack.save()
        self._home().flush()
        self.spilled = True

    def _write_marks(self) -> None:
        ws = self.cache.ws
        slots = np.flatnonzero(ws.scratch["unsaved"][: ws.count])
        slots = slots[np.argsort(ws.nodes["id"][slots])]
        ws.scratch["unsaved"][slots] = False
        columns = {"id": ws.nodes["id"][slots], **rows.gather(ws.scratch, slots, FIELDS)}
        self._home().add(lambda database: database.upsert(schema.scratch, columns))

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
