"""Kernels that leave out moves which cannot be better than one that stays."""

from ...jit import kernel
from ..go.points import Points, first, join, only
from ..go.stones import NO_KO, beside, flood
from .fight import Fight, arena, legal, place, vital_chain
from .life import is_alive, is_dead


@kernel
def relevant(fight: Fight, by_attacker: int) -> Points:
    """The points that bear on the target. Of a chain's outside liberties, one stands for all."""
    grid, room = fight.grid, arena(fight)
    choices = room | beside(grid, room & fight.defending)
    busy = fight.region & ~fight.defending & ~fight.safe
    spare = fight.empty & choices & (beside(grid, fight.safe) | ~fight.region) & ~beside(grid, busy)
    spare &= beside(grid, fight.defending)
    spare &= ~(fight.region & beside(grid, fight.empty & ~fight.region))
    while spare:
        liberty = only(first(spare))
        chain = flood(grid, only(first(beside(grid, liberty) & fight.defending)), fight.defending)
        alike = spare & beside(grid, chain) & ~beside(grid, fight.defending & ~chain)
        spare &= ~(alike | liberty)
        if by_attacker and alike:
            choices &= ~alike | only(first(alike))
        elif chain & vital_chain(fight):
            choices &= ~alike
    return choices


@kernel
def winning(fight: Fight, by_attacker: int, choices: Points, ko: int) -> Points:
    """The choices that end the fight at once in the mover's favour, without retaking a ko."""
    choices = legal(fight, by_attacker, choices if ko == NO_KO else choices & ~only(ko))
    found = join(0, 0)
    while choices:
        stone = only(first(choices))
        choices ^= stone
        after = place(fight, by_attacker, stone)[0]
        if is_dead(after) if by_attacker else is_alive(after):
            found |= stone
    return found


@kernel
def not_losing(fight: Fight, by_attacker: int, choices: Points) -> Points:
    """The choices, but for those after which the opponent wins at once."""
    other = 1 - by_attacker
    threats = winning(fight, other, fight.empty, NO_KO)
    waiting = choices if threats else threats
    while waiting:
        stone = only(first(waiting))
        waiting ^= stone
        after, ko = place(fight, by_attacker, stone)
        if winning(after, other, threats, ko):
            choices ^= stone
    return choices
