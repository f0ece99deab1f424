"""Kills that need no search, since the attacker can answer each move with a point kept for it.

Such points come in pairs, and no two pairs share one. Once the attacker has a stone in each,
`is_dead` is true wherever else the defender has played: more safe stones never leave more room, and
nor do more defending stones, unless they are at stake.
"""

from ....native.jit import inline, lean_kernel
from ...go.points import Points, first, join, only, size
from ...go.stones import beside, flood
from ..fight import Fight, vital_chain
from ..life import is_too_small, space_within

MOST_TO_KILL = 9
"""One stone seldom does for an eye space larger than this."""


@lean_kernel
def linked(fight: Fight, stones: Points) -> tuple[Points, Points]:
    """Those of the attacker's chains that can join safe ones in two ways, and those pairs."""
    grid, found, pairs = fight.grid, join(0, 0), join(0, 0)
    waiting = stones
    while waiting:
        doors = fight.empty & beside(grid, fight.safe | found) & ~pairs
        waiting &= beside(grid, doors)
        if waiting:
            chain = flood(grid, only(first(waiting)), stones)
            waiting &= ~chain
            doors &= beside(grid, chain)
            if size(doors) > 1:
                one = only(first(doors))
                found, pairs = found | chain, pairs | one | only(first(doors ^ one))
                waiting = stones & ~found
    return found, pairs


@lean_kernel
def _killers(fight: Fight, links: Points, pairs: Points, wanted: int) -> Points:
    """The links, and so many points of which each leaves too little room; or else nothing."""
    grid, safe, found = fight.grid, fight.safe | links, links | pairs
    # While links are made, the defender has time to capture, and to play where the target stood.
    seeds = fight.stake & (~safe if links else fight.defending | fight.empty)
    vital = join(0, 0) if seeds & ~fight.defending else vital_chain(fight)
    room = flood(grid, seeds, ~safe)
    space = space_within(fight, room, safe, vital)
    if links and is_too_small(fight, space):
        return found
    near = beside(grid, space) | beside(grid, fight.attacking & room)
    waiting = fight.empty & room & beside(grid, safe) & (near | beside(grid, near))
    if wanted > 1:
        waiting &= ~pairs
    while size(waiting) >= wanted and size(space & ~fight.attacking) <= MOST_TO_KILL:
        stone = only(first(waiting))
        waiting ^= stone
        joined = flood(grid, stone, stone | fight.attacking & ~safe)
        left = flood(grid, seeds, room & ~joined)
        if is_too_small(fight, space_within(fight, left, safe | joined, vital)):
            found |= joined
            wanted -= 1
            if not wanted:
                return found
    return join(0, 0)


@inline
def sure_kill(fight: Fight, attacker_moves: int) -> Points:
    """The points and stones that such a kill rests on, or else nothing."""
    wanted = 1 if attacker_moves else 2
    links, pairs = linked(fight, fight.attacking & ~fight.safe)
    found, waiting = _killers(fight, links, pairs, wanted), links
    while found and waiting:  # each link that can be spared makes for a smaller zone
        chain = flood(fight.grid, only(first(waiting)), links)
        fewer, pairs = linked(fight, links ^ chain)
        without = _killers(fight, fewer, pairs, wanted)
        if without:
            links, found = fewer, without
        waiting &= links & ~chain
    return found
