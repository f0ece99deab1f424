"""The revisions make the schema that the code expects, and an upgrade is all or nothing."""

import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

import negastore
from negastore.db import lifecycle, schema
from negastore.db.location import Location
from tests.faults import stores
from tests.faults.injection import faults

ROOT = Path(__file__).parents[2]
NEXT = f"{int(schema.REVISION) + 1:04}"
NEXT_REVISION = f'''
import sqlalchemy as sa
from alembic import op

revision = "{NEXT}"
down_revision = "{schema.REVISION}"


def upgrade():
    op.add_column("ns_root", sa.Column("note", sa.Text))
    op.execute("UPDATE ns_root SET position = 'upgraded'")
    op.create_table("ns_extra", sa.Column("id", sa.Integer))
'''


@pytest.fixture
def scripts(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "migrations", tmp_path / "migrations", ignore=ignored)


def test_the_code_names_the_newest_revision():
    assert ScriptDirectory(ROOT / "migrations").get_heads() == [schema.REVISION]


def test_the_schema_and_the_revisions_agree(db):
    negastore.open(db, "tictactoe").close()
    with closing(Location(db).connect(write=False)) as database:
        context = MigrationContext.configure(database.connection)
        assert compare_metadata(context, schema.metadata) == []
        inspector = sa.inspect(database.connection)
        for name, table in schema.metadata.tables.items():  # which Alembic does not compare
            stored = inspector.get_pk_constraint(name)["constrained_columns"]
            assert stored == table.primary_key.columns.keys()


def test_an_upgrade_that_fails_at_any_step_leaves_the_old_store(db, scripts, monkeypatch):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full", batch_size=20, max_batches=1)
    assert negastore.upgrade(db) == (schema.REVISION, schema.REVISION)
    rest = ("SELECT * FROM ns_root", "SELECT * FROM alembic_version")
    before, failures = (stores.contents(db), stores.execute(db, *rest)), 0

    (scripts / "versions" / "next.py").write_text(NEXT_REVISION)
    monkeypatch.setattr(lifecycle, "SCRIPTS", str(scripts))
    monkeypatch.setattr(schema, "REVISION", NEXT)
    with pytest.raises(negastore.InputError, match="Run: negastore upgrade"):
        negastore.open(db)
    with pytest.raises(negastore.InputError, match="holds the game"):
        negastore.upgrade(db, "number")
    for fault in faults(at_least=20):
        with suppress(negastore.StorageError), fault.armed():
            negastore.upgrade(db)
        if stores.execute(db, rest[1]) == [[(NEXT,)]]:
            break
        assert (stores.contents(db), stores.execute(db, *rest)) == before, fault.step
        failures += 1

    assert failures >= 20
    assert stores.execute(db, "SELECT position, note FROM ns_root") == [[("upgraded", None)]]
    with negastore.open(db) as store:
        assert store.solve(strategy="full").value == 0
        assert store.verify().ok


def test_an_author_gets_the_next_number(scripts, tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [sys.executable, "-m", "alembic", "revision", "--autogenerate", "-m", "Add notes"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    written = (scripts / "versions" / f"{NEXT}_add_notes.py").read_text()
    assert "create_table" not in written
    assert ScriptDirectory(scripts).get_heads() == [NEXT]
