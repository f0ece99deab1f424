"""From the text that users give to the positions that they mean."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

from ..errors import InputError
from ..limits import listed
from ..rules.interface import Rules
from ..text import read_text
from ..values import Asked

Given: TypeAlias = Any
"""A position's text, one of the game's own objects, or None for the start."""
Positions: TypeAlias = Iterable[Given] | os.PathLike[str]

LIST_SUFFIXES = (".txt", ".csv", ".epd", ".pgn")


def one(rules: Rules, position: Given) -> Asked:
    if position is None:
        position = rules.start()
    text = position if isinstance(position, str) else rules.text_of(position)
    if text is None and isinstance(position, Integral):  # a number, or Connect Four's columns
        text = str(position)
    if text is None:
        raise InputError(f"A position of this game is written as text, and {position!r} is not.")
    try:
        return Asked(text, rules.parse(text))
    except InputError as error:
        if text.lower().endswith(LIST_SUFFIXES):
            raise InputError(f"{error} For a file of positions, use --positions.") from None
        raise


def many(rules: Rules, positions: Positions) -> list[Asked]:
    if isinstance(positions, os.PathLike):
        name = "Standard input" if os.fspath(positions) == "-" else os.fsdecode(positions)
        place, listing = f"{name}, line", read_text(positions)
        try:
            numbered = rules.read_list(listing)
        except InputError as error:
            raise InputError(f"{name}, {error}") from None
        if not numbered:
            raise InputError(f"{name} has no positions.")
    else:
        wanted = "a list of positions, or a pathlib.Path to a file of them"
        place, numbered = "Position", list(enumerate(listed(positions, wanted), 1))
    asked = []
    for number, text in numbered:
        try:
            asked.append(one(rules, text))
        except InputError as error:
            heading = isinstance(positions, os.PathLike) and not asked
            cure = " If the line is a title or a heading, begin it with #." if heading else ""
            raise InputError(f"{place} {number}: {error}{cure}") from None
    return asked
