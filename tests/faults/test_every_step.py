"""A failure at every statement and commit leaves a sound store, and the work can be resumed."""

import itertools
from contextlib import suppress

import pytest

import negastore
from negastore.search import budget
from tests.faults import stores
from tests.faults.injection import disk_error, faults
from tests.faults.jobs import job, root_bounds
from tests.slow import diagonal, slow


def ctrl_c(database):
    """As SQLAlchemy takes it in the middle of a statement."""
    if database.connection.in_transaction():
        database.connection.invalidate()
    raise KeyboardInterrupt


def sweep(db, chosen, workers, steps, action=disk_error):
    game, work, result = chosen
    with negastore.open(db, game) as store:
        work(store, workers)
    unbroken = result(db)
    survived = set()
    for fault in faults(action, at_least=30, steps=steps):
        stores.empty(db)
        with negastore.open(db) as store:
            with suppress(negastore.StorageError, KeyboardInterrupt), fault.armed():
                work(store, workers)
            assert store.verify().problems == [], fault.step
            survived.add(store.status().batches)
            work(store, workers)  # anything left in memory of the failed batch would show now
        assert result(db) == unbroken, fault.step
    assert len(survived) > 1


SLOW = [
    ("full", 1), ("proof", 1), ("numbers", 2), ("shortest", 1), ("uct", 2), ("evaluator", 1),
    ("external", 1),
]  # fmt: skip
QUICK = [
    ("full", 2), ("proof", 2), ("numbers", 1), ("written", 1), ("uct", 1), ("evaluator", 2),
    ("tablebase", 2),
]  # fmt: skip
DATABASES = ["sqlite", "postgres"]


@pytest.mark.parametrize(
    ("name", "workers", "new_db"),
    [*diagonal(QUICK, DATABASES), *(slow(*case, db) for case in SLOW for db in DATABASES)],
    indirect=["new_db"],
)
def test_a_failure_at_every_step(db, tmp_path, name, workers, every):
    sweep(db, job(name, tmp_path), workers, every(11, itertools.count()))


def test_ctrl_c_at_every_step_of_a_callers_batches(new_sqlite, tmp_path, every):
    sweep(new_sqlite(), job("external", tmp_path), 1, every(3, itertools.count()), ctrl_c)


def test_a_batch_that_raised_can_be_repeated_blindly(db):
    def play():
        with store.batch() as batch:
            batch.playout([1], 1)

    landed_anyway = 0
    with negastore.open(db, "external") as store:
        play()
        for count, fault in enumerate(faults(at_least=8), 2):
            try:
                with fault.armed():
                    play()
            except negastore.StorageError:
                landed_anyway += store.get(1).visits == count
                play()
            assert store.get(1).visits == count, fault.step
    assert landed_anyway


def test_a_failure_at_every_step_of_creation(new_db, every):
    outcomes = set()
    db = new_db()
    for fault in faults(at_least=30, steps=every(5, itertools.count())):
        with suppress(negastore.StorageError), fault.armed():
            negastore.open(db, "tictactoe").close()
        try:
            with negastore.open(db) as store:
                assert store.solve().value == 0
                assert store.verify().ok
            outcomes.add("whole")
            db = new_db()
        except negastore.InputError as error:
            outcomes.add(str(error).partition(" at ")[0])  # the next try goes to the same place
    assert outcomes == {"whole", "There is no store"}


@pytest.mark.parametrize(
    ("game", "search", "settings", "result"),
    [
        (None, "solve", {"strategy": "full"}, stores.contents),
        ("number", "solve", {}, root_bounds),
        ("number", "uct", {"playouts": 20, "batch_size": 8}, stores.contents),
    ],
)
def test_a_stop_at_every_chance(
    new_sqlite, tmp_path, monkeypatch, every, game, search, settings, result
):
    """Ctrl-C reaches a run through its progress callback, also within a pass for finality."""
    monkeypatch.setattr(budget, "PROGRESS_SECONDS", 0)
    with negastore.open(
        db := new_sqlite(), game or stores.LOOPS.write(tmp_path / "a.json")
    ) as store:
        getattr(store, search)(**settings)
    unbroken = result(db)
    for chances in every(3, itertools.count()):
        stores.empty(db)
        answers = iter([True] * chances)
        with negastore.open(db) as store:
            first = getattr(store, search)(**settings, progress=lambda _, a=answers: next(a, False))
            assert store.verify().problems == [], chances
            getattr(store, search)(**settings)
        assert result(db) == unbroken, chances
        if first.run.stopped == "done":
            break
    assert chances >= 5
