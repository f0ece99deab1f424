"""A set of rows of words, numbered from 0 in the order in which they were added."""

from typing import Any

import numpy as np

from ...native.atomics import prefetch
from ...native.bits import ONE
from ...native.jit import inline, lean_kernel
from ...native.pointers import address_of
from ...values import Array, trimmed, widen

ABSENT = -1
PLACES_A_ROW = 3
SIEVE_BITS = 16
"""For each row."""
CACHED_ROWS = 1 << 13

AHEAD = 16
"""A look-up in more than `CACHED_ROWS` misses the cache twice, so its place is fetched twice this
many look-ups ahead, and its row this many."""
MIX = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


class Index:
    """Rows count as equal if their first `identifying_words` are. Zero words at the end of all
    rows take no room."""

    def __init__(self, identifying_words: int | None = None, words: int = 1) -> None:
        self._identifying = identifying_words
        self._count = 0
        self._rows = np.empty((0, words), np.uint64)
        # A place holds 0, or a row's number plus 1, with some bits of its hash above that.
        self._table = np.zeros(1, np.uint32)
        self._sieve: Array | None = None

    @property
    def rows(self) -> Array:
        return self._rows[: self._count]

    @property
    def _words(self) -> int:
        return int(self._rows.shape[1])

    @property
    def _compared(self) -> int:
        return min(self._words, self._identifying or self._words)

    def reserve(self, capacity: int, words: int) -> None:
        held, self._count, self._rows = self.rows, 0, np.empty((capacity, words), np.uint64)
        self._table = np.zeros(capacity * PLACES_A_ROW + 1, np.uint32)
        self._look_up(held, adds=True)

    def add(self, rows: Array) -> Array:
        """The rows' numbers, as int32."""
        needed, words = self._count + len(rows), max(self._words, (rows := trimmed(rows)).shape[1])
        if needed > len(self._rows) or words > self._words:
            self.reserve(max(2 * needed, len(self._rows)), words)
        self._sieve = None
        return self._look_up(rows, adds=True)

    def find(self, rows: Array) -> Array:
        """The same, with ABSENT for those that it lacks."""
        numbers = self._look_up(rows, adds=False)
        if self._identifying is None and rows.shape[1] > self._words:
            numbers[rows[:, self._words :].any(axis=1)] = ABSENT
        return numbers

    def among(self, rows: Array) -> Array:
        """The numbers of those that it has. It is quicker than `find` where they are few."""
        if self._sieve is None:
            self._sieve = np.zeros(self._count * SIEVE_BITS // 64 + 1, np.uint64)
            _fill(self._sieve, self.rows, self._compared)
        rows, kept = widen(rows, self._words), np.empty(len(rows), np.bool_)
        _sift(self._sieve, rows, self._compared, kept)
        numbers = self.find(rows.compress(kept, axis=0))
        return numbers.compress(numbers != ABSENT)

    def _look_up(self, rows: Array, *, adds: bool) -> Array:
        numbers = np.empty(len(rows), np.int32)
        mask = np.uint64((1 << len(self._rows).bit_length()) - 1)
        self._count = _look_up(
            self._table, self._rows, self._count, mask, self._compared, adds,
            widen(rows, self._words), numbers,
        )  # fmt: skip
        return numbers


@inline
def copy_row(target: Any, source: Any, words: int) -> None:
    """Most rows have one word, and a loop is slow to start."""
    target[0] = source[0]
    for word in range(1, words):
        target[word] = source[word]


@inline
def _hash(rows: Array, row: int, compared: int) -> Any:
    words = address_of(rows, row * rows.shape[1])
    mixed = (words[0] ^ words[0] >> HALF) * MIX
    for word in range(1, compared):
        mixed ^= words[word]
        mixed = (mixed ^ mixed >> HALF) * MIX
    return (mixed ^ mixed >> HALF) * MIX


@inline
def _home(places: int, mixed: Any) -> Any:
    return (mixed >> HALF) * np.uint64(places) >> HALF


@lean_kernel
def _fill(sieve: Array, rows: Array, compared: int) -> None:
    for row in range(len(rows)):
        mixed = _hash(rows, row, compared)
        sieve[_home(len(sieve), mixed)] |= _bits(mixed)


@inline
def _bits(mixed: Any) -> Any:
    low = np.uint64(63)
    return ONE << (mixed >> np.uint64(20) & low) | ONE << (mixed >> np.uint64(26) & low)


@lean_kernel
def _sift(sieve: Array, rows: Array, compared: int, kept: Array) -> None:
    for row in range(len(rows)):
        mixed = _hash(rows, row, compared)
        kept[row] = _bits(mixed) & ~sieve[_home(len(sieve), mixed)] == 0


@lean_kernel
def _look_up(
    table: Array, held: Array, count: int, mask: Any, compared: int, adds: bool, rows: Array,
    numbers: Array,
) -> int:  # fmt: skip
    """Returns the new count."""
    words, size = held.shape[1], len(table)
    for row in range(len(rows)):
        if count > CACHED_ROWS and row + 2 * AHEAD < len(rows):
            prefetch(address_of(table, _home(size, _hash(rows, row + 2 * AHEAD, compared))))
            mixed = _hash(rows, row + AHEAD, compared)
            place = _home(size, mixed)
            first, second = table[place], table[min(place + ONE, np.uint64(size - 1))]
            entry = first if np.uint32(first ^ mixed) <= mask else second
            prefetch(address_of(held, (np.int64(entry & mask) - 1) * words))
        mixed, wanted = _hash(rows, row, compared), address_of(rows, row * rows.shape[1])
        place = _home(size, mixed)
        while True:
            number = np.int64(table[place] & mask) - 1
            if number == ABSENT:
                break
            if np.uint32(table[place] ^ mixed) <= mask:
                own = address_of(held, number * words)
                differences = own[0] ^ wanted[0]
                for word in range(1, compared):
                    differences |= own[word] ^ wanted[word]
                if differences == 0:
                    break
            place = place + ONE if place + ONE < np.uint64(size) else np.uint64(0)
        if number == ABSENT and adds:
            copy_row(address_of(held, count * words), wanted, words)
            number, count = np.int64(count), count + 1
            table[place] = mixed & ~mask | np.uint64(count)
        numbers[np.uint64(row)] = number
    return count
