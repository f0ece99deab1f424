"""The half of a `Store` that only reads: it takes no lock, and sees whole batches."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ..db import lifecycle
from ..db.database import Database
from ..db.location import Location
from ..db.snapshots import Snapshots
from ..errors import InputError
from ..limits import memory_bytes, seconds, whole
from ..rules import registry
from ..rules.clock import Clocked
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..tablebase.entries import Entries, Selection, entries, look_up, required
from ..tablebase.reading import Tablebases
from ..tools.stores import Opened, stored_game
from ..values import Asked
from . import describing, move_names, parsing, status
from .answers import Answers, state_of
from .clocks import against_the_clock
from .findings import Findings
from .keys import Key, key_array, key_from_hex, unsigned_key
from .line import best_line
from .notebook import drawable
from .parsing import Answered, Given, Positions
from .results import (
    Line,
    LoggedBatch,
    Move,
    Position,
    ProgressCallback,
    Status,
    Verification,
    check_callback,
)
from .rows import Rows

if TYPE_CHECKING:
    from .thinking import Thinker


def _seconds_to_think(think: float | str | None, progress: ProgressCallback | None) -> float:
    check_callback(progress)
    return 0 if think is None else seconds(think)


class Reader(Opened):
    def __init__(
        self, location: Location, game: object, *, may_be_new: bool, same_rules: bool
    ) -> None:
        self._location, self._same_rules = location, same_rules
        self._closed = False
        self._record = lifecycle.peek(location)
        self._snapshots = Snapshots(location, self._record)
        if self._record is not None:
            self._identity = Identity.decode(self._record, location.label)
            if game is not None:
                self._game = stored_game(location, self._identity, game, same_rules=same_rules)
        elif game is None or not may_be_new:
            raise location.missing()
        else:
            self._game = registry.for_new_store(game)
            self._identity = self._game.identity
        self._findings = Findings(self._identity)

    def close(self) -> None:
        self._closed = True
        self._snapshots.close()
        if "_thinker" in vars(self):
            self._thinker.close()

    def __repr__(self) -> str:
        state = ", closed" if self._closed else ""
        return f"<negastore.Store {self._location.label!r}: {self._identity}{state}>"

    def _place(self) -> Location:
        self._check_readable()
        return self._location

    def get(self, key: Key) -> Position | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Iterable[Key]) -> list[Position | None]:
        """For each key in order, its position, or None if it is not stored."""
        wanted = key_array(keys, signed=True)
        with self._snapshot() as database:
            return self._answers.by_key(database, wanted)

    def query(
        self,
        position: Given = None,
        *,
        key: Key | str | None = None,
        think: float | str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Position:
        """What is known about a position, by default the start; or about a key, also in hex.

        What the store lacks is worked out in memory, for up to `think`, and is not stored.
        `progress` is shown that work, and ends it by returning False. With a `think` of 0, the
        answer has what earlier thinking found.
        """
        think_about = self._thinking(think, progress)
        return self._clocked([think_about(self._stored(position, key))])[0]

    def choose(
        self, position: Given = None, *, think: float | str = 5,
        progress: ProgressCallback | None = None,
    ) -> Position:  # fmt: skip
        """Like `query`, but it ends once it has a `best_move` to play, which may be a guess.

        The move hurries in a won position, and resists in a lost one.
        """
        check_callback(progress)
        chosen = self._thinker.choose(self._stored(position, None), seconds(think), progress)
        return self._clocked([drawable(chosen, self._rules)])[0]

    def _thinking(
        self, think: float | str | None, progress: ProgressCallback | None
    ) -> Callable[[Position], Position]:
        allowed = _seconds_to_think(think, progress)
        if think is None:
            return lambda known: known
        if allowed == 0:
            return lambda known: drawable(self._findings.recall(known), self._game.rules)
        thinker = self._thinker
        return lambda known: drawable(thinker.position(known, allowed, progress), self._rules)

    def _stored(self, position: Given, key: Key | str | None) -> Position:
        if key is None:
            return self._answer([self._ask(position)])[0]
        if position is not None:
            raise InputError("Give a position or a key, not both.")
        number = key_from_hex(key) if isinstance(key, str) else unsigned_key(key)
        if self._game.rules is None:
            return self.get(number) or self._answers.unknown(number)
        with self._snapshot() as database:
            state = state_of(database, number)
        if state is None:
            return self._answers.unknown(number)
        return self._answer([Asked(self._rules.format(state), state)])[0]

    def query_many(
        self, positions: Positions, *, think: float | str | None = None, keep_going: bool = False
    ) -> Answered:
        """Query positions in one snapshot. A `Path` is a file of them.

        With `keep_going`, a row that is no position gets a `BadRow`, and raises no error.
        """
        think_about = self._thinking(think, None)
        rows = parsing.many(self._rules, positions, keep_going=keep_going)
        return parsing.answered(
            rows, lambda asked: self._clocked([*map(think_about, self._answer(asked))])
        )

    def entries(
        self, *, value: int | None = None, distance: int | None = None
    ) -> Iterator[Entries]:
        """The entries of the tablebases, in chunks: all, or those with a value or a distance."""
        return entries(self._tablebases, self._rules, Selection.of(value, distance))

    def lookup(self, positions: Positions) -> Entries:
        """What the tablebases say of positions, in order, without their moves."""
        asked = [row for row in parsing.many(self._rules, positions) if isinstance(row, Asked)]
        with self._tablebases() as tablebases:
            return look_up(required(tablebases), self._rules, asked)

    @contextmanager
    def _tablebases(self) -> Iterator[Tablebases | None]:
        with self._snapshot() as database:
            yield self._answers.tablebase_cache.tablebases(database)

    def line(
        self,
        position: Given = None,
        *,
        key: Key | str | None = None,
        max_time: float | str | None = None,
        think: float | str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Line:
        """Best play by both sides. Probes carry it on past a stored proof, for up to `max_time`.

        With `think`, it also goes through positions that the store has no value for.
        """
        allowed = math.inf if max_time is None else seconds(max_time)
        each, start = _seconds_to_think(think, progress), self._stored(position, key)
        if each:
            return self._thinker.line(start, self._follow, each, allowed, progress)
        return best_line(start, self._follow, self._game.rules, allowed, self._snapshot)

    def _follow(self, move: Move) -> Position:
        return self._stored(move.position, move.key if move.position is None else None)

    def describe(self, result: Position | Line) -> list[str]:
        """Sentences in the game's own terms, such as `Mate in 1: 1. Qh7#`, if it has any."""
        if not isinstance(result, Position | Line):
            raise InputError(f"describe takes a Position or a Line, not {result!r:.60}.")
        if (rules := self._game.rules) is None or not rules.has_words or result.position is None:
            return []
        if isinstance(result, Line):
            return rules.describe(describing.of_line(result))
        if result.distance is None:
            return []
        line = best_line(result, self._follow, rules, describing.LINE_SECONDS, self._snapshot)
        with self._snapshot() as database:
            return rules.describe(describing.of_position(database, result, line))

    def after(self, moves: str | Iterable[str], position: Given = None) -> str:
        """The text of the position that moves lead to, by their names: `"c3 b2"`, or a list."""
        return move_names.after(self._rules, self._ask(position), moves)

    def parse(self, position: Given = None) -> Any:
        """A position as the game's own object. A board of stones is an array of rows from the top,
        with 1 for the mover's stones and -1 for the opponent's."""
        return self._rules.as_objects(self._ask(position).state[None])[0]

    def draw(self, position: Given = None) -> str:
        """A position as lines of plain text."""
        return self._rules.draw(self._ask(position).state)

    def board(self, position: Given = None) -> dict[str, Any] | None:
        """A position as data to draw from, or None for a game that has only text."""
        return self._rules.board(self._ask(position).state)

    def status(self) -> Status:
        with self._snapshot() as database:
            return status.status(database, self._identity)

    @property
    def max_value(self) -> int | None:
        """The greatest value of the store's game, if it has one."""
        return self._identity.max_value

    @property
    def notes(self) -> list[str]:
        """What to know about how the game is stored, such as that it merges no transpositions."""
        return list(self._game.rules.notes) if self._game.rules else []

    def history(self, points: int = 200) -> list[LoggedBatch]:
        """At most so many batches, spread evenly over the log and ending with the last."""
        with self._snapshot() as database:
            return status.history(database, whole(points, "points", 1))

    def sql(self, query: str, parameters: Mapping[str, Any] | None = None) -> Rows:
        """Run one read-only query, which has `:name` for a parameter. A `state` comes as text."""
        self._check_readable()
        return Rows(self._snapshots, query, parameters, lambda: self._game.rules)

    def verify(self, *, deep: bool = False, memory: int | str | None = None) -> Verification:
        """Check every node against the rules and its children; `deep` repeats the probes too."""
        from ..verify.verifier import Verifier
        from .scratch_store import distances_afresh

        rules, room = self._rules if self._identity.has_rules else None, memory_bytes(memory)
        with self._snapshot(reusable=False) as database:
            afresh = partial(distances_afresh, database, room)
            verifier = Verifier(database, self._identity, rules, afresh)
            problems = verifier.problems(room, deep=deep)
        return Verification(
            not problems,
            verifier.nodes,
            verifier.edges,
            problems,
            verifier.trusted,
            verifier.trusts,
        )

    def export(
        self, file: str | os.PathLike[str], position: Given = None, *,
        key: Key | str | None = None, depth: int = 3, of: str = "positions",
        value: int | None = None, distance: int | None = None,
    ) -> int:  # fmt: skip
        """Write a table as `.csv` or `.parquet`, or the positions near one as `.dot`; count them.

        The table is `of` all `positions`, of a `tablebase`'s entries, or of the moves' `visits`.
        With `value` or `distance`, it has only such entries.
        """
        from ..tools import export
        from . import dot

        table, selection = export.table_of(of), Selection.of(value, distance)
        if selection != Selection() and of != "tablebase":
            raise InputError("--value and --distance choose entries. Add --of tablebase.")
        if export.format_of(file, self._location) == "dot":
            if of != "positions":
                raise InputError(f"A .dot file has positions. Write {of} as .csv or .parquet.")
            start, plies = self.query(position, key=key), whole(depth, "depth", 0)
            near = dot.around(start, self._follow, self.get_many, plies)
            return dot.write_graph(file, near)
        if position is not None or key is not None:
            raise InputError("A table has every position. Only a .dot file starts from one.")
        rules = self._rules if table.needs_rules and self._identity.has_rules else self._game.rules
        with self._snapshot() as database:
            return export.write_table(file, table, database, rules, selection)

    @cached_property
    def _game(self) -> registry.Game:
        return stored_game(self._location, self._identity, None, same_rules=self._same_rules)

    @property
    def _rules(self) -> Rules:
        return self._game.required_rules()

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._identity, self._game.rules)

    @cached_property
    def _thinker(self) -> "Thinker":
        from .thinking import Thinker

        return Thinker(self._rules, self._snapshots.snapshot, self._findings)

    def _ask(self, position: Given) -> Asked:
        return parsing.one(self._rules, position)

    def _answer(self, asked: list[Asked]) -> list[Position]:
        with self._snapshot() as database:
            return self._answers.by_position(database, asked)

    def _clocked(self, positions: list[Position]) -> list[Position]:
        if not isinstance(rules := self._game.rules, Clocked):
            return positions
        with self._snapshot() as database:
            judged = against_the_clock(database, rules, positions)
            return [drawable(position, self._rules) for position in judged]

    def _check_readable(self) -> None:
        if self._closed:
            raise InputError(f"{self._location.label} has been closed. Open it again.")

    def _snapshot(self, *, reusable: bool = True) -> AbstractContextManager[Database]:
        self._check_readable()
        return self._snapshots.snapshot(reusable=reusable)
