"""Bounds that do not come from a node's children: terminal values, probes and callers' claims."""

import numpy as np

from ..db import records, schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL
from ..errors import ContradictionError
from ..values import INFINITY, Array
from .graph import Graph
from .layout import NEW_BOUNDS, NEW_LIMITS, NEW_ROW, reach
from .propagation import interval_text, recompute
from .scratch import Scratch


def _narrow(graph: Graph, slots: Array, lows: Array, highs: Array) -> Array:
    """Narrow the bounds of distinct nodes, and return those that changed."""
    ws = graph.ws
    nodes = ws.records(slots)
    ceiling, floor = reach(nodes)
    for row in np.flatnonzero((lows > np.minimum(ceiling, highs)) | (highs < floor))[:1]:
        node = nodes[row]
        apart = lows[row] > min(node["high"], highs[row]) or highs[row] < node["low"]
        raise ContradictionError(
            f"Node {node['key']:016x} has the bounds {interval_text(node['low'], node['high'])}"
            f"{'' if apart else ', which its loops keep apart'}, so it cannot have "
            f"{interval_text(lows[row], highs[row])}. The batch was undone."
        )
    ws.nodes["best"][slots[lows > nodes["low"]]] = NO_NODE
    ws.nodes["low"][slots] = np.maximum(nodes["low"], lows)
    ws.nodes["high"][slots] = np.minimum(nodes["high"], highs)
    changed: Array = slots[(lows > nodes["low"]) | (highs < nodes["high"])]
    ws.touch(changed, NEW_BOUNDS)
    return changed


def mark_terminal(graph: Graph, slots: Array, values: Array, *, orphans: bool = False) -> None:
    """Give distinct, unexpanded nodes their values. `orphans` are new, and have no parents yet."""
    if orphans:
        nodes = graph.ws.nodes
        nodes["low"][slots], nodes["high"][slots], nodes["kind"][slots] = values, values, TERMINAL
        return
    changed = _narrow(graph, slots, values, values)
    graph.ws.nodes["kind"][slots] = TERMINAL
    graph.ws.touch(slots, NEW_ROW)
    recompute(graph, changed, changed=True)


def tighten(graph: Graph, slots: Array, lows: Array, highs: Array, *, by_caller: bool) -> None:
    changed = _narrow(graph, slots, lows, highs)
    ids = graph.ws.nodes["id"][slots]
    for node, low, high in zip(ids.tolist(), lows.tolist(), highs.tolist(), strict=True):
        graph.note_evidence(node, low, high, by_caller=by_caller)
    graph.load_children(changed)  # one of them may account for the new low
    recompute(graph, changed, changed=True)


def retract(graph: Graph, ids: Array) -> None:
    """Drop some nodes' evidence, and queue all that could have depended on it to start afresh."""
    graph.spill()  # from here on, the database has every edge and all evidence
    database = graph.outbox.database
    ids = database.select(schema.evidence, "id", ids, "id")["id"]
    if len(ids) == 0:
        return
    graph.outbox.add(lambda database: records.delete_evidence(database, ids.tolist()))
    graph.outbox.flush()
    with Scratch(graph) as scratch:
        ancestors = scratch.queue()
        ancestors.push(ids)
        for wave in scratch.waves(ancestors):
            slots = scratch.unmarked(wave)
            scratch.mark(slots)
            children = _reset(graph, slots)
            ancestors.push(database.select(schema.edge, "child", children, "parent")["parent"])


def _reset(graph: Graph, slots: Array) -> Array:
    """Leave nodes only their evidence. Returns the ids of those that lose anything by it."""
    ws = graph.ws
    slots = slots[ws.nodes["kind"][slots] != TERMINAL]
    nodes = ws.records(slots)
    start = {"low": -graph.extreme, "high": graph.extreme, "best": NO_NODE, "depth": 0}
    for name, value in {**start, "low_limit": INFINITY, "high_limit": -INFINITY}.items():
        ws.nodes[name][slots] = value
    ws.nodes["hold"][slots] = NO_NODE
    kept = graph.outbox.database.select(schema.evidence, "id", nodes["id"])
    for bound in ("low", "high"):
        ws.nodes[bound][ws.slots_of_ids(kept["id"])] = kept[bound]
    ws.touch(slots, NEW_BOUNDS)
    limited = (nodes["low_limit"] < INFINITY) | (nodes["high_limit"] > -INFINITY)
    ws.touch(slots[limited], NEW_LIMITS)
    graph.pending.push(nodes["id"][nodes["kind"] == EXPANDED])
    now = ws.records(slots)
    looser = limited | (now["low"] != nodes["low"]) | (now["high"] != nodes["high"])
    return np.compress(looser, nodes["id"])
