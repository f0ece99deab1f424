"""Probes' hard results, in the form in which processes share them and a store keeps them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..values import Array, stack_rows

VALUES = -(2**31)
"""In place of a threshold: the score is the position's value."""

FACT = np.dtype([("threshold", "<i4"), ("bound", "<i4"), ("at_least", "?"), ("effort", "u1")])
"""That a position's score is at least a bound, or else at most that, which took about 2^effort
nodes to find. `search/probes/null_window.py` says how a score counts the plies to a threshold."""


class Results(NamedTuple):
    """A row for each. The positions are not terminal, and may be in any orientation."""

    states: Array
    facts: Array

    def where(self, rows: Array | slice) -> "Results":
        return Results(self.states[rows], self.facts[rows])

    def intervals(self, extreme: int) -> tuple[Array, Array]:
        """The lows and highs of scores that are no further from 0 than `extreme`."""
        bounds, at_least = self.facts["bound"].astype(np.int64), self.facts["at_least"]
        return np.where(at_least, bounds, -extreme), np.where(at_least, extreme, bounds)

    @property
    def nodes(self) -> Array:
        return 1 << self.facts["effort"].astype(np.int64)


def joined(parts: Sequence[Results | None]) -> Results | None:
    """None if they have no rows."""
    some = [part for part in parts if part is not None and len(part.facts)]
    if len(some) < 2:
        return some[0] if some else None
    states, facts = zip(*some, strict=True)
    return Results(stack_rows(states), np.concatenate(facts))
