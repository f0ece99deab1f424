"""A set of rows of words, numbered from 0 in the order in which they were added."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...native.atomics import prefetch
from ...native.jit import inline, lean_kernel
from ...native.pointers import address_of
from ...values import Array, widen

ABSENT = -1
MOST_ROWS = 2**31 - 1
PLACES_A_ROW = 1.5
ROWS_A_TICK = 1 << 18

AHEAD = 16
"""A look-up misses the cache twice, so its place is fetched twice this many look-ups ahead, and
its row this many."""
MIX = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


class Index:
    """Rows count as equal if their first `identifying_words` are. Zero words at the end of all
    rows take no room."""

    def __init__(self, identifying_words: int | None = None, words: int = 1) -> None:
        self._identifying = identifying_words
        self.count = 0
        self._rows = np.empty((0, words), np.uint64)
        # A place holds 0, or a row's number plus 1, with some bits of its hash above that.
        self._table = np.zeros(1, np.uint32)

    @property
    def capacity(self) -> int:
        return len(self._rows)

    @property
    def words(self) -> int:
        return int(self._rows.shape[1])

    @property
    def rows(self) -> Array:
        return self._rows[: self.count]

    @staticmethod
    def bytes_a_row(words: int) -> float:
        return 8 * words + 4 * PLACES_A_ROW

    def words_with(self, rows: Array) -> int:
        """The width that it needs to hold these too."""
        words = int(rows.shape[1])
        while words > self.words and not rows[:, words - 1].any():
            words -= 1
        return max(words, self.words)

    def reserve(self, capacity: int, words: int, tick: Callable[[], None] = lambda: None) -> None:
        self._table = self._table[:0].copy()
        rows = np.zeros((capacity, words), np.uint64)
        rows[: self.count, : self.words] = self.rows
        count, self.count, self._rows = self.count, 0, rows
        self._table = np.zeros(int(capacity * PLACES_A_ROW) + 1, np.uint32)
        for first in range(0, count, ROWS_A_TICK):
            tick()
            self._look_up(rows[first : min(first + ROWS_A_TICK, count)], adds=True)

    def add(self, rows: Array) -> Array:
        """The rows' numbers, as int32."""
        needed, words = self.count + len(rows), self.words_with(rows)
        if needed > self.capacity or words > self.words:
            self.reserve(max(2 * needed, self.capacity), words)
        return self._look_up(rows, adds=True)

    def find(self, rows: Array) -> Array:
        """The same, with ABSENT for those that it lacks. Any number of threads may ask at once."""
        numbers = self._look_up(rows, adds=False)
        if self._identifying is None and self.words_with(rows) > self.words:
            numbers[rows[:, self.words :].any(axis=1)] = ABSENT
        return numbers

    def _look_up(self, rows: Array, *, adds: bool) -> Array:
        rows, compared = widen(rows, self.words), min(self.words, self._identifying or self.words)
        numbers, hashes = np.empty(len(rows), np.int32), np.empty(len(rows), np.uint64)
        mask = np.uint64((1 << self.capacity.bit_length()) - 1)
        _hash(rows, compared, hashes)
        count = _look_up(
            self._table, self._rows, self.count, mask, compared, adds, rows, hashes, numbers
        )
        if adds:
            self.count = count
        return numbers


@lean_kernel
def _hash(rows: Array, compared: int, hashes: Array) -> None:
    for row in range(len(rows)):
        mixed = MIX
        for word in range(compared):
            mixed ^= rows[row, word]
            mixed = (mixed ^ mixed >> HALF) * MIX
        hashes[row] = (mixed ^ mixed >> HALF) * MIX


@inline
def _home(table: Array, mixed: Any) -> Any:
    return np.int64((mixed >> HALF) * np.uint64(len(table)) >> HALF)


@inline
def _candidate(table: Array, place: int, mixed: Any, mask: Any) -> int:
    """From a place on, the first that is empty or has these bits of a hash."""
    while True:
        if place == len(table):
            place = 0
        entry = table[np.uint64(place)]
        if entry == 0 or np.uint32(entry ^ mixed) <= mask:
            return place
        place += 1


@lean_kernel
def _look_up(
    table: Array, held: Array, count: int, mask: Any, compared: int, adds: bool, rows: Array,
    hashes: Array, numbers: Array,
) -> int:  # fmt: skip
    """Returns the new count."""
    words = held.shape[1]
    for row in range(len(rows)):
        if row + 2 * AHEAD < len(rows):
            prefetch(address_of(table, _home(table, hashes[row + 2 * AHEAD])))
            mixed = hashes[row + AHEAD]
            entry = table[_candidate(table, _home(table, mixed), mixed, mask)]
            prefetch(address_of(held, (np.int64(entry & mask) - 1) * words))
        mixed = hashes[row]
        place = _home(table, mixed)
        while True:
            place = _candidate(table, place, mixed, mask)
            number = np.int64(table[place] & mask) - 1
            if number == ABSENT:
                break
            differences = np.uint64(0)
            for word in range(compared):
                differences |= held[number, word] ^ rows[row, word]
            if differences == 0:
                break
            place += 1
        if number == ABSENT and adds:
            number, count = np.int64(count), count + 1
            table[place] = mixed & ~mask | np.uint64(count)
            for word in range(words):
                held[number, word] = rows[row, word]
        numbers[row] = number
    return count
