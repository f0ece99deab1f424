"""Rules that call a game drawn after so many plies without progress.

A clock is no part of a position's state, so stores hold the bounds of the game without it. It comes
with the text that is asked about, and bears only on the answer.
"""

from typing import NamedTuple, Protocol, runtime_checkable


class Clock(NamedTuple):
    rule: str
    """Its name, as it stands in a sentence."""
    plies: int
    """A win stands if it takes at most so many."""
    running: bool
    """Whether the text says that some of the plies are used up."""


@runtime_checkable
class Clocked(Protocol):
    """`Rules` with a clock. Their players take turns, and probes count the plies of their wins."""

    def clock(self, text: str) -> Clock: ...
