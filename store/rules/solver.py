"""A search that a game brings along, because it knows more than a general one can."""

from typing import NamedTuple, Protocol

from ..values import Array


class Decided(NamedTuple):
    low: int
    high: int
    child: Array | None
    """The state after a legal move that achieves `low`, if one is known."""
    nodes: int


class Solver(Protocol):
    """It proves only what a player can force while ending the game, so its bounds hold with loops.

    It counts no plies, and its moves need not make progress. Its table lasts from call to call, and
    it takes one call at a time. Positions are not terminal.
    """

    threads: int
    """How many it may search on. At first, one."""

    def decide(self, state: Array, threshold: int, max_nodes: int, stop: Array) -> Decided:
        """Whether the mover can force at least `threshold`, or the opponent less.

        If the bounds say neither, though there are nodes to spare and `stop[0]` is not set, then
        neither can.
        """

    def effort(self, state: Array, threshold: int) -> int:
        """The nodes that the table remembers having been spent on that question."""

    def learn(self, state: Array, low: int, high: int) -> None:
        """Take in bounds that were proved before."""

    def order(self, state: Array) -> Array:
        """The states after all legal moves: the best first, or the one that resists longest."""
