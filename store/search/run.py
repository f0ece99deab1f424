"""The loop that every search runs in: batches, limits, progress, signals and reconnection.

A search is a plain function of a `Run` and a root. Before each step it calls `allow`, at a point
where the database could be resumed from; that is where batches end and where runs stop.
"""

import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import results
from ..db import records, schema
from ..db.database import ConnectionLostError, Database
from ..graph import finality, propagation
from ..graph.graph import Graph, StoppedError
from ..graph.writer import Writer
from ..limits import Limits
from ..results import ProgressCallback
from ..rules.interface import Rules
from ..values import Array
from .expansion import expand, store_positions
from .pace import Pace
from .workers.threads import Workers

RESERVE = 16 << 20
"""Memory for what does not shrink with the rest: a wave's arrays, and the allocator's slack."""
PROGRESS_SECONDS = 0.1
FRUITLESS_RECONNECTIONS = 10

Search = Callable[["Run", int], None]


class Starts(NamedTuple):
    """The positions that a run is to work on."""

    texts: list[str]
    keys: Array
    states: Array


class Memory(NamedTuple):
    """How a run's memory is shared out. The rest is for the copies of a batch being written."""

    working_set: int
    cache: int
    table: int

    @classmethod
    def divide(cls, total: int, *, probes: bool) -> "Memory":
        shares = (0.1, 0.05, 0.8) if probes else (0.45, 0.3, 0.05)
        usable = total - min(total // 6, RESERVE)
        return cls(*(int(usable * share) for share in shares))


class Run:
    def __init__(
        self, kind: str, writer: Writer, rules: Rules, limits: Limits, memory: Memory,
        workers: Workers, progress: ProgressCallback | None,
    ) -> None:  # fmt: skip
        self.kind = kind
        self.rules = rules
        self.limits = limits
        self.workers = workers
        self.expanded = self.playouts = self.probed = self.batches = 0
        self.note: str | None = None
        self._writer = writer
        self._memory = memory
        self._progress = progress
        self._token = uuid.uuid4().hex[:16]
        self._started_at = datetime.now(UTC)
        self._started = time.monotonic()
        self._next_report = 0.0
        self._pace = Pace(limits.batch_size, timed_steps=not rules.compiled)
        self._interrupted = False
        self._bytes = 0
        self._texts = [""]
        self._done = 0
        self._root = schema.NO_NODE
        self._bounds = (-rules.identity.extreme, rules.identity.extreme)
        self._nodes = 0
        self._expanded_at_last_pass = 0

    @property
    def graph(self) -> Graph:
        return self._writer.graph

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    # What searches call

    def allow(self, most: int = 1) -> int:
        """End the batch or the run if it is time. Returns how much work the next step may do."""
        if self.poll():
            raise StoppedError("signal")
        if self.seconds >= self.limits.max_time:
            raise StoppedError("limit")
        if self._pace.due(self.graph.unsaved_rows):
            self._end_batch()
            self._tick()
        self.graph.make_room()
        return self._pace.step(most)

    def did(self, work: int, *, ends_batch: bool = False) -> None:
        self._pace.did(work, ends_batch=ends_batch)

    def expand(self, slots: Array) -> int:
        """Expand nodes as one step's work."""
        count = expand(self.graph, self.rules, slots)
        self.expanded += count
        self.did(count)
        return count

    def settle(self) -> None:
        """Finish propagating. A long cascade goes on over several batches."""
        graph = self.graph
        while graph.pending:
            if self._pace.overdue():
                self.did(0, ends_batch=True)
            if self._pace.overdue() or self.poll():
                self.allow()
            propagation.advance(graph)

    def find_limits(self, *, everywhere: bool = False) -> int:
        """Bring `final` up to date below the root. Returns the size of the pass."""
        self.settle()
        size = finality.find_limits(self.graph, self._root, everywhere=everywhere)
        self._expanded_at_last_pass = self.expanded
        return size

    def poll(self) -> bool:
        """Report progress now and then, and say whether the run has been told to stop."""
        if time.monotonic() >= self._next_report:
            graph = self.graph
            graph.outbox.check()
            slot = graph.ws.slots_of_ids(np.array([self._root]))[0]
            if slot >= 0:
                self._bounds = graph.ws.nodes[["low", "high"]][slot].tolist()
            self._nodes = graph.nodes
            self._report()
        return self._interrupted

    def _report(self) -> bool:
        if self._progress is not None:
            low, high = map(results.bound, self._bounds)
            text = self._texts[min(self._done, len(self._texts) - 1)]
            progress = results.Progress(
                text, low, high, self._done, len(self._texts), self._nodes, self.expanded,
                self.playouts, self.probed, self.batches, self.seconds, self._bytes,
                self.note or self.workers.note,
            )  # fmt: skip
            answer = self._progress(progress)
            self._interrupted |= answer is not None and not answer
        self._next_report = time.monotonic() + PROGRESS_SECONDS
        return self._interrupted

    def _tick(self) -> None:
        if self.poll():
            raise StoppedError("signal")

    # The run as a whole

    def execute(self, starts: Starts, search: Search, check: Callable[[], None]) -> results.Run:
        """Search from each start in turn. `check` may refuse the store first."""
        self._texts = starts.texts
        with self._deferring_interrupts():
            try:
                stopped = self._persist(starts, search, check)
            except BaseException:
                self._writer.reset()
                raise
        return results.Run(stopped, self.expanded, self.batches, round(self.seconds, 3))

    @contextmanager
    def _deferring_interrupts(self) -> Iterator[None]:
        """Unless the caller handles Ctrl-C, commit first and raise `KeyboardInterrupt` after."""
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return

        def interrupt(*_: object) -> None:
            self._interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            pressed = signal.signal(signal.SIGINT, signal.default_int_handler) is not interrupt
        if pressed:
            raise KeyboardInterrupt

    def _persist(
        self, starts: Starts, search: Search, check: Callable[[], None]
    ) -> results.Stopped:
        failures = 0
        while True:
            before = self.batches
            try:
                if failures:
                    self._recount()
                    before = self.batches
                check()
                return self._attempt(starts, search)
            except ConnectionLostError:
                # The last batch counted may not have landed, so only the one before shows progress.
                failures = 1 if self.batches > before + 1 else failures + 1
                if failures > FRUITLESS_RECONNECTIONS or not self._writer.exists:
                    raise
            self.note = "reconnecting to the database"
            self._writer.reconnect(self._report)
            self.note = None

    def _recount(self) -> None:
        """Learn from the log whether the last batch landed. The search resumes from there."""
        self.expanded = self.batches = 0
        for run in records.runs(self.graph.outbox.database, 1):
            if run.token == self._token:
                self.expanded, self.batches = run.expanded, run.batches
        self._pace.restart()

    def _attempt(self, starts: Starts, search: Search) -> results.Stopped:
        graph = self.graph
        graph.memory, graph.tick = self._memory.working_set, self._tick
        graph.outbox.database.set_cache(self._memory.cache)
        self._bytes = graph.outbox.database.size()
        stopped: results.Stopped = "done"
        try:
            try:
                if self.batches == self.limits.max_batches:
                    return "limit"
                for place, root in enumerate(self._add_roots(starts)):
                    self._done, self._root, self.note = place, root, None
                    search(self, root)
                self._done = len(starts.texts)
            except StoppedError as stop:
                if stop.reason == "signal":
                    raise
                stopped = "limit"
                self._conclude()
        except StoppedError as stop:
            stopped = "signal"
            if stop.torn:
                self._writer.reset()
                self._recount()
        finally:
            graph.tick = lambda: None
        self._finish(stopped)
        return stopped

    def _add_roots(self, starts: Starts) -> list[int]:
        graph, ids = self.graph, []
        for first in range(0, len(starts.texts), wave := graph.wave):
            graph.make_room()
            part = slice(first, first + wave)
            slots = store_positions(graph, self.rules, starts.keys[part], starts.states[part])
            ids += graph.ws.nodes["id"][slots].tolist()
        new = records.new_roots(graph.outbox.database, ids, starts.texts)
        if new:
            graph.outbox.add(partial(records.add_roots, new=new))
            graph.outbox.flush()
        return ids

    def _conclude(self) -> None:
        """At a limit, say what is final. UCT does so only at fixed points, to be repeatable."""
        grown = self.expanded > self._expanded_at_last_pass
        if self.rules.identity.loops and self.kind != "uct" and grown and not self.graph.pending:
            self.find_limits()

    def _end_batch(self) -> None:
        if not self.graph.changed:
            self._pace.restart()
        elif self.batches + 1 == self.limits.max_batches:
            raise StoppedError("limit")
        else:
            self._commit(None, background=self.limits.workers > 1)

    def _commit(self, stopped: str | None, *, background: bool) -> None:
        graph = self.graph
        self.batches += 1
        graph.outbox.add(self._log_entry(stopped))
        rows = graph.unsaved_rows

        def measure(database: Database, seconds: float) -> None:
            self._pace.wrote(rows, seconds)
            self._bytes = database.size()

        graph.commit(self.kind, self._token, self._root, background=background, after=measure)
        self._pace.restart()
        self._next_report = 0.0

    def _log_entry(self, stopped: str | None) -> Callable[[Database], None]:
        record = records.RunRecord(
            self.kind, self._token, self._started_at, self.expanded, self.batches, self.seconds,
            stopped,
        )  # fmt: skip
        return partial(records.log_run, run=record)

    def _finish(self, stopped: str) -> None:
        graph = self.graph
        if graph.changed:
            self._commit(stopped, background=False)
        elif self.batches:
            graph.outbox.add(self._log_entry(stopped))
            graph.outbox.commit()
        self._next_report = 0.0
        self.poll()
