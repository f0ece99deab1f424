"""Probes for forced wins near the root of a game with loops, beside the search by proof numbers.

They go ever deeper, since the table lasts. But they can never show a draw by endless play, so once
they have looked far and found nothing, they get little time.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from ...evidence import UNCOUNTED
from ...parallel.task import Task
from ...rules.prober import Probed, Question
from ...values import Array, Id
from ..budget import Standing
from ..job import Job
from ..probes.null_window import NEVER
from . import writing
from .goal import Goal

FIRST_EXPANSIONS = 500
"""A proof this small is better stored than probed."""
FIRST_PLIES, FAR_PLIES = 9, 32
OWN_SHARE, MOST_OWN_SHARE, SECONDS_TO_MOST = 0.12, 0.6, 20.0
"""Of the caller's time. It grows, until the probes have looked far."""
SPARE_SHARE = 0.3
"""Of spare workers' time, once they have."""
MOST_LENGTHENED = 16
"""A worker is idle from the end of a probe until the caller's step ends, so probes get longer."""
LAGGING_WEIGHT = 4
"""A player's wins are the harder to rule out if there is one, so that player gets more nodes."""


@dataclass
class Horizon:
    """How far a goal's win has been looked for."""

    within: int = FIRST_PLIES
    refuted: int = 0
    """It takes more plies than this."""
    nodes: int = 0


class Started(NamedTuple):
    probe: Task[Probed]
    at: float


class ForcedWins:
    def __init__(self, job: Job, root: Id, max_nodes: int | None) -> None:
        self._job, self._root, self._max_nodes = job, root, max_nodes
        kernels = job.rules.kernels
        self._keen = kernels is not None and kernels.forcing is not None
        """A game that knows its forcing moves gets one whole probe before all else."""
        self._first = job.budget.expanded + (0 if max_nodes or self._keen else FIRST_EXPANSIONS)
        self._probes: dict[Goal, Started] = {}
        self._horizons = defaultdict[Goal, Horizon](Horizon)
        self._refuted = 0
        """No win that is open at the root takes so few plies."""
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
                self._absorb(goal, job.probe_here(*self._asked(goal, UNCOUNTED), max_nodes))
                for goal in self._goals(1)
            )
        for goal, (probe, at) in self._probes.items():
            if probe.done():
                del self._probes[goal]
                self._spent += (perf_counter() - at) / max(1, job.workers.pool.spare)
                job.budget.probed += int(probe.result().nodes[0])
                return self._absorb(goal, probe.result())
        spare, elapsed = job.workers.pool.spare, perf_counter() - self._since
        near = self._refuted < FAR_PLIES
        if spare and (near or self._spent < SPARE_SHARE * elapsed):
            self._start(spare)
        elif not spare and not self._probes:
            share = max(OWN_SHARE, near * MOST_OWN_SHARE * min(elapsed / SECONDS_TO_MOST, 1))
            return self._probe_within(share)
        return False

    def _start(self, spare: int) -> None:
        if len(self._probes) < spare:
            workers = self._job.workers
            for goal in self._goals(spare)[: spare - len(self._probes)]:
                horizon, usual = self._horizons[goal], workers.max_nodes
                longer = min(max(usual, horizon.nodes), MOST_LENGTHENED * usual)
                probe = workers.probe(*self._asked(goal, horizon.within), self._max_nodes or longer)
                self._probes[goal] = Started(probe, perf_counter())

    def _probe_within(self, share: float) -> bool:
        """On this thread, for as long as a share of its time allows at the speed so far."""
        seconds = share * (perf_counter() - self._since)
        if self._spent >= seconds or not (goals := self._goals(1)):
            return False
        prober, began, goal = self._job.workers.prober, perf_counter(), goals[0]
        affordable = int(self._nodes * seconds / 2 / self._seconds) if self._nodes else 0
        max_nodes = self._max_nodes or min(max(affordable, prober.quick_nodes), prober.max_nodes)
        probed = self._probe(*self._asked(goal, self._horizons[goal].within), max_nodes)
        self._nodes += int(probed.nodes[0])
        self._seconds += (took := perf_counter() - began)
        self._spent += took
        return self._absorb(goal, probed)

    def _probe(self, states: Array, question: Question, max_nodes: int | None) -> Probed:
        return self._job.probe_here(states, question, max_nodes)

    def _write(self, goal: Goal, plies: int) -> None:
        writing.write_win(self._job, goal.node, goal.threshold, plies)

    def _say(self, note: str | None) -> None:
        self._job.budget.standing = Standing(note)

    def _asked(self, goal: Goal, within: int) -> tuple[Array, Question]:
        graph = self._job.graph
        return graph.states(graph.load(goal.node)), Question.at_least(goal.threshold, within)

    def _goals(self, spare: int) -> list[Goal]:
        """Those that have had the least come first. Many workers take the root's children too."""
        graph, nodes = self._job.graph, [self._root]
        if spare > 2:
            nodes += graph.nodes(graph.edges(graph.load(self._root)).children).id[:spare].tolist()
        horizons = {goal: self._horizons[goal] for node in nodes for goal in self._wins(node)}
        hopeful = {goal: found for goal, found in horizons.items() if found.within < NEVER // 2}
        least = min((found.refuted for found in hopeful.values()), default=0)

        def turn(goal: Goal) -> tuple[float, bool, int]:
            weight = LAGGING_WEIGHT if hopeful[goal].refuted == least else 1
            return hopeful[goal].nodes / weight, goal.node != self._root, -goal.threshold

        return sorted(hopeful.keys() - self._probes.keys(), key=turn)

    def _wins(self, node: Id) -> Iterator[Goal]:
        """The next win that each player may yet be able to force."""
        found = self._job.graph.node(node)
        ceiling, floor = map(int, found.reach)
        if ceiling > (won := max(0, int(found.low))):
            yield Goal(node, won + 1)
        if floor < (lost := min(0, int(found.high))):
            yield Goal(node, lost)

    def _absorb(self, goal: Goal, probed: Probed) -> bool:
        found, node, horizon = (
            probed.evidence,
            self._job.graph.node(goal.node),
            self._horizons[goal],
        )
        horizon.nodes += int(probed.nodes[0])
        if found.plies[0] == UNCOUNTED:
            if probed.least is not None and (least := int(probed.least[0])):
                horizon.refuted, horizon.within = least - 1, max(least, horizon.within + 1)
                self._tell()
            return False
        if found.low[0] <= node.low and found.high[0] >= node.high:
            return False
        self._write(goal, int(found.plies[0]))
        self._since, self._spent = perf_counter(), 0.0
        self._tell()
        return True

    def _tell(self) -> None:
        refuted = (self._horizons[goal].refuted for goal in self._wins(self._root))
        self._refuted, root = min(refuted, default=NEVER), self._job.graph.node(self._root)
        if self._root == self._job.root:
            greater = "greater " * bool(root.low > 0 or root.high < 0)
            note = f"no {greater}win is forced within {self._refuted} plies"
            self._say(note if 0 < self._refuted < NEVER // 2 else None)
