"""Deriving the distances of all that full solves have reached. Each is exact when it is recorded.

A child *keeps* a node's value if moving to it is worth just that. A winner's distance is one more
than the least of those children's, and a loser's one more than the greatest.

Without loops, nearly all follow *early*: as soon as those children have theirs, while the sweep
still has them in memory. The rest go by *levels*, from the shortest up. A node waits on the stack
of the distance that its children so far give it. Once the lower stacks are empty, no other child
can give less. The stacks are committed with the distances, so this resumes like any search.
"""

from functools import partial
from typing import Any

import numpy as np

from ..db import records
from ..db.schema import EXPANDED, NO_NODE, TERMINAL
from ..db.stack import FIRST_LEVEL, SCAN, STRAYS, UNMEASURED
from ..native.jit import inline, lean_kernel
from ..values import Array, distinct
from . import bounds, layout
from .cache import Cache
from .layout import NEW_ROW, NONE, Arrays, seen

EARLY = -1
"""The level while bounds may still move, so that only exact ones count."""

result = inline(bounds.result)


@inline
def _examine(g: Arrays, slot: int, level: int) -> tuple[Any, Any, bool]:
    """The distance that a node's children give so far, or 0; the child; and whether it is exact."""
    node = g.nodes[slot]
    value = result(node["low"], node["high"])
    if value == 0 or (level == EARLY and node["low"] < node["high"]):
        return 0, NO_NODE, False
    found, best, best_low, whole = 0, NO_NODE, 0, True
    for place in range(node["first"], node["first"] + node["count"]):
        edge = g.edges[place]
        child = g.nodes[edge["child"]]
        low, high = seen(child["low"], child["high"], edge["same_player"])
        if (high if level == EARLY else result(low, high)) < value:
            continue
        if child["distance"] == 0 and child["kind"] != TERMINAL:
            if value < 0:
                return 0, NO_NODE, False
            whole = False
            continue
        if result(low, high) != value:
            continue
        plies = child["distance"] + 1
        if found == 0 or (plies < found if value > 0 else (plies, low) > (found, best_low)):
            found, best, best_low = plies, child["id"], low
    return found, best, found > 0 and (whole or found <= max(level, 1) + 1)


@lean_kernel
def _spread(g: Arrays, slots: Array, level: int, swept: Array, work: Array) -> tuple[int, int]:
    """Examine distinct nodes, and the parents in memory of all that get a distance.

    Fills rows 1 and 2 of `work` with those nodes and their best children, and rows 3 and 4 with the
    others that were given one, and what it is so far. Returns the two counts.
    """
    nodes, edges, ring = g.nodes, g.edges, work[0]
    for place in range(len(slots)):
        ring[place] = slots[place]
        nodes[slots[place]]["flags"] |= layout.QUEUED
    head, tail, done, later = 0, len(slots), 0, 0
    while head < tail:
        slot = ring[head % len(ring)]
        head += 1
        node = nodes[slot]
        node["flags"] &= ~layout.QUEUED
        if node["distance"] or (level != EARLY and not swept[min(node["sweep"], len(swept) - 1)]):
            continue
        distance, best, exact = _examine(g, slot, level)
        if not exact:
            if distance and level != EARLY and not node["flags"] & layout.REPORTED:
                node["flags"] |= layout.REPORTED
                work[3, later] = slot
                later += 1
            continue
        node["distance"], work[1, done], work[2, done] = distance, slot, best
        done += 1
        link = node["parents"]
        while link != NONE:
            parent = nodes[edges[link]["parent"]]
            if parent["distance"] == 0 and not parent["flags"] & layout.QUEUED:
                parent["flags"] |= layout.QUEUED
                ring[tail % len(ring)] = edges[link]["parent"]
                tail += 1
            link = edges[link]["next"]
    kept = 0
    for place in range(later):
        slot = work[3, place]
        nodes[slot]["flags"] &= ~layout.REPORTED
        if nodes[slot]["distance"] == 0:
            work[3, kept], work[4, kept] = slot, _examine(g, slot, level)[0]
            kept += 1
    return done, kept


def _swept(cache: Cache) -> Array:
    """By a root's number, whether its sweep has ended. The last entry stands for all later ones."""
    swept = np.zeros(max(cache.swept, default=0) + 2, np.bool_)
    swept[list(cache.swept)] = True
    return swept


