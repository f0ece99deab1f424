"""What the opponents in the terminal and in the explorer share."""

from collections.abc import Callable

import negastore

SECONDS = 5
"""For a move, by default."""
PONDERING = 0.5, SECONDS, 4 * SECONDS
"""While the user thinks, each of their moves gets so many seconds, round after round."""


def is_proven(position: negastore.Position) -> bool:
    return position.terminal or (position.final and position.best_by == "proof")


def is_guess(position: negastore.Position) -> bool:
    return not is_proven(position) and len(position.moves) > 1


def best_move(position: negastore.Position) -> negastore.Move:
    return next(move for move in position.moves if move.move == position.best_move)


def ponder(store: negastore.Store, text: str | None, wanted: Callable[[], bool]) -> None:
    """Prepare a reply to each move, the likeliest first."""
    for seconds in PONDERING:
        moves = store.query(text, think=0).moves
        for move in sorted(moves, key=lambda move: (move.high, move.visits), reverse=True):
            if not wanted():
                return
            if not move.same_player:
                store.choose(move.position, think=seconds, progress=lambda _: wanted())
