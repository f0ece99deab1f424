"""Proof search without probes: rounds of proof-number search over the stored graph.

It takes turns at two questions: can the root's `low` rise, and can its `high` fall? A round counts
the numbers of the whole open graph, so it expands a share of that graph to pay for them.
"""

import numpy as np

from ...db.schema import NO_NODE, TERMINAL, UNEXPANDED
from ...graph.frontier import frontier
from ...graph.layout import is_final, reach
from ...values import Array, distinct, seen_by_parent
from ..run import Run
from . import numbers
from .numbers import ATTACKER, DEFENDER, HOPELESS, Round

LEAVES_SHARE = 0.02
MIN_LEAVES = 4
FAIR_TURN = 7
"""In every so many rounds the oldest leaf is expanded too, so that none waits for ever."""

# Finality is worked out once the expansions since the last pass are this share of its size.
PASS_SHARE = 1.0
PASS_SHARE_IF_HOPELESS = 0.1
MIN_PASS = 32

ROOM_NEEDED = 0.7
"""The open graph must fit in this share of the working set, to leave room to grow."""


class Proof:
    """The proof of one root."""

    def __init__(self, run: Run, root: int) -> None:
        self.run, self.graph, self.root = run, run.graph, root
        self._rounds = self._turns = 0
        self._ws: object = None
        self._vertices = np.zeros(0, numbers.VERTEX)
        self._estimates = np.zeros(0, np.float32)
        self._estimated = 0
        self._pass_size = MIN_PASS
        self._since_pass = 0
        self._fits = True

    def prove(self) -> None:
        stuck = False
        while questions := self._questions():
            self.run.allow()
            self._turns += 1
            leaves, quota, hopeless = self._choose(*questions[self._turns % len(questions)])
            if len(leaves):
                stuck = False
                self._expand(leaves, quota)
            elif stuck:
                raise self.graph.damage("an open node has no open moves. Run `negastore verify`")
            share = PASS_SHARE_IF_HOPELESS if hopeless else PASS_SHARE
            due = self.run.rules.identity.loops and self._since_pass >= share * self._pass_size
            if due or len(leaves) == 0:
                self._pass_size, self._since_pass = max(MIN_PASS, self.run.find_limits()), 0
                stuck = len(leaves) == 0 and self._questions() == questions

    def _questions(self) -> list[tuple[int, int]]:
        """The root's role and the threshold, for each question that is still open."""
        self.run.settle()
        root = self.graph.record(self.root)
        low, high = int(root["low"]), int(root["high"])
        if low == high:
            named = root["best"] != NO_NODE or root["kind"] == TERMINAL
            return [] if named else [(ATTACKER, low)]
        ceiling, floor = reach(root)
        rise = [(ATTACKER, low + 1)] if low < ceiling else []
        fall = [(DEFENDER, 1 - high)] if floor < high else []
        return rise + fall

    def _choose(self, role: int, threshold: int) -> tuple[Array, int, bool]:
        """Leaves' ids, the expansions that would pay for this round, and whether loops block it."""
        graph = self.graph
        counted = self._count(role, threshold) if self._fits else None
        if counted is None and self._fits:
            graph.spill()
            counted = self._count(role, threshold)
            self._fits = counted is not None and graph.ws.bytes < ROOM_NEEDED * graph.memory
        if counted is None:
            self.run.note = "short of memory, so searching breadth first"
            return self._oldest_leaves(), 0, False
        current, inner, oldest = counted
        leaves = np.empty(max(MIN_LEAVES, int(inner * LEAVES_SHARE)), np.int64)
        chosen = leaves[: numbers.choose_leaves(graph.ws.arrays, current, leaves)]
        if self._turns % FAIR_TURN == 0 and len(chosen):
            chosen = np.append(chosen, oldest)
        hopeless = current.vertices["proof"][current.root] >= HOPELESS / 2
        return graph.ws.nodes["id"][chosen], int(inner * LEAVES_SHARE), bool(hopeless)

    def _count(self, role: int, threshold: int) -> tuple[Round, int, int] | None:
        """Load the open graph and count its numbers. None if it does not fit in memory."""
        graph = self.graph
        while not graph.crowded:
            slot = graph.slot(self.root)
            self._follow_working_set()
            self._rounds += 1
            current = Round(
                self._rounds, 2 * slot + role, threshold, self._vertices, self._estimates
            )
            stack = np.empty((2 * graph.ws.count, 2), np.int32)
            unlinked = np.empty(2 * graph.ws.count, np.int32)
            inner, missing, oldest = numbers.count_numbers(
                graph.ws.arrays, current, stack, unlinked
            )
            if not missing:
                return current, inner, oldest
            for start in range(0, missing, wave := graph.wave):
                graph.tick()
                if not graph.crowded:
                    graph.load_children(unlinked[start : min(start + wave, missing)])
        return None

    def _follow_working_set(self) -> None:
        """Keep the arrays by slot as long as the working set, with estimates for its new nodes."""
        ws = self.graph.ws
        if ws is not self._ws:
            self._ws, self._estimated, self._estimates = ws, 0, np.zeros(0, np.float32)
        if len(self._estimates) < ws.count:
            known = self._estimates[: self._estimated]
            self._estimates = np.zeros(len(ws.nodes), np.float32)
            self._estimates[: len(known)] = known
            self._vertices = np.zeros(2 * len(ws.nodes), numbers.VERTEX)
        new = self._estimated + np.flatnonzero(
            ws.nodes["kind"][self._estimated : ws.count] == UNEXPANDED
        )
        if len(new):
            guesses = self.run.rules.estimates(ws.states.take(new, axis=0))
            if ws.tallied:
                guesses = np.where(ws.tallies["visits"][new] > 0, ws.tallies["mean"][new], guesses)
            self._estimates[new] = guesses
        self._estimated = ws.count

    def _oldest_leaves(self) -> Array:
        """The slower way for an open graph that outgrows memory: breadth first, in large rounds."""
        graph, target = self.graph, self.root
        slots = np.array([graph.slot(self.root)])
        if is_final(root := graph.ws.records(slots))[0]:  # only a best move is still wanted
            fan = graph.ws.fan(graph.load_children(slots))
            children = graph.ws.records(fan.children)
            _, high = seen_by_parent(children["low"], children["high"], fan.same_player)
            target = int(children["id"][high >= root["low"]][0])
        return frontier(graph, target, max(graph.wave, min(graph.nodes // 16, graph.memory // 128)))

    def _expand(self, ids: Array, quota: int) -> None:
        """Expand leaves. If they are too few to pay for the round, go on to their children."""
        graph, run = self.graph, self.run
        while len(ids):
            count = run.allow(graph.wave)
            slots, ids = graph.load(ids[:count]), ids[count:]
            done = run.expand(slots)
            self._since_pass += done
            quota -= done
            if quota > len(ids):
                parents = graph.load_children(slots[~is_final(graph.ws.records(slots))])
                children = graph.ws.records(distinct(graph.ws.fan(parents).children))
                ids = np.append(ids, children["id"][children["kind"] == UNEXPANDED])[:quota]
            run.settle()
            if len(ids) and not self._questions():
                return
