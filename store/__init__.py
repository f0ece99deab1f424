"""A persistent transposition store for two-player, zero-sum games, loops included.

This module is the whole public API. Everything else in the package may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .batch import Batch
from .errors import (
    BusyError,
    CollisionError,
    ContradictionError,
    Error,
    GameError,
    InputError,
    StorageError,
)
from .games.registry import catalog
from .games.zobrist import zobrist_table
from .reading.sql import Rows
from .results import (
    Line,
    LoggedBatch,
    LoggedRun,
    Move,
    Position,
    Progress,
    Root,
    Run,
    Status,
    Verification,
)
from .store import Store, open
from .transfer.copying import copy, upgrade
from .tsumego import FirstMove, Framing, Solution, tsumego
from .values import ONGOING

if TYPE_CHECKING:
    from .games.compiled import CompiledGame

__all__ = [
    "ONGOING",
    "Batch",
    "BusyError",
    "CollisionError",
    "CompiledGame",
    "ContradictionError",
    "Error",
    "FirstMove",
    "Framing",
    "GameError",
    "InputError",
    "Line",
    "LoggedBatch",
    "LoggedRun",
    "Move",
    "Position",
    "Progress",
    "Root",
    "Rows",
    "Run",
    "Solution",
    "Status",
    "StorageError",
    "Store",
    "Verification",
    "catalog",
    "copy",
    "open",
    "tsumego",
    "upgrade",
    "zobrist_table",
]

_LAZY = {"CompiledGame": ".games.compiled"}
"""Names whose modules import Numba, which most commands can do without."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'negastore' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name], __name__), name)
