"""Every error that negastore raises. A message gives the cause and, if it can, the cure."""

import importlib
from types import ModuleType


class Error(Exception):
    """The base of every negastore error."""


class InputError(Error, ValueError):
    """An argument, position, file or store that cannot be used. Nothing was changed."""


class GameError(Error):
    """A game's own code failed or broke its contract. The message shows the position."""


class FalseRulesError(GameError):
    """A game plays otherwise than it declares, so what was proved by its word may be wrong."""

    @classmethod
    def because(cls, problem: str) -> "FalseRulesError":
        return cls(f"{problem} Then use a new store: what this one holds may rest on it.")


class FalseBoundsError(FalseRulesError):
    """The same of a game's `bounds`, on which only a store that has used them can rest."""

    @classmethod
    def because(cls, problem: str) -> "FalseBoundsError":
        return cls(f"{problem} If this store has used them, then use a new one.")


class StorageError(Error):
    """The database failed. Every committed batch is kept."""


class BusyError(StorageError):
    """Another process is writing to the store."""


class CollisionError(Error):
    """Two different positions have the same key. The batch was undone."""


class ContradictionError(Error):
    """What was said contradicts what the store holds. The batch was undone."""

    def __init__(self, message: str = "", key: int | None = None) -> None:
        super().__init__(message)
        self.key = key
        """That of the node where it came to light, if it is known."""


class StoppedError(Exception):
    """Unwinds a search at a limit or a signal. It never reaches the caller."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs negastore's '{extra}' extra ({error}). "
            f"In a clone of negastore, run: pip install '.[{extra}]'"
        ) from error
