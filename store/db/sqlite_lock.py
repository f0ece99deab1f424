"""The writer's lock on a SQLite store: an open write transaction on a small database beside it.

SQLite's own locks work on every platform, die with their process, are not inherited by forks,
and tell two connections of one process apart. The small database says who holds it.
"""

import os
import socket
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..errors import BusyError

PATIENCE = 0.3
"""Seconds to wait, which is enough to outlast somebody who only looks at the lock."""


def this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def busy(label: str, holder: str | None) -> BusyError:
    return BusyError(
        f"{label} is being written by {holder or 'another process'}. "
        "A store has one writer: wait for that one, or stop it."
    )


class FileLock:
    def __init__(self, store: Path) -> None:
        self.path = store.with_name(store.name + "-lock")
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def _connect(self, mode: str, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(
            f"{self.path.as_uri()}?mode={mode}",
            timeout=timeout,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )

    def acquire(self, label: str) -> None:
        # A writer that is leaving deletes the file, and a lock on a deleted file guards nothing.
        while not self.held():
            self.release()
            connection = self._connect("rwc", PATIENCE)
            self._inode = self._current_inode()
            try:
                connection.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
                connection.execute("BEGIN IMMEDIATE")
                connection.execute("CREATE TABLE IF NOT EXISTS holder (name TEXT)")
                connection.execute(
                    "REPLACE INTO holder (rowid, name) VALUES (1, ?)", [this_process()]
                )
                connection.execute("COMMIT")
                connection.execute("BEGIN IMMEDIATE")
                self._connection = connection
            except sqlite3.Error as error:
                connection.close()
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise busy(label, self.holder()) from None
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    self.path.unlink(missing_ok=True)  # torn by a crash, so nobody holds it
                elif self._inode == self._current_inode():
                    raise

    def _current_inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return -1

    def held(self) -> bool:
        return self._connection is not None and self._inode == self._current_inode() != -1

    def release(self) -> None:
        if self._connection is None:
            return
        if self.held():
            with suppress(OSError):
                self.path.unlink()
        self._connection.close()
        self._connection = None

    def holder(self) -> str | None:
        with suppress(sqlite3.Error), closing(self._connect("rw", 0.02)) as connection:
            name: str = connection.execute("SELECT max(name) FROM holder").fetchone()[0]
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    return name
        return None
