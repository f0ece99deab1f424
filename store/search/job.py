"""What a search works with, and where its batches end.

A search is a plain function of a `Job` and a root. Before each step it calls `allow`, at a point
where the database could be resumed from; that is where batches end and where runs stop.
"""

import uuid
from datetime import UTC, datetime

from ..db.records import RunRecord
from ..db.session import Session
from ..errors import StoppedError
from ..graph.graph import Graph
from ..rules.interface import Rules
from ..values import Id, Slots
from .budget import Budget, Stopped
from .expansion import expand
from .pace import Pace
from .workers.threads import Workers


class Job:
    def __init__(
        self, kind: str, session: Session, graph: Graph, rules: Rules, budget: Budget,
        workers: Workers,
    ) -> None:  # fmt: skip
        self.graph, self.rules, self.budget, self.workers = graph, rules, budget, workers
        self.root = Id(0)
        self.grown = False
        """Whether nodes have been expanded since finality was last worked out."""
        self._kind, self._session = kind, session
        self._token, self._started_at = uuid.uuid4().hex[:16], datetime.now(UTC)
        self._pace = Pace(budget.limits.batch_size, timed_steps=not rules.compiled)
        budget.refresh = self._refresh

    def _refresh(self) -> None:
        budget = self.budget
        budget.bounds = self.graph.bounds_in_memory(self.root) or budget.bounds
        budget.nodes = len(self.graph)

    def allow(self, most: int = 1) -> int:
        """End the batch or the run if it is time. Returns how much work the next step may do."""
        self.budget.check()
        if self._pace.due(self.graph.unsaved_rows):
            self._end_batch()
            self.budget.heed_signals()
        self.graph.make_room()
        return self._pace.step(most)

    def did(self, work: int, *, ends_batch: bool = False) -> None:
        self._pace.did(work, ends_batch=ends_batch)

    def expand(self, slots: Slots, *, is_work: bool = True) -> int:
        """Expand those of the nodes that are leaves, and say how many."""
        count = expand(self.graph, self.rules, slots)
        self.budget.expanded += count
        self.grown |= count > 0
        if is_work:
            self.did(count)
        return count

    def settle(self) -> None:
        """Finish propagating. A long cascade goes on over several batches."""
        while self.graph.pending:
            if self._pace.overdue():
                self.did(0, ends_batch=True)
            if self._pace.overdue() or self.budget.poll():
                self.allow()
            self.graph.propagate()

    def find_reach(self, *, everywhere: bool = False) -> int:
        """Bring `final` up to date below the root. Returns the size of the pass."""
        self.settle()
        size = self.graph.find_reach(self.root, everywhere=everywhere)
        self.grown = False
        return size

    def _end_batch(self) -> None:
        if not self.graph.changed:
            self._pace.restart()
        elif self.budget.batches + 1 == self.budget.limits.max_batches:
            raise StoppedError
        else:
            self._commit(None, background=self.budget.limits.workers > 1)

    def _commit(self, stopped: Stopped | None, *, background: bool) -> None:
        budget, rows = self.budget, self.graph.unsaved_rows

        def measure(seconds: float, size: int) -> None:
            self._pace.wrote(rows, seconds)
            budget.bytes = size

        budget.batches += 1
        self._log(stopped)
        self.graph.commit(self._kind, self._token, self.root, background=background, after=measure)
        self._pace.restart()
        budget.report_soon()

    def _log(self, stopped: Stopped | None) -> None:
        counts = self.budget.expanded, self.budget.batches, self.budget.seconds
        self._session.log_run(
            RunRecord(self._kind, self._token, self._started_at, *counts, stopped)
        )

    def recount(self) -> None:
        """Learn from the log whether the last batch landed. The search resumes from there."""
        logged = self._session.logged_run(self._token)
        self.budget.expanded = logged.expanded if logged else 0
        self.budget.batches = logged.batches if logged else 0
        self._pace.restart()

    def finish(self, stopped: Stopped) -> None:
        if self.graph.changed:
            self._commit(stopped, background=False)
        elif self.budget.batches:
            self._log(stopped)
            self._session.commit()
        self.budget.report_soon()
        self.budget.poll()
