"""The kernels that write and read scratch files.

A block of a run is these words: a checksum of the others; how many follow the next; its count of
rows; and for each column, the first value and how many low bits all its values share. Then come
the columns' *gaps*: each later value less the last, without those bits. Only the first column is
sure to rise, so the others' signs go in their lowest bit. Marks are a column.

Gaps come in sixteens, each from a whole byte on: a word with their lengths in nibbles, of which 15
stands for 16, and then their nibbles. So no branch depends on a gap that is shorter.
"""

from typing import Any

import numpy as np

from ...native.bits import ONE, ZERO, leading_zeros, lowest_bit_index
from ...native.jit import inline, lean_kernel
from ...native.pointers import address_of, put_word, word_at
from ...values import Array

HEAD_WORDS = 3
SIZE, SEED, WORDS, MARKED, NUMBER = range(5)
"""The columns of `decode`'s slices. A `NUMBER` that is not negative is the first row's mark."""
MIX = np.uint64(0x9E3779B97F4A7C15)
HALF, NIBBLE = np.uint64(32), np.uint64(4)
GROUP, WHOLE = 16, 15


def most_words(rows: int, blocks: int, columns: int) -> int:
    return 9 * rows * columns // 8 + blocks * (HEAD_WORDS + 4 * columns + 1)


@inline
def _mixed(mixed: Any, word: Any) -> Any:
    return (mixed ^ mixed >> HALF) * MIX + word


@lean_kernel
def checksum(words: Array, start: int, end: int, seed: int) -> int:
    """Of four strands, which the processor works on at once."""
    a, b, c, d, at = np.uint64(seed), ZERO, ZERO, ZERO, address_of(words, 0)
    for word in range(start, end - 3, 4):
        a, b = _mixed(a, at[word]), _mixed(b, at[word + 1])
        c, d = _mixed(c, at[word + 2]), _mixed(d, at[word + 3])
    for word in range(end - (end - start) % 4, end):
        a = _mixed(a, at[word])
    return int(np.int64(_mixed(_mixed(_mixed(a, b), c), d)))


@inline
def _put(values: Any, stride: int, count: int, signed: bool, head: Any, out: Any, at: int) -> int:
    changes = ZERO
    for row in range(count):
        changes |= values[row * stride] ^ values[0]
    shift = np.uint64(lowest_bit_index(changes))
    head[0], head[1] = values[0], shift
    last = values[0] >> shift if changes else ZERO
    for first in range(1, count if changes else 0, GROUP):
        start, at, lengths, odd, begun = at, at + 8, ZERO, 0, ZERO
        for row in range(min(GROUP, count - first)):
            value = values[(first + row) * stride] >> shift
            gap, last = value - last, value
            if signed:
                gap = gap << ONE ^ np.uint64(np.int64(gap) >> 63)
            length = min(67 - leading_zeros(gap) >> 2, WHOLE)
            lengths |= np.uint64(length) << np.uint64(4 * row)
            word = begun | gap << np.uint64(4 * odd)
            put_word(out, at, word)
            if length == WHOLE:
                at, begun = at + 8, gap >> np.uint64(60) if odd else ZERO
                put_word(out, at, begun)
            else:
                step, odd = odd + length >> 1, odd + length & 1
                at, begun = at + step, word >> np.uint64(8 * step)
        put_word(out, start, lengths)
        at += odd
    return at


@inline
def _take(values: Any, stride: int, count: int, signed: bool, head: Any, data: Any, at: int) -> int:
    """It reads up to a word beyond the gaps."""
    value, shift = head[0], head[1]
    if shift == 64:
        for row in range(count):
            values[row * stride] = value
        return at
    values[0] = value
    for first in range(1, count, GROUP):
        lengths, nibble = word_at(data, at), 2 * at + 16
        for row in range(first, min(first + GROUP, count)):
            length, lengths = int(np.int64(lengths)) & 15, lengths >> NIBBLE
            gap = word_at(data, nibble >> 1) >> np.uint64(4 * (nibble & 1))
            if length == WHOLE:
                gap |= np.uint64(data[(nibble >> 1) + 8] * (nibble & 1)) << np.uint64(60)
                nibble += 16
            else:
                gap, nibble = gap & (ONE << np.uint64(4 * length)) - ONE, nibble + length
            if signed:
                gap = gap >> ONE ^ ZERO - (gap & ONE)
            value += gap << shift
            values[row * stride] = value
        at = nibble + 1 >> 1
    return at


