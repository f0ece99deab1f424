"""The writer's lock on a SQLite store: an open write transaction on a small database beside it.

SQLite's own locks work on every platform, die with their process, are not inherited by forks,
and tell two connections of one process apart. The small database says who holds it.
"""

import os
import socket
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from ..errors import BusyError, StorageError

PATIENCE = 0.3
"""Seconds to wait, which is enough to outlast somebody who only looks at the lock."""
NO_FILE = -1
NAME_LENGTH = 63
"""PostgreSQL keeps so much of a writer's name."""


def this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def uri(path: PurePath, mode: str) -> str:
    """SQLite refuses a host in a URI, which is where `as_uri` puts that of a Windows share."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if text.startswith('/') else '/'}{text}?mode={mode}"


def busy(label: str, holder: str | None) -> BusyError:
    if holder in (this_process(), this_process()[:NAME_LENGTH]):
        return BusyError(
            f"{label} is already open for writing in this program ({holder}). A store has one "
            "writer: use that Store, call its close() first, or open this one with readonly=True."
        )
    return BusyError(
        f"{label} is being written by {holder or 'another process'}. "
        "A store has one writer: wait for that one, or stop it."
    )


class FileLock:
    def __init__(self, store: Path) -> None:
        self.path = store.with_name(store.name + "-lock")
        self._connection: sqlite3.Connection | None = None
        self._store = store
        self._inode = self._store_inode = NO_FILE

    def _connect(self, mode: str, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(
            uri(self.path, mode),
            timeout=timeout,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )

    def acquire(self, label: str) -> None:
        # A writer that is leaving deletes the file, and a lock on a deleted file guards nothing.
        # So the file must be the same one before it is opened and after it is locked.
        made = False
        while not self.held():
            self._disconnect()
            self._inode = inode(self.path)
            connection = self._connect("rwc", PATIENCE)
            if self._inode == NO_FILE:
                connection.close()
                made = True
                continue
            try:
                _sign_and_hold(connection)
                self._connection = connection
            except sqlite3.Error as error:
                connection.close()
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise busy(label, self.holder()) from None
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    self.path.unlink(missing_ok=True)  # torn by a crash, so nobody holds it
                elif self._inode == inode(self.path):
                    if made:  # and there is no room to sign it
                        remove(self.path)
                    raise
        self._store_inode = inode(self._store)

    def held(self) -> bool:
        return self._connection is not None and self._inode == inode(self.path) != NO_FILE

    def check(self, label: str) -> None:
        """Raise unless a commit would be safe. SQLite writes on to a file that has been deleted."""
        if self._store_inode != inode(self._store):
            raise StorageError(
                f"{label} was moved, replaced or deleted while it was being written. Its newest "
                f"batches may be in {self._store.name}-wal, which belongs beside it."
            )
        if not self.held():
            raise BusyError(
                f"This writer lost its lock on {label}: {self.path.name} was deleted. "
                "Every committed batch is kept; run the same command again."
            )

    def release(self) -> None:
        # Deleted after it is closed, the file might be a rival's by then. Windows deletes no open
        # file, which is as safe: it refuses the first try, and the second if there is a rival.
        refused = self.held() and not remove(self.path)
        self._disconnect()
        if refused:
            remove(self.path)

    def _disconnect(self) -> None:
        if self._connection is not None:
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


def remove(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return NO_FILE


def _sign_and_hold(connection: sqlite3.Connection) -> None:
    """Others can read a name only once it is committed, and a rival may sign in that instant."""
    connection.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN IMMEDIATE")
    connection.execute("CREATE TABLE IF NOT EXISTS holder (name TEXT)")
    while True:
        connection.execute("REPLACE INTO holder (rowid, name) VALUES (1, ?)", [this_process()])
        connection.execute("COMMIT")
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute("SELECT name FROM holder").fetchall() == [(this_process(),)]:
            return
