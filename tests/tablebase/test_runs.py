"""A build is a run like any other, and everything reads what it leaves."""

import csv
import os
import re
import shlex
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import negastore
from examples import read_tablebase
from negastore.parallel import processes
from tests import commands
from tests.cli.test_explorer import serving
from tests.faults import stores
from tests.rules.own_games import PILE
from tests.test_docs import blocks

DOBUTSU = Path(__file__).parents[2] / "examples" / "dobutsu.py"
GRID = """
import os, pathlib, time

class Grid:
    max_value = 1
    def start(self): return (60, 60)
    def play(self, at, axis): return (at[0] - 1 + axis, at[1] - axis)
    def value(self, at): return None if any(at) else -1
    def moves(self, at):
        if os.getpid() != {pid}:
            pathlib.Path({mark!r}).touch()
        elif not os.path.exists({mark!r}):
            time.sleep(0.01)
        return [axis for axis in (0, 1) if at[axis]]
"""
SMALL = "connect4:width=4,height=4,symmetry=off"
POSITIONS = 134_289
"""Tromp's 161,029, less the 26,740 in which the game is over."""


def census(db):
    columns = "ply, low, high, distance, positions"
    return stores.execute(db, f"SELECT {columns} FROM census ORDER BY 1, 2, 3, 4")[0]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with negastore.open(db := str(tmp_path_factory.mktemp("whole") / "c4.db"), SMALL) as store:
        store.solve(strategy="tablebase")
    return db


def test_it_holds_every_position_that_is_not_terminal(unbroken):
    with negastore.open(unbroken, readonly=True) as store:
        [tablebase] = store.status().tablebases
        assert (tablebase.position, tablebase.positions) == ("", POSITIONS)
        assert sum(row[-1] for row in census(unbroken)) == POSITIONS
        assert store.status().nodes == 5
        assert {row["source"] for row in store.sql("SELECT * FROM evidence")} == {"tablebase"}
        won = store.query("1213")
        line = store.line("112")
        assert line.end == "terminal"
        assert store.get(won.key) is None
        by_key = store.get(store.query("1").key)
        assert by_key == store.query(by_key.position)
        assert by_key.best_move is not None


def test_killed_builds_resume_and_give_their_space_back(db, unbroken, tmp_path):
    (folder := tmp_path / "work").mkdir()
    arguments = "solve", db, "--game", SMALL, "--strategy", "tablebase", "--work-dir", folder
    negastore.open(db, SMALL).close()
    for batches in (15, 40):
        with commands.start(*arguments, "--batch-size", 500) as doomed:
            while stores.execute(db, "SELECT batches FROM ns_store")[0][0][0] < batches:
                assert doomed.poll() is None
                time.sleep(0.005)
            doomed.send_signal(signal.SIGKILL)
        assert census(db) == []
        assert not commands.run_json("query", db, "--position", "1122")[0]["final"]
    [root] = commands.run_json(*arguments)
    assert 0 < root["run"]["expanded"] <= POSITIONS - 4000
    assert census(db) == census(unbroken)
    assert stores.execute(db, "SELECT count(*) FROM ns_work") == [[(0,)]]
    assert [*folder.iterdir()] == []


def test_tiers_need_next_to_no_memory(new_sqlite, unbroken):
    with negastore.open(db := new_sqlite(), SMALL) as store:
        store.solve(strategy="tablebase", memory="1MB", workers=1)
        assert store.verify(memory="2MB").problems == []
    assert census(db) == census(unbroken)


def test_a_tier_with_moves_inside_it_says_how_much_it_needs(new_sqlite):
    with negastore.open(new_sqlite(), f"{DOBUTSU}:Dobutsu:drops=off") as store:
        store.solve(strategy="tablebase", max_batches=1, batch_size=500_000)
        with pytest.raises(
            negastore.Error, match=r"387,715 positions.*`tier` would help"
        ) as raised:
            store.solve(strategy="tablebase", memory="1MB")
        memory = re.search(r"needs --memory (\d+MB)", str(raised.value))[1]
        root = store.solve(strategy="tablebase", memory=memory)
        assert (memory, root.value, root.run.expanded) == ("4MB", 0, 1)


TIERED = (
    PILE
    + """
    def tier(self, pile):
        return {}
"""
)


def test_a_finished_tablebase_outlasts_its_tier_and_a_build_starts_again(
    new_sqlite, tmp_path, caplog
):
    def opened(db, tier):
        (folder := tmp_path / str(len([*tmp_path.iterdir()]))).mkdir()
        (folder / "pile.py").write_text(TIERED.format(tier) if tier else PILE)
        return negastore.open(db, f"{folder}/pile.py:Pile:size=40")

    def entries(store):
        return [(one.value, one.distance) for one in store.query_many([*map(str, range(41))])]

    with opened(new_sqlite(), None) as store:
        store.solve(strategy="full")
        wanted = entries(store)
    with opened(db := new_sqlite(), "-pile") as store:
        while stores.execute(db, "SELECT count(*) FROM ns_block") == [[(0,)]]:
            store.solve(strategy="tablebase", batch_size=50, max_batches=1)
    with opened(db, "-pile // 7") as store:
        store.solve(strategy="tablebase")
    assert "tier has changed" in caplog.text
    for tier in ("-pile // 7", "-pile // 3", None):
        with opened(db, tier) as store:
            assert entries(store) == wanted
            assert store.verify().problems == []


