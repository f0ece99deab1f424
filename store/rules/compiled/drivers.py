"""The kernels of any compiled class, and loops over its rows. They are compiled once for all.

A kernel calls its entry, as `kernels.calling` says. `keys` must agree with `seeded.byte_keys`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...native.jit import kernel, lean_kernel
from ...values import Array
from ..kernels import calling
from ..kernels.calling import enter
from ..zobrist import GAMMA, scramble

_scramble: Callable[[Any], Any] = kernel(scramble)

moves, play = lean_kernel(calling.enter_moves), lean_kernel(calling.enter_play)
value, estimate = lean_kernel(calling.enter_value), lean_kernel(calling.enter_estimate)
canonical, bounds = lean_kernel(calling.enter_canonical), lean_kernel(calling.enter_bounds)
tier = lean_kernel(calling.enter_tier)


@lean_kernel
def tiers(params: Array, rows: Array, out: Array) -> None:
    for row in range(len(rows)):
        out[row] = calling.enter_tier(params, rows[row])


@lean_kernel
def all_bounds(params: Array, rows: Array, out: Array) -> None:
    for row in range(len(rows)):
        bounds(params, rows[row], out[row])


@lean_kernel
def spell(params: Array, rows: Array, counts: Array, out: Array) -> None:
    """The bits of every move, where codes are only places."""
    move = 0
    for row in range(len(rows)):
        for code in range(counts[row]):
            enter(params, calling.SPELL, rows[row], code, out[move])
            move += 1


@lean_kernel
def list_moves(params: Array, rows: Array, counts: Array, codes: Array) -> int:
    """Write as many codes as there is room for, and return how many there are."""
    total = 0
    for row in range(len(rows)):
        counts[row] = moves(params, rows[row], codes[total:])
        total += counts[row]
    return total


@lean_kernel
def play_moves(
    params: Array, rows: Array, counts: Array, codes: Array, again: Array, after: Array
) -> None:
    move = 0
    for row in range(len(rows)):
        for _ in range(counts[row]):
            again[move] = play(params, rows[row], np.int64(codes[move]), after[move])
            move += 1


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
