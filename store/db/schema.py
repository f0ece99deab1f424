"""The private tables as this release expects them. Only the Alembic revisions create them."""

from typing import TypeAlias

import sqlalchemy as sa

Table: TypeAlias = sa.Table

REVISION = "0003"
"""The newest Alembic revision. Naming it here spares readers the import of Alembic."""

# What a node is.
UNEXPANDED, EXPANDED, TERMINAL = 0, 1, 2

NO_NODE = 0
"""Ids count from 1, so that no column needs NULL."""

# A BIGINT primary key would not be SQLite's rowid.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _key(name: str, kind: sa.types.TypeEngine[int] = Id) -> sa.Column[int]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(kind: type, *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


metadata = sa.MetaData()

store = sa.Table(
    "ns_store",
    metadata,
    _key("id"),
    *_required(sa.Text, "game"),  # the game's identity, as JSON
    *_required(sa.Integer, "extreme"),
    *_required(sa.BigInteger, "nodes", "edges", "batches"),
    sa.Column("fingerprint", sa.Text),  # of the game's rules, as JSON
    sa.Column("evaluator", sa.Text),  # whose statistics it holds
    sa.Column("rules", sa.Text),  # digests of the code and data that its rules use, as JSON
    sa.Column("bounds", sa.Text),  # the same of its game's `bounds`, once a run has used those
)

node = sa.Table(
    "ns_node",
    metadata,
    _key("id"),
    *_required(sa.BigInteger, "key", "best"),
    *_required(sa.Integer, "low", "high", "sweep"),
    *_required(sa.SmallInteger, "kind", "depth"),
    *_required(sa.LargeBinary, "state"),
    sa.Index("ns_node_key", "key", unique=True),
)

edge = sa.Table(
    "ns_edge",
    metadata,
    _key("parent", sa.BigInteger()),
    *_required(sa.BigInteger, "child"),
    _key("move", sa.Integer()),
    *_required(sa.Boolean, "same_player"),
    sa.Index("ns_edge_child", "child"),
    sqlite_with_rowid=False,
)

# In games with loops: how far further search could still move a node's bounds, and the child that
# holds on to endless play. Without a row, each bound may yet reach the other.
reach = sa.Table(
    "ns_reach",
    metadata,
    _key("id"),
    *_required(sa.BigInteger, "hold"),
    *_required(sa.Integer, "low_reach", "high_reach"),
)

# UCT statistics. `playouts` and `total` count the descents that ended at the node, and `loops`
# those that an edge led back to their own path. `mean` is clamped to the bounds when it is read.
tally = sa.Table(
    "ns_tally",
    metadata,
    _key("id"),
    *_required(sa.BigInteger, "visits", "playouts"),
    *_required(sa.Double, "total", "mean"),
)

edge_tally = sa.Table(
    "ns_edge_tally",
    metadata,
    _key("parent", sa.BigInteger()),
    _key("move", sa.Integer()),
    *_required(sa.BigInteger, "visits", "loops"),
    sqlite_with_rowid=False,
)

# Who added the statistics, and until which batch: see `history.py`.
history = sa.Table(
    "ns_history", metadata, sa.Column("token", sa.Text, primary_key=True),
    *_required(sa.BigInteger, "batch"),
)  # fmt: skip

move_name = sa.Table("ns_move_name", metadata, _key("move"), *_required(sa.Text, "name"))

evidence = sa.Table(
    "ns_evidence",
    metadata,
    _key("id"),
    *_required(sa.BigInteger, "best_key"),
    *_required(sa.Integer, "low", "high", "plies"),
    *_required(sa.SmallInteger, "source"),
)

root = sa.Table(
    "ns_root",
    metadata,
    _key("id"),
    *_required(sa.Integer, "number"),
    *_required(sa.Boolean, "swept"),  # whether a full solve from here has ended
    *_required(sa.Text, "position"),
    sa.Column("proof_nodes", sa.BigInteger),  # its proof is stored whole, or is larger than this
    # Whether its full solve's distances are derived. Until then a stack lists the nodes that lack
    # them. NULL means that there is no such list.
    sa.Column("measured", sa.Boolean),
    sa.Column("restart", sa.BigInteger),  # the playouts of an unfinished `uct --restart` from here
    sa.Column("costs", sa.Text),  # of the parts of an unfinished proof from here, as JSON
)

