"""The rules of the m,n,k games, on states as `layout` packs them."""

from typing import Any

import numpy as np

from ...native.bits import ONE, ZERO, lowest_bit_index, popcount
from ...native.jit import inline, kernel
from ...values import ONGOING, Array
from .layout import IMAGES, LINE, ORDER, POINTS, STARTS, STEPS, SYMMETRIES, WAYS


@inline
def _window(state: Array, first: Any) -> Any:
    """The 64 bits from this one on."""
    word, shift = first >> 6, np.uint64(first & 63)
    bits = state[word] >> shift if word < len(state) else ZERO
    if shift and word + 1 < len(state):
        bits |= state[word + 1] << (np.uint64(64) - shift)
    return bits


@inline
def _stone_count(state: Array) -> int:
    count = 0
    for word in range(len(state)):
        count += popcount(state[word])
    return count


@inline
def _has(state: Array, bit: Any) -> Any:
    return state[bit >> 6] >> np.uint64(bit & 63) & ONE


@inline
def _add(state: Array, bit: Any) -> None:
    state[bit >> 6] |= ONE << np.uint64(bit & 63)


@kernel
def moves(params: Array, state: Array, out: Array) -> int:
    points = np.int64(params[POINTS])
    count = 0
    for place in range(points):
        point = np.int64(params[ORDER + place])
        if not _has(state, point) | _has(state, points + point):
            out[count] = point
            count += 1
    return count


@kernel
def play(params: Array, state: Array, move: int, child: Array) -> bool:
    for word in range(len(state)):
        child[word] = state[word]
    _add(child, (_stone_count(state) & 1) * np.int64(params[POINTS]) + move)
    return False


@kernel
def value(params: Array, state: Array) -> int:
    points, count = np.int64(params[POINTS]), _stone_count(state)
    last_mover = 0 if count & 1 else points
    for word in range((points + 63) >> 6):
        for way in range(WAYS):
            run = params[STARTS + WAYS * word + way]
            step = np.int64(params[STEPS + way])
            for place in range(np.int64(params[LINE])):
                run &= _window(state, last_mover + 64 * word + place * step)
            if run:
                return -1
    return 0 if count == points else ONGOING


@inline
def _turn(params: Array, images: Any, state: Array) -> None:
    before = state.copy()
    for word in range(len(state)):
        state[word] = ZERO
    for word in range(len(state)):
        bits = before[word]
        while bits:
            _add(state, np.int64(params[images + 64 * word + lowest_bit_index(bits)]))
            bits &= bits - ONE


@kernel
def key(params: Array, table: Array, state: Array) -> Any:
    points = np.int64(params[POINTS])
    least, best = ZERO, 0
    for symmetry in range(np.int64(params[SYMMETRIES])):
        images = IMAGES + 2 * points * symmetry
        key = table[2 * points + (_stone_count(state) & 1)]
        for word in range(len(state)):
            bits = state[word]
            while bits:
                key ^= table[params[images + 64 * word + lowest_bit_index(bits)]]
                bits &= bits - ONE
        if symmetry == 0 or key < least:
            least, best = key, symmetry
    if best:
        _turn(params, IMAGES + 2 * points * best, state)
    return least
