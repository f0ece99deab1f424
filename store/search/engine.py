"""The loop that every search runs in, and what a store keeps from one run to the next."""

from collections.abc import Callable
from contextlib import closing
from functools import lru_cache, partial
from typing import NamedTuple

from ..db.names import check_text
from ..db.records import Fingerprint
from ..db.session import Session
from ..errors import ContradictionError, StoppedError, require
from ..graph.graph import Graph
from ..parallel.local import local_pool
from ..parallel.pool import Pool
from ..rules.checks import playouts
from ..rules.checks.users import is_users, recognise, sample
from ..rules.compiled.widening import widening
from ..rules.interface import Rules
from ..values import Asked, Id, stack_states
from .budget import FOR_GRAPH, FOR_TWO_TABLES, Budget, Memory, Shares, Standing, Stopped
from .compiling import reporting_compilation
from .expansion import store_positions
from .job import Job
from .kept.keeper import Keeper
from .proving.trusting import blame_bounds
from .turns import take_turns
from .workers import ProbingWorker, Workers


class Strategy(NamedTuple):
    kind: str
    search: Callable[[Job, Id], None]
    shares: Shares = FOR_GRAPH
    concludes: bool = True
    """Whether finality is worked out at a limit. UCT does so at fixed points, to be repeatable."""
    tidy: Callable[[Job], None] = lambda _: None
    """Is called after the last commit."""
    takes_turns: bool = True
    """Whether a root's search can be left for another's, and resumed at little cost."""


class Engine:
    def __init__(
        self, session: Session, graph: Graph, rules: Rules, check_nodes: Callable[[], None],
        *, same_rules: bool,
    ) -> None:  # fmt: skip
        """`check_nodes` is called before a run writes, and raises if other rules made them."""
        self._session, self._graph, self._rules = session, graph, rules
        self._same_rules, self._check_nodes = same_rules, check_nodes
        self._worker = lru_cache(1)(ProbingWorker)
        """Its table lasts from run to run."""

    def run(self, strategy: Strategy, asked: list[Asked], budget: Budget) -> Stopped:
        """Search from each position."""
        for one in asked:
            check_text(one.text, "position")
        budget.roots = len(asked)
        run = partial(self._run, strategy, asked, budget)
        return widening(self._rules, run, self._worker.cache_clear)

    def _run(self, strategy: Strategy, asked: list[Asked], budget: Budget) -> Stopped:
        memory = Memory.divide(budget.limits.memory, strategy.shares)
        tables = 2 if strategy.shares == FOR_TWO_TABLES else 1

        def give_up() -> bool:
            budget.doing("reconnecting", "reconnecting to the database")
            return budget.report()

        with reporting_compilation(budget):
            workers = Workers(self._pool(budget, memory.table, tables))
            with closing(workers), budget.deferring_interrupts():
                counts_plies = self._rules.counts_plies or tables == 2
                keeper = Keeper(self._session, workers, budget, counts_plies=counts_plies)
                parts = self._session, self._graph, self._rules, budget, workers, keeper
                job = Job(strategy.kind, *parts)
                attempt = partial(self._attempt, job, strategy, asked, memory)
                return self._session.persist(attempt, give_up)

    def _pool(self, budget: Budget, table: int, tables: int) -> Pool:
        if (address := budget.limits.scheduler) is None:
            return local_pool(self._rules, budget.limits.workers, table, self._worker)
        require("distributed", "dask")
        from ..parallel.cluster import Cluster

        return Cluster(self._worker(self._rules, table), address, tables, budget.doing)

    def _attempt(self, job: Job, strategy: Strategy, asked: list[Asked], memory: Memory) -> Stopped:
        graph, budget = self._graph, job.budget
        if budget.batches:
            job.recount()
        fingerprint = self._fingerprint(asked[0])
        with graph.allowed(memory.working_set, memory.cache, lambda: None):
            self._check_nodes()
        if budget.batches == budget.limits.max_batches:
            return "limit"
        if fingerprint is not None:
            graph.metadata.fingerprint = fingerprint
        budget.bytes = self._session.size()
        job.lookup.refresh()
        stopped: Stopped = "done"
        with graph.allowed(memory.working_set, memory.cache, job.tick):
            try:
                search = partial(_search, job, strategy, asked, self._add_roots(asked))
                take_turns(budget, search, shared=strategy.takes_turns)
            except StoppedError:
                if strategy.concludes and self._rules.identity.loops and not budget.signalled:
                    job.conclude()
                stopped = "signal" if budget.signalled else "limit"
            except ContradictionError as error:
                blame_bounds(job, error)
                raise
        job.finish(stopped)
        strategy.tidy(job)
        return stopped

    def _fingerprint(self, root: Asked) -> Fingerprint | None:
        """Refuse other rules than the store's. Gives a new record, if there is any to be made."""
        if not is_users(rules := self._rules):
            return None
        old = self._graph.metadata.fingerprint
        code = recognise(rules, *old, same_rules=self._same_rules)
        new = old._replace(code=code, playouts=playouts.extended(rules, old.playouts, root.state))
        return None if new == old else new

    def _add_roots(self, asked: list[Asked]) -> list[Id]:
        graph, ids = self._graph, []
        sample(self._rules, asked[0].state[None])  # or a slow start might commit before any check
        for first in range(0, len(asked), wave := graph.wave):
            graph.make_room()
            states = stack_states([one.state for one in asked[first : first + wave]])
            slots = store_positions(graph, self._rules, *self._rules.identify(states))
            ids += graph.nodes(slots).id.tolist()
        graph.metadata.add_roots(ids, [one.text for one in asked])
        return ids


def _search(job: Job, strategy: Strategy, asked: list[Asked], roots: list[Id], place: int) -> None:
    job.root, job.asked, job.budget.standing = roots[place], asked[place], Standing()
    job.budget.doing(None)
    job.resume()
    job.lookup.solve(job.root)
    strategy.search(job, job.root)
    job.budget.standing = Standing()
