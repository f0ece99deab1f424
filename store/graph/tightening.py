"""Bounds that do not come from a node's children: terminal values, probes and callers' rows."""

from contextlib import closing
from functools import partial

import numpy as np

from ..db import records, schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL
from ..errors import ContradictionError
from ..evidence import NO_END, Evidence, Source
from ..values import INFINITY, Array, distinct, seen_by_parent
from .bounds import holds, interval_text, reach
from .cache import Cache
from .layout import NEW_BOUNDS, NEW_REACH, NEW_ROW
from .propagation import recompute
from .scratch import Scratch


def _narrow(cache: Cache, slots: Array, lows: Array, highs: Array) -> Array:
    """Narrow the bounds of distinct nodes, and return those that changed."""
    cache.passes.clear()
    ws = cache.ws
    nodes = ws.records(slots)
    ceiling, floor = reach(nodes)
    if (wrong := (lows > np.minimum(ceiling, highs)) | (highs < floor)).any():
        row = wrong.argmax()
        node = nodes[row]
        apart = lows[row] > min(node["high"], highs[row]) or highs[row] < node["low"]
        raise ContradictionError(
            f"Node {node['key']:016x} has the bounds {interval_text(node['low'], node['high'])}"
            f"{'' if apart else ', which its loops keep apart'}, so it cannot have "
            f"{interval_text(lows[row], highs[row])}. The batch was undone.",
            int(node["key"]),
        )
    ws.nodes["best"][slots[lows > nodes["low"]]] = NO_NODE
    ws.nodes["low"][slots] = np.maximum(nodes["low"], lows)
    ws.nodes["high"][slots] = np.minimum(nodes["high"], highs)
    changed: Array = slots[(lows > nodes["low"]) | (highs < nodes["high"])]
    ws.touch(changed, NEW_BOUNDS)
    return changed


def mark_terminal(cache: Cache, slots: Array, values: Array, *, orphans: bool = False) -> None:
    """Give distinct, unexpanded nodes their values. `orphans` are new, and have no parents yet."""
    if orphans:
        nodes = cache.ws.nodes
        nodes["low"][slots], nodes["high"][slots], nodes["kind"][slots] = values, values, TERMINAL
        return
    changed = _narrow(cache, slots, values, values)
    cache.ws.nodes["kind"][slots] = TERMINAL
    cache.ws.touch(slots, NEW_ROW)
    recompute(cache, changed, changed=True)


def tighten(cache: Cache, slots: Array, evidence: Evidence, nodes: Array | None) -> None:
    """Add evidence on distinct nodes. `nodes` are how many positions a probe searched for each."""
    if nodes is not None:
        cache.ws.nodes["effort"][slots] = 2 + np.log2(1 + nodes)
    changed = _narrow(cache, slots, evidence.low, evidence.high)
    cache.evidence.add(cache.ws.nodes["id"][slots], evidence)
    last_word = (evidence.source == Source.TABLEBASE) | (evidence.plies == NO_END)
    if last_word.any():
        nodes, apart = cache.ws.nodes, slots[last_word & (evidence.low < evidence.high)]
        nodes["low_reach"][apart], nodes["high_reach"][apart] = (
            nodes["low"][apart],
            nodes["high"][apart],
        )
        nodes["hold"][apart] = NO_NODE
        cache.ws.touch(apart, NEW_REACH)
    _spread(cache, changed)


def narrow(cache: Cache, slots: Array, lows: Array, highs: Array) -> None:
    """Give distinct nodes the bounds of evidence that is on record already."""
    _spread(cache, _narrow(cache, slots, lows, highs))


def _spread(cache: Cache, changed: Array) -> None:
    cache.load_children(changed)  # one of them may account for the new low
    recompute(cache, changed, changed=True)


