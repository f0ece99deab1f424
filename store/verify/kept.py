"""Checks of the probes' results that a store keeps."""

from collections.abc import Iterator

import numpy as np

from ..db.database import Database
from ..db.kept import KeptBlocks
from ..evidence import UNCOUNTED
from ..graph.graph import Graph
from ..rules.interface import Rules
from ..rules.prober import Question, Shortest
from ..rules.results import VALUES, Results, joined
from ..search.kept import blocks
from ..search.probes.null_window import NEVER
from ..search.workers import Workers
from ..values import ONGOING, Array
from .heartbeat import Heartbeat

SAMPLED = 200
SAMPLED_SHARE = 8
"""Each gets a probe's nodes over this, and passes unless that refutes it."""


class KeptCheck:
    def __init__(self, database: Database, graph: Graph, rules: Rules, heartbeat: Heartbeat):
        self._kept, self._graph, self._rules = KeptBlocks(database), graph, rules
        self._heartbeat, self._blocks = heartbeat, self._kept.listed()

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def _results(self) -> Iterator[Results]:
        for block in self._blocks:
            self._heartbeat()
            if (found := blocks.read(self._kept, block, skip_damage=False)) is not None:
                yield found

    def _faults(self, results: Results, wrong: Array, what: str) -> Iterator[str]:
        for state in results.states[wrong]:
            yield f"The kept result for position {self._rules.format(state)!r} {what}."

    def local_faults(self) -> Iterator[str]:
        """Each beside its position's value or node."""
        graph, rules = self._graph, self._rules
        self._heartbeat.doing = "checking the kept results"
        for block in self._results():
            for first in range(0, len(block.facts), wave := graph.wave):
                graph.make_room()
                results = block.where(slice(first, first + wave))
                low, high = _values(results, graph.extreme)
                absurd = (low > high) | (rules.values(results.states) != ONGOING)
                yield from self._faults(results, absurd, "is none that a probe can give")
                stored = (slots := graph.find(rules.identify(results.states)[0])) >= 0
                nodes = graph.nodes(slots[stored])
                apart = (low[stored] > nodes.high) | (high[stored] < nodes.low)
                yield from self._faults(results.where(stored), apart, "contradicts its node")

    def searched_faults(self, workers: Workers) -> Iterator[str]:
        """The `workers` must not have heard of them."""
        self._heartbeat.doing = "searching a sample of the kept results again"
        random = np.random.default_rng()
        share = SAMPLED / max(sum(block.results for block in self._blocks), 1)
        sample = joined([r.where(random.random(len(r.facts)) < share) for r in self._results()])
        if sample is None:
            return
        max_nodes = workers.prober.max_nodes // SAMPLED_SHARE
        refuted = np.zeros(len(sample.facts), np.bool_)
        for row, (threshold, bound, at_least, _) in enumerate(sample.facts.tolist()):
            question, states = _question(threshold, bound, at_least), sample.states[row : row + 1]
            found, _, least = workers.probe_here(states, question, max_nodes, self._heartbeat)
            if threshold == VALUES:
                refuted[row] = found.high[0] < bound if at_least else found.low[0] > bound
            elif at_least == (threshold > 0):
                refuted[row] = least is not None and least[0] > question.within
            else:
                refuted[row] = found.plies[0] != UNCOUNTED and found.plies[0] < abs(bound) - 1
        yield from self._faults(sample, refuted, "is refuted by a new search")


def _values(results: Results, extreme: int) -> tuple[Array, Array]:
    """What they say of their positions' values. That a win takes long says nothing."""
    thresholds, at_least = results.facts["threshold"].astype(np.int64), results.facts["at_least"]
    low, high = results.intervals(extreme)
    counted, ends = thresholds != VALUES, np.abs(results.facts["bound"]) < NEVER
    low[counted], high[counted] = -extreme, extreme
    won = counted & ends & (at_least == (thresholds > 0))
    return np.where(won & at_least, thresholds, low), np.where(
        won & ~at_least, thresholds - 1, high
    )


def _question(threshold: int, bound: int, at_least: bool) -> Question:
    if threshold == VALUES:
        return Question.at_least(bound + (not at_least))
    won = at_least == (threshold > 0)
    return Shortest.at_least(threshold, max(abs(bound) - 2 + won, 1))
