"""Checking a whole store, trusting none of its bounds."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..db.database import DamageError, Database
from ..db.outbox import Outbox
from ..errors import GameError
from ..evidence import NO_END, Evidence
from ..graph.graph import Graph
from ..limits import cores
from ..parallel.local import local_pool
from ..rules.checks.users import is_users, sample
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.budget import FOR_GRAPH, FOR_PROBES, Memory
from ..search.probes import Question
from ..search.shortest.recording import question
from ..search.workers import ProbingWorker, Workers
from ..tablebase.reading import tablebases_in
from ..values import Array, Slots
from .against_rules import rule_faults
from .tablebases import entry_faults, node_faults
from .whole_graph import GraphCheck

MAX_PROBLEMS = 20
FIRST_REPORT_SECONDS, MAX_REPORT_SECONDS = 5.0, 300.0

Afresh = Callable[[Rules, Array, Callable[[], None]], list[int | None]]
"""Solves states again with the store's tablebases, calling a heartbeat, and gives distances."""


class Verifier:
    """`rules` is None for a store whose caller has them."""

    def __init__(
        self, database: Database, identity: Identity, rules: Rules | None, afresh: Afresh
    ) -> None:
        outbox = Outbox(database)
        self._graph = Graph(lambda: outbox, identity.extreme)
        self._check = GraphCheck(self._graph)
        self._loops, self._rules, self._afresh = identity.loops, rules, afresh
        self._tablebases = tablebases_in(database, rules)
        self.nodes, self.edges = len(self._graph), self._check.edges
        self.trusted = 0
        self._doing, self._checked = "", 0
        self._began, self._next_report = time.monotonic(), FIRST_REPORT_SECONDS

    def problems(self, memory: int, *, deep: bool) -> list[str]:
        rules, check = self._rules, self._check
        problems: list[str] = []
        shares = Memory.divide(memory, FOR_GRAPH)
        if is_users(rules):
            rules.sampler.renew()
        try:
            self.trusted = 0 if deep and rules is not None else check.count_evidence()
            with self._graph.allowed(shares.working_set, shares.cache, self._heartbeat):
                problems += islice(check.local_faults(self._rule_faults), MAX_PROBLEMS)
                # Without loops the local checks are a proof, but a user's word is not taken.
                if not problems and (self._loops or rules is None or not rules.vouched):
                    self._doing = "deriving the bounds afresh"
                    problems += check.ungrounded()
            if rules is not None:
                problems += islice(self._tablebase_faults(rules, memory), MAX_PROBLEMS)
                if check.has_evidence and rules.counts_plies:
                    problems += islice(self._uncounted(), MAX_PROBLEMS)
                if deep and not problems and check.has_evidence:
                    problems += islice(self._wrong_probes(rules, memory), MAX_PROBLEMS)
                # Only --shortest leaves distances that rest on probes.
                if deep and not problems and rules.identity.max_value == 1:
                    problems += islice(self._wrong_distances(rules, memory), MAX_PROBLEMS)
        except (DamageError, GameError) as error:
            problems.append(str(error))
        return problems

    def _tablebase_faults(self, rules: Rules, memory: int) -> Iterator[str]:
        if self._tablebases:
            self._graph.make_room(surely=True)
            note = partial(setattr, self, "_doing")
            yield from entry_faults(self._tablebases, rules, memory, self._heartbeat, note)
        if self._check.has_evidence:
            yield from node_faults(self._graph, self._tablebases)

    def _heartbeat(self) -> None:
        """Logs, at growing intervals, what a long check is doing."""
        if (seconds := time.monotonic() - self._began) >= self._next_report:
            self._next_report = seconds + min(seconds, MAX_REPORT_SECONDS)
            logging.getLogger(__name__).info("%.0f s  %s", seconds, self._doing)

    def _rule_faults(self, slots: Slots) -> Iterator[str]:
        self._checked += len(slots)
        self._doing = f"checked {self._checked:,} of {self.nodes:,} nodes"
        if self._rules is not None:
            yield from (found := list(rule_faults(self._graph, self._rules, slots)))
            if not found:  # or else its states may be any bytes at all
                sample(self._rules, slots, self._graph.states)

    def _uncounted(self) -> Iterator[str]:
        """With loops, evidence is a win for the mover, in a number of plies."""
        for slots, claimed in self._check.evidence():
            wrong = (claimed.low <= 0) | (claimed.high < self._graph.extreme) | (claimed.plies <= 0)
            yield from self._check.faults(slots[wrong], "has a bound that cannot be probed")

    @contextmanager
    def _probing(self, rules: Rules, shares: Memory) -> Iterator[Workers]:
        self._graph.make_room(surely=True)
        with (
            self._graph.allowed(shares.working_set, shares.cache, self._heartbeat),
            closing(Workers(local_pool(rules, cores(), shares.table, ProbingWorker))) as workers,
        ):
            yield workers

    def _wrong_distances(self, rules: Rules, memory: int) -> Iterator[str]:
        """Probes see no tablebase, and may never find a long win that runs into one. So in a store
        that has one they get a node budget, and what they leave is solved again."""
        self._doing = "searching the shortest wins again"
        graph, complaint = self._graph, "has a distance that a new search refutes"
        doubtful: list[int] = []
        with self._probing(rules, Memory.divide(memory, FOR_PROBES)) as workers:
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
            distances = np.array(self._afresh(rules, graph.states(slots), self._heartbeat))
            yield from self._check.faults(
                slots[distances != graph.nodes(slots).distance], complaint
            )

    def _wrong_probes(self, rules: Rules, memory: int) -> Iterator[str]:
        """The newest nodes come first: their results shorten the searches above them."""
        self._doing = "searching the probed bounds again"
        with self._probing(rules, Memory.divide(memory, FOR_PROBES)) as workers:
            for slots, claimed in self._check.evidence():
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
