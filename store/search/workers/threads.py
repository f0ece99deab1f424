"""Where probes and playouts run: on this machine's threads. `cluster` does the same on Dask."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from ...rules.interface import Rules
from ...values import Array

if TYPE_CHECKING:
    from ..probes.compiled import Probed, Prober

PLAYOUTS_A_THREAD = 32
"""Fewer are not worth handing over."""


class Workers:
    note: str | None = None
    """What the run is waiting for, if anything."""
    probe_nodes = 1_000_000
    """A probe's default budget: enough to dwarf its overhead, and little to lose or wait for."""

    def __init__(self, rules: Rules, count: int, prober: Callable[[], "Prober"]) -> None:
        self.rules = rules
        self.prober = prober
        """Gives this process's prober, which is made at first use."""
        self._count = count
        self._threads = ThreadPoolExecutor(count, "negastore-worker")

    @property
    def width(self) -> int:
        """How many probes to keep under way."""
        return self._count

    def probe(
        self, state: Array, alpha: int, beta: int, budget: int | None, stop: Array
    ) -> "Future[Probed | None]":
        """Start a probe. Its result is None if it was lost, and is to be tried again."""
        window = np.array([alpha]), np.array([beta])
        return self._threads.submit(self.prober().probe, state[None], *window, budget, stop)

    def playouts(self, states: Array, seeds: Array, stopped: Callable[[], bool]) -> Array | None:
        """The playouts' results, or None if `stopped` said so while they were awaited."""
        parts = min(self._count, len(states) // PLAYOUTS_A_THREAD)
        if parts < 2 or not self.rules.compiled:
            return self.rules.playouts(states, seeds)
        own, *others = zip(np.array_split(states, parts), np.array_split(seeds, parts), strict=True)
        futures = [self._threads.submit(self.rules.playouts, *part) for part in others]
        return np.concatenate([self.rules.playouts(*own), *(future.result() for future in futures)])

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
