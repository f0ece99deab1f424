"""Look-ups by key for readers. They use the public views, so that answers agree with SQL."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from ..values import Array
from . import schema
from .database import Database, signed

POSITION = (
    "key",
    "low",
    "high",
    "final",
    "value",
    "terminal",
    "expanded",
    "best_key",
    "visits",
    "mean",
)
MOVE = ("parent_key", "move", "child_key", "same_player", "visits")

Row = tuple[Any, ...]
"""Keys in rows are signed, as the database has them."""


def unsigned(key: int) -> int:
    return key & 0xFFFF_FFFF_FFFF_FFFF


def signed_keys(keys: Array) -> list[int]:
    values: list[int] = signed(keys).tolist()
    return values


def _among(database: Database, view: str, names: tuple[str, ...], keys: Any) -> list[Row]:
    wanted = signed(keys) if isinstance(keys, np.ndarray) else np.array(keys, np.int64)
    return database.rows_among(view, names, names[0], wanted) if len(wanted) else []


def positions(database: Database, keys: Array | list[int], *, states: bool) -> dict[int, Row]:
    """The columns in POSITION, and then the state if it is wanted, by signed key."""
    names = (*POSITION, "state") if states else POSITION
    return {row[0]: row for row in _among(database, "positions", names, keys)}


def moves(database: Database, keys: list[int]) -> dict[int, list[Row]]:
    """The columns in MOVE, by the parent's signed key."""
    found: dict[int, list[Row]] = {}
    for row in _among(database, "moves", MOVE, keys):
        found.setdefault(row[0], []).append(row)
    return found


def is_holding(database: Database, key: int) -> bool:
    """Whether a node's best move is the one that holds on to endless play."""
    node, limits = schema.node, schema.limits
    hold = sa.select(limits.c.hold).join(node, node.c.id == limits.c.id)
    return bool(database.scalar(hold.where(node.c.key == key, node.c.low < limits.c.high_limit)))


def roots(database: Database) -> list[Row]:
    """Position, key, low, high and final, oldest first."""
    return database.driver_rows(
        "SELECT r.position, p.key, p.low, p.high, p.final FROM ns_root r "
        "JOIN ns_node n ON n.id = r.id JOIN positions p ON p.key = n.key ORDER BY r.number"
    )


def page(database: Database, first: int, last: int) -> list[Row]:
    """The columns in POSITION and the state, for a range of ids."""
    names = ", ".join(f"p.{name}" for name in (*POSITION, "state"))
    return database.driver_rows(
        f"SELECT {names} FROM ns_node n JOIN positions p ON p.key = n.key "
        f"WHERE n.id BETWEEN {first:d} AND {last:d} ORDER BY n.id"
    )
