"""What a search works with, and where its batches end.

A search is a plain function of a `Job` and a root. Before each step it calls `allow`, at a point
where the database could be resumed from; that is where batches end and where runs stop.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from ..db.records import RunRecord
from ..db.session import Session
from ..db.tablebases import TablebaseWriter
from ..errors import StoppedError
from ..graph.graph import Graph
from ..rules.checks.users import is_users
from ..rules.compiled.suggestion import suggest_decorator
from ..rules.interface import Expansion, Rules
from ..values import Array, Asked, Id, Slots
from .budget import Activity, Budget, Stopped
from .expansion import Values, expand
from .kept.keeper import Keeper
from .pace import BATCH_SECONDS, Pace
from .probes import Probed, Question
from .tablebase_lookup import TablebaseLookup
from .workers import Workers

CONCLUDING_SECONDS = 0.5


class Job:
    def __init__(
        self, kind: str, session: Session, graph: Graph, rules: Rules, budget: Budget,
        workers: Workers, keeper: Keeper,
    ) -> None:  # fmt: skip
        self.graph, self.rules, self.budget, self.workers = graph, rules, budget, workers
        self.lookup = TablebaseLookup(session, graph, rules, budget)
        self.keeper, self.root = keeper, Id(0)
        self.asked: Asked
        """The root, as it was given."""
        self.trusts_bounds = False
        """Whether the run itself, and not just its probes, has taken the game's word."""
        self._focus: Id | None = None
        self._grown = False
        """Whether nodes have been expanded since finality was last worked out."""
        self._kind, self._session = kind, session
        self._token, self._started_at = uuid.uuid4().hex[:16], datetime.now(UTC)
        self._pace = Pace(budget.limits.batch_size, timed_steps=not rules.compiled)
        self._pass_began: float | None = None
        self._grace = 0.0
        self._activity_logged_at = 0
        budget.refresh, budget.log_activity = self._refresh, self._log_activity

    def _refresh(self) -> None:
        budget = self.budget
        budget.bounds = self.graph.bounds_in_memory(self.root) or budget.bounds
        budget.nodes = len(self.graph)

    @property
    def due(self) -> bool:
        """Whether `allow` would end the batch."""
        return self._pace.due(self.graph.unsaved_rows, self.budget.remaining)

    def allow(self, most: int = 1, *, stride: bool = True) -> int:
        """End the batch or the run if it is time. Returns how much work the next step may do.

        That is little if the rules are slow, unless the step watches the clock itself: no `stride`.
        """
        self.budget.check_turn()
        suggest_decorator(self.rules, self.budget.seconds)
        self.keeper.gather()
        if self.due:
            self._end_batch()
            self.budget.check()
        self.graph.make_room()
        return self._pace.step(most, stride=stride)

    def did(self, work: int, *, ends_batch: bool = False) -> None:
        self._pace.did(work, ends_batch=ends_batch)

    def expand(
        self, slots: Slots, *, is_work: bool = True, found: Expansion | None = None,
        known: Values | None = None,
    ) -> int:  # fmt: skip
        """Expand those of the nodes that are leaves, and say how many."""
        leaves = self.graph.leaves(slots) if self.lookup.tablebases else None
        count = expand(self.graph, self.rules, slots, found, known)
        if leaves is not None:
            self.lookup.look_up(leaves)
        self.budget.expanded += count
        self._grown |= count > 0
        if is_work:
            self.did(count)
        return count

    def holds(self, slots: Slots) -> Array:
        return self.lookup.holds(slots)

    def tablebase_writer(self) -> TablebaseWriter:
        return self._session.tablebase_writer()

    def probe_here(self, states: Array, question: Question, max_nodes: int | None) -> Probed:
        """Probe in this process, and wait for that."""
        probed = self.workers.probe_here(states, question, max_nodes, self.budget.check_turn)
        self.budget.probed += int(probed.nodes.sum())
        return probed

    def settle(self) -> None:
        """Finish propagating. A long cascade goes on over several batches."""
        while self.graph.pending:
            if self._pace.overdue():
                self.did(0, ends_batch=True)
                self.allow()
            self.budget.check()
            self.graph.propagate()

    @contextmanager
    def focused(self, node: Id) -> Iterator[None]:
        """For a while, work out finality below this node, and not below the root."""
        self._focus = node
        try:
            yield
        finally:
            self._focus = None

    def find_reach(self, *, everywhere: bool = False) -> int:
        """Bring `final` up to date below the root. Returns the size of the pass."""
        self.settle()
        with self._passing():
            size = self.graph.finality.find_reach(self._focus or self.root, everywhere=everywhere)
        self._grown = False
        return size

    def resume(self) -> None:
        """Finish what an earlier run was stopped in, and what must end before the graph changes."""
        with self._passing():
            self.graph.finality.resume()
        self.derive_distances()

    def derive_distances(self) -> None:
        """Finish that, if it is under way. It may go on over several batches."""
        while self.graph.distances.deriving:
            self.budget.doing("working out distances")
            if (overdue := self._pace.overdue()) or self.budget.limits.batch_size is None:
                self.did(0, ends_batch=overdue)
                self.allow()
            self.budget.check()
            self.graph.distances.derive()
            self.budget.doing(None)

    def conclude(self) -> None:
        """At a limit, say what is final, if that is quickly done."""
        if self._grown and self._pass_began is None and not self.graph.pending:
            self._grace = CONCLUDING_SECONDS
            try:
                self.graph.finality.find_reach(self.root)
            except StoppedError:
                self.graph.finality.abandon()

    @contextmanager
    def _passing(self) -> Iterator[None]:
        """A pass that is stopped stays under way."""
        self._pass_began, before = self.budget.seconds, self.budget.activity
        yield
        self._pass_began, self.budget.activity = None, before

    def tick(self) -> None:
        """What a long pass calls between its waves. A short one writes none of its marks."""
        self.budget.check(self._grace)
        began = self._pass_began
        if began is not None and self.budget.seconds - began >= BATCH_SECONDS:
            self.budget.doing("working out what is final")
            if self._pace.overdue():
                self._end_batch()

    def _end_batch(self) -> None:
        self.keeper.save()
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

        probes_trust = self.workers.have_probed and not self.rules.identity.loops
        if (
            is_users(rules := self.rules)
            and rules.has_bounds
            and (probes_trust or self.trusts_bounds)
        ):
            self.graph.metadata.note_bounds(json.dumps(rules.bounds_digests))
        budget.batches += 1
        self._log(stopped)
        self.graph.commit(self._kind, self._token, self.root, background=background, after=measure)
        self._pace.restart()
        budget.report_soon()

    def _log(self, stopped: Stopped | None) -> None:
        budget = self.budget
        counts = budget.expanded, budget.batches, budget.seconds
        progress = self._progress(budget.activity if budget.compiling else budget.shown)
        self._session.log_run(
            RunRecord(self._kind, self._token, self._started_at, *counts, stopped, progress)
        )

    def _log_activity(self) -> None:
        """Once between two batches. Before the first, the run has no entry in the log."""
        batches, progress = self.budget.batches, self._progress(self.budget.shown)
        if batches > self._activity_logged_at and self._session.log_progress(self._token, progress):
            self._activity_logged_at = batches

    def _progress(self, activity: Activity) -> str:
        shown = "roots_done", "roots", "playouts", "probed", "seconds_left"
        return json.dumps(activity._asdict() | {name: getattr(self.budget, name) for name in shown})

    def recount(self) -> None:
        """Learn from the log whether the last batch landed. The search resumes from there."""
        logged = self._session.logged_run(self._token)
        self.budget.expanded = logged.expanded if logged else 0
        self.budget.batches = logged.batches if logged else 0
        self._pace.restart()
        self._pass_began = None

    def finish(self, stopped: Stopped | None) -> None:
        """Commit the last batch. `stopped` is None for a run that fails."""
        self.keeper.save()
        if self.graph.changed:
            self._commit(stopped, background=False)
        elif self.budget.batches:
            self._log(stopped)
            self._session.commit()
        self.budget.report_soon()
        self.budget.poll()
