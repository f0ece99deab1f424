"""Checking a whole store, trusting none of its bounds."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from itertools import islice

import numpy as np

from ..db.database import DamageError, Database
from ..db.outbox import Outbox
from ..errors import GameError
from ..evidence import Evidence
from ..graph.graph import Graph
from ..limits import cores
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.agreement import rule_breaks
from ..search.budget import Memory
from ..search.probes import Question, can_probe, prober_for
from ..search.workers.threads import Workers
from ..values import Slots

MAX_PROBLEMS = 20
FIRST_REPORT_SECONDS, MAX_REPORT_SECONDS = 5.0, 300.0


class Verifier:
    """`rules` is None for a store whose caller has them."""

    def __init__(self, database: Database, identity: Identity, rules: Rules | None) -> None:
        outbox = Outbox(database)
        self._graph = Graph(lambda: outbox, identity.extreme)
        self._audit = self._graph.audit()
        self._loops, self._rules = identity.loops, rules
        self.nodes, self.edges = len(self._graph), self._audit.edges
        self._doing, self._checked = "", 0
        self._began, self._next_report = time.monotonic(), FIRST_REPORT_SECONDS

    def problems(self, memory: int, *, deep: bool) -> list[str]:
        rules, audit = self._rules, self._audit
        problems: list[str] = []
        shares = Memory.divide(memory, probes=False)
        try:
            with self._graph.allowed(shares.working_set, shares.cache, self._heartbeat):
                problems += islice(audit.local_faults(self._rule_breaks), MAX_PROBLEMS)
                # Without loops the local checks are a proof, but a user's word is not taken.
                if not problems and (self._loops or rules is None or not rules.vouched):
                    self._doing = "deriving the bounds afresh"
                    problems += audit.ungrounded()
            if rules is not None and audit.has_evidence:
                if not can_probe(rules):  # evidence is taken on trust, so it must have a source
                    problems.append("The store has evidence, but its game cannot be probed.")
                elif deep and not problems:
                    problems += islice(self._wrong_probes(rules, memory), MAX_PROBLEMS)
        except (DamageError, GameError) as error:
            problems.append(str(error))
        return problems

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

    def _wrong_probes(self, rules: Rules, memory: int) -> Iterator[str]:
        """The newest nodes come first: their results shorten the searches above them."""
        self._doing = "searching the probed bounds again"
        self._graph.make_room(surely=True)
        shares = Memory.divide(memory, probes=True)
        prober = cache(partial(prober_for, rules, shares.table))
        with (
            self._graph.allowed(shares.working_set, shares.cache, self._heartbeat),
            closing(Workers(rules, cores(), prober)) as workers,
        ):
            for slots, claimed in self._audit.evidence():
                refuted = self._refuted(workers, slots, claimed)
                yield from self._audit.faults(
                    refuted, "has a probed bound that a new search refutes"
                )

    def _refuted(self, workers: Workers, slots: Slots, claimed: Evidence) -> Slots:
        extreme, states, probes = self._graph.extreme, self._graph.states(slots), []
        for row, (low, high) in enumerate(np.column_stack([claimed.low, claimed.high]).tolist()):
            for least, most, target in ((low, extreme, low), (-extreme, high, high + 1)):
                if (least, most) != (-extreme, extreme):
                    probe = workers.probe(states[row : row + 1], Question.at_least(target), None)
                    probes.append((row, least, most, probe))
        refuted = []
        for row, least, most, probe in probes:
            found = probe.wait(self._heartbeat).evidence
            if found.low[0] < least or found.high[0] > most:
                refuted.append(row)
        return slots[refuted]
