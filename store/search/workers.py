"""The tasks of searches, which are probes and playouts, and the pool that runs them."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..parallel.pool import Pool
from ..parallel.task import Task, Worker
from ..parallel.threads import Threads
from ..rules.interface import Rules
from ..rules.results import Results, joined
from ..steps import Steps, finished
from ..values import Array
from .probes import Probed, Prober, Question, prober_for

if TYPE_CHECKING:  # it imports SQLAlchemy, which a worker process does without
    from ..db.kept import Block

REMOTE_NODES_FACTOR = 10
SUMMARY_RESULTS = 4000
PLAYOUTS_A_THREAD = 32
"""Fewer are not worth handing over."""


class ProbingWorker(Worker):
    """Its memory is for a prober's table, which is made at first use."""

    def __init__(self, rules: Rules, memory: int) -> None:
        super().__init__(rules, memory)
        self._prober: Prober | None = None
        self._making = threading.Lock()
        self.unheard: list[Block] | None = None
        """The store's kept results that its table lacks, the hardest last."""

    @property
    def prober(self) -> Prober:
        with self._making:
            self._prober = self._prober or prober_for(self.rules, self.memory)
            return self._prober

    def news(self) -> Results | None:
        return self._prober.news() if self._prober else None

    def summary(self, news: list[Results | None]) -> Results | None:
        found = joined(news)
        return found and found.where(np.argsort(found.facts["effort"])[-SUMMARY_RESULTS:])

    def gossip(self, listeners: int) -> bytes | None:
        return self._prober.gossip(listeners) if self._prober else None

    def hear(self, news: Results | bytes) -> None:
        if isinstance(news, bytes):
            self.prober.overhear(news)
        else:
            self.prober.hear(news)


def probe(
    worker: ProbingWorker, stop: Array, states: Array, question: Question, max_nodes: int | None
) -> Steps[Probed]:
    return worker.prober.suited(question).steps(states, question, max_nodes, stop)


def play_out(worker: Worker, stop: Array, states: Array, seeds: Array) -> Steps[Array]:
    if worker.rules.compiled:
        return worker.rules.playouts(states, seeds)
    results = np.zeros(len(states), np.int32)
    for row in range(len(states)):  # a playout in Python may take any time
        if row:
            yield
        if not stop[0]:
            results[row] = worker.rules.playouts(states[row : row + 1], seeds[row : row + 1])[0]
    return results


class Workers:
    def __init__(self, pool: Pool) -> None:
        assert isinstance(pool.worker, ProbingWorker)
        self.pool, self.worker = pool, pool.worker
        self._aside = Threads(pool.worker, 1)
        self.prepare: Callable[[bool], None] = lambda wholly: None
        """Is called before each probe: with true before one that may be long."""
        self.have_probed = False

    @property
    def prober(self) -> Prober:
        """This process's."""
        return self.worker.prober

    @property
    def max_nodes(self) -> int:
        return self.prober.max_nodes * (REMOTE_NODES_FACTOR if self.pool.remote else 1)

    def probe(self, states: Array, question: Question, max_nodes: int | None) -> Task[Probed]:
        self.have_probed = True
        self.prepare(True)
        return self.pool.submit(probe, states, question, max_nodes)

    def probe_here(
        self, states: Array, question: Question, max_nodes: int | None, tick: Callable[[], None]
    ) -> Probed:
        """Probe in this process, ahead of all others. `tick` may raise, to give that up."""
        self.have_probed = True
        self.prepare(max_nodes is None)
        if self.prober.threaded:
            return self._aside.result(self._aside.submit(probe, states, question, max_nodes), tick)
        self.pool.attend()
        return finished(probe(self.worker, np.zeros(1, "u1"), states, question, max_nodes), tick)

    def playouts(self, states: Array, seeds: Array, tick: Callable[[], None]) -> Array:
        """`tick` is called while they are awaited, and may raise to give them up."""
        pool, count = self.pool, 1
        if pool.remote:
            count = min(pool.width, len(states))
        elif self.worker.rules.compiled:
            count = max(1, min(pool.width, len(states) // PLAYOUTS_A_THREAD))
        parts = list(zip(np.array_split(states, count), np.array_split(seeds, count), strict=True))
        own = [] if pool.remote else [parts.pop(0)]
        tasks = [pool.submit(play_out, *part) for part in parts]
        found = [finished(play_out(self.worker, np.zeros(1, "u1"), *part), tick) for part in own]
        return np.concatenate(found + [pool.result(task, tick) for task in tasks])

    def close(self) -> None:
        self.pool.close()
        self._aside.close()
