"""What a tablebase asks of many positions: their tiers, and how many images they have.

From its highest bits down, a tier has the men that are gone, the pawns that are gone, each side's
material with the greater first, and the ranks that the pawns have gained. Colours do not count.
"""

import numpy as np

from ...values import Array, widen
from .layout import PIECES_SHIFT, RIGHTS, WORDS

KINDS = "PNBRQ"
SIDE_BITS, ADVANCE_BITS = 4 * len(KINDS), 7
BLACK_PAWN, WHITE_PAWN = 1, 2

PIECE_COUNTS = np.zeros(16, np.int64)
PIECE_COUNTS[1:11] = [1 << 4 * kind + SIDE_BITS * white for kind in range(5) for white in (0, 1)]
_TWO_PIECES = (PIECE_COUNTS[:, None] + PIECE_COUNTS).ravel()
"""What a byte of the list of pieces adds to the counts, which have four bits each."""


def tiers(states: Array) -> Array:
    men, counts = _material(states := widen(states, WORDS))
    white, black = counts >> SIDE_BITS, counts & (1 << SIDE_BITS) - 1
    pawns = (white & 15) + (black & 15)
    gone = (32 - men) << 5 | 31 - pawns
    sides = np.maximum(white, black) << SIDE_BITS | np.minimum(white, black)
    found: Array = (gone << 2 * SIDE_BITS | sides) << ADVANCE_BITS
    if len(rows := np.flatnonzero(pawns)):
        pieces, squares = _men(states[rows])
        ranks = squares >> 3
        gained = ranks * (pieces == WHITE_PAWN) + (7 - ranks) * (pieces == BLACK_PAWN)
        found[rows] += gained.sum(axis=0, dtype=np.int64)
    return found


def ending(tier: int) -> str:
    """Such as KQKR."""
    sides = tier >> ADVANCE_BITS + SIDE_BITS, tier >> ADVANCE_BITS
    return "".join(
        "K" + "".join(KINDS[kind] * (side >> 4 * kind & 15) for kind in reversed(range(5)))
        for side in sides
    )


def image_counts(states: Array) -> Array:
    """Swapping colours always gives another position, since the other side is then to move.

    So does every turn of the board but a reflection in a diagonal that both kings are on.
    """
    pieces, squares = _men(states)
    found = np.where(((pieces == WHITE_PAWN) | (pieces == BLACK_PAWN)).any(axis=0), 4, 16)
    found[states[:, 1] & np.uint64(RIGHTS) != 0] = 2
    for flip in (0, 63):
        turned = np.where(pieces, (squares >> 3 | squares << 3 & 63) ^ flip, squares)
        rows = np.flatnonzero((found == 16) & ((turned == squares) | (pieces < 11)).all(axis=0))
        own, image = (np.sort(64 * pieces[:, rows].astype(int) + at[:, rows], axis=0)
                      for at in (squares, turned))  # fmt: skip
        found[rows[(own == image).all(axis=0)]] = 8
    return found


def _material(states: Array) -> tuple[Array, Array]:
    men, data = np.bitwise_count(states[:, 0]).astype(np.int64), states.view(np.uint8)
    first = 8 + PIECES_SHIFT // 8
    counts = PIECE_COUNTS.take(data[:, first] >> 4)
    for byte in range(men.max(initial=0) // 2):
        counts += _TWO_PIECES.take(data[:, first + 1 + byte])
    return men, counts


def _men(states: Array) -> tuple[Array, Array]:
    """The pieces and their squares, with a column for each position. A missing piece is 0."""
    left, data = states[:, 0].copy(), states.view(np.uint8)
    pieces, squares = np.empty((2, np.bitwise_count(left).max(initial=0), len(states)), np.uint8)
    for man in range(len(pieces)):
        byte, high = divmod(16 + PIECES_SHIFT // 4 + man, 2)
        below = left - np.uint64(1)
        pieces[man], squares[man] = data[:, byte] >> 4 * high & 15, np.bitwise_count(below & ~left)
        left &= below
    return pieces, squares
