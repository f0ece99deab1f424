"""Stores in memory, objects as positions, parameters, pandas and signed keys."""

import os
import random
import tempfile
from typing import NamedTuple

import numpy as np
import pytest

import negastore


def test_a_store_in_memory_lasts_until_it_is_closed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen = []
    with negastore.open(":memory:", "tictactoe") as store:
        store.solve(strategy="full", batch_size=50, progress=lambda _: seen.append(store.status()))
        assert (store.query().value, store.verify().nodes) == (0, 765)
        assert any(0 < status.nodes < 765 for status in seen)
        with negastore.open(":memory:", "number") as other:
            assert other.status().nodes == 0
        negastore.copy(store, "kept.db")
        negastore.merge([store, "kept.db"], "both.db")
        with pytest.raises(negastore.InputError, match="must be a path"):
            negastore.open(store)
    assert repr(store).endswith("mnk:m=3,n=3,k=3,symmetry=on, closed>")
    os.remove("both.db")
    assert os.listdir() == ["kept.db"]
    with pytest.raises(negastore.InputError, match="closed"):
        store.query()
    with negastore.open("kept.db") as kept:
        assert kept.query().value == 0
    for settings in ({}, {"game": "tictactoe", "readonly": True}):
        with pytest.raises(negastore.InputError, match="Open it with a game"):
            negastore.open(":memory:", **settings)
    with pytest.raises(negastore.InputError, match="name of a file"):
        negastore.copy("kept.db", ":memory:")
    assert os.listdir() == ["kept.db"]


@pytest.mark.parametrize(
    "game",
    [
        "connect4", "connect4:width=11,height=7", "connect4:width=3,height=31", "tictactoe",
        "mnk:m=9,n=7,k=5", "go:width=4,height=3", "go",
    ],
)  # fmt: skip
def test_a_board_is_an_array_with_the_movers_stones_as_ones(game):
    chance = random.Random(1)
    with negastore.open(":memory:", game, lazy=True) as store:
        position = store.query()
        for _ in range(25):
            board, array = store.board(position.position), store.parse(position.position)
            expected = [
                [0 if mark == "." else 1 if mark == board["to_play"] else -1 for mark in row]
                for row in board["rows"]
            ]
            assert (array.dtype, array.tolist()) == (np.int8, expected)
            if position.moves:
                position = store.query(chance.choice(position.moves).position)
        assert np.abs(array).sum() > 2


class Heaps(NamedTuple):
    left: int
    right: int


class Nim:
    loops = False

    def start(self):
        return Heaps(3, 5)

    def moves(self, heaps):
        return [(side, n) for side, size in enumerate(heaps) for n in range(1, size + 1)]

    def play(self, heaps, move):
        return Heaps(heaps.left - move[1] * (move[0] == 0), heaps.right - move[1] * move[0])

    def value(self, heaps):
        return None if heaps.left or heaps.right else -1


class Countdown:
    """Its text is not its number's digits."""

    def start(self):
        return 20

    def moves(self, n):
        return range(1, min(n, 3) + 1)

    def play(self, n, move):
        return n - move

    def value(self, n):
        return None if n else -1

    def format(self, n):
        return f"{n:x}"

    def parse(self, text):
        return int(text, 16)


def test_a_classs_positions_stand_in_for_text(tmp_path):
    with negastore.open(":memory:", Nim()) as store:
        assert store.parse() == Heaps(3, 5)
        assert [p.value for p in store.solve_many([Heaps(2, 2), Heaps(1, 2)])] == [-1, 1]
        assert store.parse(store.query(Heaps(1, 2)).position) == Heaps(1, 2)
        assert store.parse(store.line(Heaps(1, 2)).moves[0].position) == Heaps(1, 1)
        assert store.uct(Heaps(9, 9), playouts=5).visits == 5
        assert store.export(tmp_path / "near.dot", Heaps(1, 1)) == 4
        for wrong in ([1, 2], (1, 2), object(), 1.5, 7):
            with pytest.raises(negastore.InputError, match=r"is not a position.*The start is"):
                store.solve(wrong)
    with negastore.open(":memory:", Countdown()) as store:
        assert (store.solve(16).position, store.query(16).value) == ("10", -1)
        assert (store.parse("10"), store.parse(np.int64(17))) == (16, 17)
    with negastore.open(":memory:", "number") as store:
        assert store.query(store.parse("15") + 2).position == "17"


