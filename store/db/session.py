"""The one writer of a store: its lock, its transactions, and the loop that reconnects."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from ..errors import BusyError, Error, InputError, StorageError
from . import lifecycle, records
from .database import ConnectionLostError, Database
from .kept import KeptBlocks
from .location import Location
from .outbox import Outbox
from .tablebases import TablebaseWriter

RECONNECT_SECONDS = 120.0
RECONNECT_PAUSE = 0.25
FRUITLESS_RECONNECTIONS = 10

Result = TypeVar("Result")


class Session:
    def __init__(self, location: Location, game: str, extreme: int, stored: str | None) -> None:
        """`game` is the record for a new store, and `stored` the one found there before."""
        self._location = location
        self._game = stored or game
        self._extreme = extreme
        self.exists = stored is not None
        self._outbox: Outbox | None = None

    def outbox(self) -> Outbox:
        """Takes the lock at first, and creates the store if there is none.

        It is a new one after any failure, so whatever was read through the old one is stale.
        """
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
        database.rest()
        self.exists = True

    def persist(
        self, work: Callable[[], Result], give_up: Callable[[], bool] = lambda: False
    ) -> Result:
        """Do some work, and again if the connection is lost. Any other error undoes its batch.

        The last commit of a lost connection may have landed, which `work` must learn from the log.
        `give_up` is asked between tries to connect.
        """
        failures = 0
        while True:
            before = self._commits
            try:
                result = work()
                self._rest()
                return result
            except ConnectionLostError:
                failures = 1 if self._commits > before else failures + 1
                self.close()
                if failures > FRUITLESS_RECONNECTIONS or not self.exists:
                    raise
            except BaseException:
                self.undo()
                raise
            self._reconnect(give_up)

    def _rest(self) -> None:
        if self._outbox is not None and not self._outbox.uncommitted:
            with suppress(ConnectionLostError):  # the work is done, and the next will reconnect
                self._outbox.database.rest()

    @property
    def _commits(self) -> int:
        return self._outbox.commits if self._outbox else 0

    def _reconnect(self, give_up: Callable[[], bool]) -> None:
        """Connect and lock again, for a bounded time. The lost session may still hold the lock."""
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            stop = give_up()
            try:
                self.outbox()
                return
            except (ConnectionLostError, BusyError) as error:
                if stop or time.monotonic() > deadline:
                    raise StorageError(
                        f"The connection was lost and could not be made again. {error} "
                        "Every committed batch is kept; run the same command again."
                    ) from None
            time.sleep(RECONNECT_PAUSE)

    def has_batch(self, number: int, token: str) -> bool:
        return records.landed(self.outbox().database, number, token)

    def logged_run(self, token: str) -> records.RunRecord | None:
        latest = records.runs(self.outbox().database, 1)
        return latest[0] if latest and latest[0].token == token else None

    def log_run(self, run: records.RunRecord) -> None:
        """It lands with the next commit."""
        self.outbox().add(partial(records.log_run, run=run))

    def log_progress(self, token: str, progress: str) -> bool:
        """Commit this alone to a run's entry, unless the next batch is partly sent. Says if so."""
        if self._outbox is None or (database := self._outbox.database).in_transaction:
            return False
        with database.transaction(write=True):
            if (logged := self.logged_run(token)) and logged.stopped is None:
                records.log_run(database, logged._replace(progress=progress))
            database.check_lock()
        return True

    def log_failure(self) -> None:
        """Tell readers that the run has ended, if the database still allows it."""
        with suppress(Error):
            if self._outbox is not None:
                with (database := self._outbox.database).transaction(write=True):
                    records.log_failure(database)

    def commit(self) -> None:
        """Commit what is no batch, such as a run's entry in the log."""
        self.outbox().commit()

    def lend(self) -> AbstractContextManager[Database]:
        """As a `kept.Lender`."""
        return nullcontext(self.outbox().database)

    def keep(self, write: Callable[[KeptBlocks], None]) -> None:
        """It lands with the next commit."""
        self.outbox().add(lambda database: write(KeptBlocks(database)))

    def flush(self) -> None:
        self.outbox().flush()

    def tablebase_writer(self) -> TablebaseWriter:
        return TablebaseWriter(self.outbox, self._location.path)

    def size(self) -> int:
        return self.outbox().database.size()

    def undo(self) -> None:
        """Forget all that is not committed. If the connection is spoilt, the next write reopens."""
        outbox, self._outbox = self._outbox, None
        if outbox is not None:
            self._outbox = outbox.successor()

    def close(self) -> None:
        outbox, self._outbox = self._outbox, None
        if outbox is not None:
            outbox.close()
