"""A pool on Dask distributed."""

import asyncio
import functools
import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

from distributed import Client, Future, KilledWorker, Reschedule, get_worker

from ..errors import Error, InputError
from ..limits import memory_bytes
from ..steps import finished
from .pool import WAIT_SECONDS, Pool
from .release import guarded
from .task import Task, Worker

CONNECT_SECONDS = 10
ROLL_CALL_SECONDS = 1.0
TABLE_SHARE = 0.5
"""Of a worker's memory limit, for all its tables. Dask pauses one that gets near that limit."""


class Cluster(Pool):
    remote = True

    def __init__(
        self, worker: Worker, address: str, tables: int, doing: Callable[[str | None, str], None]
    ) -> None:
        """A worker may keep so many `tables`, each as large as its memory."""
        super().__init__(worker)
        self._address, self._doing = address, doing
        self._setup = worker.recipe(), worker.memory, tables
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
        self._threads_seen = 0
        self._next_roll_call = 0.0

    @property
    def width(self) -> int:
        self.attend()
        return max(1, self._threads_seen)

    def attend(self) -> None:
        if time.monotonic() >= self._next_roll_call:
            try:
                self._threads_seen = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._lost(error) from None
            self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
            phase = None if self._threads_seen else "waiting for workers"
            self._doing(phase, f"waiting for workers to join {self._address}")

    def _start(self, task: Task[Any]) -> None:
        # As bytes, since Dask's arrays are read-only, which kernels refuse.
        call = pickle.dumps((task.function, task.arguments))
        try:
            sent = self._client.submit(guarded(_run), *self._setup, call, pure=False)
        except Exception as error:
            raise self._lost(error) from None
        task.add_done_callback(lambda _: sent.release())
        assert self._client.loop is not None
        self._client.loop.add_callback(self._relay, task, sent)

    async def _relay(self, task: Task[Any], sent: "Future[bytes]") -> None:
        try:
            result = pickle.loads(await sent)
        except Exception as error:
            if task.begin():
                task.set_exception(error if isinstance(error, Error) else self._lost(error))
        else:
            if task.begin():
                task.set_result(result)

    def _mismatch(self, error: ImportError) -> str:
        return f"On the cluster at {self._address}, {error}. Install the same on every machine."

    def _lost(self, error: BaseException) -> Error:
        if isinstance(error, ImportError):
            return Error(f"{self._mismatch(error)} Every committed batch is kept.")
        if isinstance(error, KilledWorker):
            return Error(
                f"One task has killed {error.allowed_failures + 1} workers of the Dask cluster at "
                f"{self._address}, last {error.last_worker.address}. The game may crash, or need "
                "more than their --memory-limit: see their logs. Every committed batch is kept."
            )
        return Error(
            f"The Dask cluster at {self._address} failed: {error!r}. Every committed batch is "
            "kept; run the same command again."
        )

    def close(self) -> None:
        self._client.close()


# What follows runs on the cluster.

_loading = threading.Lock()


def _greet() -> None:
    """Only its guard has anything to do."""


@functools.lru_cache(maxsize=1)
def _worker(recipe: bytes, memory: int) -> Worker:
    worker: Worker = pickle.loads(recipe)(memory)
    return worker


def _run(recipe: bytes, memory: int, tables: int, call: bytes) -> bytes:
    host, task = get_worker(), Task[Any](*pickle.loads(call))
    limit = host.memory_manager.memory_limit
    share = int(limit * TABLE_SHARE) if limit else memory_bytes(None)
    host.loop.add_callback(_watch, host.state.tasks[host.get_current_task()], task)
    with _loading:
        worker = _worker(recipe, min(memory, share // tables))
    finished(task.steps(worker))
    if task.stop[0]:  # Dask may have changed its mind, and want the whole result
        raise Reschedule
    return pickle.dumps(task.result())


async def _watch(record: Any, task: Task[Any]) -> None:
    """Dask only marks a task that is cancelled, or whose client has gone, and lets it run."""
    while record.state in ("executing", "resumed"):
        await asyncio.sleep(WAIT_SECONDS)
    task.stop[0] = 1
