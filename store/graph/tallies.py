"""UCT statistics on a graph: backing results up, and what a mean means."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, kernel
from ..values import INFINITY, Array
from .graph import Graph
from .layout import NEW_TALLY, NONE, Arrays, touch

STEP = np.dtype([("edge", "i4"), ("previous", "i4")])
DESCENT = np.dtype([("slot", "i4"), ("step", "i4"), ("ended", "?"), ("looped", "?")], align=True)


class Descents(NamedTuple):
    """Paths from a root, each a chain of steps that leads back to NONE."""

    heads: Array
    """A DESCENT for each: where it is, its last step, and whether that met its own path."""
    steps: Array


@inline
def as_mean(value: Any, extreme: int) -> Any:
    """A value, or an array of them, on the scale of means: [-1, 1]."""
    return np.sign(value) * 1.0 if extreme == INFINITY else value / extreme


@inline
def clamped_mean(node: Any, tally: Any, extreme: int) -> float:
    """Means are kept unclamped, so that they follow the bounds, even when evidence is retracted."""
    mean: float = tally["mean"]
    if node["low"] > -extreme:
        mean = max(mean, as_mean(node["low"], extreme))
    if node["high"] < extreme:
        mean = min(mean, as_mean(node["high"], extreme))
    return mean


@inline
def _recount(g: Arrays, slot: int, extreme: int) -> None:
    """Count a visit, and recompute the mean from the node's own playouts and its children."""
    nodes, edges, tallies, edge_tallies = g.nodes, g.edges, g.tallies, g.edge_tallies
    node, tally = nodes[slot], tallies[slot]
    total = tally["total"]
    for place in range(node["first"], node["first"] + node["count"]):
        weight = edge_tallies[place]["visits"] - edge_tallies[place]["loops"]
        if weight:
            child = edges[place]["child"]
            mean = clamped_mean(nodes[child], tallies[child], extreme)
            total += weight * (mean if edges[place]["same_player"] else -mean)
    tally["visits"] += 1
    tally["in_flight"] = 0
    tally["mean"] = total / tally["visits"]
    touch(node, slot, NEW_TALLY, g.touched, g.touched_count)


@kernel
def _back_up(g: Arrays, heads: Array, steps: Array, results: Array, extreme: int) -> None:
    for row in range(len(heads)):
        head = heads[row]
        looped = head["looped"]
        if not looped:
            tally = g.tallies[head["slot"]]
            tally["playouts"] += 1
            tally["total"] += results[row]
            _recount(g, int(head["slot"]), extreme)
        step = head["step"]
        while step != NONE:
            edge = steps[step]["edge"]
            counts, parent = g.edge_tallies[edge], int(g.edges[edge]["parent"])
            counts["visits"] += 1
            counts["in_flight"] = 0
            counts["unsaved"] = True
            if looped:
                # It scores 0 at the parent, and gives the child's mean no weight: otherwise the
                # means round a loop would feed on each other.
                counts["loops"] += 1
                g.tallies[parent]["playouts"] += 1
                looped = False
            _recount(g, parent, extreme)
            step = steps[step]["previous"]


def back_up(graph: Graph, descents: Descents, results: Array) -> None:
    """Count descents, in order. `results` are means, as the last node's mover sees them."""
    graph.ws.tallied = True
    heads = descents.heads
    # A node's mean is recomputed from its children, also where a descent ends at it.
    graph.load_children(heads["slot"][graph.ws.tallies["visits"][heads["slot"]] > 0])
    _back_up(graph.ws.arrays, heads, descents.steps, results, graph.extreme)
