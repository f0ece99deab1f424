"""Proof search with probes: alpha-beta whose top is stored, and whose leaves run on workers.

One question is asked at a time, "is the root's value at least t?". It passes down the stored graph
in the order that a probe would take. A leaf is probed; if that runs out of nodes, it is expanded.
"""

import heapq
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...db.schema import NO_NODE, TERMINAL, UNEXPANDED
from ...graph.evidence import tighten
from ...graph.layout import NEW_ROW
from ...graph.propagation import recompute
from ...values import Array, distinct, seen_by_parent
from ..probes.compiled import Probed, next_threshold
from ..run import Run

GLANCE_NODES = 2000
"""A new node's first probe is this short, and runs at once: many need no more."""
HARD_DEPTH = 12
"""A node that a probe has settled has the binary logarithm of its effort as its depth."""
TRUSTED_VISITS = 1000
"""UCT's means order moves only where each move has had so many visits."""
WAIT_SECONDS = 0.05
REMEMBERED_ORDERS = 10_000

# What it is likely to waste if a node's next move is tried before the one before it has failed.
RISK_IF_ALL_ARE_NEEDED = 1
RISK_IF_ONE_MAY_DO = 16


class Question(NamedTuple):
    """Whether a node's value is at least a threshold."""

    node: int
    threshold: int


@dataclass
class Job:
    path: tuple[Question, ...]
    stop: Array = field(default_factory=lambda: np.zeros(1, np.uint8))


def child_threshold(threshold: int, same_player: bool) -> int:
    return threshold if same_player else 1 - threshold


