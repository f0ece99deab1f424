"""Kernels that leave out moves which cannot be better than one that stays."""

from ...native.jit import kernel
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
def _free(fight: Fight, by_attacker: int, choices: Points, ko: int) -> Points:
    """The choices that are legal without a ko threat."""
    return legal(fight, by_attacker, choices if ko == NO_KO else choices & ~only(ko))


@kernel
def winning(fight: Fight, by_attacker: int, choices: Points, ko: int) -> Points:
    """The choices that end the fight at once in the mover's favour."""
    choices, found = _free(fight, by_attacker, choices, ko), join(0, 0)
    while choices:
        stone = only(first(choices))
        choices ^= stone
        after = place(fight, by_attacker, stone)[0]
        if is_dead(after) if by_attacker else is_alive(after):
            found |= stone
    return found


@kernel
def _is_lost(fight: Fight, by_attacker: int) -> bool:
    """Whether the opponent wins at once after any move or a pass, even a ko's recapture."""
    other = 1 - by_attacker
    threats = winning(fight, other, arena(fight), NO_KO)
    if not threats:
        return False
    replies = legal(fight, by_attacker, fight.empty)
    while replies:
        stone = only(first(replies & threats if replies & threats else replies))
        replies ^= stone
        after, ko = place(fight, by_attacker, stone)
        if not winning(after, other, threats if threats & ~stone else after.empty, ko):
            return False
    return True


@kernel
def forcing(fight: Fight, by_attacker: int, choices: Points, ko: int) -> Points:
    """The choices that win with the mover's next move at the latest, whatever the reply."""
    choices, found = _free(fight, by_attacker, choices, ko), join(0, 0)
    while choices:
        stone = only(first(choices))
        choices ^= stone
        after = place(fight, by_attacker, stone)[0]
        over = is_dead(after) if by_attacker else is_alive(after)
        if over or _is_lost(after, 1 - by_attacker):
            found |= stone
    return found


@kernel
def not_losing(fight: Fight, by_attacker: int, choices: Points) -> Points:
    """The choices, but for those that leave standing a threat to win within two moves."""
    other = 1 - by_attacker
    urgent = winning(fight, other, fight.empty, NO_KO)
    threats = forcing(fight, other, arena(fight) & ~urgent, NO_KO) | urgent
    waiting = choices if threats else threats
    while waiting:
        stone = only(first(waiting))
        waiting ^= stone
        after, ko = place(fight, by_attacker, stone)
        if winning(after, other, urgent, ko) or _any_forcing(after, other, threats, ko):
            choices ^= stone
    return choices


@kernel
def _any_forcing(fight: Fight, by_attacker: int, choices: Points, ko: int) -> bool:
    while choices:
        stone = only(first(choices))
        choices ^= stone
        if forcing(fight, by_attacker, stone, ko):
            return True
    return False
