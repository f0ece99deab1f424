"""The table that names moves."""

from collections.abc import Callable, Sequence

import numpy as np
import sqlalchemy as sa

from ..errors import InputError
from ..values import Array
from . import schema
from .outbox import Outbox

_table = schema.move_name


def check_text(text: str, what: str) -> str:
    """PostgreSQL cannot hold a NUL, and neither database half a surrogate pair."""
    if "\0" in text or (not text.isascii() and any("\ud800" <= c <= "\udfff" for c in text)):
        raise InputError(f"The {what} {text!r} has a character that a database cannot hold.")
    return text


class MoveNames:
    """All of the table, read at first use. New names join the outbox's next transaction."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._numbers: dict[str, int] = {}
        self._names: dict[int, str] | None = None
        self._new: list[dict[str, object]] = []

    @property
    def names(self) -> dict[int, str]:
        if self._names is None:
            rows = self._outbox.database.fetch(sa.select(_table))
            self._names = {row.move: row.name for row in rows}
            self._numbers = {row.name: row.move for row in rows}
        return self._names

    def _add(self, move: int, name: str) -> None:
        self._new.append({"move": move, "name": check_text(name, "move")})
        self.names[move] = name
        self._numbers[name] = move

    def learn(self, moves: Array, name_of: Callable[[int], str]) -> None:
        """Make sure that moves which a game numbers itself have their names."""
        for move in sorted(set(moves.tolist()).difference(self.names)):
            self._add(move, name_of(move))

    def number(self, names: Sequence[str], *, add: bool = True) -> Array:
        """The numbers of moves that are known by name. New ones get the next free ones, or -1."""
        known = self.names
        for name in names:
            if add and name not in self._numbers:
                self._add(len(known), name)
        return np.array([self._numbers.get(name, -1) for name in names], np.int32)

    def save(self) -> None:
        self._outbox.insert(_table, self._new)
        self._new = []
