"""How inner loops call a game: through its kernels, or straight into a compiled class's *entries*.

A kernel takes each array as seven words, which costs as much as a quick game's own work. An entry
takes a row, a number and a place for its output, as bare pointers. Entries' addresses come first in
`params`, and the first entry to stop leaves its fault and its row after them.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from ...native import atomics
from ...native.bits import instruction
from ...native.jit import inline
from ...native.pointers import POINTER, advance, pointer_to
from ...values import Array

ENTRIES = "moves", "play", "value", "estimate", "canonical", "spell", "tier", "bounds", "pack"
_MOVES, _PLAY, _VALUE, _ESTIMATE, _CANONICAL, SPELL, _TIER, _BOUNDS, PACK = range(len(ENTRIES))
FAULTED, FAULT, ROW = range(len(ENTRIES), len(ENTRIES) + 3)
"""The places in `params` after the addresses: the least result that is a fault, and the rest."""
CLAIMED = 1
"""The fault, while its row is being written."""
SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p, ctypes.c_int64] * 2)
"""That of whatever `call` calls, for Python's side of it."""


class StoppedEntry(Exception):
    pass


class Game(NamedTuple):
    """As in `Kernels`, with None for what a loop does not call.

    Numba takes functions only as arguments, so each loop makes its own.
    """

    params: Array
    entries: int
    moves: Any
    play: Any
    value: Any
    canonical: Any
    estimate: Any
    bounds: Any
    forcing: Any


@instruction(types.int64(types.int64, POINTER, types.int64, POINTER))
def call(builder: Any, address: Any, row: Any, number: Any, out: Any) -> Any:
    arguments = row, number, out, number.type(0)  # only `pack` reads the last, as its rows' stride
    kind = ir.FunctionType(address.type, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


@instruction(types.float64(types.int64))
def _as_float(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.DoubleType())


@inline
def enter(params: Array, entry: int, row: Array, number: int, out: Array) -> Any:
    words, source = pointer_to(params), pointer_to(row)
    result = call(words[entry], source, number, pointer_to(out))
    if result >= words[FAULTED]:
        if atomics.replace(advance(words, FAULT), 0, CLAIMED):
            for word in range(len(params) - ROW):
                atomics.store(words, ROW + word, source[word])
            atomics.release_fence()
            atomics.store(words, FAULT, result)
        raise StoppedEntry
    return result


@inline
def enter_moves(params: Array, row: Array, out: Array) -> Any:
    return enter(params, _MOVES, row, len(out), out)


@inline
def enter_play(params: Array, row: Array, code: Any, out: Array) -> Any:
    return enter(params, _PLAY, row, code, out) != 0


@inline
def enter_value(params: Array, row: Array) -> Any:
    return enter(params, _VALUE, row, 0, row)


@inline
def enter_estimate(params: Array, row: Array) -> Any:
    return _as_float(enter(params, _ESTIMATE, row, 0, row))


@inline
def enter_canonical(params: Array, row: Array) -> None:
    enter(params, _CANONICAL, row, 0, row)


@inline
def enter_tier(params: Array, row: Array) -> Any:
    return enter(params, _TIER, row, 0, row)


@inline
def enter_bounds(params: Array, row: Array, out: Array) -> None:
    enter(params, _BOUNDS, row, 0, out)


@inline
def moves(game: Game, row: Array, out: Array) -> Any:
    return enter_moves(game.params, row, out) if game.entries else game.moves(game.params, row, out)


@inline
def play(game: Game, row: Array, code: int, out: Array) -> Any:
    if game.entries:
        return enter_play(game.params, row, np.int64(code), out)
    return game.play(game.params, row, np.int64(code), out)


@inline
def value(game: Game, row: Array) -> Any:
    return enter_value(game.params, row) if game.entries else game.value(game.params, row)


@inline
def estimate(game: Game, row: Array) -> Any:
    return enter_estimate(game.params, row) if game.entries else game.estimate(game.params, row)


@inline
def bounds(game: Game, row: Array, out: Array) -> None:
    if game.entries:
        enter_bounds(game.params, row, out)
    else:
        game.bounds(game.params, row, out)
