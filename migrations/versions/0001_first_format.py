"""The first format: the tables and the public views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INFINITY = 2**31 - 1


def key(name: str, kind: sa.types.TypeEngine[int] = Id) -> sa.Column[int]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def required(kind: type, *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    create_graph()
    create_records()
    create_views(op.get_bind().dialect.name == "sqlite")


def create_graph() -> None:
    op.create_table(
        "ns_node",
        key("id"),
        *required(sa.BigInteger, "key", "best"),
        *required(sa.Integer, "low", "high", "sweep"),
        *required(sa.SmallInteger, "kind", "depth"),
        *required(sa.LargeBinary, "state"),
    )
    op.create_index("ns_node_key", "ns_node", ["key"], unique=True)
    op.create_table(
        "ns_edge",
        key("parent", sa.BigInteger()),
        *required(sa.BigInteger, "child"),
        key("move", sa.Integer()),
        *required(sa.Boolean, "same_player"),
        sqlite_with_rowid=False,
    )
    op.create_index("ns_edge_child", "ns_edge", ["child"])
    op.create_table(
        "ns_limits",
        key("id"),
        *required(sa.BigInteger, "hold"),
        *required(sa.Integer, "low_limit", "high_limit"),
    )
    op.create_table(
        "ns_tally",
        key("id"),
        *required(sa.BigInteger, "visits", "playouts"),
        *required(sa.Double, "total", "mean"),
    )
    op.create_table(
        "ns_edge_tally",
        key("parent", sa.BigInteger()),
        key("move", sa.Integer()),
        *required(sa.BigInteger, "visits", "loops"),
        sqlite_with_rowid=False,
    )
    op.create_table("ns_move_name", key("move"), *required(sa.Text, "name"))
    op.create_table(
        "ns_evidence",
        key("id"),
        *required(sa.Integer, "low", "high"),
        *required(sa.Boolean, "by_caller"),
    )


def create_records() -> None:
    op.create_table(
        "ns_store",
        key("id"),
        *required(sa.Text, "game"),
        *required(sa.Integer, "extreme"),
        *required(sa.BigInteger, "nodes", "edges", "batches"),
    )
    op.create_table(
        "ns_root",
        key("id"),
        *required(sa.Integer, "number"),
        *required(sa.Boolean, "swept"),
        *required(sa.Text, "position"),
    )
    op.create_table(
        "ns_run",
        key("number"),
        *required(sa.Text, "kind", "token"),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        *required(sa.BigInteger, "expanded", "batches"),
        *required(sa.Double, "seconds"),
        sa.Column("stopped", sa.Text),
    )
    op.create_table(
        "ns_batch",
        key("number"),
        *required(sa.Text, "kind", "token"),
        sa.Column("committed_at", sa.DateTime(timezone=True), nullable=False),
        *required(sa.BigInteger, "nodes_added", "edges_added", "bounds_changed", "nodes", "root"),
        *required(sa.Integer, "root_low", "root_high"),
    )
    op.create_table(
        "ns_queue",
        key("queue", sa.Integer()),
        key("chunk", sa.BigInteger()),
        *required(sa.LargeBinary, "ids"),
    )


def create_views(sqlite: bool) -> None:
    least, greatest = ("min", "max") if sqlite else ("least", "greatest")
    key_hex = "printf('%016x', n.key)" if sqlite else "lpad(to_hex(n.key), 16, '0')"
    final = (
        f"(n.low = n.high OR (coalesce(l.low_limit, {INFINITY}) <= n.low"
        f" AND coalesce(l.high_limit, -{INFINITY}) >= n.high))"
    )

    def bounds(table: str) -> str:
        return f"nullif({table}.low, -{INFINITY}) AS low, nullif({table}.high, {INFINITY}) AS high"

    def as_mean(bound: str) -> str:
        return (
            f"(SELECT CASE WHEN extreme = {INFINITY} THEN {greatest}(-1, {least}(1, {bound}))"
            f" ELSE CAST({bound} AS DOUBLE PRECISION) / extreme END * 1.0 FROM ns_store)"
        )

    op.execute(f"""
        CREATE VIEW positions AS SELECT
            n.key AS key, {key_hex} AS key_hex, n.state AS state, {bounds("n")}, {final} AS final,
            CASE WHEN {final} THEN {greatest}(n.low, {least}(0, n.high)) END AS value,
            n.kind = 2 AS terminal, n.kind = 1 AS expanded,
            (SELECT b.key FROM ns_node b WHERE b.id =
                CASE WHEN n.low < 0 AND n.low < n.high AND n.low < l.high_limit
                THEN l.hold ELSE n.best END) AS best_key,
            coalesce(t.visits, 0) AS visits,
            CASE WHEN t.visits > 0
                THEN {greatest}({as_mean("n.low")}, {least}({as_mean("n.high")}, t.mean))
            END AS mean
        FROM ns_node n
        LEFT JOIN ns_limits l ON l.id = n.id
        LEFT JOIN ns_tally t ON t.id = n.id""")
    op.execute("""
        CREATE VIEW moves AS SELECT
            p.key AS parent_key, m.name AS move, c.key AS child_key,
            e.same_player AS same_player, coalesce(t.visits, 0) AS visits
        FROM ns_edge e
        JOIN ns_node p ON p.id = e.parent
        JOIN ns_node c ON c.id = e.child
        LEFT JOIN ns_move_name m ON m.move = e.move
        LEFT JOIN ns_edge_tally t ON t.parent = e.parent AND t.move = e.move""")
    op.execute(f"""
        CREATE VIEW evidence AS SELECT
            n.key AS key, {bounds("e")},
            CASE WHEN e.by_caller THEN 'caller' ELSE 'probe' END AS source
        FROM ns_evidence e
        JOIN ns_node n ON n.id = e.id""")
    op.execute(f"""
        CREATE VIEW roots AS SELECT
            n.key AS key, {key_hex} AS key_hex, r.position AS position, {bounds("n")},
            {final} AS final
        FROM ns_root r
        JOIN ns_node n ON n.id = r.id
        LEFT JOIN ns_limits l ON l.id = n.id""")
    op.execute("""
        CREATE VIEW batches AS
        SELECT number, kind, committed_at, nodes_added, edges_added, bounds_changed
        FROM ns_batch""")
