"""Finding out which bounds no further search can move, in a graph with loops.

Propagation runs on scratch bounds in which every unexpanded node has its own swapped: as if it
turned out as well as it can for whoever hopes to end the game through it. What the scratch bounds
then reach bounds the real ones for good, and is stored as their *reach*.
"""

import numpy as np

from ..db import records, schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL
from ..db.stack import Stack
from ..errors import StoppedError, TornError
from ..values import Array, seen_by_parent
from .bounds import holds, is_final, reach
from .cache import Cache
from .layout import NEW_REACH
from .propagation import OUTLOOK, cascade
from .scratch import Scratch


def find_reach(cache: Cache, root: int, *, everywhere: bool = False) -> int:
    """Store the reach of the open nodes below a root, and return how many were looked at.

    No cascade may be pending. `everywhere` is for a root below which all is expanded: it takes in
    the nodes that lie only below final ones, too.
    """
    with Scratch(cache) as scratch:
        work, region = scratch.stack(), scratch.stack()
        size = _mark_region(scratch, root, everywhere, work, region)
        if everywhere and not scratch.spilled:
            _shorten_wins(cache)
        scratch.propagate(work, OUTLOOK)
        try:
            for slots in scratch.waves(region):
                _store_reach(cache, cache.load_children(slots))
        except StoppedError:
            raise TornError from None  # a reach holds only together with the others
    return size


def _mark_region(scratch: Scratch, root: int, everywhere: bool, work: Stack, region: Stack) -> int:
    cache, unvisited, size = scratch.cache, scratch.stack(), 0

    def enter(slots: Array) -> None:
        nodes = cache.ws.records(slots)
        wanted = nodes["kind"] != TERMINAL if everywhere else ~is_final(nodes)
        slots, nodes = slots[wanted], nodes[wanted]
        expanded = nodes["kind"] == EXPANDED
        scratch.mark(
            slots,
            low=np.where(expanded, nodes["low"], nodes["high"]),
            high=np.where(expanded, nodes["high"], nodes["low"]),
        )
        unvisited.push(nodes["id"][expanded])
        for stack in (work, region):
            stack.push(nodes["id"][expanded & ~is_final(nodes)])

    enter(np.array([cache.slot(root)]))
    for slots in scratch.waves(unvisited):
        size += len(slots)
        cache.load_children(slots)
        enter(scratch.unmarked(cache.ws.fan(slots).children))
    return size


def _shorten_wins(cache: Cache) -> None:
    """Derive the marked nodes' bounds again, breadth first from the terminal ones.

    They come out the same. But best moves found while a graph grew can take hundreds of plies
    to win, and those found now come close to the shortest way.
    """
    ws, nodes = cache.ws, cache.ws.nodes[: cache.ws.count]
    marked = ws.scratch["marked"][: ws.count]
    if not records.has_rows(cache.outbox.database, schema.evidence):
        slots = np.flatnonzero(marked & (nodes["kind"] == EXPANDED))
        for name, value in (("low", -cache.extreme), ("high", cache.extreme), ("best", NO_NODE)):
            nodes[name][slots] = value
        cascade(cache, np.flatnonzero(nodes["kind"] == TERMINAL), changed=True)


def _store_reach(cache: Cache, slots: Array) -> None:
    ws = cache.ws
    nodes, marks = ws.records(slots), ws.scratch.take(slots)
    ceiling, floor = reach(nodes)
    tighter = (marks["low"] < ceiling) | (marks["high"] > floor)
    slots, nodes, marks = slots[tighter], nodes[tighter], marks[tighter]
    nodes["low_reach"], nodes["high_reach"] = marks["low"], marks["high"]

    # The stored `high` can mislead a mover who is content with endless play; the scratch one holds.
    fan = ws.fan(slots)
    children, child_marks = ws.records(fan.children), ws.scratch.take(fan.children)
    low, high = (
        np.where(child_marks["marked"], child_marks[b], children[b]) for b in ("low", "high")
    )
    _, kept = seen_by_parent(low, high, fan.same_player)
    holding = np.flatnonzero(kept == fan.greatest(kept)[fan.rows])[::-1]
    nodes["hold"][fan.rows[holding]] = children["id"][holding]
    nodes["hold"][~holds(nodes)] = NO_NODE

    for name in ("low_reach", "high_reach", "hold"):
        ws.nodes[name][slots] = nodes[name]
    ws.touch(slots, NEW_REACH)
