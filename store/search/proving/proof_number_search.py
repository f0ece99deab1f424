"""Rounds of proof-number search over the stored graph.

It takes turns at two questions: can the root's `low` rise, and can its `high` fall? A round counts
the numbers of the whole open graph, so it expands a share of that graph to pay for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...values import Id, Ids, seen_by_parent
from ..job import Job
from . import numbers
from .numbers import ATTACKER, DEFENDER, HOPELESS, Round
from .trusting import unsettled

LEAVES_SHARE = 0.02
MIN_LEAVES = 4
FAIR_TURN = 7
"""In every so many rounds the oldest leaf is expanded too, so that none waits for ever."""

# Finality is worked out once the expansions since the last pass are this share of its size.
PASS_SHARE = 1.0
PASS_SHARE_IF_HOPELESS = 0.1
MIN_PASS = 32

ROOM_NEEDED = 0.7
"""The open graph must fit in this share of the working set, to leave room to grow."""


class ProofNumberSearch:
    def __init__(self, job: Job, root: Id) -> None:
        self.job, self.graph, self.root = job, job.graph, root
        self._rounds = self._turns = 0
        self._era: object = None
        self._vertices = np.zeros(0, numbers.VERTEX)
        self._estimates = np.zeros(0, np.float32)
        self._estimated = 0
        self._pass_size = MIN_PASS
        self._since_pass = 0
        self.fits = True
        self._stuck = False

    def step(self, *, only_if_it_fits: bool = False) -> None:
        self._turns += 1
        questions = self._questions()
        leaves, quota, hopeless = self._choose(
            *questions[self._turns % len(questions)], only_if_it_fits
        )
        if only_if_it_fits and not self.fits:
            return
        if len(leaves):
            self._stuck = False
            self._expand(leaves, quota)
        elif self._stuck:
            raise self.graph.damage("an open node has no open moves. Run `negastore verify`")
        share = PASS_SHARE_IF_HOPELESS if hopeless else PASS_SHARE
        due = self.job.rules.identity.loops and self._since_pass >= share * self._pass_size
        if due or len(leaves) == 0:
            self._pass_size, self._since_pass = max(MIN_PASS, self.job.find_reach()), 0
            self._stuck = len(leaves) == 0 and self._questions() == questions

    def _questions(self) -> list[tuple[int, int]]:
        """The root's role and the threshold, for each question that is still open."""
        root = self.graph.node(self.root)
        low, high, (ceiling, floor) = int(root.low), int(root.high), root.reach
        if low == high:  # only a best move is still wanted
            return [(ATTACKER, low)]
        questions = []
        if low < ceiling:
            questions.append((ATTACKER, low + 1))
        if floor < high:
            questions.append((DEFENDER, 1 - high))
        return questions

    def _choose(self, role: int, threshold: int, optional: bool) -> tuple[Ids, int, bool]:
        """Leaves, the expansions that would pay for this round, and whether loops block it."""
        graph = self.graph
        budget = self.job.budget
        # Loading must leave a run that is short of time some of it to expand nodes in.
        hurry = budget.remaining / 2

        def hurried() -> bool:
            return budget.remaining < hurry

        counted = self._count(role, threshold, hurried) if self.fits else None
        if counted is None and not hurried():
            graph.make_room(surely=True)
            counted = self._count(role, threshold, hurried)
            self.fits = not graph.crowded and graph.fullness < ROOM_NEEDED
            if optional and not self.fits:
                return graph.nodes(graph.load(self.root)).id, 0, False
            phase = None if self.fits else "short of memory"
            budget.doing(phase, "short of memory, so searching breadth first")
        if counted is None or not self.fits:
            return self._oldest_leaves(hurried), 0, False
        current, work, oldest = counted
        leaves = np.empty(max(MIN_LEAVES, quota := int(work * LEAVES_SHARE)), np.int64)
        chosen: Any = leaves[: numbers.choose_leaves(graph.view(), current, leaves)]
        if self._turns % FAIR_TURN == 0 and len(chosen):
            chosen = np.append(chosen, oldest)
        hopeless = current.vertices["proof"][current.root] >= HOPELESS / 2
        return graph.nodes(chosen).id, quota, bool(hopeless)

    def _count(
        self, role: int, threshold: int, hurried: Callable[[], bool]
    ) -> tuple[Round, int, int] | None:
        """Load the open graph and count its numbers. None if memory or time is short."""
        graph = self.graph
        while not graph.crowded:
            root = 2 * int(graph.load(self.root)[0]) + role
            count = self._follow_slots()
            self._rounds += 1
            current = Round(self._rounds, root, threshold, self._vertices, self._estimates)
            stack, unlinked = np.empty((2 * count, 2), np.int32), np.empty(2 * count, "i8")
            work, missing, oldest = numbers.count_numbers(graph.view(), current, stack, unlinked)
            if not missing:
                return current, work, oldest
            for start in range(0, missing, wave := graph.wave):
                self.job.budget.check()
                if hurried():
                    return None
                if not graph.crowded:
                    graph.load_edges(unlinked[start : min(start + wave, missing)])
        return None

    def _follow_slots(self) -> int:
        """Keep the arrays by slot long enough, with estimates for new leaves. Says how long."""
        graph = self.graph
        era, count = graph.loaded
        if era is not self._era:
            self._era, self._estimated, self._estimates = era, 0, np.zeros(0, np.float32)
        if len(self._estimates) < count:
            known = self._estimates[: self._estimated]
            self._estimates = np.zeros(2 * count, np.float32)
            self._estimates[: len(known)] = known
            self._vertices = np.zeros(4 * count, numbers.VERTEX)
        if len(new := graph.leaves(np.arange(self._estimated, count, dtype="i8"))):
            visits, means = graph.statistics.visits(new)
            guesses = self.job.rules.estimates(graph.states(new))
            self._estimates[new] = np.where(visits > 0, means, guesses)
        self._estimated = count
        return count

    def _oldest_leaves(self, hurried: Callable[[], bool]) -> Ids:
        """The slower way for an open graph that outgrows memory: breadth first, in large rounds."""
        graph, target = self.graph, self.root
        if (root := graph.node(target)).final:  # only a best move is still wanted
            fan = graph.edges(graph.load(target))
            children = graph.nodes(fan.children)
            _, high = seen_by_parent(children.low, children.high, fan.same_player)
            target = Id(int(children.id[high >= root.low][0]))
        most = min(len(graph) // 16, self.job.budget.limits.memory // 256)
        return graph.frontier(target, max(graph.wave, most), hurried)

    def _expand(self, ids: Ids, quota: int) -> None:
        """Expand leaves. If they are too few to pay for the round, go on to their children."""
        graph, job = self.graph, self.job
        while len(ids):
            count = job.allow(graph.wave)
            slots, ids = graph.load(ids[:count]), ids[count:]
            done = job.expand(slots := unsettled(job, slots, self.root))
            self._since_pass += done
            quota -= done
            if quota > len(ids):
                children = graph.edges(slots[~graph.nodes(slots).final]).children
                ids = np.append(ids, graph.nodes(graph.leaves(children)).id)[:quota]
            job.settle()
            if len(ids) and graph.node(self.root).solved:
                return
