"""Alpha-beta whose top is stored, and whose leaves are probed on workers.

One goal is pursued at a time, "is the root's value at least t?". It passes down the stored graph
in the order that a probe would take. A leaf is probed; if that runs out of nodes, it is expanded.
"""

import heapq
from collections.abc import Iterator
from itertools import compress

import numpy as np

from ...graph.graph import Fan
from ...rules.prober import Probed, Question
from ...values import Array, Id, Slots, seen_by_parent
from ..job import Job
from ..probes.endless import EndlessError
from ..probes.thresholds import next_threshold
from ..workers.threads import Probe
from . import writing
from .claims import Goal

ROOT_QUICK_PROBES = 50
RETRY_SHARE = 16
"""A node that an earlier run expanded is likely to be hard, and gets so much less."""
HARD_EFFORT = 12
TRUSTED_VISITS = 1000
"""UCT's means order moves only where each move has had so many visits."""
REMEMBERED_ORDERS = 10_000

# What it is likely to waste if a node's next move is tried before the one before it has failed.
RISK_IF_ALL_ARE_NEEDED = 1
RISK_IF_ONE_MAY_DO = 16


Path = tuple[Goal, ...]


class AlphaBeta:
    def __init__(self, job: Job, root: Id, max_nodes: int | None, *, alone: bool) -> None:
        """Unless it works `alone`, a node may be expanded and yet be easy to probe."""
        self.job, self.graph, self.root = job, job.graph, root
        self._max_nodes, self._alone, self._older = max_nodes, alone, len(job.graph)
        self._hard = {root}
        self._probes: dict[Path, Probe] = {}
        self._orders: dict[Id, Array] = {}
        self._threshold: int | None = None

    @property
    def max_nodes(self) -> int:
        return self._max_nodes or self.job.workers.max_nodes

    def close(self) -> None:
        for probe in self._probes.values():
            probe.cancel()

    def step(self) -> None:
        # All results that are in come first, so that one walk of the graph feeds many workers.
        if done := next((path for path, p in self._probes.items() if p.future.done()), None):
            self._absorb(done[-1], self._probes.pop(done))
            return
        goal = self._goal()
        answered = self._answered({step for path in self._probes for step in path[1:]})
        for path, probe in self._probes.items():
            if path[0] != goal or not answered.isdisjoint(path[1:]):
                probe.cancel()
        self._start_probes(goal)
        if not self._probes and not self._alone:
            raise EndlessError.at(self.job.rules, self.graph.states(self.graph.load(self.root))[0])
        if not self._probes:
            raise self.graph.damage("an open node has no open moves. Run `negastore verify`")
        self.job.workers.wait(self._probes.values())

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
            probed = self._probed_quickly(states, question, ROOT_QUICK_PROBES * prober.quick_nodes)
            if not prober.threaded and probed.evidence.low < probed.evidence.high:
                probed = self._probed_quickly(
                    states, question, prober.max_nodes
                )  # its speed is known now
            value = int(max(probed.evidence.low[0], root.low))
            exact = proof_nodes and value == min(probed.evidence.high[0], root.high)
            if exact and writing.write_value(job, self.root, value, proof_nodes):
                return
            self._record(self.graph.load(self.root), probed)
        self._expand(self._goal())

    def _answered(self, goals: set[Goal]) -> set[Goal]:
        ids, thresholds = np.array(list(goals), "i8").reshape(-1, 2).T
        nodes = self.graph.nodes(self.graph.load(ids))
        return set(compress(goals, (thresholds <= nodes.low) | (nodes.high < thresholds)))

    def _start_probes(self, goal: Goal) -> None:
        workers, graph = self.job.workers, self.graph
        paths, busy = self._leaves(goal), {path[-1].node for path in self._probes}
        while len(self._probes) < workers.width and (path := next(paths, None)):
            node, threshold = path[-1]
            if node not in busy:
                busy.add(node)
                states, question = graph.states(graph.load(node)), Question.at_least(threshold)
                share = RETRY_SHARE if node <= self._older and graph.node(node).expanded else 1
                self._probes[path] = workers.probe(
                    states, question, max(1, self.max_nodes // share)
                )

    def _leaves(self, goal: Goal) -> Iterator[Path]:
        """Paths to nodes to probe: first the one that alpha-beta needs, then the least risky."""
        heap: list[tuple[int, tuple[int, ...], bool | None, Path]] = [(0, (), None, (goal,))]
        seen: set[Goal] = set()
        while heap:
            risk, order, expect_all, path = heapq.heappop(heap)
            if path[-1] in seen:
                continue
            seen.add(path[-1])
            node = path[-1].node
            if self.graph.node(node).leaf or not (self._alone or node in self._hard):
                yield path
                continue
            children, failures = self._open_children(path[-1])
            # As in "young brothers wait": once good moves have failed, all the rest are needed.
            needs_all = expect_all or failures >= (1 if expect_all is None else 2)
            step = RISK_IF_ALL_ARE_NEEDED if needs_all else RISK_IF_ONE_MAY_DO
            for rank, child in enumerate(children):
                entry = (risk + rank * step, (*order, rank), not needs_all, (*path, child))
                heapq.heappush(heap, entry)

    def _open_children(self, goal: Goal) -> tuple[list[Goal], int]:
        """The children that may reach a goal, best first; and how many were hard to refute."""
        fan = self.graph.edges(self.graph.load(goal.node))
        children = self.graph.nodes(fan.children)
        hopeful = seen_by_parent(children.low, children.high, fan.same_player)[1] >= goal.threshold
        order = self._order(goal.node, fan)
        rows = order[hopeful[order]][: 2 * self.job.workers.width]
        goals = map(Goal, children.id[rows].tolist(), _thresholds(goal, fan)[rows].tolist())
        return list(goals), int(np.count_nonzero(~hopeful & (children.effort > HARD_EFFORT)))

    def _order(self, node: Id, fan: Fan) -> Array:
        """A node's edges from best to worst: by UCT's means, or else in a probe's order."""
        graph, prober = self.graph, self.job.workers.prober
        if node not in self._orders:
            if len(self._orders) >= REMEMBERED_ORDERS:
                self._orders.clear()
            if graph.edge_visits(fan).min() >= TRUSTED_VISITS:
                ranks = graph.visits(fan.children)[1] * np.where(fan.same_player, -1, 1)
            else:
                [state] = graph.states(graph.load(node))
                ranks = prober.ranks(state, graph.nodes(fan.children).key)
            if node == self.root and (claim := graph.evidence(np.array([node], "i8")).get(node)):
                ranks = np.where(graph.nodes(fan.children).key == claim.best_key, -2, ranks)
            self._orders[node] = np.argsort(ranks)
        return self._orders[node]

    def _absorb(self, goal: Goal, probe: Probe) -> None:
        if (probed := probe.future.result()) is None:
            return
        self.job.budget.probed += int(probed.nodes.sum())
        self._record(self.graph.load(goal.node), probed)
        if not probe.stop[0] and not self._answered({goal}):
            self._expand(goal)
        else:
            self.job.did(1)

    def _expand(self, goal: Goal) -> None:
        slots = self.graph.load(goal.node)
        self._hard.add(goal.node)
        self.job.expand(slots)
        fan = self.graph.edges(slots)
        children, firsts = np.unique(fan.children, return_index=True)
        nodes = self.graph.nodes(children)
        if (fresh := nodes.leaf & (nodes.low < nodes.high)).any():
            question = Question.at_least(_thresholds(goal, fan)[firsts][fresh])
            states, most = self.graph.states(children[fresh]), self.job.workers.prober.quick_nodes
            self._record(children[fresh], self._probed_quickly(states, question, most))

    def _probed_quickly(self, states: Array, question: Question, nodes: int) -> Probed:
        return self.job.probe_here(states, question, min(nodes, self._max_nodes or nodes))

    def _record(self, slots: Slots, probed: Probed) -> None:
        nodes, found = self.graph.nodes(slots), probed.evidence
        if (news := (found.low > nodes.low) | (found.high < nodes.high)).any():
            self.graph.tighten(slots[news], found[news], probed.nodes[news])


def _thresholds(goal: Goal, fan: Fan) -> Array:
    """What a goal asks of each child."""
    return np.where(fan.same_player, goal.threshold, 1 - goal.threshold)
