"""The kernels of any compiled class, and loops over its rows. They are compiled once for all.

A kernel calls its entry, whose address is in `params`. The first to stop leaves its fault and its
row there. `keys` must agree with `seeded.byte_keys`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ...native import atomics
from ...native.bits import instruction
from ...native.jit import inline, kernel, lean_kernel
from ...native.pointers import POINTER, advance, pointer_to
from ...values import Array
from ..zobrist import GAMMA, scramble

ENTRIES = "moves", "play", "value", "estimate", "canonical", "spell", "tier", "bounds"
FAULTED, FAULT, ROW = range(len(ENTRIES), len(ENTRIES) + 3)
"""The places in `params` after the addresses: the least result that is a fault, and the rest."""
CLAIMED = 1
"""The fault, while its row is being written."""

_scramble: Callable[[Any], Any] = kernel(scramble)


class StoppedEntry(Exception):
    pass


@instruction(types.int64(types.int64, POINTER, types.int64, POINTER))
def _call(builder: Any, address: Any, row: Any, number: Any, out: Any) -> Any:
    arguments = row, number, out
    kind = ir.FunctionType(address.type, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


@instruction(types.float64(types.int64))
def _as_float(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.DoubleType())


@inline
def _enter(params: Array, entry: int, row: Array, number: int, out: Array) -> Any:
    words = pointer_to(params)
    result = _call(words[entry], pointer_to(row), number, pointer_to(out))
    if result >= words[FAULTED]:
        if atomics.replace(advance(words, FAULT), 0, CLAIMED):
            for word in range(len(params) - ROW):
                params[ROW + word] = row[word]
            atomics.release_fence()
            atomics.store(words, FAULT, result)
        raise StoppedEntry
    return result


@lean_kernel
def moves(params: Array, row: Array, out: Array) -> Any:
    return _enter(params, 0, row, len(out), out)


@lean_kernel
def play(params: Array, row: Array, code: Any, out: Array) -> Any:
    return _enter(params, 1, row, code, out) != 0


@lean_kernel
def value(params: Array, row: Array) -> Any:
    return _enter(params, 2, row, 0, row)


@lean_kernel
def estimate(params: Array, row: Array) -> Any:
    return _as_float(_enter(params, 3, row, 0, row))


@lean_kernel
def canonical(params: Array, row: Array) -> None:
    _enter(params, 4, row, 0, row)


@lean_kernel
def tiers(params: Array, rows: Array, out: Array) -> None:
    for row in range(len(rows)):
        out[row] = _enter(params, 6, rows[row], 0, rows[row])


@lean_kernel
def bounds(params: Array, row: Array, out: Array) -> None:
    _enter(params, 7, row, 0, out)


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
            _enter(params, 5, rows[row], code, out[move])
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
