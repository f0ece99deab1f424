"""The one writer of a store: its lock, its connection, and the graph that it has in memory."""

import time
from collections.abc import Callable

from ..db import lifecycle
from ..db.database import ConnectionLostError, Database
from ..db.location import Location
from ..db.outbox import Outbox
from ..errors import BusyError, InputError, StorageError
from .graph import Graph

RECONNECT_SECONDS = 120.0
RECONNECT_PAUSE = 0.25
DEFAULT_MEMORY = 256 << 20


class Writer:
    def __init__(self, location: Location, game: str, extreme: int, stored: str | None) -> None:
        """`game` is the record for a new store, and `stored` the one found there before."""
        self._location = location
        self._game = stored or game
        self._extreme = extreme
        self.exists = stored is not None
        self._outbox: Outbox | None = None
        self._graph: Graph | None = None

    def connect(self) -> Outbox:
        """Take the lock, and create the store if there is none."""
        if self._outbox is None:
            database = self._location.connect(write=True, create=not self.exists)
            try:
                self._claim(database)
            except BaseException:
                database.close()
                raise
            self._outbox = Outbox(database)
        return self._outbox

    def _claim(self, database: Database) -> None:
        database.lock()
        stored = lifecycle.stored_game(database)
        if stored is None and not self.exists:
            with lifecycle.creating(database, self._game, self._extreme):
                pass
        elif stored != self._game:
            raise InputError(f"{database.label} was replaced while it was being opened. Try again.")
        database.share()
        self.exists = True

    @property
    def graph(self) -> Graph:
        if self._graph is None:
            self._graph = Graph(self.connect(), self._extreme, DEFAULT_MEMORY)
        return self._graph

    def reset(self) -> None:
        """Forget all that is not committed. If the connection is spoilt, the next write reopens."""
        self._graph = None
        if self._outbox is not None:
            self._outbox.discard()
            if not self._outbox.usable():
                self.close()

    def reconnect(self, give_up: Callable[[], bool] = lambda: False) -> None:
        """Connect and lock again, for a bounded time. The lost session may still hold the lock."""
        self.close()
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                self.connect()
                return
            except (ConnectionLostError, BusyError) as error:
                if time.monotonic() > deadline or give_up():
                    raise StorageError(
                        f"The connection was lost and could not be made again. {error} "
                        "Every committed batch is kept; run the same command again."
                    ) from None
            time.sleep(RECONNECT_PAUSE)

    def close(self) -> None:
        outbox, self._outbox, self._graph = self._outbox, None, None
        if outbox is not None:
            outbox.close()
