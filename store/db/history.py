"""Where a store's statistics came from, so that `merge` counts each playout once.

A writer that adds playouts has a random token, and keeps beside it the number of the last batch in
which it did. These rows go wherever the statistics go: into copies and merges, and away at a
restart. So two stores have playouts in common if they have a token in common.
"""

import uuid
from functools import partial
from typing import TypeAlias

import sqlalchemy as sa

from . import schema
from .database import Database
from .outbox import Outbox

History: TypeAlias = dict[str, int]


class HistoryWriter:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self.restart()

    def restart(self) -> None:
        """The statistics have been dropped, so what follows is no sequel to them."""
        self._token, self._batch = uuid.uuid4().hex, 0

    def note(self, batch: int) -> None:
        """The open batch, which has this number, adds playouts."""
        if batch != self._batch:
            self._batch = batch
            self._outbox.add(partial(_save, token=self._token, batch=batch))


def _save(database: Database, token: str, batch: int) -> None:
    table = schema.history
    update = table.update().where(table.c.token == token).values(batch=batch)
    if not database.execute(update).rowcount:
        add(database, {token: batch})


def add(database: Database, history: History) -> None:
    if rows := [{"token": token, "batch": batch} for token, batch in history.items()]:
        database.execute(schema.history.insert(), rows)


def read(database: Database) -> History:
    return {row.token: row.batch for row in database.fetch(sa.select(schema.history))}
