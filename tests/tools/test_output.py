"""No output replaces a store, one of a store's own files, or an input."""

import os
import subprocess
import sys

import pytest

import negastore
from negastore.tools.output import whole_file

PROBLEM = "(;PL[W]AB[ea][eb][ec][dc][cc][bc][ac]AW[da][db][cb][bb][ab])"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.sgf").write_text(PROBLEM)
    return tmp_path


def new_store(name):
    with negastore.open(name, "number") as store:
        store.solve(workers=1)
    return name


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def export(name):
    with negastore.open("source.db", readonly=True) as store:
        store.export(name)


WRITERS = {
    "other.csv": export,
    "other.parquet": export,
    "other.dot": export,
    "other.db": lambda name: negastore.tsumego("t.db", "p.sgf", out=name),
    "copy.db": lambda name: negastore.copy("source.db", name),
    "merged.db": lambda name: negastore.merge(["source.db", "second.db"], name),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("truncated", [False, True])
def test_another_store_is_never_replaced(folder, name, truncated):
    negastore.copy(new_store("source.db"), name)
    negastore.copy(name, "second.db")
    if truncated:
        os.truncate(name, 5000)
    before = contents(folder)
    with pytest.raises(negastore.InputError, match="never overwrites"):
        WRITERS[name](name)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("db", "out", "cause"),
    [
        ("t.db", "./p.sgf", "would overwrite p.sgf"),
        ("t.db", "link.sgf", "would overwrite p.sgf"),
        ("sqlite:///t.db", "t.db", "would overwrite"),
        ("t.db", "t.db-wal", "belongs to the store t.db"),
        ("t.db", "other.db-lock", "belongs to the store other.db"),
        ("t.db", os.devnull, "must be a file"),
        ("other.db-journal", None, "belongs to the store other.db"),
    ],
)
def test_inputs_and_a_stores_own_files_are_kept(folder, db, out, cause):
    os.link("p.sgf", "link.sgf")
    before = contents(folder)
    with pytest.raises(negastore.InputError, match=cause):
        negastore.tsumego(db, "p.sgf", out=out, region="A17-E19")
    assert contents(folder) == before


def test_a_store_that_appears_meanwhile_is_kept(folder):
    with pytest.raises(negastore.InputError, match="never overwrites"), whole_file("a.csv") as part:
        part.write_text(new_store("a.csv"))
    assert sorted(contents(folder)) == ["a.csv", "p.sgf"]
    with negastore.open("a.csv", readonly=True) as store:
        assert store.query().final


def test_a_refusal_leaves_the_locks_of_an_open_store(folder):
    """On POSIX, closing any descriptor of a file drops all of a process's locks on it."""
    take = (
        "import sqlite3 as s; s.connect('a.csv', timeout=0).execute('PRAGMA journal_mode=DELETE')"
    )
    new_store("source.db")
    with negastore.open("a.csv", "number") as store:
        store.solve(workers=1)
        with pytest.raises(negastore.InputError, match="never overwrites"):
            export("a.csv")
        rival = subprocess.run([sys.executable, "-c", take], capture_output=True, text=True)
    assert "locked" in rival.stderr


def test_an_earlier_output_is_replaced(folder):
    new_store("source.db")
    for old in ("", "x", "older rows\n" * 500):
        (folder / "a.csv").write_text(old)
        export("a.csv")
        assert (folder / "a.csv").read_text().startswith("position,key")
