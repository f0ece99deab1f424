"""The records of the working set."""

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
        ("depth", "i2"),  # plies of stored best moves from here, when `best` was chosen
        ("kind", "i1"),
        ("effort", "i1"),  # log2 of the probe that `depth` ends in; kept only in memory
        ("sweep", "i4"),  # the number of the root whose full solve last reached it
        ("low_reach", "i4"),  # no search can raise `low` above this
        ("high_reach", "i4"),  # nor lower `high` below this
        ("hold", "i8"),  # the id of the child that keeps `high_reach` through endless play
        ("distance", "i4"),  # exact; or 0, for a terminal node or where it is not known
        ("used", "i4"),  # the working set's count of nodes when this one was last asked for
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

STATISTICS = np.dtype(
    [("visits", "i8"), ("playouts", "i8"), ("total", "f8"), ("mean", "f8"), ("in_flight", "i4")],
    align=True,
)
EDGE_STATISTICS = np.dtype(
    [("visits", "i8"), ("loops", "i8"), ("prior", "f8"), ("in_flight", "i4"), ("unsaved", "?")],
    align=True,
)

# Each pass over the graph gives these numbers a meaning of its own.
SCRATCH = np.dtype(
    [
        ("hold", "i8"),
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

# A node's flags. Those in UNSAVED say what the database does not have yet.
NEW_ROW = 1
NEW_BOUNDS = 2
NEW_EDGES = 4
NEW_REACH = 8
NEW_STATISTICS = 16
NEW_PRIORS = 512
UNSAVED = NEW_ROW | NEW_BOUNDS | NEW_EDGES | NEW_REACH | NEW_STATISTICS | NEW_PRIORS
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
    statistics: Array
    edge_statistics: Array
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
