"""Probes in Python, which threads would not speed up: in this process, and in others beside it.

This process probes whenever it would otherwise wait. Each has a table of its own, and they pass on
the results that were hard to find. The others start only once a run has shown itself to be long.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from ...errors import Error, FalseRulesError
from ...rules import registry
from ...rules.interface import Rules
from ...rules.prober import Probed, Prober, Question, Steps, finished
from ...values import Array
from ..probes.entries import News
from ..probes.interpreted import InterpretedProber
from .child import Child, Expanding, Probing, Task
from .threads import WAIT_SECONDS, Pending, Probe, Timed, Workers

START_SECONDS = 0.5


class Processes(Workers):
    def __init__(
        self, rules: Rules, threads: int, children: int, table: int,
        prober: Callable[[], Prober],
    ) -> None:  # fmt: skip
        super().__init__(rules, threads, prober)
        self._unstarted, self._table = children, table
        self._start_at = time.monotonic() + START_SECONDS
        self._children: list[Child] = []
        self._waiting: deque[tuple[Pending[Any], Task]] = deque()
        self._own: tuple[Pending[Any], Steps[Any]] | None = None

    @property
    def prober(self) -> InterpretedProber:
        prober = super().prober
        assert isinstance(prober, InterpretedProber)
        return prober

    @property
    def width(self) -> int:
        self._attend()
        return 1 + sum(child.ready for child in self._children)

    def probe(self, states: Array, question: Question, max_nodes: int | None) -> Probe:
        return self._queue(Probing(states, question, max_nodes))

    def child_rows(self, rows: Array) -> Pending[Timed]:
        return self._queue(Expanding(rows))

    def _queue(self, task: Task) -> Pending[Any]:
        self._waiting.append((pending := Pending[Any](), task))
        self._attend()
        return pending

    def probe_here(
        self, states: Array, question: Question, max_nodes: int | None, tick: Callable[[], None]
    ) -> Probed:
        self._attend()
        return super().probe_here(states, question, max_nodes, tick)

    def wait(self, probes: Collection[Pending[Any]]) -> None:
        self._attend()
        if self._own is None and self._waiting:
            probe, task = self._waiting.popleft()
            self._own = probe, task.steps(self.prober, probe.stop)
        if self._own is None:
            super().wait(probes)
            return
        (probe, steps), self._own = self._own, None
        until = time.monotonic() + WAIT_SECONDS
        try:
            next(steps)
            while time.monotonic() < until and not any(other.future.done() for other in probes):
                next(steps)
            self._own = probe, steps
        except StopIteration as end:
            probe.future.set_result(end.value)
        except Error as error:
            probe.future.set_exception(error)

    def _attend(self) -> None:
        if self._unstarted and time.monotonic() >= self._start_at:
            self._start_children()
        for child in self._children:
            child.pass_on_cancel()
            if child.failed is not None:  # here, its traceback has the lines of the user's file
                (probe, task, error), child.failed = child.failed, None
                if isinstance(error, FalseRulesError):  # which this process's sample may miss
                    raise error
                probe.future.set_result(finished(task.steps(self.prober, probe.stop)))
            while child.found:
                self.prober.entries.learn(news := child.found.popleft())
                self._tell(news, child)
        for child in self._children:
            if self._waiting and child.idle:
                self._tell(self.prober.entries.news(), None)
                child.start(*self._waiting.popleft())

    def _tell(self, news: News, teller: Child | None) -> None:
        for child in self._children:
            if child is not teller and child.alive and news.facts:
                child.unread.append(news)

    def _start_children(self) -> None:
        count, self._unstarted = self._unstarted, 0
        try:
            parcel = registry.parcel(self.rules)
            for _ in range(count):
                self._children.append(Child(parcel, self._table))
        except Exception as error:  # such as a game that holds an open file
            logging.getLogger(__name__).warning("Probing in one process only: %s.", error)

    def close(self) -> None:
        for child in self._children:
            child.close()
        super().close()
