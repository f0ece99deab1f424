"""A process that probes for another, from both ends of the pipes between them.

It ends when its input does, and so with its parent, however that dies. `multiprocessing` would
either fork a process that has threads, or run the user's script a second time.
"""

import contextlib
import gc
import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import InvalidStateError
from typing import IO, Any, NamedTuple, TypeAlias

from ...errors import Error
from ...rules import registry
from ...rules.prober import Question, Steps, finished
from ...values import Array
from ..probes.entries import News
from ..probes.interpreted import InterpretedProber
from .threads import Pending, timed_child_rows

COLLECTION_THRESHOLD = 200_000
"""A table is many objects and no garbage."""
CANCEL = None


class Probing(NamedTuple):
    states: Array
    question: Question
    max_nodes: int | None

    def steps(self, prober: InterpretedProber, stop: Array) -> Steps[Any]:
        return prober.suited(self.question).steps(*self, stop)


class Expanding(NamedTuple):
    rows: Array

    def steps(self, prober: InterpretedProber, stop: Array) -> Steps[Any]:
        yield from ()
        return timed_child_rows(prober.rules, self.rows)


Task: TypeAlias = Probing | Expanding


class Child:
    def __init__(self, parcel: bytes, table: int) -> None:
        self.ready, self.alive = False, True
        self.found: deque[News] = deque()
        """What it has told, for the others."""
        self.unread: list[News] = []
        self.failed: tuple[Pending[Any], Task, Error] | None = None
        """A probe in which the game was at fault."""
        self._probe: Pending[Any] | None = None
        self._task: Task | None = None
        self._cancelled = self._closing = False
        # In a session of its own, it is spared the Ctrl-C that its parent is to handle.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )  # fmt: skip
        self._listener = threading.Thread(target=self._listen, args=(parcel, table), daemon=True)
        self._listener.start()

    @property
    def idle(self) -> bool:
        return self.ready and (self._probe is None or self._probe.future.done())

    def start(self, probe: Pending[Any], task: Task) -> None:
        self._probe, self._task, self._cancelled = probe, task, False
        self._send((task, self.unread))
        self.unread = []
        if not self.alive:
            self._answer(None)

    def pass_on_cancel(self) -> None:
        if self.ready and not self.idle and self._probe and self._probe.stop[0] > self._cancelled:
            self._cancelled = True
            self._send(CANCEL)

    def _send(self, message: object) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # the listener notices that it has died
            _write(self._process.stdin, message)

    def _answer(self, outcome: Any) -> None:
        if self._probe is None or self._task is None:
            return
        if isinstance(outcome, Error):
            self.failed = self._probe, self._task, outcome
            return
        with contextlib.suppress(InvalidStateError):
            self._probe.future.set_result(outcome)

    def _listen(self, parcel: bytes, table: int) -> None:
        assert self._process.stdout is not None
        self._send((parcel, table))
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            self.ready = pickle.load(self._process.stdout)
            while True:
                outcome, news = pickle.load(self._process.stdout)
                self.found.append(news)
                self._answer(outcome)
        self.ready = self.alive = False
        self._answer(None)
        if not self._closing:
            logging.getLogger(__name__).warning("A worker process has died. The others go on.")

    def close(self) -> None:
        self._closing = True
        self._process.kill()
        self._listener.join()
        with contextlib.suppress(OSError), self._process:
            pass


def _write(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    gc.set_threshold(COLLECTION_THRESHOLD, 100)
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # for whatever the game prints
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        probe: Pending[Any] = Pending()
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                if (message := pickle.load(inbox)) is CANCEL:
                    probe.cancel()
                else:
                    tasks.put((*message, (probe := Pending()).stop))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    parcel, table, _ = tasks.get()
    prober = InterpretedProber(registry.from_parcel(parcel), table)
    _write(outbox, True)
    while True:
        task, unread, stop = tasks.get()
        try:
            for news in unread:
                prober.entries.learn(news)
            outcome: object = finished(task.steps(prober, stop))
        except Error as error:
            outcome = error
        _write(outbox, (outcome, prober.entries.news()))
