"""Passing bounds from children to parents until nothing changes.

For an expanded node, `low = max(-child.high)` and `high = max(-child.low)`. Lows only rise and
highs only fall, so this ends, and the order does not matter.
"""

import numpy as np

from ..db.schema import NO_NODE
from ..db.stack import Stack
from ..errors import ContradictionError
from ..native.jit import inline, lean_kernel
from ..values import INFINITY, Array, distinct
from . import layout
from .bounds import interval_text
from .cache import Cache
from .layout import MAX_DEPTH, NONE, Arrays, seen, touch
from .view import reach_of

# Which bounds are propagated.
STORED_WARILY = -1
"""The stored ones. A child that only equals a node's evidence may rest on it, so is not adopted."""
STORED = 0
OUTLOOK = 1
"""Scratch bounds, which stop at the reach that earlier passes found."""
GROUNDED = 2
"""Scratch bounds, which stop at the stored ones."""
GROUNDED_BY_BEST = 3
"""The same, but a low rises only through the node's best move."""

UNCHANGED, CHANGED, CONTRADICTED = 0, 1, 2


@inline
def _update_stored(g: Arrays, slot: int, extreme: int, adopts: bool) -> int:
    nodes, edges = g.nodes, g.edges
    node = nodes[slot]
    low, high = -INFINITY, -INFINITY
    best, best_rank = NONE, 0
    # A merge may give a node its move ahead of its win, which no other move may then bring.
    promised = node["best"] != NO_NODE and node["low"] == -extreme < node["high"]
    for place in range(node["first"], node["first"] + node["count"]):
        edge = edges[place]
        child = nodes[edge["child"]]
        edge_low, edge_high = seen(child["low"], child["high"], edge["same_player"])
        high = max(high, edge_high)
        if promised and (child["id"] != node["best"] or edge_low < extreme):
            edge_low = -extreme
        # Among equal moves a winner hurries, and anyone else resists.
        rank = child["depth"] + child["effort"]
        if edge_low > 0:
            rank = -rank
        elif edge_low < edge_high and rank == 0:
            rank = MAX_DEPTH
        if best == NONE or edge_low > low or (edge_low == low and rank > best_rank):
            low, best, best_rank = edge_low, edge["child"], rank

    # Keeping the child through which `low` last rose is what makes best moves end the game. An
    # equal child takes its place only if `low` came from evidence, or if every move loses alike.
    high = min(high, node["high"])
    unexplained = adopts and node["best"] == NO_NODE and low > -extreme
    if low > node["low"] or (low == node["low"] and (unexplained or high == -extreme)):
        depth = min(nodes[best]["depth"] + 1, MAX_DEPTH)
        node["effort"] = nodes[best]["effort"]
        if node["best"] != nodes[best]["id"] or node["depth"] != depth:
            node["best"], node["depth"] = nodes[best]["id"], depth
            touch(node, slot, layout.NEW_ROW, g.touched, g.touched_count)

    low = max(low, node["low"])
    if low == node["low"] and high == node["high"]:
        return UNCHANGED
    if low > min(high, node["low_reach"]) or high < node["high_reach"]:
        return CONTRADICTED
    node["low"], node["high"] = low, high
    touch(node, slot, layout.NEW_BOUNDS, g.touched, g.touched_count)
    return CHANGED


@inline
def _update_scratch(g: Arrays, slot: int, mode: int) -> int:
    nodes, edges, scratch = g.nodes, g.edges, g.scratch
    node, own = nodes[slot], scratch[slot]
    if not own["marked"]:
        return UNCHANGED
    low, high = own["low"], -INFINITY
    for place in range(node["first"], node["first"] + node["count"]):
        edge = edges[place]
        child, mark = nodes[edge["child"]], scratch[edge["child"]]
        if mark["marked"]:
            edge_low, edge_high = seen(mark["low"], mark["high"], edge["same_player"])
        else:
            edge_low, edge_high = seen(child["low"], child["high"], edge["same_player"])
        if mode != GROUNDED_BY_BEST or child["id"] == node["best"]:
            low = max(low, edge_low)
        high = max(high, edge_high)
    if mode == OUTLOOK:
        ceiling, floor = reach_of(g, slot)
        low, high = min(low, ceiling), max(high, floor)
    else:
        low, high = min(low, node["low"]), max(high, node["high"])
    if low <= own["low"] and high >= own["high"]:
        return UNCHANGED
    own["low"], own["high"] = max(low, own["low"]), min(high, own["high"])
    own["unsaved"] = True
    return CHANGED


