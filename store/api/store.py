"""An open store: all of `Questions`, and the calls that write."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Literal, Self

from ..db.location import Location
from ..errors import InputError
from ..limits import Limits, whole
from ..results import Position, ProgressCallback, Run
from ..values import Asked
from . import asking
from .asking import Positions
from .batch import Batch
from .keys import Key, checked_key
from .questions import Questions

if TYPE_CHECKING:
    from ..graph.writer import Writer
    from ..search.engine import Engine

DEFAULT_EXPLORATION = 2 * math.sqrt(2)


def open(
    db: str | os.PathLike[str], game: object = None, *, readonly: bool = False, lazy: bool = False
) -> "Store":
    """Open the store at a path or URL. With a `game`, create it if there is none.

    `game` is text such as `"connect4:width=6"`, or an instance of a game's class, and must match an
    existing store's. Unless `readonly`, the store is locked for writing until it is closed. With
    `lazy`, creating and locking wait for the first write, so bad input leaves nothing behind.
    """
    return Store(Location(db), game, readonly=readonly, lazy=lazy)


class Store(Questions):
    """Made by `open`. Any number of threads may ask at once, but only one may write."""

    def __init__(self, location: Location, game: object, *, readonly: bool, lazy: bool) -> None:
        super().__init__(location, game, may_be_new=not readonly)
        self._readonly = readonly
        self._writing = False
        if not readonly and not lazy:
            self._writer.connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        super().close()
        self.__dict__.pop("_engine", None)
        if (writer := self.__dict__.pop("_writer", None)) is not None:
            writer.close()

    # Searching

    def solve(
        self,
        position: str | None = None,
        *,
        strategy: Literal["proof", "full"] = "proof",
        probe_nodes: int | None = None,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Position:
        """Search until a position, by default the start, is final or a limit is reached.

        `progress` is called several times a second, and stops the run by returning False.
        """
        limits = Limits.read(max_time, max_batches, batch_size, memory, workers, scheduler)
        return self._solve([self._ask(position)], strategy, probe_nodes, limits, progress)[0]

    def solve_many(
        self,
        positions: Positions,
        *,
        strategy: Literal["proof", "full"] = "proof",
        probe_nodes: int | None = None,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> list[Position]:
        """Solve positions in turn, in one run. A `Path` is a file that has one on each line."""
        limits = Limits.read(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked = asking.many(self._rules, positions)
        return self._solve(asked, strategy, probe_nodes, limits, progress) if asked else []

    def _solve(
        self, asked: list[Asked], strategy: str, probe_nodes: int | None, limits: Limits,
        progress: ProgressCallback | None,
    ) -> list[Position]:  # fmt: skip
        with self._exclusively():
            run = self._engine.solve(asked, strategy, probe_nodes, limits, progress)
        return self._after(run, asked)

    def uct(
        self,
        position: str | None = None,
        *,
        playouts: int,
        seed: int = 0,
        exploration: float = DEFAULT_EXPLORATION,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Position:
        """Run UCT until a position has had `playouts` in all, is proven, or a limit is reached."""
        limits = Limits.read(max_time, max_batches, batch_size, memory, workers, scheduler)
        asked = [self._ask(position)]
        with self._exclusively():
            run = self._engine.uct(asked, playouts, seed, exploration, limits, progress)
        return self._after(run, asked)[0]

    def _after(self, run: Run, asked: list[Asked]) -> list[Position]:
        return [replace(position, run=run) for position in self._answer(asked)]

    # A caller's own engine

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Write to an `external` store. All of the block commits when it ends, or none of it."""
        from ..graph import statements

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
            statements.commit(self._writer, said)

    def frontier(self, root: Key, limit: int | None = None) -> list[int]:
        """The keys of unexpanded nodes that can still change `root`, oldest first.

        It also brings `final` up to date below `root`, and is empty exactly when that is final.
        """
        from ..graph import statements

        key, most = checked_key(root), None if limit is None else whole(limit, "limit", 1)
        with self._exclusively():
            return statements.open_leaves(self._writer, key, most, loops=self._identity.loops)

    # The writer's modules import Numba, so they are loaded only when it is needed.

    @cached_property
    def _writer(self) -> "Writer":
        from ..graph.writer import Writer

        game = self._identity.encode()
        return Writer(self._location, game, self._identity.extreme, self._record)

    @cached_property
    def _engine(self) -> "Engine":
        from ..search.engine import Engine

        return Engine(self._writer, self._rules)

    def _check_readable(self) -> None:
        super()._check_readable()
        if self._record is None and not self._writer.exists:
            self._writer.connect()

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
