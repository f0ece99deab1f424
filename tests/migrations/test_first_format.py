"""A store of the first format upgrades in place, on both databases, whatever cuts that short."""

import gzip
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

import negastore
from negastore.db import lifecycle, schema
from negastore.db.location import Location
from tests.faults import stores

FROZEN = Path(__file__).parents[1] / "frozen" / "0001"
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


def first_format(name, db, folder):
    """Put a frozen store at `db`, as the first release would have written it there."""
    file = Path(db if "://" not in db else folder / "frozen.db")
    file.write_bytes(gzip.decompress((FROZEN / f"{name}.db.gz").read_bytes()))
    if "://" not in db:
        return
    source = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(file))
    tables = sa.MetaData()
    tables.reflect(source, only=lambda name, _: name.startswith("ns_"))
    with closing(Location(db).connect(write=True)) as database, source.connect() as old:
        database.prepare()
        config = Config(attributes={"connection": database.connection})
        config.set_main_option("script_location", lifecycle.SCRIPTS)
        command.upgrade(config, "0001")
        for table in tables.sorted_tables:
            if rows := [row._asdict() for row in old.execute(table.select())]:
                new = sa.Table(table.name, sa.MetaData(), autoload_with=database.connection)
                database.execute(new.insert(), rows)
    source.dispose()


def views(db):
    with closing(stores.connect(db)) as connection:
        cursors = [connection.execute(f"SELECT * FROM {view}") for view in VIEWS]
        return [([c[0] for c in one.description], sorted(map(repr, one))) for one in cursors]


@pytest.mark.parametrize("name", ["connect4", "go", "external"])
def test_the_views_show_the_same_afterwards(db, tmp_path, name):
    first_format(name, db, tmp_path)
    before = views(db)
    assert negastore.upgrade(db) == ("0001", schema.REVISION)
    assert views(db) == before
    assert stores.problems(db, deep=True) == []
    added = [
        f"SELECT * FROM {view}" for view in ("distances WHERE distance > 0", "priors", "census")
    ]
    assert stores.execute(db, *added) == [[], [], []]


def test_a_killed_upgrade_leaves_the_old_store_and_then_it_resumes(db, tmp_path):
    first_format("connect4", db, tmp_path)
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
    first_format("external", db, tmp_path)
    stores.execute(db, "CREATE VIEW mine AS SELECT source FROM evidence")
    negastore.upgrade(db)
    assert stores.execute(db, "SELECT * FROM mine") == [[("caller",)]]
