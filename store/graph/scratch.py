"""Marks and scratch bounds for one pass over the graph, which need not fit in memory."""

from collections.abc import Iterator
from types import TracebackType
from typing import Self

import numpy as np

from ..db import schema
from ..db.outbox import Outbox
from ..db.sqlite import SqliteDatabase
from ..db.stack import Queue
from ..values import Array, distinct
from . import layout, rows
from .graph import Graph
from .propagation import cascade, queue_parents
from .working_set import untouched

FIELDS = ("low", "high", "top", "bottom")
CACHE_SHARE = 8


class Scratch:
    """Marks live in `graph.ws.scratch`, and move to a temporary file when that is cleared."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._outbox: Outbox | None = None
        self._queues: list[Queue] = []

    def __enter__(self) -> Self:
        self._wipe()
        self.graph.overlay = self
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.graph.overlay = None
        self._wipe()
        if self._outbox is not None:
            self._outbox.close()

    def _wipe(self) -> None:
        self.graph.ws.scratch = untouched(self.graph.ws.nodes.shape, layout.SCRATCH)

    @property
    def spilled(self) -> bool:
        return self._outbox is not None

    def _file(self) -> Outbox:
        if self._outbox is None:
            database = SqliteDatabase("the temporary file of a pass", None, write=True)
            database.set_cache(self.graph.memory // CACHE_SHARE)
            database.scalar("PRAGMA journal_mode = OFF")
            for table in (schema.scratch, schema.queue):
                with database.statement():
                    table.create(database.connection)
            self._outbox = Outbox(database)
        return self._outbox

    def queue(self) -> Queue:
        self._queues.append(Queue(len(self._queues), self._file))
        return self._queues[-1]

    def admit(self, ids: Array) -> None:
        if self._outbox is not None:
            ws = self.graph.ws
            found = self._outbox.database.select(schema.scratch, "id", ids)
            slots = ws.slots_of_ids(found["id"])
            rows.scatter(ws.scratch, slots, found, FIELDS)
            ws.scratch["marked"][slots] = True

    def evict(self) -> None:
        ws, outbox = self.graph.ws, self._file()
        slots = np.flatnonzero(ws.scratch["unsaved"][: ws.count])
        slots = slots[np.argsort(ws.nodes["id"][slots])]
        columns = {"id": ws.nodes["id"][slots], **rows.gather(ws.scratch, slots, FIELDS)}
        outbox.add(lambda database: database.upsert(schema.scratch, columns))
        for queue in self._queues:
            queue.save()
        outbox.flush()

    def mark(self, slots: Array, **fields: Array | int) -> None:
        marks = self.graph.ws.scratch
        for name, values in {"marked": True, "unsaved": True, **fields}.items():
            marks[name][slots] = values

    def unmarked(self, slots: Array) -> Array:
        return distinct(slots[~self.graph.ws.scratch["marked"][slots]])

    def waves(self, queue: Queue) -> Iterator[Array]:
        """The slots of a queue's nodes, a wave at a time, until it is empty."""
        graph = self.graph
        while queue:
            graph.tick()
            graph.make_room()
            yield graph.load(distinct(queue.pop(graph.wave)))

    def propagate(self, work: Queue, mode: int) -> None:
        """Bring the scratch bounds to their fixed point. `work` has every marked, expanded node."""
        graph = self.graph
        for slots in self.waves(work):
            marked = slots[graph.ws.scratch["marked"][slots]]
            orphans = cascade(graph, graph.load_children(marked), mode)
            # Until a spill, a marked parent is either linked or still in the queue.
            if self.spilled:
                queue_parents(graph, orphans, work)
