"""A store in a SQLite file."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ..errors import BusyError, Error, InputError, StorageError
from ..values import Array, distinct, states_to_bytes
from .database import Columns, DamageError, Database, DuplicateError, Parameters, replacing, slices
from .sqlite_lock import FileLock, remove, uri
from .sqlite_machine import MachineLock

ROWS_A_STATEMENT = 500
"""Half the time of a row a statement, and far below the 32,766 parameters of stock builds."""

PAGE_BYTES = 8192
"""For new stores. A batch rewrites most of the index of keys, at a cost for each page."""

BUSY_MILLISECONDS = 30_000
CHECKPOINT_BYTES = 4 << 20
"""The WAL is moved into the file once it is larger than this, and cut back to this size."""
READER_WAIT_MILLISECONDS = 200
READER_WAIT_INTERVAL = 2.0
STEPS_A_SIGNAL = 100_000
"""Of SQLite's virtual machine."""

READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}


class SqliteDatabase(Database):
    """With no path, a temporary database that vanishes with its connection or its process."""

    def __init__(
        self, label: str, path: Path | None, *, write: bool, create: bool = False,
        durable: bool = True,
    ) -> None:  # fmt: skip
        self.path, self._durable = path, durable
        self._lock = FileLock(path) if path else None
        self._next_wait = 0.0
        self._frozen = None if write else self._stamp_if_frozen()
        # Snapshots open for writing too: only so can the last of them remove the WAL's two files.
        mode = "ro&immutable=1" if self._frozen else "rwc" if create else "rw"
        name, patience = uri(path, mode) if path else "", BUSY_MILLISECONDS / 1000

        def connect() -> sqlite3.Connection:
            return sqlite3.connect(name, timeout=patience, check_same_thread=False, uri=True)

        self._made = self._disowned = False
        self._machine = MachineLock(path) if path and durable and not self._frozen else None
        self.label = label
        try:
            if self._machine:
                with self.statement():
                    self._machine.acquire(label)
            if create and path and self._lock:
                # Only the lock's holder makes the file, so no rival has it open if it is removed.
                with self.statement():
                    self._lock.acquire(label)
                self._made = not path.exists()
            engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.pool.NullPool)
            super().__init__(label, engine)
            # macOS otherwise leaves writes in the disk's cache. A reader writes too: it undoes a
            # killed writer's journal, and moves the WAL into the file if it is the last to close.
            self.execute(f"PRAGMA fullfsync = {durable}")
            self.execute(f"PRAGMA query_only = {not write}")
        except BaseException:
            self.close()
            raise

    def _stamp_if_frozen(self) -> int | None:
        """The file's time, if it can be read only as immutable: it has no WAL, nor can get one."""
        if self.path is None or not self.path.exists() or Path(f"{self.path}-wal").exists():
            return None
        if os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK):
            return None
        return self.path.stat().st_mtime_ns

    def translate(self, error: BaseException) -> BaseException | None:
        if not isinstance(error, sqlite3.Error):
            return None
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return StorageError(
                    f"{self.label} could not be written or read ({error}): the disk is full, a "
                    "limit on file size is reached, or the device failed. Every committed batch "
                    "is kept; make room and run the same command again."
                )
            case sqlite3.SQLITE_NOTADB:
                return InputError(f"{self.label} is not a database, so not a negastore store.")
            case sqlite3.SQLITE_CORRUPT:
                return DamageError(
                    f"{self.label} is truncated or damaged ({error}). Restore it from a copy."
                )
            case sqlite3.SQLITE_BUSY:
                return BusyError(f"Another program has {self.label} locked. Close that program.")
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                return InputError(
                    f"{self.label} cannot be opened ({error}). "
                    "Check the permissions of the file and its folder, and that the disk has room."
                )
            case sqlite3.SQLITE_INTERRUPT:
                return KeyboardInterrupt()
            case sqlite3.SQLITE_CONSTRAINT:
                return DuplicateError(f"{self.label} refused a row: {error}.")
        return StorageError(f"SQLite failed on {self.label}: {error}.")

    def begin_statement(self, write: bool) -> str:
        return "BEGIN IMMEDIATE" if write else "BEGIN"

    def table_names(self) -> set[str]:
        return {name for (name,) in self.fetch("SELECT name FROM sqlite_master")}

    def rows_among(self, table: str, names: Sequence[str], by: str, values: Array) -> list[Any]:
        # One JSON parameter has no limit on its count, and is faster than binding each value.
        return self.driver_rows(
            f"SELECT {', '.join(f't.{name}' for name in names)} "
            f"FROM json_each(?) j CROSS JOIN {table} t ON t.{by} = j.value",
            [json.dumps(distinct(values).tolist())],
        )

    # OR FAIL spares SQLite a journal of each statement's pages, which takes a third of the time.
    # After any failure the whole transaction is rolled back.

    def insert(self, table: sa.Table, columns: Columns) -> None:
        self._write(f"INSERT OR FAIL INTO {table.name} ({', '.join(columns)}) VALUES {{}}", columns)

    def upsert(self, table: sa.Table, columns: Columns) -> None:
        insert = f"INSERT OR FAIL INTO {table.name} ({', '.join(columns)}) VALUES {{}}"
        self._write(insert + replacing(table, list(columns)), columns)

    def update(self, table: sa.Table, columns: Columns) -> None:
        source = {name: f"v.column{place}" for place, name in enumerate(columns, 1)}
        changes = ", ".join(f"{name} = {source[name]}" for name in columns if name != "id")
        rows = f"FROM (VALUES {{}}) v WHERE id = {source['id']}"
        self._write(f"UPDATE OR FAIL {table.name} SET {changes} {rows}", columns)

    def insert_blobs(self, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
        places = ", ".join("?" * len(table.c))
        with self.statement():
            self.driver.executemany(f"INSERT OR FAIL INTO {table.name} VALUES ({places})", rows)

    def _write(self, template: str, columns: Columns) -> None:
        width = len(columns)
        row = f"({', '.join('?' * width)})"
        many = template.format(", ".join([row] * ROWS_A_STATEMENT))
        for part in slices(columns, ROWS_A_STATEMENT):
            lists = [_parameters(array) for array in part.values()]
            with self.statement():
                if len(lists[0]) < ROWS_A_STATEMENT:
                    self.driver.executemany(template.format(row), zip(*lists, strict=True))
                    continue
                flat: list[Any] = [None] * (width * ROWS_A_STATEMENT)
                for place, values in enumerate(lists):
                    flat[place::width] = values
                self.driver.execute(many, flat)

    def ask(self, sql: str, parameters: Parameters) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        def authorize(action: int, subject: str | None, *_: str | None) -> int:
            allowed = (
                action in READING
                or (action == sqlite3.SQLITE_PRAGMA and subject in READING_PRAGMAS)
                # Asked, though nothing is written, at the first use of a table-valued function.
                or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
            )
            return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

        def refusal(error: Exception) -> BaseException:
            match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR):
                case sqlite3.SQLITE_AUTH | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_SCHEMA:
                    return InputError("The query was refused: `sql` is read-only.")
                case sqlite3.SQLITE_ERROR:
                    return InputError(f"The query failed: {error}. `sql` runs one SELECT.")
            return self.translate(error) or error

        def rows() -> Iterator[tuple[Any, ...]]:
            try:
                yield from iter(cursor.fetchone, None)
            except sqlite3.Error as error:
                raise refusal(error) from None

        self.driver.set_authorizer(authorize)
        self._heed_signals()
        try:
            cursor = self.driver.execute(sql, parameters)
        except (sqlite3.Error, UnicodeError) as error:
            raise refusal(error) from None
        return [column[0] for column in cursor.description or ()], rows()

    def size(self) -> int:
        return int(self.scalar("PRAGMA page_count") * self.scalar("PRAGMA page_size"))

    def lock(self) -> None:
        assert self._lock is not None
        with self.statement():
            self._lock.acquire(self.label)
        self.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
        self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self.execute("PRAGMA temp_store = MEMORY")
        self.scalar("PRAGMA secure_delete = OFF")  # some builds write zeros over all that goes
        self.scalar("PRAGMA wal_autocheckpoint = 0")
        self.scalar(f"PRAGMA journal_size_limit = {CHECKPOINT_BYTES}")

    def check_lock(self) -> None:
        if self._lock is not None:
            self._lock.check(self.label)

    def holder(self) -> str | None:
        return self._lock.holder() if self._lock else None

    def share(self) -> None:
        """Turn on the WAL, so that readers and the writer never wait for each other.

        A new store is filled before this, since a WAL would hold a second copy of all of it.
        """
        if self.scalar("PRAGMA journal_mode = WAL") != "wal":
            raise StorageError(f"{self.label} is on a file system that cannot hold SQLite's WAL.")

    def set_cache(self, size: int) -> None:
        self.execute(f"PRAGMA cache_size = -{max(size >> 10, 256)}")

    def tidy(self) -> None:
        with suppress(Error, OSError):
            if Path(f"{self.path}-wal").stat().st_size <= CHECKPOINT_BYTES:
                return
            # A short wait lets overlapping readers finish, so that the WAL can start over.
            patient = time.monotonic() >= self._next_wait
            self.scalar(f"PRAGMA busy_timeout = {READER_WAIT_MILLISECONDS * patient}")
            try:
                if self.scalar("PRAGMA wal_checkpoint(RESTART)") and patient:
                    self._next_wait = time.monotonic() + READER_WAIT_INTERVAL
            finally:
                self.scalar(f"PRAGMA busy_timeout = {BUSY_MILLISECONDS}")

    def incarnation(self) -> object:
        """While this connection holds a deleted file open, no other can get its number."""
        with suppress(OSError):
            return self.path and self.path.stat().st_ino
        return None

    def outdated(self) -> bool:
        return self._frozen is not None and self._frozen != self._stamp_if_frozen()

    def _heed_signals(self) -> None:
        """Python runs its signal handlers only when it is called."""
        self.driver.set_progress_handler(lambda: 0, STEPS_A_SIGNAL)

    def structural_faults(self) -> list[str]:
        self._heed_signals()
        return [line for (line,) in self.fetch("PRAGMA integrity_check(10)") if line != "ok"]

    def disown(self) -> None:
        self._disowned = True

    def close(self) -> None:
        if hasattr(self, "connection"):
            super().close()
        if self.path is None or self._lock is None:
            return
        if self._made and self._lock.held():
            with suppress(OSError):
                if self._disowned or self.path.stat().st_size == 0:
                    for suffix in ("", "-journal", "-wal", "-shm"):
                        remove(Path(f"{self.path}{suffix}"))
        self._lock.release()
        if self._machine:
            self._machine.release()


def _parameters(array: Array) -> list[Any]:
    """Python values, since the driver would silently bind a NumPy integer as a BLOB."""
    if array.ndim == 2:
        # The driver binds bytearrays and ints directly, but seeks adapters for bytes and bools.
        return list(map(bytearray, states_to_bytes(array)))
    values: list[Any] = (array.view("u1") if array.dtype == bool else array).tolist()
    return values