def _measure(cache: Cache, slots: Array, level: int) -> None:
    ws = cache.ws
    decided = (ws.nodes["low"][slots] > 0) | (ws.nodes["high"][slots] < 0)
    slots = cache.load_children(slots[decided & (ws.nodes["distance"][slots] == 0)])
    work = np.empty((5, ws.count), np.int64)
    swept = np.zeros(1, np.bool_) if level == EARLY else _swept(cache)
    done, later = _spread(ws.arrays, slots, level, swept, work)
    measured = work[1, :done]
    cache.measure(measured, ws.nodes["distance"][measured], work[2, :done].copy())
    if level == EARLY:  # their parents are all still listed
        return
    for distance, part in _grouped(work[3, :later], work[4, :later]):
        cache.stack(FIRST_LEVEL - distance).push(ws.nodes["id"][part])
    orphans = measured[ws.nodes["flags"][measured] & layout.ALL_PARENTS == 0]
    for distance, part in _grouped(orphans, ws.nodes["distance"][orphans]):
        for start in range(0, len(part), wave := cache.wave):
            parents = cache.unlinked_parents(part[start : start + wave])
            cache.stack(FIRST_LEVEL - distance - 1).push(parents)


def _grouped(slots: Array, distances: Array) -> list[tuple[int, Array]]:
    order = np.argsort(distances)
    values, starts = np.unique(distances[order], return_index=True)
    return list(zip(values.tolist(), np.split(slots[order], starts)[1:], strict=True))


def measure_early(cache: Cache, ids: Array) -> Array:
    """Record what distances follow already, and return those of the nodes that may yet need one."""
    slots, ws = cache.load(distinct(ids)[::-1]), cache.ws
    low, high = ws.nodes["low"][slots], ws.nodes["high"][slots]
    _measure(cache, slots[(low == high) & (low != 0)], EARLY)
    unmeasured = (ws.nodes["distance"][slots] == 0) & ((low != 0) | (high != 0))
    left: Array = ws.nodes["id"][slots[unmeasured]][::-1]
    return left


def begin(cache: Cache) -> None:
    """For a sweep that has no list of its unmeasured nodes, go through all nodes once."""
    if numbers := cache.unlisted & cache.swept:
        cache.stack(SCAN).clear()
        cache.stack(SCAN).push(np.array([cache.nodes]))
        cache.outbox.add(partial(records.set_measured, numbers=sorted(numbers), measured=False))
        cache.unlisted -= numbers
        cache.unmeasured |= numbers


def advance(cache: Cache) -> None:
    """Do one wave. Nothing else may record distances until `cache.unmeasured` is empty."""
    cache.make_room()
    if scan := cache.stack(SCAN):
        last = int(scan.pop(1)[0])
        if first := max(0, last - cache.wave):
            scan.push(np.array([first]))
        slots = cache.load(np.arange(last, first, -1))
        _enter_with_children(cache, slots[_are_swept(cache, slots)])
    elif strays := cache.stack(STRAYS):
        _enter_with_children(cache, cache.load(distinct(strays.pop(cache.wave))))
    elif lists := [s for number in cache.unmeasured if (s := cache.stack(UNMEASURED + number))]:
        slots = cache.load(distinct(lists[0].pop(cache.wave))[::-1])
        _reclaim(cache, slots)
        _measure(cache, slots, 0)
    elif (number := max(filter(FIRST_LEVEL.__ge__, cache.stacks), default=None)) is not None:
        if ids := cache.stack(number):
            _measure(cache, cache.load(distinct(ids.pop(cache.wave))), FIRST_LEVEL - number)
        if not ids:
            cache.forget_stack(number)
    else:
        numbers = sorted(cache.unmeasured)
        cache.outbox.add(partial(records.set_measured, numbers=numbers, measured=True))
        for root in numbers:
            cache.forget_stack(UNMEASURED + root)
        cache.unmeasured.clear()


def _are_swept(cache: Cache, slots: Array) -> Array:
    return np.isin(cache.ws.nodes["sweep"][slots], list(cache.swept))


def _reclaim(cache: Cache, slots: Array) -> Array:
    """Take back the nodes on which a sweep that has not ended has put its own number."""
    ws = cache.ws
    strays = distinct(slots[(ws.nodes["kind"][slots] == EXPANDED) & ~_are_swept(cache, slots)])
    ws.nodes["sweep"][strays] = min(cache.unmeasured)
    ws.touch(strays, NEW_ROW)
    return strays


def _enter_with_children(cache: Cache, slots: Array) -> None:
    """Without a list, such a node can only be found through its parents."""
    strays = _reclaim(cache, cache.ws.fan(cache.load_children(slots)).children)
    cache.stack(STRAYS).push(cache.ws.nodes["id"][strays])
    _measure(cache, slots, 0)
