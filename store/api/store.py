"""An open store: all that a `Reader` does, and the calls that write."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self

from ..db.location import MEMORY, Location, Transient
from ..errors import InputError
from ..limits import Limits, whole
from ..search.goal import Goal
from ..search.uct.leaves import Evaluator
from ..values import Asked
from . import parsing
from .batch import Batch
from .keys import Key, checked_key
from .notebook import drawable
from .parsing import Answered, Given, Positions
from .reader import Reader
from .results import Certificate, Position, ProgressCallback
from .writer import Writer

if TYPE_CHECKING:
    from ..graph.graph import Graph
    from ..search.engine import Strategy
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
        self._game_file = game if isinstance(game, str | os.PathLike) else None
        self._failed: Statements | None = None
        """The latest of a caller's batches, unless it is known to have landed."""
        self._writer = Writer(location, self._identity, self._record, same_rules=same_rules)
        if not readonly and not lazy:
            self._writer.claim()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.close()

    def close(self) -> None:
        super().close()
        self._writer.close()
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
        work_dir: str | os.PathLike[str] | None = None,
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
        `work_dir` is a folder for a tablebase's scratch files.
        `progress` is called several times a second, and stops the run by returning False.
        """
        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        goal = Goal(strategy, probe_nodes, proof_nodes, shortest, depth, work_dir)
        return self._solve(goal, [self._ask(position)], limits, progress)[0]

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
        work_dir: str | os.PathLike[str] | None = None,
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
        rows = parsing.many(self._rules, positions, keep_going=keep_going)
        goal = Goal(strategy, probe_nodes, proof_nodes, shortest, depth, work_dir)
        return parsing.answered(rows, lambda asked: self._solve(goal, asked, limits, progress))

    def _solve(
        self, goal: Goal, asked: list[Asked], limits: Limits, progress: ProgressCallback | None
    ) -> list[Position]:
        from ..search import strategies

        self._writer.compile(self._rules, asked, limits, progress)
        return self._run(strategies.solving(self._rules, goal), asked, limits, progress)

    def uct(
        self,
        position: Given = None,
        *,
        playouts: int,
        seed: int = 0,
        exploration: float | None = None,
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

        An `evaluator` scores `Leaves` in place of random playouts. `exploration` is 2√2 by default,
        or 1.25 if that gives priors too. `restart` first drops all statistics of the store,
        unless it resumes an unfinished restart with the same position, evaluator and playouts.
        """
        from ..search import strategies

        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked = [self._ask(position)]
        chosen = strategies.uct(playouts, seed, exploration, evaluator, restart=restart)
        return self._run(chosen, asked, limits, progress)[0]

    def certify(
        self,
        file: str | os.PathLike[str],
        position: Given = None,
        *,
        trust: Iterable[str] = (),
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Certificate:
        """Solve a position, and write a proof of its value for `checker` to check.

        `trust` may name `symmetries` and `bounds`. A run that is stopped writes no file.
        """
        from .certifying import certify

        limits = Limits(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked, inputs = self._ask(position), (self._location.path, self._game_file)
        return certify(
            self._rules, asked, file, inputs, trust,
            lambda strategy: self._run(strategy, [asked], limits, progress)[0],
        )  # fmt: skip

    def _run(
        self, strategy: "Strategy", asked: list[Asked], limits: Limits,
        progress: ProgressCallback | None,
    ) -> list[Position]:  # fmt: skip
        self._check_writable()
        run = self._writer.run(self._rules, strategy, asked, limits, progress)
        answers = self._clocked(self._answer(asked))
        return [drawable(replace(found, run=run), self._rules) for found in answers]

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
        with self._writing() as graph:
            if said != self._failed:  # or else the log says whether that one landed after all
                self._failed = said
            statements.commit(self._writer.session, graph, self._failed or said)
            self._failed = None

    def frontier(self, root: Key, limit: int | None = None) -> list[int]:
        """The keys of unexpanded nodes that can still change `root`, oldest first.

        It also brings `final` up to date below `root`, and is empty exactly when that is final.
        """
        from . import statements

        key, most = checked_key(root), None if limit is None else whole(limit, "limit", 1)
        with self._writing() as graph:
            loops = self._identity.loops
            return statements.open_leaves(self._writer.session, graph, key, most, loops=loops)

    def _check_readable(self) -> None:
        super()._check_readable()
        if not self._writer.session.exists:
            self._writer.claim()

    def _check_writable(self) -> None:
        if self._closed or self._readonly:
            how = "has been closed" if self._closed else "was opened read-only"
            raise InputError(f"{self._location.label} {how}. Open it again to write to it.")
        self._writer.check_idle()

    @contextmanager
    def _writing(self) -> Iterator["Graph"]:
        self._check_writable()
        with self._writer.exclusively():
            yield self._writer.graph
