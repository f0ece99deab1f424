"""Checking a whole store, trusting none of its bounds."""

from collections.abc import Iterator
from itertools import islice

from ..db import records
from ..db.database import DamageError, Database
from ..db.outbox import Outbox
from ..errors import GameError
from ..graph.graph import Graph
from ..rules.checks.users import is_users, sample
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.budget import FOR_GRAPH, Memory
from ..tablebase.reading import tablebases_in
from ..values import Slots
from .against_rules import rule_faults
from .heartbeat import Heartbeat
from .kept import KeptCheck
from .probes import Afresh, ProbeCheck
from .tablebases import entry_faults, node_faults
from .whole_graph import GraphCheck

MAX_PROBLEMS = 20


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
        self._database, self.trusted = database, 0
        self.trusts = ["bounds"] if records.rests_on_bounds(database) else None
        self._heartbeat, self._checked = Heartbeat(), 0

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
                    self._heartbeat.doing = "deriving the bounds afresh"
                    problems += check.ungrounded()
            if rules is not None:
                problems += islice(self._tablebase_faults(rules, memory), MAX_PROBLEMS)
                probes = ProbeCheck(self._graph, rules, self._tablebases, memory, self._heartbeat)
                if check.has_evidence and rules.counts_plies:
                    problems += islice(probes.uncounted(), MAX_PROBLEMS)
                if deep and not problems and check.has_evidence:
                    problems += islice(probes.bound_faults(), MAX_PROBLEMS)
                kept = KeptCheck(self._database, self._graph, rules, self._heartbeat)
                with self._graph.allowed(shares.working_set, shares.cache, self._heartbeat):
                    problems += islice(kept.local_faults(), MAX_PROBLEMS)
                if deep and not problems and kept:
                    with probes.probing() as workers:
                        problems += islice(kept.searched_faults(workers), MAX_PROBLEMS)
                # Only --shortest leaves distances that rest on probes.
                if deep and not problems and rules.identity.max_value == 1:
                    problems += islice(probes.distance_faults(self._afresh), MAX_PROBLEMS)
        except (DamageError, GameError) as error:
            problems.append(str(error))
        return problems

    def _tablebase_faults(self, rules: Rules, memory: int) -> Iterator[str]:
        if self._tablebases:
            self._graph.make_room(surely=True)
            yield from entry_faults(self._tablebases, rules, memory, self._heartbeat)
        if self._check.has_evidence:
            yield from node_faults(self._graph, self._tablebases)

    def _rule_faults(self, slots: Slots) -> Iterator[str]:
        self._checked += len(slots)
        self._heartbeat.doing = f"checked {self._checked:,} of {self.nodes:,} nodes"
        if self._rules is not None:
            yield from (found := list(rule_faults(self._graph, self._rules, slots)))
            if not found:  # or else its states may be any bytes at all
                sample(self._rules, slots, self._graph.states)
