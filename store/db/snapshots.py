"""Connections for reading, each of which sees the store as it stood after one whole batch."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import StorageError
from .database import ConnectionLostError, Database
from .location import Location


class Snapshots:
    """Keeps connections between reads. Any number of threads may take snapshots at once."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._idle: list[Database] = []
        self._closed = False

    def _begin(self) -> Database:
        while True:
            try:
                database = self._idle.pop()
            except IndexError:
                return _begun(self._location.connect(write=False))
            if database.outdated():
                database.close()
                continue
            with suppress(ConnectionLostError):  # the server restarted while this one was idle
                return _begun(database)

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
            if reusable and not self._closed and database.rollback():
                self._idle.append(database)
            else:
                database.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()


def _begun(database: Database) -> Database:
    try:
        database.begin(write=False)
    except BaseException:
        database.close()
        raise
    return database