run = sa.Table(
    "ns_run",
    metadata,
    _key("number"),
    *_required(sa.Text, "kind", "token"),
    sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
    *_required(sa.BigInteger, "expanded", "batches"),
    *_required(sa.Double, "seconds"),
    sa.Column("stopped", sa.Text),
    sa.Column("progress", sa.Text),  # its other figures at its last batch, as JSON
    sa.Column("writer", sa.Text),  # the process that runs it, unless it is known to have failed
)

batch = sa.Table(
    "ns_batch",
    metadata,
    _key("number"),
    *_required(sa.Text, "kind", "token"),  # the token tells a writer which batches are its own
    sa.Column("committed_at", sa.DateTime(timezone=True), nullable=False),
    *_required(sa.BigInteger, "nodes_added", "edges_added", "bounds_changed", "nodes", "root"),
    *_required(sa.Integer, "root_low", "root_high"),
    sa.Column("root_visits", sa.BigInteger),
)

# Stacks of node ids, in chunks of little-endian 64-bit integers: work that is still to be done.
stack = sa.Table(
    "ns_stack",
    metadata,
    _key("stack", sa.Integer()),
    _key("chunk", sa.BigInteger()),
    *_required(sa.LargeBinary, "ids"),
)

# A pass for finality that is under way, and its marks. Other passes use a temporary file.
finality_pass = sa.Table(
    "ns_pass", metadata, _key("root"), *_required(sa.BigInteger, "size"),
    *_required(sa.SmallInteger, "phase"), *_required(sa.Boolean, "everywhere"),
)  # fmt: skip
scratch = sa.Table(
    "ns_scratch", metadata, _key("id"), *_required(sa.BigInteger, "hold"),
    *_required(sa.Integer, "low", "high", "top", "bottom"),
)  # fmt: skip

# Exact distances of nodes that are not terminal, and the child on such a line, if it is stored.
distance = sa.Table(
    "ns_distance", metadata, _key("id"), *_required(sa.BigInteger, "best"),
    *_required(sa.Integer, "distance"),
)  # fmt: skip
# How far searches for shortest wins have got: see `graph/horizons.py`.
horizon = sa.Table(
    "ns_horizon", metadata, _key("id"), _key("attacks", sa.SmallInteger()),
    *_required(sa.Integer, "plies"), *_required(sa.Boolean, "exact", "hard"),
)  # fmt: skip
# What a search by proof numbers knew of nodes when they left memory: see `proving/numbers.py`.
proof_number = sa.Table(
    "ns_proof_number", metadata, _key("id"), _key("role", sa.SmallInteger()),
    _key("threshold", sa.Integer()), *_required(sa.Double, "proof", "disproof"),
    sqlite_with_rowid=False,
)  # fmt: skip
prior = sa.Table(
    "ns_prior", metadata, _key("parent", sa.BigInteger()), _key("move", sa.Integer()),
    *_required(sa.Double, "prior"), sqlite_with_rowid=False,
)  # fmt: skip

# Probes' hard results, in blocks that `search/kept/blocks.py` packs. Those of one `level` took
# about equally long to find.
kept = sa.Table(
    "ns_kept", metadata, _key("level", sa.Integer()), _key("number", sa.BigInteger()),
    *_required(sa.Integer, "results"), *_required(sa.LargeBinary, "data"),
)  # fmt: skip

# Readers see a tablebase once it is `whole`. `tablebase/blocks.py` says what its blocks hold, and
# `tablebase/build/work.py` what a build keeps until then.
tablebase = sa.Table(
    "ns_tablebase", metadata, _key("number"),
    *_required(sa.BigInteger, "root", "positions", "bytes"), *_required(sa.Boolean, "whole"),
    *_required(sa.Text, "progress"),
)  # fmt: skip
block = sa.Table(
    "ns_block", metadata, _key("tablebase", sa.Integer()), _key("number", sa.BigInteger()),
    *_required(sa.LargeBinary, "data"),
)  # fmt: skip
work = sa.Table(
    "ns_work", metadata, _key("tablebase", sa.Integer()), _key("kind", sa.SmallInteger()),
    _key("number", sa.BigInteger()), *_required(sa.LargeBinary, "data"),
)  # fmt: skip
census = sa.Table(
    "ns_census", metadata, _key("tablebase", sa.Integer()), _key("number", sa.BigInteger()),
    *_required(sa.BigInteger, "positions"), *_required(sa.Integer, "ply", "low", "high"),
    sa.Column("distance", sa.Integer), *_required(sa.LargeBinary, "state"),
    sa.Column("unfolded", sa.BigInteger),
)  # fmt: skip
