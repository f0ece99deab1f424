"""Work that every test would repeat, done once."""

import gc
import os
import sys
from functools import partial

import sqlalchemy as sa

from negastore.cli import COLLECTION_THRESHOLD
from negastore.db import lifecycle

_migrate, _statements = lifecycle._migrate, {}


def keep_bytecode():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would parse all it imports."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


def collect_rarely():
    """As the command line does."""
    gc.set_threshold(COLLECTION_THRESHOLD // 4)


class _Compiled(dict):
    """SQLAlchemy's keys begin with the dialect, of which each engine has its own."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


create_engine = partial(sa.create_engine, execution_options={"compiled_cache": _Compiled()})
"""Engines that compile a statement once between them."""


def migrate(database):
    """Make a new store with the statements that Alembic sent for the first on such a database."""
    connection, sent = database.connection, []
    if database.table_names():
        _migrate(database)
    elif connection.dialect.name in _statements:
        with database.statement():
            for statement in _statements[connection.dialect.name]:
                connection.exec_driver_sql(*statement)
    else:
        sa.event.listen(connection, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
        _migrate(database)
        _statements[connection.dialect.name] = sent.copy()
