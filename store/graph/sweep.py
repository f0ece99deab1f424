"""Visiting everything that can be reached from a root, over as many runs as it takes.

Nodes that a sweep has reached carry its root's number, and those whose children it has yet to
reach wait on a stack in the store. Going deep first lets most nodes be written once, finished.
"""

from functools import partial

import numpy as np

from ..db import records
from ..db.schema import TERMINAL
from ..db.stack import UNMEASURED
from ..values import Id, Slots, distinct
from . import distance
from .cache import Cache
from .layout import NEW_ROW

MEASURED_WAVES = 64
MEASURED_FULLNESS = 0.85
"""Distances are looked for after so many waves, and before room is made."""


class Sweep:
    def __init__(self, cache: Cache, root: Id) -> None:
        self._cache, self._root = cache, root
        self._number = records.root_number(cache.outbox.database, root)
        self.finished = self._number in cache.swept
        numbers = [self._number, *cache.swept]
        self._reached = np.isin(np.arange(max(numbers) + 2), numbers)
        """By a node's sweep. The last stands for all later ones."""
        self._agenda = cache.stack(self._number)
        self._unmeasured = cache.stack(UNMEASURED + self._number)
        self._era, self._recent = cache.ws.era, 0
        """So many nodes at the top of that stack are in memory, and have not been looked at."""
        if not self._agenda and not self.finished:
            self.reach(cache.load(np.array([root])))

    def __bool__(self) -> bool:
        return bool(self._agenda)

    def take(self, count: int) -> Slots:
        self._unmeasured.push(ids := self._agenda.pop(count))
        if self._era is not self._cache.ws.era:
            self._era, self._recent = self._cache.ws.era, 0
        self._recent += len(ids)
        return self._cache.load(ids)

    def reach(self, slots: Slots) -> None:
        nodes = self._cache.ws.nodes
        reached = self._reached.take(nodes["sweep"][slots], mode="clip")
        slots = distinct(slots[(nodes["kind"][slots] != TERMINAL) & ~reached])
        nodes["sweep"][slots] = self._number
        self._cache.ws.touch(slots, NEW_ROW)
        self._agenda.push(nodes["id"][slots])

    def measure(self) -> None:
        """Now and then, record the distances that follow already. Makes room."""
        cache, left = self._cache, []
        full = cache.ws.bytes > MEASURED_FULLNESS * cache.memory or cache.crowded
        if self._agenda and not full and self._recent < MEASURED_WAVES * cache.wave:
            return
        while self._unmeasured:
            older = not self._recent
            if older:
                cache.make_room()
            ids = self._unmeasured.pop(min(self._recent or cache.wave, cache.wave))
            self._recent -= 0 if older else len(ids)
            left.append(distance.measure_early(cache, ids))
            if older and 2 * len(left[-1]) > len(ids):
                break
        for ids in reversed(left):
            self._unmeasured.push(ids)

    def finish(self) -> None:
        self._cache.outbox.add(partial(records.mark_swept, root=self._root))
        self._cache.forget_stack(self._number)
        self._cache.swept.add(self._number)
        if self._number not in self._cache.unlisted:
            self._cache.unmeasured.add(self._number)
