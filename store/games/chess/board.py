"""A position as sets of squares, and its legal moves."""

from typing import Any, NamedTuple

from ...native.bits import lowest_bit_index
from ...native.jit import inline
from .attacks import (
    LAST_RANKS,
    LIGHT,
    ahead,
    between,
    bishop_attacks,
    king_attacks,
    knight_attacks,
    onward,
    pawn_attacks,
    rook_attacks,
)
from .layout import EN_PASSANT_SHIFT, KNIGHT, QUEEN, WHITE
from .packed import Packed, first, passed_pawn, rest

THIRD_RANK, SIXTH_RANK = 0xFF << 16, 0xFF << 40
# For castling on the first rank: what must be empty, and what must not be attacked.
SHORT_GAP, SHORT_PATH, LONG_GAP, LONG_PATH = 0x60, 0x70, 0x0E, 0x1C


class Board(NamedTuple):
    own: int
    """The mover's."""
    other: int
    pawns: int
    knights: int
    bishops: int
    """With the queens, as `rooks` is."""
    rooks: int
    kings: int
    flags: int


class Guard(NamedTuple):
    """What the safety of the mover's king asks of the other pieces."""

    king: int
    checkers: int
    allowed: int
    """Where they may go."""
    pinned: int


@inline
def unpack(packed: Packed) -> Board:
    white = ones = twos = fours = 0  # for each bit of a piece's Polyglot number, its squares
    left, pieces = packed.occupied, packed.pieces
    while left:
        bit, number = left & -left, first(pieces) - 1
        white |= bit if number & 1 else 0
        ones |= bit if number & 2 else 0
        twos |= bit if number & 4 else 0
        fours |= bit if number & 8 else 0
        left, pieces = left ^ bit, rest(pieces)
    own, queens = white if packed.flags & WHITE else packed.occupied ^ white, fours & ~ones
    return Board(
        own, packed.occupied ^ own, packed.occupied & ~(ones | twos | fours),
        ones & ~(twos | fours), twos & ~ones | queens, twos & ones | queens, fours & ones,
        packed.flags,
    )  # fmt: skip


@inline
def attackers(board: Board, square: int, occupied: int) -> int:
    """The opponent's pieces that would attack a square if just these squares were occupied."""
    found = pawn_attacks(1 << square, board.flags & WHITE) & board.pawns
    found |= knight_attacks(square) & board.knights | king_attacks(square) & board.kings
    found |= bishop_attacks(square, occupied) & board.bishops
    found |= rook_attacks(square, occupied) & board.rooks
    return found & board.other & occupied


@inline
def attacks(board: Board, square: int, occupied: int) -> int:
    """Those of the knight, bishop, rook or queen on a square."""
    if board.knights >> square & 1:
        return knight_attacks(square)
    found = bishop_attacks(square, occupied) if board.bishops >> square & 1 else 0
    return found | rook_attacks(square, occupied) if board.rooks >> square & 1 else found


@inline
def threatened(board: Board) -> int:
    """The squares that the opponent attacks, seeing through the mover's king."""
    occupied = (board.own & ~board.kings) | board.other
    found = pawn_attacks(board.pawns & board.other, ~board.flags & WHITE)
    found |= king_attacks(lowest_bit_index(board.kings & board.other))
    left = board.other & ~(board.pawns | board.kings)
    while left:
        found |= attacks(board, lowest_bit_index(left), occupied)
        left &= left - 1
    return found


@inline
def in_line(board: Board, king: int, side: int) -> tuple[int, int]:
    """A side's line pieces that bear on a king, and the pieces that alone stand in one's way."""
    bearing = shields = 0
    left = side & (bishop_attacks(king, 0) & board.bishops | rook_attacks(king, 0) & board.rooks)
    while left:
        way = between(king, lowest_bit_index(left)) & (board.own | board.other)
        bearing |= 0 if way else left & -left
        shields |= 0 if way & way - 1 else way
        left &= left - 1
    return bearing, shields


