"""Look-ups by key for readers. Positions come from the view that the public ones select from."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from ..values import INFINITY, Array
from . import schema
from .database import Database, signed
from .stack import PENDING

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
MOVE = ("parent_key", "move", "child_key", "same_player", "visits", "prior")
CHILD = ("low", "high", "low_reach", "high_reach", "child_visits", "mean", "distance")

# The view `moves`, with each child's own columns. Joining it to `positions` would find every child
# a second time, by key, which doubles the time of a large look-up.
EDGES = f"""(
    SELECT p.key AS parent_key, m.name AS move, c.key AS child_key, e.same_player,
        coalesce(v.visits, 0) AS visits, r.prior, c.low, c.high,
        coalesce(l.low_reach, {INFINITY}) AS low_reach,
        coalesce(l.high_reach, -{INFINITY}) AS high_reach,
        coalesce(s.visits, 0) AS child_visits, s.mean,
        CASE WHEN c.kind = {schema.TERMINAL} THEN 0 ELSE d.distance END AS distance
    FROM ns_node p
    JOIN ns_edge e ON e.parent = p.id
    JOIN ns_node c ON c.id = e.child
    LEFT JOIN ns_move_name m ON m.move = e.move
    LEFT JOIN ns_edge_tally v ON v.parent = e.parent AND v.move = e.move
    LEFT JOIN ns_prior r ON r.parent = e.parent AND r.move = e.move
    LEFT JOIN ns_reach l ON l.id = c.id
    LEFT JOIN ns_distance d ON d.id = c.id
    LEFT JOIN ns_tally s ON s.id = c.id)"""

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
    """The columns in POSITION, the distance, and then the state if it is wanted, by signed key."""
    names = (*POSITION, "distance", *["state"] * states)
    return {row[0]: row for row in _among(database, "ns_position", names, keys)}


def moves(database: Database, keys: list[int]) -> dict[int, list[Row]]:
    """The columns in MOVE and CHILD, by the parent's signed key."""
    found: dict[int, list[Row]] = {}
    for row in _among(database, EDGES, (*MOVE, *CHILD), keys):
        found.setdefault(row[0], []).append(row)
    return found


def endurances(database: Database, keys: list[int]) -> dict[int, int]:
    """By unsigned key: the plies that searches for shortest wins have shown a mover to last."""
    defences = """(
        SELECT n.key, h.plies FROM ns_node n JOIN ns_horizon h ON h.id = n.id AND h.attacks = 0)"""
    rows = _among(database, defences, ("key", "plies"), np.array(keys, np.uint64))
    return {unsigned(key): plies for key, plies in rows}


def proof_steps(database: Database, keys: list[int]) -> dict[int, int | list[int]]:
    """By unsigned key, for nodes that are won or lost in a game with loops: the plies within which
    that is forced; or else the winner's best child, or all of the loser's."""
    wanted, steps = np.array(keys, np.uint64), dict[int, int | list[int]]()
    counted = """(
        SELECT n.key, v.plies FROM ns_node n JOIN ns_evidence v ON v.id = n.id
        WHERE v.plies > 0 AND (v.low > 0 OR v.high < 0))"""
    edges = """(
        SELECT p.key, c.key AS child_key
        FROM ns_node p JOIN ns_edge e ON e.parent = p.id JOIN ns_node c ON c.id = e.child)"""
    forced: dict[int, int] = dict(_among(database, counted, ("key", "plies"), wanted))
    lost: dict[int, list[int]] = {}
    names = ("key", "low", "high", "best_key", "distance")
    for key, low, high, best, distance in _among(database, "ns_position", names, wanted):
        if (plies := forced.get(key) if distance is None else distance) is not None:
            steps[unsigned(key)] = plies
        elif high < 0:
            steps[unsigned(key)] = lost[key] = []
        elif low > 0 and best is not None:
            steps[unsigned(key)] = [unsigned(best)]
    for key, child in _among(database, edges, ("key", "child_key"), list(lost)):
        lost[key].append(unsigned(child))
    return steps


def high_reach(database: Database, key: int) -> int | None:
    node, reach = schema.node, schema.reach
    found = sa.select(reach.c.high_reach).join(node, node.c.id == reach.c.id)
    least: int | None = database.scalar(found.where(node.c.key == key))
    return least


def is_inner(database: Database, key: int) -> bool:
    """Whether a node has a parent, and no run has started from it."""
    node, root, edge = schema.node, schema.root, schema.edge
    found = sa.select(node.c.id).where(
        node.c.key == key,
        sa.exists().where(edge.c.child == node.c.id),
        ~sa.exists().where(root.c.id == node.c.id),
    )
    return database.scalar(found) is not None


def is_propagating(database: Database) -> bool:
    return bool(database.driver_rows(f"SELECT 1 FROM ns_stack WHERE stack = {PENDING} LIMIT 1"))


def roots(database: Database) -> list[Row]:
    """Position, key, low, high and final, oldest first."""
    return database.driver_rows(
        "SELECT r.position, p.key, p.low, p.high, p.final FROM ns_root r "
        "JOIN ns_node n ON n.id = r.id JOIN positions p ON p.key = n.key ORDER BY r.number"
    )


def tablebases(database: Database) -> list[Row]:
    """The root's position and key, and the positions and bytes, of those that are whole."""
    return database.driver_rows(
        "SELECT r.position, n.key, t.positions, t.bytes FROM ns_tablebase t "
        "JOIN ns_root r ON r.id = t.root JOIN ns_node n ON n.id = t.root "
        "WHERE t.whole ORDER BY t.number"
    )


def page(database: Database, first: int, last: int) -> list[Row]:
    """The columns in POSITION, the distance and the state, for a range of ids."""
    names = ", ".join(f"p.{name}" for name in (*POSITION, "distance", "state"))
    return database.driver_rows(
        f"SELECT {names} FROM ns_node n JOIN positions p ON p.key = n.key "
        f"WHERE n.id BETWEEN {first:d} AND {last:d} ORDER BY n.id"
    )


def visits_page(database: Database, first: int, last: int) -> list[Row]:
    """For each edge of the visited nodes in a range of ids: the parent's key and state; the move,
    its visits and prior; whether it keeps the turn; and the child's mean."""
    return database.driver_rows(
        f"""SELECT p.key, p.state, m.name, coalesce(v.visits, 0), r.prior, e.same_player,
            (SELECT mean FROM positions WHERE key = c.key)
        FROM ns_tally t
        JOIN ns_node p ON p.id = t.id
        JOIN ns_edge e ON e.parent = t.id
        JOIN ns_node c ON c.id = e.child
        LEFT JOIN ns_move_name m ON m.move = e.move
        LEFT JOIN ns_edge_tally v ON v.parent = e.parent AND v.move = e.move
        LEFT JOIN ns_prior r ON r.parent = e.parent AND r.move = e.move
        WHERE t.id BETWEEN {first:d} AND {last:d} AND t.visits > 0 ORDER BY t.id, e.move"""
    )
