"""Writes that wait for their transaction, which may commit while the next batch is computed."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeAlias

from .database import Database
from .snapshots import recycled

Write: TypeAlias = Callable[[Database], object]
Aftermath: TypeAlias = Callable[[Database, float], object]
"""Is called after a commit, with the seconds that it took."""


class Outbox:
    """The only way to a connection that a commit in the background may be using."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writes: list[Write] = []
        self._thread = ThreadPoolExecutor(1, "negastore-writer")
        self._commit: Future[None] | None = None
        self.label = database.label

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

    def add_first(self, write: Write) -> None:
        self._writes.insert(0, write)

    def flush(self) -> None:
        """Send the writes, and leave their transaction open."""
        database = self.database
        if self._writes:
            self._send(database, self._take())

    def commit(self, *, background: bool = False, after: Aftermath | None = None) -> None:
        database = self.database
        if background:
            self._commit = self._thread.submit(self._send_and_commit, self._take(), after)
        elif self._writes or database.in_transaction:
            self._send_and_commit(self._take(), after)

    def _take(self) -> list[Write]:
        writes, self._writes = self._writes, []
        return writes

    def _send(self, database: Database, writes: list[Write]) -> None:
        if not database.in_transaction:
            database.begin(write=True)
        writes.reverse()
        while writes:  # lets go of each write's arrays as soon as they are sent
            writes.pop()(database)

    def _send_and_commit(self, writes: list[Write], after: Aftermath | None) -> None:
        began = time.monotonic()
        self._send(self._database, writes)
        self._database.check_lock()
        self._database.commit()
        self._database.tidy()
        if after is not None:
            after(self._database, time.monotonic() - began)

    def discard(self) -> None:
        """Undo all that is not committed, after letting a commit under way end as it will."""
        self._writes = []
        if self._commit is not None:
            wait([self._commit])
        self._commit = None
        self._database.rollback()

    def usable(self) -> bool:
        """After `discard`: whether the connection can take another batch."""
        return recycled(self._database)

    def close(self) -> None:
        self.discard()
        self._thread.shutdown()
        self._database.close()
