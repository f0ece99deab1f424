"""How a built-in game may give probes all that they need to know of a position in one call.

A game's `_branch(params, state, target, children) -> count` gets pointers, and a position that is
not terminal. It fills `children`, which has these fields one after another, each with room for
`capacity(max_moves)` children:

    LOW, HIGH   bounds on what the move is worth to the mover
    RANK        the greater is tried first; from 0 to 2^32
    SAME        1 if the state's mover is this position's, else 0
    MOVE        the move
    STATE       `words` words a child: a position that is worth what the move is, not terminal
    TAG         `words` words a child: states with the same tag must have the same value

The position must be worth the greatest of its children, so moves that are no better than another
may be left out or given `LOW = HIGH = -INFINITY`. Only children with `LOW < target <= HIGH` need
a state and a tag, and once one has `LOW >= target` the rest may be left out.
"""

from numba import types

from .bits import inline
from .pointers import POINTER

LOW, HIGH, RANK, SAME, MOVE, STATE = range(6)
LANES = 8

BRANCH = types.FunctionType(types.int64(POINTER, POINTER, types.int64, POINTER))


@inline
def capacity(max_moves: int) -> int:
    return (max_moves + LANES - 1) & -LANES
