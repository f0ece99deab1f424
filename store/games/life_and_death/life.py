"""Kernels that judge a group without playing: surely alive, or surely dead."""

from ...native.jit import kernel
from ..go.points import Points, first, join, only, size
from ..go.stones import beside, flood
from .fight import Fight, arena, rescued, vital_chain


@kernel
def living(fight: Fight) -> Points:
    """Benson's test: the stones that are safe even if the defender always passes, with their eyes.

    It is empty unless a stone at stake is among them. One that has joined a haven needs no eyes.
    """
    if rescued(fight) & fight.stake:
        return rescued(fight)
    grid, alive = fight.grid, fight.defending
    eyes = grid.everywhere & ~alive & ~flood(grid, fight.safe, ~alive)
    while size(eyes) > 1 and alive & fight.stake:
        waiting, failed, needed = alive, join(0, 0), alive
        while waiting:
            chain = flood(grid, only(first(waiting)), alive)
            waiting ^= chain
            touched = beside(grid, chain)
            vital = flood(grid, touched, eyes) & ~flood(grid, fight.empty & ~touched, eyes)
            needed |= vital
            if not vital or flood(grid, only(first(vital)), vital) == vital:
                failed |= chain
        if not failed:
            return needed
        alive ^= failed
        eyes &= ~flood(grid, beside(grid, failed), eyes)
    return join(0, 0)


@kernel
def is_alive(fight: Fight) -> bool:
    return bool(living(fight))


@kernel
def eye_space(fight: Fight) -> Points:
    """The points that could still end as an eye of the target, or as a shared liberty in a seki.

    The attacker can always fill a point beside a safe one, so each of those ends as a safe stone or
    a defending one. A connected set of such points that touches only one other point would be in
    atari there, so that point is a false eye and must be filled as well.
    """
    return space_within(fight, arena(fight), fight.safe, vital_chain(fight))


@kernel
def space_within(fight: Fight, room: Points, safe: Points, vital: Points) -> Points:
    grid = fight.grid
    if room & fight.haven:  # it may yet connect, so every point counts
        return room
    space = room & ~beside(grid, safe) & ~vital
    waiting = room & ~space
    while waiting and space:
        solid = flood(grid, only(first(waiting)), room & ~space)
        liberties = beside(grid, solid) & space
        waiting &= ~solid
        if size(liberties) == 1:
            space ^= liberties
            waiting |= liberties
    return space


@kernel
def is_dead(fight: Fight) -> bool:
    """Whether the target is taken, or has room for only one small eye, too little even for seki."""
    return is_too_small(fight, eye_space(fight))


@kernel
def is_too_small(fight: Fight, space: Points) -> bool:
    if size(space) == 2 and not space & fight.haven:
        return bool(beside(fight.grid, space) & space)
    return size(space) < 2
