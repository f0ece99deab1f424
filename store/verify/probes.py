"""Checks of what rests on probes. Those of `verify --deep` search it again."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from ..evidence import NO_END, Evidence, Source
from ..graph.graph import Graph
from ..limits import cores
from ..parallel.local import local_pool
from ..rules.interface import Rules
from ..search.budget import FOR_PROBES, Memory
from ..search.probes import Question
from ..search.proving import trusting
from ..search.shortest.recording import question
from ..search.workers import ProbingWorker, Workers
from ..tablebase.reading import Tablebases
from ..values import Array, Slots
from .heartbeat import Heartbeat
from .whole_graph import GraphCheck

Afresh = Callable[[Rules, Array, Callable[[], None]], list[int | None]]
"""Solves states again with the store's tablebases, calling a heartbeat, and gives distances."""


class ProbeCheck:
    def __init__(
        self, graph: Graph, rules: Rules, tablebases: Tablebases, memory: int, heartbeat: Heartbeat
    ) -> None:
        self._graph, self._check, self._rules = graph, GraphCheck(graph), rules
        self._tablebases, self._memory, self._heartbeat = tablebases, memory, heartbeat

    def uncounted(self) -> Iterator[str]:
        """With loops, evidence is a win for the mover, in a number of plies."""
        for slots, claimed in self._check.evidence(Source.PROBE, Source.CALLER):
            wrong = (claimed.low <= 0) | (claimed.high < self._graph.extreme) | (claimed.plies <= 0)
            yield from self._check.faults(slots[wrong], "has a bound that cannot be probed")
        for slots, claimed in self._check.evidence(Source.BOUNDS):
            word = trusting.claimed(self._rules, self._graph.states(slots))
            wrong = (claimed.high < word.high) | (claimed.plies <= 0) & (claimed.low > word.low)
            yield from self._check.faults(slots[wrong], "has a bound that `bounds` does not give")

    @contextmanager
    def probing(self) -> Iterator[Workers]:
        rules, shares = self._rules, Memory.divide(self._memory, FOR_PROBES)
        self._graph.make_room(surely=True)
        with (
            self._graph.allowed(shares.working_set, shares.cache, self._heartbeat),
            closing(Workers(local_pool(rules, cores(), shares.table, ProbingWorker))) as workers,
        ):
            yield workers

    def distance_faults(self, afresh: Afresh) -> Iterator[str]:
        """Probes see no tablebase, and may never find a long win that runs into one. So in a store
        that has one they get a node budget, and what they leave is solved again."""
        self._heartbeat.doing = "searching the shortest wins again"
        graph, complaint = self._graph, "has a distance that a new search refutes"
        doubtful: list[int] = []
        with self.probing() as workers:
            max_nodes = workers.prober.quick_nodes if self._tablebases else None
            for slots in filter(len, self._check.probed_distances()):
                nodes, states = graph.nodes(slots), graph.states(slots)
                entries = self._tablebases.find(states)
                found, left = entries["distance"].copy(), entries["held"] == 0
                if left.any():
                    asked = question(nodes.low[left] > 0, nodes.distance[left])
                    probed = workers.probe_here(states[left], asked, max_nodes, self._heartbeat)
                    found[left] = probed.evidence.plies
                left &= (found == 0) & bool(self._tablebases)
                doubtful += nodes.id[left].tolist()
                yield from self._check.faults(slots[~left & (found != nodes.distance)], complaint)
        for slots in graph.waves(np.array(doubtful, np.int64)):
            distances = np.array(afresh(self._rules, graph.states(slots), self._heartbeat))
            yield from self._check.faults(
                slots[distances != graph.nodes(slots).distance], complaint
            )

    def bound_faults(self) -> Iterator[str]:
        """The newest nodes come first: their results shorten the searches above them."""
        self._heartbeat.doing = "searching the probed bounds again"
        with self.probing() as workers:
            for slots, claimed in self._check.evidence(Source.PROBE, Source.CALLER, Source.BOUNDS):
                if self._rules.counts_plies:  # the rest is the game's word, which probes ignore
                    slots, claimed = slots[claimed.plies > 0], claimed[claimed.plies > 0]
                refuted = self._refuted(workers, slots, claimed)
                yield from self._check.faults(
                    refuted, "has a probed bound that a new search refutes"
                )

    def _refuted(self, workers: Workers, slots: Slots, claimed: Evidence) -> Slots:
        states, claims = self._graph.states(slots), [claimed.low, claimed.high, claimed.plies]
        probes = [
            (row, trial, workers.probe(states[row : row + 1], trial.question, None))
            for row, (low, high, plies) in enumerate(np.column_stack(claims).tolist())
            for trial in _trials(low, high, plies, self._graph.extreme)
        ]
        refuted = []
        for row, trial, probe in probes:
            found = workers.pool.result(probe, self._heartbeat).evidence
            if trial.answer != _answer(found, trial.question):
                refuted.append(row)
        return slots[refuted]


class _Trial(NamedTuple):
    """Is the value at least so much? The answer is None if neither player can force one."""

    question: Question
    answer: bool | None


def _trials(low: int, high: int, plies: int, extreme: int) -> Iterator[_Trial]:
    """All that a piece of evidence claims."""
    if low > -extreme:
        yield _Trial(Question.at_least(low, plies), True)
    if high < extreme:
        yield _Trial(Question.at_least(high + 1, plies), False)
    if plies == NO_END:
        yield from (_Trial(Question.at_least(target), None) for target in {low + 1, high})


def _answer(found: Evidence, asked: Question) -> bool | None:
    if found.low[0] >= asked.beta:
        return True
    return False if found.high[0] < asked.beta else None
