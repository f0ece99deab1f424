"""A store of the first format upgrades in place, on both databases, whatever cuts that short."""

import signal
import subprocess
import sys
from contextlib import closing

import pytest

import negastore
from negastore.db import schema
from tests.faults import stores
from tests.frozen.thaw import thaw

VIEWS = ("positions", "moves", "evidence", "roots", "batches")

KILLED_UPGRADE = """
import itertools, os, signal, sys
import sqlalchemy as sa
import negastore

steps = itertools.count(1)

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(_connection, _cursor, sql, *_):
    if sql.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT") and next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

negastore.upgrade(sys.argv[1])
"""


def views(db):
    """Without the column that `positions` has gained since."""

    def shown(cursor):
        names = [column[0] for column in cursor.description if column[0] != "distance"]
        return names, sorted(repr(row[: len(names)]) for row in cursor)

    with closing(stores.connect(db)) as connection:
        return [shown(connection.execute(f"SELECT * FROM {view}")) for view in VIEWS]


@pytest.mark.parametrize("name", ["connect4", "go", "external"])
def test_the_views_show_the_same_afterwards(db, tmp_path, name):
    thaw("0001", name, db, tmp_path)
    before = views(db)
    assert negastore.upgrade(db) == ("0001", schema.REVISION)
    assert views(db) == before
    assert stores.problems(db, deep=True) == []
    added = [
        f"SELECT * FROM {view}" for view in ("distances WHERE distance > 0", "priors", "census")
    ]
    assert stores.execute(db, *added) == [[], [], []]


def test_a_killed_upgrade_leaves_the_old_store_and_then_it_resumes(db, tmp_path):
    thaw("0001", "connect4", db, tmp_path)
    before = views(db)
    assert before[VIEWS.index("evidence")][1]
    for step in (4, 16, 19):
        killed = subprocess.run([sys.executable, "-c", KILLED_UPGRADE, db, str(step)], check=False)
        assert killed.returncode == -signal.SIGKILL
        assert stores.execute(db, "SELECT * FROM alembic_version") == [[("0001",)]]
        assert views(db) == before
    negastore.upgrade(db)
    with negastore.open(db) as store:
        assert store.solve().value == 0
        assert store.verify(deep=True).problems == []


def test_a_users_own_view_survives(db, tmp_path):
    thaw("0001", "external", db, tmp_path)
    stores.execute(db, "CREATE VIEW mine AS SELECT source FROM evidence")
    negastore.upgrade(db)
    assert stores.execute(db, "SELECT * FROM mine") == [[("caller",)]]
