"""Alpha-beta whose top is stored, and whose leaves are probed on workers.

One goal is pursued at a time, "is the root's value at least t?". It passes down the stored graph
in the order that a probe would take, to the leaves that `scheduler` has probed.
"""

import json
from collections import Counter
from collections.abc import Collection
from itertools import compress
from time import monotonic
from typing import NamedTuple

import numpy as np

from ...graph.graph import Fan, Nodes
from ...rules.prober import Probed, Question
from ...values import Array, Id, Slots, seen_by_parent
from ..budget import Standing
from ..job import Job
from ..probes.endless import EndlessError
from ..probes.thresholds import next_threshold
from ..scheduler import Scheduler, Subgoals
from . import writing
from .forecast import Level, OtherTests
from .goal import Goal
from .progress import Gauge, Line

ROOT_QUICK_PROBES = 50
RETRY_SHARE = 16
"""A node that an earlier run expanded is likely to be hard, and gets so much less."""
HARD_EFFORT = 12
CLOSE = 2
TRUSTED_VISITS = 1000
"""UCT's means order moves only where each move has had so many visits."""
FIRST_SURVEY_SECONDS, SURVEY_SECONDS = 0.3, 1.0
SHRINKING = 3
"""A guess at how many times smaller a child's proof is than its parent's."""
MOST_CARE = 256
"""No test is ordered as if it took more probes than this, so that no order takes long."""

Path = tuple[Goal, ...]


class Order(NamedTuple):
    """A goal's children, from best to worst."""

    goals: list[Goal]
    ids: Array
    same_player: Array
    nodes: int
    """A guess at what its test will take."""


class AlphaBeta:
    """A `scheduler.Tree`."""

    def __init__(self, job: Job, root: Id, max_nodes: int | None, *, alone: bool) -> None:
        """Unless it works `alone`, a node may be expanded and yet be easy to probe."""
        self.job, self.graph, self.root = job, job.graph, root
        self._alone, self._older = alone, len(job.graph)
        self._scheduler = Scheduler[Goal](job, self, max_nodes)
        self._orders: dict[Goal, Order] = {}
        self._guesses: dict[Goal, int] = {}
        saved = json.loads(self.graph.metadata.costs(root) or "[]")
        self._costs = Counter({Goal(node, threshold): cost for node, threshold, cost in saved})
        self._scheduler.costs = self._costs
        self._hard = {root} | {goal.node for goal in self._costs}
        self._gauge, self._next_survey = Gauge(job), monotonic() + FIRST_SURVEY_SECONDS
        self.resumed = self._saved = bool(saved)
        self._threshold: int | None = None

    def close(self) -> None:
        self._scheduler.close()

    def conclude(self) -> None:
        """Once the root is solved."""
        self.job.budget.standing = Standing()
        if self._saved:
            self.graph.metadata.set_costs(self.root, None)

    def step(self) -> None:
        if monotonic() >= self._next_survey:
            self._survey()
            self._next_survey = monotonic() + SURVEY_SECONDS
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
            self._threshold = next_threshold(low, high, self.job.workers.prober.bounded)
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
        if not (self._alone or goal.node in self._hard):
            return None
        if goal not in self._orders and self.graph.node(goal.node).leaf:
            return None
        goals, hopeful, _, children = self._children(goal)
        # As in "young brothers wait": once good moves have failed, all the rest are needed.
        failures = int(np.count_nonzero(~hopeful & (children.effort > HARD_EFFORT)))
        needs_all = expects_all or failures >= (1 if expects_all is None else 2)
        return Subgoals(list(compress(goals, hopeful)), needs_all)

    def _children(self, goal: Goal) -> tuple[list[Goal], Array, Array, Nodes]:
        """From best to worst: their goals, whether each may yet pass, and whether it keeps the
        turn."""
        if goal not in self._orders:
            self._orders[goal] = self._order(goal)
        goals, ids, same, nodes = self._orders[goal]
        children = self.graph.nodes(self.graph.load(ids))
        self._guesses.update(dict.fromkeys(goals, max(nodes, self._costs[goal]) // SHRINKING))
        hopeful = seen_by_parent(children.low, children.high, same)[1] >= goal.threshold
        return goals, hopeful, same, children

    def _order(self, goal: Goal) -> Order:
        """By UCT's means, or else as a probe would. But work that has begun goes on, and then
        comes a move that has passed a lower test, most of whose proof will serve again."""
        graph, node, prober = self.graph, goal.node, self.job.workers.prober
        children = graph.nodes((fan := graph.edges(graph.load(node))).children)
        spent = sum(cost for other, cost in self._costs.items() if other.node == node)
        nodes = max(2 * self._scheduler.max_nodes, 2 * spent, self._guesses.get(goal, 0))
        nodes = min(nodes, MOST_CARE * self._scheduler.max_nodes)
        if graph.statistics.edge_visits(fan).min() >= TRUSTED_VISITS:
            ranks = graph.statistics.visits(fan.children)[1] * np.where(fan.same_player, -1, 1)
        else:
            [state] = graph.states(graph.load(node))
            ranks = prober.ranks(state, children.key, goal.threshold, nodes)
        if node == self.root and (claim := graph.evidence.of(np.array([node], "i8")).get(node)):
            ranks = np.where(children.key == claim.best_key, -2, ranks)
        goals = list(map(Goal, children.id.tolist(), _thresholds(goal, fan).tolist()))
        begun = np.array([self._costs[child] for child in goals])
        lows = seen_by_parent(children.low, children.high, fan.same_player)[0]
        # A game's own bounds give every move a low, so there only one that is close counts.
        floor = goal.threshold - CLOSE - 1 if prober.bounded else -graph.extreme
        passed = np.maximum(lows, max(floor, -graph.extreme))
        rows = np.lexsort((ranks, -passed, -begun))
        return Order([goals[row] for row in rows], children.id[rows], fan.same_player[rows], nodes)

    def _survey(self) -> None:
        """Say how far the proof has got, and forget all that is far from the lines in hand."""
        costs, top, levels, keys = self._costs, self._goal(), [], []
        line, goal = set[Goal](), top
        while goal not in line and self.subgoals(goal, None):
            line.add(goal)
            goals, hopeful, same, children = self._children(goal)
            if not hopeful.any():
                break
            spent, first = np.array([costs[child] for child in goals]), int(hopeful.argmax())
            levels.append(Level(spent[~hopeful].tolist(), spent[hopeful].tolist(), same[first]))
            keys.append(children.key[first])
            goal = goals[first]
        ended = {other: cost for other, cost in costs.items() if other.node == self.root}
        if levels and self.root == self.job.root:
            root = self.graph.node(self.root)
            more = int(root.high) - top.threshold, top.threshold - 1 - int(root.low)
            tests = OtherTests([cost for other, cost in ended.items() if other != top], *more)
            found = Line(top.threshold, levels, np.array(keys, np.uint64), tests)
            self.job.budget.standing = self._gauge.standing(found, self._scheduler.max_nodes)
        self._forget(line.union(*(path[:-1] for path in self._scheduler.paths)), set(ended))

    def _forget(self, inner: set[Goal], kept: set[Goal]) -> None:
        kept = kept.union(inner, *(self._children(goal)[0] for goal in inner))
        for known in (self._costs, self._orders, self._guesses):
            for goal in known.keys() - kept:
                del known[goal]
        self._hard &= {self.root} | {goal.node for goal in kept}
        if self._costs and self.root == self.job.root:
            saved = [(*goal, cost) for goal, cost in self._costs.items()]
            self.graph.metadata.set_costs(self.root, json.dumps(saved))
            self._saved = True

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
