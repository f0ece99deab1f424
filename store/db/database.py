"""One connection to a store's database, and what SQLite and PostgreSQL must both do with it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

import numpy as np
import sqlalchemy as sa

from ..errors import Error, StorageError
from ..values import Array, states_from_bytes

Columns: TypeAlias = Mapping[str, Array]
"""Rows, as an array for each column. Keys are unsigned, and `state` has a row of words a node."""

Parameters: TypeAlias = dict[str, int | float | str | bytes | None]
"""For a user's query, which has `:name` in place of each."""

KEY_COLUMNS = {"key", "best_key"}

MOST_PARAMETERS = 10_000
"""In one statement. Stock SQLite allows 32,766, and PostgreSQL 65,535."""

DTYPES: dict[type, str] = {
    sa.BigInteger: "i8",
    sa.Integer: "i4",
    sa.SmallInteger: "i2",
    sa.Boolean: "?",
    sa.Double: "f8",
    sa.LargeBinary: "O",
}


class ConnectionLostError(StorageError):
    """The server went away. A commit that was under way may or may not have landed."""


class DamageError(StorageError):
    """The database holds something that no release writes."""


class DuplicateError(StorageError):
    """A row with that key exists already."""


def signed(values: Array) -> Array:
    """Neither database has unsigned integers, so a key is stored as its two's complement."""
    return values.view(np.int64) if values.dtype == np.uint64 else values


