"""Whether a win comes before the game's clock draws it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from ..db import lookup
from ..db.database import Database
from ..rules.clock import Clock, Clocked
from .results import Position

Step: TypeAlias = float | list[int]
"""A node of a proof: the plies within which it ends, or the keys at which the proof goes on."""


def against_the_clock(
    database: Database, rules: Clocked, positions: list[Position]
) -> Iterator[Position]:
    decided = [p for p in positions if (p.low > 0 or p.high < 0) and not p.terminal]
    clocks = {p.position: rules.clock(p.position) for p in decided if p.position is not None}
    starts = [p for p in decided if p.distance is None]
    steps = _proofs(database, starts, max((clock.plies for clock in clocks.values()), default=0))
    for position in positions:
        clock = None if position.position is None else clocks.get(position.position)
        if clock is None or _plies(position, steps, clock.plies) <= clock.plies:
            yield position
        else:
            value = None if clock.running else position.value
            yield replace(position, value=value, caveat=_caveat(position, clock))


def _caveat(position: Position, clock: Clock) -> str:
    left = f"the clock leaves {clock.plies} {'ply' if clock.plies == 1 else 'plies'}"
    if position.distance is None:
        length = "no win is proven within that. --shortest finds the quickest"
    else:
        length = f"the win takes {position.distance}"
    return f"It may be a draw by {clock.rule}: {left}, and {length}."


def _followed(position: Position) -> list[int]:
    """The winner's best move, or all of the loser's."""
    return [m.key for m in position.moves if position.high < 0 or m.move == position.best_move]


def _proofs(database: Database, positions: list[Position], depth: int) -> dict[int, Step]:
    """The stored proofs of some positions, by key, down to so many plies below them."""
    steps: dict[int, Step] = {
        move.key: move.distance - 1 for p in positions for move in p.moves if move.distance
    }
    layer = {key for position in positions for key in (position.key, *_followed(position))}
    for _ in range(depth):
        if not (keys := sorted(layer - steps.keys())):
            break
        found = lookup.proof_steps(database, keys)
        steps |= {key: found.get(key, math.inf) for key in keys}
        layer = {child for step in found.values() if isinstance(step, list) for child in step}
    return steps


def _plies(position: Position, steps: dict[int, Step], most: int) -> float:
    """Those within which a win is proven to end, if they are at most so many."""
    if position.distance is not None:
        return position.distance
    lengths: dict[int, float] = {}

    def length(step: Step, ply: int) -> float:
        if not isinstance(step, list):
            return step
        longest = 0.0 if step and ply < most else math.inf
        for key in step:
            if longest < math.inf and key not in lengths:
                lengths[key] = length(steps.get(key, math.inf), ply + 1)
            longest = max(longest, lengths.get(key, math.inf))
        return 1 + longest

    own = steps.get(position.key, math.inf)
    return min(math.inf if isinstance(own, list) else own, length(_followed(position), 0))