def ground(cache: Cache, slots: Array, lows: Array, best: Array) -> None:
    ws = cache.ws
    nodes = ws.records(slots)
    changes = (best != NO_NODE) & (nodes["low"] == lows) & (nodes["best"] != best)
    ws.nodes["best"][slots[changes]] = best[changes]
    ws.touch(distinct(slots[changes]), NEW_ROW)

    rows = cache.evidence.of(nodes["id"])
    slots = cache.load_children(cache.load(np.array(list(rows), np.int64)))
    nodes, fan = ws.records(slots), ws.fan(slots)
    children = ws.records(fan.children)
    low, high = map(
        fan.greatest, seen_by_parent(children["low"], children["high"], fan.same_player)
    )
    named = (nodes["best"] != NO_NODE) | (nodes["low"] == -cache.extreme)
    cache.evidence.drop(
        nodes["id"][named & (low >= nodes["low"]) & (high <= nodes["high"])].tolist()
    )


def choose(cache: Cache, slots: Array, chosen: Array) -> None:
    ws = cache.ws
    nodes, fan = ws.records(slots), ws.fan(slots)
    children = ws.records(fan.children)
    low, _ = seen_by_parent(children["low"], children["high"], fan.same_player)
    # A loser's slowest move may not achieve `low`, which `best` must.
    rank = 2 * (low >= nodes["low"][fan.rows]) + (children["id"] == chosen[fan.rows])
    firsts = np.flatnonzero(rank == fan.greatest(rank)[fan.rows])[::-1]
    ws.nodes["best"][slots[fan.rows[firsts]]] = children["id"][firsts]
    ws.touch(slots, NEW_ROW)
    holding = holds(nodes)
    ws.nodes["hold"][slots[holding]] = chosen[holding]
    ws.touch(slots[holding], NEW_REACH)


def retract(cache: Cache, ids: Array) -> None:
    """Drop some nodes' evidence, and push all that could have depended on it to start afresh."""
    cache.passes.clear()
    cache.flush()  # from here on, the database has every edge and all evidence
    database = cache.outbox.database
    ids = database.select(schema.evidence, "id", ids, "id")["id"]
    if len(ids) == 0:
        return
    cache.evidence.drop(ids.tolist())
    with closing(Scratch(cache)) as scratch:
        ancestors = scratch.stack()
        ancestors.push(ids)
        for wave in scratch.waves(ancestors):
            slots = scratch.unmarked(wave)
            scratch.mark(slots)
            children = _reset(cache, slots)
            ancestors.push(database.select(schema.edge, "child", children, "parent")["parent"])


def _reset(cache: Cache, slots: Array) -> Array:
    """Leave nodes only their evidence. Returns the ids of those that lose anything by it."""
    ws = cache.ws
    slots = slots[ws.nodes["kind"][slots] != TERMINAL]
    nodes = ws.records(slots)
    start = {"low": -cache.extreme, "high": cache.extreme, "best": NO_NODE, "depth": 0, "effort": 0}
    for name, value in {**start, "low_reach": INFINITY, "high_reach": -INFINITY}.items():
        ws.nodes[name][slots] = value
    ws.nodes["hold"][slots], ws.nodes["distance"][slots] = NO_NODE, 0
    if measured := nodes["id"][nodes["distance"] > 0].tolist():
        cache.outbox.add(partial(records.delete_rows, table=schema.distance, ids=measured))
    kept = cache.outbox.database.select(schema.evidence, "id", nodes["id"])
    for bound in ("low", "high"):
        ws.nodes[bound][ws.slots_of_ids(kept["id"])] = kept[bound]
    ws.touch(slots, NEW_BOUNDS)
    reached = (nodes["low_reach"] < INFINITY) | (nodes["high_reach"] > -INFINITY)
    ws.touch(slots[reached], NEW_REACH)
    cache.pending.push(nodes["id"][nodes["kind"] == EXPANDED])
    now = ws.records(slots)
    looser = reached | (now["low"] != nodes["low"]) | (now["high"] != nodes["high"])
    return np.compress(looser, nodes["id"])
