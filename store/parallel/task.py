"""A task is a function and its arguments. A worker is what it finds wherever it runs."""

import pickle
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np

from ..rules import registry
from ..rules.interface import Rules
from ..steps import Result, Steps


class Worker:
    """What a process keeps from task to task. Each process has one, which its threads share."""

    def __init__(self, rules: Rules, memory: int) -> None:
        self.rules, self.memory = rules, memory

    def recipe(self) -> bytes:
        """A pickled function that makes such a worker in another process, given its memory."""
        return pickle.dumps(partial(_follow, type(self), registry.parcel(self.rules)))

    def news(self) -> Any:
        """What has been found since the last call, for other processes to `hear`; or None."""

    def summary(self, news: list[Any]) -> Any:
        """The little of some news that is worth sending to other machines; or None."""

    def gossip(self, listeners: int) -> bytes | None:
        """Since the last call: what is too slight for news, but worth telling to so many other
        processes of this machine, which `hear` it."""
        return None

    def hear(self, news: Any) -> None:
        pass


def _follow(kind: type[Worker], parcel: bytes, memory: int) -> Worker:
    return kind(registry.from_parcel(parcel), memory)


class Task(Future[Result]):
    """A call of `function(worker, stop, *arguments)`, which must be safe to make twice.

    `cancel` sets `stop[0]`, a `uint8` that a kernel can read. A task that has begun may then still
    give what it has found so far.
    """

    def __init__(self, function: Callable[..., Steps[Result]], arguments: tuple[Any, ...]) -> None:
        super().__init__()
        self.function, self.arguments = function, arguments
        self.stop = np.zeros(1, np.uint8)

    def cancel(self) -> bool:
        self.stop[0] = 1
        return super().cancel()

    def begin(self) -> bool:
        """False if it has been cancelled."""
        return self.running() or self.set_running_or_notify_cancel()

    def steps(self, worker: Worker) -> Steps[None]:
        """Run it in this process."""
        if self.begin():
            try:
                self.set_result((yield from self.function(worker, self.stop, *self.arguments)))
            except Exception as error:
                self.set_exception(error)
