"""An open store: all that a `Reader` does, and the calls that write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Literal, Self

from ..db.location import MEMORY, Location, Transient
from ..db.session import Session
from ..errors import FalseRulesError, InputError
from ..limits import Limits, whole
from ..search.budget import Budget
from ..search.uct import DEFAULT_EXPLORATION
from ..search.uct.leaves import Evaluator
from ..tools.opening import record_fault
from ..values import Asked
from . import asking
from .asking import Answered, Given, Positions
from .batch import Batch
from .display import drawable
from .keys import Key, checked_key
from .reader import Reader
from .results import Position, Progress, ProgressCallback, Run, bound, check_callback, goes_on

if TYPE_CHECKING:
    from ..graph.graph import Graph
    from ..search.engine import Engine, Strategy
    from .statements import Statements


def open(
    db: str | os.PathLike[str], game: object = None, *, readonly: bool = False, lazy: bool = False,
    same_rules: bool = False,
) -> "Store":  # fmt: skip
    """Open the store at a path or URL. With a `game`, create it if there is none.

    `game` is text such as `"connect4:width=6"`, or an instance of a game's class, and must match an
    existing store's. Unless `readonly`, the store is locked for writing until it is closed. With
    `lazy`, creating and locking wait for the first write, so bad input leaves nothing behind.
    `same_rules` says that the game's code was edited, but not its rules.
    The store `":memory:"` is new, and lasts until it is closed.
    """
    location = Transient() if isinstance(db, str) and db == MEMORY else Location(db)
    return Store(location, game, readonly=readonly, lazy=lazy, same_rules=same_rules)


class Store(Reader):
    """Made by `open`. Any number of threads may ask at once, but only one may write."""

    def __init__(
        self,
        location: Location,
        game: object,
        *,
        readonly: bool,
        lazy: bool,
        same_rules: bool = False,
    ) -> None:
        super().__init__(location, game, may_be_new=not readonly, same_rules=same_rules)
        self._readonly = readonly
        self._writing = False
        self._failed: Statements | None = None
        """The latest of a caller's batches, unless it is known to have landed."""
        record, extreme = self._identity.encode(), self._identity.extreme
        self._session = Session(location, record, extreme, self._record)
        if not readonly and not lazy:
            self._session.outbox()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.close()

    def close(self) -> None:
        super().close()
        for name in ("_engine", "_graph"):
            self.__dict__.pop(name, None)
        self._session.close()
        self._location.release()

    # Searching

    def solve(
        self,
        position: Given = None,
        *,
        strategy: Literal["proof", "full", "tablebase"] = "proof",
        probe_nodes: int | None = None,
        proof_nodes: int | None = None,
        shortest: bool = False,
        depth: int = 0,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Position:
        """Search until a position, by default the start, is final or a limit is reached.

        `shortest` also proves its distance, and `depth` also solves all within so many moves.
        `progress` is called several times a second, and stops the run by returning False.
        """
        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked, aim = [self._ask(position)], (strategy, probe_nodes, proof_nodes, shortest, depth)
        return self._solve(asked, aim, limits, progress)[0]

    def solve_many(
        self,
        positions: Positions,
        *,
        keep_going: bool = False,
        strategy: Literal["proof", "full", "tablebase"] = "proof",
        probe_nodes: int | None = None,
        proof_nodes: int | None = None,
        shortest: bool = False,
        depth: int = 0,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Answered:
        """Solve positions in one run, whose time they share. A `Path` is a file of them.

        With `keep_going`, a row that is no position gets a `BadRow`, and raises no error.
        """
        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        rows = asking.many(self._rules, positions, keep_going=keep_going)
        aim = strategy, probe_nodes, proof_nodes, shortest, depth
        return asking.answered(rows, lambda asked: self._solve(asked, aim, limits, progress))

    def _solve(
        self, asked: list[Asked], aim: tuple[str, int | None, int | None, bool, int],
        limits: Limits, progress: ProgressCallback | None,
    ) -> list[Position]:  # fmt: skip
        from ..search import strategies

        return self._run(strategies.solving(self._rules, *aim), asked, limits, progress)

    def uct(
        self,
        position: Given = None,
        *,
        playouts: int,
        seed: int = 0,
        exploration: float = DEFAULT_EXPLORATION,
        evaluator: Evaluator | str | None = None,
        restart: bool = False,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Position:
        """Run UCT until a position has had `playouts` in all, is proven, or a limit is reached.

        An `evaluator` scores `Leaves` in place of random playouts. If it gives priors too,
        `exploration` is 1.25 by default. `restart` first drops all statistics of the store,
        unless it resumes an unfinished restart with the same position, evaluator and playouts.
        """
        from ..search import strategies

        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked = [self._ask(position)]
        chosen = strategies.uct(playouts, seed, exploration, evaluator, restart=restart)
        return self._run(chosen, asked, limits, progress)[0]

    def _run(
        self, strategy: "Strategy", asked: list[Asked], limits: Limits,
        progress: ProgressCallback | None,
    ) -> list[Position]:  # fmt: skip
        check_callback(progress)

        def watch(run: Budget) -> bool:
            text, (low, high) = asked[run.place].text, run.bounds
            phase, note = run.shown
            seen = Progress(
                text, bound(low), bound(high), run.roots_done, len(asked), run.nodes, run.expanded,
                run.playouts, run.probed, run.batches, run.seconds, run.bytes, note, phase,
            )  # fmt: skip
            return goes_on(progress, seen)

        budget = Budget(limits, self._identity.extreme, watch)
        with self._exclusively():
            try:
                stopped = self._engine.run(strategy, asked, budget)
            except FalseRulesError as fault:
                self._session.persist(partial(self._record_fault, fault))
                raise
        run = Run(stopped, budget.expanded, budget.batches, round(budget.seconds, 3))
        answers = self._clocked(self._answer(asked))
        return [drawable(replace(found, run=run), self._rules) for found in answers]

    def _record_fault(self, fault: FalseRulesError) -> None:
        record_fault(self._session.outbox().database, fault)

    # A caller's own engine

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Write to an `external` store. All of the block commits when it ends, or none of it."""
        from . import statements

        if self._identity.has_rules:
            raise InputError(
                f"batch() is for external stores, and this one holds {self._identity}."
            )
        self._check_writable()
        batch = Batch(said := statements.Statements(), self._identity.extreme)
        try:
            yield batch
        finally:
            batch._statements = None
        with self._exclusively():
            if said != self._failed:  # or else the log says whether that one landed after all
                self._failed = said
            statements.commit(self._session, self._graph, self._failed or said)
            self._failed = None

    def frontier(self, root: Key, limit: int | None = None) -> list[int]:
        """The keys of unexpanded nodes that can still change `root`, oldest first.

        It also brings `final` up to date below `root`, and is empty exactly when that is final.
        """
        from . import statements

        key, most = checked_key(root), None if limit is None else whole(limit, "limit", 1)
        with self._exclusively():
            loops = self._identity.loops
            return statements.open_leaves(self._session, self._graph, key, most, loops=loops)

    # These import Numba, so they are loaded only when they are needed.

    @cached_property
    def _graph(self) -> "Graph":
        from ..graph.graph import Graph

        identity = self._identity
        return Graph(
            self._session.outbox, identity.extreme, wary=identity.loops and identity.has_rules
        )

    @cached_property
    def _engine(self) -> "Engine":
        from ..search.engine import Engine
        from ..verify.against_rules import check_sample

        check = cache(partial(check_sample, self._graph, self._rules))  # one that passes is enough
        return Engine(self._session, self._graph, self._rules, check, same_rules=self._same_rules)

    def _check_readable(self) -> None:
        super()._check_readable()
        if self._record is None and not self._session.exists:
            self._session.outbox()

    def _check_writable(self) -> None:
        if self._closed or self._readonly:
            how = "has been closed" if self._closed else "was opened read-only"
            raise InputError(f"{self._location.label} {how}. Open it again to write to it.")
        if self._writing:
            raise InputError(
                "This store is in the middle of a run. Write to it when that has ended."
            )

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        self._check_writable()
        self._writing = True
        try:
            yield
        finally:
            self._writing = False
