"""A small network that guesses who wins, and how. It orders the search, and decides nothing.

Each empty point looks at the `SIGHT` around it. The sum of what they see, with a few counts of eye
space, gives an overview; and that gives the odds of a win, and says what kind of point is wanted.
`benchmarks/intuition.py` fits the weights, on random problems.
"""

import itertools
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....native.jit import inline, lean_kernel
from ....native.vectors import WIDTH, add, dot, load, positive, store, times
from ....values import Array
from ...go.points import MAX_POINTS, Points, first, only, size
from ...go.stones import NO_KO, beside, flood
from ..board import Board, Point
from ..fight import Fight
from ..kernels import PASS, Turn
from ..life import eye_space
from ..outlook import count_parts, squeezed

SIGHT = [step for step in itertools.product(range(-2, 3), repeat=2) if abs(step[0] * step[1]) < 4]
SEEN = len(SIGHT)
OFF_BOARD, SAFE, RIM, KO, NO_EYE, EYE, SURE_EYE, DEFENDING = range(8)
ATTACKING, KINDS = DEFENDING + 4, DEFENDING + 7
"""What a point is. A stone's kind also tells its chain's liberties, up to 4 or 3."""

# The rows of each mover's weights.
COUNTS = SEEN * KINDS
COUNTED = 4
TO_OVERVIEW = COUNTS + COUNTED * 8
TO_WANTED = TO_OVERVIEW + WIDTH
WANTED, WIN, PASSING, ROWS = range(TO_WANTED + WIDTH, TO_WANTED + WIDTH + 4)
POOLING = 0.125
FILE = Path(__file__).with_name("intuition.npy")


class Mind(NamedTuple):
    weights: Array
    around: Array
    """For each point, where in `kinds` those in its sight are."""
    kinds: Array
    """Of each point, then of all that is off the board, and of the rest of the board."""
    counts: Array
    layers: Array
    """What each point sees, and then room for a sum."""
    liking: Array
    """For each move: its log odds of winning, but for a constant."""


@cache
def weights() -> Array:
    found: Array = np.load(FILE).astype(np.float32).reshape(2 * ROWS, WIDTH)
    return found


def new_mind(board: Board, numbers: dict[Point, int]) -> Mind:
    around = np.zeros((MAX_POINTS, SEEN), np.uint8)
    for (x, y), number in numbers.items():
        near = [(x + dx, y + dy) for dx, dy in SIGHT]
        around[number] = [numbers.get(point, MAX_POINTS + (point in board)) for point in near]
    kinds = np.array([SAFE] * MAX_POINTS + [OFF_BOARD, SAFE], np.uint8)
    layers = np.zeros((MAX_POINTS + 1, WIDTH), np.float32)
    counts, liking = np.zeros(COUNTED, np.int64), np.zeros(PASS + 1, np.float32)
    return Mind(weights(), around, kinds, counts, layers, liking)


@inline
def _mark(kinds: Array, points: Points, kind: int) -> None:
    while points:
        point = first(points)
        points ^= only(point)
        kinds[point] = kind


@inline
def _mark_chains(kinds: Array, fight: Fight, stones: Points, kind: int, most: int) -> None:
    while stones:
        chain = flood(fight.grid, only(first(stones)), stones)
        stones ^= chain
        liberties = size(beside(fight.grid, chain) & fight.empty)
        _mark(kinds, chain, kind + max(min(liberties, most) - 1, 0))


@lean_kernel
def observe(kinds: Array, counts: Array, fight: Fight, turn: Turn) -> None:
    space, sure = eye_space(fight) & ~fight.defending, eye_space(squeezed(fight)) & ~fight.defending
    inside = fight.empty & fight.region
    _mark(kinds, fight.attacking & fight.safe, SAFE)
    _mark(kinds, fight.empty ^ inside, RIM)
    _mark(kinds, inside & ~space, NO_EYE)
    _mark(kinds, inside & space & ~sure, EYE)
    _mark(kinds, inside & space & sure, SURE_EYE)
    _mark_chains(kinds, fight, fight.defending, DEFENDING, 4)
    _mark_chains(kinds, fight, fight.attacking & ~fight.safe, ATTACKING, 3)
    if turn.ko != NO_KO:
        kinds[turn.ko] = KO
    counts[0] = min(count_parts(fight.grid, space), 3) + 4 * turn.passes
    counts[1] = min(count_parts(fight.grid, sure), 3) + 4 * turn.quiet
    counts[2] = min(size(sure), 7)
    counts[3] = min(size(space) // 2, 7)


@inline
def _layer(mind: Mind, start: int, total: Any, below: Any) -> Any:
    store(mind.layers, MAX_POINTS, below)
    for unit in range(WIDTH):
        total = add(total, times(load(mind.weights, start + unit), mind.layers[MAX_POINTS, unit]))
    return total


@lean_kernel
def guess(mind: Mind, attacker_moves: int, points: Points) -> float:
    """The log odds that the mover wins what was observed. It rates a pass and the points too."""
    table, base = mind.weights, attacker_moves * ROWS
    nothing = pooled = times(load(table, 0), 0.0)
    waiting = points
    while waiting:
        point = first(waiting)
        waiting ^= only(point)
        seen = nothing
        for step in range(SEEN):
            seen = add(
                seen, load(table, base + step * KINDS + mind.kinds[mind.around[point, step]])
            )
        seen = positive(seen)
        store(mind.layers, point, seen)
        pooled = add(pooled, seen)
    overview = nothing
    for count in range(COUNTED):
        overview = add(overview, load(table, base + COUNTS + 8 * count + mind.counts[count]))
    overview = positive(_layer(mind, base + TO_OVERVIEW, overview, times(pooled, POOLING)))
    wanted = _layer(mind, base + TO_WANTED, load(table, base + WANTED), overview)
    while points:
        point = first(points)
        points ^= only(point)
        mind.liking[point] = dot(wanted, load(mind.layers, point))
    mind.liking[PASS] = dot(overview, load(table, base + PASSING))
    return float(dot(overview, load(table, base + WIN)))
