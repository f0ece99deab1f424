"""How a Connect Four position is packed, and what its kernels are told about the board.

A column takes `height + 1` bits, from the bottom up: 1 for an x, 0 for an o, and then a 1 that
marks where the next stone lands. A word holds as many whole columns as fit. On 7x6:

    6 13 20 27 34 41 48     only ever a marker
    5 12 19 26 33 40 47
    4 11 18 25 32 39 46
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44
    1  8 15 22 29 36 43
    0  7 14 21 28 35 42
"""

from collections.abc import Iterable

import numpy as np

from ...values import Array

MAX_SIZE = 32
MAX_HEIGHT = 31
SMEARS = 5
"""Shifts by 1, 2, 4, 8 and 16 carry a marker to the bottom of any column."""

# Places in `params`. Masks are those of a word that is full of columns.
WIDTH, HEIGHT, MAX_VALUE, SYMMETRY, BOTTOM, EVEN = range(6)
"""`EVEN` is every other row, from the top one down."""
BELOW = EVEN + 1
"""For each smear, the bits that lie at least that far below the top of their column."""
BOARD = BELOW
ORDER = BELOW + SMEARS
"""The columns, from the centre outwards."""
WORD = ORDER + MAX_SIZE
"""For each column, the word that holds it."""
SHIFT = WORD + MAX_SIZE
"""For each column, its first bit in that word."""
MOVE_CELLS = SHIFT + MAX_SIZE
"""On a board of one word, the cells of each column in `ORDER`."""
MOVE_SHIFT = MOVE_CELLS + MAX_SIZE
MIRROR_SHIFT = MOVE_SHIFT + MAX_SIZE
"""The first bits of each column in `ORDER`, and of its mirror image."""
END = MIRROR_SHIFT + MAX_SIZE


def columns_per_word(width: int, height: int) -> int:
    return min(width, 64 // (height + 1))


def rows_mask(width: int, height: int, rows: Iterable[int]) -> int:
    """These rows in so many columns."""
    bottom = sum(1 << column * (height + 1) for column in range(width))
    return sum(bottom << row for row in rows)


def parameters(width: int, height: int, max_value: int, symmetry: bool) -> Array:
    per_word = columns_per_word(width, height)
    params = np.zeros(END, np.uint64)
    params[:BOTTOM] = width, height, max_value, symmetry
    params[BOTTOM] = rows_mask(per_word, height, [0])
    params[EVEN] = rows_mask(per_word, height, range(height - 1, -1, -2))
    for smear in range(SMEARS):
        params[BELOW + smear] = rows_mask(per_word, height, range(height + 1 - 2**smear))
    params[ORDER : ORDER + width] = sorted(range(width), key=lambda c: abs(2 * c + 1 - width))
    for column in range(width):
        params[WORD + column] = column // per_word
        params[SHIFT + column] = column % per_word * (height + 1)
    if per_word == width:
        shifts = params[SHIFT + params[ORDER : ORDER + width]]
        params[MOVE_CELLS : MOVE_CELLS + width] = np.uint64(2**height - 1) << shifts
        params[MOVE_SHIFT : MOVE_SHIFT + width] = shifts
        params[MIRROR_SHIFT : MIRROR_SHIFT + width] = shifts.max() - shifts
    return params
