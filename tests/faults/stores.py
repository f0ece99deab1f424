"""Looking into stores, and changing them, behind negastore's back."""

import sqlite3
from contextlib import closing

import negastore
from negastore.db import schema
from tests.reference import Model

# Two loops, an extra turn and a transposition. The root ends final at [1, 2].
LOOPS = Model(
    {
        "n0": [("a", False), ("b", False)],
        "a": [("n0", False), ("c", False), ("win1", False)],
        "b": [("c", False), ("lose2", False)],
        "c": [("d", True), ("win2", False)],
        "d": [("c", False), ("lose1", False)],
    },
    {"win1": 1, "win2": 2, "lose1": -1, "lose2": -2},
)

# A win in five plies, with a way back at each.
WINS = Model(
    {f"n{n}": [(f"n{n + 1}", False), *[("n0", True)] * (n % 2 == 0)] for n in range(5)},
    {"n5": -1},
    1,
)


def connect(db):
    """A plain connection of the driver's, on which each statement commits."""
    if "://" not in db:
        return sqlite3.connect(db, isolation_level=None)
    import psycopg

    url, _, name = db.rpartition("schema=")
    return psycopg.connect(url[:-1], autocommit=True, options=f"-c search_path={name}")


def execute(db, *statements):
    """The rows of each statement."""
    with closing(connect(db)) as connection:
        cursors = (connection.execute(statement) for statement in statements)
        return [cursor.fetchall() if cursor.description else None for cursor in cursors]


def contents(db):
    """The nodes, edges and evidence, with bounds and statistics, whatever their order of ids."""
    return execute(
        db,
        "SELECT key, state, low, high, final, terminal, expanded, visits, mean "
        "FROM positions ORDER BY key",
        "SELECT * FROM moves ORDER BY parent_key, child_key, move",
        "SELECT * FROM evidence ORDER BY key",
    )


def empty(db):
    """Take a store back to how it was created, which is far quicker than creating one."""
    tables = [name for name in schema.metadata.tables if name != schema.store.name]
    deletions = [f"DELETE FROM {name}" for name in tables]
    reset = (
        "UPDATE ns_store SET nodes=0, edges=0, batches=0, fingerprint=NULL, rules=NULL, "
        "evaluator=NULL"
    )
    execute(db, "BEGIN", *deletions, reset, "COMMIT")


def problems(db, game=None, **options):
    with negastore.open(db, game, readonly=True) as store:
        return store.verify(**options).problems
