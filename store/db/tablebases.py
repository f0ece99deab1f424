"""The rows of tablebases: their records, blocks and censuses, and the work of building them."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..errors import Error
from . import schema
from .database import ConnectionLostError, DamageError, Database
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


class TablebaseReader:
    """A store's tablebases, to read."""

    def __init__(self, database: Callable[[], Database]) -> None:
        self._database, self._label = database, database().label

    def records(self) -> list[Record]:
        """Oldest first, whole or not."""
        rows = self._database().driver_rows(
            f"SELECT {', '.join(Record._fields)} FROM ns_tablebase ORDER BY number"
        )
        return [Record(*row) for row in rows]

    def block(self, tablebase: int, number: int) -> bytes:
        data = self._data(f"ns_block WHERE tablebase = {tablebase:d} AND number = {number:d}")
        if data is None:
            raise self.damage(f"block {number} of tablebase {tablebase} is missing")
        return data

    def census(self, tablebase: int) -> list[CensusRow]:
        rows = self._database().driver_rows(
            f"SELECT {', '.join(CensusRow._fields)} FROM ns_census "
            f"WHERE tablebase = {tablebase:d} ORDER BY number"
        )
        return [CensusRow(*row) for row in rows]

    def work(self, tablebase: int, kind: int, number: int) -> bytes:
        where = f"tablebase = {tablebase:d} AND kind = {kind:d} AND number = {number:d}"
        if (data := self._data(f"ns_work WHERE {where}")) is None:
            raise self.damage("part of an unfinished tablebase is missing")
        return data

    def _data(self, rows: str) -> bytes | None:
        return self._database().blob(f"SELECT data FROM {rows}")

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self._label} is damaged: {what}.")


class TablebaseWriter(TablebaseReader):
    """The same for the writer. What it writes lands with the next batch, and is read back only
    after that or a `flush`."""

    def __init__(self, outbox: Callable[[], Outbox]) -> None:
        super().__init__(lambda: outbox().database)
        self._outbox = outbox

    def flush(self) -> None:
        self._outbox().flush()

    def save(self, record: Record) -> None:
        self._outbox().add(partial(_save, record=record))

    def add_blocks(self, tablebase: int, first: int, blocks: list[bytes]) -> None:
        rows = [(tablebase, number, data) for number, data in enumerate(blocks, first)]
        self._outbox().add(lambda database: database.insert_blobs(schema.block, rows))

    def add_work(self, tablebase: int, kind: int, number: int, data: bytes) -> None:
        rows = [(tablebase, kind, number, data)]
        self._outbox().add(lambda database: database.insert_blobs(schema.work, rows))

    def add_census(self, tablebase: int, census: list[CensusRow]) -> None:
        rows = [
            {"tablebase": tablebase, "number": number, **row._asdict()}
            for number, row in enumerate(census)
        ]
        self._outbox().insert(schema.census, rows)

    def drop_work(self, tablebase: int) -> None:
        self._drop(schema.work, tablebase)

    def drop(self, tablebase: int) -> None:
        """All but its record."""
        for table in (schema.work, schema.block, schema.census):
            self._drop(table, tablebase)

    def _drop(self, table: sa.Table, tablebase: int) -> None:
        rows = table.delete().where(table.c.tablebase == tablebase)
        self._outbox().add(lambda database: database.execute(rows))

    def reclaim(self) -> None:
        """Give back the space of work that has been dropped. All must be committed."""
        try:
            self._database().reclaim(schema.work)
        except ConnectionLostError:
            raise
        except Error as error:
            logging.getLogger(__name__).warning(
                "The tablebase is whole, but its working space was not given back. %s", error
            )


def _save(database: Database, record: Record) -> None:
    table = schema.tablebase
    fields: dict[str, Any] = record._asdict()
    if not database.execute(table.update().where(table.c.number == record.number), fields).rowcount:
        database.execute(table.insert(), fields)
