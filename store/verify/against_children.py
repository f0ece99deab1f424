"""Checks of a wave of nodes against their children. Each yields a sentence for a few faults."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..db import schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL, UNEXPANDED
from ..evidence import NO_END, Source
from ..graph.bounds import holds, interval_text, is_final, reach, result
from ..graph.cache import Cache
from ..values import Array, distinct, seen_by_parent

SHOWN = 3
TOLERANCE = 1e-9


def faults(cache: Cache, slots: Array, what: str) -> Iterator[str]:
    for node in cache.ws.records(distinct(slots)[:SHOWN]):
        bounds = interval_text(node["low"], node["high"])
        yield f"Node {node['key']:016x}, stored with {bounds}, {what}."


def _evidence(cache: Cache, nodes: Array) -> dict[str, Array]:
    return cache.outbox.database.select(schema.evidence, "id", nodes["id"])


def given_bounds(cache: Cache, slots: Array) -> tuple[Array, Array]:
    """What nodes are known to be worth without their children: by terminal values or evidence."""
    nodes = cache.ws.records(slots)
    low, high = np.full(len(slots), -cache.extreme), np.full(len(slots), cache.extreme)
    evidence = _evidence(cache, nodes)
    order = np.argsort(nodes["id"])
    places = order[np.searchsorted(nodes["id"][order], evidence["id"])]
    low[places] = np.maximum(evidence["low"], -cache.extreme)
    high[places] = np.minimum(evidence["high"], cache.extreme)
    terminal = nodes["kind"] == TERMINAL
    low[terminal] = np.maximum(low, nodes["low"])[terminal]
    high[terminal] = np.minimum(high, nodes["low"])[terminal]
    return low, high


def final_by_evidence(cache: Cache, nodes: Array) -> Array:
    """bool. Whether the tablebase or a new probe agrees is checked elsewhere."""
    found = _evidence(cache, nodes)
    final = (found["source"] == Source.TABLEBASE) | (found["plies"] == NO_END)
    return np.isin(nodes["id"], found["id"][final])


def bound_faults(cache: Cache, slots: Array, *, settled: bool) -> Iterator[str]:
    """Bounds, reaches and best moves that do not follow from the children's.

    In a graph without loops, bounds that pass everywhere are right, by induction. Reaches that
    pass everywhere are right in any graph: propagation stays within any bounds that it cannot
    widen.
    """
    ws, nodes = cache.ws, cache.ws.records(slots)
    expanded = nodes["kind"] == EXPANDED
    unknown = ~np.isin(nodes["kind"], (UNEXPANDED, EXPANDED, TERMINAL))
    yield from faults(cache, slots[unknown], "is of no known kind")
    low, high = given_bounds(cache, slots)
    given_low = low.copy()
    fan = ws.fan(cache.load_children(slots))
    children = ws.records(fan.children)
    edge_low, edge_high = seen_by_parent(children["low"], children["high"], fan.same_player)
    low[expanded] = np.maximum(low[expanded], fan.greatest(edge_low))
    high[expanded] = np.minimum(high[expanded], fan.greatest(edge_high))
    forged = (nodes["low"] > np.minimum(low, nodes["high"])) | (nodes["high"] < high) | (low > high)
    yield from faults(cache, slots[forged], "has bounds that its children and evidence do not give")
    if settled:
        stale = ~forged & ((nodes["low"] < low) | (nodes["high"] > high))
        yield from faults(cache, slots[stale], "has looser bounds than its children give")

    ceiling, floor = nodes["high"].copy(), nodes["low"].copy()
    edge_ceiling, edge_floor = seen_by_parent(*reach(children), fan.same_player)
    ceiling[expanded] = np.minimum(ceiling[expanded], fan.greatest(edge_ceiling))
    floor[expanded] = np.maximum(floor[expanded], fan.greatest(edge_floor))
    hasty = (nodes["low_reach"] < ceiling) | (nodes["high_reach"] > floor)
    tabled = final_by_evidence(cache, nodes) if hasty.any() or holds(nodes).any() else hasty
    hasty &= ~tabled
    yield from faults(
        cache, slots[hasty], "is held to be final, or nearly, while it can still change"
    )

    def achieved(child: str, worth: Array, wanted: Array) -> Array:
        enough = (children["id"] == nodes[child][expanded][fan.rows]) & (
            worth >= wanted[expanded][fan.rows]
        )
        found = np.zeros(len(slots), np.bool_)
        found[expanded] = fan.greatest(enough)
        return found

    needs_best = (nodes["best"] != NO_NODE) | (nodes["low"] > given_low)
    bad = needs_best & ~achieved("best", edge_low, nodes["low"]) & ~forged
    needs_hold = holds(nodes) & ~(tabled & (nodes["hold"] == NO_NODE))
    bad |= needs_hold & ~achieved("hold", edge_floor, reach(nodes)[1]) & ~hasty
    yield from faults(cache, slots[bad], "has a best move that does not achieve its bounds")


class Distances(NamedTuple):
    """What their children say of some nodes' stored distances."""

    slots: Array
    wrong: Array
    derived: Array
    """Whether it follows from theirs alone. Otherwise it rests on probes, or on a tablebase."""


