"""The one rule for an answer's best move, and for what its moves add to its bounds.

Bounds travel only along stored edges. So a position that is not expanded, or not stored at all,
has heard nothing from children that were solved by another way.
"""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from typing import Literal, NamedTuple

from ..graph.bounds import clamped
from ..rules.identity import Identity
from .results import Bound, Position, stored_bounds


class Proven(NamedTuple):
    """A best move by proof, with what that proof knew of the position."""

    move: str
    low: Bound
    final: bool = False
    has_distance: bool = False


def proven_in(position: Position) -> list[Proven]:
    if position.best_by != "proof" or position.best_move is None:
        return []
    return [Proven(position.best_move, position.low, position.final, position.distance is not None)]


def concluded(
    position: Position, proofs: Iterable[Proven], identity: Identity, *, binding: bool
) -> Position:
    """The position with the bounds that its moves show, and its best move.

    Of proofs that know as much, the first counts. One that is `binding` stands against UCT even if
    it wins nothing, since best play from a final position may rest on it.
    """
    if not position.moves:
        return position
    narrowed = _narrowed(position, identity)
    proofs = [*proofs, *_by_a_child(position, narrowed, identity)]
    move, by = _best(narrowed, proofs, -identity.extreme, binding=binding)
    return replace(narrowed, best_move=move, best_by=by)


def _best(
    position: Position, proofs: list[Proven], lost: int, *, binding: bool
) -> tuple[str | None, Literal["proof", "uct"] | None]:
    current = [proof for proof in proofs if proof.low >= position.low]
    tried = [
        move
        for move in ([] if position.final else position.moves)
        if move.visits and move.mean is not None and move.high >= position.low and move.high > lost
    ]
    if current and (binding or position.low > 0 or not tried):
        return max(current, key=attrgetter("has_distance", "final")).move, "proof"
    if tried:
        merit = ("mean", "visits") if tried[0].prior is None else ("visits", "mean")
        return max(tried, key=attrgetter(*merit)).move, "uct"
    return None, None


def _narrowed(position: Position, identity: Identity) -> Position:
    low = max(position.low, *(move.low for move in position.moves))
    high = min(position.high, max(move.high for move in position.moves))
    if (low, high) == (position.low, position.high):
        return position
    if position.mean is not None:
        mean = float(clamped(position.mean, *stored_bounds(low, high), identity.extreme))
        position = replace(position, mean=mean)
    if low == high:
        position = replace(position, final=True, value=int(low))
    return replace(position, low=low, high=high)


def _by_a_child(own: Position, narrowed: Position, identity: Identity) -> list[Proven]:
    best, lost = max(own.moves, key=attrgetter("low")), -identity.extreme
    # With loops, a child that only equals the position's own evidence may rest on it.
    gains = best.low > (own.low if identity.loops else lost)
    return [Proven(best.move, best.low)] if gains or own.high > narrowed.high == lost else []
