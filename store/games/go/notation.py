"""Go's text: GTP coordinates, boards written on one line, and diagrams."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...rules.interface import Kernel
from ...rules.kernels.game import CompiledGame
from ...values import Array

LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
EMPTY, COLOURS = ".", "xo"
PASS = "pass"


def column_name(column: int) -> str:
    """A to Z without I, and then AA, AB and so on."""
    high, low = divmod(column, len(LETTERS))
    return (LETTERS[high - 1] if high else "") + LETTERS[low]


def point_name(column: int, row: int, height: int) -> str:
    """The GTP name of a point whose row is counted from the top."""
    return f"{column_name(column)}{height - row}"


class Written(NamedTuple):
    """A position's text, taken apart."""

    rows: list[str] | None
    """From the top, or None where the moves begin at the game's start."""
    white_moves: bool
    details: dict[str, str]
    moves: list[str]


def split_text(text: str, width: int, height: int, details: Collection[str]) -> Written:
    """Read `[ROWS MOVER [NAME=VALUE ...]] [MOVE ...]`, where `details` are the names allowed."""
    tokens = text.replace(",", " ").split()
    if not tokens or not re.fullmatch(r"[.xo]+|.*/.*", tokens[0].lower()):
        return Written(None, False, {}, _moves(tokens))
    rows = tokens[0].lower().split("/")
    if len(rows) != height or not all(re.fullmatch(f"[.xo]{{{width}}}", row) for row in rows):
        raise InputError(
            f"A board here has {height} rows of {width} points, each '.', 'x' or 'o', with '/' "
            f"between the rows, and {tokens[0]!r} does not."
        )
    if len(tokens) < 2 or tokens[1].lower() not in ("x", "o"):
        raise InputError("After the board, name the player to move: x for Black or o for White.")
    given: dict[str, str] = {}
    rest = tokens[2:]
    while rest and "=" in rest[0]:
        name, _, value = rest.pop(0).partition("=")
        if name not in details or name in given:
            raise InputError(
                f"{name!r} is unknown or repeated. A board can be followed by one each of: "
                f"{', '.join(f'{detail}=' for detail in details)}."
            )
        given[name] = value
    return Written(rows, tokens[1].lower() == "o", given, _moves(rest))


def _moves(words: list[str]) -> list[str]:
    """Points may be written without spaces, as in `B2C3`."""
    return re.sub(r"(?<=[0-9])(?=[A-Za-z])", " ", " ".join(words)).split()


def join_text(rows: list[str], mover: str, details: dict[str, Any]) -> str:
    """What `split_text` reads. Details that are false or 0 are left out."""
    given = [f"{name}={value}" for name, value in details.items() if value]
    return " ".join(["/".join(rows), mover, *given])


def chosen(details: dict[str, str], name: str, choices: Sequence[str]) -> int:
    """Which of the choices a detail names. The first is the default."""
    value = details.get(name, choices[0])
    if value not in choices:
        raise InputError(f"{name}= takes one of {', '.join(choices)}, not {value!r}.")
    return choices.index(value)


class OnGoBoard(CompiledGame):
    """A game whose pictures show some `columns` and `rows` of a board. Rows count from the top."""

    width: int
    height: int
    columns: range
    rows: range
    names: dict[int, str]
    every_move: Kernel
    """Like `moves`, and leaves none out."""

    def move_name(self, move: int) -> str:
        return self.names[move]

    def after(self, text: str, move: int, child: Array) -> str:
        return f"{text.strip()} {self.names[move]}".strip()

    def legal(self, state: Array) -> list[int]:
        out = np.empty(self.max_moves, np.int32)
        return [int(move) for move in out[: self.every_move(self.params, state, out)]]

    def played(self, state: Array, move: int) -> Array:
        child = np.empty_like(state)
        self.play(self.params, state, move, child)
        return child

    def _labels(self) -> tuple[list[str], list[str]]:
        return [column_name(x) for x in self.columns], [str(self.height - y) for y in self.rows]

    def _diagram(self, picture: list[str], caption: str) -> str:
        """Rows of one character a point, with their labels, under the columns' names."""
        columns, labels = self._labels()
        cell, margin = max(map(len, columns)), max(map(len, labels))
        lines = [
            " ".join([label.rjust(margin), *(point.rjust(cell) for point in points)]).rstrip()
            for label, points in [("", columns), *zip(labels, picture, strict=True)]
        ]
        return "\n".join([*lines, caption])

    def _board(self, picture: list[str], to_play: str) -> dict[str, Any]:
        (columns, labels), moves = self._labels(), set(self.names.values())
        edges = {
            "top": 0 in self.rows,
            "right": self.width - 1 in self.columns,
            "bottom": self.height - 1 in self.rows,
            "left": 0 in self.columns,
        }
        return {
            "kind": "go",
            "rows": picture,
            "points": [[x + y if x + y in moves else None for x in columns] for y in labels],
            "to_play": to_play,
            "columns": columns,
            "row_labels": labels,
            "edges": [edge for edge, shown in edges.items() if shown],
        }