@lean_kernel
def _cascade(
    g: Arrays, slots: Array, announced: int, mode: int, extreme: int, ring: Array, orphans: Array
) -> tuple[int, int]:
    """Recompute `slots`, of which the first `announced` have only changed, and all that follows.

    Returns how many changed nodes, written to `orphans`, may have parents outside the working
    set; and the slot of a contradiction, or NONE.
    """
    nodes, edges = g.nodes, g.edges
    for place in range(len(slots)):
        ring[place] = slots[place]
        nodes[slots[place]]["flags"] |= layout.QUEUED
    head, tail, found = 0, len(slots), 0
    while head < tail:
        slot = int(ring[head % len(ring)])
        node = nodes[slot]
        node["flags"] &= ~layout.QUEUED
        if node["count"] == 0:
            outcome = UNCHANGED
        elif mode <= STORED:
            outcome = _update_stored(g, slot, extreme, mode == STORED)
        else:
            outcome = _update_scratch(g, slot, mode)
        head += 1
        if outcome == CONTRADICTED:
            return found, slot
        if outcome == UNCHANGED and head > announced:
            continue
        if not node["flags"] & (layout.ALL_PARENTS | layout.REPORTED):
            node["flags"] |= layout.REPORTED
            orphans[found] = slot
            found += 1
        link = node["parents"]
        while link != NONE:
            parent = edges[link]["parent"]
            if not nodes[parent]["flags"] & layout.QUEUED:
                nodes[parent]["flags"] |= layout.QUEUED
                ring[tail % len(ring)] = parent
                tail += 1
            link = edges[link]["next"]
    for place in range(found):
        nodes[orphans[place]]["flags"] &= ~layout.REPORTED
    return found, NONE


def cascade(cache: Cache, slots: Array, mode: int = STORED, *, changed: bool = False) -> Array:
    """Propagate from distinct nodes as far as the working set reaches.

    `changed` says that their own bounds have changed, and not just their children's. Returns the
    changed nodes that may have parents outside the working set.
    """
    if len(slots) == 0:
        return slots
    ws, mode = cache.ws, STORED_WARILY if mode == STORED and cache.wary else mode
    ring, orphans = np.empty((2, ws.count), np.int32)
    found, conflict = _cascade(
        ws.arrays, slots.astype(np.int64), len(slots) * changed, mode, cache.extreme, ring, orphans
    )
    if conflict != NONE:
        node = ws.nodes[conflict]
        raise ContradictionError(
            f"The bounds {interval_text(node['low'], node['high'])} of node {node['key']:016x} "
            "contradict what its children would now give. The batch was undone.",
            int(node["key"]),
        )
    return orphans[:found].copy()


def push_parents(cache: Cache, slots: Array, stack: Stack) -> None:
    """Push the parents that a cascade could not reach."""
    for start in range(0, len(slots), cache.wave):
        stack.push(cache.unlinked_parents(slots[start : start + cache.wave]))


def recompute(cache: Cache, slots: Array, *, changed: bool = False) -> None:
    """Propagate stored bounds in memory, and leave the rest to `cache.pending`."""
    push_parents(cache, cascade(cache, slots, changed=changed), cache.pending)


def advance(cache: Cache, *, thorough: bool = False) -> None:
    """Do one wave of the pending work.

    Children can tell a node whose value and best move are known nothing new. Only a `thorough`
    wave looks all the same, to find contradictions.
    """
    cache.make_room()
    slots = cache.load(distinct(cache.pending.pop(cache.wave)))
    if not thorough:
        nodes = cache.ws.records(slots)
        slots = slots[(nodes["low"] < nodes["high"]) | (nodes["best"] == NO_NODE)]
    recompute(cache, cache.load_children(slots))
