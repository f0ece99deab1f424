"""Kernels that judge a group without playing: surely alive, surely dead, or likely to be."""

import math
from typing import NamedTuple

from ...jit import kernel
from ...values import Array
from ..go.points import Points, first, join, only, size
from ..go.stones import GRID_WORDS, Grid, beside, flood, read, read_grid

DEFENDING, ATTACKING = 0, 2
"""Places in a state."""
REGION, RIM, TARGET, START = range(GRID_WORDS, GRID_WORDS + 8, 2)
"""Places in `params`. The rim is the empty points around the region, which give liberties to both
sides but take only the attacker's stones. `START` holds the problem's first state."""


class Fight(NamedTuple):
    grid: Grid
    region: Points
    defending: Points
    attacking: Points
    empty: Points
    safe: Points
    """Everything outside the region, and the attacking stones that are joined to it."""
    target: Points
    """The stones at stake that are on the board."""
    vital: Points
    """The chain that holds all of those, if one does: its capture ends the fight."""
    arena: Points
    """What can be reached from the target without crossing a safe point."""


@kernel
def read_fight(params: Array, state: Array) -> Fight:
    grid, region = read_grid(params), read(params, REGION)
    defending, attacking = read(state, DEFENDING), read(state, ATTACKING)
    empty = (region | read(params, RIM)) & ~(defending | attacking)
    outside = grid.everywhere & ~region
    safe = flood(grid, outside, outside | attacking)
    target = read(params, TARGET) & defending
    chain = flood(grid, only(first(target)), defending) if target else target
    vital = join(0, 0) if target & ~chain else chain
    arena = flood(grid, target, ~safe)
    return Fight(grid, region, defending, attacking, empty, safe, target, vital, arena)


@kernel
def unconditionally_alive(fight: Fight) -> Points:
    """Benson's test: the chains that cannot be captured even if the defender always passes."""
    grid, alive = fight.grid, fight.defending
    eyes = grid.everywhere & ~alive & ~flood(grid, fight.safe, ~alive)
    while eyes:
        waiting, failed = alive, join(0, 0)
        while waiting:
            chain = flood(grid, only(first(waiting)), alive)
            waiting ^= chain
            touched = beside(grid, chain)
            vital = flood(grid, touched, eyes) & ~flood(grid, fight.empty & ~touched, eyes)
            if not vital or flood(grid, only(first(vital)), vital) == vital:
                failed |= chain
        if not failed:
            return alive
        alive ^= failed
        eyes &= ~flood(grid, beside(grid, failed), eyes)
    return eyes


@kernel
def eye_space(fight: Fight) -> Points:
    """The points that could still end as an eye of the target, or as a shared liberty in a seki.

    The attacker can always fill a point beside a safe one, so each of those ends as a safe stone or
    a defending one. A connected set of such points that touches only one other point would be in
    atari there, so that point is a false eye and must be filled as well.
    """
    grid = fight.grid
    space = fight.arena & ~beside(grid, fight.safe) & ~fight.vital
    waiting = fight.arena & ~space
    while waiting and space:
        solid = flood(grid, only(first(waiting)), fight.arena & ~space)
        liberties = beside(grid, solid) & space
        waiting &= ~solid
        if size(liberties) == 1:
            space ^= liberties
            waiting |= liberties
    return space


@kernel
def cannot_live(grid: Grid, space: Points) -> bool:
    """Whether an eye space is at most one eye of two points, too small even for a seki."""
    return size(space) < 2 or (size(space) == 2 and bool(beside(grid, space) & space))


@kernel
def outlook(fight: Fight, attacker_moves: int) -> float:
    """A guess in [-1, 1] at how the defender stands."""
    space = eye_space(fight)
    return math.tanh(0.25 * (size(space & ~fight.defending) - 4 - attacker_moves))
