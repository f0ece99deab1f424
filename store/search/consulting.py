"""Giving nodes what the store's tablebases say of them."""

import numpy as np

from ..evidence import Evidence, Source
from ..graph.graph import NO_NODE, Graph
from ..tablebase import outcomes
from ..tablebase.reading import Tablebases
from ..values import Array, Slots, distinct


def consult(graph: Graph, tablebases: Tablebases, slots: Slots) -> None:
    """For distinct nodes and their children. The nodes, if expanded, get best moves too."""
    fan = graph.edges(slots)
    family = distinct(np.concatenate([slots, fan.children]))
    found = _outcomes(graph, tablebases, family)
    nodes = graph.nodes(family)
    news = (found["held"] == 1) & ~nodes.terminal
    news &= ~nodes.final | (nodes.distance < found["distance"])
    graph.tighten(
        family[news], Evidence(Source.TABLEBASE, *(found[b][news] for b in ("low", "high")))
    )
    measured = news & nodes.leaf & (found["distance"] > 0)
    graph.measure(family[measured], found["distance"][measured], np.full(measured.sum(), NO_NODE))

    own = found[np.searchsorted(family, slots)]
    chooses = (own["held"] == 1) & graph.nodes(slots).expanded
    parents, own = slots[chooses], own[chooses]
    fan = graph.edges(parents)
    children = found[np.searchsorted(family, fan.children)]
    best = fan.children[outcomes.best_moves(own, fan.rows, children, fan.same_player)]
    ids, decided = graph.nodes(best).id, own["distance"] > 0
    graph.choose(parents, ids)
    graph.measure(parents[decided], own["distance"][decided], ids[decided])


def _outcomes(graph: Graph, tablebases: Tablebases, slots: Slots) -> Array:
    nodes = graph.nodes(slots)
    found = outcomes.terminal(nodes.low)
    found[~nodes.terminal] = tablebases.find(graph.states(slots[~nodes.terminal]))
    return found
