"""What the public API returns. Each type's `as_json` is what the command line prints."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ..errors import InputError
from ..values import INFINITY
from . import notebook

Bound: TypeAlias = int | float
"""A whole number, or an infinity."""


def bound(value: int) -> Bound:
    """A stored bound as users see it."""
    return int(value) if abs(value) < INFINITY else math.copysign(math.inf, value)


def stored_bounds(low: Bound, high: Bound) -> tuple[int, int]:
    """The inverse of `bound`."""
    return int(max(low, -INFINITY)), int(min(high, INFINITY))


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, Result):
        return value.as_json()
    if isinstance(value, list):
        return [_plain(name, item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float) and math.isinf(value):
        return None
    return f"{value:016x}" if name == "key" and value is not None else value


class Result:
    def as_json(self) -> dict[str, Any]:
        """Plain data for `json.dumps`: keys as 16 hex digits, and infinite bounds as None."""
        names = [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]
        data = {name: _plain(name, getattr(self, name)) for name in names}
        for name in ("run", "caveat", "trusts"):
            if data.get(name, True) is None:
                del data[name]
        return data


@dataclass(frozen=True)
class Run(Result):
    """What one call of a search did."""

    stopped: Literal["done", "limit", "signal"]
    """`signal` also when the progress callback ended it."""
    expanded: int
    batches: int
    seconds: float
    seconds_left: float | None = None
    """This and the `note` are those of its last `Progress`, if it was stopped."""
    note: str | None = None


@dataclass(frozen=True)
class Move(Result):
    """A legal move, with bounds and mean as the player who makes it sees them."""

    move: str
    position: str | None
    key: int
    low: Bound
    high: Bound
    final: bool
    visits: int
    mean: float | None
    distance: int | None = None
    """The plies to the end under best play, this move among them, where that is known exactly."""
    prior: float | None = None
    """An evaluator's, for this move together with those that mirror it."""
    same_player: bool = False
    """Whether the player who makes it then moves again."""


@dataclass(frozen=True)
class Position(Result):
    """What a store knows about a position, for the player to move."""

    position: str | None
    """None where there are no rules to write it with, as in an `external` store."""
    key: int
    stored: bool
    terminal: bool
    low: Bound
    """What the mover can force while ending the game."""
    high: Bound
    """What the mover gets at most, even if endless play suits them."""
    final: bool
    """Whether no further search can move the bounds."""
    value: int | None
    """Once final, the value if endless play is a draw. A `caveat` may take it away."""
    best_move: str | None
    best_by: Literal["proof", "uct"] | None
    visits: int
    mean: float | None
    moves: list[Move]
    run: Run | None = None
    distance: int | None = None
    """The plies to the end when the winner hurries and the loser delays, where that is known."""
    caveat: str | None = None
    """Says so if a rule that the bounds leave out, such as a limit on plies, may undo a win."""
    trusts: list[str] | None = None
    """`["bounds"]` if it may rest on the game's `bounds`, which a run can test but not prove."""

    def _repr_html_(self) -> str:
        return notebook.position(self)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # `get_many` reads everything at once, but puts text and moves together on first use.
            if name.startswith("_") or (finish := self.__dict__.get("_finish")) is None:
                raise AttributeError(f"'Position' object has no attribute {name!r}")
            self.__dict__.update(finish(self.key))
            self.__dict__.pop("_finish", None)
            return getattr(self, name)

        def __getstate__(self):
            return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


@dataclass(frozen=True)
class BadRow(Result):
    """With `keep_going`, the answer to a row of a list that is no position."""

    position: str
    """What the row has in place of one."""
    error: str


@dataclass(frozen=True)
class Line(Result):
    """Best play from a position."""

    position: str | None
    moves: list[Move]
    end: Literal["terminal", "loop", "unknown"]
    """The game is over, the last move repeats a position, or no best move is known."""

    def _repr_html_(self) -> str:
        return notebook.moves(self.moves, f"end: {self.end}")


@dataclass(frozen=True)
class Progress(Result):
    """A run so far. `low` and `high` are those of the root that is being worked on."""

    position: str
    low: Bound
    high: Bound
    roots_done: int
    roots: int
    nodes: int
    expanded: int
    playouts: int
    probed: int
    """Positions that probes searched in memory."""
    batches: int
    seconds: float
    bytes: int
    """The store's size."""
    note: str | None
    """For people: how far a proof has got, or what else the run is doing or waiting for."""
    phase: str | None = None
    """For programs: a few fixed words, such as `compiling`, unless it is plainly searching."""
    seconds_left: float | None = None
    """An estimate, or None if it is too early to tell."""
    entries: int = 0
    """In the store's whole tablebases."""


ProgressCallback: TypeAlias = Callable[[Progress], object]


def check_callback(progress: ProgressCallback | None) -> None:
    if not (progress is None or callable(progress)):
        raise InputError(f"progress must be a function, not {progress!r}.")


def goes_on(progress: ProgressCallback | None, seen: Progress) -> bool:
    """A callback that returns nothing has no objection."""
    answer = None if progress is None else progress(seen)
    return answer is None or bool(answer)


@dataclass(frozen=True)
class Root(Result):
    position: str
    key: int
    low: Bound
    high: Bound
    final: bool


@dataclass(frozen=True)
class Tablebase(Result):
    """One that is whole. `position` and `key` are its root's."""

    position: str
    key: int
    positions: int
    bytes: int


@dataclass(frozen=True)
class LoggedRun(Result):
    kind: str
    started_at: datetime
    stopped: str | None
    """None for a run that is still going, or that failed or was killed."""
    expanded: int
    batches: int
    seconds: float
    running: bool = dataclasses.field(default=False, kw_only=True)
    note: str | None = None
    """This and the rest are those of its `Progress`, at its last batch."""
    roots_done: int = 0
    roots: int = 0
    playouts: int = 0
    probed: int = 0
    phase: str | None = None
    seconds_left: float | None = None


@dataclass(frozen=True)
class LoggedBatch(Result):
    """A store after one batch: its size, and the bounds of the root that was being worked on."""

    number: int
    kind: str
    committed_at: datetime
    nodes: int
    key: int | None
    low: Bound
    high: Bound
    visits: int = 0


@dataclass(frozen=True)
class Status(Result):
    game: str
    max_value: int | None
    loops: bool
    format: str
    nodes: int
    edges: int
    batches: int
    bytes: int
    roots: list[Root]
    runs: list[LoggedRun]
    """The latest twenty."""
    writer: str | None
    tablebases: list[Tablebase] = dataclasses.field(default_factory=list)

    @property
    def entries(self) -> int:
        """In all the tablebases."""
        return sum(tablebase.positions for tablebase in self.tablebases)


@dataclass(frozen=True)
class Certificate(Result):
    """What `certify` wrote. If the run was stopped, `file`, `positions` and `bytes` are None."""

    file: str | None
    value: int | None
    positions: int | None
    """How many the checker visits."""
    bytes: int | None
    trusts: list[str]
    game: str
    """The plain class to check it with, as `FILE.py:Class`."""
    run: Run


@dataclass(frozen=True)
class Verification(Result):
    ok: bool
    nodes: int
    edges: int
    problems: list[str]
    """The first few that were found."""
    trusted: int
    """How many nodes have a bound that was taken on trust: from a probe, unless the check was
    `deep`, or from a caller's engine."""
    trusts: list[str] | None = None
    """As in a `Position`. Not even a `deep` check proves the game's `bounds`."""
