"""A plain class as probes see it: its own methods, and a key that merges symmetric positions."""

import dataclasses
import enum
import sys
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any

import numpy as np

from ...values import ONGOING, states_from_bytes
from ..interface import Objects
from .interpreter import Interpreter

SAMPLE_PLIES = 6


def objects_of(plain: Interpreter, *, exact: bool) -> Objects:
    """`exact` keys tell apart positions that compare equal, and are slower."""
    game, exact = plain.game, exact or not _is_hashable(plain.start)
    return Objects(
        game.moves, game.play, game.value, plain.same_player, plain.estimate and plain.guess,
        plain.stored if exact else _key(plain), _size, plain.unpack,
        lambda positions: states_from_bytes(list(map(plain.pack, positions))),
        plain.bounds if plain.has_bounds else None, not exact, plain.packer.classes,
    )  # fmt: skip


def _is_hashable(position: Any) -> bool:
    try:
        hash(position)
    except TypeError:  # it holds an array
        return False
    return True


def _key(plain: Interpreter) -> Callable[[Any], Hashable] | None:
    """Any image of a position plays as it does. The least hash picks one, with no need of `<`."""
    symmetries = plain.game.symmetries if plain.symmetric else None
    if symmetries is None:
        return None
    if _lists_whole_orbits(plain):
        return lambda position: min(symmetries(position), key=hash, default=position)
    return lambda position: min((position, *symmetries(position)), key=hash)


def _lists_whole_orbits(plain: Interpreter) -> bool:
    """Whether images of one position list the same images, as all symmetries or a normal form do.

    A wrong guess costs only speed.
    """

    def images(position: Any) -> set[Any]:
        return set(plain.game.symmetries(position))

    def agrees(position: Any) -> bool:
        listed = images(position)
        return all(images(image) == listed for image in islice(listed, 2))

    position = plain.start
    try:
        for ply in range(SAMPLE_PLIES):
            if plain.value(position) != ONGOING:
                break
            moves = plain.legal(position)
            position, _ = plain.play(position, moves[ply % len(moves)])
            if not agrees(position):
                return False
    except Exception:  # a search that needs these positions will report it
        return False
    return True


def _size(value: Any) -> int:
    """Parts that positions share are counted in each."""
    if isinstance(value, tuple | frozenset):
        return sys.getsizeof(value) + sum(map(_size, value))
    if isinstance(value, np.ndarray):
        return 2 * (sys.getsizeof(value) + value.nbytes)
    if (
        value is None
        or isinstance(value, bool | enum.Enum)
        or (type(value) is int and 0 <= value < 256)
    ):
        return 0
    if dataclasses.is_dataclass(value):
        return 200 + sum(_size(getattr(value, field.name)) for field in dataclasses.fields(value))
    return sys.getsizeof(value)
