"""Telling a run's watchers that it is compiling, which holds up whatever else it was doing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from ..rules.compiled.widening import COMPILING
from .budget import Budget


class _Listener(event.Listener):  # type: ignore[misc]
    """Numba starts this event only for what is not in its cache, and again for each callee."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._thread = budget, threading.current_thread()
        self._open: set[int] = set()

    def on_start(self, started: Any) -> None:
        self._open.add(id(started.data))
        self._budget.compiling = True
        # While a worker compiles, the run's own thread is free to report.
        if len(self._open) == 1 and threading.current_thread() is self._thread:
            self._budget.report_aside()

    def on_end(self, ended: Any) -> None:
        self._open.discard(id(ended.data))
        self._budget.compiling = bool(self._open)


@contextmanager
def reporting_compilation(budget: Budget) -> Iterator[None]:
    listener = _Listener(budget)
    budget.log_activity = lambda: None  # until the run has a job
    with (
        event.install_listener("numba:compile", listener),
        event.install_listener(COMPILING, listener),
    ):
        yield
    budget.raise_deferred()
