"""Connections for reading, each of which sees the store as it stood after one whole batch."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import StorageError
from .database import ConnectionLostError, Database
from .location import Location


class Readers:
    """Keeps connections between reads. Any number of threads may take snapshots at once."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._idle: list[Database] = []

    def _begin(self) -> Database:
        while True:
            try:
                database = self._idle.pop()
            except IndexError:
                database = self._location.connect(write=False)
                database.begin(write=False)
                return database
            try:
                if not database.outdated():
                    database.begin(write=False)
                    return database
            except ConnectionLostError:
                pass  # the server restarted while this connection was idle
            database.close()

    @contextmanager
    def snapshot(self, *, reusable: bool = True) -> Iterator[Database]:
        database = self._begin()
        try:
            yield database
            if database.outdated():
                raise StorageError(
                    f"A writer started on {database.label} while it was read from a read-only "
                    "folder, so the answer may be torn. Try again."
                )
        except BaseException:
            reusable = False
            raise
        finally:
            if reusable:
                database.rollback()
                self._idle.append(database)
            else:
                database.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
