"""Probes for forced wins near the root of a game with loops, beside the search by proof numbers.

They go ever deeper, since the table lasts. But they can never show a draw by endless play, so they
get little of the caller's own time, and less of other workers' the longer they find nothing.
"""

from collections.abc import Iterator
from itertools import count
from time import perf_counter
from typing import NamedTuple

from ...evidence import UNCOUNTED
from ...parallel.task import Task
from ...rules.prober import Probed, Question
from ...values import Array, Id
from ..job import Job
from . import writing
from .goal import Goal

FIRST_EXPANSIONS = 500
"""A proof this small is better stored than probed."""
OWN_SHARE = 0.12
SPARE_SHARE, SPARE_SECONDS = 0.3, 8.0
"""Spare workers probe all the time for so long after a success, and then for this share of it."""


class Started(NamedTuple):
    probe: Task[Probed]
    max_nodes: int
    at: float


class ForcedWins:
    def __init__(self, job: Job, root: Id, max_nodes: int | None) -> None:
        self._job, self._root, self._max_nodes = job, root, max_nodes
        kernels = job.rules.kernels
        self._keen = kernels is not None and kernels.forcing is not None
        """A game that knows its forcing moves gets one whole probe before all else."""
        self._first = job.budget.expanded + (0 if max_nodes or self._keen else FIRST_EXPANSIONS)
        self._probes: dict[Goal, Started] = {}
        self._turns: dict[Goal, int] = {}
        """When each was last tried."""
        self._hopeless: set[Goal] = set()
        self._clock = count(1)
        self._since, self._spent, self._nodes, self._seconds = perf_counter(), 0.0, 0, 0.0

    def close(self) -> None:
        for started in self._probes.values():
            started.probe.cancel()

    def step(self) -> bool:
        """Attend to the probes without waiting for any, and say whether the graph has changed."""
        job = self._job
        if job.budget.expanded < self._first:
            return False
        if self._keen:
            self._keen, max_nodes = False, self._max_nodes or job.workers.prober.max_nodes
            return any(
                self._absorb(goal, job.probe_here(*self._asked(goal), max_nodes), max_nodes)
                for goal in self._goals(1)
            )
        for goal, (probe, max_nodes, at) in self._probes.items():
            if probe.done():
                del self._probes[goal]
                self._spent += (perf_counter() - at) / max(1, job.workers.pool.spare)
                probed = probe.result()
                job.budget.probed += int(probed.nodes[0])
                return self._absorb(goal, probed, max_nodes)
        spare, elapsed = job.workers.pool.spare, perf_counter() - self._since
        if spare and self._spent < SPARE_SECONDS + SPARE_SHARE * elapsed:
            self._start(spare)
        elif not spare and not self._probes and self._spent < OWN_SHARE * elapsed:
            return self._probe_here(OWN_SHARE * elapsed)
        return False

    def _start(self, spare: int) -> None:
        if len(self._probes) < spare:
            job, max_nodes = self._job, self._max_nodes or self._job.workers.max_nodes
            for goal in self._goals(spare)[: spare - len(self._probes)]:
                probe = job.workers.probe(*self._asked(goal), max_nodes)
                self._probes[goal] = Started(probe, max_nodes, perf_counter())

    def _probe_here(self, seconds: float) -> bool:
        """For at most about so long, as far as the speed of those before can tell."""
        if not (goals := self._goals(1)):
            return False
        prober, began = self._job.workers.prober, perf_counter()
        affordable = int(self._nodes * seconds / 2 / self._seconds) if self._nodes else 0
        max_nodes = self._max_nodes or min(max(affordable, prober.quick_nodes), prober.max_nodes)
        probed = self._job.probe_here(*self._asked(goals[0]), max_nodes)
        self._nodes += int(probed.nodes[0])
        self._seconds += (took := perf_counter() - began)
        self._spent += took
        return self._absorb(goals[0], probed, max_nodes)

    def _asked(self, goal: Goal) -> tuple[Array, Question]:
        self._turns[goal] = next(self._clock)
        graph = self._job.graph
        return graph.states(graph.load(goal.node)), Question.at_least(goal.threshold)

    def _goals(self, spare: int) -> list[Goal]:
        """Those that have waited longest come first. Many workers take the root's children too."""
        graph, nodes = self._job.graph, [self._root]
        if spare > 2:
            nodes += graph.nodes(graph.edges(graph.load(self._root)).children).id[:spare].tolist()
        goals = {goal for node in nodes for goal in self._wins(node)}
        return sorted(goals - self._hopeless - self._probes.keys(), key=self._turn)

    def _turn(self, goal: Goal) -> tuple[int, int, int]:
        return self._turns.get(goal, 0), goal.node != self._root, -goal.threshold

    def _wins(self, node: Id) -> Iterator[Goal]:
        """The next win that each player may yet be able to force."""
        found = self._job.graph.node(node)
        ceiling, floor = map(int, found.reach)
        if ceiling > (won := max(0, int(found.low))):
            yield Goal(node, won + 1)
        if floor < (lost := min(0, int(found.high))):
            yield Goal(node, lost)

    def _absorb(self, goal: Goal, probed: Probed, max_nodes: int) -> bool:
        found, node = probed.evidence, self._job.graph.node(goal.node)
        if found.plies[0] == UNCOUNTED:
            if probed.nodes[0] < max_nodes:
                self._hopeless.add(goal)
            return False
        if found.low[0] <= node.low and found.high[0] >= node.high:
            return False
        writing.write_win(self._job, goal.node, goal.threshold, int(found.plies[0]))
        self._since, self._spent = perf_counter(), 0.0
        return True
