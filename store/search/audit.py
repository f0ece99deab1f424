"""Checks of stored nodes, a wave at a time: against the rules, and against their children.

Each check yields a sentence for the first few faults that it finds.
"""

from collections.abc import Iterator

import numpy as np

from ..db import schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL, UNEXPANDED
from ..graph.graph import Graph
from ..graph.layout import NONE, holds, reach
from ..graph.propagation import interval_text
from ..graph.working_set import Fan
from ..rules.interface import Expansion, Rules
from ..values import ONGOING, Array, distinct, seen_by_parent
from .expansion import impostors

SHOWN = 3
TOLERANCE = 1e-9


def faults(graph: Graph, slots: Array, what: str) -> Iterator[str]:
    for node in graph.ws.records(distinct(slots)[:SHOWN]):
        bounds = interval_text(node["low"], node["high"])
        yield f"Node {node['key']:016x}, stored with {bounds}, {what}."


def rule_breaks(graph: Graph, rules: Rules, slots: Array) -> Iterator[str]:
    """Keys, terminal values and moves that are not what the rules give."""
    ws = graph.ws
    states, nodes = ws.states[slots], ws.records(slots)
    try:
        keys, oriented = rules.identify(states)
    except (LookupError, ValueError, OverflowError):
        yield "A node holds bytes that are no position of its game."
        return
    if (misfiled := keys != nodes["key"]).any():
        # Such a state may be any bytes at all, which are not safe to play moves on.
        yield from faults(graph, slots[misfiled], "has a wrong key for its position")
        return
    turned = slots[impostors(rules, states, oriented)]
    yield from faults(graph, turned, "has a position in the wrong orientation for its key")
    values = rules.values(states)
    over = values != ONGOING
    wrong = (over != (nodes["kind"] == TERMINAL)) | over & (nodes["low"] != values)
    yield from faults(graph, slots[wrong], "differs from the rules on its terminal value")
    parents = graph.load_children(slots[~over])
    if len(parents):
        yield from _move_breaks(graph, rules, parents, rules.expand(ws.states[parents]))


def _move_breaks(graph: Graph, rules: Rules, parents: Array, legal: Expansion) -> Iterator[str]:
    ws = graph.ws
    fan, rows = ws.fan(parents), np.repeat(np.arange(len(parents)), legal.counts)
    children = ws.slots_of_keys(legal.keys)  # every stored child is in the working set
    effects = rows << 33 | (children + 1) << 1 | legal.same_player
    stored = fan.rows << 33 | (fan.children + 1) << 1 | fan.same_player
    missing = ~np.isin(effects, stored)
    yield from faults(graph, parents[rows[missing]], "lacks the edge of a legal move")
    present = np.flatnonzero(children != NONE)
    others = present[impostors(rules, ws.states[children[present]], legal.states[present])]
    yield from faults(graph, parents[rows[others]], "has a child that is another position")

    names, moves = graph.names.names, ws.edges["move"][fan.edges]
    if legal.names is None:
        misnamed = [m for m in distinct(legal.moves).tolist() if names.get(m) != rules.move_name(m)]
        numbers = np.where(np.isin(legal.moves, misnamed), NONE, legal.moves)
    else:
        numbers = graph.names.known(legal.names)[legal.moves]
    labels, stored_labels = rows << 32 | (numbers + 1), fan.rows << 32 | (moves + 1)
    order = np.argsort(labels)
    match = order[np.minimum(np.searchsorted(labels[order], stored_labels), len(order) - 1)]
    illegal = (labels[match] != stored_labels) | (effects[match] != stored)
    yield from faults(graph, parents[fan.rows[illegal]], "has an edge that is no legal move")


def given_bounds(graph: Graph, slots: Array) -> tuple[Array, Array]:
    """What nodes are known to be worth without their children: by terminal values or evidence."""
    nodes = graph.ws.records(slots)
    low, high = np.full(len(slots), -graph.extreme), np.full(len(slots), graph.extreme)
    evidence = graph.outbox.database.select(schema.evidence, "id", nodes["id"])
    order = np.argsort(nodes["id"])
    places = order[np.searchsorted(nodes["id"][order], evidence["id"])]
    low[places] = np.maximum(evidence["low"], -graph.extreme)
    high[places] = np.minimum(evidence["high"], graph.extreme)
    terminal = nodes["kind"] == TERMINAL
    low[terminal] = np.maximum(low, nodes["low"])[terminal]
    high[terminal] = np.minimum(high, nodes["low"])[terminal]
    return low, high


