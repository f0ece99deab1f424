"""Proof search for a game with loops whose probes count no plies, and so can show draws too.

The prober is asked about the root itself, and only the top of its proof is stored. If that takes
long, the largest finished parts are stored on the way, and a later run tells them to its prober.
Where neither player can force an end, evidence says so of the root's children.
"""

import numpy as np

from ...evidence import NO_END, UNCOUNTED, Evidence, Source
from ...graph.graph import NO_NODE
from ...proof.claims import claims_on, wins_on
from ...proof.guides import Stored
from ...proof.walk import Moves, walk
from ...rules.prober import Question
from ...values import Array, Id, Ids, distinct, seen_by_parent
from ..job import Job
from ..walking import Growing, size
from . import writing
from .best_moves import derive

MAX_PROBES = 200
UNSAVED_SHARE = 0.25
"""Of the work so far, which is what a kill can lose. Parts of that share of it again are stored."""
MAX_LEARNT = 20_000


def solve_by_probes(job: Job, root: Id, max_nodes: int | None) -> None:
    job.settle()
    if job.graph.node(root).solved and job.graph.node(root).choice != NO_NODE:
        return
    if not job.graph.node(root).terminal:
        probes = RootProbes(job, root, max_nodes)
        while not job.graph.node(root).solved:
            job.allow()
            probes.step()
            job.settle()
        if (node := job.graph.node(root)).choice == NO_NODE and node.low < node.high:
            probes.name_move()


class RootProbes:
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
            writing.write(self._job, claims_on(self._root, low, True))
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
            self._save(threshold, int(UNSAVED_SHARE * max_nodes))
        else:
            self._endless.add(threshold)
            writing.write(job, self._news(np.array([self._root], "i8"), found))

    def _news(self, ids: Ids, found: Evidence) -> Array:
        """What evidence on some nodes claims beyond their bounds."""
        nodes = self._job.graph.nodes(self._job.graph.load(ids))
        lows, highs = claims_on(ids, found.low, True), claims_on(ids, found.high + 1, False)
        return np.concatenate([lows[found.low > nodes.low], highs[found.high < nodes.high]])

    def _save(self, threshold: int, worth: int) -> None:
        """Store the way to each finished part that took at least so many nodes."""
        job, graph, news = self._job, self._job.graph, []

        def choose(_: Array, moves: Moves, below: Array) -> Array:
            children, asked = graph.nodes(graph.load(moves.nodes)), below["threshold"]
            needed: Array = (children.low < asked) & (asked <= children.high)
            needed[needed] = self._prober.effort(moves.states[needed], asked[needed]) > worth
            return needed

        def unfinished(claims: Array) -> Array:
            states, asked = graph.states(graph.load(claims["node"])), claims["threshold"]
            found = job.probe_here(states, Question.at_least(asked), 0).evidence
            news.append(self._news(claims["node"], found))
            left: Array = claims[(found.low < asked) & (asked <= found.high)]
            return left

        for _ in walk(claims_on(self._root, threshold, True), Growing(job), choose, unfinished):
            pass
        writing.write(job, np.concatenate(news))

    def _learn(self) -> None:
        """Tell the prober of the stored bounds below the root."""
        job, graph = self._job, self._job.graph

        def choose(claims: Array, moves: Moves, _: Array) -> Array:
            nodes = graph.nodes(graph.load(moves.nodes))
            known = ~nodes.terminal & (nodes.high - nodes.low < 2 * graph.extreme)
            self._prober.learn(moves.states[known], nodes.low[known], nodes.high[known])
            needed: Array = nodes.expanded & ~nodes.final
            return needed

        if not graph.node(self._root).final:
            guide = Stored(graph, job.budget.check)
            size(job, walk(wins_on(self._root, True), guide, choose), MAX_LEARNT)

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
            writing.write(job, claims_on(nodes.id, high + 1, False)[fallen])
            derive(job, nodes.id)
            job.allow()
