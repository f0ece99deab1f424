"""Making each use of a database fail in turn."""

import itertools
import sqlite3
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from negastore.db.database import Database
from negastore.db.sqlite import SqliteDatabase


def disk_error(database):
    if isinstance(database, SqliteDatabase):
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode = sqlite3.SQLITE_IOERR
        raise error
    import psycopg

    raise psycopg.errors.DiskFull("could not extend file")


class Fault:
    """Calls `action` at one step: before a statement, or after a commit that has landed."""

    def __init__(self, step, action):
        self.step, self.action = step, action
        self.happened = False
        self._steps = itertools.count()

    def _pass(self, database):
        if next(self._steps) == self.step:
            self.happened = True
            self.action(database)

    @contextmanager
    def armed(self):
        statement, commit = Database.statement, Database.commit
        latest = []

        @contextmanager
        def failing_statement(database):
            with statement(database):
                if hasattr(database, "driver"):
                    latest[:] = [database]
                    self._pass(database)
                yield

        def failing_definition(_connection, _cursor, sql, *_):
            # Alembic runs a whole revision as one of negastore's statements.
            if "alembic_version" in sql or sql.split()[0] in ("CREATE", "ALTER", "DROP"):
                self._pass(latest[0])

        def commit_then_fail(database):
            commit(database)
            with statement(database):
                self._pass(database)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Database, "statement", failing_statement)
            patch.setattr(Database, "commit", commit_then_fail)
            sa.event.listen(sa.Engine, "before_cursor_execute", failing_definition)
            try:
                yield
            finally:
                sa.event.remove(sa.Engine, "before_cursor_execute", failing_definition)


def faults(action=disk_error, *, at_least, steps=None):
    """A fault for each step in turn, until the work ends before its fault's step."""
    for step in steps or itertools.count():
        yield (fault := Fault(step, action))
        if not fault.happened:
            assert step >= at_least, "the work took too few steps to show anything"
            return
