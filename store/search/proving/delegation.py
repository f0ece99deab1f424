"""Proof search for a game with loops whose probes count no plies, and so can show draws too.

The prober is asked about the root itself, and only the top of its proof is stored. If that takes
long, the largest finished parts are stored on the way, and a later run tells them to its prober.
Where neither player can force an end, evidence says so of the root's children.
"""

import numpy as np

from ...evidence import NO_END, UNCOUNTED, Evidence, Source
from ...graph.graph import NO_NODE
from ...rules.prober import Question
from ...values import Array, Id, Ids, distinct, seen_by_parent
from ..job import Job
from . import writing
from .claims import CLAIM, Goal
from .deriving import derive

MAX_PROBES = 200
UNSAVED_SHARE = 0.25
"""Of the work so far, which is what a kill can lose. Parts of that share of it again are stored."""
MAX_LEARNT = 20_000


def decide(job: Job, root: Id, max_nodes: int | None) -> None:
    job.settle()
    if job.graph.node(root).solved and job.graph.node(root).choice != NO_NODE:
        return
    if not job.graph.node(root).terminal:
        deciding = Delegation(job, root, max_nodes)
        while not job.graph.node(root).solved:
            job.allow()
            deciding.step()
            job.settle()
        if (node := job.graph.node(root)).choice == NO_NODE and node.low < node.high:
            deciding.name_move()


class Delegation:
    def __init__(self, job: Job, root: Id, max_nodes: int | None) -> None:
        self._job, self._root, self._prober = job, root, job.workers.prober
        self._prober.use_threads(job.budget.limits.workers)
        self._least = max_nodes or self._prober.max_nodes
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
            self._ask(max(asked))  # a proof of the most settles all the rest
        elif root.final:
            writing.write_claims(self._job, _claims([(self._root, low, True)]))
            if not graph.node(self._root).solved:  # its move led back to it
                graph.retract(np.array([self._root]))
                self._endless.update(range(-graph.extreme, graph.extreme + 1))
        else:
            self._grow()

    def _ask(self, threshold: int) -> None:
        job, graph = self._job, self._job.graph
        grown = min(int(UNSAVED_SHARE * self._spent), MAX_PROBES * self._least)
        max_nodes, slots = max(self._least, grown), graph.load(self._root)
        found, [nodes], _ = job.probe_here(
            graph.states(slots), Question.at_least(threshold), max_nodes
        )
        self._spent += int(nodes)
        low, high = int(found.low[0]), int(found.high[0])
        if nodes >= max_nodes and low < threshold <= high:
            self._save(Goal(self._root, threshold), int(UNSAVED_SHARE * max_nodes))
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
            states, thresholds = graph.states(fan.children[open_]), thresholds[open_]
            hard = self._prober.effort(states, thresholds) > worth
            goals = map(Goal, children.id[open_][hard].tolist(), thresholds[hard].tolist())
            for goal, state in zip(goals, states[hard], strict=True):
                if goal not in seen:
                    seen.add(goal)
                    found = job.probe_here(
                        state[None], Question.at_least(goal.threshold), 0
                    ).evidence
                    low, high = int(found.low[0]), int(found.high[0])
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
                self._prober.learn(graph.states(slots[known]), nodes.low[known], nodes.high[known])
                ids += (new := sorted(set(nodes.id.tolist()) - seen))
                seen.update(new)

    def _grow(self) -> None:
        job = self._job
        job.expand(job.graph.load(self._root))
        self._finish(job.graph.frontier(self._root, None))
        job.find_reach()

    def name_move(self) -> None:
        """For a root whose bounds are apart, and final by evidence."""
        job, graph = self._job, self._job.graph
        job.expand(slots := graph.load(self._root))
        children = graph.nodes(graph.edges(slots).children)
        self._finish(distinct(children.id[~children.final]))
        job.settle()
        fan = graph.edges(slots := graph.load(self._root))
        children = graph.nodes(fan.children)
        _, high = seen_by_parent(children.low, children.high, fan.same_player)
        if graph.node(self._root).holding:
            graph.choose(slots, children.id[[high.argmax()]])
        else:
            derive(job, np.array([self._root]))

    def _finish(self, ids: Ids) -> None:
        """Store all that can be forced from some nodes, and that no more can."""
        job, graph = self._job, self._job.graph
        for slots in graph.waves(ids):
            nodes, states = graph.nodes(slots), graph.states(slots)
            low, high = nodes.low.copy(), nodes.high.copy()
            for threshold in sorted(range(1 - graph.extreme, graph.extreme + 1), key=abs):
                rows = np.flatnonzero((low < threshold) & (threshold <= high))
                found = job.probe_here(states[rows], Question.at_least(threshold), None).evidence
                low[rows] = np.maximum(low[rows], found.low)
                high[rows] = np.minimum(high[rows], found.high)
            # That the opponent wins is never evidence: see `writing`.
            endless = (low < high) & (high >= 0)
            told, highs = endless | (low > nodes.low), np.where(endless, high, graph.extreme)
            found = Evidence(Source.PROBE, low, highs, plies=np.where(endless, NO_END, UNCOUNTED))
            graph.tighten(slots[told], found[told])
            job.expand(slots[(low < high) & ~endless])
            fallen = ~endless & (high < nodes.high)
            denied = zip(nodes.id[fallen].tolist(), high[fallen].tolist(), strict=True)
            writing.write_claims(job, _claims([(node, most + 1, False) for node, most in denied]))
            derive(job, nodes.id)
            job.allow()


def _claims(rows: list[tuple[Id, int, bool]]) -> Array:
    return np.array([(*row, 0) for row in rows], CLAIM)
