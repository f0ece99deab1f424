"""The stack of a search for values. It starts with the root's record, and then has the frames.

    frame:   | header | a code for each move | the queue | a record for each child |
    record:  | SAME | TAGGED | HASH | row | tag |

A frame that plays its moves one by one has just one record. A *tag* is what stands for a position
in the table: its row, which a game with symmetries may have turned.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....native.jit import inline
from ....native.pointers import advance, recast
from ....values import Array

# A frame's header. ABOVE and OWN say how many words back its parent's frame and its record are.
TARGET, BEST, COUNT, QUEUED, TRIED, NODES, EAGER, SIDE, ABOVE, OWN = range(10)
HEADER = 10

SAME, TAGGED, HASH, ROW = range(4)

PLACE_BITS = 28
PLACE_MASK = 2**PLACE_BITS - 1
"""An item of the queue is a move's rank, then its place, inverted: the first wins ties."""


class Setup(NamedTuple):
    words: int
    max_moves: int
    entries: int
    extreme: int
    symmetric: int
    estimated: int
    bounded: int
    turned_size: int
    """Smaller positions than this are not worth asking for their symmetries."""


SETUP = types.NamedUniTuple(types.int64, len(Setup._fields), Setup)


@inline
def record_words(setup: Setup) -> int:
    return ROW + setup.words * (1 + setup.symmetric)


@inline
def tag_of(record: Any, setup: Setup) -> Any:
    return advance(record, ROW + setup.words * setup.symmetric)


@inline
def codes_of(frame: Any) -> Any:
    return recast(advance(frame, HEADER), np.int32)


@inline
def queue_of(frame: Any) -> Any:
    return advance(frame, HEADER + (frame[COUNT] + 1 >> 1))


@inline
def place_in(item: int) -> int:
    return int(~item & PLACE_MASK)


@inline
def record_at(frame: Any, place: int, setup: Setup) -> int:
    """In words from the frame's start."""
    first: int = HEADER + (frame[COUNT] + 1 >> 1) + frame[COUNT]
    return int(first + (place if frame[EAGER] else 0) * record_words(setup))


@inline
def frame_words(frame: Any, setup: Setup) -> int:
    return record_at(frame, frame[COUNT] - 1, setup) + record_words(setup)


def path(stack: Array, last: int, words: int) -> Array:
    """The rows of the frame that starts at `last`, and of those above it, from the root down."""
    starts = [last - stack[last + OWN] + ROW]
    while above := stack[last + ABOVE]:
        last -= above
        starts.append(last - stack[last + OWN] + ROW)
    return stack[np.add.outer(starts[::-1], np.arange(words))].astype(np.uint64)


def queued(stack: Array, setup: Setup) -> tuple[Array, Array]:
    """The codes of the first frame's moves, and the places of those in its queue, best first."""
    frame = stack[record_words(setup) :]
    count = frame[COUNT]
    queue = frame[HEADER + (count + 1 >> 1) :][: frame[QUEUED]]
    return frame[HEADER:].view(np.int32)[:count], ~queue & PLACE_MASK