def test_a_move_that_lowers_the_tier_is_shown(new_sqlite, tmp_path):
    (tmp_path / "pile.py").write_text(TIERED.format("-pile - 9 * (pile == 7)"))
    with (
        negastore.open(new_sqlite(), f"{tmp_path}/pile.py:Pile:size=12") as store,
        pytest.raises(negastore.GameError, match=r"'10', whose tier is -10, leads to '7', whose"),
    ):
        store.solve(strategy="tablebase")


def test_a_copy_holds_it_under_any_seed(db, new_sqlite, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with negastore.open(source := new_sqlite(), "tictactoe") as store:
        store.solve(strategy="tablebase", batch_size=200, max_batches=1)
        negastore.copy(source, unfinished := new_sqlite())
        negastore.copy(source, reseeded := new_sqlite(), zobrist_seed=3)
        store.solve(strategy="tablebase")
    negastore.copy(source, db, zobrist_seed=5)
    for copied in (db, unfinished, reseeded):
        with negastore.open(copied) as store:
            assert (store.solve(strategy="tablebase").run.expanded == 0) == (copied == db)
            assert (store.query("a1 b1").value, store.query("a1 b1").distance) == (1, 5)
            assert store.verify().problems == []
        assert census(copied) == census(source)


def test_an_export_has_every_entry(new_sqlite, tmp_path):
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open(new_sqlite(), f"{tmp_path}/pile.py:Pile:size=9") as store:
        with pytest.raises(negastore.InputError, match="no tablebase"):
            store.export(tmp_path / "none.csv", of="tablebase")
        store.solve(strategy="tablebase")
        file = tmp_path / "all.csv"
        assert store.export(file, of="tablebase") == 9
        with file.open() as lines:
            rows = list(csv.DictReader(lines))
        assert list(rows[0]) == ["position", "low", "high", "value", "distance"]
        for row in rows:
            answer = store.query(row["position"])
            assert row == {name: str(getattr(answer, name)) for name in row}


def test_pictures_and_routes_reach_into_it(unbroken, tmp_path):
    with negastore.open(unbroken, readonly=True) as store, serving(unbroken) as (_, client):
        assert store.export(tmp_path / "near.dot", depth=2) == 1 + 4 + 16
        assert client.get("/api/position?position=1213").json() == store.query("1213").as_json()
        assert client.get("/api/line?position=1213").json()["end"] == "terminal"
        assert client.get("/api/status").json()["tablebases"][0]["positions"] == POSITIONS


def test_a_terminal_root_needs_none(new_sqlite):
    with negastore.open(new_sqlite(), "tictactoe") as store:
        assert store.solve("a1 b1 a2 b2 a3", strategy="tablebase").distance == 0
        assert store.status().tablebases == []


def test_the_decorator_may_come_and_go(new_sqlite, tmp_path):
    file, source = tmp_path / "dobutsu.py", DOBUTSU.read_text()
    db, game = new_sqlite(), f"{file}:Dobutsu:drops=off"
    arguments = "solve", db, "--game", game, "--strategy", "tablebase"
    file.write_text(source.replace("@negastore.compiled", ""))
    commands.run(*arguments, "--batch-size", 50, "--max-batches", 1)
    file.write_text(source)
    assert "starts again" in commands.run(*arguments).stderr
    file.write_text(source.replace("@negastore.compiled", ""))
    assert commands.run_json("query", db, "--game", game)[0]["final"]
    assert sum(row[-1] for row in census(db)) == 387_715


def test_a_plain_class_is_expanded_in_other_processes(new_sqlite, tmp_path, monkeypatch, trusting):
    """Its rules wait, in the writer's process, until another has been asked for moves."""
    monkeypatch.setattr(processes, "START_SECONDS", 0)
    (tmp_path / "grid.py").write_text(GRID.format(pid=os.getpid(), mark=str(tmp_path / "helped")))
    with negastore.open(new_sqlite(), f"{tmp_path}/grid.py:Grid") as store:
        root = store.solve(strategy="tablebase", workers=2)
        assert (tmp_path / "helped").exists()
        assert (root.value, root.distance, store.status().tablebases[0].positions) == (
            -1,
            120,
            3720,
        )


@pytest.mark.parametrize(
    ("game", "kind"), [("connect4:width=3,height=4", 3), ("go:width=3,height=2", 2)]
)
def test_the_manuals_reader(new_sqlite, game, kind):
    game += ",symmetry=off"
    for strategy, db in (dbs := {"full": new_sqlite(), "tablebase": new_sqlite()}).items():
        with negastore.open(db, game) as store:
            store.solve(strategy=strategy)
    columns = "state, low, high, coalesce(distance, -1)"
    [rows] = stores.execute(dbs["full"], f"SELECT {columns} FROM positions WHERE NOT terminal")
    with closing(sqlite3.connect(dbs["tablebase"])) as connection:
        found = dict(read_tablebase.entries(connection))
        assert found == {s.rstrip(b"\0"): rest for s, *rest in rows}
        assert kind in {data[0] for (data,) in connection.execute("SELECT data FROM ns_block")}


def test_the_manuals_commands(tmp_path):
    [lines] = blocks("docs/tablebases.md", "sh")
    said = [
        commands.run(*shlex.split(line)[1:], cwd=tmp_path).stdout for line in lines.splitlines()
    ]
    assert "draws" in said[0]
    assert (
        f"Wrote {len((tmp_path / 'all.csv').read_text().splitlines()) - 1:,} positions" in said[4]
    )
    assert "no problems" in said[5]
