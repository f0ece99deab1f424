"""UCT statistics on a graph: backing results up, and what a mean means."""

from typing import NamedTuple

import numpy as np

from ..db import records
from ..native.jit import inline, lean_kernel
from ..values import Array
from .cache import Cache
from .layout import NEW_PRIORS, NEW_STATISTICS, Arrays, touch
from .view import mean_of

STEP = np.dtype([("edge", "i4"), ("previous", "i4"), ("looped", "?")], align=True)
DESCENT = np.dtype([("slot", "i4"), ("step", "i4"), ("ended", "?"), ("looped", "?")], align=True)


class Descents(NamedTuple):
    """Paths from a root, each a chain of steps that leads back to NONE."""

    heads: Array
    """A DESCENT for each: where it is, its last step, and whether that met its own path."""
    steps: Array
    """Every STEP taken, each after the one that it follows."""


@inline
def _average(g: Arrays, slot: int, extreme: int) -> None:
    """Recompute a mean from the node's own playouts and its children's means."""
    nodes, edges, statistics, edge_statistics = g.nodes, g.edges, g.statistics, g.edge_statistics
    node, tally = nodes[slot], statistics[slot]
    total = tally["total"]
    for place in range(node["first"], node["first"] + node["count"]):
        weight = edge_statistics[place]["visits"] - edge_statistics[place]["loops"]
        if weight:
            child = edges[place]["child"]
            mean = mean_of(g, child, extreme)
            total += weight * (mean if edges[place]["same_player"] else -mean)
    tally["mean"] = total / tally["visits"]
    touch(node, slot, NEW_STATISTICS, g.touched, g.touched_count)


@lean_kernel
def _back_up(g: Arrays, heads: Array, steps: Array, results: Array, extreme: int) -> None:
    edges, statistics, edge_statistics = g.edges, g.statistics, g.edge_statistics
    for row in range(len(heads)):
        if not heads[row]["looped"]:
            tally = statistics[heads[row]["slot"]]
            tally["visits"] += 1
            tally["playouts"] += 1
            tally["total"] += results[row]
            _average(g, int(heads[row]["slot"]), extreme)
    for place in range(len(steps) - 1, -1, -1):  # so that children come before their parents
        step = steps[place]
        parent = int(edges[step["edge"]]["parent"])
        counts, tally = edge_statistics[step["edge"]], statistics[parent]
        counts["visits"] += 1
        counts["in_flight"] = 0
        counts["unsaved"] = True
        tally["visits"] += 1
        if step["looped"]:
            # It scores 0 at the parent, and gives the child's mean no weight: otherwise the means
            # round a loop would feed on each other.
            counts["loops"] += 1
            tally["playouts"] += 1
        tally["in_flight"] = max(0, tally["in_flight"] - 1)
        if tally["in_flight"] == 0:
            _average(g, parent, extreme)


def back_up(cache: Cache, descents: Descents, results: Array) -> None:
    """Count descents. `results` are means, as the last node's mover sees them."""
    cache.ws.has_statistics = True
    cache.history.note(cache.committed.batches + 1)
    heads = descents.heads
    cache.ws.use(cache.ws.edges["parent"][descents.steps["edge"]])
    # A node's mean is recomputed from its children, also where a descent ends at it.
    cache.load_children(heads["slot"][cache.ws.statistics["visits"][heads["slot"]] > 0])
    _back_up(cache.ws.arrays, heads, descents.steps, results, cache.extreme)


@lean_kernel
def _add_priors(
    g: Arrays, parents: Array, children: Array, same_player: Array, priors: Array
) -> int:
    """Returns the row of a move that has no edge, or -1."""
    for row in range(len(parents)):
        node = g.nodes[parents[row]]
        place, end = node["first"], node["first"] + node["count"]
        while place < end and (
            g.edges[place]["child"] != children[row]
            or g.edges[place]["same_player"] != same_player[row]
        ):
            place += 1
        if place == end:
            return row
        g.edge_statistics[place]["prior"] += priors[row]
        touch(node, int(parents[row]), NEW_PRIORS, g.touched, g.touched_count)
    return -1


def add_priors(
    cache: Cache, parents: Array, children: Array, same_player: Array, priors: Array
) -> None:
    """The arrays have a row for each move of some linked nodes that have no priors yet."""
    row = _add_priors(cache.ws.arrays, parents.astype(np.int64), children, same_player, priors)
    if row >= 0:
        key = cache.ws.nodes["key"][parents[row]]
        raise cache.damage(f"node {key:016x} lacks the edge of a legal move")


def forget(cache: Cache) -> None:
    """Drop all statistics and priors, in the open batch."""
    if records.provenance(cache.outbox.database) is None:
        return
    cache.outbox.add(records.forget_statistics)
    cache.outbox.flush()
    cache.history.restart()
    ws = cache.ws
    ws.statistics[: ws.count], ws.edge_statistics[: ws.edge_count] = 0, 0