def distances_of(cache: Cache, slots: Array) -> Distances:
    """For those of the nodes that have a distance. Distances that are all derived are all right,
    also with loops, since they fall along each line to the end."""
    ws = cache.ws
    rows = cache.outbox.database.select(schema.distance, "id", ws.nodes["id"][slots])
    slots, claimed = ws.slots_of_ids(rows["id"]), rows["distance"]
    cache.load_children(slots)
    nodes, fan = ws.records(slots), ws.fan(slots)
    children, value = ws.records(fan.children), result(nodes["low"], nodes["high"])
    low, high = seen_by_parent(children["low"], children["high"], fan.same_player)
    known = (children["kind"] == TERMINAL) | (children["distance"] > 0)
    keeps = np.where(known | is_final(children), result(low, high), high) >= value[fan.rows]

    def anywhere(edges: Array) -> Array:
        return np.bincount(fan.rows[edges], minlength=len(slots)) > 0

    gain = (children["distance"] + 1 - claimed[fan.rows]) * -np.sign(value[fan.rows])
    named = keeps & (children["id"] == rows["best"][fan.rows]) & (~known | (gain == 0))
    derived = (nodes["kind"] == EXPANDED) & ~anywhere(keeps & ~known)
    wrong = (value == 0) | (claimed <= 0) | (nodes["kind"] == TERMINAL)
    wrong |= anywhere(keeps & known & (gain > 0)) | (rows["best"] != NO_NODE) & ~anywhere(named)
    wrong |= derived & ~anywhere(keeps & (gain == 0))
    return Distances(slots, wrong, derived)


def distance_faults(cache: Cache, slots: Array, measured: list[int]) -> Iterator[str]:
    """`measured` are the numbers of the roots whose full solves have derived their distances."""
    found, nodes = distances_of(cache, slots), cache.ws.records(slots)
    what = "has a distance, or a move for it, that its children do not give"
    yield from faults(cache, found.slots[found.wrong], what)
    owed = np.isin(nodes["sweep"], measured) & (result(nodes["low"], nodes["high"]) != 0)
    lacking = slots[owed & (nodes["kind"] == EXPANDED) & (nodes["distance"] == 0)]
    yield from faults(cache, lacking, "has no distance, though its full solve has ended")


def statistics_faults(cache: Cache, slots: Array) -> Iterator[str]:
    """Visit counts that do not add up, and means out of range."""
    ws = cache.ws
    fan = ws.fan(slots)
    statistics, counts = ws.statistics.take(slots), ws.edge_statistics.take(fan.edges)
    weights = counts["visits"] - counts["loops"]
    through, looped = np.zeros((2, len(slots)), np.int64)
    np.add.at(through, fan.rows, weights)
    np.add.at(looped, fan.rows, counts["loops"])
    wrong = (statistics["visits"] != statistics["playouts"] + through) | (
        statistics["playouts"] < looped
    )
    excess = (
        (counts["loops"] < 0) | (weights < 0) | (weights > ws.statistics["visits"][fan.children])
    )
    wrong[fan.rows[excess]] = True
    yield from faults(cache, slots[wrong], "has visits that do not add up with those of its moves")
    within = np.abs(statistics["mean"]) <= 1 + TOLERANCE
    within &= np.abs(statistics["total"]) <= statistics["playouts"] * (1 + TOLERANCE)
    yield from faults(cache, slots[~within], "has a mean outside [-1, 1]")
    totals = np.bincount(
        fan.rows, np.where(counts["prior"] >= 0, counts["prior"], np.nan), len(slots)
    )
    whole = (totals == 0) | (np.abs(totals - 1) <= TOLERANCE)
    yield from faults(cache, slots[~whole], "has priors that do not add up to 1")
