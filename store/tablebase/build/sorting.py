"""Sorting keys of any width in place, by NumPy's sort of single words.

A round packs, for each key that is still tied: its group, the next bits in which that group's keys
differ, and its place in the group. Small groups are finished by insertion.
"""

from typing import Any

import numpy as np

from ...native.atomics import prefetch
from ...native.bits import ONE, ZERO, leading_zeros, lowest_bit_index
from ...native.jit import inline, lean_kernel
from ...native.pointers import address_of
from ...values import Array
from .index import Index, copy_row

SMALL_GROUP = 16
START, END, SETTLED = range(3)
"""The columns of groups. A round has `SETTLED` a group if its ties are equal keys."""
ROWS_AT_ONCE = 1 << 14
AHEAD = 32
_NO_MARKS, _NO_PLACES = np.empty(0, np.int64), np.empty(0, np.uint32)


def sort(keys: Array, marks: Array) -> tuple[Array, Array]:
    """The marks, which are int64, move with their keys."""
    groups, carried = np.array([[0, len(keys), 0]][: not _is_sorted(keys)]), marks.view(np.uint64)
    while len(groups):
        sizes = groups[:, END] - groups[:, START]
        high, low = (len(groups) - 1).bit_length(), int(sizes.max() - 1).bit_length()
        packed = np.empty(sizes.sum(), np.uint64)
        spare = np.empty((len(packed), keys.shape[1] + 1), np.uint64)
        _pack(keys, carried, groups, high, low, packed, spare)
        packed.sort()
        tied = np.empty((len(packed) // SMALL_GROUP + 1, 3), np.int64)
        groups = tied[: _split(keys, carried, groups, low, packed, spare, tied)]
    return keys, marks


def distinct(keys: Array, words: int | None) -> Array:
    """In order, the least of those that share their first `words`."""
    if keys.shape[1] > 1:
        return numbered(keys, words)[0]
    keys.reshape(-1).sort()
    return keys[: _distinct(keys, 1, _NO_MARKS, _NO_PLACES)]


def numbered(keys: Array, words: int | None) -> tuple[Array, Array]:
    """The distinct keys, and as uint32 the place among them of each that was given."""
    if keys.shape[1] == 1:
        return _numbered(keys, words)
    # Wide keys take several rounds to sort, so it pays to drop the repeats by hashing first.
    (index := Index()).reserve(len(keys), keys.shape[1])
    numbers = index.add(keys)
    found, places = _numbered(index.rows, words)
    return found, places.take(numbers)


def _numbered(keys: Array, words: int | None) -> tuple[Array, Array]:
    order, compared = sort(keys, np.arange(len(keys)))[1], min(keys.shape[1], words or 2**31)
    places = np.empty(len(keys), np.uint32)
    return keys[: _distinct(keys, compared, order, places)], places


def coded(rows: Array) -> tuple[Array, Array]:
    """The same for rows of which few differ, in the order of their first appearance."""
    index, places = Index(words=rows.shape[1]), np.empty(len(rows), np.int32)
    for first in range(0, len(rows), ROWS_AT_ONCE):
        places[first : first + ROWS_AT_ONCE] = index.add(rows[first : first + ROWS_AT_ONCE])
    return index.rows, places


@inline
def _row(keys: Array, row: Any) -> Any:
    return address_of(keys, row * keys.shape[1])


@inline
def _is_greater(one: Any, other: Any, words: int) -> bool:
    word = 0
    while word < words - 1 and one[word] == other[word]:
        word += 1
    return bool(one[word] > other[word])


@lean_kernel
def _is_sorted(keys: Array) -> bool:
    row = 1
    while row < len(keys) and not _is_greater(_row(keys, row - 1), _row(keys, row), keys.shape[1]):
        row += 1
    return row >= len(keys)


@lean_kernel
def _pack(
    keys: Array, marks: Array, groups: Array, high: int, low: int, packed: Array, spare: Array
) -> None:
    """It also copies the groups' keys to `spare`, each with its mark after it."""
    at, bits, words = 0, 64 - high - low, keys.shape[1]
    for group in range(len(groups)):
        start, end, word, changes = groups[group, START], groups[group, END], -1, ZERO
        while not changes:
            word += 1
            for row in range(start, end):
                changes |= _row(keys, row)[word] ^ _row(keys, start)[word]
        skipped = leading_zeros(changes)
        last = word == words - 1 and skipped + bits + lowest_bit_index(changes) >= 64
        groups[group, SETTLED], name = last, np.uint64(group) << np.uint64(63 - high) << ONE
        for row in range(start, end):
            key = _row(keys, row)[word] << np.uint64(skipped) >> np.uint64(64 - bits)
            packed[np.uint64(at)] = name | key << np.uint64(low) | np.uint64(row - start)
            copy_row(_row(spare, at), _row(keys, row), words)
            _row(spare, at)[words], at = marks[np.uint64(row)], at + 1


@lean_kernel
def _split(
    keys: Array, marks: Array, groups: Array, low: int, packed: Array, spare: Array, tied: Array
) -> int:
    """Bring the keys back in the order of `packed`, and count the groups that are still tied."""
    count, at, shift, mask, words = 0, 0, np.uint64(low), (1 << low) - 1, keys.shape[1]
    for group in range(len(groups)):
        start, size = groups[group, START], groups[group, END] - groups[group, START]
        order = address_of(packed, at)
        for row in range(size):
            prefetch(_row(spare, at + (np.int64(order[min(row + AHEAD, size - 1)]) & mask)))
            source = _row(spare, at + (np.int64(order[row]) & mask))
            copy_row(_row(keys, start + row), source, words)
            marks[np.uint64(start + row)] = source[words]
        first = size if groups[group, SETTLED] else 0
        while first < size:
            end = first + 1
            while end < size and order[end] >> shift == order[first] >> shift:
                end += 1
            if end - first > 1 and _needs_round(keys, marks, start + first, start + end):
                tied[count, START], tied[count, END], count = start + first, start + end, count + 1
            first = end
        at += size
    return count


@inline
def _needs_round(keys: Array, marks: Array, start: int, end: int) -> bool:
    words, mark = keys.shape[1], address_of(marks, 0)
    for row in range(start + 1, end):
        while row > start and _is_greater(_row(keys, row - 1), _row(keys, row), words):
            if end - start > SMALL_GROUP:
                return True
            before, this = _row(keys, row - 1), _row(keys, row)
            before[0], this[0] = this[0], before[0]
            for word in range(1, words):
                before[word], this[word] = this[word], before[word]
            mark[row - 1], mark[row], row = mark[row], mark[row - 1], row - 1
    return False


@lean_kernel
def _distinct(keys: Array, compared: int, order: Array, places: Array) -> int:
    """Move sorted keys to the front. Without `order`, they are single words."""
    if not len(keys):
        return 0
    last, words, previous = 0, keys.shape[1], keys[0, 0]
    if words == 1:
        flat = address_of(keys, 0)
        for row in range(len(keys)):
            last, previous = last + (flat[row] != previous), flat[row]
            flat[last] = previous
            if len(order):
                prefetch(address_of(places, order[np.uint64(min(row + AHEAD, len(keys) - 1))]))
                places[np.uint64(order[np.uint64(row)])] = last
        return last + 1
    for row in range(len(keys)):
        if _is_greater(_row(keys, row), _row(keys, last), compared):
            copy_row(_row(keys, last := last + 1), _row(keys, row), words)
        places[order[row]] = last
    return last + 1
