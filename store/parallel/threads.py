"""A pool of this process's threads, for tasks that run without the GIL."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..steps import finished
from .pool import Pool
from .task import Task, Worker


class Threads(Pool):
    def __init__(self, worker: Worker, count: int) -> None:
        super().__init__(worker)
        self._count = count
        self._threads = ThreadPoolExecutor(count, "negastore-worker")
        self._unfinished: set[Task[Any]] = set()

    @property
    def width(self) -> int:
        return self._count

    def _start(self, task: Task[Any]) -> None:
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        self._threads.submit(finished, task.steps(self.worker))

    def close(self) -> None:
        for task in self._unfinished.copy():
            task.cancel()
        self._threads.shutdown()
