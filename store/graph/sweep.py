"""Visiting everything that can be reached from a root, over as many runs as it takes.

Nodes that a sweep has reached carry its root's number, and those whose children it has yet to
reach wait on a stack in the store. Going deep first lets most nodes be written once, finished.
"""

from functools import partial

import numpy as np

from ..db import records
from ..db.schema import TERMINAL
from ..values import Id, Slots, distinct
from .cache import Cache
from .layout import NEW_ROW


class Sweep:
    def __init__(self, cache: Cache, root: Id) -> None:
        self._cache, self._root = cache, root
        self._number = records.root_number(cache.outbox.database, root)
        self.finished = self._number in cache.swept
        self._reached = np.array([self._number, *cache.swept], np.int32)
        self._agenda = cache.stack(self._number)
        if not self._agenda:
            self.reach(cache.load(np.array([root])))

    def __bool__(self) -> bool:
        return bool(self._agenda)

    def take(self, count: int) -> Slots:
        return self._cache.load(self._agenda.pop(count))

    def reach(self, slots: Slots) -> None:
        nodes = self._cache.ws.nodes
        new = (nodes["kind"][slots] != TERMINAL) & ~np.isin(nodes["sweep"][slots], self._reached)
        slots = distinct(slots[new])
        nodes["sweep"][slots] = self._number
        self._cache.ws.touch(slots, NEW_ROW)
        self._agenda.push(nodes["id"][slots])

    def finish(self) -> None:
        self._cache.outbox.add(partial(records.mark_swept, root=self._root))
        self._cache.forget_stack(self._number)
        self._cache.swept.add(self._number)
