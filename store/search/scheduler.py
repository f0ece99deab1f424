"""Keeps the workers probing the leaves of a search whose top is stored.

A *goal* is a question about a node. A leaf is probed for its goal. If that runs out of nodes, the
leaf is expanded, and the goal passes down to its children. What a goal asks is the `Tree`'s affair.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from ..parallel.task import Task
from ..values import Array
from .job import Job
from .probes import Probed, Question

# What it is likely to waste if a node's next move is tried before the one before it has ended.
RISK_IF_ALL_ARE_NEEDED = 1
RISK_IF_ONE_MAY_DO = 16
SECONDS_TO_LENGTHEN, MOST_LENGTHENED = 30, 4

Goal = TypeVar("Goal", bound=tuple[Hashable, int])
"""What is asked about, and a number. Each such subject has at most one probe at a time."""


class Subgoals(NamedTuple, Generic[Goal]):
    goals: list[Goal]
    """Those that are open, best first."""
    needs_all: bool
    """Whether all of them are likely to be needed."""
    stale: bool = False
    """Whether something was learnt on the way, so that the goals above may have changed."""


class Tree(Protocol[Goal]):
    def subgoals(self, goal: Goal, expects_all: bool | None, /) -> Subgoals[Goal] | None:
        """None for a leaf. `expects_all` is the guess from its parent, as in "cut" and "all"."""

    def asked(self, goal: Goal, max_nodes: int, /) -> tuple[Array, Question, int]:
        """The probe of a leaf, given the usual nodes for one."""

    def obsolete(self, paths: Collection[tuple[Goal, ...]], /) -> list[tuple[Goal, ...]]:
        """Those paths from the top to a leaf on which some goal is settled or dropped."""

    def record(self, goal: Goal, probed: Probed, /) -> bool:
        """Store what a probe found, and say whether its goal is still open."""

    def expand(self, goal: Goal, /) -> None: ...


class Scheduler(Generic[Goal]):
    def __init__(self, job: Job, tree: Tree[Goal], max_nodes: int | None) -> None:
        """`max_nodes` is a probe's nodes, or None for the workers' own choice."""
        self._job, self._tree, self._max_nodes = job, tree, max_nodes
        self._probes: dict[tuple[Goal, ...], Task[Probed]] = {}
        self.costs: Counter[Goal] | None = None
        """If it is given one: the nodes that have been probed for each goal, and below it."""

    @property
    def paths(self) -> Collection[tuple[Goal, ...]]:
        """Those that are being probed."""
        return self._probes.keys()

    @property
    def max_nodes(self) -> int:
        """A long run takes longer probes, and so stores fewer nodes and waits less between them."""
        longer = min(1 + self._job.budget.seconds // SECONDS_TO_LENGTHEN, MOST_LENGTHENED)
        workers = self._job.workers
        return self._max_nodes or max(workers.max_nodes, int(longer) * workers.prober.max_nodes)

    def close(self) -> None:
        for probe in self._probes.values():
            probe.cancel()

    def absorb(self) -> bool:
        """Take one result, if any is in. All come before `feed`, so that one walk feeds many."""
        path = next((path for path, probe in self._probes.items() if probe.done()), None)
        if path is None:
            return False
        if not (probe := self._probes.pop(path)).cancelled():
            self._job.budget.probed += (nodes := int(probe.result().nodes.sum()))
            if self.costs is not None:
                self.costs.update(dict.fromkeys(path, nodes))
            if self._tree.record(path[-1], probe.result()) and not probe.stop[0]:
                self._tree.expand(path[-1])
            else:
                self._job.did(1)
        return True

    def feed(self, goals: Sequence[Goal]) -> bool:
        """Probe towards some goals, and wait a moment. False if they have no leaf that is open."""
        workers = self._job.workers
        for path in self._tree.obsolete(self._probes):
            self._probes[path].cancel()
        paths, busy = self._leaves(goals), {path[-1][0] for path in self._probes}
        while len(self._probes) < workers.pool.width and (leaf := next(paths, None)) is not None:
            if not leaf:
                return True
            if leaf[-1][0] not in busy:
                busy.add(leaf[-1][0])
                asked = self._tree.asked(leaf[-1], self.max_nodes)
                self._probes[leaf] = workers.probe(*asked)
        workers.pool.wait(self._probes.values())
        return bool(self._probes)

    def probe_here(self, states: Array, question: Question, nodes: int) -> Probed:
        """A probe that is too short to be worth a worker."""
        return self._job.probe_here(states, question, min(nodes, self._max_nodes or nodes))

    def _leaves(self, goals: Sequence[Goal]) -> Iterator[tuple[Goal, ...]]:
        """Paths to leaves: first the one that is needed, then the least risky. Empty if stale."""
        heap: list[tuple[int, tuple[int, ...], bool | None, tuple[Goal, ...]]] = [
            (rank * RISK_IF_ALL_ARE_NEEDED, (rank,), None, (goal,))
            for rank, goal in enumerate(goals)
        ]
        seen: set[Goal] = set()
        while heap:
            risk, order, expects_all, path = heapq.heappop(heap)
            if path[-1] in seen:
                continue
            seen.add(path[-1])
            if (below := self._tree.subgoals(path[-1], expects_all)) is None or below.stale:
                yield () if below else path
                continue
            step = RISK_IF_ALL_ARE_NEEDED if below.needs_all else RISK_IF_ONE_MAY_DO
            for rank, goal in enumerate(below.goals[: 2 * self._job.workers.pool.width]):
                entry = risk + rank * step, (*order, rank), not below.needs_all, (*path, goal)
                heapq.heappush(heap, entry)
