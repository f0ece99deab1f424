"""Checking a whole store, trusting none of its bounds."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from ..db.database import DamageError, Database
from ..db.outbox import Outbox
from ..errors import GameError
from ..evidence import NO_END, Evidence
from ..graph.graph import Graph
from ..limits import cores
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.agreement import rule_breaks
from ..search.budget import FOR_GRAPH, FOR_PROBES, Memory
from ..search.probes import Question, can_probe, prober_for
from ..search.shortest.recording import question
from ..search.workers import local_workers
from ..search.workers.threads import Probe, Workers
from ..tablebase.reading import tablebases_in
from ..values import Array, Slots
from .checking_tablebases import entry_faults, node_faults

MAX_PROBLEMS = 20
FIRST_REPORT_SECONDS, MAX_REPORT_SECONDS = 5.0, 300.0


class Verifier:
    """`rules` is None for a store whose caller has them."""

    def __init__(self, database: Database, identity: Identity, rules: Rules | None) -> None:
        outbox = Outbox(database)
        self._graph = Graph(lambda: outbox, identity.extreme)
        self._audit = self._graph.audit()
        self._loops, self._rules = identity.loops, rules
        self._tablebases = tablebases_in(database, rules)
        self.nodes, self.edges = len(self._graph), self._audit.edges
        self._doing, self._checked = "", 0
        self._began, self._next_report = time.monotonic(), FIRST_REPORT_SECONDS

    def problems(self, memory: int, *, deep: bool) -> list[str]:
        rules, audit = self._rules, self._audit
        problems: list[str] = []
        shares = Memory.divide(memory, FOR_GRAPH)
        try:
            with self._graph.allowed(shares.working_set, shares.cache, self._heartbeat):
                problems += islice(audit.local_faults(self._rule_breaks), MAX_PROBLEMS)
                # Without loops the local checks are a proof, but a user's word is not taken.
                if not problems and (self._loops or rules is None or not rules.vouched):
                    self._doing = "deriving the bounds afresh"
                    problems += audit.ungrounded()
            if rules is not None:
                problems += islice(self._tablebase_faults(rules, memory), MAX_PROBLEMS)
            if rules is not None and audit.has_evidence:
                counts_plies = self._loops and not rules.has_solver
                if not can_probe(rules):  # evidence is taken on trust, so it must have a source
                    problems.append("The store has evidence, but its game cannot be probed.")
                elif counts_plies and (uncounted := list(self._uncounted())):
                    problems += uncounted
                elif deep and not problems:
                    problems += islice(self._wrong_probes(rules, memory), MAX_PROBLEMS)
            # Only --shortest leaves distances that rest on probes, which see no tablebase.
            searchable = rules is not None and rules.identity.max_value == 1
            if deep and not problems and rules and searchable and not self._tablebases:
                problems += islice(self._wrong_distances(rules, memory), MAX_PROBLEMS)
        except (DamageError, GameError) as error:
            problems.append(str(error))
        return problems

    def _tablebase_faults(self, rules: Rules, memory: int) -> Iterator[str]:
        if self._tablebases:
            self._graph.make_room(surely=True)
            note = partial(setattr, self, "_doing")
            yield from entry_faults(self._tablebases, rules, memory, self._heartbeat, note)
        if self._audit.has_evidence:
            yield from node_faults(self._graph, self._tablebases)

    def _heartbeat(self) -> None:
        """Logs, at growing intervals, what a long check is doing."""
        if (seconds := time.monotonic() - self._began) >= self._next_report:
            self._next_report = seconds + min(seconds, MAX_REPORT_SECONDS)
            logging.getLogger(__name__).info("%.0f s  %s", seconds, self._doing)

    def _rule_breaks(self, slots: Slots) -> Iterator[str]:
        self._checked += len(slots)
        self._doing = f"checked {self._checked:,} of {self.nodes:,} nodes"
        if self._rules is not None:
            yield from rule_breaks(self._graph, self._rules, slots)

    def _uncounted(self) -> Iterator[str]:
        """With loops, evidence is a win for the mover, in a number of plies."""
        for slots, claimed in self._audit.evidence():
            wrong = (claimed.low <= 0) | (claimed.high < self._graph.extreme) | (claimed.plies <= 0)
            yield from self._audit.faults(slots[wrong], "has a bound that cannot be probed")

    @contextmanager
    def _probing(self, rules: Rules, shares: Memory) -> Iterator[Workers]:
        self._graph.make_room(surely=True)
        prober = cache(partial(prober_for, rules))
        with (
            self._graph.allowed(shares.working_set, shares.cache, self._heartbeat),
            closing(local_workers(rules, cores(), shares.table, prober)) as workers,
        ):
            yield workers

    def _wrong_distances(self, rules: Rules, memory: int) -> Iterator[str]:
        self._doing = "searching the shortest wins again"
        with self._probing(rules, Memory.divide(memory, FOR_PROBES)) as workers:
            for slots in filter(len, self._audit.probed_distances()):
                nodes, states = self._graph.nodes(slots), self._graph.states(slots)
                asked = question(nodes.low > 0, nodes.distance)
                found = workers.glance(states, asked, None, self._heartbeat).evidence
                wrong = slots[found.plies != nodes.distance]
                yield from self._audit.faults(wrong, "has a distance that a new search refutes")

    def _wrong_probes(self, rules: Rules, memory: int) -> Iterator[str]:
        """The newest nodes come first: their results shorten the searches above them."""
        self._doing = "searching the probed bounds again"
        with self._probing(rules, Memory.divide(memory, FOR_PROBES)) as workers:
            for slots, claimed in self._audit.evidence():
                refuted = self._refuted(workers, slots, claimed)
                yield from self._audit.faults(
                    refuted, "has a probed bound that a new search refutes"
                )

    def _refuted(self, workers: Workers, slots: Slots, claimed: Evidence) -> Slots:
        extreme, states = self._graph.extreme, self._graph.states(slots)
        probes: list[tuple[int, Any, Any, tuple[Array, Question, None], Probe]] = []
        claims = np.column_stack([claimed.low, claimed.high, claimed.plies]).tolist()
        for row, (low, high, plies) in enumerate(claims):
            for least, most, target in ((low, extreme, low), (-extreme, high, high + 1)):
                if (least, most) != (-extreme, extreme):
                    asked = states[row : row + 1], Question.at_least(target, plies), None
                    probes.append((row, least, most, asked, workers.probe(*asked)))
            for target in {low + 1, high} if plies == NO_END else ():
                asked = states[row : row + 1], Question.at_least(target), None
                probes.append((row, None, None, asked, workers.probe(*asked)))
        refuted = []
        for row, least, most, asked, probe in probes:
            while not probe.future.done():
                workers.wait([probe])
                self._heartbeat()
            found = (probe.future.result() or workers.glance(*asked, self._heartbeat)).evidence
            if least is None:  # neither player is to be able to force it
                if not found.low[0] < asked[1].beta <= found.high[0]:
                    refuted.append(row)
            elif found.low[0] < least or found.high[0] > most:
                refuted.append(row)
        return slots[refuted]
