"""The stones of a fight as kernels see them, and the moves that change them."""

from typing import NamedTuple

from ...native.jit import kernel
from ...values import Array
from ..go import stones
from ..go.points import Points, first, join, only
from ..go.stones import GRID_WORDS, NO_KO, Grid

DEFENDING, ATTACKING = 0, 2
"""Places in a state."""
REGION, RIM, STAKE, HAVEN, START = range(GRID_WORDS, GRID_WORDS + 10, 2)
"""Places in `params`. The rim is the empty points around the region, which give liberties to both
sides but take only the attacker's stones. `START` holds the problem's first state."""


class Fight(NamedTuple):
    grid: Grid
    region: Points
    stake: Points
    """Where the target's stones stood at the start."""
    defending: Points
    attacking: Points
    empty: Points
    safe: Points
    """Everything outside the region, and the attacking stones that are joined to it."""
    haven: Points
    """The defender's safe stones beside the fight. They count as part of the region."""


@kernel
def read_fight(params: Array, state: Array) -> Fight:
    grid, region = stones.read_grid(params), stones.read(params, REGION)
    defending, attacking = stones.read(state, DEFENDING), stones.read(state, ATTACKING)
    empty = (region | stones.read(params, RIM)) & ~(defending | attacking)
    outside = grid.everywhere & ~region
    safe = stones.flood(grid, outside, outside | attacking)
    stake, haven = stones.read(params, STAKE), stones.read(params, HAVEN)
    return Fight(grid, region, stake, defending, attacking, empty, safe, haven)


@kernel
def rescued(fight: Fight) -> Points:
    """The defending stones that are joined to safe ones."""
    return stones.flood(fight.grid, fight.haven, fight.defending) if fight.haven else fight.haven


@kernel
def arena(fight: Fight) -> Points:
    """What can be reached from the target without crossing a safe point."""
    return stones.flood(fight.grid, fight.stake & fight.defending, ~fight.safe)


@kernel
def vital_chain(fight: Fight) -> Points:
    """The chain that holds all that is left of the target, if one does. Its capture is the end."""
    target = fight.stake & fight.defending
    chain = stones.flood(fight.grid, only(first(target)), fight.defending) if target else target
    return join(0, 0) if target & ~chain else chain


@kernel
def legal(fight: Fight, by_attacker: int, choices: Points) -> Points:
    """The choices at which a side can place a stone, ko aside."""
    grid = fight.grid
    if by_attacker:
        choices &= fight.empty & (fight.region | stones.beside(grid, fight.defending))
        inner = choices & fight.region & ~stones.beside(grid, fight.safe)
        mortal = fight.defending & ~rescued(fight)
        allowed = stones.unsmothered(grid, inner, fight.attacking, mortal, fight.empty)
        return choices ^ inner | allowed
    choices &= fight.empty & fight.region
    exposed = fight.attacking & ~fight.safe
    inner = choices & ~stones.beside(grid, rescued(fight))
    return choices ^ inner | stones.unsmothered(grid, inner, fight.defending, exposed, fight.empty)


@kernel
def place(fight: Fight, by_attacker: int, stone: Points) -> tuple[Fight, int]:
    """The fight after a stone is played, and the point at which that stone could be retaken."""
    grid, safe, empty = fight.grid, fight.safe, fight.empty ^ stone
    theirs = fight.defending & ~rescued(fight) if by_attacker else fight.attacking & ~safe
    captured = stones.smothered(grid, stones.beside(grid, stone), theirs, empty)
    if by_attacker:
        defending, attacking = fight.defending ^ captured, fight.attacking | stone
        safe = stones.flood(grid, safe, safe | attacking)
        ko = NO_KO if stone & safe else stones.ko_point(grid, stone, captured, ~fight.defending)
    else:
        defending, attacking = fight.defending | stone, fight.attacking ^ captured
        ko = stones.ko_point(grid, stone, captured, empty | defending)
    empty |= captured
    return Fight(
        grid, fight.region, fight.stake, defending, attacking, empty, safe, fight.haven
    ), ko
