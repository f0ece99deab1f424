"""From the text that users give to the positions that they mean."""

import os
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, TypeAlias

from ..db.names import check_text
from ..errors import InputError
from ..limits import listed
from ..rules.interface import Rules
from ..rules.lists import list_reader
from ..text import read_text
from ..values import Asked
from .results import BadRow, Position

Given: TypeAlias = Any
"""A position's text, one of the game's own objects, or None for the start."""
Positions: TypeAlias = Iterable[Given] | os.PathLike[str]
Answered: TypeAlias = list[Position | Any]
"""With `keep_going`, a `BadRow` may stand in a position's place. Other callers need not check."""


def one(rules: Rules, position: Given) -> Asked:
    if position is None:
        position = rules.start()
    text = position if isinstance(position, str) else rules.text_of(position)
    if text is None and isinstance(position, Integral):  # a number, or moves that are digits
        text = str(position)
    if text is None:
        raise InputError(f"A position of this game is written as text, and {position!r} is not.")
    try:
        return Asked(text, rules.parse(text))
    except InputError as error:
        if text.lower().endswith(list_reader(rules).suffixes):
            raise InputError(f"{error} For a file of positions, use --positions.") from None
        raise


def many(rules: Rules, positions: Positions, *, keep_going: bool = False) -> list[Asked | BadRow]:
    """Unless it is to `keep_going`, the first bad row is an error."""
    rows: list[tuple[int, Given, str | None]]
    if isinstance(positions, os.PathLike):
        name = "Standard input" if os.fspath(positions) == "-" else os.fsdecode(positions)
        place, rows = f"{name}, line", [*list_reader(rules).read(read_text(positions))]
        if not rows:
            raise InputError(f"{name} has no positions.")
    else:
        wanted = "a list of positions, or a pathlib.Path to a file of them"
        place = "Position"
        rows = [(number, given, None) for number, given in enumerate(listed(positions, wanted), 1)]
    asked: list[Asked | BadRow] = []
    for number, given, fault in rows:
        if fault is None:
            try:
                found = one(rules, given)
                check_text(found.text, "position")
                asked.append(found)
                continue
            except InputError as error:
                heading = isinstance(positions, os.PathLike) and not asked
                fault = f"{error}{' If the line is a title, begin it with #.' * heading}"
        if not keep_going:
            cure = " With --keep-going, the other rows are answered." * (len(rows) > 1)
            raise InputError(f"{place} {number}: {fault}{cure}")
        asked.append(BadRow(str(given), f"{place} {number}: {fault}"))
    return asked


def answered(
    rows: list[Asked | BadRow], answer: Callable[[list[Asked]], Iterable[Position]]
) -> Answered:
    """Answer the good rows together, and leave the bad ones in their places."""
    asked = [row for row in rows if isinstance(row, Asked)]
    answers = iter(answer(asked) if asked else ())
    return [row if isinstance(row, BadRow) else next(answers) for row in rows]
