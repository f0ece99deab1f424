"""How many nodes the rest of an alpha-beta proof may take, judged by the line in hand.

The rest is played out many times, from the bottom of the line up. At each level, the move in hand
either passes the test, which ends that level, or fails. The other moves then cost about what their
elder siblings did, and are the less likely to pass the more of those have failed.
"""

from typing import NamedTuple

import numpy as np

from ...values import Array

TRIALS = 400
QUANTILES = 0.1, 0.5, 0.9

FIRST_HOPE, HOPE_DECAY = 0.3, 0.6
"""The chance that a later move passes, once one has failed; and its fall with each further one."""
ELDERS = 4
DECAY = 1.1
"""The nth hard move costs n to the minus this of the first: it is worse, and transposes more."""
SIBLING_SPREAD, LEAF_SPREAD, TEST_SPREAD = 0.6, 1.0, 0.7
"""Standard deviations of logs."""
NEXT_TEST, MOST_TESTS = 0.3, 4


class Level(NamedTuple):
    """A node on the line, whose test is open. Costs are the nodes that probes have searched."""

    failed: list[int]
    """The cost of each move that is refuted, in the order of trying."""
    open: list[int]
    """The same for the others, so far. The first is in hand."""
    same_player: bool


class OtherTests(NamedTuple):
    """The root's other tests."""

    costs: list[int]
    """Of those that have ended."""
    left_if_passed: int
    left_if_failed: int
    """The most that may follow the one in hand."""


def nodes_left(line: list[Level], tests: OtherTests, probe_nodes: int) -> Array:
    """A low, a middle and a high guess."""
    random = np.random.default_rng(0)
    left = probe_nodes * random.lognormal(0, LEAF_SPREAD, TRIALS)
    passes = random.random(TRIALS) < 0.5
    for level in reversed(line):
        passes = passes == level.same_player
        later, passes_later = _younger(level, level.open[0] + left, random)
        left, passes = left + ~passes * later, passes | passes_later
    whole = np.maximum(sum(line[0].failed + line[0].open) + left, max(tests.costs, default=0))
    most = np.minimum(np.where(passes, tests.left_if_passed, tests.left_if_failed), MOST_TESTS)
    count = np.ceil(most * random.random(TRIALS))
    left = left + count * NEXT_TEST * whole * random.lognormal(0, TEST_SPREAD, TRIALS)
    found: Array = np.quantile(left, QUANTILES)
    return found


def _younger(level: Level, own: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """If the move in hand fails at some cost: what the others take, and whether one passes."""
    if (count := len(level.open) - 1) == 0:
        return np.zeros(TRIALS), np.zeros(TRIALS, np.bool_)
    elders = [cost for cost in level.failed if cost]
    failures = len(elders)
    shares = (1.0 + np.arange(failures + 1 + count)) ** -DECAY
    first = (sum(elders[-ELDERS:]) + own) / shares[: failures + 1][-ELDERS - 1 :].sum()
    first = first * random.lognormal(0, SIBLING_SPREAD, TRIALS)
    passes = random.random(TRIALS) < FIRST_HOPE * HOPE_DECAY**failures
    needed = np.where(passes, np.minimum(random.geometric(0.5, TRIALS), count), count)
    costs = np.outer(first, shares[failures + 1 :])
    costs = np.maximum(costs - level.open[1:], costs / 4) * (np.arange(count) < needed[:, None])
    return costs.sum(axis=1), passes
