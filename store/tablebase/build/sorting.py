"""Sorting keys of any width, by NumPy's sort of single words.

A round packs, for each key that is still tied: its group, the next bits in which that group's keys
differ, and its place in the group. Small groups are finished by insertion.
"""

from typing import Any

import numpy as np

from ...native.bits import ONE, ZERO, leading_zeros, lowest_bit_index
from ...native.jit import inline, lean_kernel
from ...values import Array
from .index import Index

SMALL_GROUP = 12
START, END, SETTLED = range(3)
"""The columns of groups. A round has `SETTLED` a group if its ties are equal keys."""
ROWS_AT_ONCE = 1 << 14
_NONE = np.empty(0, np.int64)


def order(keys: Array) -> Array:
    places, groups = np.arange(len(keys)), np.array([[0, len(keys), 0]])
    if _is_sorted(keys):
        return places
    while len(groups):
        sizes = groups[:, END] - groups[:, START]
        high, low = (len(groups) - 1).bit_length(), int(sizes.max() - 1).bit_length()
        _pack(keys, places, groups, high, low, packed := np.empty(sizes.sum(), np.uint64))
        packed.sort()
        tied = np.empty((len(packed) // SMALL_GROUP + 1, 3), np.int64)
        groups = tied[: _split(keys, places, groups, low, packed, np.empty_like(places), tied)]
    return places


def sort(keys: Array, marks: Array) -> tuple[Array, Array]:
    if _is_sorted(keys):
        return keys, marks
    return keys.take(places := order(keys), axis=0), marks.take(places)


def distinct(keys: Array, words: int | None) -> Array:
    """In order, the least of those that share their first `words`. It may overwrite `keys`."""
    if keys.shape[1] > 1:
        return numbered(keys, words)[0]
    keys.reshape(-1).sort()
    return keys[: _distinct(keys, _NONE, 1, keys, _NONE.astype(np.uint32))]


def numbered(keys: Array, words: int | None) -> tuple[Array, Array]:
    """The distinct keys, and as uint32 the place of each key among them."""
    if keys.shape[1] == 1:
        return _numbered(keys, words)
    # Wide keys take several rounds to sort, so it pays to drop the repeats by hashing first.
    (index := Index()).reserve(len(keys), keys.shape[1])
    numbers = index.add(keys)
    found, places = _numbered(index.rows, words)
    return found, places.take(numbers)


def _numbered(keys: Array, words: int | None) -> tuple[Array, Array]:
    ordered, compared = order(keys), min(keys.shape[1], words or keys.shape[1])
    found, places = np.empty_like(keys), np.empty(len(keys), np.uint32)
    return found[: _distinct(keys, ordered, compared, found, places)], places


def coded(rows: Array) -> tuple[Array, Array]:
    """The same for rows of which few differ, in the order of their first appearance."""
    index, places = Index(words=rows.shape[1]), np.empty(len(rows), np.int32)
    for first in range(0, len(rows), ROWS_AT_ONCE):
        places[first : first + ROWS_AT_ONCE] = index.add(rows[first : first + ROWS_AT_ONCE])
    return index.rows, places


@inline
def _compare(keys: Array, a: Any, b: Any) -> int:
    word = 0
    while word < keys.shape[1] - 1 and keys[a, word] == keys[b, word]:
        word += 1
    return int(keys[a, word] > keys[b, word]) - int(keys[a, word] < keys[b, word])


@lean_kernel
def _is_sorted(keys: Array) -> bool:
    row = 1
    while row < len(keys) and _compare(keys, row - 1, row) <= 0:
        row += 1
    return row >= len(keys)


@lean_kernel
def _pack(keys: Array, places: Array, groups: Array, high: int, low: int, packed: Array) -> None:
    at, bits = 0, 64 - high - low
    for group in range(len(groups)):
        start, end, word, changes = groups[group, START], groups[group, END], -1, ZERO
        while not changes:
            word += 1
            first = keys[places[start], word]
            for row in range(start, end):
                changes |= keys[np.uint64(places[row]), word] ^ first
        skipped = leading_zeros(changes)
        last = word == keys.shape[1] - 1 and skipped + bits + lowest_bit_index(changes) >= 64
        groups[group, SETTLED], name = last, np.uint64(group) << np.uint64(63 - high) << ONE
        for row in range(start, end):
            key = keys[np.uint64(places[row]), word] << np.uint64(skipped) >> np.uint64(64 - bits)
            packed[at], at = name | key << np.uint64(low) | np.uint64(row - start), at + 1


@lean_kernel
def _split(
    keys: Array, places: Array, groups: Array, low: int, packed: Array, spare: Array, tied: Array
) -> int:
    """Put `places` in the order of `packed`, and count the groups that need another round."""
    count, at, shift = 0, 0, np.uint64(low)
    for group in range(len(groups)):
        start, size = groups[group, START], groups[group, END] - groups[group, START]
        for row in range(size):
            spare[row] = places[start + row]
        for row in range(size):
            places[start + row] = spare[packed[at + row] & (ONE << shift) - ONE]
        first = size if groups[group, SETTLED] else 0
        while first < size:
            end = first + 1
            while end < size and packed[at + end] >> shift == packed[at + first] >> shift:
                end += 1
            if end - first > 1 and _needs_round(keys, places, start + first, start + end):
                tied[count, START], tied[count, END], count = start + first, start + end, count + 1
            first = end
        at += size
    return count


@inline
def _needs_round(keys: Array, places: Array, start: int, end: int) -> bool:
    for row in range(start + 1, end):
        moved, to = places[row], row
        while to > start and _compare(keys, places[to - 1], moved) > 0:
            if end - start > SMALL_GROUP:
                return True
            places[to], to = places[to - 1], to - 1
        places[to] = moved
    return False


@lean_kernel
def _distinct(keys: Array, ordered: Array, compared: int, found: Array, places: Array) -> int:
    """Without `ordered`, the keys are single words and sorted, and `places` is not filled."""
    if not len(keys):
        return 0
    last = 0
    if not len(ordered):
        previous = keys[0, 0]
        for row in range(1, len(keys)):
            key = keys[np.uint64(row), 0]
            last, previous = last + (key != previous), key
            found[np.uint64(last), 0] = key
        return last + 1
    before = np.uint64(ordered[0])
    for place in range(len(keys)):
        this, changes = np.uint64(ordered[place]), ZERO
        for word in range(compared):
            changes |= keys[this, word] ^ keys[before, word]
        last += changes != 0
        before = this if changes else before
        for word in range(keys.shape[1]):
            found[np.uint64(last), word] = keys[before, word]
        places[this] = last
    return last + 1
