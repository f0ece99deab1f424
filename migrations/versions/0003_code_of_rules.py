"""The code of a game's rules, probes' results, the history of statistics, and unfinished runs.

Nodes and edges are not touched, so this takes seconds on a store of any size.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INFINITY = 2**31 - 1


def upgrade() -> None:
    op.add_column("ns_store", sa.Column("rules", sa.Text))
    op.add_column("ns_root", sa.Column("restart", sa.BigInteger))
    op.add_column("ns_run", sa.Column("writer", sa.Text))
    op.add_column("ns_store", sa.Column("bounds", sa.Text))
    op.add_column("ns_root", sa.Column("costs", sa.Text))
    op.create_table(
        "ns_kept",
        sa.Column("level", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("results", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    _name_bounds()
    _add_history()
    _add_distance()
    _add_proof_numbers()
    _add_unfolded()


def _replace_view(name: str, query: str) -> None:
    """PostgreSQL keeps a view's grants, and users' own views on it, only if it is replaced."""
    if sqlite := op.get_bind().dialect.name == "sqlite":
        op.execute(f"DROP VIEW {name}")
    op.execute(f"CREATE {'' if sqlite else 'OR REPLACE'} VIEW {name} AS {query}")


def _add_distance() -> None:
    query = """SELECT
            key, key_hex, state, low, high, final, value, terminal, expanded, best_key, visits,
            mean, distance
        FROM ns_position"""
    _replace_view("positions", query)


def _name_bounds() -> None:
    query = f"""SELECT
            n.key AS key, nullif(e.low, -{INFINITY}) AS low, nullif(e.high, {INFINITY}) AS high,
            CASE e.source
                WHEN 0 THEN 'probe' WHEN 1 THEN 'caller' WHEN 2 THEN 'tablebase' ELSE 'bounds'
            END AS source
        FROM ns_evidence e
        JOIN ns_node n ON n.id = e.id"""
    _replace_view("evidence", query)


def _add_proof_numbers() -> None:
    node = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "ns_proof_number",
        sa.Column("id", node, primary_key=True, autoincrement=False),
        sa.Column("role", sa.SmallInteger, primary_key=True, autoincrement=False),
        sa.Column("threshold", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("proof", sa.Double, nullable=False),
        sa.Column("disproof", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def _add_unfolded() -> None:
    op.add_column("ns_census", sa.Column("unfolded", sa.BigInteger))
    query = f"""SELECT
            n.key AS root_key, c.ply AS ply, nullif(c.low, -{INFINITY}) AS low,
            nullif(c.high, {INFINITY}) AS high, c.distance AS distance, c.positions AS positions,
            c.state AS state, c.unfolded AS unfolded
        FROM ns_census c
        JOIN ns_tablebase t ON t.number = c.tablebase AND t.whole
        JOIN ns_node n ON n.id = t.root"""
    _replace_view("census", query)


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
