"""The Python API on stores of games."""

import math
import os
import signal

import pytest

import negastore
from negastore import InputError


@pytest.fixture
def solved(db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full")
        yield store


def test_answers_are_in_the_askers_orientation(solved):
    for position, win in [("a1 a2 b1 b2", "c1"), ("c3 b3 c2 b2", "c1"), ("a3 b3 a2 b2", "a1")]:
        answer = solved.query(position)
        assert (answer.value, answer.best_move, len(answer.moves)) == (1, win, 5)
        for move in answer.moves:
            child = solved.query(move.position)
            assert (child.key, -child.high, -child.low) == (move.key, move.low, move.high)


def test_keys_and_positions_give_the_same_answer(solved):
    asked = solved.query("b2 a1")
    stored = solved.query(key=f"{asked.key:016x}")
    assert stored == solved.get(asked.key) == solved.query(stored.position)
    assert (stored.key, stored.value, len(stored.moves)) == (asked.key, asked.value, 7)
    assert not solved.query(key=1).stored


def test_a_position_that_is_not_stored_is_no_error(db):
    with negastore.open(db, "number") as store:
        unknown, over = store.query("1001"), store.query("4")
        assert store.status().nodes == 0
    assert (unknown.stored, unknown.low, unknown.high, unknown.value) == (
        False,
        -math.inf,
        math.inf,
        None,
    )
    assert (over.stored, over.terminal, over.final, over.value, over.moves) == (
        False,
        True,
        True,
        -4,
        [],
    )
    assert unknown.as_json()["low"] is None


def test_the_views_have_the_promised_columns(solved):
    promised = {
        "positions": "key key_hex state low high final value terminal expanded best_key "
        "visits mean distance",
        "moves": "parent_key move child_key same_player visits",
        "evidence": "key low high source",
        "roots": "key key_hex position low high final",
        "batches": "number kind committed_at nodes_added edges_added bounds_changed",
    }
    for view, columns in promised.items():
        assert solved.sql(f"SELECT * FROM {view}").columns == columns.split()
    (root,) = solved.sql(
        "SELECT * FROM positions JOIN roots USING (key, key_hex, low, high, final)"
    )
    assert (root["key_hex"], root["state"]) == (f"{solved.query().key:016x}", ".../.../... x")
    assert root["key"] % 2**64 == solved.query().key
    totals = "SELECT sum(nodes_added) AS nodes, sum(edges_added) AS edges FROM batches"
    assert list(solved.sql(totals)) == [{"nodes": 765, "edges": solved.status().edges}]


@pytest.mark.parametrize(
    "query", ["positions WHERE key = 5", "moves WHERE parent_key = 5", "moves WHERE child_key = 5"]
)
def test_look_ups_use_indexes(new_sqlite, query):
    with negastore.open(new_sqlite(), "tictactoe") as store:
        plan = [row["detail"] for row in store.sql(f"EXPLAIN QUERY PLAN SELECT * FROM {query}")]
    assert plan
    assert {step for step in plan if step.startswith("SCAN")} <= {"SCAN ns_store"}


def test_the_progress_callback_can_stop_a_run(db):
    seen = []

    def watch(progress):
        seen.append(progress)
        return progress.batches < 2

    with negastore.open(db, "connect4") as store:
        run = store.solve(strategy="full", batch_size=50, progress=watch).run
        status = store.status()
        assert (run.stopped, run.batches, run.expanded) == ("signal", 2, 100)
        assert (seen[-1].nodes, seen[-1].low, seen[-1].high) == (status.nodes, -1, 1)
        assert [(r.kind, r.stopped, r.expanded) for r in status.runs] == [("full", "signal", 100)]
        assert [batch.nodes for batch in store.history()][-1] == status.nodes


def test_ctrl_c_commits_and_then_raises(new_sqlite):
    seen = []

    def interrupt(progress):
        if progress.expanded and not seen:
            os.kill(os.getpid(), signal.SIGINT)
        if progress.expanded:
            seen.append(progress.nodes)

    with negastore.open(new_sqlite(), "connect4") as store:
        with pytest.raises(KeyboardInterrupt):
            store.solve(strategy="full", progress=interrupt, max_batches=3)
        assert store.status().nodes >= seen[0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_time_limit_stops_a_probe(new_sqlite):
    with negastore.open(new_sqlite(), "connect4:width=9,height=7") as store:
        root = store.solve(max_time="0.3s", probe_nodes=10**15)
    assert (root.run.stopped, root.final) == ("limit", False)


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy": "best"},
        {"max_time": "soon"},
        {"max_time": -1},
        {"memory": "lots"},
        {"memory": 1000},
        {"batch_size": 0},
        {"workers": 1.5},
        {"probe_nodes": -1},
        {"position": "z9"},
    ],
)
def test_bad_settings_leave_no_store(tmp_path, settings):
    with (
        negastore.open(tmp_path / "new.db", "tictactoe", lazy=True) as store,
        pytest.raises(InputError),
    ):
        store.solve(**settings)
    assert list(tmp_path.iterdir()) == []


def test_a_store_says_what_it_cannot_do(solved, db):
    with negastore.open(db, readonly=True) as reader:
        assert reader.query().value == 0
        with pytest.raises(InputError, match="read-only"):
            reader.solve()
    with pytest.raises(InputError, match="closed"):
        reader.query()
    with pytest.raises(InputError, match="external"), solved.batch():
        pass


def test_every_error_is_a_negastore_error():
    errors = [getattr(negastore, name) for name in negastore.__all__ if name.endswith("Error")]
    assert len(errors) > 1
    assert all(issubclass(error, negastore.Error) for error in errors)


def test_zobrist_tables_are_splitmix64():
    # The first outputs of the reference implementation for the seed 1234567.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]
    assert negastore.zobrist_table((2, 2), seed=1234567).ravel().tolist() == expected


def test_look_ups_in_bulk_agree_with_queries(db):
    with negastore.open(db, "go:width=3,height=2") as store:
        store.uct(playouts=600)
        store.solve()
        rows = list(store.sql("SELECT key, best_key FROM positions WHERE expanded"))
        found = store.get_many(row["key"] % 2**64 for row in rows)
        assert found == store.query_many(position.position for position in found)
    moves = [move for position in found for move in position.moves]
    assert any(move.final and move.low < move.high for move in moves)
    assert any(move.visits and not move.final for move in moves)
    for row, position in zip(rows, found, strict=True):
        if position.best_by == "proof":
            best = next(move for move in position.moves if move.move == position.best_move)
            assert best.key == row["best_key"] % 2**64
