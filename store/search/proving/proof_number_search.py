"""Rounds of proof-number search over the stored graph.

It takes turns at two questions: can the root's `low` rise, and can its `high` fall? A round counts
the numbers of all the open graph that is in memory, so it chooses a share of that graph to pay for
them. It expands the leaves among those, and loads the children of the stubs (see `numbers`).
"""

from collections.abc import Callable

import numpy as np

from ...values import Array, Id, Ids, Slots, seen_by_parent
from ..job import Job
from . import numbers
from .numbers import ATTACKER, DEFENDER, HOPELESS, Round
from .trusting import unsettled
from .vertices import Vertices

LEAVES_SHARE = 0.02
MIN_LEAVES = 4
FAIR_TURN = 7
"""In every so many rounds the oldest leaf is expanded too, so that none waits for ever."""
FAIR_PASS = 4
"""Out of memory only a pass finds the oldest. It is due after loading the graph so many times."""

# Finality is worked out once the expansions since the last pass are this share of its size.
PASS_SHARE = 1.0
PASS_SHARE_IF_HOPELESS = 0.1
MIN_PASS = 32

Hurried = Callable[[], bool]


class ProofNumberSearch:
    def __init__(self, job: Job, root: Id) -> None:
        self.job, self.graph, self.root = job, job.graph, root
        self._vertices = Vertices(job.graph, job.rules)
        self._turns = self._loaded = 0
        self._pass_size = MIN_PASS
        self._since_pass = 0
        self._stuck = False

    def step(self) -> None:
        self._turns += 1
        questions = self._questions()
        self._vertices.keep({threshold for _, threshold in questions})
        leaves, quota, hopeless = self._choose(*questions[self._turns % len(questions)])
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

    def _choose(self, role: int, threshold: int) -> tuple[Ids, int, bool]:
        """Leaves, the expansions that would pay for choosing them, and whether loops block it."""
        graph, budget = self.graph, self.job.budget
        # Loading must leave a run that is short of time some of it to expand nodes in.
        hurry = budget.remaining / 2

        def hurried() -> bool:
            return budget.remaining < hurry

        root = top = self.root, role
        quota = 0.0
        while self._loaded < FAIR_PASS * len(graph):
            current, work, oldest = self._count(*top, threshold, hurried)
            chosen = self._most_proving(current, max(MIN_LEAVES, int(work * LEAVES_SHARE)))
            nodes = graph.nodes(slots := np.right_shift(chosen, 1))
            stubs, leaves = slots[nodes.expanded], nodes.id[nodes.leaf]
            quota = max(0, quota + work * LEAVES_SHARE - len(stubs))
            self._loaded += len(stubs) + self._load(stubs, hurried)
            if len(leaves) or (top == root and len(stubs) == 0):
                if self._turns % FAIR_TURN == 0 and len(leaves):
                    leaves = np.append(leaves, graph.ids(np.array([oldest])))
                hopeless = current.vertices["proof"][current.root] >= HOPELESS / 2
                return leaves, int(quota), bool(hopeless)
            if hurried():
                return self._oldest_leaves(hurried), 0, False
            if len(stubs) == 0:
                top = root
                self._loaded += work
            elif graph.crowded:  # even the way to a leaf may not fit, so go on from its end
                top = Id(int(nodes.id[0])), int(chosen[0]) & 1
            self.job.allow()
        self._since_pass = self._pass_size  # it has paid for that pass too
        return self._oldest_leaves(hurried), 0, False

    def _count(
        self, top: Id, role: int, threshold: int, hurried: Hurried
    ) -> tuple[Round, int, int]:
        """Count the numbers below a node. Stubs that have none are loaded, while there is room."""
        graph = self.graph
        graph.load_edges(slots := graph.load(top))
        while True:
            current = self._vertices.round(2 * int(slots[0]) + role, threshold)
            size = len(current.vertices)
            stack, unknown = np.empty((size, 2), np.int32), np.empty(size, "i8")
            work, missing, oldest = numbers.count_numbers(graph.view(), current, stack, unknown)
            if not missing or graph.crowded or hurried():
                return current, work, oldest
            self._load(unknown[:missing], hurried)

    def _most_proving(self, current: Round, most: int) -> Array:
        """The vertices of leaves and stubs. The way to them is what stays in memory."""
        leaves, inner = np.empty(most, "i8"), np.empty(len(current.vertices), "i4")
        found, passed = numbers.choose_leaves(self.graph.view(), current, leaves, inner)
        self.graph.use(inner[:passed])
        return leaves[:found]

    def _load(self, stubs: Slots, hurried: Hurried) -> int:
        """Load their children, while there is room and time. Says how many nodes that took."""
        graph, before = self.graph, self.graph.loaded[1]
        for start in range(0, len(stubs), wave := graph.wave):
            self.job.budget.check()
            if graph.crowded or hurried():
                break
            graph.load_edges(stubs[start : start + wave])
        return graph.loaded[1] - before

    def _oldest_leaves(self, hurried: Hurried) -> Ids:
        """Enough to pay for the pass that finds them."""
        graph, tops, self._loaded = self.graph, [self.root], 0
        if (root := graph.node(self.root)).final:  # only a best move is still wanted
            fan = graph.edges(graph.load(self.root))
            children = graph.nodes(fan.children)
            _, high = seen_by_parent(children.low, children.high, fan.same_player)
            tops = children.id[high >= root.low].tolist()
        most = min(int(len(graph) * LEAVES_SHARE), self.job.budget.limits.memory // 256)
        found = (graph.frontier(top, max(graph.wave, most), hurried) for top in tops)
        return next(filter(len, found), np.empty(0, np.int64))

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
