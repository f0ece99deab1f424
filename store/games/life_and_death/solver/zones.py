"""Relevance zones: the points that a win rests on.

A win with zone Z holds, by the same moves, wherever the loser has more stones outside Z. So once
one move that leaves its own refutation's zone untouched has failed, so have all moves outside that
zone.

That needs play outside Z to change nothing in it. So a zone is *closed*: it holds each of its
chains whole, with one of its liberties. A win that needs a pass has the whole board as its zone,
since moves elsewhere interrupt the passes.
"""

from ....native.jit import kernel
from ...go.points import Points, first, only
from ...go.stones import beside, flood
from ..fight import Fight


@kernel
def _breathing(fight: Fight, zone: Points, stones: Points, air: Points) -> Points:
    """The zone with each chain of `stones` that is in it made whole, and given a point of `air`."""
    grid = fight.grid
    held = flood(grid, zone, stones)
    zone |= held
    short = held & ~flood(grid, beside(grid, zone & air) | fight.haven, held)
    while short:
        liberties = beside(grid, flood(grid, only(first(short)), short)) & air
        # The attacker is quick to fill those that lie next to the wall.
        sheltered = liberties & ~beside(grid, fight.safe)
        liberty = only(first(sheltered if sheltered else liberties))
        zone |= liberty
        short &= ~flood(grid, beside(grid, liberty) | only(first(short)), short)
    return zone


@kernel
def closed(fight: Fight, zone: Points) -> Points:
    zone = _breathing(fight, zone, fight.defending, fight.empty)
    return _breathing(fight, zone, fight.attacking & ~fight.safe, fight.empty)


@kernel
def of_death(fight: Fight, killers: Points) -> Points:
    """What `is_dead` rests on. More defending stones make no room, unless they are at stake."""
    return closed(fight, fight.attacking & fight.safe | killers | fight.stake)


@kernel
def before(fight: Fight, after: Fight, stone: Points, zone: Points, takes_ko: bool) -> Points:
    """The zone in which a stone has the effect that the zone after it needs. It is not closed."""
    grid = fight.grid
    captured = after.empty & ~fight.empty
    zone |= stone | captured | beside(grid, captured)
    if takes_ko:
        zone |= beside(grid, stone)
    if stone & ~fight.region:  # a point of the rim is open only beside a defending stone
        zone |= beside(grid, stone) & fight.defending
    return closed(after, zone)


@kernel
def of_alike(fight: Fight, liberties: Points) -> Points:
    """All the outside liberties of the chains that have these, since one has stood for the rest."""
    grid = fight.grid
    chains = flood(grid, beside(grid, liberties), fight.defending)
    return beside(grid, chains) & fight.empty & (fight.safe | beside(grid, fight.safe))


@kernel
def of_suicide(fight: Fight, by_attacker: int, stone: Points, zone: Points) -> Points:
    """The zone, with what keeps a stone from being played. It is not closed."""
    grid, exposed = fight.grid, fight.attacking & ~fight.safe
    mine, theirs = (exposed, fight.defending) if by_attacker else (fight.defending, exposed)
    chain = flood(grid, stone, mine | stone)
    zone |= chain | beside(grid, chain)
    return _breathing(fight, zone, flood(grid, beside(grid, stone), theirs), fight.empty ^ stone)
