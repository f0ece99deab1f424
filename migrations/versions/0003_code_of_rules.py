"""The code of a game's rules, the history of statistics, and unfinished restarts.

Nodes and edges are not touched, so this takes seconds on a store of any size.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("ns_store", sa.Column("rules", sa.Text))
    op.add_column("ns_root", sa.Column("restart", sa.BigInteger))
    op.add_column("ns_run", sa.Column("writer", sa.Text))
    _add_history()
    _add_distance()


def _add_distance() -> None:
    """PostgreSQL keeps a view's grants, and users' own views on it, only if it is replaced."""
    if sqlite := op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW positions")
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW positions AS SELECT
            key, key_hex, state, low, high, final, value, terminal, expanded, best_key, visits,
            mean, distance
        FROM ns_position""")


def _add_history() -> None:
    """Older statistics get two rows, from the batches in the log that may have added playouts.

    Every copy of the store shares the first of these. The last is shared only by a copy that has
    the very same statistics; of any other, the log cannot say whether they were dropped since.
    """
    op.create_table(
        "ns_history",
        sa.Column("token", sa.Text, primary_key=True),
        sa.Column("batch", sa.BigInteger, nullable=False),
    )
    for token, end in (("token", "min"), ("token || '-' || CAST(number AS TEXT)", "max")):
        op.execute(f"""
            INSERT INTO ns_history SELECT {token}, number FROM ns_batch
            WHERE EXISTS (SELECT 1 FROM ns_tally) AND number = (
                SELECT {end}(number) FROM ns_batch WHERE kind IN ('uct', 'external', 'merge'))""")
