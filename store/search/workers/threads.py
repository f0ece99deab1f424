"""Probes, playouts and the expansions of tablebases, on this machine's threads."""

from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from time import perf_counter
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from ...rules.children import ChildRows, child_rows
from ...rules.interface import Rules
from ...rules.prober import Probed, Prober, Question, finished
from ...values import Array

PLAYOUTS_A_THREAD = 32
"""Fewer are not worth handing over."""
WAIT_SECONDS = 0.05

Result = TypeVar("Result")

Timed: TypeAlias = tuple[ChildRows, float]
"""With the seconds that it took."""


def timed_child_rows(rules: Rules, rows: Array) -> Timed:
    began = perf_counter()
    return child_rows(rules, rows), max(perf_counter() - began, 1e-9)


class Pending(Generic[Result]):
    """Work that is under way. Its result is None if it was lost, and is to be tried again."""

    def __init__(self, future: Future[Result | None] | None = None) -> None:
        self.future: Future[Result | None] = future or Future()
        self.stop = np.zeros(1, np.uint8)

    def cancel(self) -> None:
        self.stop[0] = 1


Probe = Pending[Probed]


class Workers:
    def __init__(self, rules: Rules, count: int, prober: Callable[[], Prober]) -> None:
        self.rules = rules
        self._prober = prober
        self._count = count
        self._threads = ThreadPoolExecutor(count, "negastore-worker")
        self._spare = ThreadPoolExecutor(1, "negastore-probe")
        self._probes: set[Probe] = set()

    @property
    def prober(self) -> Prober:
        """This process's, which is made at first use."""
        return self._prober()

    @property
    def max_nodes(self) -> int:
        return self.prober.max_nodes

    @property
    def width(self) -> int:
        """How many probes to keep under way."""
        return self._count

    @property
    def spare(self) -> int:
        """How many can be under way while the caller does other work."""
        return self.width - 1

    def probe(self, states: Array, question: Question, max_nodes: int | None) -> Probe:
        return self._start(self._threads, states, question, max_nodes)

    def child_rows(self, rows: Array) -> Pending[Timed]:
        return Pending(self._threads.submit(timed_child_rows, self.rules, rows))

    def wait(self, probes: Collection[Pending[Any]]) -> None:
        """Until one of them has ended, or for a moment."""
        wait([probe.future for probe in probes], WAIT_SECONDS, FIRST_COMPLETED)

    def probe_here(
        self, states: Array, question: Question, max_nodes: int | None, tick: Callable[[], None]
    ) -> Probed:
        """Probe in this process, ahead of all others. `tick` may raise, to give that up."""
        if not self.prober.threaded:
            prober = self.prober.suited(question)
            return finished(prober.steps(states, question, max_nodes, Probe().stop), tick)
        probe = self._start(self._spare, states, question, max_nodes)
        try:
            while wait([probe.future], WAIT_SECONDS).not_done:
                tick()
        finally:
            probe.cancel()
        probed = probe.future.result()
        assert probed is not None
        return probed

    def _start(
        self, threads: ThreadPoolExecutor, states: Array, question: Question, max_nodes: int | None
    ) -> Probe:
        probe = Probe()
        probe.future = threads.submit(self.prober.probe, states, question, max_nodes, probe.stop)
        self._probes.add(probe)
        probe.future.add_done_callback(lambda _: self._probes.discard(probe))
        return probe

    def playouts(self, states: Array, seeds: Array, tick: Callable[[], None]) -> Array:
        """`tick` is called while they are awaited, and may raise to give them up."""
        parts = min(self._count, len(states) // PLAYOUTS_A_THREAD)
        if not self.rules.compiled:  # a playout in Python may take any time
            results = np.empty(len(states), np.int32)
            for row in range(len(states)):
                if row:
                    tick()
                results[row] = self.rules.playouts(states[row : row + 1], seeds[row : row + 1])[0]
            return results
        if parts < 2:
            return self.rules.playouts(states, seeds)
        own, *others = zip(np.array_split(states, parts), np.array_split(seeds, parts), strict=True)
        futures = [self._threads.submit(self.rules.playouts, *part) for part in others]
        return np.concatenate([self.rules.playouts(*own), *(future.result() for future in futures)])

    def close(self) -> None:
        for probe in self._probes.copy():
            probe.cancel()
        for threads in (self._threads, self._spare):
            threads.shutdown(cancel_futures=True)
