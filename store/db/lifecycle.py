"""Telling what a database holds, and creating and upgrading stores."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import sqlalchemy as sa

from ..errors import InputError
from . import schema
from .database import DamageError, Database
from .location import Location

SCRIPTS = "negastore.migrations:"
SQLITE_PAGE_BYTES = 4096

_ALEMBIC = threading.Lock()
"""Alembic keeps the connection that it works on in module globals."""


def revision_of(database: Database) -> str | None:
    """The format of the store in a database, or None if it is empty. Refuses anything else."""
    try:
        names = database.table_names()
    except DamageError as error:
        raise InputError(str(error)) from None
    if not names:
        return None
    if not {schema.store.name, "alembic_version"} <= names:
        raise InputError(
            f"{database.label} is not a negastore store: it holds other tables, such as "
            f"{min(names)!r}. Name a new file or, on PostgreSQL, add ?schema=NAME."
        )
    revision = str(database.scalar("SELECT version_num FROM alembic_version"))
    # Revisions are numbered, so their order is known without Alembic.
    if not (revision.isdigit() and len(revision) == 4 and revision <= schema.REVISION):
        raise InputError(
            f"{database.label} was written by a newer release of negastore: it has format "
            f"{revision}, and this release knows up to {schema.REVISION}. Upgrade negastore."
        )
    return revision


def stored_game(database: Database) -> str | None:
    """The record of a current store's game, or None if the database is empty."""
    revision = revision_of(database)
    if revision is None:
        return None
    if revision != schema.REVISION:
        raise InputError(
            f"{database.label} has the older format {revision}. "
            f"Run: negastore upgrade {database.label}"
        )
    game = database.scalar(sa.select(schema.store.c.game))
    if game is None:
        raise InputError(f"{database.label} is damaged: it does not say which game it holds.")
    return str(game)


def peek(location: Location) -> str | None:
    """The record of the game at a location, or None if there is no store. Changes nothing."""
    if location.surely_missing():
        return None
    with _opened(location, write=False) as database, database.transaction(write=False):
        return stored_game(database)


@contextmanager
def _opened(location: Location, *, write: bool) -> Iterator[Database]:
    size = location.resting_size()
    with closing(location.connect(write=write)) as database:
        # SQLite reads the missing end of a last page as zeros, and a file of one byte as empty.
        if size and size % SQLITE_PAGE_BYTES:
            revision_of(database)  # names the cause better, if it sees one
            if size != database.size():
                raise InputError(
                    f"{location.label} is truncated, or is not a negastore store. "
                    "Restore it from a copy, or name another file."
                )
        yield database


def _migrate(database: Database) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": database.connection})
    config.set_main_option("script_location", SCRIPTS)
    with _ALEMBIC, database.statement():
        command.upgrade(config, "head")


@contextmanager
def creating(database: Database, game: str, extreme: int) -> Iterator[None]:
    """Make a store in an empty, locked database, in one transaction with the block's writes."""
    try:
        with database.transaction(write=True):
            database.prepare()
            _migrate(database)
            database.execute(
                schema.store.insert().values(
                    id=1, game=game, extreme=extreme, nodes=0, edges=0, batches=0
                )
            )
            yield
        database.share()
    except BaseException:
        database.disown()
        raise


def upgrade(location: Location, check: Callable[[str], None]) -> tuple[str, str]:
    """Bring a store to the newest format in one transaction. Returns the old and the new one.

    `check` gets the record of the store's game before anything commits, and may refuse it.
    """
    with _opened(location, write=True) as database:
        before = revision_of(database)
        if before is None:
            raise location.missing()
        outdated = before != schema.REVISION
        if outdated:
            database.lock()
        with database.transaction(write=outdated):
            if outdated:
                _migrate(database)
            check(stored_game(database) or "")
        return before, schema.REVISION
