"""The answer to a life-and-death problem, and how it is read from bounds."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..results import Move, Position, Result, Run

Fate: TypeAlias = Literal["dead", "ko", "loop", "seki", "alive"]

FATES: tuple[Fate, ...] = ("dead", "ko", "loop", "seki", "alive")
"""From the defender's worst to the defender's best."""
VALUES: dict[int, Fate] = {-2: "dead", -1: "ko", 0: "seki", 2: "alive"}
"""The game's values, for the defender."""


@dataclass(frozen=True)
class Framing(Result):
    """How a problem was understood. Colours are `B` and `W`, and points are in GTP coordinates."""

    to_play: str
    defender: str
    target: list[str]
    """The stones at stake."""
    region: list[str]
    """The points at which both sides may play, and stones can be captured."""
    diagram: str
    notes: list[str]


@dataclass(frozen=True)
class FirstMove(Result):
    move: str
    status: Fate | None
    """The defender's fate after it. None if the run stopped before that was known."""


@dataclass(frozen=True)
class Solution(Framing):
    status: Fate | None
    """The defender's fate under best play. None if the run stopped before that was known."""
    best_moves: list[str]
    """The first moves that are known to lead to `status`."""
    moves: list[FirstMove]
    run: Run


def fate(known: Position | Move, by_defender: bool) -> Fate | None:
    """What final bounds mean, if they are the defender's or else the attacker's."""
    if not known.final:
        return None
    low, high = (known.low, known.high) if by_defender else (-known.high, -known.low)
    if low < 0 < high:
        return "loop"
    return VALUES[int(low if low > 0 else min(high, 0))]
