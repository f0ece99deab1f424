"""A pool on Dask distributed."""

import asyncio
import functools
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

from distributed import Client, Future, KilledWorker, Reschedule, fire_and_forget, get_worker

from ..errors import Error, InputError
from ..limits import memory_bytes
from ..steps import Steps, finished
from ..values import Array
from .pool import WAIT_SECONDS, Pool
from .release import guarded
from .task import Task, Worker

CONNECT_SECONDS = 10
ROLL_CALL_SECONDS, NEWS_SECONDS = 1.0, 3.0
MOST_BRIEFED, NEWS_A_TASK = 64, 8
"""Pieces of old news for a worker that joins, all of which pass through Dask's scheduler."""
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
        self._threads: dict[str, int] = {}
        """By each worker's address."""
        self._briefed: set[str] = set()
        self._arrived: deque[Any] = deque()
        self._untold: list[Any] = []
        self._next_roll_call = self._next_news = 0.0

    @property
    def width(self) -> int:
        self.attend()
        return max(1, sum(self._threads.values()))

    def attend(self) -> None:
        if time.monotonic() >= self._next_roll_call:
            try:
                self._threads = self._client.nthreads()
            except Exception as error:
                raise self._lost(error) from None
            self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
            phase = None if self._threads else "waiting for workers"
            self._doing(phase, f"waiting for workers to join {self._address}")

    def share(self) -> None:
        super().share()
        while self._arrived:
            self.worker.hear(news := self._arrived.popleft())
            self._spread(news)
            self._untold.append(news)
        if self._untold and time.monotonic() >= self._next_news:
            self._next_news = time.monotonic() + NEWS_SECONDS
            untold, self._untold = self._untold, []
            if len(self._threads) > 1:
                self._tell([self.worker.summary(untold)], set(self._threads))

    def _tell(self, news: list[Any], addresses: set[str]) -> None:
        """A worker that is lost meanwhile leaves its copy to another."""
        for first in range(0, len(news), NEWS_A_TASK):
            call = pickle.dumps((_hear, (news[first : first + NEWS_A_TASK],)))
            for address in addresses:
                where = {"workers": [address], "allow_other_workers": True, "priority": 1}
                fire_and_forget(self._send(call, **where))

    def _send(self, call: bytes, **how: Any) -> "Future[bytes]":
        try:
            sent: Future[bytes] = self._client.submit(
                guarded(_run), *self._setup, call, pure=False, **how
            )
        except Exception as error:
            raise self._lost(error) from None
        return sent

    def _start(self, task: Task[Any]) -> None:
        if new := self._threads.keys() - self._briefed:
            self._briefed |= new
            self._tell(list(islice(self.brief(), MOST_BRIEFED)), new)
        # As bytes, since Dask's arrays are read-only, which kernels refuse.
        sent = self._send(pickle.dumps((task.function, task.arguments)))
        task.add_done_callback(lambda _: sent.release())
        assert self._client.loop is not None
        self._client.loop.add_callback(self._relay, task, sent)

    async def _relay(self, task: Task[Any], sent: "Future[bytes]") -> None:
        try:
            result, news = pickle.loads(await sent)
        except Exception as error:
            if task.begin():
                task.set_exception(error if isinstance(error, Error) else self._lost(error))
        else:
            if news is not None:
                self._arrived.append(news)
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


def _hear(worker: Worker, stop: Array, news: list[Any]) -> Steps[None]:
    yield from ()
    for piece in news:
        worker.hear(piece)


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
    news = None if task.function is _hear else worker.summary([worker.news()])
    return pickle.dumps((task.result(), news))


async def _watch(record: Any, task: Task[Any]) -> None:
    """Dask only marks a task that is cancelled, or whose client has gone, and lets it run."""
    while record.state in ("executing", "resumed"):
        await asyncio.sleep(WAIT_SECONDS)
    task.stop[0] = 1
