"""Keeping a SQLite store on a network file system to one machine at a time.

Connections to a WAL share an index in memory, so those of two machines would damage the store.
There, each holds a read lock on a small database beside it, which names their machine. Another
machine can put its own name in only when no such lock is left.
"""

import functools
import socket
import sqlite3
from contextlib import suppress
from pathlib import Path

from ..errors import BusyError
from .sqlite_lock import NO_FILE, PATIENCE, inode, remove, uri

NETWORK_FILE_SYSTEMS = {
    "nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "9p", "lustre", "gpfs",
    "beegfs", "ceph", "fuse.ceph-fuse", "fuse.glusterfs", "fuse.sshfs",
}  # fmt: skip
TRIES = 3
"""A connection that is only coming or going may be in the way of one."""


@functools.lru_cache(maxsize=64)
def on_network(folder: Path) -> bool:
    import psutil

    if folder.drive.startswith("\\\\"):  # a Windows share, to which a mapped drive resolves too
        return True
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mounts.sort(key=lambda mount: len(mount.mountpoint))  # of two at one place, the later is on top
    return bool(mounts) and mounts[-1].fstype in NETWORK_FILE_SYSTEMS


class MachineLock:
    def __init__(self, store: Path) -> None:
        self._path = store.with_name(store.name + "-machine")
        self._connection: sqlite3.Connection | None = None

    def acquire(self, label: str) -> None:
        """The machine that serves the folder sees a local disk, but heeds the others' file."""
        if not (on_network(self._path.parent) or inode(self._path) != NO_FILE):
            return
        holder, refusals = None, 0
        while refusals < TRIES:
            # The last to leave deletes the file, so it must be the same one before and after.
            before = inode(self._path)
            connection = sqlite3.connect(
                uri(self._path, "rwc"), timeout=PATIENCE, isolation_level=None,
                check_same_thread=False, uri=True,
            )  # fmt: skip
            try:
                holder = _name(connection)
                if holder != socket.gethostname():
                    _sign(connection)
                elif before == inode(self._path) != NO_FILE:
                    self._connection = connection
                    return
            except sqlite3.Error as error:
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    remove(self._path)  # torn by a crash, so nobody holds it
                elif error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                refusals += 1
            finally:
                if self._connection is None:
                    connection.close()
        raise BusyError(
            f"{label} is open on {holder or 'another machine'}, and SQLite cannot share a file "
            "between machines. Run the command there, or `copy` the store to PostgreSQL."
        )

    def release(self) -> None:
        connection, self._connection = self._connection, None
        if connection is None:
            return
        before, last = inode(self._path), False
        with suppress(sqlite3.Error):
            connection.executescript("PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE")  # commits first
            last = before == inode(self._path)
        refused = last and not remove(self._path)  # Windows deletes no open file
        connection.close()
        if refused:
            remove(self._path)


def _name(connection: sqlite3.Connection) -> str | None:
    """Leaves the read lock held."""
    connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
        return None
    name: str | None = connection.execute("SELECT max(name) FROM machine").fetchone()[0]
    return name


def _sign(connection: sqlite3.Connection) -> None:
    connection.execute("COMMIT")
    connection.execute("BEGIN EXCLUSIVE")
    connection.execute("CREATE TABLE IF NOT EXISTS machine (name TEXT)")
    connection.execute("REPLACE INTO machine (rowid, name) VALUES (1, ?)", [socket.gethostname()])
    connection.execute("COMMIT")
