"""The rows of tablebases: their records, blocks and censuses, and the work of building them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import schema
from .database import DamageError, Database
from .outbox import Outbox


class Record(NamedTuple):
    number: int
    root: int
    positions: int
    bytes: int
    whole: bool
    progress: str


class CensusRow(NamedTuple):
    ply: int
    low: int
    high: int
    distance: int | None
    positions: int
    state: bytes
    unfolded: int | None


class TablebaseReader:
    """A store's tablebases, to read."""

    def __init__(self, database: Callable[[], Database]) -> None:
        self._database, self.label = database, database().label

    def records(self) -> list[Record]:
        """Oldest first, whole or not."""
        rows = self._database().driver_rows(
            f"SELECT {', '.join(Record._fields)} FROM ns_tablebase ORDER BY number"
        )
        return [Record(*row) for row in rows]

    def block(self, tablebase: int, number: int) -> bytes:
        where = f"tablebase = {tablebase:d} AND number = {number:d}"
        if (data := self._database().blob(f"SELECT data FROM ns_block WHERE {where}")) is None:
            raise self.damage(f"block {number} of tablebase {tablebase} is missing")
        return data

    def census(self, tablebase: int) -> list[CensusRow]:
        rows = self._database().driver_rows(
            f"SELECT {', '.join(CensusRow._fields)} FROM ns_census "
            f"WHERE tablebase = {tablebase:d} ORDER BY number"
        )
        return [CensusRow(*row) for row in rows]

    def work(self, tablebase: int) -> list[tuple[int, bytes]]:
        """Each row's kind and data."""
        return self._database().driver_rows(
            f"SELECT kind, data FROM ns_work WHERE tablebase = {tablebase:d} ORDER BY kind, number"
        )

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self.label} is damaged: {what}.")


class TablebaseWriter(TablebaseReader):
    """The same for the writer. What it writes lands with the next batch, and is read back only
    after that or a `flush`."""

    def __init__(self, outbox: Callable[[], Outbox], path: Path | None = None) -> None:
        """`path` is that of a SQLite store."""
        super().__init__(lambda: outbox().database)
        self._outbox, self.path = outbox, path

    @property
    def commits(self) -> int:
        """How many are known to have landed."""
        return self._outbox().commits

    def settled_commits(self) -> int:
        """The same, once none is under way."""
        self._outbox().join()
        return self.commits

    def before_commit(self, action: Callable[[], None]) -> None:
        self._outbox().add(lambda _: action())

    def flush(self) -> None:
        self._outbox().flush()

    def save(self, record: Record) -> None:
        self._outbox().add(partial(_save, record=record))

    def add_blocks(self, tablebase: int, first: int, blocks: list[bytes]) -> None:
        rows = [(tablebase, number, data) for number, data in enumerate(blocks, first)]
        self._outbox().add(lambda database: database.insert_blobs(schema.block, rows))

    def put_work(self, tablebase: int, kind: int, number: int, data: bytes) -> None:
        rows, columns = [(tablebase, kind, number, data)], schema.work.c
        self._drop(schema.work, tablebase, columns.kind == kind, columns.number == number)
        self._outbox().add(lambda database: database.insert_blobs(schema.work, rows))

    def add_census(self, tablebase: int, census: list[CensusRow]) -> None:
        rows = [
            {"tablebase": tablebase, "number": number, **row._asdict()}
            for number, row in enumerate(census)
        ]
        self._outbox().insert(schema.census, rows)

    def drop_work(self, tablebase: int) -> None:
        self._drop(schema.work, tablebase)

    def drop_blocks(self, tablebase: int, *, after: int) -> None:
        self._drop(schema.block, tablebase, schema.block.c.number > after)

    def drop(self, tablebase: int) -> None:
        """All but its record."""
        for table in (schema.work, schema.block, schema.census):
            self._drop(table, tablebase)

    def _drop(self, table: sa.Table, tablebase: int, *only: sa.ColumnElement[bool]) -> None:
        rows = table.delete().where(table.c.tablebase == tablebase, *only)
        self._outbox().add(lambda database: database.execute(rows))


def _save(database: Database, record: Record) -> None:
    table = schema.tablebase
    fields: dict[str, Any] = record._asdict()
    if not database.execute(table.update().where(table.c.number == record.number), fields).rowcount:
        database.execute(table.insert(), fields)
