"""What a search in Python learns of its game's moves, as `compiled/habits.py` does."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from ..ranking import (
    CODE_RATE,
    ESTIMATE_WEIGHT,
    PLACE_PRIOR,
    PLACES,
    SHARED_RATE,
    TURN_RATE,
    TURNS,
)

MOST_MOVES = 4096


class Option(NamedTuple):
    rank: float
    place: int
    move: Any


class History:
    def __init__(self) -> None:
        self._by_place = [-PLACE_PRIOR * math.log1p(place) for place in range(PLACES)]
        self._by_turn = [0.0] * TURNS
        self._by_move: dict[tuple[bool, int], float] = defaultdict(float)
        self._spread, self._sibling = 0.1, 0.0

    def rank(self, place: int, move: Any, side: bool) -> float:
        return self._by_place[min(place, PLACES - 1)] + self._by_move[side, _code(move)]

    def scaled(self, guess: float) -> float:
        if gap := abs(guess - self._sibling):
            self._spread += (min(gap, 4 * self._spread) - self._spread) / 256
        self._sibling = guess
        return ESTIMATE_WEIGHT * guess / self._spread

    def learn(self, options: list[Option], passed: Any, side: bool) -> None:
        for turn, (rank, place, move) in enumerate(options if len(options) > 1 else ()):
            odds = max(rank + self._by_turn[min(turn, TURNS - 1)], -50)
            surprise = (move is passed) - 1 / (1 + math.exp(-odds))
            self._by_turn[min(turn, TURNS - 1)] += TURN_RATE * surprise
            self._by_move[side, _code(move)] += CODE_RATE * surprise
            self._by_place[min(place, PLACES - 1)] += SHARED_RATE * surprise
            if move is passed:
                return


def _code(move: Hashable) -> int:
    try:
        return hash(move) % MOST_MOVES
    except TypeError:  # such as a list
        return 0
