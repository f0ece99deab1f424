"""An open store: the public face of searching and asking."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, Self

from . import identities
from .batch import Batch
from .db import lifecycle
from .db.database import Database
from .db.location import Location
from .db.readers import Readers
from .errors import InputError
from .games import registry
from .games.rules import Rules
from .limits import Limits, memory_bytes, seconds, whole
from .reading import asking, overview
from .reading.asking import Positions
from .reading.keys import Key, checked_key, key_array, key_from_hex
from .reading.line import best_line
from .reading.positions import Answers, state_of
from .reading.sql import Rows
from .results import Line, LoggedBatch, Move, Position, ProgressCallback, Run, Status, Verification
from .values import Asked

if TYPE_CHECKING:
    from .graph.writer import Writer
    from .search.engine import Engine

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


class Store:
    """Made by `open`. Any number of threads may ask at once, but only one may write."""

    def __init__(self, location: Location, game: object, *, readonly: bool, lazy: bool) -> None:
        self._location = location
        self._readonly = readonly
        self._closed = False
        self._writing = False
        self._readers = Readers(location)
        self._record = lifecycle.peek(location)
        if self._record is not None:
            self._identity = identities.decode(self._record, location.label)
            if game is not None:
                self._loaded = identities.matching_rules(self._identity, game)
        elif game is None or readonly:
            raise location.missing()
        else:
            self._loaded = rules = registry.load(game)
            self._identity = rules.identity
        if not readonly and not lazy:
            self._writer.connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._readers.close()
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
        from .graph import statements

        if self._identity.name != identities.EXTERNAL:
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
        from .graph import statements

        key, most = checked_key(root), None if limit is None else whole(limit, "limit", 1)
        with self._exclusively():
            return statements.open_leaves(self._writer, key, most, loops=self._identity.loops)

    def get(self, key: Key) -> Position | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Iterable[Key]) -> list[Position | None]:
        """For each key in order, its position, or None if it is not stored."""
        wanted = key_array(keys)
        with self._snapshot() as database:
            return self._answers.by_key(database, wanted)

    # Asking

    def query(self, position: str | None = None, *, key: Key | str | None = None) -> Position:
        """What is known about a position, by default the start; or about a key, also in hex."""
        if key is None:
            return self._answer([self._ask(position)])[0]
        if position is not None:
            raise InputError("Give a position or a key, not both.")
        number = key_from_hex(key) if isinstance(key, str) else checked_key(key)
        if self._own_rules is None:
            return self.get(number) or self._answers.unknown(number)
        with self._snapshot() as database:
            state = state_of(database, number)
        if state is None:
            return self._answers.unknown(number)
        return self._answer([Asked(self._rules.format(state), state)])[0]

    def query_many(self, positions: Positions) -> list[Position]:
        """Query positions in one snapshot. A `Path` is a file that has one on each line."""
        return self._answer(asking.many(self._rules, positions))

    def line(
        self,
        position: str | None = None,
        *,
        key: Key | str | None = None,
        max_time: float | str | None = None,
    ) -> Line:
        """Best play by both sides. Probes carry it on past a stored proof, for up to `max_time`."""
        patience = math.inf if max_time is None else seconds(max_time)
        return best_line(self.query(position, key=key), self._follow, self._own_rules, patience)

    def _follow(self, move: Move) -> Position:
        return self.query(key=move.key) if move.position is None else self.query(move.position)

    def draw(self, position: str | None = None) -> str:
        """A position as lines of plain text."""
        return self._rules.draw(self._ask(position).state)

    def board(self, position: str | None = None) -> dict[str, Any] | None:
        """A position as data to draw from, or None for a game that has only text."""
        return self._rules.board(self._ask(position).state)

    def status(self) -> Status:
        with self._snapshot() as database:
            return overview.status(database, self._identity)

    @property
    def max_value(self) -> int | None:
        """The greatest value of the store's game, if it has one."""
        return self._identity.max_value

    @property
    def notes(self) -> list[str]:
        """What to know about how the game is stored, such as that it merges no transpositions."""
        return list(self._loaded.notes) if self._loaded else []

    def history(self, points: int = 200) -> list[LoggedBatch]:
        """At most so many batches, spread evenly over the log and ending with the last."""
        with self._snapshot() as database:
            return overview.history(database, whole(points, "points", 1))

    def sql(self, query: str) -> Rows:
        """Run one read-only query. Columns named `state` come as text."""
        self._check_readable()
        return Rows(self._readers, query, lambda: self._own_rules)

    def verify(self, *, deep: bool = False, memory: int | str | None = None) -> Verification:
        """Check every node against the rules and its children; `deep` repeats the probes too."""
        from .search.verify import verify

        rules = None if self._identity.name == identities.EXTERNAL else self._rules
        with self._snapshot(reusable=False) as database:
            return verify(database, self._identity, rules, memory_bytes(memory), deep=deep)

    def export(
        self, file: str | os.PathLike[str], position: str | None = None, *,
        key: Key | str | None = None, depth: int = 3,
    ) -> int:  # fmt: skip
        """Write all positions as `.csv` or `.parquet`, or those near one as `.dot`; count them."""
        from .transfer import export

        if export.format_of(file, self._location) == "dot":
            start, plies = self.query(position, key=key), whole(depth, "depth", 0)
            near = asking.around(start, self._follow, self.get_many, plies, export.MAX_DOT_NODES)
            return export.write_graph(file, near)
        if position is not None or key is not None:
            raise InputError("A table has every position. Only a .dot file starts from one.")
        with self._snapshot() as database:
            return export.write_table(file, database, self._own_rules)

    # What the above share. The writer's modules import Numba, so readers never touch them.

    @cached_property
    def _loaded(self) -> Rules | None:
        return identities.matching_rules(self._identity, None)

    @property
    def _own_rules(self) -> Rules | None:
        return None if self._identity.name == identities.EXTERNAL else self._loaded

    @property
    def _rules(self) -> Rules:
        if self._own_rules is None:
            raise identities.rules_needed(self._identity)
        return self._own_rules

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._identity, self._own_rules)

    @cached_property
    def _writer(self) -> "Writer":
        from .graph.writer import Writer

        game = identities.encode(self._identity)
        return Writer(self._location, game, self._identity.extreme, self._record)

    @cached_property
    def _engine(self) -> "Engine":
        from .search.engine import Engine

        return Engine(self._writer, self._rules)

    def _ask(self, position: str | None) -> Asked:
        return asking.one(self._rules, position)

    def _answer(self, asked: list[Asked]) -> list[Position]:
        with self._snapshot() as database:
            return self._answers.by_position(database, asked)

    def _check_readable(self) -> None:
        if self._closed:
            raise InputError(f"{self._location.label} has been closed. Open it again.")
        if self._record is None and not self._writer.exists:
            self._writer.connect()

    def _snapshot(self, *, reusable: bool = True) -> AbstractContextManager[Database]:
        self._check_readable()
        return self._readers.snapshot(reusable=reusable)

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
