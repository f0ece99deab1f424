"""Connections for reading, each of which sees the store as it stood after one whole batch."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import StorageError
from .database import ConnectionLostError, Database
from .lifecycle import stored_game
from .location import Location


class Snapshots:
    """Keeps connections between reads. Any number of threads may take snapshots at once."""

    def __init__(self, location: Location, record: str | None = None) -> None:
        """With a game's `record`, it refuses any other that comes to be under the store's name."""
        self._location, self._record = location, record
        self._idle: list[tuple[Database, object]] = []
        self._closed = False

    def _begin(self) -> tuple[Database, object]:
        """A connection in a transaction, and its store's `incarnation`."""
        while True:
            try:
                database, incarnation = self._idle.pop()
            except IndexError:
                database = self._location.connect(write=False)
                with _closed_on_error(database):
                    incarnation = database.incarnation()
                    database.begin(write=False)
                    self._check_game(database)
                return database, incarnation
            # The server may have restarted while this one was idle.
            with suppress(ConnectionLostError), _closed_on_error(database):
                if not database.outdated() and database.incarnation() == incarnation:
                    database.begin(write=False)
                    return database, incarnation
                database.close()

    def _check_game(self, database: Database) -> None:
        if self._record is not None and (found := stored_game(database)) != self._record:
            what = "has been deleted" if found is None else "now holds another game"
            raise StorageError(f"{database.label} {what}. Open it again.")

    @contextmanager
    def snapshot(self, *, reusable: bool = True) -> Iterator[Database]:
        database, incarnation = self._begin()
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
                self._idle.append((database, incarnation))
            else:
                database.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop()[0].close()


@contextmanager
def _closed_on_error(database: Database) -> Iterator[None]:
    try:
        yield
    except BaseException:
        database.close()
        raise
