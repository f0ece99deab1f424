"""Proof search for a game that has a solver of its own.

The solver is asked about the root itself, and only the top of its proof is stored. If that takes
long, the largest finished parts are stored on the way, and a later run tells them to its solver.
Where neither player can force an end, the graph grows until the pass for finality shows that.
"""

import numpy as np

from ...evidence import Evidence, Source
from ...values import Array, Id
from ..job import Job
from ..probes.own import OwnProber
from ..probes.prober import Question, next_threshold
from . import writing
from .claims import CLAIM, Goal

MAX_ALLOWANCES = 200
UNSAVED_SHARE = 0.25
"""Of the work so far, which is what a kill can lose. Parts of that share of it again are stored."""
MAX_LEARNT = 20_000


class ByDeciding:
    def __init__(self, job: Job, root: Id, allowance: int | None) -> None:
        prober = job.workers.prober
        assert isinstance(prober, OwnProber)
        self._job, self._root, self._solver = job, root, prober.solver
        self._least = allowance or prober.allowance
        self._spent = 0
        self._endless: set[int] = set()
        """The thresholds at which probes settle nothing."""
        self._learn()

    def step(self) -> None:
        graph = self._job.graph
        root = graph.node(self._root)
        low, high = int(root.low), int(root.high)
        asked = [t for t in range(low + 1, high + 1) if t not in self._endless]
        if asked:
            self._ask(min(asked, key=lambda t: abs(t - next_threshold(low, high))))
        elif root.final:
            writing.write_claims(self._job, _claims([(self._root, low, True)]))
            if not graph.node(self._root).solved:  # its move led back to it
                graph.retract(np.array([self._root]))
                self._endless.update(range(-graph.extreme, graph.extreme + 1))
        else:
            self._grow()

    def _ask(self, threshold: int) -> None:
        job, graph = self._job, self._job.graph
        grown = min(int(UNSAVED_SHARE * self._spent), MAX_ALLOWANCES * self._least)
        allowance, slots = max(self._least, grown), graph.load(self._root)
        found, [nodes] = job.glance(graph.states(slots), Question.at_least(threshold), allowance)
        self._spent += int(nodes)
        low, high = int(found.low[0]), int(found.high[0])
        if nodes >= allowance and low < threshold <= high:
            self._save(Goal(self._root, threshold), int(UNSAVED_SHARE * allowance))
        else:
            self._endless.add(threshold)
            writing.write_claims(job, _claims(self._news(self._root, low, high)))

    def _news(self, node: Id, low: int, high: int) -> list[tuple[Id, int, bool]]:
        known = self._job.graph.node(node)
        return [(node, low, True)] * bool(low > known.low) + [(node, high + 1, False)] * bool(
            high < known.high
        )

    def _save(self, start: Goal, worth: int) -> None:
        """Store the way to each finished part that took at least so many nodes."""
        job, graph, todo, seen, news = self._job, self._job.graph, [start], {start}, []
        while todo:
            node, threshold = todo.pop()
            job.allow()
            job.expand(slots := graph.load(node))
            fan = graph.edges(slots)
            children = graph.nodes(fan.children)
            thresholds = np.where(fan.same_player, threshold, 1 - threshold)
            open_ = (children.low < thresholds) & (thresholds <= children.high)
            goals = map(Goal, children.id[open_].tolist(), thresholds[open_].tolist())
            for goal, state in zip(goals, graph.states(fan.children[open_]), strict=True):
                if goal not in seen and self._solver.effort(state, goal.threshold) > worth:
                    seen.add(goal)
                    low, high, *_ = self._solver.decide(state, goal.threshold, 0, np.zeros(1, "u1"))
                    if low < goal.threshold <= high:
                        todo.append(goal)
                    else:
                        news += self._news(goal.node, low, high)
        writing.write_claims(job, _claims(news))

    def _learn(self) -> None:
        graph, seen, ids = self._job.graph, {self._root}, [self._root]
        while ids and len(seen) < MAX_LEARNT:
            self._job.budget.check()
            graph.make_room()
            slots, ids = graph.load(np.array(ids[: graph.wave])), ids[graph.wave :]
            parents = graph.nodes(slots)
            if len(slots := slots[parents.expanded & ~parents.final]):
                slots = graph.edges(slots).children
                nodes = graph.nodes(slots)
                known = ~nodes.terminal & (nodes.high - nodes.low < 2 * graph.extreme)
                bounds = nodes.low[known].tolist(), nodes.high[known].tolist()
                for state, low, high in zip(graph.states(slots[known]), *bounds, strict=True):
                    self._solver.learn(state, low, high)
                ids += (new := sorted(set(nodes.id.tolist()) - seen))
                seen.update(new)

    def _grow(self) -> None:
        """Settle or expand every leaf that can still change the root."""
        job, graph = self._job, self._job.graph
        for slots in graph.waves(graph.frontier(self._root, None)):
            nodes, states = graph.nodes(slots), graph.states(slots)
            low, high = nodes.low.copy(), nodes.high.copy()
            for threshold in sorted(range(1 - graph.extreme, graph.extreme + 1), key=abs):
                rows = np.flatnonzero((low < threshold) & (threshold <= high))
                found = job.glance(states[rows], Question.at_least(threshold), self._least).evidence
                low[rows] = np.maximum(low[rows], found.low)
                high[rows] = np.minimum(high[rows], found.high)
            risen, fallen = low > nodes.low, high < nodes.high
            highs = np.full(risen.sum(), graph.extreme)
            graph.tighten(slots[risen], Evidence(Source.PROBE, low[risen], highs))
            job.expand(slots[(low < high) | ~risen])
            denied = zip(nodes.id[fallen].tolist(), high[fallen].tolist(), strict=True)
            writing.write_claims(job, _claims([(node, most + 1, False) for node, most in denied]))
            job.allow()
        job.find_reach()


def _claims(rows: list[tuple[Id, int, bool]]) -> Array:
    return np.array([(*row, 0) for row in rows], CLAIM)