def test_openspiel_states_stand_in_for_text():
    pyspiel = pytest.importorskip("pyspiel")
    with negastore.open(":memory:", "openspiel:game=tic_tac_toe") as store:
        state = store.parse("4 1")
        assert state.history() == [4, 1]
        assert (store.solve(state).value, store.query(state.child(0)).position) == (1, "4 1 0")
        assert store.query(pyspiel.load_game("tic_tac_toe").new_initial_state()).position == ""
        with pytest.raises(negastore.InputError, match="one of connect_four"):
            store.query(pyspiel.load_game("connect_four").new_initial_state())


@pytest.fixture
def solved(db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full")
        yield store


def test_parameters_mean_the_same_on_both_databases(solved):
    def one(query, **parameters):
        [row] = solved.sql(query, parameters)
        return list(row.values())

    hostile = "'; DROP TABLE ns_node; -- :n %s $1"
    assert one("SELECT :text AS a, :n + :n AS b", text=hostile, n=np.int64(2)) == [hostile, 4]
    quoted = """SELECT ':n 5%' AS ":n", 'it''s :n' AS b, /* :gone ' */ :n AS c -- :too"""
    assert one(quoted, n=1.5) == [":n 5%", "it's :n", 1.5]
    assert one("SELECT count(*) FROM positions WHERE terminal = :t", t=True) == [138]
    keys = [move.key for move in solved.query("b2").moves + solved.query().moves]
    assert min(keys) < 2**63 <= max(keys)
    for key in keys:
        assert one("SELECT key_hex FROM positions WHERE key=:key", key=key) == [f"{key:016x}"]
    for wrong in ({}, {"m": 1}, {"n": [1]}, {"n": 2**64}, {"n": "\0"}, [1]):
        with pytest.raises(negastore.InputError):
            solved.sql("SELECT :n", wrong)


def test_parameters_beside_postgresqls_own_colons(new_postgres):
    query = r"SELECT :n::text AS a, (ARRAY[7,8])[1:n] AS b, $x$ :n $x$ AS c, E'\':n' AS d"
    with negastore.open(new_postgres(), "number") as store:
        [row] = store.sql(f"{query} FROM (SELECT 1 AS n) t", {"n": 5})
    assert row == {"a": "5", "b": [7], "c": " :n ", "d": "':n"}


def test_keys_survive_pandas_and_may_be_signed(solved):
    pytest.importorskip("pandas")
    query = "SELECT key, best_key, value, final, mean, state FROM positions ORDER BY key"
    frame, rows = solved.sql(query).to_pandas(), list(solved.sql(query))
    assert frame.best_key.isna().sum() == 138
    assert frame.best_key.dropna().tolist() == [r["best_key"] for r in rows if r["best_key"]]
    assert list(map(str, frame.dtypes))[:5] == ["int64", "Int64", "int64", "bool", "float64"]
    for keys in (frame.key, frame.key.to_numpy(), frame.key.tolist()):
        assert [p.position for p in solved.get_many(keys)] == frame.state.tolist()
    assert None not in solved.get_many(frame.best_key.dropna())
    first = frame.key[0]
    assert first < 0
    assert solved.get(first).key == solved.query(key=first).key == int(first) + 2**64
    assert solved.line(key=first).position == frame.state[0]
    with pytest.raises(negastore.InputError, match="lost digits"):
        solved.get(float(first))
    empty = solved.sql("SELECT key, low FROM positions WHERE low > 5").to_pandas()
    assert (list(empty.columns), len(empty)) == (["key", "low"], 0)


@pytest.mark.parametrize("count", [0, 3, 765])
def test_showing_rows_neither_uses_them_up_nor_holds_a_snapshot(solved, count):
    rows = solved.sql("SELECT key, '<b>' AS \"<i>\" FROM positions LIMIT :n", {"n": count})
    page = rows._repr_html_()
    assert (page.count("&lt;b&gt;"), "The first 30" in page) == (min(count, 30), count > 30)
    assert "<i>" not in page
    assert len(list(rows)) == count
    assert rows._repr_html_() == page
    growing = solved.sql("SELECT batches FROM ns_store, positions")
    growing._repr_html_()
    solved.solve("a1")
    assert next(iter(growing))["batches"] == solved.status().batches
