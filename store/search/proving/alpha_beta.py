"""Alpha-beta whose top is stored, and whose leaves are probed on workers.

One goal is pursued at a time, "is the root's value at least t?". It passes down the stored graph
in the order that a probe would take, to the leaves that `scheduler` has probed.
"""

from collections.abc import Collection
from itertools import compress

import numpy as np

from ...graph.graph import Fan
from ...rules.prober import Probed, Question
from ...values import Array, Id, Slots, seen_by_parent
from ..job import Job
from ..probes.endless import EndlessError
from ..probes.thresholds import next_threshold
from ..scheduler import Scheduler, Subgoals
from . import writing
from .goal import Goal

ROOT_QUICK_PROBES = 50
RETRY_SHARE = 16
"""A node that an earlier run expanded is likely to be hard, and gets so much less."""
HARD_EFFORT = 12
TRUSTED_VISITS = 1000
"""UCT's means order moves only where each move has had so many visits."""
REMEMBERED_ORDERS = 10_000

Path = tuple[Goal, ...]


class AlphaBeta:
    """A `scheduler.Tree`."""

    def __init__(self, job: Job, root: Id, max_nodes: int | None, *, alone: bool) -> None:
        """Unless it works `alone`, a node may be expanded and yet be easy to probe."""
        self.job, self.graph, self.root = job, job.graph, root
        self._alone, self._older = alone, len(job.graph)
        self._scheduler = Scheduler[Goal](job, self, max_nodes)
        self._hard = {root}
        self._orders: dict[Id, Array] = {}
        self._threshold: int | None = None

    def close(self) -> None:
        self._scheduler.close()

    def step(self) -> None:
        if self._scheduler.absorb() or self._scheduler.feed([self._goal()]):
            return
        if self._alone:
            raise self.graph.damage("an open node has no open moves. Run `negastore verify`")
        raise EndlessError.at(self.job.rules, self.graph.states(self.graph.load(self.root))[0])

    def _goal(self) -> Goal:
        """The root's goal. Once its value is known, that asks for a move which achieves it."""
        root = self.graph.node(self.root)
        low, high = int(root.low), int(root.high)
        if low == high:
            self._threshold = low
        elif self._threshold is None or not low < self._threshold <= high:
            self._threshold = next_threshold(low, high)
        return Goal(self.root, self._threshold)

    def open_root(self, proof_nodes: int) -> None:
        """Most roots are easy, and a short probe of the whole range saves many goals.

        A proof that is then small enough to store leaves no evidence, even for a while.
        """
        job, root, prober = self.job, self.graph.node(self.root), self.job.workers.prober
        if root.low < root.high:
            states = self.graph.states(self.graph.load(self.root))
            question = Question(int(root.low), int(root.high))
            probe = self._scheduler.probe_here
            probed = probe(states, question, ROOT_QUICK_PROBES * prober.quick_nodes)
            if not prober.threaded and probed.evidence.low < probed.evidence.high:
                probed = probe(states, question, prober.max_nodes)  # its speed is known now
            value = int(max(probed.evidence.low[0], root.low))
            exact = proof_nodes and value == min(probed.evidence.high[0], root.high)
            if exact and writing.write_value(job, self.root, value, proof_nodes):
                return
            self._record(self.graph.load(self.root), probed)
        self.expand(self._goal())

    def _answered(self, goals: set[Goal]) -> set[Goal]:
        ids, thresholds = np.array(list(goals), "i8").reshape(-1, 2).T
        nodes = self.graph.nodes(self.graph.load(ids))
        return set(compress(goals, (thresholds <= nodes.low) | (nodes.high < thresholds)))

    def obsolete(self, paths: Collection[Path]) -> list[Path]:
        answered = self._answered({goal for path in paths for goal in path[1:]})
        current = self._goal()
        return [path for path in paths if path[0] != current or not answered.isdisjoint(path[1:])]

    def asked(self, goal: Goal, max_nodes: int) -> tuple[Array, Question, int]:
        graph = self.graph
        if goal.node <= self._older and graph.node(goal.node).expanded:
            max_nodes = max(1, max_nodes // RETRY_SHARE)
        return graph.states(graph.load(goal.node)), Question.at_least(goal.threshold), max_nodes

    def subgoals(self, goal: Goal, expects_all: bool | None) -> Subgoals[Goal] | None:
        if self.graph.node(goal.node).leaf or not (self._alone or goal.node in self._hard):
            return None
        fan = self.graph.edges(self.graph.load(goal.node))
        children = self.graph.nodes(fan.children)
        hopeful = seen_by_parent(children.low, children.high, fan.same_player)[1] >= goal.threshold
        order = self._order(goal.node, fan)
        rows = order[hopeful[order]]
        goals = map(Goal, children.id[rows].tolist(), _thresholds(goal, fan)[rows].tolist())
        # As in "young brothers wait": once good moves have failed, all the rest are needed.
        failures = int(np.count_nonzero(~hopeful & (children.effort > HARD_EFFORT)))
        return Subgoals(list(goals), expects_all or failures >= (1 if expects_all is None else 2))

    def _order(self, node: Id, fan: Fan) -> Array:
        """A node's edges from best to worst: by UCT's means, or else in a probe's order."""
        graph, prober = self.graph, self.job.workers.prober
        if node not in self._orders:
            if len(self._orders) >= REMEMBERED_ORDERS:
                self._orders.clear()
            if graph.statistics.edge_visits(fan).min() >= TRUSTED_VISITS:
                ranks = graph.statistics.visits(fan.children)[1] * np.where(fan.same_player, -1, 1)
            else:
                [state] = graph.states(graph.load(node))
                ranks = prober.ranks(state, graph.nodes(fan.children).key)
            if node == self.root and (claim := graph.evidence.of(np.array([node], "i8")).get(node)):
                ranks = np.where(graph.nodes(fan.children).key == claim.best_key, -2, ranks)
            self._orders[node] = np.argsort(ranks)
        return self._orders[node]

    def record(self, goal: Goal, probed: Probed) -> bool:
        self._record(self.graph.load(goal.node), probed)
        return not self._answered({goal})

    def expand(self, goal: Goal) -> None:
        slots = self.graph.load(goal.node)
        self._hard.add(goal.node)
        self.job.expand(slots)
        fan = self.graph.edges(slots)
        children, firsts = np.unique(fan.children, return_index=True)
        nodes = self.graph.nodes(children)
        if (fresh := nodes.leaf & (nodes.low < nodes.high)).any():
            question = Question.at_least(_thresholds(goal, fan)[firsts][fresh])
            states, most = self.graph.states(children[fresh]), self.job.workers.prober.quick_nodes
            self._record(children[fresh], self._scheduler.probe_here(states, question, most))

    def _record(self, slots: Slots, probed: Probed) -> None:
        nodes, found = self.graph.nodes(slots), probed.evidence
        if (news := (found.low > nodes.low) | (found.high < nodes.high)).any():
            self.graph.tighten(slots[news], found[news], probed.nodes[news])


def _thresholds(goal: Goal, fan: Fan) -> Array:
    """What a goal asks of each child."""
    return np.where(fan.same_player, goal.threshold, 1 - goal.threshold)
