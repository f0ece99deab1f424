"""The solver as a `Prober`, which is all that the searches know of it."""

import threading

import numpy as np

from ...evidence import NO_KEY, Evidence, Source
from ...rules.interface import Rules
from ...rules.prober import Probed, Prober, Question, most_nodes
from ...steps import Steps
from ...values import Array, Keys
from .solver.solver import Decided, FightSolver


class FightProber(Prober):
    """It counts no plies, so its moves need not make progress. Threads take turns."""

    quick_nodes = 200

    def __init__(self, rules: Rules, solver: FightSolver) -> None:
        self._rules, self._solver, self._lock = rules, solver, threading.Lock()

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
                        found[row] = self._solver.decide(states[row], threshold, nodes, stop)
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

    def use_threads(self, count: int) -> None:
        self._solver.threads = count

    def learn(self, states: Array, low: Array, high: Array) -> None:
        with self._lock:
            for known in zip(states, low.tolist(), high.tolist(), strict=True):
                self._solver.learn(*known)

    def effort(self, states: Array, thresholds: Array) -> Array:
        with self._lock:
            return np.array(list(map(self._solver.effort, states, thresholds.tolist())), np.int64)

    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        with self._lock:
            return self._rules.identify(self._solver.order(state))[0]
