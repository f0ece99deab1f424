"""From the text that users give to the positions that they mean."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from ..errors import InputError
from ..rules.interface import Rules
from ..text import read_positions
from ..values import Asked

Positions: TypeAlias = Iterable[str] | os.PathLike[str]


def one(rules: Rules, position: str | None) -> Asked:
    if isinstance(position, int):  # the number game's, or Connect Four's columns
        position = str(position)
    if not isinstance(position, str | None):
        raise InputError(f"A position is written as text, and {position!r} is not.")
    text = rules.start() if position is None else position
    return Asked(text, rules.parse(text))


def many(rules: Rules, positions: Positions) -> list[Asked]:
    if isinstance(positions, str):
        raise InputError("Give a list of positions, or a pathlib.Path to a file of them.")
    if isinstance(positions, os.PathLike):
        name = os.fspath(positions)
        place = f"{'Standard input' if name == '-' else name}, line"
        numbered = read_positions(positions)
        if not numbered:
            raise InputError(f"{place.removesuffix(', line')} has no positions.")
    else:
        place, numbered = "Position", list(enumerate(positions, 1))
    asked = []
    for number, text in numbered:
        try:
            asked.append(one(rules, text))
        except InputError as error:
            raise InputError(f"{place} {number}: {error}") from None
    return asked
