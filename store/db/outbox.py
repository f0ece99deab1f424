"""Writes that wait for their transaction, which may commit while the next batch is computed."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias

from .database import Database
from .schema import Table

Write: TypeAlias = Callable[[Database], object]
Aftermath: TypeAlias = Callable[[float, int], object]
"""Is called after a commit, with the seconds that it took and the store's bytes."""


class Outbox:
    """The only way to a connection that a commit in the background may be using."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writes: list[Write] = []
        self._thread = ThreadPoolExecutor(1, "negastore-writer")
        self._commit: Future[None] | None = None
        self.label = database.label
        self.commits = 0
        """How many are known to have landed."""

    @property
    def database(self) -> Database:
        """The connection, once it is free. Raises the error of a commit that failed."""
        self.join()
        return self._database

    def join(self) -> None:
        """Wait for the commit under way, if any, and raise its error."""
        if self._commit is not None:
            self._commit.result()
            self._commit = None

    def check(self) -> None:
        """Raise the error of a commit that has failed, without waiting for one."""
        if self._commit is not None and self._commit.done():
            self.join()

    @property
    def uncommitted(self) -> bool:
        return bool(self._writes) or (self._commit is None and self._database.in_transaction)

    def add(self, write: Write) -> None:
        self._writes.append(write)

    def insert(self, table: Table, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.add(lambda database: database.execute(table.insert(), rows))

    def add_first(self, write: Write) -> None:
        self._writes.insert(0, write)

    def flush(self) -> None:
        """Send the writes, and leave their transaction open."""
        self.join()
        if self._writes:
            self._send(self._take())

    def commit(self, *, background: bool = False, after: Aftermath | None = None) -> None:
        database = self.database
        if background:
            self._commit = self._thread.submit(self._send_and_commit, self._take(), after)
        elif self._writes or database.in_transaction:
            self._send_and_commit(self._take(), after)

    def _take(self) -> list[Write]:
        writes, self._writes = self._writes, []
        return writes

    def _send(self, writes: list[Write]) -> None:
        if not self._database.in_transaction:
            self._database.begin(write=True)
        writes.reverse()
        while writes:  # lets go of each write's arrays as soon as they are sent
            writes.pop()(self._database)

    def _send_and_commit(self, writes: list[Write], after: Aftermath | None) -> None:
        began = time.monotonic()
        self._send(writes)
        self._database.commit()
        self.commits += 1
        self._database.tidy()
        if after is not None:
            after(time.monotonic() - began, self._database.size())

    def successor(self) -> "Outbox | None":
        """Undo all that is not committed, and hand the connection on if it can take a batch."""
        self._thread.shutdown()  # lets a commit under way end as it will
        if self._database.rollback():
            return Outbox(self._database)
        self._database.close()
        return None

    def close(self) -> None:
        self._thread.shutdown()
        self._database.rollback()
        self._database.close()
