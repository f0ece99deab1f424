"""What a search for values learns of its game as it goes, and how it ranks moves by that.

No heuristic suits all games: a history of good moves makes Domineering several times faster, and
Kalah as much slower. So a move's rank is the log of its odds of passing a test, by a logistic model
of its code, its place in the game's own order, and whether it is the killer. The model is fitted to
the moves that were tried where one passed. A game with an `estimate` is ranked by that alone.

In any game, a move that leaves few replies is cheap to prove, and gains rank for that.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....native.jit import inline
from ....values import Array
from ..ranking import (
    CODE_RATE,
    ESTIMATE_WEIGHT,
    PLACE_PRIOR,
    PLACES,
    SHARED_RATE,
    TURN_RATE,
    TURNS,
)
from .frames import (
    PLACE_BITS,
    PLACE_MASK,
    QUEUED,
    SIDE,
    TRIED,
    codes_of,
    place_in,
    queue_of,
)

CODE_BITS = 12
HOPELESS_GAPS = 2.5
RANK_SCALE, MAX_RANK = 2.0**16, 2.0**14

# The places in `weights`.
KILLER, SPREAD, BY_TURN = range(3)
BY_PLACE = BY_TURN + TURNS
BY_CODE = BY_PLACE + PLACES

# For each ply: the nodes below a position lately, how many went into that, and each side's killer.
SIZE, SAMPLES, KILLERS = range(3)
PLIES, PLY_WORDS = 128, 4
UNKNOWN_SIZE, MOST_SAMPLES = 32.0, 32.0


class Habits(NamedTuple):
    """One thread's."""

    weights: Array
    plies: Array

    @classmethod
    def new(cls) -> "Habits":
        weights = np.zeros(BY_CODE + (2 << CODE_BITS))
        weights[BY_PLACE:BY_CODE] = -PLACE_PRIOR * np.log1p(np.arange(PLACES))
        weights[SPREAD] = 0.1
        return cls(weights, np.zeros((PLIES, PLY_WORDS)))

    def copy(self) -> "Habits":
        return Habits(self.weights.copy(), self.plies.copy())

    def forget_codes(self) -> None:
        self.weights[KILLER] = self.weights[BY_CODE:] = 0


HABITS = types.NamedTuple((types.float64[::1], types.float64[:, ::1]), Habits)


@inline
def forget_plies(habits: Habits) -> None:
    for ply in range(PLIES):
        habits.plies[ply, SIZE], habits.plies[ply, SAMPLES] = UNKNOWN_SIZE, 0


@inline
def size_at(habits: Habits, ply: int) -> float:
    return float(habits.plies[min(ply, PLIES - 1), SIZE])


@inline
def note_size(habits: Habits, ply: int, nodes: int) -> None:
    ply = min(ply, PLIES - 1)
    samples = habits.plies[ply, SAMPLES] = min(habits.plies[ply, SAMPLES] + 1, MOST_SAMPLES)
    habits.plies[ply, SIZE] += (nodes - habits.plies[ply, SIZE]) / samples


@inline
def note_unfinished(habits: Habits, ply: int, nodes: int) -> None:
    habits.plies[min(ply, PLIES - 1), SIZE] = max(size_at(habits, ply), nodes)


@inline
def _code_weight(code: int, side: int) -> int:
    return BY_CODE + (side << CODE_BITS | (code * 0x9E3779B1 & 0xFFFFFFFF) >> 32 - CODE_BITS)


@inline
def _is_killer(habits: Habits, frame: Any, ply: int, code: int) -> bool:
    return bool(habits.plies[min(ply, PLIES - 1), KILLERS + frame[SIDE]] == code)


@inline
def learnt_rank(habits: Habits, frame: Any, ply: int, place: int) -> float:
    weights, code = habits.weights, codes_of(frame)[place]
    rank = weights[BY_PLACE + min(place, PLACES - 1)] + weights[_code_weight(code, frame[SIDE])]
    return float(rank + weights[KILLER] * _is_killer(habits, frame, ply, code))


@inline
def estimated_rank(habits: Habits, guess: float, sibling: float) -> float:
    """Each game's guesses have a scale of their own, which is that of the gaps between siblings."""
    spread = habits.weights[SPREAD]
    if guess != sibling:
        habits.weights[SPREAD] += (min(abs(guess - sibling), 4 * spread) - spread) / 1024
    return float(ESTIMATE_WEIGHT * guess / spread)


@inline
def hopeless_beside(habits: Habits, guess: float) -> float:
    """The guess below which a move is so much worse than another that it matters not how much."""
    return float(guess - HOPELESS_GAPS * habits.weights[SPREAD])


@inline
def enqueue(frame: Any, place: int, rank: float) -> None:
    item = int(max(min(rank, MAX_RANK), -MAX_RANK) * RANK_SCALE) << PLACE_BITS | place ^ PLACE_MASK
    queue, gap = queue_of(frame), frame[QUEUED]
    while gap > 0 and queue[gap - 1] < item:
        queue[gap] = queue[gap - 1]
        gap -= 1
    queue[gap] = item
    frame[QUEUED] += 1


@inline
def learn(habits: Habits, frame: Any, ply: int) -> None:
    """From a frame whose last move has passed. A weight for each turn takes up the good odds that
    any move has for being tried first."""
    weights = habits.weights
    for turn in range(frame[TRIED]):
        item, by_turn = queue_of(frame)[turn], BY_TURN + min(turn, TURNS - 1)
        odds = (item >> PLACE_BITS) / RANK_SCALE + weights[by_turn]
        surprise = (turn == frame[TRIED] - 1) - 1 / (1 + math.exp(-odds))
        code = codes_of(frame)[place_in(item)]
        weights[by_turn] += TURN_RATE * surprise
        weights[_code_weight(code, frame[SIDE])] += CODE_RATE * surprise
        weights[BY_PLACE + min(place_in(item), PLACES - 1)] += SHARED_RATE * surprise
        weights[KILLER] += SHARED_RATE * surprise * _is_killer(habits, frame, ply, code)


@inline
def note_killer(habits: Habits, frame: Any, ply: int) -> None:
    code = codes_of(frame)[place_in(queue_of(frame)[frame[TRIED] - 1])]
    habits.plies[min(ply, PLIES - 1), KILLERS + frame[SIDE]] = code
