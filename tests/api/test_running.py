"""A store that is open for writing need not be running its last run."""

import pytest

import negastore
from tests.faults import stores


def test_a_run_that_failed_or_was_killed_is_not_running(db):
    def fail(progress):
        if (runs := reader.status().runs) and runs[-1].running:
            raise RuntimeError
        assert not runs

    with negastore.open(db, "connect4") as store, negastore.open(db, readonly=True) as reader:
        with pytest.raises(RuntimeError):
            store.solve(strategy="full", batch_size=10, progress=fail)
        status = reader.status()
        assert status.writer
        assert [(run.stopped, run.running) for run in status.runs] == [(None, False)]
    stores.execute(db, "UPDATE ns_run SET writer = 'process 1 on another machine'")
    with negastore.open(db) as store:
        assert not store.status().runs[-1].running
