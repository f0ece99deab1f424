"""What a position's moves prove of it, where its own node does not say so.

Bounds travel only along stored edges. So a position that is not expanded, or not stored at all,
has heard nothing from children that were solved by another way.
"""

from dataclasses import replace

from ..graph.bounds import clamped
from ..rules.identity import Identity
from .results import Position, stored_bounds


def with_its_moves(position: Position, identity: Identity) -> Position:
    moves = position.moves
    if not moves:
        return position
    low = max(position.low, *(move.low for move in moves))
    high = min(position.high, max(move.high for move in moves))
    # With loops, a child that only equals the position's own evidence may rest on it.
    unnamed = position.best_move is None and not identity.loops and low > -identity.extreme
    if (low, high) == (position.low, position.high) and not unnamed:
        return position

    best, final = max(moves, key=lambda move: move.low), low == high
    news = low > position.low or unnamed or high == -identity.extreme
    if news and best.low == low and (final or low > 0 or position.best_by != "uct"):
        position = replace(position, best_move=best.move, best_by="proof")
    elif final and position.best_by == "uct":
        position = replace(position, best_move=None, best_by=None)
    if position.mean is not None:
        mean = float(clamped(position.mean, *stored_bounds(low, high), identity.extreme))
        position = replace(position, mean=mean)
    if final:
        position = replace(position, final=True, value=int(low))
    return replace(position, low=low, high=high)
