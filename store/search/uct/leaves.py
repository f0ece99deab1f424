"""What an evaluator is shown. Importing this does not load Numba."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ...rules.interface import Expansion, Rules
from ...values import Array, distinct


class Leaves:
    """Different positions for an evaluator to score, none of which is terminal.

    They are in the orientation in which they are stored. Each attribute is made at its first use.
    """

    def __init__(self, rules: Rules, states: Array, found: Expansion) -> None:
        self._rules, self._states, self._found = rules, states, found

    def __len__(self) -> int:
        return len(self._states)

    @cached_property
    def positions(self) -> list[str]:
        """The text of each."""
        return self._rules.texts(self._states)

    @cached_property
    def objects(self) -> Sequence[Any] | Array:
        """What `Store.parse` gives for each. Boards of stones come as one array."""
        return self._rules.as_objects(self._states)

    @cached_property
    def moves(self) -> list[list[str]]:
        """For each, the names of its legal moves."""
        names, moves = self._found.names, self._found.moves[self._order]
        if names is None:
            numbers = distinct(moves)
            names = list(map(self._rules.move_name, numbers.tolist()))
            moves = np.searchsorted(numbers, moves)
        named = np.array(names, object)[moves].tolist()
        ends = np.cumsum(self._found.counts).tolist()
        return [named[first:end] for first, end in pairwise([0, *ends])]

    @cached_property
    def _order(self) -> Array:
        """For each of `moves`, its row in the expansion, which has the most promising first."""
        rows = np.repeat(np.arange(len(self)), self._found.counts)
        return np.argsort(rows << 32 | self._found.moves, kind="stable")


Evaluator: TypeAlias = Callable[[Leaves], Any]
"""Returns values, or values and priors."""
