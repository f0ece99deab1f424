"""The answer to a life-and-death problem, and how it is read from bounds."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..api.results import Move, Position, Result, Run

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
    assumptions: list[str] = field(default_factory=list, kw_only=True)
    """What the answers rest on, and no trial has settled."""


@dataclass(frozen=True)
class FirstMove(Result):
    move: str
    status: Fate | None
    """The defender's fate after it. None if the run stopped before that was known."""
    ko_threats: int | None = None
    """For a ko: how many more threats than the opponent the mover needs to win it."""


@dataclass(frozen=True)
class Solution(Framing):
    status: Fate | None
    """The defender's fate under best play. None if the run stopped before that was known."""
    best_moves: list[str]
    """The first moves that are known to lead to `status`."""
    moves: list[FirstMove]
    run: Run

    @property
    def correct_moves(self) -> list[str]:
        """What a book would give: the best moves, and of kos only those that need fewest threats.

        There are none where nothing works, or where a pass does as well. Kos are named only once
        they can all be compared.
        """
        best = [first for first in self.moves if first.move in self.best_moves]
        if self.status == "ko" and any(_is_unranked(first) for first in self.moves):
            return []
        least = min((rank(first, True) for first in best), default=None)
        names = [first.move for first in best if rank(first, True) == least]
        return [] if _fails(self) or "pass" in names else names

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"correct_moves": self.correct_moves}


def _is_unranked(first: FirstMove) -> bool:
    return first.status is None or (first.status == "ko" and first.ko_threats is None)


def fate(known: Position | Move, by_defender: bool) -> Fate | None:
    """What final bounds mean, if they are the defender's or else the attacker's."""
    if not known.final:
        return None
    low, high = (known.low, known.high) if by_defender else (-known.high, -known.low)
    if low < 0 < high:
        return "loop"
    return VALUES[int(low if low > 0 else min(high, 0))]


def rank(first: FirstMove, by_defender: bool) -> tuple[int, float]:
    """Less for a move that is better for its player, and most for one that is not known."""
    if first.status is None:
        return len(FATES), 0
    threats = math.inf if first.ko_threats is None else first.ko_threats
    return FATES.index(first.status) * (-1 if by_defender else 1), threats


def _fails(solution: Solution) -> bool:
    return solution.status == ("dead" if solution.to_play == solution.defender else "alive")


def futility(solution: Solution) -> str | None:
    """Why a solved problem has no answer."""
    if _fails(solution):
        return "Nothing works: every first move fails."
    unranked = solution.status == "ko" and any(map(_is_unranked, solution.moves))
    if "pass" in solution.best_moves and not solution.correct_moves and not unranked:
        return "No move is needed: a pass does as well."
    return None


def ko_words(threats: int) -> str:
    count = f"{abs(threats)} more ko threat{'s' * (abs(threats) > 1)}"
    if threats < 0:
        return f"wins it even if the opponent has {count}"
    return f"needs {count} than the opponent" if threats else "wins it if ko threats are even"
