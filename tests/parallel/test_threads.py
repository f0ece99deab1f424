"""Probes on this machine's threads."""

from contextlib import closing

import pytest

from negastore.errors import StorageError
from negastore.parallel.threads import Threads
from negastore.rules import registry
from negastore.search.probes import Question
from negastore.search.workers import ProbingWorker, Workers


def test_a_probe_here_that_is_given_up_makes_way_for_the_next(monkeypatch):
    """A run that has lost its connection starts again with the same workers."""
    rules = registry.load("connect4:width=9,height=8")
    worker, stops = ProbingWorker(rules, 1 << 20), []
    steps = worker.prober.steps
    monkeypatch.setattr(
        worker.prober, "steps", lambda *call: stops.append(call[-1]) or steps(*call)
    )

    def lose():
        if stops:
            raise StorageError

    with closing(Workers(Threads(worker, 1))) as workers:
        with pytest.raises(StorageError):
            workers.probe_here(rules.parse("")[None], Question.at_least(1), None, lose)
        assert stops[0][0]
        won = workers.probe_here(
            rules.parse("121212")[None], Question.at_least(1), None, lambda: None
        )
        assert won.evidence.low[0] == 1
