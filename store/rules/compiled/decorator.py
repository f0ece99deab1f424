"""The mark on a class that is to be compiled. It changes nothing else about the class."""

from typing import TypeVar

from ...errors import InputError

Class = TypeVar("Class", bound=type)

_MARK = "_negastore_compiled"


def compiled(game: Class) -> Class:
    """Have searches run a game's class as machine code. Stores are the same with and without this.

    A class that does not compile runs as Python, with a note of the lines that are in the way.
    """
    if not isinstance(game, type):
        raise InputError(f"@negastore.compiled goes on a game's class, not on {game!r}.")
    setattr(game, _MARK, True)
    return game


def is_compiled(game: object) -> bool:
    return hasattr(game, _MARK)