@lean_kernel
def encode(
    keys: Array, marks: Array, bounds: Array, seed: int, out: Array, data: Array, offsets: Array
) -> int:
    """Write a block from each of the `bounds` to the next, and count the words.

    `marks` may be empty, and `data` is `out` as bytes.
    """
    width, marked, start, to = keys.shape[1], len(marks) > 0, 0, address_of(data, 0)
    for block in range(len(bounds) - 1):
        first, count = bounds[block], bounds[block + 1] - bounds[block]
        at = 8 * (start + HEAD_WORDS + 2 * (width + marked))
        for column in range(width + marked):
            values, stride = address_of(keys, first * width + column), width
            if column == width:
                values, stride = address_of(marks, first), 1
            head = address_of(out, start + HEAD_WORDS + 2 * column)
            at = _put(values, stride, count, column > 0, head, to, at)
        while at % 8:
            data[at], at = 0, at + 1
        out[start + 1], out[start + 2] = at // 8 - start - 2, count
        out[start] = checksum(out, start + 1, at // 8, seed + start)
        offsets[block], start = start, at // 8
    return start


@inline
def _is_less(keys: Array, row: int, bound: Array) -> bool:
    word = 0
    while word < len(bound) - 1 and keys[row, word] == bound[word]:
        word += 1
    return bool(keys[row, word] < bound[word])


@inline
def _is_sound(words: Array, start: int, end: int, seed: int) -> bool:
    if end - start < HEAD_WORDS or words[start + 1] > np.uint64(end - start - 2):
        return False
    after: Any = start + 2 + np.int64(words[start + 1])
    return bool(checksum(words, start + 1, after, seed) == np.int64(words[start]))


@inline
def _trim(keys: Array, marks: Array, start: int, end: int, low: Array, high: Array) -> int:
    first = start
    while first < end and _is_less(keys, first, low):
        first += 1
    while len(high) and first < end and not _is_less(keys, end - 1, high):
        end -= 1
    for row in range(end - first if first > start else 0):
        for word in range(keys.shape[1]):
            keys[start + row, word] = keys[first + row, word]
        if len(marks):
            marks[start + row] = marks[first + row]
    return start + end - first


@lean_kernel
def decode(
    words: Array, data: Array, slices: Array, low: Array, high: Array, keys: Array, marks: Array
) -> int:
    """Read the rows from `low` up to `high`, and count them; or give ~ a damaged slice's place.

    The slices lie one after another in `words`, with one to spare. `high` and `marks` may be empty.
    """
    total, start, stride, source = 0, 0, keys.shape[1], address_of(data, 0)
    for place in range(len(slices)):
        end, seed = start + slices[place, SIZE], slices[place, SEED] - start
        width, marked, number = slices[place, WORDS], slices[place, MARKED], slices[place, NUMBER]
        while start < end:
            if not _is_sound(words, start, end, seed + start):
                return ~place
            count: Any = np.int64(words[start + 2])
            at = 8 * (start + HEAD_WORDS + 2 * (width + marked))
            for column in range(width + (marked and len(marks) > 0 and number < 0)):
                values, step = address_of(keys, total * stride + column), stride
                if column == width:
                    values, step = address_of(marks, total), 1
                head = address_of(words, start + HEAD_WORDS + 2 * column)
                at = _take(values, step, count, column > 0, head, source, at)
            for column in range(width, stride):
                for row in range(total, total + count):
                    keys[row, column] = 0
            if number >= 0 and len(marks):
                for row in range(count):
                    marks[total + row] = number + row
                number += count
            total = _trim(keys, marks, total, total + count, low, high)
            start += 2 + int(np.int64(words[start + 1]))
    return total
