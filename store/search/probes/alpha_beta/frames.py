"""The stack of an alpha-beta search, which has a frame for each ply.

A frame is a header and then fields with room for `capacity` children: first those that
`branching` describes, then the search's own. States and tags take `words` words a child.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from ....native.jit import inline
from ....native.pointers import advance, recast
from ....rules.kernels.branching import HIGH, LOW, MOVE, RANK, SAME, STATE
from ....values import INFINITY, MAX_VALUE, ONGOING, Array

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


class Frame(NamedTuple):
    """One position under test. The functions below are all that know where its parts are."""

    at: Any
    sizes: Sizes


@inline
def frame_words(sizes: Sizes) -> int:
    return HEADER + (STATE + 2 * sizes.words + 2) * sizes.capacity


@inline
def field(frame: Frame, number: int) -> Any:
    """A word for each child."""
    return advance(frame.at, HEADER + number * frame.sizes.capacity)


@inline
def state_of(frame: Frame, child: int) -> Any:
    return advance(field(frame, STATE), child * frame.sizes.words)


@inline
def tag_of(frame: Frame, child: int) -> Any:
    return advance(field(frame, STATE + frame.sizes.words), child * frame.sizes.words)


@inline
def hashes_of(frame: Frame) -> Any:
    return field(frame, STATE + 2 * frame.sizes.words)


@inline
def queue_of(frame: Frame) -> Any:
    return field(frame, STATE + 2 * frame.sizes.words + 1)


@inline
def keeps_turn(frame: Frame, child: int) -> Any:
    return field(frame, SAME)[child]


@inline
def is_late(frame: Frame) -> Any:
    return frame.at[LATE]


@inline
def call(frame: Frame, target: int, best: int, child: int, nodes: int) -> Frame:
    """Put a test aside, and give the frame for its child's."""
    header = frame.at
    header[TARGET], header[BEST], header[CHILD], header[NODES] = target, best, child, nodes
    return Frame(advance(header, frame_words(frame.sizes)), frame.sizes)


@inline
def go_back(frame: Frame) -> tuple[Frame, int, int, int, int]:
    """What was given to the `call` that made this frame."""
    header = advance(frame.at, -frame_words(frame.sizes))
    return Frame(header, frame.sizes), header[TARGET], header[BEST], header[CHILD], header[NODES]


@inline
def list_by_branch(branch: Any, params: Any, state: Any, target: int, frame: Frame) -> None:
    frame.at[LATE] = branch(params, state[0], target, field(frame, LOW))


@inline
def list_by_moves(
    legal: Any, play: Any, value: Any, params: Array, extreme: int, state: Any, target: int,
    frame: Frame,
) -> int:  # fmt: skip
    """Do a `branch` kernel's work with a game's `moves`, `play` and `value`. Returns any fault."""
    words, capacity = frame.sizes.words, frame.sizes.capacity
    parent = carray(recast(state, np.uint64), words)
    moves = carray(recast(queue_of(frame), np.int32), 2 * capacity)
    count = legal(params, parent, moves)
    frame.at[LATE] = False
    lows, highs = field(frame, LOW), field(frame, HIGH)
    for child in range(capacity):
        lows[child] = highs[child] = -INFINITY
    for child in range(count):
        after = carray(recast(state_of(frame, child), np.uint64), words)
        same = play(params, parent, np.int64(moves[child]), after)
        lows[child], highs[child] = -extreme, extreme
        result = value(params, after)
        if result != ONGOING:
            if not -min(extreme, MAX_VALUE) <= result <= min(extreme, MAX_VALUE):
                return BAD_VALUE
            lows[child] = highs[child] = result if same else -result
        field(frame, RANK)[child] = count - child
        field(frame, SAME)[child] = same
        field(frame, MOVE)[child] = moves[child]
        for word in range(words):
            tag_of(frame, child)[word] = after[word]
        if lows[child] >= target:
            break
    return 0 if count > 0 else NO_MOVES


def listed(stack: Array, sizes: Sizes) -> list[list[int]]:
    """The low, high, rank and move of each child in a stack's first frame."""
    fields = stack[HEADER:][: STATE * sizes.capacity].reshape(STATE, -1)
    rows: list[list[int]] = fields[[LOW, HIGH, RANK, MOVE]].T[fields[HIGH] > -INFINITY].tolist()
    return rows
