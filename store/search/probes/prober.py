"""What every kind of probe is: positions, a question and an allowance in; evidence out."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ...evidence import Evidence
from ...values import INFINITY, Array, Keys

LOPSIDED = 9
"""A value this far from 0 is lopsided."""


class Question(NamedTuple):
    """Is the value at most `alpha`, at least `beta`, or else what? For all positions, or each."""

    alpha: Array | int
    beta: Array | int

    @classmethod
    def at_least(cls, threshold: Array | int) -> "Question":
        return cls(threshold - 1, threshold)


class Probed(NamedTuple):
    evidence: Evidence
    nodes: Array
    """How many positions were searched for each."""


class Prober(ABC):
    """Probes one game's positions, with a table that lasts from probe to probe."""

    @abstractmethod
    def probe(
        self, states: Array, question: Question, allowance: int | None, stop: Array
    ) -> Probed:
        """Bound positions that are not terminal.

        Each is searched until the question is answered, or it has had `allowance` nodes, or
        `stop[0]`, a `uint8`, is set.
        """

    @abstractmethod
    def order(self, state: Array) -> Keys:
        """The keys of all of a position's children, as a probe would try them."""


def next_threshold(low: int, high: int) -> int:
    """The `t` with `low < t <= high` for which "is the value at least `t`?" is best asked next.

    A lopsided value is quickly proved or ruled out, so that comes first. Other positions tend to
    be close, and tests next to 0 reuse each other's work, so those go outwards one by one.
    """
    middle = (low + high + 1) // 2
    if low >= LOPSIDED:
        return min(middle, 2 * low)
    if high <= -LOPSIDED:
        return max(middle, 2 * high)
    if LOPSIDED <= high < INFINITY:
        return max(LOPSIDED, high // 2)
    if -INFINITY < low <= -LOPSIDED:
        return min(1 - LOPSIDED, low // 2)
    return min(max(1, low + 1), high)