@inline
def guard_of(board: Board) -> Guard:
    king = lowest_bit_index(board.kings & board.own)
    checkers, pinned = in_line(board, king, board.other)
    checkers |= pawn_attacks(1 << king, board.flags & WHITE) & board.pawns & board.other
    checkers |= knight_attacks(king) & board.knights & board.other
    allowed = checkers | between(king, lowest_bit_index(checkers)) if checkers else ~board.own
    return Guard(king, checkers, 0 if checkers & checkers - 1 else allowed, pinned)


@inline
def en_passant(board: Board) -> int:
    """The square that such a capture would end on, as a set."""
    return (1 << (board.flags >> EN_PASSANT_SHIFT) >> 1) << (40 if board.flags & WHITE else 16)


@inline
def piece_targets(board: Board, guard: Guard, square: int) -> int:
    """Where a piece other than the king may go."""
    occupied, bit, white = board.own | board.other, 1 << square, board.flags & WHITE
    allowed = guard.allowed & onward(guard.king, square) if guard.pinned & bit else guard.allowed
    if not board.pawns & bit:
        return attacks(board, square, occupied) & allowed
    steps, captures = ahead(bit, white) & ~occupied, pawn_attacks(bit, white)
    steps |= ahead(steps & (THIRD_RANK if white else SIXTH_RANK), white) & ~occupied
    found = (steps | captures & board.other) & allowed
    behind = captures & en_passant(board)
    if behind:
        taken = 1 << passed_pawn(square, lowest_bit_index(behind))
        found |= 0 if attackers(board, guard.king, occupied ^ bit ^ behind ^ taken) else behind
    return found


@inline
def king_targets(board: Board, guard: Guard) -> int:
    unsafe, occupied = threatened(board), board.own | board.other
    found = king_attacks(guard.king) & ~(board.own | unsafe)
    rights, rank = (board.flags >> 1, 0) if board.flags & WHITE else (board.flags >> 3, 56)
    if rights & 1 and not (occupied >> rank & SHORT_GAP or unsafe >> rank & SHORT_PATH):
        found |= 1 << guard.king + 2
    if rights & 2 and not (occupied >> rank & LONG_GAP or unsafe >> rank & LONG_PATH):
        found |= 1 << guard.king - 2
    return found


@inline
def targets(board: Board, guard: Guard, square: int) -> int:
    if square == guard.king:
        return king_targets(board, guard)
    return piece_targets(board, guard, square)


@inline
def promotions(board: Board, square: int, reached: int) -> tuple[int, int]:
    """The last and the first kind that a piece may become there: both 0 if it stays as it is."""
    return (QUEEN, KNIGHT) if board.pawns >> square & 1 and reached & LAST_RANKS else (0, 0)


@inline
def list_moves(board: Board, guard: Guard, out: Any, room: int) -> int:
    """Write as many as there is room for, and count them all."""
    count, left = 0, board.own
    while left:
        square = lowest_bit_index(left)
        reached = targets(board, guard, square)
        kind, least = promotions(board, square, reached)
        while kind >= least:
            each = reached
            while each:
                if count < room:
                    out[count] = square | lowest_bit_index(each) << 6 | kind << 12
                count, each = count + 1, each & each - 1
            kind -= 1
        left &= left - 1
    return count


@inline
def can_move(board: Board, guard: Guard) -> bool:
    left = board.own & ~board.kings if guard.allowed else 0
    while left:
        if piece_targets(board, guard, lowest_bit_index(left)):
            return True
        left &= left - 1
    return king_attacks(guard.king) & ~(board.own | threatened(board)) != 0


@inline
def is_dead(board: Board) -> bool:
    """Whether material is insufficient: at most one knight, or else bishops on one colour."""
    if board.pawns | board.rooks:
        return False
    if board.knights:
        return not (board.bishops or board.knights & board.knights - 1)
    return not (board.bishops & LIGHT and board.bishops & ~LIGHT)
