"""States in kernels: reading and writing them, and playing a move without unpacking."""

from typing import NamedTuple

import numpy as np

from ...native.bits import popcount
from ...native.jit import inline
from ...values import Array
from .attacks import beside, down
from .layout import (
    BLACK_RIGHTS,
    CASTLING_ROOKS,
    EN_PASSANT_SHIFT,
    KING,
    PAWN,
    PIECES_SHIFT,
    RIGHTS,
    WHITE,
    WHITE_RIGHTS,
)


class Pieces(NamedTuple):
    """A list of four bits each, in the order of their squares: sixteen, and sixteen more."""

    low: int
    high: int


class Packed(NamedTuple):
    occupied: int
    flags: int
    pieces: Pieces


@inline
def read(state: Array) -> Packed:
    first, second, third = int(np.int64(state[1])), int(np.int64(state[2])), int(np.int64(state[3]))
    low = down(first, PIECES_SHIFT) | second << 64 - PIECES_SHIFT
    high = down(second, PIECES_SHIFT) | third << 64 - PIECES_SHIFT
    return Packed(int(np.int64(state[0])), first & (1 << PIECES_SHIFT) - 1, Pieces(low, high))


@inline
def words(packed: Packed) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    low, high = packed.pieces
    return (
        np.uint64(packed.occupied),
        np.uint64(packed.flags | low << PIECES_SHIFT),
        np.uint64(down(low, 64 - PIECES_SHIFT) | high << PIECES_SHIFT),
        np.uint64(down(high, 64 - PIECES_SHIFT)),
    )


@inline
def write(packed: Packed, state: Array) -> None:
    state[0], state[1], state[2], state[3] = words(packed)


@inline
def first(pieces: Pieces) -> int:
    return pieces.low & 15


@inline
def rest(pieces: Pieces) -> Pieces:
    return Pieces(down(pieces.low, 4) | pieces.high << 60, down(pieces.high, 4))


@inline
def kind_of(piece: int) -> int:
    return piece + 1 >> 1


@inline
def place_of(occupied: int, square: int) -> int:
    """The bit at which a square's piece is, or would be, in the list."""
    return 4 * popcount(occupied & (1 << square) - 1)


@inline
def _piece_on(packed: Packed, square: int) -> int:
    place = place_of(packed.occupied, square)
    piece = (packed.pieces.low if place < 64 else packed.pieces.high) >> (place & 63) & 15
    return piece if packed.occupied >> square & 1 else 0


@inline
def _lift(packed: Packed, square: int) -> Packed:
    place, (low, high) = place_of(packed.occupied, square), packed.pieces
    kept, later = (1 << (place & 63)) - 1, rest(packed.pieces)
    if place < 64:
        low, high = low & kept | later.low & ~kept, later.high
    else:
        high = high & kept | later.high & ~kept
    return Packed(packed.occupied ^ 1 << square, packed.flags, Pieces(low, high))


@inline
def _put(packed: Packed, square: int, piece: int) -> Packed:
    place, (low, high) = place_of(packed.occupied, square), packed.pieces
    kept, piece = (1 << (place & 63)) - 1, piece << (place & 63)
    if place < 64:
        low, high = low & kept | piece | (low & ~kept) << 4, high << 4 | down(low, 60)
    else:
        high = high & kept | piece | (high & ~kept) << 4
    return Packed(packed.occupied | 1 << square, packed.flags, Pieces(low, high))


@inline
def split(move: int) -> tuple[int, int, int]:
    """From, to, and the kind to promote to or else 0."""
    return move & 63, move >> 6 & 63, move >> 12


@inline
def passed_pawn(source: int, target: int) -> int:
    """The square of the pawn that a capture en passant takes."""
    return source & 56 | target & 7


@inline
def castling_rook(source: int, target: int) -> tuple[int, int]:
    """From and to, given the king's."""
    return source + 3 if target > source else source - 4, source + target >> 1


@inline
def flags_after(flags: int, source: int, target: int, by_king: bool, may_be_taken: bool) -> int:
    """`may_be_taken`: a pawn has made a double step, and one of the opponent's is beside it."""
    rights = flags & RIGHTS
    if rights:
        for right in range(4):
            if source == CASTLING_ROOKS[right] or target == CASTLING_ROOKS[right]:
                rights &= ~(2 << right)
        if by_king:
            rights &= BLACK_RIGHTS if flags & WHITE else WHITE_RIGHTS
    return ~flags & WHITE | rights | ((target & 7) + 1 << EN_PASSANT_SHIFT if may_be_taken else 0)


@inline
def played(packed: Packed, move: int) -> Packed:
    source, target, promotion = split(move)
    white, piece = packed.flags & WHITE, _piece_on(packed, source)
    kind, step, may_be_taken = kind_of(piece), abs(target - source), False
    if packed.occupied >> target & 1:
        packed = _lift(packed, target)
    elif kind == PAWN and step == 16:
        for square in (target - 1, target + 1):
            if beside(1 << target) >> square & 1 and _piece_on(packed, square) == 2 * PAWN - white:
                may_be_taken = True
    elif kind == PAWN and step != 8:
        packed = _lift(packed, passed_pawn(source, target))
    elif kind == KING and step == 2:
        corner, middle = castling_rook(source, target)
        packed = _put(_lift(packed, corner), middle, _piece_on(packed, corner))
    packed = _put(_lift(packed, source), target, 2 * promotion - 1 + white if promotion else piece)
    flags = flags_after(packed.flags, source, target, kind == KING, may_be_taken)
    return Packed(packed.occupied, flags, packed.pieces)
