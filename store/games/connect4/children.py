"""All the children of positions at once, for a tablebase of a board that fits in one word."""

import numpy as np
from numba import types

from ...native.bits import ONE, instruction, popcount
from ...native.jit import lean_kernel
from ...values import ONGOING, Array
from .kernels import _fours, taken_cells
from .layout import BOARD, BOTTOM, HEIGHT, MAX_VALUE, SYMMETRY, WIDTH

byteswap = instruction(types.uint64(types.uint64))(lambda builder, word: builder.bswap(word))


def children(params: Array, rows: Array) -> tuple[Array, Array, Array, Array]:
    counts, ends = np.empty((2, len(rows)), np.int32)
    found = np.empty(len(rows) * int(params[WIDTH]), np.uint64)
    total = _children(params, rows.ravel(), counts, ends, found)
    return counts, ends, np.zeros(total, np.bool_), found[:total, None]


@lean_kernel
def _children(params: Array, states: Array, counts: Array, ends: Array, found: Array) -> int:
    width, height, total = np.int64(params[WIDTH]), params[HEIGHT], 0
    column, last = (np.uint64(2) << height) - ONE, np.uint64(width - 1) * (height + ONE)
    for row in range(len(states)):
        state, image, first = states[row], np.uint64(0), total
        taken = taken_cells(params, state)
        count, free = popcount(taken), taken + params[BOTTOM] & params[BOARD]
        empty = width * np.int64(height) - count - 1
        mine, for_x = taken & (~state if count & 1 else state), np.uint64(~count & 1)
        for place in range(width):
            shift = np.uint64(place) * (height + ONE)
            image |= (state >> shift & column) << last - shift
        won = False
        for place in range(width):
            shift = np.uint64(place) * (height + ONE)
            stone = free & column << shift
            after = mine | stone
            lines = _fours(after, ONE) | _fours(after, height + ONE)
            lines |= _fours(after, height) | _fours(after, height + np.uint64(2))
            child = state + (stone << for_x)
            mirrored = image + (stone >> shift << last - shift << for_x)
            turned = (params[SYMMETRY] != 0) & (byteswap(mirrored) < byteswap(child))
            found[total] = mirrored if turned else child
            total += (stone != 0) & (lines == 0) & (empty != 0)
            won |= (stone != 0) & (lines != 0)
        counts[row] = total - first
        score = min(1 + empty // 2, np.int64(params[MAX_VALUE]))
        ends[row] = score if won else ONGOING if empty else 0
    return total
