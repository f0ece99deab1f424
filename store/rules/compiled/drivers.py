"""Loops over the rows of any compiled class. They are compiled once for all.

`pack`, `unpack` and `precedes` must agree with `plain.packing`, and `keys` with `seeded.byte_keys`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from ...native.bits import leading_zeros, lowest_bit_index
from ...native.jit import driver, inline, kernel, lean_kernel
from ...values import Array
from ..kernels.drivers import INTEGERS, MOVES, PLAY, STATES, WORDS
from ..plain.packing import FALSE, FIRST_SMALL, INT, TRUE, ZERO
from ..zobrist import GAMMA, scramble
from .layout import BITS, BOOL, GLUE_END, KIND, SHIFT, SIGNED, WORD

_scramble: Callable[[Any], Any] = kernel(scramble)


@driver(types.int64(MOVES, WORDS, STATES, INTEGERS, INTEGERS))
def list_moves(legal: Any, params: Array, rows: Array, counts: Array, codes: Array) -> int:
    """Write as many codes as there is room for, and return how many there are."""
    total = 0
    for row in range(len(rows)):
        counts[row] = legal(params, rows[row], codes[total:])
        total += counts[row]
    return total


@driver(types.void(PLAY, WORDS, STATES, INTEGERS, INTEGERS, types.boolean[::1], STATES))
def play_moves(
    play: Any, params: Array, rows: Array, counts: Array, codes: Array, again: Array, after: Array
) -> None:
    move = 0
    for row in range(len(rows)):
        for _ in range(counts[row]):
            again[move] = play(params, rows[row], np.int64(codes[move]), after[move])
            move += 1


@inline
def _number(word: Any, shift: int, bits: int, kind: int) -> Any:
    top = np.int64(word) << (64 - bits - shift)
    if kind == SIGNED:
        return top >> (64 - bits)
    return np.int64(np.uint64(top) >> np.uint64(64 - bits))


@inline
def _byte_count(number: Any) -> int:
    """How many bytes follow an int's tag and count, or 0 if it is small enough to have none."""
    if FIRST_SMALL - ZERO <= number < 256 - ZERO:
        return 0
    return (64 - leading_zeros(np.uint64(abs(number)))) // 8 + 1


@inline
def _byte(number: Any, place: int) -> Any:
    return number >> min(8 * place, 63) & 255


@lean_kernel
def precedes(first: Any, second: Any, bits: int, kind: int) -> bool:
    """Of two rows, whether the first has the lesser packing, given the first words that differ."""
    shift = lowest_bit_index(np.uint64(first ^ second)) & -bits
    a, b = _number(first, shift, bits, kind), _number(second, shift, bits, kind)
    a_count, b_count = _byte_count(a), _byte_count(b)
    if a_count == 0 or b_count == 0:
        return bool(b_count == 0 and (a_count != 0 or a < b))
    if a_count != b_count:
        return a_count < b_count
    place = lowest_bit_index(np.uint64(a ^ b)) // 8
    return bool(_byte(a, place) < _byte(b, place))


@lean_kernel
def packed_length(items: Array, glue: Array, rows: Array) -> int:
    """That of the longest packing."""
    longest = 0
    for row in range(len(rows)):
        length = len(glue)
        for item in items:
            count = _byte_count(_number(rows[row, item[WORD]], item[SHIFT], item[BITS], item[KIND]))
            length += 2 + count if count else 1
        longest = max(longest, length)
    return longest


@lean_kernel
def pack(items: Array, glue: Array, rows: Array, packings: Array) -> None:
    for row in range(len(rows)):
        out, at, glued = packings[row], 0, 0
        for item in items:
            while glued < item[GLUE_END]:
                out[at] = glue[glued]
                at, glued = at + 1, glued + 1
            number = _number(rows[row, item[WORD]], item[SHIFT], item[BITS], item[KIND])
            count = _byte_count(number)
            if item[KIND] == BOOL:
                out[at] = TRUE if number else FALSE
            elif count == 0:
                out[at] = number + ZERO
            else:
                out[at], out[at + 1] = INT, count
                for place in range(count):
                    out[at + 2 + place] = _byte(number, place)
                at += 1 + count
            at += 1
        for place in range(glued, len(glue)):
            out[at + place - glued] = glue[place]


@lean_kernel
def unpack(items: Array, packings: Array, rows: Array) -> None:
    """Fill rows of zeros. For bytes that are no packing of theirs, `pack` gives different ones."""
    for row in range(len(rows)):
        data, at, glued = packings[row], 0, 0
        for item in items:
            at, glued = at + item[GLUE_END] - glued, item[GLUE_END]
            if at + 1 >= len(data):
                break
            tag, number = np.int64(data[at]), np.int64(data[at]) - ZERO
            if item[KIND] == BOOL:
                number = np.int64(tag == TRUE)
            elif tag == INT:
                count, number = np.int64(data[at + 1]), np.int64(0)
                for place in range(min(at + 1 + count, len(data) - 1), at + 1, -1):
                    signed = place == at + 1 + count
                    number = number << 8 | np.int64(np.int8(data[place]) if signed else data[place])
                at += 1 + count
            at += 1
            field = np.uint64(number << (64 - item[BITS])) >> np.uint64(64 - item[BITS])
            rows[row, item[WORD]] |= field << np.uint64(item[SHIFT])


@lean_kernel
def keys(packings: Array, seed: Any, found: Array) -> None:
    for row in range(len(packings)):
        length = packings.shape[1]
        while length and packings[row, length - 1] == 0:
            length -= 1
        key = np.uint64(0)
        for place in range(length):
            key ^= _scramble(seed + np.uint64(256 * place + packings[row, place] + 1) * GAMMA)
        found[row] = key
