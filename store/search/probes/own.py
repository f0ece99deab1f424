"""Probes by a game's own `Solver`."""

import threading

import numpy as np

from ...evidence import NO_KEY, Evidence, Source
from ...rules.interface import Rules
from ...rules.solver import Decided
from ...values import Array, Keys
from .prober import Probed, Prober, Question, Steps, most_nodes


class OwnProber(Prober):
    """It proves bounds on either side of 0, and ignores `within`. Threads take turns."""

    quick_nodes = 200

    def __init__(self, rules: Rules, memory: int) -> None:
        self._rules, self._lock = rules, threading.Lock()
        self.solver = rules.solver(memory)

    @property
    def max_nodes(self) -> int:
        return 100_000

    def steps(
        self, states: Array, question: Question, max_nodes: int | None, stop: Array
    ) -> Steps[Probed]:
        yield from ()
        thresholds = np.full(len(states), question.beta).tolist()
        most = most_nodes(max_nodes)
        found: dict[int, Decided] = {}
        with self._lock:
            # What the table has goes first, since it may settle the others.
            for nodes in (0, most) if len(states) > 1 and most else (most,):
                for row, threshold in enumerate(thresholds):
                    if row not in found or found[row].low < threshold <= found[row].high:
                        found[row] = self.solver.decide(states[row], threshold, nodes, stop)
        decided = list(found.values())
        low, high, spent = np.array([(d.low, d.high, d.nodes) for d in decided]).reshape(-1, 3).T
        # Only the bound that answers the question is passed on.
        asked, extreme = np.array(thresholds), self._rules.identity.extreme
        low, high = np.where(low >= asked, low, -extreme), np.where(high < asked, high, extreme)
        return Probed(Evidence(Source.PROBE, low, high, self._moves(states, decided)), spent)

    def _moves(self, states: Array, decided: list[Decided]) -> Keys:
        """A game may leave out of its searches a move that is no better than another."""
        best = np.full(len(states), NO_KEY, np.uint64)
        if rows := [row for row, one in enumerate(decided) if one.child is not None]:
            keys = self._rules.identify(np.array([decided[row].child for row in rows]))[0]
            searched = self._rules.expand(states[rows])
            parents = np.repeat(np.arange(len(rows)), searched.counts)
            kept = parents[searched.keys == keys[parents]]
            best[np.array(rows)[kept]] = keys[kept]
        return best

    def order(self, state: Array) -> Keys:
        with self._lock:
            return self._rules.identify(self.solver.order(state))[0]