class Database(ABC):
    """Transactions are explicit: outside `begin` and `commit`, each statement stands alone."""

    def __init__(self, label: str, engine: sa.Engine) -> None:
        self.label = label
        """Names the store in messages, without any password."""
        self.in_transaction = False
        with self.statement():
            self.connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self.driver: Any = self.connection.connection.driver_connection

    @contextmanager
    def statement(self) -> Iterator[None]:
        """Surrounds every use of the driver, and turns its errors into negastore's."""
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            translated = self.translate(cause or error)
            if translated is None:
                raise
            raise translated from None

    def execute(self, statement: sa.Executable | str, rows: Any = None) -> Any:
        with self.statement():
            if isinstance(statement, str):
                return self.connection.exec_driver_sql(statement, rows)
            return self.connection.execute(statement, rows)

    def fetch(self, statement: sa.Executable | str, parameters: Any = None) -> list[Any]:
        with self.statement():
            return list(self.execute(statement, parameters))

    def scalar(self, statement: sa.Executable | str, parameters: Any = None) -> Any:
        rows = self.fetch(statement, parameters)
        return rows[0][0] if rows else None

    def begin(self, *, write: bool) -> None:
        self.execute(self.begin_statement(write))
        self.in_transaction = True

    def end(self, how: Literal["COMMIT", "ROLLBACK"]) -> None:
        if how == "COMMIT":
            self.execute(how)
        else:
            with self.statement():
                self.driver.rollback()

    def commit(self) -> None:
        self.check_lock()
        self.end("COMMIT")
        self.in_transaction = False

    def rollback(self) -> bool:
        """End any transaction, and say whether the connection can be used again. Never fails."""
        self.in_transaction = False
        try:
            self.end("ROLLBACK")
        except Error:  # a transaction that cannot be rolled back has ended already
            return False
        # SQLAlchemy gives up a connection on which Ctrl-C has cut a statement short.
        return not self.connection.invalidated

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        try:
            self.begin(write=write)
            yield
            if write:
                self.commit()
        finally:
            self.rollback()

    def close(self) -> None:
        self.connection.invalidate()
        self.connection.close()

    def select(self, table: sa.Table, by: str, values: Array, *names: str) -> dict[str, Array]:
        """The rows whose column `by` has one of the values, in no order; all columns by default."""
        names = names or tuple(table.c.keys())
        return self._columns(table, names, self.rows_among(table.name, names, by, signed(values)))

    def scan(self, table: sa.Table, first: int, last: int) -> dict[str, Array]:
        """The rows whose primary key starts with a number in a range, in that key's order."""
        names, order = table.c.keys(), table.primary_key.columns.keys()
        rows = self.driver_rows(
            f"SELECT {', '.join(names)} FROM {table.name} "
            f"WHERE {order[0]} BETWEEN {first:d} AND {last:d} ORDER BY {', '.join(order)}"
        )
        return self._columns(table, names, rows)

    def ascending(self, table: sa.Table, name: str, least: int, count: int) -> Array:
        """The first values of an indexed column, from one on."""
        rows = self.driver_rows(
            f"SELECT {name} FROM {table.name} WHERE {name} >= {least:d} "
            f"ORDER BY {name} LIMIT {count:d}"
        )
        return self._columns(table, [name], rows)[name]

    def _columns(self, table: sa.Table, names: Sequence[str], rows: list[Any]) -> dict[str, Array]:
        try:
            records = np.array(rows, [(name, dtype_of(table.c[name])) for name in names])
            columns = {name: records[name] for name in names}
            if "state" in columns:
                columns["state"] = states_from_bytes(columns["state"].tolist())
        except (TypeError, ValueError, OverflowError) as error:
            raise DamageError(f"{self.label} is damaged: {table.name} holds {error}.") from None
        for name in KEY_COLUMNS & columns.keys():
            columns[name] = columns[name].astype(np.uint64)
        return columns

    def driver_rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.statement():
            rows: list[Any] = self.driver.execute(sql, parameters).fetchall()
        return rows

    def blob(self, sql: str) -> bytes | None:
        """The one value that a query gives, which is large."""
        rows = self.driver_rows(sql)
        return rows[0][0] if rows else None

    @abstractmethod
    def insert_blobs(self, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
        """Insert whole rows whose last column is large."""

    @abstractmethod
    def translate(self, error: BaseException) -> BaseException | None:
        """What to raise in place of a driver's error, or None if it is not one."""

    @abstractmethod
    def begin_statement(self, write: bool) -> str: ...

    @abstractmethod
    def table_names(self) -> set[str]: ...

    @abstractmethod
    def rows_among(self, table: str, names: Sequence[str], by: str, values: Array) -> list[Any]:
        """Rows of a table or view as the driver gives them, each once."""

    @abstractmethod
    def insert(self, table: sa.Table, columns: Columns) -> None: ...

    @abstractmethod
    def upsert(self, table: sa.Table, columns: Columns) -> None:
        """Insert rows, in place of any with the same primary key."""

    @abstractmethod
    def update(self, table: sa.Table, columns: Columns) -> None:
        """Set the other columns of the rows that have these values of `id`."""

    @abstractmethod
    def ask(self, sql: str, parameters: Parameters) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """Run a user's query so that it cannot write. The connection is of no use afterwards."""

    @abstractmethod
    def size(self) -> int:
        """The store's bytes."""

    @abstractmethod
    def lock(self) -> None:
        """Become the one writer until this connection closes, or raise `BusyError`."""

    @abstractmethod
    def holder(self) -> str | None:
        """The process and host that hold the lock, if any does."""

    def prepare(self) -> None:  # noqa: B027
        """Make the place where a new store's tables go. Runs first in their transaction."""

    def check_lock(self) -> None:  # noqa: B027
        """Raise if the lock has been lost while the connection lives."""

    def set_cache(self, size: int) -> None:  # noqa: B027
        """Limit the bytes of this process that cache the database."""

    def tidy(self) -> None:  # noqa: B027
        """Do the upkeep that follows a batch. Never fails, since the batch has landed."""

    def rest(self) -> None:  # noqa: B027
        """The writer has nothing uncommitted, and may now be idle for long."""

    def share(self) -> None:  # noqa: B027
        """Let readers in beside the writer."""

    def disown(self) -> None:  # noqa: B027
        """Creating the store has failed, so closing is to remove any file that was made for it."""

    @abstractmethod
    def incarnation(self) -> object:
        """Something that differs once the store has been deleted, or made again under its name."""

    def outdated(self) -> bool:
        """Whether a writer may have changed the store in a way that this reader cannot follow."""
        return False

    def structural_faults(self) -> list[str]:
        """Damage below the level of rows, where the database can look for it."""
        return []


def dtype_of(column: sa.Column[Any]) -> str:
    return DTYPES[type(column.type)]


def replacing(table: sa.Table, names: Sequence[str]) -> str:
    """The clause that turns an insert into an upsert."""
    keys = table.primary_key.columns.keys()
    changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    return f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}"


SLICE_BYTES = 1 << 20


def slices(columns: Columns, rows: int) -> Iterator[dict[str, Array]]:
    """The same rows, so many at a time, which bounds the memory that their encoding takes."""
    if "state" in columns:
        rows = min(rows, max(SLICE_BYTES // max(columns["state"][:1].nbytes, 1), 1))
    for start in range(0, len(next(iter(columns.values()))), rows):
        part = {name: array[start : start + rows] for name, array in columns.items()}
        yield part | {name: signed(part[name]) for name in KEY_COLUMNS & part.keys()}
