"""The rules of Connect Four, on states as `layout` packs them."""

from typing import Any

import numpy as np

from ...native.bits import ONE, ZERO, popcount
from ...native.jit import inline, kernel
from ...values import ONGOING, Array
from .layout import BELOW, BOARD, HEIGHT, MAX_VALUE, ORDER, SHIFT, SMEARS, SYMMETRY, WIDTH, WORD


@inline
def taken_cells(params: Array, word: Any) -> Any:
    """The cells below the markers."""
    for smear in range(SMEARS):
        word |= (word >> np.uint64(1 << smear)) & params[BELOW + smear]
    return (word >> ONE) & params[BOARD]


@inline
def _stone_count(params: Array, state: Array) -> int:
    count = 0
    for word in range(len(state)):
        count += popcount(taken_cells(params, state[word]))
    return count


@inline
def _column(params: Array, state: Array, column: Any) -> Any:
    bits = state[params[WORD + column]] >> params[SHIFT + column]
    return bits & ((np.uint64(2) << params[HEIGHT]) - ONE)


@inline
def _fours(stones: Any, step: Any) -> Any:
    pairs = stones & (stones >> step)
    return pairs & (pairs >> step >> step)


@inline
def _won_in_one_word(params: Array, word: Any, player: int) -> bool:
    stones = taken_cells(params, word) & (~word if player else word)
    height = params[HEIGHT]
    slanted = _fours(stones, height) | _fours(stones, height + np.uint64(2))
    return bool(_fours(stones, ONE) | _fours(stones, height + ONE) | slanted)


@inline
def _won_in_many_words(params: Array, state: Array, player: int) -> bool:
    fours = first = second = third = ZERO
    for column in range(np.int64(params[WIDTH])):
        bits = _column(params, state, column)
        stones = taken_cells(params, bits) & (~bits if player else bits)
        fours |= _fours(stones, ONE) | (first & second & third & stones)
        fours |= (((first >> ONE & second) >> ONE & third) >> ONE) & stones
        fours |= (((first << ONE & second) << ONE & third) << ONE) & stones
        first, second, third = second, third, stones
    return bool(fours)


@kernel
def moves(params: Array, state: Array, out: Array) -> int:
    count = 0
    for place in range(np.int64(params[WIDTH])):
        column = np.int64(params[ORDER + place])
        if not _column(params, state, column) >> params[HEIGHT]:
            out[count] = column
            count += 1
    return count


@kernel
def play(params: Array, state: Array, move: int, child: Array) -> bool:
    for word in range(len(state)):
        child[word] = state[word]
    marker = (taken_cells(params, _column(params, state, move)) + ONE) << params[SHIFT + move]
    # The marker moves up. It leaves a 1 behind for an x, and a 0 for an o.
    child[params[WORD + move]] += marker if _stone_count(params, state) & 1 else marker << ONE
    return False


@kernel
def value(params: Array, state: Array) -> int:
    count = _stone_count(params, state)
    empty = np.int64(params[WIDTH] * params[HEIGHT]) - count
    last = 1 - (count & 1)
    if len(state) == 1:
        won = _won_in_one_word(params, state[0], last)
    else:
        won = _won_in_many_words(params, state, last)
    if won:
        return -int(min(1 + empty // 2, np.int64(params[MAX_VALUE])))
    return ONGOING if empty else 0


@inline
def _mirror(params: Array, state: Array) -> None:
    width = np.int64(params[WIDTH])
    for left in range(width // 2):
        right = width - 1 - left
        change = _column(params, state, left) ^ _column(params, state, right)
        state[params[WORD + left]] ^= change << params[SHIFT + left]
        state[params[WORD + right]] ^= change << params[SHIFT + right]


@kernel
def key(params: Array, table: Array, state: Array) -> Any:
    width, height = np.int64(params[WIDTH]), np.int64(params[HEIGHT])
    plain = mirrored = table[2 * width * height + (_stone_count(params, state) & 1)]
    for column in range(width):
        bits = _column(params, state, column)
        for row in range(popcount(taken_cells(params, bits))):
            player = np.int64(~bits >> np.uint64(row) & ONE)
            plain ^= table[2 * (column * height + row) + player]
            mirrored ^= table[2 * ((width - 1 - column) * height + row) + player]
    if params[SYMMETRY] and mirrored < plain:
        _mirror(params, state)
        return mirrored
    return plain
