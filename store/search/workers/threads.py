"""Probes and playouts on this machine's threads."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from ...rules.interface import Rules
from ...values import Array
from ..probes import Probed, Prober, Question

PLAYOUTS_A_THREAD = 32
"""Fewer are not worth handing over."""
WAIT_SECONDS = 0.05


class Probe(NamedTuple):
    """A probe that is under way. Its result is None if it was lost, and is to be tried again."""

    future: Future[Probed | None]
    stop: Array

    def cancel(self) -> None:
        self.stop[0] = 1

    def wait(self, tick: Callable[[], None]) -> Probed:
        """For a probe on this machine. `tick` may raise, to give it up."""
        while wait([self.future], WAIT_SECONDS).not_done:
            tick()
        probed = self.future.result()
        assert probed is not None
        return probed


class Workers:
    allowance = 1_000_000
    """A probe's nodes, by default: enough to dwarf its overhead, and little to lose or wait for."""

    def __init__(self, rules: Rules, count: int, prober: Callable[[], Prober | None]) -> None:
        self.rules = rules
        self.prober = prober
        """Gives this process's prober, which is made at first use."""
        self._count = count
        self._threads = ThreadPoolExecutor(count, "negastore-worker")
        self._spare = ThreadPoolExecutor(1, "negastore-glance")
        self._probes: list[Probe] = []

    @property
    def width(self) -> int:
        """How many probes to keep under way."""
        return self._count

    def probe(self, states: Array, question: Question, allowance: int | None) -> Probe:
        return self._start(self._threads, states, question, allowance)

    def glance(self, states: Array, question: Question, allowance: int | None) -> Probe:
        """A probe in this process, which waits for no other."""
        return self._start(self._spare, states, question, allowance)

    def _start(
        self, threads: ThreadPoolExecutor, states: Array, question: Question, allowance: int | None
    ) -> Probe:
        prober, stop = self.prober(), np.zeros(1, np.uint8)
        assert prober is not None
        probe = Probe(threads.submit(prober.probe, states, question, allowance, stop), stop)
        self._probes = [*(other for other in self._probes if not other.future.done()), probe]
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
        for probe in self._probes:
            probe.cancel()
        for threads in (self._threads, self._spare):
            threads.shutdown(cancel_futures=True)
