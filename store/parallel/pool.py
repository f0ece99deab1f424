"""The one interface to threads, processes and Dask."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

from ..steps import Result, Steps
from .task import Task, Worker

WAIT_SECONDS = 0.05


class Pool(ABC):
    """Runs tasks in the order given. One whose process dies is run again elsewhere."""

    remote = False
    """Whether all tasks run on other machines, so that each costs much and the caller is idle."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        """This process's."""
        self.keep: Callable[[Any], object] = lambda news: None
        """Is given every worker's news, on the caller's thread."""
        self.brief: Callable[[], Iterable[Any]] = tuple
        """Gives the news from before, which a process hears when it joins."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many tasks can run at once."""

    @property
    def spare(self) -> int:
        """How many can run while the caller does other work."""
        return self.width - (not self.remote)

    def submit(self, function: Callable[..., Steps[Result]], *arguments: Any) -> Task[Result]:
        """The function belongs to a module, and its arguments and result can be pickled."""
        self._start(task := Task(function, arguments))
        return task

    @abstractmethod
    def _start(self, task: Task[Any]) -> None: ...

    def wait(self, tasks: Collection[Task[Any]]) -> None:
        """Until one of them has ended, or for a moment."""
        self.attend()
        if not any(task.done() for task in tasks):
            wait(tasks, WAIT_SECONDS, FIRST_COMPLETED)

    def attend(self) -> None:  # noqa: B027
        """Hear from other processes and keep them busy, without waiting."""

    def share(self) -> None:
        """Pass on the news that this process has."""
        self._spread(self.worker.news())

    def _spread(self, news: Any, origin: object = None) -> None:
        if news is not None:
            self.keep(news)

    def result(self, task: Task[Result], tick: Callable[[], None]) -> Result:
        """Wait for it. `tick` is called meanwhile, and may raise to cancel it."""
        try:
            self.wait([task])
            while not task.done():
                tick()
                self.wait([task])
        finally:
            task.cancel()
        return task.result()

    @abstractmethod
    def close(self) -> None:
        """Cancel all tasks."""
