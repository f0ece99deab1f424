"""A guess at whether a group will live. It orders the search, and never decides anything."""

import numpy as np

from ...native.jit import kernel
from ..go.points import Points, first, join, only, size
from ..go.stones import Grid, beside, flood
from .fight import Fight, arena
from .life import eye_space

# The log odds of life for each unit of `_features`, with the defender and the attacker to move.
# They come from a logistic regression on solved positions of random enclosed groups.
WEIGHTS = np.array(
    [
        [-8.86, -10.54],  # always
        [0.82, -0.06],  # separate eye spaces
        [1.01, 0.45],  # points of eye space left if the attacker filled all around it
        [1.14, 1.26],  # separate parts of that
        [0.23, 2.02],  # spaces that are closed already
        [1.48, 0.72],  # eyes of one point
        [0.73, 0.61],  # empty points of eye space that no live attacking stone touches
        [-0.83, -0.91],  # points of eye space that no defending stone touches
        [-0.37, -0.83],  # defending chains
        [0.74, 0.99],  # the target's liberties
        [-0.31, -1.07],  # defending stones in atari
        [-0.98, -2.38],  # whether all of the target is
        [1.09, 0.69],  # attacking stones in atari
        [0.16, 0.33],  # attacking stones with two liberties
    ]
)
CERTAIN = 12.0
"""The log odds that count as a guess of 1."""


@kernel
def count_parts(grid: Grid, points: Points) -> int:
    count = 0
    while points:
        points ^= flood(grid, only(first(points)), points)
        count += 1
    return count


@kernel
def _short_of_liberties(fight: Fight, stones: Points) -> tuple[Points, Points]:
    """The chains with one liberty, and those with two."""
    one = two = join(0, 0)
    while stones:
        chain = flood(fight.grid, only(first(stones)), stones)
        stones ^= chain
        liberties = size(beside(fight.grid, chain) & fight.empty)
        if liberties == 1:
            one |= chain
        elif liberties == 2:
            two |= chain
    return one, two


@kernel
def squeezed(fight: Fight) -> Fight:
    """The fight after the attacker has filled every point beside a safe one."""
    grid, region, stake, defending, attacking, empty, safe, haven = fight
    filled = empty & region & beside(grid, safe)
    safe = flood(grid, safe, safe | attacking | filled)
    return Fight(grid, region, stake, defending, attacking | filled, empty ^ filled, safe, haven)


@kernel
def _features(fight: Fight) -> tuple[int, ...]:
    """In the order of `WEIGHTS`. Each is capped where more would say little."""
    grid, defending = fight.grid, fight.defending
    group, target = defending & arena(fight), defending & fight.stake
    space = eye_space(fight) & ~defending
    sure_space = eye_space(squeezed(fight)) & ~defending
    in_atari = _short_of_liberties(fight, group)[0]
    prey, weak = _short_of_liberties(fight, fight.attacking & ~fight.safe)
    return (
        1,
        min(count_parts(grid, space), 3),
        min(size(sure_space), 7),
        min(count_parts(grid, sure_space), 2),
        min(count_parts(grid, space & ~flood(grid, fight.safe, ~defending)), 2),
        min(size(space & ~beside(grid, grid.everywhere & ~defending)), 2),
        min(size(space & fight.empty & ~beside(grid, fight.attacking & ~prey)), 6),
        min(size(space & ~beside(grid, defending)), 4),
        count_parts(grid, group),
        min(size(beside(grid, flood(grid, target, defending)) & fight.empty), 6),
        min(size(in_atari), 4),
        0 if target & ~in_atari else 1,
        min(size(prey), 4),
        min(size(weak), 4),
    )


@kernel
def life_estimate(fight: Fight, attacker_moves: int) -> float:
    """From -1 for a group that looks dead to 1 for one that looks alive."""
    odds = 0.0
    for row, count in enumerate(_features(fight)):
        odds += WEIGHTS[row, attacker_moves] * count
    return min(1.0, max(-1.0, odds / CERTAIN))
