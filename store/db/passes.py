"""The pass for finality that is under way in a store, if any."""

from typing import NamedTuple

import sqlalchemy as sa

from . import schema
from .database import Database, replacing


class PassRecord(NamedTuple):
    root: int
    size: int
    phase: int
    everywhere: bool


def stored(database: Database) -> PassRecord | None:
    rows = database.fetch(sa.select(schema.finality_pass))
    return PassRecord(*rows[0]) if rows else None


def save(database: Database, record: PassRecord) -> None:
    database.execute(schema.finality_pass.delete())
    database.execute(schema.finality_pass.insert(), record._asdict())


def publish(database: Database) -> None:
    """Make the marks whose `top` is set into their nodes' reach."""
    database.execute(
        "INSERT INTO ns_reach (id, hold, low_reach, high_reach) "
        "SELECT id, hold, low, high FROM ns_scratch WHERE top = 1"
        + replacing(schema.reach, schema.reach.c.keys())
    )


def forget(database: Database) -> None:
    database.execute(schema.finality_pass.delete())
    database.execute(schema.scratch.delete())
