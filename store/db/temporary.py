"""A file for the marks of a pass that do not fit in memory. It vanishes with its connection."""

from . import schema
from .outbox import Outbox
from .sqlite import SqliteDatabase


def scratch_file(cache: int) -> Outbox:
    database = SqliteDatabase("the temporary file of a pass", None, write=True)
    database.set_cache(cache)
    database.scalar("PRAGMA journal_mode = OFF")
    for table in (schema.scratch, schema.stack):
        with database.statement():
            table.create(database.connection)
    return Outbox(database)
