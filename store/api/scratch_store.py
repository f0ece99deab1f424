"""A scratch store: a small store in `:memory:`, whose solves borrow what another store knows."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from itertools import count

import numpy as np

from ..db import lookup, schema
from ..db.database import Database
from ..db.kept import Lender
from ..db.location import Transient
from ..db.snapshots import Snapshots
from ..evidence import Evidence, Source
from ..limits import Limits
from ..rules.interface import Rules
from ..search import strategies
from ..search.engine import Strategy
from ..search.expansion import store_positions
from ..search.goal import Goal
from ..search.job import Job
from ..values import ONGOING, Array, Asked, Id, Keys, distinct
from .answers import Answers
from .results import Position, ProgressCallback
from .tablebase_cache import TablebaseCache
from .writer import Writer

BLIND_PLIES = 2
"""So far below a root, positions are looked up even if no stored edge leads to them."""
MOST_EXPANDED = 200


class ScratchStore:
    def __init__(self, rules: Rules, lender: Lender, *, takes_bounds: bool = True) -> None:
        identity, self._location = rules.identity, Transient()
        self._rules, self._lender = rules, lender
        self._writer = Writer(self._location, identity, None)
        self._writer.claim()
        self._snapshots = Snapshots(self._location)
        self._answers, self._tablebase_cache = Answers(identity, rules), TablebaseCache(rules)
        self._takes_results = takes_bounds
        # With loops, a stored win may go on through the very position that borrows it.
        self._takes_bounds = takes_bounds and not identity.loops
        self._borrowed: list[lookup.Row] = []

    def close(self) -> None:
        self._snapshots.close()
        self._writer.close()
        self._location.release()

    def is_outdated(self) -> bool:
        """Whether a tablebase that its nodes may rest on has gone, with the store that had it."""
        if not self._borrowed:
            return False
        with self._lender() as database:
            return lookup.tablebases(database)[: len(self._borrowed)] != self._borrowed

    def query(self, asked: list[Asked]) -> list[Position]:
        with self._snapshots.snapshot() as database:
            return self._answers.by_position(database, asked)

    def solve(
        self, goal: Goal, asked: list[Asked], limits: Limits, progress: ProgressCallback
    ) -> list[Position]:
        self._writer.compile(self._rules, asked, limits, progress)
        return self.search(strategies.solving(self._rules, goal), asked, limits, progress)

    def search(
        self, strategy: Strategy, asked: list[Asked], limits: Limits, progress: ProgressCallback
    ) -> list[Position]:
        def search(job: Job, root: Id) -> None:
            if self._takes_results:
                job.keeper.recall.lender = self._lender
            with self._lender() as database:
                if tablebases := self._tablebase_cache.tablebases(database):
                    job.lookup.tablebases = tablebases
                    self._borrowed = lookup.tablebases(database)
                    job.lookup.solve(root)
                if self._takes_bounds and not job.graph.node(root).solved:
                    _borrow_bounds(job, root, database)
                if tablebases:  # their blocks are read as they are needed
                    return strategy.search(job, root)
            return strategy.search(job, root)

        self._writer.run(self._rules, strategy._replace(search=search), asked, limits, progress)
        return self.query(asked)


def distances_afresh(
    database: Database, memory: int, rules: Rules, states: Array, tick: Callable[[], None]
) -> list[int | None]:
    """What new solves find, with nothing but the store's tablebases to go on."""
    asked = [Asked(rules.format(state), state) for state in states]
    goal, limits = Goal(proof_nodes=0, shortest=True), Limits(memory=memory)
    with closing(ScratchStore(rules, lambda: nullcontext(database), takes_bounds=False)) as scratch:
        found = scratch.solve(goal, asked, limits, lambda _: tick())
    return [position.distance for position in found]


def _borrow_bounds(job: Job, root: Id, database: Database) -> None:
    """Go breadth first through the open positions below a root, and take what is stored of them."""
    graph, rules = job.graph, job.rules
    keys, states = rules.identify(graph.states(graph.load(root)))
    _take(job, _stored(database, keys))
    seen = keys
    for ply in count(1):
        job.budget.check()
        graph.make_room()
        legal = rules.expand(states)
        nodes = _stored(database, distinct(legal.keys))
        parents = distinct(
            np.repeat(np.arange(len(keys)), legal.counts)[np.isin(legal.keys, _take(job, nodes))]
        )
        if len(parents):
            job.expand(store_positions(graph, rules, keys[parents], states[parents]), is_work=False)

        keys, firsts = np.unique(legal.keys, return_index=True)
        states = legal.states[firsts]
        goes_on = np.isin(keys, nodes["key"][nodes["kind"] == schema.EXPANDED]) | (
            ply < BLIND_PLIES
        )
        goes_on &= ~np.isin(keys, np.append(seen, nodes["key"][nodes["low"] == nodes["high"]]))
        rows = np.flatnonzero(goes_on & (rules.values(states) == ONGOING))
        if len(rows := rows[: MOST_EXPANDED - len(seen)]) == 0:
            return
        keys, states = keys[rows], states[rows]
        seen = np.append(seen, keys)


def _stored(database: Database, keys: Keys) -> dict[str, Array]:
    return database.select(schema.node, "key", keys, "key", "state", "low", "high", "kind")


def _take(job: Job, nodes: dict[str, Array]) -> Keys:
    """Make evidence of the bounds that say anything, and return their keys."""
    graph = job.graph
    says = (nodes["low"] > -graph.extreme) | (nodes["high"] < graph.extreme)
    keys, states, low, high = (nodes[name][says] for name in ("key", "state", "low", "high"))
    if len(keys):
        slots = store_positions(graph, job.rules, keys, states)
        own = graph.nodes(slots)
        job.trusts_bounds = job.rules.has_bounds
        source = Source.BOUNDS if job.trusts_bounds else Source.PROBE
        news = (low > own.low) | (high < own.high)
        graph.tighten(slots[news], Evidence(source, low[news], high[news]))
    return keys
