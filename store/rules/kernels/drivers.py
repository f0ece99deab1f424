"""Loops that apply a compiled game's kernels to many positions. They are compiled once for all."""

from typing import Any

import numpy as np
from numba import types

from ...native.jit import driver, inline
from ...values import INFINITY, ONGOING, Array
from ..interface import PLAYOUT_PLIES
from ..zobrist import GAMMA, scramble

WORDS = types.uint64[::1]
STATES = types.uint64[:, ::1]
INTEGERS = types.int32[::1]
EDGES = types.Tuple((INTEGERS, INTEGERS, types.boolean[::1], STATES))

MOVES = types.FunctionType(types.int64(WORDS, WORDS, INTEGERS))
FORCING = types.FunctionType(types.int64(WORDS, WORDS, types.int64, INTEGERS))
PLAY = types.FunctionType(types.boolean(WORDS, WORDS, types.int64, WORDS))
VALUE = types.FunctionType(types.int64(WORDS, WORDS))
KEY = types.FunctionType(types.uint64(WORDS, WORDS, WORDS))
CANONICAL = types.FunctionType(types.void(WORDS, WORDS))
BOUNDS = types.FunctionType(types.void(WORDS, WORDS, WORDS))
ESTIMATE = types.FunctionType(types.float64(WORDS, WORDS))

inline(scramble)


@inline
def roll(random: Any, count: int) -> tuple[Any, Any]:
    """The next state of a `seeded.SplitMix`, and its choice among so many."""
    random += GAMMA
    return random, np.int64(scramble(random) >> np.uint64(32)) * count >> 32


@driver(types.void(KEY, WORDS, WORDS, STATES, WORDS))
def identify(key: Any, params: Array, table: Array, states: Array, keys: Array) -> None:
    for row in range(len(states)):
        keys[row] = key(params, table, states[row])


def _judge(judge: Any, params: Array, states: Array, results: Array) -> None:
    for row in range(len(states)):
        results[row] = judge(params, states[row])


evaluate = driver(types.void(VALUE, WORDS, STATES, types.int64[::1]))(_judge)
estimate = driver(types.void(ESTIMATE, WORDS, STATES, types.float32[::1]))(_judge)


@driver(EDGES(MOVES, PLAY, WORDS, types.int64, STATES))
def children(legal: Any, play: Any, params: Array, max_moves: int, states: Array) -> Any:
    """Each position's count of moves; and each move, whether it keeps the turn, and its child."""
    room, total = len(states) * max_moves, 0
    counts, moves = np.empty(len(states), np.int32), np.empty(room, np.int32)
    same_player, results = np.empty(room, np.bool_), np.empty((room, states.shape[1]), np.uint64)
    for row in range(len(states)):
        counts[row] = legal(params, states[row], moves[total:])
        for _ in range(counts[row]):
            same_player[total] = play(params, states[row], np.int64(moves[total]), results[total])
            total += 1
    return counts, moves[:total], same_player[:total], results[:total]


@driver(types.void(MOVES, PLAY, VALUE, WORDS, types.int64, STATES, WORDS, INTEGERS))
def playouts(
    legal: Any,
    play: Any,
    value: Any,
    params: Array,
    max_moves: int,
    states: Array,
    seeds: Array,
    results: Array,
) -> None:
    """Leaves `states` where play ended. A result is `ONGOING` if the game gave none there."""
    moves = np.empty(max_moves, np.int32)
    state = np.empty(states.shape[1], np.uint64)
    child = np.empty(states.shape[1], np.uint64)
    for row in range(len(states)):
        for word in range(len(state)):
            state[word] = states[row, word]
        random = seeds[row]
        sign = 1
        results[row] = 0
        for _ in range(PLAYOUT_PLIES):
            result = value(params, state)
            count = legal(params, state, moves) if result == ONGOING else 0
            if count == 0:
                results[row] = sign * result if -INFINITY < result < INFINITY else ONGOING
                for word in range(len(state)):
                    states[row, word] = state[word]
                break
            if count > len(moves):
                moves = np.empty(2 * count, np.int32)
                legal(params, state, moves)
            random, choice = roll(random, count)
            if not play(params, state, np.int64(moves[choice]), child):
                sign = -sign
            for word in range(len(state)):
                state[word] = child[word]
