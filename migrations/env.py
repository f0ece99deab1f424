"""Runs revisions on the connection that negastore passes in, inside its transaction."""

from alembic import context

from negastore.db.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
