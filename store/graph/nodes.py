"""Copies of nodes, as searches see them."""

from typing import Any

import numpy as np

from ..db.schema import EXPANDED, NO_NODE, TERMINAL, UNEXPANDED
from . import bounds


class Nodes:
    """Each attribute is an array, with a row for each node; or a number, for a single node."""

    def __init__(self, records: Any) -> None:
        self._records = records
        self.id, self.key = records["id"], records["key"]
        self.low, self.high = records["low"], records["high"]
        self.best = records["best"]
        """The id of the child that achieves `low`, if one is known."""
        self.distance = records["distance"]
        """Exact; or 0, for a terminal node or where it is not known."""
        self.effort = records["effort"]
        """The binary logarithm of the work of the probe that its bound goes back to."""
        kind = records["kind"]
        self.leaf, self.expanded = kind == UNEXPANDED, kind == EXPANDED
        self.terminal = kind == TERMINAL

    @property
    def reach(self) -> tuple[Any, Any]:
        return bounds.reach(self._records)

    @property
    def holding(self) -> Any:
        """Whether its best move is the one that holds on to endless play."""
        return bounds.holds(self._records)

    @property
    def choice(self) -> Any:
        """The id of the child that its best move leads to, or 0."""
        return np.where(self.holding, self._records["hold"], self.best)

    @property
    def final(self) -> Any:
        return bounds.is_final(self._records)

    @property
    def solved(self) -> Any:
        """Final, and with a best move if it has any moves."""
        return self.final & ((self.low < self.high) | self.terminal | (self.best != NO_NODE))

    @property
    def finished(self) -> Any:
        """Whether even a tablebase could tell it nothing new."""
        decided = (self.low > 0) | (self.high < 0)
        known = self.final & (self.leaf | (self.choice != NO_NODE))
        return self.terminal | known & (~decided | (self.distance > 0))
