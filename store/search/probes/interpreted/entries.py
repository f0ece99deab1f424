"""The table of probes in Python: a `dict` from a position's key to what is known of its score."""

import pickle
from collections import defaultdict, deque
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from ....rules.interface import Objects
from ....rules.prober import UNLIMITED
from ....rules.results import FACT, VALUES, Results
from ....steps import Steps
from ..null_window import NEVER
from . import pickling

Entry: TypeAlias = tuple[int, int, Any, Any]
"""Low, high, the child that gave the low or else None, and whether that keeps the turn."""

# What is known of a position that is not terminal, with loops: of a defender's, and an attacker's.
UNKNOWN: tuple[Entry, Entry] = ((2, NEVER, None, None), (-NEVER, -2, None, None))

HARD_NODES, NEWS_NODES = 24, 128
"""A result that took so many is kept when the table is emptied; and is passed on as news."""
ENTRY_BYTES = 320
"""Beside its positions: its tuple, its place in a `dict` that is growing, and its share of logs."""
KEPT_SHARE = 4
MAX_NEWS, MAX_GOSSIP = 5000, 100_000
NODES_A_LISTENER = 3
"""A result that took fewer costs more to tell than it is likely to save."""
DROPPED_A_STEP = 50_000


class Entries:
    """`tables` has one for `VALUES`, and one that counts plies for each threshold."""

    def __init__(self, objects: Objects, memory: int, extreme: int) -> None:
        self._memory = memory
        self.blank: Entry = (-extreme, extreme, None, None)
        self.gossip_nodes = UNLIMITED
        """A result that took so many goes in `recent`."""
        self.restart(objects)

    def restart(self, objects: Objects) -> None:
        self.objects = objects
        self.tables: dict[int, dict[Hashable, Entry]] = defaultdict(dict)
        self._hard: deque[tuple[int, Hashable, Entry]] = deque()
        self._news: deque[tuple[Any, tuple[int, int, bool, int]]] = deque(maxlen=MAX_NEWS)
        self.recent: deque[tuple[int, Hashable, Entry]] = deque(maxlen=MAX_GOSSIP)
        self._bytes = 0.0

    def note_hard(
        self, number: int, key: Hashable, position: Any, entry: Entry, passed: bool, nodes: int
    ) -> None:
        self._hard.append((number, key, entry))
        if nodes >= NEWS_NODES:
            fact = number, entry[not passed], passed, nodes.bit_length() - 1
            self._news.append((position, fact))

    def room(self, sample: Any) -> int:
        return int(self._memory / (ENTRY_BYTES + self.objects.size(sample)) / KEPT_SHARE)

    def keep_within_memory(self, sample: Any) -> Steps[None]:
        # With symmetries, an entry's child is seldom the object that is that child's key.
        size = ENTRY_BYTES + self.objects.size(sample) * (1.5 if self.objects.key else 1)
        self._bytes += (size - self._bytes) * (0.1 if self._bytes else 1)
        capacity, tables = int(self._memory / self._bytes), list(self.tables.values())
        with suppress(LookupError):  # on Dask, another thread may empty them meanwhile
            for log in (self._hard, self._news):
                while len(log) > capacity // KEPT_SHARE:
                    log.popleft()
            if sum(map(len, tables)) <= capacity:
                return
            for table in tables:
                while len(table) > DROPPED_A_STEP:  # freeing them all would take seconds
                    for _ in range(DROPPED_A_STEP):
                        table.popitem()
                    yield
                table.clear()
            for number, key, entry in self._hard.copy():
                self.tables[number][key] = entry

    def news(self) -> Results | None:
        """The latest hard results that have not been given out yet."""
        if not self._news:
            return None
        found, self._news = self._news, deque(maxlen=MAX_NEWS)
        positions, facts = zip(*found, strict=True)
        return Results(self.objects.stored(list(positions)), np.array(list(facts), FACT))

    def gossip(self, listeners: int) -> bytes | None:
        """Where keys are positions, entries keep their children, which order a later test."""
        self.gossip_nodes, recent = listeners * NODES_A_LISTENER or UNLIMITED, list(self.recent)
        self.recent.clear()
        if not (listeners and recent):
            return None
        if not (images := self.objects.key_is_image):
            recent = [(number, key, (*entry[:2], None, None)) for number, key, entry in recent]
        with suppress(pickle.PicklingError):  # whoever packs such a position reports it
            return pickling.dumps((images, hash(recent[0][1]), recent), self.objects.classes)
        return None

    def overhear(self, gossip: bytes) -> None:
        try:
            images, hashed, recent = pickling.loads(gossip, self.objects.classes)
        except KeyError:  # the game's code here mentions no such class
            return
        if images != self.objects.key_is_image:
            return
        # Which image is the key goes by hashes, and those of strs differ between processes.
        if (key_of := self.objects.key) and images and hashed != hash(recent[0][1]):
            recent = [(number, key_of(key), entry) for number, key, entry in recent]
        tables = self.tables
        for number, key, new in recent:
            if (old := tables[number].setdefault(key, new)) is not new:
                low, _, child, same = new if new[0] > old[0] else old
                tables[number][key] = low, min(new[1], old[1]), child, same

    def learn(self, news: Results) -> None:
        key_of, positions = self.objects.key, self.objects.load(news.states)
        keys = map(key_of, positions) if key_of else positions
        for key, (number, bound, at_least, _) in zip(keys, news.facts.tolist(), strict=True):
            blank = self.blank if number == VALUES else UNKNOWN[number > 0]
            low, high, child, same = self.tables[number].get(key, blank)
            if low < bound if at_least else bound < high:
                entry = (bound, high, None, None) if at_least else (low, bound, child, same)
                self.tables[number][key] = entry
                self._hard.append((number, key, entry))
