"""Probes that are made of null-window tests, in games with loops or without.

A *test* asks whether a position's score is at least a target, and returns a bound:

    bound >= target   means   score >= bound
    bound <  target   means   score <= bound

Without loops, the score is the value. With loops, a probe asks whether one player, the *attacker*,
can force the game to end in a win of some size. If that takes D plies, the score is -(D + 1) with
the attacker to move, and D + 1 with the defender; if it cannot be done, it is NEVER, with those
signs. Each ply moves the target one nearer to 0, so a test has a horizon, and needs no record of
its path. A repetition just runs into that horizon. "Within d plies" and its denial are true
wherever a position is met, so tables may keep both; but only the first ever becomes evidence.

An attacker tries the least number of plies first, so every win that is found is a shortest one.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ...evidence import NO_KEY, UNCOUNTED, Evidence, Source
from ...rules.checks.users import sample
from ...rules.interface import Rules
from ...rules.prober import Probed, Prober, Question, most_nodes
from ...steps import Steps
from ...values import Array
from .thresholds import next_threshold

NEVER = 2**20 - 1


class Tests(NamedTuple):
    """One for each of some positions."""

    rows: Array
    thresholds: Array
    """What the value is compared with."""
    targets: Array
    max_nodes: Array


class Tested(NamedTuple):
    ended: Array
    bounds: Array
    nodes: Array
    children: Array
    """For each test that was passed, other than by a defender: the state of the child that did."""


def target_of(threshold: Any, within: Any) -> Any:
    """With loops, the target that asks for a win within so many plies."""
    plies = np.where(within == UNCOUNTED, NEVER - 3, np.minimum(within, NEVER - 3))
    return np.where(threshold > 0, -plies - 1, plies + 2)


class NullWindowProber(Prober):
    def __init__(self, rules: Rules, *, counting: bool = False) -> None:
        """`counting` searches a game without loops as if it had them."""
        self.rules = rules
        self.loops, self.extreme = rules.identity.loops or counting, rules.identity.extreme
        self.bounded = rules.has_bounds and not self.loops

    @abstractmethod
    def _load(self, states: Array) -> Any: ...

    @abstractmethod
    def _run(self, positions: Any, tests: Tests, stop: Array) -> Steps[Tested]: ...

    def steps(
        self, states: Array, question: Question, max_nodes: int | None, stop: Array
    ) -> Steps[Probed]:
        positions, count = self._load(states), len(states)
        alpha, beta, within = (np.full(count, part, np.int64) for part in question)
        low, high = np.full(count, -self.extreme), np.full(count, self.extreme)
        if self.bounded:
            sample(self.rules, states)
            low, high = self.rules.bounds(states).astype(np.int64).T
        best, plies = np.full(count, NO_KEY, np.uint64), np.full(count, UNCOUNTED)
        spent, going = np.zeros(count, np.int64), np.ones(count, np.bool_)
        least = np.zeros(count, np.int64)
        most = most_nodes(max_nodes)
        while len(rows := np.flatnonzero(going & (low < beta) & (alpha < high) & (low < high))):
            if self.loops:
                thresholds = beta[rows]
                targets = target_of(thresholds, within[rows])
            else:
                ends = np.maximum(low, alpha)[rows], np.minimum(high, beta)[rows]
                ranges = zip(
                    np.minimum(ends[0], ends[1] - 1).tolist(), ends[1].tolist(), strict=True
                )
                thresholds = targets = np.array([next_threshold(*r, self.bounded) for r in ranges])
            tests = Tests(rows, thresholds, targets, most - spent[rows])
            ended, bounds, nodes, children = yield from self._run(positions, tests, stop)
            spent[rows] += nodes
            going[rows] = ended & (not self.loops)
            passed, failed = ended & (bounds >= targets), ended & (bounds < targets)
            if self.loops:
                passed, failed = passed & (thresholds > 0), failed & (thresholds <= 0)
                plies[rows[passed | failed]] = np.abs(bounds[passed | failed]) - 1
                least[rows[ended]] = np.abs(bounds[ended]) - 1
                bounds = thresholds - failed
            low[rows[passed]], high[rows[failed]] = bounds[passed], bounds[failed]
            if passed.any():
                best[rows[passed]] = self.rules.identify(children)[0]
        source = Source.BOUNDS if self.bounded else Source.PROBE
        return Probed(Evidence(source, low, high, best, plies), spent, least)
