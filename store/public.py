"""The public API: all that `import negastore` gives."""

from .api.batch import Batch
from .api.results import (
    BadRow,
    Certificate,
    Line,
    LoggedBatch,
    LoggedRun,
    Move,
    Position,
    Progress,
    Root,
    Run,
    Status,
    Tablebase,
    Verification,
)
from .api.rows import Rows
from .api.store import Store, open
from .errors import (
    BusyError,
    CollisionError,
    ContradictionError,
    Error,
    GameError,
    InputError,
    StorageError,
)
from .go_problems import FirstMove, Framing, Solution, tsumego
from .proof.certificate.file import checker
from .rules.compiled.decorator import compiled
from .rules.kernels.game import CompiledGame
from .rules.listing import catalog
from .rules.zobrist import zobrist_table
from .search.uct.leaves import Leaves
from .tablebase.entries import Entries
from .tools.copying import copy, upgrade
from .tools.merge import merge
from .values import ONGOING

__all__ = [
    "ONGOING",
    "BadRow",
    "Batch",
    "BusyError",
    "Certificate",
    "CollisionError",
    "CompiledGame",
    "ContradictionError",
    "Entries",
    "Error",
    "FirstMove",
    "Framing",
    "GameError",
    "InputError",
    "Leaves",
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
    "Tablebase",
    "Verification",
    "catalog",
    "checker",
    "compiled",
    "copy",
    "merge",
    "open",
    "tsumego",
    "upgrade",
    "zobrist_table",
]
