"""The stack of a search for forced wins.

A frame is a header, then its position's row, then the threshold that the position is tested for.
The last two are its tag in the table. Frames' moves lie one after another in `codes`.
"""

from typing import Any, NamedTuple

from numba import types

from ....native.jit import inline_view
from ....native.pointers import advance
from ....rules.kernels.drivers import (
    INTEGERS,
)
from ....values import Array
from .calls import (
    MATRIX,
    row_at,
)

# A frame's header. It has COUNT moves from FIRST on, in the order in which it tries them.
# KILLER outlasts the frame: it is the move that last passed a test at this depth.
GOAL, TARGET, BEST, FIRST, COUNT, HINT, SORTED, TRIED, SAME, NODES, HASH, KILLER = range(12)
HEADER = 12


class Setup(NamedTuple):
    words: int
    max_moves: int
    entries: int
    extreme: int
    symmetric: int
    estimated: int
    forcing: int


class Room(NamedTuple):
    """What one thread searches in."""

    frames: Array
    codes: Array
    promises: Array


SETUP = types.NamedUniTuple(types.int64, len(Setup._fields), Setup)
ROOM = types.NamedTuple((MATRIX, INTEGERS, types.float64[::1]), Room)


@inline_view
def row_of(frame: Any, setup: Setup) -> Any:
    return row_at(advance(frame, HEADER), setup.words)
