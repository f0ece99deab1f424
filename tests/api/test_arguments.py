"""Whatever is wrong with an argument, the error is an `InputError`."""

import io

import numpy as np
import pytest

import negastore

HUGE = 10**400
NO_PATH = [None, 5, "a\0.csv", "\ud800.csv", ["a.csv"]]
NO_LIST = [None, 5, "44", b"44", np.array(3), [[1]]]
NO_COUNT = ["5", -1, 1.5, float("nan"), float("inf"), [5], np.zeros(2)]


def in_batch(call):
    with negastore.open("keys.db", "external") as store, store.batch() as batch:
        call(batch)


CALLS = {
    "open": (NO_PATH, lambda _, x: negastore.open(x, "mnk")),
    "game": ([5, b"mnk", ["mnk"], "\0.json"], lambda _, x: negastore.open("new.db", x)),
    "copy from": (NO_PATH, lambda _, x: negastore.copy(x, "new.db")),
    "copy to": (NO_PATH, lambda _, x: negastore.copy("s.db", x)),
    "zobrist_seed": (NO_COUNT, lambda _, x: negastore.copy("s.db", "new.db", zobrist_seed=x)),
    "upgrade": (NO_PATH, lambda _, x: negastore.upgrade(x)),
    "tsumego db": (NO_PATH, lambda _, x: negastore.tsumego(x, "p.sgf", out="o.sgf")),
    "tsumego file": (NO_PATH, lambda _, x: negastore.tsumego("new.db", x)),
    "tsumego out": (NO_PATH[1:], lambda _, x: negastore.tsumego("new.db", "p.sgf", out=x)),
    "framed": ([5], lambda _, x: negastore.tsumego("new.db", "p.sgf", framed=x)),
    "shape": (["5", None, -1, (2, "5"), HUGE, (HUGE, 2)], lambda _, x: negastore.zobrist_table(x)),
    "seed": ([*NO_COUNT, HUGE], lambda _, x: negastore.zobrist_table(2, x)),
    "export": (NO_PATH, lambda store, x: store.export(x)),
    "query_many": (NO_LIST, lambda store, x: store.query_many(x)),
    "solve_many": (NO_LIST, lambda store, x: store.solve_many(x)),
    "get_many": (NO_LIST, lambda store, x: store.get_many(x)),
    "max_time": ([HUGE, -1, float("nan"), [1]], lambda store, x: store.solve(max_time=x)),
    "memory": ([HUGE, "9" * 400, "1e999", 5, [1]], lambda store, x: store.solve(memory=x)),
    "workers": (NO_COUNT, lambda store, x: store.solve(workers=x)),
    "scheduler": ([5, [1]], lambda store, x: store.solve(scheduler=x)),
    "playouts": (NO_COUNT, lambda store, x: store.uct(playouts=x)),
    "exploration": ([HUGE, "1", -1], lambda store, x: store.uct(playouts=1, exploration=x)),
    "write_csv": ([None, "a.csv", io.BytesIO()], lambda s, x: s.sql("SELECT 1").write_csv(x)),
    "same_player": ([5, True], lambda _, x: in_batch(lambda b: b.expand(1, {"a": 2}, x))),
    "result": ([HUGE, "1", None], lambda _, x: in_batch(lambda b: b.playout([1], x))),
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.sgf").write_text("(;AB[ea][eb][ec][dc][cc][bc][ac]AW[da][db][cb][bb][ab])")
    with negastore.open("s.db", "tictactoe") as store:
        yield store


@pytest.mark.parametrize("name", CALLS)
def test_a_bad_argument_is_an_input_error(store, tmp_path, name):
    values, call = CALLS[name]
    for value in values:
        with pytest.raises(negastore.InputError):
            call(store, value)
    assert not (tmp_path / "new.db").exists()


def test_a_count_too_large_to_reach_is_no_limit(store):
    assert store.solve(max_batches=HUGE, batch_size=HUGE, probe_nodes=HUGE).value == 0


def test_a_second_pass_over_rows_says_so(store):
    rows = store.sql("SELECT 1 AS n UNION SELECT 2 ORDER BY n")
    assert next(iter(rows)) == {"n": 1}
    assert list(rows) == [{"n": 2}]
    for again in list, lambda rows: rows.write_csv(io.StringIO()):
        with pytest.raises(negastore.InputError, match="read already"):
            again(rows)
