"""The stack of an alpha-beta search, which has a frame for each ply.

A frame is a header and then fields with room for `capacity` children: first those that
`games.branching` describes, then the search's own. States and tags take `words` words a child.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from ...native.jit import inline
from ...native.pointers import advance, recast
from ...rules.kernels.branching import HIGH, LOW, MOVE, RANK, SAME, STATE
from ...values import INFINITY, MAX_VALUE, ONGOING, Array

TARGET, BEST, CHILD, NODES, LATE = range(5)
HEADER = 8
"""As long as a cache line, which keeps the fields aligned."""

# How a game can break its contract.
NO_MOVES, TOO_LONG, BAD_VALUE = -1, -2, -3


class Sizes(NamedTuple):
    words: int
    capacity: int
    plies: int


SIZES = types.NamedUniTuple(types.int64, len(Sizes._fields), Sizes)


@inline
def frame_words(sizes: Sizes) -> int:
    return HEADER + (STATE + 2 * sizes.words + 2) * sizes.capacity


@inline
def field(frame: Any, sizes: Sizes, number: int) -> Any:
    return advance(frame, HEADER + number * sizes.capacity)


@inline
def state_of(frame: Any, sizes: Sizes, child: int) -> Any:
    return advance(field(frame, sizes, STATE), child * sizes.words)


@inline
def tag_of(frame: Any, sizes: Sizes, child: int) -> Any:
    return advance(field(frame, sizes, STATE + sizes.words), child * sizes.words)


@inline
def hashes_of(frame: Any, sizes: Sizes) -> Any:
    return field(frame, sizes, STATE + 2 * sizes.words)


@inline
def queue_of(frame: Any, sizes: Sizes) -> Any:
    return field(frame, sizes, STATE + 2 * sizes.words + 1)


@inline
def fill_frame(
    legal: Any, play: Any, value: Any, params: Array, sizes: Sizes, extreme: int, state: Any,
    target: int, frame: Any,
) -> int:  # fmt: skip
    """Do a `branch` kernel's work with a game's `moves`, `play` and `value`. Returns any fault."""
    parent = carray(recast(state, np.uint64), sizes.words)
    moves = carray(recast(queue_of(frame, sizes), np.int32), 2 * sizes.capacity)
    count = legal(params, parent, moves)
    lows, highs = field(frame, sizes, LOW), field(frame, sizes, HIGH)
    for child in range(sizes.capacity):
        lows[child] = highs[child] = -INFINITY
    for child in range(count):
        after = carray(recast(state_of(frame, sizes, child), np.uint64), sizes.words)
        same = play(params, parent, np.int64(moves[child]), after)
        lows[child], highs[child] = -extreme, extreme
        result = value(params, after)
        if result != ONGOING:
            if not -min(extreme, MAX_VALUE) <= result <= min(extreme, MAX_VALUE):
                return BAD_VALUE
            lows[child] = highs[child] = result if same else -result
        field(frame, sizes, RANK)[child] = count - child
        field(frame, sizes, SAME)[child] = same
        field(frame, sizes, MOVE)[child] = moves[child]
        for word in range(sizes.words):
            tag_of(frame, sizes, child)[word] = after[word]
        if lows[child] >= target:
            break
    return 0 if count > 0 else NO_MOVES