class Probing:
    """The proof of one root."""

    def __init__(self, run: Run, root: int, budget: int) -> None:
        self.run, self.graph, self.root, self.budget = run, run.graph, root, budget
        self._jobs: dict[Future[Probed | None], Job] = {}
        self._orders: dict[int, Array] = {}
        self._threshold: int | None = None

    def prove(self) -> None:
        try:
            self.run.settle()
            if self._proven():
                return
            while not self._proven():
                self.run.allow()
                self._step()
                self.run.settle()
            self._resist()
        finally:
            for job in self._jobs.values():
                job.stop[0] = 1

    def _proven(self) -> bool:
        root = self.graph.record(self.root)
        named = root["best"] != NO_NODE or root["kind"] == TERMINAL
        return bool(root["low"] == root["high"] and named)

    def _resist(self) -> None:
        """Where every move loses alike, pass over those after which the game can end at once."""
        graph, rules, slots = self.graph, self.run.rules, np.array([self.graph.slot(self.root)])
        if graph.ws.nodes["high"][slots[0]] > -graph.extreme:
            return
        children = graph.ws.fan(graph.load_children(slots)).children
        children = distinct(children[graph.ws.nodes["kind"][children] == UNEXPANDED])
        if len(children):
            replies = rules.expand(graph.ws.states[children])
            ends = np.abs(rules.values(replies.states)) == graph.extreme
            hasty = distinct(np.repeat(children, replies.counts)[ends])
            graph.ws.nodes["depth"][hasty] = 1
            graph.ws.touch(hasty, NEW_ROW)
            recompute(graph, slots)

    def _question(self) -> Question:
        """The root's question. Once its value is known, that asks for a move which achieves it."""
        root = self.graph.record(self.root)
        low, high = int(root["low"]), int(root["high"])
        if low == high:
            self._threshold = low
        elif self._threshold is None or not low < self._threshold <= high:
            self._threshold = next_threshold(low, high)
        return Question(self.root, self._threshold)

    def _step(self) -> None:
        if self.graph.record(self.root)["kind"] == UNEXPANDED:
            self._open_root()
            return
        # All results that are in come first, so that one walk of the graph feeds many workers.
        if done := next((future for future in self._jobs if future.done()), None):
            self._absorb(self._jobs.pop(done), done.result())
            return
        question = self._question()
        answered = self._answered({step for job in self._jobs.values() for step in job.path[1:]})
        for job in self._jobs.values():
            if job.path[0] != question or not answered.isdisjoint(job.path[1:]):
                job.stop[0] = 1
        self._start_probes(question)
        if not self._jobs:
            raise self.graph.damage("an open node has no open moves. Run `negastore verify`")
        wait(self._jobs, WAIT_SECONDS, FIRST_COMPLETED)

    def _open_root(self) -> None:
        """Most roots are easy, and a short probe of the whole range saves many questions."""
        slots = np.array([self.graph.slot(self.root)])
        nodes = self.graph.ws.records(slots)
        if nodes["low"][0] < nodes["high"][0]:
            self._glance(slots, nodes["low"], nodes["high"], 50 * GLANCE_NODES)
        self._expand(self._question())

    def _answered(self, questions: set[Question]) -> set[Question]:
        ids, thresholds = np.array(list(questions), np.int64).reshape(-1, 2).T
        slots = self.graph.load(ids)
        nodes = self.graph.ws.records(slots)
        return set(compress(questions, (thresholds <= nodes["low"]) | (nodes["high"] < thresholds)))

    def _start_probes(self, question: Question) -> None:
        workers = self.run.workers
        free = workers.width - len(self._jobs)
        if free <= 0:
            return
        busy = {job.path[-1].node for job in self._jobs.values()}
        for path in self._leaves(question):
            node, threshold = path[-1]
            if node not in busy:
                busy.add(node)
                job, slot = Job(path), self.graph.slot(node)
                state = self.graph.ws.states[slot].copy()
                future = workers.probe(state, threshold - 1, threshold, self.budget, job.stop)
                self._jobs[future] = job
                if (free := free - 1) == 0:
                    return

    def _leaves(self, question: Question) -> Iterator[tuple[Question, ...]]:
        """Paths to unexpanded nodes: first the one that alpha-beta needs, then the least risky."""
        heap: list[tuple[int, tuple[int, ...], bool | None, tuple[Question, ...]]]
        heap = [(0, (), None, (question,))]
        seen: set[Question] = set()
        while heap:
            risk, order, expect_all, path = heapq.heappop(heap)
            if path[-1] in seen:
                continue
            seen.add(path[-1])
            if self.graph.record(path[-1].node)["kind"] == UNEXPANDED:
                yield path
                continue
            children, failures = self._open_children(path[-1])
            # As in "young brothers wait": once good moves have failed, all the rest are needed.
            needs_all = expect_all or failures >= (1 if expect_all is None else 2)
            step = RISK_IF_ALL_ARE_NEEDED if needs_all else RISK_IF_ONE_MAY_DO
            for rank, child in enumerate(children):
                entry = (risk + rank * step, (*order, rank), not needs_all, (*path, child))
                heapq.heappush(heap, entry)

    def _open_children(self, question: Question) -> tuple[list[Question], int]:
        """The children that may answer a question, best first; and how many were hard to refute."""
        graph, slots = self.graph, np.array([self.graph.slot(question.node)])
        graph.load_children(slots)
        fan = graph.ws.fan(slots)
        children = graph.ws.records(fan.children)
        _, high = seen_by_parent(children["low"], children["high"], fan.same_player)
        hopeful = (high >= question.threshold).tolist()
        failures = np.count_nonzero((high < question.threshold) & (children["depth"] > HARD_DEPTH))
        ids, same_player = children["id"].tolist(), fan.same_player.tolist()
        return [
            Question(ids[row], child_threshold(question.threshold, same_player[row]))
            for row in self._order(int(slots[0])).tolist()
            if hopeful[row]
        ], int(failures)

    def _order(self, slot: int) -> Array:
        """A node's edges from best to worst: by UCT's means, or else in a probe's order."""
        ws = self.graph.ws
        node = int(ws.nodes["id"][slot])
        if node not in self._orders:
            if len(self._orders) >= REMEMBERED_ORDERS:
                self._orders.clear()
            fan = ws.fan(np.array([slot]))
            keys = self.run.workers.prober().order(ws.states[slot])
            order = np.argsort((ws.nodes["key"][fan.children, None] == keys).argmax(axis=1))
            if ws.tallied and ws.edge_tallies["visits"][fan.edges].min() >= TRUSTED_VISITS:
                means = ws.tallies["mean"][fan.children]
                order = np.argsort(np.where(fan.same_player, -means, means))
            self._orders[node] = order
        return self._orders[node]

    def _absorb(self, job: Job, probed: Probed | None) -> None:
        if probed is None:
            return
        question = job.path[-1]
        self._record(np.array([self.graph.slot(question.node)]), probed)
        if not job.stop[0] and not self._answered({question}):
            self._expand(question)
        else:
            self.run.did(1)

    def _expand(self, question: Question) -> None:
        ws, slots = self.graph.ws, np.array([self.graph.slot(question.node)])
        self.run.expand(slots)
        fan = ws.fan(slots)
        children, firsts = np.unique(fan.children, return_index=True)
        thresholds = np.array(
            [child_threshold(question.threshold, same) for same in fan.same_player[firsts]]
        )
        nodes = ws.records(children)
        fresh = (nodes["kind"] == UNEXPANDED) & (nodes["low"] < nodes["high"])
        if fresh.any():
            self._glance(children[fresh], thresholds[fresh] - 1, thresholds[fresh], GLANCE_NODES)

    def _glance(self, slots: Array, alphas: Array, betas: Array, nodes: int) -> None:
        states = self.graph.ws.states[slots]
        budget = min(nodes, self.budget)
        self._record(slots, self.run.workers.prober().probe(states, alphas, betas, budget))

    def _record(self, slots: Array, probed: Probed) -> None:
        self.run.probed += int(probed.nodes.sum())
        nodes = self.graph.ws.records(slots)
        news = (probed.lows > nodes["low"]) | (probed.highs < nodes["high"])
        if news.any():
            self.graph.ws.nodes["depth"][slots[news]] = 2 + np.log2(1 + probed.nodes[news])
            tighten(self.graph, slots[news], probed.lows[news], probed.highs[news], by_caller=False)
