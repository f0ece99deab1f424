"""All that a build asks of the rules, which a worker can do without scratch files."""

from enum import Enum
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...errors import GameError
from ...rules.children import child_rows, row_tiers, states_of
from ...rules.interface import Rules
from ...values import INFINITY, ONGOING, Array, swapped, trimmed


class Purpose(Enum):
    FIND = "all children, and the moves to them if making those again would cost more"
    SOLVE = "the moves that can matter"
    CHECK = "all children, and the moves that can matter"


class Children(NamedTuple):
    """As in `ChildRows`."""

    counts: Array
    ends: Array
    same_player: Array
    keys: Array
    tiers: Array | int


def keys_of(rows: Array) -> Array:
    return swapped(trimmed(rows))


def children(
    rules: Rules, _: object, keys: Array, tier: int | None, purpose: Purpose
) -> tuple[Children, float]:
    """Also gives the seconds that it took. Without a `tier`, all positions are in tier 0."""
    began, rows = perf_counter(), swapped(keys)
    enough = rules.identity.extreme if purpose is Purpose.SOLVE else INFINITY
    counts, ends, same_player, found = child_rows(rules, rows, enough)
    if purpose is Purpose.SOLVE:
        counts, ends, same_player, found = pruned(enough, counts, ends, same_player, found)
    tiers: Array | int = 0
    if tier is not None and rules.tiers is not None:
        tiers = tier + 1 if rules.tiers.graded else row_tiers(rules, found)
        if isinstance(tiers, np.ndarray) and len(lower := np.flatnonzero(tiers < tier)):
            parent = rows[np.searchsorted(np.cumsum(counts), lower[:1], "right")]
            before, after = (rules.format(states_of(rules, r)[0]) for r in (parent, found[lower]))
            raise GameError(
                f"A move from position {before!r}, whose tier is {tier}, leads to {after!r}, whose "
                f"tier is {tiers[lower[0]]}. No move may lower it: mend tier, or remove it."
            )
    return Children(counts, ends, same_player, keys_of(found), tiers), perf_counter() - began


def pruned(extreme: int, counts: Array, ends: Array, *moves: Array) -> tuple[Array, ...]:
    """Without the moves beside one that wins at once, or one that loses at once beside others."""
    goes_on, loses = ends != extreme, (ends == -extreme) & (counts > 0)
    if (kept := counts * goes_on).sum() < len(moves[0]):
        needed = np.repeat(goes_on, counts)
        moves = tuple(some.compress(needed, axis=0) for some in moves)
    return kept, np.where(loses, ONGOING, ends), *moves
