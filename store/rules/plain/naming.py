"""The names of a plain class's moves."""

import enum
import functools
import re
from typing import Any

from .bulk import BulkPacker
from .memos import Memos
from .packing import Packer, UnsupportedError


def default_name(move: Any) -> str:
    if isinstance(move, enum.Enum):
        return str(move.name)
    if isinstance(move, set | frozenset):
        return f"{{{', '.join(sorted(map(default_name, move), key=natural_order))}}}"
    if isinstance(move, tuple | list):
        return f"({', '.join(map(default_name, move))})"
    name = str(move)
    if " object at 0x" in name:
        raise TypeError(f"A move of type {type(move).__name__} has no name. Add move_name(move).")
    return name


def any_name(move: Any) -> str:
    """One that does not hang on the game's `move_name`."""
    try:
        return default_name(move)
    except TypeError:
        return repr(move)


def default_names(moves: list[Any], packer: Packer, memos: Memos) -> list[str]:
    try:
        packings = BulkPacker(packer, memos, for_names=True).pack(moves)
    except UnsupportedError:
        return list(map(default_name, moves))
    names = memos.get("names")
    for packing, move in dict(zip(packings, moves, strict=True)).items():
        if packing not in names:
            name = names[packing] = default_name(move)
            memos.charge(1, len(packing) + len(name))
    return list(map(names.__getitem__, packings))


def is_name(name: object) -> bool:
    return isinstance(name, str) and name != "" and name.isprintable()


@functools.lru_cache(maxsize=2**16)
def natural_order(name: str) -> tuple[str, str]:
    """Puts a2 before a10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
