"""How a built-in game may give probes all that they need to know of a position in one call.

This is for games whose states are one word, and whose values are within 127 of 0. A game's
`branch(params, state, target, children) -> late` gets a position that is not terminal, as an
`int64`, and pointers for the arrays. It fills `children`, which has these fields one after another,
each with `capacity(max_moves)` words:

    LOW, HIGH   bounds on what the move is worth to the mover; both -INFINITY in unused places
    RANK        the greater is tried first; from 0 to 2^32
    SAME        1 if the state's mover is this position's, else 0
    MOVE        the move
    STATE       a position that it leads to and that decides its worth; not terminal
    TAG         that position, or one of its mirror images

The position must be worth the greatest of its children, so a move that is no better than another
may be left out. Only children with `LOW < target <= HIGH` need a state and a tag. `late` says that
the children are so quickly searched that only a small table should hold them.
"""

from numba import types

from ...native.jit import inline
from ...native.lanes import LANES
from ...native.pointers import POINTER

LOW, HIGH, RANK, SAME, MOVE, STATE, TAG = range(7)

BRANCH = types.FunctionType(types.boolean(POINTER, types.int64, types.int64, POINTER))


@inline
def capacity(max_moves: int) -> int:
    return (max_moves + LANES - 1) & -LANES
