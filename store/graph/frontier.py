"""The unexpanded nodes that can still change a root's bounds.

Two windows pass down from the root, as one does in alpha-beta. In a node's scratch record,
`[low, top]` are the values whose reaching by its `low` would matter, and `[bottom, high]` the same
for its `high`. A node that several paths reach gets the hull of their windows.
"""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from ..db.schema import UNEXPANDED
from ..values import INFINITY, Array, distinct
from .bounds import reach
from .cache import Cache
from .scratch import Scratch

EMPTY = {"low": INFINITY, "top": -INFINITY, "bottom": INFINITY, "high": -INFINITY}


def frontier(cache: Cache, root: int, limit: int | None, hurried: Callable[[], bool]) -> Array:
    """The ids of the oldest such nodes: taking those first is fair, even in an infinite game.

    Once `hurried` says so, any that have been found will do.
    """
    found = np.empty(0, np.int64)
    with closing(Scratch(cache)) as scratch:
        stack = scratch.stack()
        everything = np.array([[-INFINITY], [INFINITY]], np.int64)
        stack.push(_widen(scratch, np.array([cache.slot(root)]), everything, everything))
        for slots in scratch.waves(stack):
            nodes = cache.ws.records(slots)
            found = distinct(np.append(found, nodes["id"][nodes["kind"] == UNEXPANDED]))[:limit]
            if len(found) and hurried():
                break
            parents = cache.load_children(slots)
            fan = cache.ws.fan(parents)
            marks = cache.ws.scratch.take(parents[fan.rows])
            rise = np.array([marks["low"], marks["top"]], np.int64)
            fall = np.array([marks["bottom"], marks["high"]], np.int64)
            child_rise = np.where(fan.same_player, rise, -fall[::-1])
            child_fall = np.where(fan.same_player, fall, -rise[::-1])
            stack.push(_widen(scratch, fan.children, child_rise, child_fall))
    return found


def _widen(scratch: Scratch, slots: Array, rise: Array, fall: Array) -> Array:
    """Add windows to nodes, and return the ids of those for which more matters than did."""
    ws = scratch.cache.ws
    nodes = ws.records(slots)
    ceiling, floor = reach(nodes)
    windows = {
        ("low", "top"): (np.maximum(rise[0], nodes["low"] + 1), np.minimum(rise[1], ceiling)),
        ("bottom", "high"): (np.maximum(fall[0], floor), np.minimum(fall[1], nodes["high"] - 1)),
    }
    scratch.mark(scratch.unmarked(slots), **EMPTY)
    widened = np.zeros(len(slots), np.bool_)
    for (start, end), (least, greatest) in windows.items():
        starts, ends = ws.scratch[start], ws.scratch[end]
        wider = (least <= greatest) & ((least < starts[slots]) | (greatest > ends[slots]))
        np.minimum.at(starts, slots[wider], least[wider].astype(np.int32))
        np.maximum.at(ends, slots[wider], greatest[wider].astype(np.int32))
        widened |= wider
    scratch.mark(slots[widened])
    return distinct(nodes["id"][widened])
