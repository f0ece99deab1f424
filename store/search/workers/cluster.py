"""Work on Dask distributed. All of it is safe to run twice, so workers may die."""

import hashlib
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any

import numpy as np
from distributed import Client, KilledWorker, get_worker

from ...errors import Error, InputError
from ...limits import memory_bytes
from ...rules import registry
from ...rules.interface import Rules
from ...values import Array
from ..budget import Budget
from ..probes import Probed, Prober, Question, prober_for
from .release import guarded
from .threads import Pending, Probe, Timed, Workers, timed_child_rows

CONNECT_SECONDS = 10
NODES_FACTOR = 10
ROLL_CALL_SECONDS = 1.0
TABLE_SHARE = 0.5
"""Of a worker's memory limit, for all its tables. Dask pauses one that gets near that limit."""


class Kit:
    """A game and its probe table, which a worker's process keeps from task to task."""

    _lock = threading.Lock()
    _latest: "Kit | None" = None

    def __init__(self, parcel: bytes) -> None:
        self.digest = hashlib.sha256(parcel).digest()
        self.rules = registry.from_parcel(parcel)
        self._prober: Prober | None = None
        self._size = 0

    @classmethod
    def of(cls, parcel: bytes) -> "Kit":
        with cls._lock:
            if cls._latest is None or cls._latest.digest != hashlib.sha256(parcel).digest():
                cls._latest = cls(parcel)
            return cls._latest

    def prober(self, most: int, tables: int) -> Prober:
        """For a run that has so many tables, each of at `most` so many bytes."""
        limit = get_worker().memory_manager.memory_limit
        share = int(limit * TABLE_SHARE) if limit else memory_bytes(None)
        size = min(most, share // tables)
        with self._lock:
            if self._prober is None or size != self._size:
                self._prober, self._size = prober_for(self.rules, size), size
            return self._prober


def _probe(
    parcel: bytes, table: int, tables: int, states: Array, question: Question, max_nodes: int | None
) -> Probed:
    prober = Kit.of(parcel).prober(table, tables)
    return prober.probe(states.copy(), question, max_nodes, np.zeros(1, "u1"))


def _playouts(parcel: bytes, states: Array, seeds: Array) -> Array:
    # Arrays off the network are read-only, which kernels refuse.
    return Kit.of(parcel).rules.playouts(states.copy(), seeds.copy())


def _child_rows(parcel: bytes, rows: Array) -> bytes:
    """As bytes, so that its arrays can be written to, which kernels insist on."""
    return pickle.dumps(timed_child_rows(Kit.of(parcel).rules, rows.copy()))


def _greet() -> None:
    """Only its guard has anything to do."""


class Cluster(Workers):
    def __init__(
        self,
        rules: Rules,
        budget: Budget,
        table: int,
        tables: int,
        prober: Callable[[], Prober],
    ) -> None:
        super().__init__(rules, 1, prober)
        self._table, self._tables = table, tables
        self._address = address = budget.limits.scheduler
        self._budget = budget
        self._parcel = registry.parcel(rules)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach the Dask scheduler at {address}: {error}. "
                "Start one with `dask scheduler`, and give its address."
            ) from None
        try:
            self._client.run(guarded(_greet))
        except ImportError as error:
            self._client.close()
            raise InputError(self._mismatch(error)) from None
        except OSError:  # a worker is leaving; each task is guarded too
            pass
        self._executor = self._client.get_executor(pure=False)
        self._threads_seen = 0
        self._next_roll_call = 0.0

    @property
    def width(self) -> int:
        self._call_the_roll()
        return max(1, self._threads_seen)

    def _call_the_roll(self) -> None:
        if time.monotonic() >= self._next_roll_call:
            try:
                self._threads_seen = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._lost(error) from None
            self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
            phase = None if self._threads_seen else "waiting for workers"
            self._budget.doing(phase, f"waiting for workers to join {self._address}")

    def _mismatch(self, error: ImportError) -> str:
        return f"On the cluster at {self._address}, {error}. Install the same on every machine."

    @property
    def spare(self) -> int:
        return self.width

    @property
    def max_nodes(self) -> int:
        return NODES_FACTOR * self.prober.max_nodes

    def _lost(self, error: BaseException) -> Error:
        if isinstance(error, ImportError):
            return Error(f"{self._mismatch(error)} Every committed batch is kept.")
        return Error(
            f"The Dask cluster at {self._address} failed: {error!r}. Every committed batch is "
            "kept; run the same command again."
        )

    def _submit(
        self, task: Callable[..., Any], *arguments: Any, read: Callable[[Any], Any] = lambda r: r
    ) -> Future[Any]:
        """A future of the task's result, or of None if its workers kept dying."""
        outer: Future[Any] = Future()

        def relay(inner: Future[Any]) -> None:
            try:
                outer.set_result(read(inner.result()))
            except (KilledWorker, CancelledError):
                outer.set_result(None)
            except Exception as error:
                outer.set_exception(error if isinstance(error, Error) else self._lost(error))

        try:
            self._executor.submit(guarded(task), self._parcel, *arguments).add_done_callback(relay)
        except Exception as error:
            raise self._lost(error) from None
        return outer

    def probe(self, states: Array, question: Question, max_nodes: int | None) -> Probe:
        return Probe(self._submit(_probe, self._table, self._tables, states, question, max_nodes))

    def child_rows(self, rows: Array) -> Pending[Timed]:
        return Pending(self._submit(_child_rows, rows, read=pickle.loads))

    def playouts(self, states: Array, seeds: Array, tick: Callable[[], None]) -> Array:
        parts = np.array_split(np.arange(len(states)), min(self.width, len(states)))
        results = np.empty(len(states), np.int32)
        while parts:
            futures = [self._submit(_playouts, states[part], seeds[part]) for part in parts]
            while wait(futures, 0.1).not_done:
                self._call_the_roll()
                tick()
            answers = [future.result() for future in futures]
            for part, answer in zip(parts, answers, strict=True):
                if answer is not None:
                    results[part] = answer
            parts = [part for part, answer in zip(parts, answers, strict=True) if answer is None]
        return results

    def close(self) -> None:
        self._client.close()
        super().close()
