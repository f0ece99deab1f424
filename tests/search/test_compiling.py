"""A run says that it is compiling, to its own watcher and to the store's readers."""

import itertools

import numba
import numpy as np
import pytest

import negastore
from negastore.cli.progress import ProgressLine


def compiling_evaluator():
    """Stands for any kernel that is not in the cache. It compiles at its tenth call."""
    half, calls = numba.njit(lambda: 0.5), itertools.count(1)
    return lambda leaves: np.full(len(leaves), half() if next(calls) >= 10 else 0.5)


def test_the_progress_line_and_readers_are_told(db, capsys):
    line, phases, logged = ProgressLine(), [], set()

    def watch(progress):
        phases.append(progress.phase)
        if progress.phase == "compiling":
            with negastore.open(db, readonly=True) as reader:
                logged.update(run.phase for run in reader.status().runs)
        return line(progress)

    with negastore.open(db, "tictactoe") as store:
        store.uct(playouts=40, batch_size=2, evaluator=compiling_evaluator(), progress=watch)
        [run] = store.status().runs
        assert store.verify().ok
    assert (run.stopped, run.phase, run.playouts) == ("done", None, 40)
    assert "compiling" in logged
    assert phases[-1] is None
    assert "compiling" in capsys.readouterr().err


def test_an_error_of_the_watcher_is_not_taken_for_the_compilers(new_sqlite):
    def watch(progress):
        if progress.phase == "compiling":
            raise KeyError("mine")

    with negastore.open(new_sqlite(), "tictactoe") as store:
        with pytest.raises(KeyError, match="mine"):
            store.uct(playouts=10**6, evaluator=compiling_evaluator(), progress=watch)
        assert store.verify().ok
