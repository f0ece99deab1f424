"""All the children of positions at once, for a tablebase of a board that fits in one word."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...native.bits import byte_swap, popcount
from ...native.jit import lean_kernel
from ...values import ONGOING, Array
from .kernels import taken_cells
from .layout import BOARD, BOTTOM, HEIGHT, MAX_VALUE, SYMMETRY, WIDTH
from .patterns import Board, threats

_signed: Callable[[Any], Any] = np.int64


def children(params: Array, rows: Array, enough: int) -> tuple[Array, Array, Array, Array]:
    counts, ends = np.empty((2, len(rows)), np.int32)
    found = np.empty(len(rows) * int(params[WIDTH]), np.uint64)
    total = _children(params, rows.ravel(), enough, counts, ends, found)
    return counts, ends, np.zeros(total, np.bool_), found[:total, None]


@lean_kernel
def _children(
    params: Array, states: Array, enough: int, counts: Array, ends: Array, found: Array
) -> int:
    width, height, total = _signed(params[WIDTH]), _signed(params[HEIGHT]), 0
    board = Board(width, height, _signed(params[BOTTOM]), _signed(params[BOARD]), 0)
    column, last, folded = (2 << height) - 1, (width - 1) * (height + 1), params[SYMMETRY] != 0
    for row in range(len(states)):
        state, taken = _signed(states[row]), _signed(taken_cells(params, states[row]))
        count, free = popcount(np.uint64(taken)), taken + board.bottom & board.cells
        empty, for_x = width * height - count - 1, ~count & 1
        mine = taken & (state if for_x else ~state)
        wins = threats(board, mine, free) if width > 3 else free & mine << 1 & mine << 2 & mine << 3
        score = min(1 + empty // 2, _signed(params[MAX_VALUE]))
        counts[row], ends[row] = 0, score if wins else ONGOING if empty else 0
        if ends[row] == enough or not empty:
            continue
        image, first = 0, total
        for place in range(width):
            image = image << height + 1 | state >> place * (height + 1) & column
        for place in range(width):
            shift = place * (height + 1)
            stone = (free ^ wins) >> shift & column
            child, mirrored = (
                state + (stone << shift + for_x),
                image + (stone << last - shift + for_x),
            )
            turned = folded & (np.uint64(byte_swap(mirrored)) < np.uint64(byte_swap(child)))
            found[np.uint64(total)] = mirrored if turned else child
            total += stone != 0
        counts[row] = total - first
    return total
