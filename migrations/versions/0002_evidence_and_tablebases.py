"""Evidence with its move and plies, passes that resume, distances, priors and tablebases.

Nodes and edges are not touched, so this takes seconds on a store of any size.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INFINITY = 2**31 - 1


def key(name: str, kind: sa.types.TypeEngine[int] = Id) -> sa.Column[int]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def required(kind: type, *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    for name in ("fingerprint", "evaluator"):
        op.add_column("ns_store", sa.Column(name, sa.Text))
    op.add_column("ns_root", sa.Column("proof_nodes", sa.BigInteger))
    op.rename_table("ns_limits", "ns_reach")
    op.rename_table("ns_queue", "ns_stack")
    op.execute("ALTER TABLE ns_reach RENAME COLUMN low_limit TO low_reach")
    op.execute("ALTER TABLE ns_reach RENAME COLUMN high_limit TO high_reach")
    op.execute("ALTER TABLE ns_stack RENAME COLUMN queue TO stack")
    create_tables()
    move_evidence()
    create_views()


def create_tables() -> None:
    big, whole, small = sa.BigInteger, sa.Integer, sa.SmallInteger
    part = [key("tablebase", whole()), key("kind", small()), key("number", big())]
    tables: dict[str, list[sa.Column[Any]]] = {
        "ns_claim": [
            key("id"), *required(big, "best_key"), *required(whole, "low", "high", "plies"),
            *required(small, "source"),
        ],
        "ns_pass": [
            key("root"), *required(big, "size"), *required(small, "phase"),
            *required(sa.Boolean, "everywhere"),
        ],
        "ns_scratch": [
            key("id"), *required(big, "hold"), *required(whole, "low", "high", "top", "bottom"),
        ],
        "ns_distance": [key("id"), *required(whole, "distance")],
        "ns_prior": [key("parent", big()), key("move", whole()), *required(sa.Double, "prior")],
        "ns_tablebase": [
            key("number"), *required(big, "root", "positions"), *required(sa.Boolean, "whole"),
            *required(sa.Text, "progress"),
        ],
        "ns_block": [*part, *required(sa.LargeBinary, "first", "data")],
        "ns_census": [
            key("tablebase", whole()), key("number", big()), *required(big, "positions"),
            *required(whole, "ply", "low", "high"), sa.Column("distance", whole),
            *required(sa.LargeBinary, "state"),
        ],
    }  # fmt: skip
    for name, columns in tables.items():
        op.create_table(name, *columns)


def move_evidence() -> None:
    op.execute(
        "INSERT INTO ns_claim (id, best_key, low, high, plies, source) "
        "SELECT id, 0, low, high, 0, CASE WHEN by_caller THEN 1 ELSE 0 END FROM ns_evidence"
    )
    # PostgreSQL keeps the view's grants, and users' own views on it, only if it is replaced.
    sqlite = op.get_bind().dialect.name == "sqlite"
    if sqlite:
        op.execute("DROP VIEW evidence")
    op.execute(f"""
        CREATE {"" if sqlite else "OR REPLACE"} VIEW evidence AS SELECT
            n.key AS key, nullif(e.low, -{INFINITY}) AS low, nullif(e.high, {INFINITY}) AS high,
            CASE e.source WHEN 0 THEN 'probe' WHEN 1 THEN 'caller' ELSE 'tablebase' END AS source
        FROM ns_claim e
        JOIN ns_node n ON n.id = e.id""")
    op.drop_table("ns_evidence")
    op.rename_table("ns_claim", "ns_evidence")


def create_views() -> None:
    op.execute("""
        CREATE VIEW distances AS SELECT n.key AS key, d.distance AS distance
        FROM ns_distance d
        JOIN ns_node n ON n.id = d.id""")
    op.execute("""
        CREATE VIEW priors AS SELECT n.key AS parent_key, m.name AS move, p.prior AS prior
        FROM ns_prior p
        JOIN ns_node n ON n.id = p.parent
        LEFT JOIN ns_move_name m ON m.move = p.move""")
    op.execute(f"""
        CREATE VIEW census AS SELECT
            n.key AS root_key, c.ply AS ply, nullif(c.low, -{INFINITY}) AS low,
            nullif(c.high, {INFINITY}) AS high, c.distance AS distance, c.positions AS positions,
            c.state AS state
        FROM ns_census c
        JOIN ns_tablebase t ON t.number = c.tablebase AND t.whole
        JOIN ns_node n ON n.id = t.root""")
