"""A store in a schema of a PostgreSQL database."""

import re
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import psycopg
import sqlalchemy as sa
from psycopg.sql import SQL, Identifier

from ..errors import BusyError, Error, InputError, StorageError
from ..values import Array
from . import database
from .database import Columns, ConnectionLostError, Database, DuplicateError, Parameters
from .placeholders import numbered
from .sqlite_lock import busy, this_process

ROWS_A_PART = 20_000
PREPARE_AFTER = 5
"""Uses of a statement, where the session that would keep it is ours."""
LOCK_CLASS = 0x6E656761
"""The first half of the advisory lock's key; the second comes from the schema's name."""
THE_LOCK = "locktype = 'advisory' AND granted AND classid = %s AND objid = %s AND objsubid = 2"
LOCK_PATIENCE = 0.5
"""Seconds to wait for the server to notice that a killed writer is gone."""

CONNECTION_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "60000",
}
REFUSALS = re.compile(
    "does not exist|authentication failed|no password supplied|no pg_hba.conf"
    "|no such database|statement pooling mode"  # PgBouncer's
)
"""Reasons for a failed connection that waiting will not cure. libpq gives no code for them."""

# Every bulk statement is a look-up in an index. The planner's statistics lag far behind a growing
# table and would choose to scan it.
PLANNER = {"enable_seqscan": "off", "enable_hashjoin": "off", "enable_mergejoin": "off"}
# The lock must last while a writer is idle, but not outlive one whose machine or network failed.
WRITER = {
    "idle_session_timeout": "0",
    "tcp_keepalives_idle": "20",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
    "tcp_user_timeout": "60000",
}
# A batch, a copy or a check is one long transaction, which a role's time limits would cut short.
QUERY_LIMITS = ("statement_timeout", "transaction_timeout")
UNHURRIED = dict.fromkeys((*QUERY_LIMITS, "idle_in_transaction_session_timeout"), "0")

TYPES = {"i8": "bigint", "i4": "integer", "i2": "smallint", "?": "boolean", "f8": "float8"}
COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"


