"""A pool for tasks in Python, which threads would not speed up: this process and its children.

This process runs a task whenever it would otherwise wait. The children start only once a run has
shown itself to be long.
"""

import logging
import signal
import time
from collections import deque
from collections.abc import Collection
from multiprocessing import connection
from typing import Any

from ..errors import FalseRulesError
from ..steps import Steps
from .child import CANCEL, Child, Reply
from .pool import WAIT_SECONDS, Pool
from .task import Task, Worker

START_SECONDS = 0.5
_ENDED = object()


class Processes(Pool):
    def __init__(self, worker: Worker, children: int) -> None:
        super().__init__(worker)
        self._unstarted, self._start_at = children, time.monotonic() + START_SECONDS
        self._children: list[Child] = []
        self._unread: dict[Child, list[Any]] = {}
        """For each child that is ready: the news that it gets with its next task."""
        self._running: dict[Child, Task[Any]] = {}
        self._told_to_stop: set[Child] = set()
        self._waiting: deque[Task[Any]] = deque()
        self._own: deque[Steps[None]] = deque()

    @property
    def width(self) -> int:
        self.attend()
        return 1 + len(self._unread)

    def _start(self, task: Task[Any]) -> None:
        self._waiting.append(task)
        self.attend()

    def wait(self, tasks: Collection[Task[Any]]) -> None:
        until = time.monotonic() + WAIT_SECONDS
        self.attend()
        while (left := until - time.monotonic()) > 0 and not any(task.done() for task in tasks):
            if self._waiting and not self._own:
                self._own.append(self._waiting.popleft().steps(self.worker))
            if not self._own:
                connection.wait([child.pipe for child in self._children], left)
            elif next(self._own[0], _ENDED) is _ENDED:
                self._own.popleft()
            self.attend()

    def attend(self) -> None:
        if self._unstarted and time.monotonic() >= self._start_at:
            self._start_children()
        for child in [child for child in self._children if child.pipe.poll()]:
            self._take(child, child.receive())
        for child, task in self._running.items():
            if task.stop[0] and child not in self._told_to_stop:
                self._told_to_stop.add(child)
                child.send(CANCEL)
        for child, unread in self._unread.items():
            while self._waiting and child not in self._running:
                if (task := self._waiting.popleft()).begin():
                    self.share()
                    self._tell(self.worker.gossip(len(self._children)))
                    self._running[child] = task
                    child.send((task.function, task.arguments, unread))
                    unread.clear()

    def _take(self, child: Child, reply: Reply | None) -> None:
        task = self._running.pop(child, None)
        self._told_to_stop.discard(child)
        if reply and isinstance(reply.failure, FalseRulesError):
            raise reply.failure  # which this process's sample may miss
        if reply is None or reply.failure is not None:
            if task:  # here, a traceback has the lines of the user's file
                self._own.append(task.steps(self.worker))
            if reply is None or not task:
                self._lose(child, f"failed: {reply.failure}" if reply else "has died.")
        elif task:
            task.set_result(reply.result)
            if reply.news is not None:
                self.worker.hear(reply.news)
                self._spread(reply.news, child)
            if reply.gossip is not None:
                self.worker.hear(reply.gossip)
                self._tell(reply.gossip, child)
        else:
            self._unread[child] = list(self.brief())

    def _spread(self, news: Any, origin: object = None) -> None:
        super()._spread(news)
        self._tell(news, origin)

    def _tell(self, news: Any, origin: object = None) -> None:
        for child, unread in self._unread.items():
            if child is not origin and news is not None:
                unread.append(news)

    def _lose(self, child: Child, how: str) -> None:
        if child.process.exitcode != -signal.SIGTERM:  # or else the whole run is being stopped
            logging.getLogger(__name__).warning("A worker process %s The others go on.", how)
        self._children.remove(child)
        self._unread.pop(child, None)
        child.close()

    def _start_children(self) -> None:
        count, self._unstarted = self._unstarted, 0
        try:
            recipe = self.worker.recipe()
            for _ in range(count):
                self._children.append(Child(recipe, self.worker.memory, count))
            self.worker.gossip(count)
        except Exception as error:  # such as a game that holds an open file
            logging.getLogger(__name__).warning("Probing in one process only: %s.", error)

    def close(self) -> None:
        self.worker.gossip(0)
        for child in self._children:
            child.close()