def bound_breaks(graph: Graph, slots: Array, *, settled: bool) -> Iterator[str]:
    """Bounds, limits and best moves that do not follow from the children's.

    In a graph without loops, bounds that pass everywhere are right, by induction. Limits that pass
    everywhere are right in any graph: propagation stays within any bounds that it cannot widen.
    """
    ws, nodes = graph.ws, graph.ws.records(slots)
    expanded = nodes["kind"] == EXPANDED
    unknown = ~np.isin(nodes["kind"], (UNEXPANDED, EXPANDED, TERMINAL))
    yield from faults(graph, slots[unknown], "is of no known kind")
    low, high = given_bounds(graph, slots)
    given_low = low.copy()
    fan = ws.fan(graph.load_children(slots))
    children = ws.records(fan.children)
    edge_low, edge_high = seen_by_parent(children["low"], children["high"], fan.same_player)
    low[expanded] = np.maximum(low[expanded], fan.greatest(edge_low))
    high[expanded] = np.minimum(high[expanded], fan.greatest(edge_high))
    forged = (nodes["low"] > np.minimum(low, nodes["high"])) | (nodes["high"] < high) | (low > high)
    yield from faults(graph, slots[forged], "has bounds that its children and evidence do not give")
    if settled:
        stale = ~forged & ((nodes["low"] < low) | (nodes["high"] > high))
        yield from faults(graph, slots[stale], "has looser bounds than its children give")

    ceiling, floor = nodes["high"].copy(), nodes["low"].copy()
    edge_ceiling, edge_floor = seen_by_parent(*reach(children), fan.same_player)
    ceiling[expanded] = np.minimum(ceiling[expanded], fan.greatest(edge_ceiling))
    floor[expanded] = np.maximum(floor[expanded], fan.greatest(edge_floor))
    hasty = (nodes["low_limit"] < ceiling) | (nodes["high_limit"] > floor)
    yield from faults(
        graph, slots[hasty], "is held to be final, or nearly, while it can still change"
    )

    def achieved(child: str, worth: Array, wanted: Array) -> Array:
        enough = (children["id"] == nodes[child][expanded][fan.rows]) & (
            worth >= wanted[expanded][fan.rows]
        )
        return _any_edge(fan, enough, expanded)

    needs_best = (nodes["best"] != NO_NODE) | (nodes["low"] > given_low)
    bad = needs_best & ~achieved("best", edge_low, nodes["low"]) & ~forged
    bad |= holds(nodes) & ~achieved("hold", edge_floor, reach(nodes)[1]) & ~hasty
    yield from faults(graph, slots[bad], "has a best move that does not achieve its bounds")


def _any_edge(fan: Fan, marks: Array, expanded: Array) -> Array:
    found = np.zeros(len(expanded), np.bool_)
    found[expanded] = fan.greatest(marks)
    return found


def tally_breaks(graph: Graph, slots: Array) -> Iterator[str]:
    """Visit counts that do not add up, and means out of range."""
    ws = graph.ws
    fan = ws.fan(slots)
    tallies, counts = ws.tallies.take(slots), ws.edge_tallies.take(fan.edges)
    weights = counts["visits"] - counts["loops"]
    through, looped = np.zeros((2, len(slots)), np.int64)
    np.add.at(through, fan.rows, weights)
    np.add.at(looped, fan.rows, counts["loops"])
    wrong = (tallies["visits"] != tallies["playouts"] + through) | (tallies["playouts"] < looped)
    excess = (counts["loops"] < 0) | (weights < 0) | (weights > ws.tallies["visits"][fan.children])
    wrong[fan.rows[excess]] = True
    yield from faults(graph, slots[wrong], "has visits that do not add up with those of its moves")
    within = np.abs(tallies["mean"]) <= 1 + TOLERANCE
    within &= np.abs(tallies["total"]) <= tallies["playouts"] * (1 + TOLERANCE)
    yield from faults(graph, slots[~within], "has a mean outside [-1, 1]")
