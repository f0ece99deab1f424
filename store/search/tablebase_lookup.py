"""Giving nodes what the store's tablebases say of them."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..db.session import Session
from ..evidence import Evidence, Source
from ..graph.graph import NO_NODE, Graph
from ..rules.interface import Rules
from ..tablebase import outcomes
from ..tablebase.reading import CACHE_BYTES, Parts, Tablebases
from ..values import Array, Id, Slots, distinct
from .budget import Budget
from .expansion import expand

if TYPE_CHECKING:
    from .probes.compiled.tablebase_cache import TablebaseCache

CACHE_SHARE = 16


class TablebaseLookup:
    """The store's whole tablebases, as a run sees them."""

    def __init__(self, session: Session, graph: Graph, rules: Rules, budget: Budget) -> None:
        self._session, self._graph, self._rules, self._budget = session, graph, rules, budget

    @cached_property
    def tablebases(self) -> Tablebases:
        parts = Parts(min(CACHE_BYTES, self._budget.limits.memory // CACHE_SHARE))
        found = Tablebases(self._session.tablebase_writer(), parts, self._rules)
        self._budget.entries = sum(record.positions for record in found.records)
        return found

    @cached_property
    def for_probes(self) -> "TablebaseCache":
        from .probes.compiled.tablebase_cache import TablebaseCache

        memory = self._budget.limits.memory // CACHE_SHARE
        return TablebaseCache(self.tablebases, self._rules, memory)

    def refresh(self) -> None:
        """Look again which are whole, since one has been finished or a batch has been undone."""
        for name in ("tablebases", "for_probes"):
            vars(self).pop(name, None)

    def holds(self, slots: Slots) -> Array:
        """bool: whether a tablebase holds each node, and so all that follows it."""
        if not self.tablebases:
            return np.zeros(len(slots), np.bool_)
        return self.holds_positions(self._graph.states(slots))

    def holds_positions(self, states: Array) -> Array:
        held: Array = self.tablebases.find(states)["held"] == 1
        return held

    def look_up(self, slots: Slots) -> None:
        if len(slots):
            look_up(self._graph, self.tablebases, slots)

    def solve(self, root: Id) -> None:
        """If a tablebase holds it."""
        slots = self._graph.load(root)
        if self.holds(slots)[0]:
            node = self._graph.nodes(slots)
            if node.leaf[0] or not node.finished[0]:
                self._budget.expanded += expand(self._graph, self._rules, slots)
                self.look_up(slots)


def look_up(graph: Graph, tablebases: Tablebases, slots: Slots) -> None:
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
    graph.distances.record(
        family[measured], found["distance"][measured], np.full(measured.sum(), NO_NODE)
    )

    own = found[np.searchsorted(family, slots)]
    chooses = (own["held"] == 1) & graph.nodes(slots).expanded
    parents, own = slots[chooses], own[chooses]
    fan = graph.edges(parents)
    children = found[np.searchsorted(family, fan.children)]
    best = fan.children[outcomes.best_moves(own, fan.rows, children, fan.same_player)]
    ids, decided = graph.nodes(best).id, own["distance"] > 0
    graph.choose(parents, ids)
    graph.distances.record(parents[decided], own["distance"][decided], ids[decided])


def _outcomes(graph: Graph, tablebases: Tablebases, slots: Slots) -> Array:
    nodes = graph.nodes(slots)
    found = outcomes.terminal(nodes.low)
    found[~nodes.terminal] = tablebases.find(graph.states(slots[~nodes.terminal]))
    return found
