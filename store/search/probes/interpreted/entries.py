"""The table of probes in Python: a `dict` from a position's key to what is known of its score."""

from collections import defaultdict, deque
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from ....rules.interface import Objects
from ....steps import Steps
from ....values import Array

Entry: TypeAlias = tuple[int, int, Any, Any]
"""Low, high, the child that gave the low or else None, and whether that keeps the turn."""

VALUES = 2**31
"""The number of the table whose scores are values. The others count plies, for a threshold each."""

HARD_NODES = 24
"""A result that took so many is kept when the table is emptied, and passed to other processes."""
ENTRY_BYTES = 320
"""Beside its positions: its tuple, its place in a `dict` that is growing, and its share of logs."""
KEPT_SHARE = 4
MAX_NEWS = 5000
DROPPED_A_STEP = 50_000


class News(NamedTuple):
    """Hard results, in a form that another process can read."""

    states: Array
    facts: list[tuple[int, int, int]]
    """For each: its table's number, its low and its high."""


class Entries:
    def __init__(self, objects: Objects, memory: int) -> None:
        self._memory = memory
        self.restart(objects)

    def restart(self, objects: Objects) -> None:
        self.objects = objects
        self.tables: dict[int, dict[Hashable, Entry]] = defaultdict(dict)
        self._hard: deque[tuple[int, Hashable, Entry]] = deque()
        self._news: deque[tuple[Any, int, Entry]] = deque(maxlen=MAX_NEWS)
        self._bytes = 0.0

    def note_hard(self, number: int, key: Hashable, position: Any, entry: Entry) -> None:
        self._hard.append((number, key, entry))
        self._news.append((position, number, entry))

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

    def news(self) -> News:
        """The latest hard results that have not been given out yet."""
        found, self._news = self._news, deque(maxlen=MAX_NEWS)
        facts = [(number, entry[0], entry[1]) for _, number, entry in found]
        return News(self.objects.stored([position for position, *_ in found]), facts)

    def learn(self, news: News) -> None:
        key_of, positions = self.objects.key, self.objects.load(news.states)
        for position, (number, low, high) in zip(positions, news.facts, strict=True):
            key = key_of(position) if key_of else position
            old = self.tables[number].get(key, (low, high, None, None))
            child, same = old[2:] if old[0] >= low else (None, None)
            entry = (max(low, old[0]), min(high, old[1]), child, same)
            self.tables[number][key] = entry
            self._hard.append((number, key, entry))
