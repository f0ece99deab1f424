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
    op.add_column("ns_root", sa.Column("measured", sa.Boolean))
    op.add_column("ns_run", sa.Column("progress", sa.Text))
    op.add_column("ns_batch", sa.Column("root_visits", sa.BigInteger))
    op.rename_table("ns_limits", "ns_reach")
    op.rename_table("ns_queue", "ns_stack")
    op.execute("ALTER TABLE ns_reach RENAME COLUMN low_limit TO low_reach")
    op.execute("ALTER TABLE ns_reach RENAME COLUMN high_limit TO high_reach")
    op.execute("ALTER TABLE ns_stack RENAME COLUMN queue TO stack")
    create_tables()
    move_evidence()
    replace_positions()
    create_views()


def create_tables() -> None:
    big, whole, small = sa.BigInteger, sa.Integer, sa.SmallInteger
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
        "ns_distance": [key("id"), *required(big, "best"), *required(whole, "distance")],
        "ns_horizon": [
            key("id"), key("attacks", small()), *required(whole, "plies"),
            *required(sa.Boolean, "exact", "hard"),
        ],
        "ns_prior": [key("parent", big()), key("move", whole()), *required(sa.Double, "prior")],
        "ns_tablebase": [
            key("number"), *required(big, "root", "positions", "bytes"),
            *required(sa.Boolean, "whole"), *required(sa.Text, "progress"),
        ],
        "ns_block": [
            key("tablebase", whole()), key("number", big()), *required(sa.LargeBinary, "data"),
        ],
        "ns_work": [
            key("tablebase", whole()), key("kind", small()), key("number", big()),
            *required(sa.LargeBinary, "data"),
        ],
        "ns_census": [
            key("tablebase", whole()), key("number", big()), *required(big, "positions"),
            *required(whole, "ply", "low", "high"), sa.Column("distance", whole),
            *required(sa.LargeBinary, "state"),
        ],
    }  # fmt: skip
    for name, columns in tables.items():
        op.create_table(name, *columns, sqlite_with_rowid=name != "ns_prior")


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def replace_view(name: str, query: str) -> None:
    """PostgreSQL keeps a view's grants, and users' own views on it, only if it is replaced."""
    if is_sqlite():
        op.execute(f"DROP VIEW {name}")
    op.execute(f"CREATE {'' if is_sqlite() else 'OR REPLACE'} VIEW {name} AS {query}")


def move_evidence() -> None:
    op.execute(
        "INSERT INTO ns_claim (id, best_key, low, high, plies, source) "
        "SELECT id, 0, low, high, 0, CASE WHEN by_caller THEN 1 ELSE 0 END FROM ns_evidence"
    )
    replace_view("evidence", f"""SELECT
            n.key AS key, nullif(e.low, -{INFINITY}) AS low, nullif(e.high, {INFINITY}) AS high,
            CASE e.source WHEN 0 THEN 'probe' WHEN 1 THEN 'caller' ELSE 'tablebase' END AS source
        FROM ns_claim e
        JOIN ns_node n ON n.id = e.id""")  # fmt: skip
    op.drop_table("ns_evidence")
    op.rename_table("ns_claim", "ns_evidence")


def replace_positions() -> None:
    """Where a distance is known, the best move is the one that goes with it."""
    least, greatest = ("min", "max") if is_sqlite() else ("least", "greatest")
    key_hex = "printf('%016x', n.key)" if is_sqlite() else "lpad(to_hex(n.key), 16, '0')"
    final = (
        f"(n.low = n.high OR (coalesce(l.low_reach, {INFINITY}) <= n.low"
        f" AND coalesce(l.high_reach, -{INFINITY}) >= n.high))"
    )

    def as_mean(bound: str) -> str:
        return (
            f"(SELECT CASE WHEN extreme = {INFINITY} THEN {greatest}(-1, {least}(1, {bound}))"
            f" ELSE CAST({bound} AS DOUBLE PRECISION) / extreme END * 1.0 FROM ns_store)"
        )

    op.execute(f"""
        CREATE VIEW ns_position AS SELECT
            n.key AS key, {key_hex} AS key_hex, n.state AS state,
            nullif(n.low, -{INFINITY}) AS low, nullif(n.high, {INFINITY}) AS high, {final} AS final,
            CASE WHEN {final} THEN {greatest}(n.low, {least}(0, n.high)) END AS value,
            n.kind = 2 AS terminal, n.kind = 1 AS expanded,
            (SELECT b.key FROM ns_node b WHERE b.id = CASE
                WHEN d.best > 0 THEN d.best
                WHEN n.low < 0 AND n.low < n.high AND n.low < l.high_reach THEN l.hold
                ELSE n.best END) AS best_key,
            coalesce(t.visits, 0) AS visits,
            CASE WHEN t.visits > 0
                THEN {greatest}({as_mean("n.low")}, {least}({as_mean("n.high")}, t.mean))
            END AS mean,
            CASE WHEN n.kind = 2 THEN 0 ELSE d.distance END AS distance
        FROM ns_node n
        LEFT JOIN ns_reach l ON l.id = n.id
        LEFT JOIN ns_tally t ON t.id = n.id
        LEFT JOIN ns_distance d ON d.id = n.id""")
    replace_view(
        "positions",
        "SELECT key, key_hex, state, low, high, final, value, terminal, expanded, best_key, "
        "visits, mean FROM ns_position",
    )


def create_views() -> None:
    op.execute(
        "CREATE VIEW distances AS SELECT key, distance FROM ns_position WHERE distance IS NOT NULL"
    )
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
