"""The rows of a list share a run's time."""

import pytest

import negastore
from negastore.search import turns
from tests.clock import Clock

HARD, EASY = "", ["a1 a2 b1 b2 c1 c2 d4 a3", "a1 a2 b1 b2 c1 c2 d4 a4"]


@pytest.mark.parametrize("how", [{}, {"shortest": True}], ids=str)
def test_a_hard_row_holds_up_no_easy_one(how, monkeypatch):
    Clock(monkeypatch, 0.005)
    seen = []
    with negastore.open(":memory:", "mnk:m=6,n=6,k=4") as store:
        answers = store.solve_many(
            [HARD, *EASY], max_time=2, probe_nodes=20, proof_nodes=0, workers=1,
            progress=seen.append, **how,
        )  # fmt: skip
    assert [(a.position, a.value) for a in answers] == [(HARD, None), (EASY[0], 1), (EASY[1], 1)]
    assert (answers[0].run.stopped, seen[-1].roots_done, seen[-1].position) == ("limit", 2, HARD)


@pytest.mark.parametrize("how", [{"probe_nodes": 5}, {"shortest": True}, {"strategy": "full"}])
def test_short_turns_change_no_answer(how, monkeypatch):
    rows, seen = ["b2", "a1", "b2 b1", "a1 b1"], []
    Clock(monkeypatch, 0.1)
    monkeypatch.setattr(turns, "LONGEST_FIRST_TURN", 0.1)
    with negastore.open(":memory:", "tictactoe") as store:
        answers = store.solve_many(rows, batch_size=200, progress=seen.append, workers=1, **how)
        assert [answer.value for answer in answers] == [0, 0, 1, 1]
        assert store.verify(deep=True).ok
    assert any(now.position == rows[1] and not now.roots_done for now in seen)