class PostgresDatabase(Database):
    """A pooler may give each transaction another session, and each session to other clients.

    So every transaction makes its own settings. The lock belongs to a session, so behind a pooler
    a connection that writes is *pinned* to one: it ends a transaction and begins the next in one
    message, and the pooler never finds it idle.
    """

    def __init__(
        self, label: str, parameters: dict[str, str], schema: str | None, *, write: bool
    ) -> None:
        self._parameters = parameters
        self._secrets = [text for name, text in parameters.items() if "password" in name and text]
        self._connected = self._pinned = self._locked = False
        self._settings: dict[str, str] = {}
        super().__init__(label, _engine(parameters))
        try:
            self._send("BEGIN; SET LOCAL search_path TO DEFAULT")
            [(default, session)] = self.driver_rows("SELECT current_schema(), pg_backend_pid()")
            self._send("ROLLBACK")
            self._connected = True
            # A pooler cannot name the session when a client connects, so it makes a number up.
            self._pooled: bool = session != self.driver.info.backend_pid
            self.schema: str = schema or default or "public"
            self._path = Identifier(self.schema).as_string(self.driver)
            self._pinned = write and self._pooled
            if not self._pooled:
                self.driver.prepare_threshold = PREPARE_AFTER
            self._keep(
                {"search_path": self._path, "jit": "off", "extra_float_digits": "3"}
                | PLANNER
                | UNHURRIED
            )
        except BaseException:
            self.close()
            raise
        self._lock_key = (LOCK_CLASS, zlib.crc32(self.schema.encode()) >> 1)

    def _send(self, statements: str) -> None:
        """Several in one message."""
        with self.statement():
            self.driver.execute(statements, prepare=False)

    def _setting(self, settings: Mapping[str, str | None], *, local: bool = True) -> str:
        """Skips those that the server is too old to have. None goes back to the role's own."""
        rows = SQL(", ").join(SQL("({}, {})").format(*pair) for pair in settings.items())
        query = SQL(
            "SELECT set_config(n, v, {}) FROM (VALUES {}) s(n, v) "
            "WHERE current_setting(n, true) IS NOT NULL"
        )
        return query.format(local, rows).as_string(self.driver)

    def _keep(self, settings: Mapping[str, str]) -> None:
        """Have them hold from now on. Not within a transaction."""
        self._settings |= settings
        if self._pooled:
            self._opening = self._setting(self._settings)
            self.rest()
        else:  # the session is ours, and a writer also reads between transactions
            self._opening = f"SET LOCAL search_path = {self._path}"
            self._send(self._setting(settings, local=False))

    def begin(self, *, write: bool) -> None:
        self._send(f"{'ROLLBACK; ' * self._pinned}{self.begin_statement(write)}; {self._opening}")
        self.in_transaction = True

    def end(self, how: Literal["COMMIT", "ROLLBACK"]) -> None:
        if self._pinned:
            self._send(f"{how}; BEGIN; {self._opening}")
        else:
            super().end(how)

    def rest(self) -> None:
        """An open transaction that has read would hold back the server's vacuum."""
        if self._pinned:
            self.end("ROLLBACK")

    def close(self) -> None:
        if self._pinned and self._locked:  # PgBouncer ends such a session, but others may not
            self._locked = False
            with suppress(Error):
                self._send("ROLLBACK; SELECT pg_advisory_unlock({}, {})".format(*self._lock_key))
        super().close()

    def _reason(self, error: BaseException) -> str:
        reason = str(error).strip().partition("\n")[0]
        for secret in self._secrets:
            reason = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", reason)
        return reason

    def translate(self, error: BaseException) -> BaseException | None:
        if not isinstance(error, psycopg.Error | sa.exc.PendingRollbackError):
            return None
        reason = self._reason(error)
        if not self._connected:
            if isinstance(error, psycopg.ProgrammingError) or REFUSALS.search(reason):
                return InputError(f"Cannot connect to {self.label}: {reason}.")
            return ConnectionLostError(f"Cannot connect to {self.label}: {reason}.")
        if isinstance(error, psycopg.errors.DiskFull):
            return StorageError(
                f"The disk of {self.label} is full ({reason}). Every committed batch is kept; "
                "make room and run the same command again."
            )
        if self.driver.closed:
            return ConnectionLostError(f"The connection to {self.label} was lost: {reason}.")
        if isinstance(error, psycopg.errors.UniqueViolation):
            return DuplicateError(f"{self.label} refused a row: {reason}.")
        return StorageError(f"PostgreSQL failed on {self.label}: {reason}.")

    def begin_statement(self, write: bool) -> str:
        return "BEGIN" if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def table_names(self) -> set[str]:
        rows = self.driver_rows(
            "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE nspname = %s AND relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT EXISTS "
            "(SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')",
            [self.schema],
        )
        return {name for (name,) in rows}

    def incarnation(self) -> object:
        return self.driver_rows("SELECT to_regclass(%s)::oid", [f"{self._path}.ns_store"])

    def rows_among(self, table: str, names: Sequence[str], by: str, values: Array) -> list[Any]:
        return self.driver_rows(
            f"SELECT {', '.join(names)} FROM {table} t WHERE {by} = ANY(%s::bigint[])",
            [_literal(values)],
        )

    def insert(self, table: sa.Table, columns: Columns) -> None:
        names = sorted(columns, key=lambda name: name == "state")
        if len(columns[names[0]]) == 0:
            return
        command = f"COPY {table.name} ({', '.join(names)}) FROM STDIN (FORMAT binary)"
        with self.statement(), self.driver.cursor() as cursor, cursor.copy(command) as copy:
            copy.write(COPY_HEADER)
            for part in database.slices(columns, ROWS_A_PART):
                copy.write(_binary_rows(table, {name: part[name] for name in names}))
            copy.write(COPY_TRAILER)

    def blob(self, sql: str) -> bytes | None:
        with self.statement():
            row = self.driver.execute(sql, binary=True).fetchone()
        return row[0] if row else None

    def insert_blobs(self, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
        places = ", ".join(["%b"] * len(table.c))
        with self.statement():
            for row in rows:
                self.driver.execute(f"INSERT INTO {table.name} VALUES ({places})", row)

    def upsert(self, table: sa.Table, columns: Columns) -> None:
        insert = f"INSERT INTO {table.name} ({', '.join(columns)}) SELECT * FROM {{}}"
        self._write(insert + database.replacing(table, list(columns)), table, columns)

    def update(self, table: sa.Table, columns: Columns) -> None:
        changes = ", ".join(f"{name} = v.{name}" for name in columns if name != "id")
        self._write(
            f"UPDATE {table.name} t SET {changes} FROM {{}} WHERE t.id = v.id", table, columns
        )

    def _write(self, template: str, table: sa.Table, columns: Columns) -> None:
        arrays = ", ".join(f"%s::{TYPES[database.dtype_of(table.c[name])]}[]" for name in columns)
        sql = template.format(f"unnest({arrays}) v({', '.join(columns)})")
        for part in database.slices(columns, ROWS_A_PART):
            with self.statement():
                self.driver.execute(sql, [_literal(array) for array in part.values()])

    def ask(self, sql: str, parameters: Parameters) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        def refusal(error: Exception) -> BaseException:
            if self.driver.closed:
                return self.translate(error) or error
            return InputError(
                f"The query failed: {self._reason(error)}. `sql` is read-only, and runs one SELECT."
            )

        def rows() -> Iterator[tuple[Any, ...]]:
            try:
                with cursor:
                    yield from cursor
            except psycopg.Error as error:
                raise refusal(error) from None

        if "\0" in sql:  # the driver would run what comes before it
            raise InputError("The query has a NUL character.")
        self._send(self._setting(dict.fromkeys((*PLANNER, *QUERY_LIMITS))))
        # A cursor takes nothing but a query, and streams it. Either way the extended protocol
        # refuses a second statement, which could end the read-only transaction.
        explain = re.match(r"\s*explain\b", sql, re.IGNORECASE)
        sql, values = numbered(sql, parameters)
        cursor: Any = (
            psycopg.RawCursor(self.driver)
            if explain
            else psycopg.RawServerCursor(self.driver, "asked")
        )
        try:
            if explain:
                cursor.execute(sql, values, binary=True)
            else:
                cursor.itersize = 5000
                cursor.execute(sql, values)
        except (psycopg.Error, UnicodeError) as error:
            self.rollback()
            cursor.close()
            raise refusal(error) from None
        return [column.name for column in cursor.description or ()], rows()

    def size(self) -> int:
        rows = self.driver_rows(
            "SELECT sum(pg_total_relation_size(c.oid)) FROM pg_class c "
            "JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = %s AND relkind = 'r'",
            [self.schema],
        )
        return int(rows[0][0] or 0)

    def lock(self) -> None:
        # The lock belongs to the connection that writes, so losing one is losing the other.
        deadline = time.monotonic() + LOCK_PATIENCE
        while not self.driver_rows("SELECT pg_try_advisory_lock(%s, %s)", self._lock_key)[0][0]:
            if time.monotonic() > deadline:
                raise busy(self.label, self.holder())
            time.sleep(0.02)
        self._locked, settings = True, dict(WRITER)
        [(synchronous, version)] = self.driver_rows(
            "SELECT current_setting('synchronous_commit'), version()"
        )
        if synchronous == "off":
            settings["synchronous_commit"] = "on"
        if "linux" in version.lower():  # there it can check for a dead writer during statements
            settings["client_connection_check_interval"] = "100"
        self._keep(settings)

    def check_lock(self) -> None:
        mine = f"SELECT 1 FROM pg_locks WHERE {THE_LOCK} AND pid = pg_backend_pid()"
        if not self.driver_rows(mine, self._lock_key):
            raise BusyError(
                f"This writer's session does not hold the lock on {self.label}, so its batch was "
                "undone. Every committed batch is kept. If a connection pooler gave it another "
                "session, connect to PostgreSQL directly or through PgBouncer."
            )

    def holder(self) -> str | None:
        rows = self.driver_rows(
            "SELECT application_name FROM pg_locks l JOIN pg_stat_activity a USING (pid) "
            f"WHERE {THE_LOCK} AND datname = current_database()",
            self._lock_key,
        )
        return rows[0][0] if rows else None

    def prepare(self) -> None:
        if not self.driver_rows("SELECT 1 FROM pg_namespace WHERE nspname = %s", [self.schema]):
            with self.statement():
                self.driver.execute(SQL("CREATE SCHEMA {}").format(Identifier(self.schema)))


def _engine(parameters: dict[str, str]) -> sa.Engine:
    fixed = {
        "application_name": this_process(),
        "client_encoding": "utf8",
        "prepare_threshold": None,
    }
    return sa.create_engine(
        "postgresql+psycopg://",
        connect_args=CONNECTION_DEFAULTS | parameters | fixed,
        poolclass=sa.pool.NullPool,
        use_native_hstore=False,
    )


def _literal(values: Array) -> str:
    """An array of numbers as one parameter, which is not subject to the limit of 65,535."""
    return "{" + str(values.tolist())[1:-1] + "}"


def _binary_rows(table: sa.Table, columns: Columns) -> bytes:
    """Rows in COPY's binary format: a count of fields, then each field's length and bytes.

    A state must be the last column, so that its trailing zeros can be cut from the row's end.
    """
    layout: list[Any] = [("fields", ">i2")]
    for name, array in columns.items():
        field = (
            ("<u8", array.shape[1:])
            if name == "state"
            else (">" + database.dtype_of(table.c[name]),)
        )
        layout += [(f"{name} length", ">i4"), (name, *field)]
    rows = np.empty(len(next(iter(columns.values()))), layout)
    rows["fields"] = len(columns)
    for name, array in columns.items():
        rows[f"{name} length"] = rows.dtype[name].itemsize
        rows[name] = array
    if "state" not in columns:
        return rows.tobytes()
    width = rows.dtype["state"].itemsize
    lengths = np.strings.str_len(np.ascontiguousarray(rows["state"]).view(f"S{width}").ravel())
    rows["state length"] = lengths
    kept = np.arange(rows.itemsize) < (rows.itemsize - width + lengths)[:, None]
    return rows.view("u1").reshape(kept.shape)[kept].tobytes()
