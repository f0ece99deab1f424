"""The rows of kept results. A block has results of one level, and a higher level took more work."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeAlias

import sqlalchemy as sa

from ..errors import StorageError
from . import schema
from .database import DamageError, Database

Lender: TypeAlias = Callable[[], AbstractContextManager[Database]]
"""Gives a store to read."""


class Block(NamedTuple):
    level: int
    number: int
    results: int
    bytes: int


class KeptBlocks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def listed(self) -> list[Block]:
        """The cheapest first, and of those the oldest."""
        query = "SELECT level, number, results, length(data) FROM ns_kept ORDER BY level, number"
        return [Block(*row) for row in self._database.driver_rows(query)]

    def read(self, block: Block) -> bytes | None:
        """None if it has gone since it was listed."""
        where = f"level = {block.level:d} AND number = {block.number:d}"
        return self._database.blob(f"SELECT data FROM ns_kept WHERE {where}")

    def write(self, level: int, number: int, results: int, data: bytes) -> Block:
        self._database.insert_blobs(schema.kept, [(level, number, results, data)])
        return Block(level, number, results, len(data))

    def drop(self, some: list[Block]) -> None:
        table = schema.kept
        one = sa.and_(table.c.level == sa.bindparam("at"), table.c.number == sa.bindparam("which"))
        if some:
            rows = [{"at": block.level, "which": block.number} for block in some]
            self._database.execute(table.delete().where(one), rows)

    def damage(self) -> StorageError:
        label = self._database.label
        return DamageError(f"{label} is damaged: a block of kept results cannot be read.")
