"""Runs revisions on the connection that negastore passes in, inside its transaction.

From Alembic's own command line it works on an empty database in memory, brought up to date first,
so that `alembic revision --autogenerate` and `alembic check` compare the revisions with the schema.
"""

from typing import Any

import sqlalchemy as sa
from alembic import context
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext

from negastore.db.schema import metadata


def number_revision(_context: Any, _revision: Any, scripts: list[Any]) -> None:
    """Formats are numbered, so that a release can tell a newer store from an older one."""
    scripts[0].rev_id = f"{int(context.script.get_current_head() or 0) + 1:04}"


def newest_format() -> sa.Connection:
    connection = sa.create_engine("sqlite://").connect()
    migration = MigrationContext.configure(connection)
    with Operations.context(migration):
        for script in reversed(list(context.script.walk_revisions())):
            script.module.upgrade()
    migration.stamp(context.script, "head")
    return connection


context.configure(
    connection=context.config.attributes.get("connection") or newest_format(),
    target_metadata=metadata,
    process_revision_directives=number_revision,
)
context.run_migrations()
