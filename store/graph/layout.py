"""The records of the working set, and the few rules that all its kernels share.

A *slot* is a node's place in these arrays. It lasts only until the working set is next cleared,
whereas an *id* is the node's number in the database, for good.
"""

from typing import Any, NamedTuple

import numpy as np

from ..native.jit import inline
from ..values import Array, seen_by_parent

NODE = np.dtype(
    [
        ("id", "i8"),
        ("key", "u8"),
        ("best", "i8"),  # the id of the child through which `low` last rose
        ("low", "i4"),
        ("high", "i4"),
        ("first", "i4"),  # its edges are edges[first : first + count], in the order of their moves
        ("count", "i4"),
        ("parents", "i4"),  # the latest edge that leads here, or NONE
        ("flags", "u2"),
        ("depth", "i2"),  # plies to the end along best moves, when `best` was chosen
        ("kind", "i1"),
        ("sweep", "i4"),  # the number of the root whose full solve last reached it
        ("low_limit", "i4"),  # no search can raise `low` above this
        ("high_limit", "i4"),  # nor lower `high` below this
        ("hold", "i8"),  # the id of the child that keeps `high_limit` through endless play
    ],
    align=True,
)

EDGE = np.dtype(
    [
        ("parent", "i4"),
        ("child", "i4"),
        ("next", "i4"),  # the edge before this one that leads to the same child, or NONE
        ("move", "i4"),
        ("same_player", "?"),
    ],
    align=True,
)

TALLY = np.dtype(
    [("visits", "i8"), ("playouts", "i8"), ("total", "f8"), ("mean", "f8"), ("in_flight", "i4")],
    align=True,
)
EDGE_TALLY = np.dtype(
    [("visits", "i8"), ("loops", "i8"), ("in_flight", "i4"), ("unsaved", "?")], align=True
)

# Each pass over the graph gives these four numbers a meaning of its own.
SCRATCH = np.dtype(
    [
        ("low", "i4"),
        ("high", "i4"),
        ("top", "i4"),
        ("bottom", "i4"),
        ("marked", "?"),
        ("unsaved", "?"),
    ],
    align=True,
)

NONE = -1
MAX_DEPTH = 2**15 - 1

# A node's flags. The first five say what the database does not have yet.
NEW_ROW = 1
NEW_BOUNDS = 2
NEW_EDGES = 4
NEW_LIMITS = 8
NEW_TALLY = 16
UNSAVED = NEW_ROW | NEW_BOUNDS | NEW_EDGES | NEW_LIMITS | NEW_TALLY
LINKED = 32
"""Its edges and children are in the working set."""
ALL_PARENTS = 64
"""So is every edge that leads to it."""
QUEUED = 128
REPORTED = 256


class Arrays(NamedTuple):
    """What kernels see of the working set."""

    nodes: Array
    edges: Array
    tallies: Array
    edge_tallies: Array
    scratch: Array
    touched: Array
    """The slots that have an UNSAVED flag."""
    touched_count: Array


@inline
def touch(node: Any, slot: int, flags: int, touched: Array, touched_count: Array) -> None:
    if not node["flags"] & UNSAVED:
        touched[touched_count[0]] = slot
        touched_count[0] += 1
    node["flags"] |= flags


seen = inline(seen_by_parent)


def reach(nodes: Any) -> tuple[Array, Array]:
    """The greatest `low` and the least `high` that any further search could give these nodes."""
    return (
        np.minimum(nodes["low_limit"], nodes["high"]),
        np.maximum(nodes["high_limit"], nodes["low"]),
    )


def is_final(nodes: Any) -> Array:
    ceiling, floor = reach(nodes)
    final: Array = (ceiling <= nodes["low"]) & (floor >= nodes["high"])
    return final


def holds(nodes: Any) -> Array:
    """Whether the mover is better off with endless play, so that `hold` is the child to go to."""
    content: Array = nodes["low"] < np.minimum(0, np.minimum(nodes["high_limit"], nodes["high"]))
    return content
