"""The same command resumes an unfinished restart. Any other restart drops the statistics."""

import itertools

import pytest

import negastore
from negastore.search import budget
from tests.faults import stores
from tests.search.uct.test_evaluators import Learner, values_only

GAME = "connect4:width=5,height=4"
RESTART = {"playouts": 60, "restart": True, "batch_size": 20, "workers": 1}


@pytest.mark.parametrize("evaluator", [None, values_only])
def test_the_same_command_goes_on(db, new_sqlite, evaluator):
    with negastore.open(unbroken := new_sqlite(), GAME) as store:
        store.uct(playouts=7, evaluator=Learner())
        store.uct(evaluator=evaluator, **RESTART)
    with negastore.open(db, GAME) as store:
        store.uct(playouts=7, evaluator=Learner())
    visits = []
    for limits in ({"max_batches": 1}, {"max_batches": 1, "max_time": 600}, {"memory": "64MB"}):
        with negastore.open(db) as store:
            root = store.uct(evaluator=evaluator, **RESTART, **limits)
            visits.append((root.visits, root.run.batches))
    assert visits == [(20, 1), (40, 1), (60, 1)]
    assert stores.contents(db) == stores.contents(unbroken)


@pytest.mark.parametrize(
    "change",
    [{"position": "3"}, {"playouts": 80}, {"evaluator": None}, {"evaluator": Learner(bias=0.5)}],
)
def test_another_restart_drops_them(change):
    with negastore.open(":memory:", GAME) as store:
        settings = RESTART | {"evaluator": Learner(), "max_batches": 1}
        store.uct(**settings)
        assert store.uct(**settings | change).visits == 20
        assert store.query().visits == 20 * ("position" not in change)
        assert store.uct(**settings).visits == 20


@pytest.mark.parametrize(
    ("between", "visits"),
    [({}, 20), ({"restart": False}, 20), ({"restart": False, "playouts": 70}, 20),
     ({"restart": False, "playouts": 40}, 60), ({"restart": False, "position": "1"}, 40)],
)  # fmt: skip
def test_a_restart_is_unfinished_until_a_run_reaches_its_playouts(between, visits):
    with negastore.open(":memory:", GAME) as store:
        store.uct(**RESTART, max_batches=1)
        store.uct(**RESTART | between)
        assert store.uct(**RESTART, max_batches=1).visits == visits


def test_a_copy_goes_on_too(new_sqlite):
    with negastore.open(":memory:", GAME) as store:
        store.uct(**RESTART, max_batches=1)
        negastore.copy(store, copy := new_sqlite())
    with negastore.open(copy) as store:
        assert store.uct(**RESTART, max_batches=1).visits == 40


def test_no_playout_is_made_twice_wherever_it_is_stopped(monkeypatch):
    monkeypatch.setattr(budget, "PROGRESS_SECONDS", 0)
    settings, made = RESTART | {"playouts": 6, "batch_size": 2}, []
    with negastore.open(":memory:", "go:width=3,height=3") as store:
        for chances in itertools.count():
            store.uct(playouts=3, restart=True)
            answers = iter([True] * chances)
            first = store.uct(**settings, progress=lambda _, a=answers: next(a, False))
            if first.run.stopped == "done":
                break
            dropped = first.run.batches > 0
            assert store.uct(**settings, progress=made.append).visits == 6
            assert made[-1].playouts == 6 - first.visits * dropped
    assert chances >= 6
