"""The rules of chess, on states as `layout` packs them. `params[0]` is the option `symmetry`."""

import numpy as np

from ...native.bits import ZERO, lowest_bit_index, popcount
from ...native.jit import lean_kernel
from ...values import ONGOING, Array
from .board import can_move, guard_of, is_dead, list_moves, unpack
from .layout import CASTLING_KEYS, EN_PASSANT_KEYS, EN_PASSANT_SHIFT, TURN_KEY, WHITE
from .packed import first, played, read, rest, write
from .symmetry import oriented
from .tiers import ADVANCE_BITS, BLACK_PAWN, PIECE_COUNTS, SIDE_BITS, WHITE_PAWN


@lean_kernel
def moves(params: Array, state: Array, out: Array) -> int:
    board = unpack(read(state))
    return list_moves(board, guard_of(board), out, len(out))


@lean_kernel
def play(params: Array, state: Array, move: int, child: Array) -> bool:
    write(played(read(state), move), child)
    return False


@lean_kernel
def value(params: Array, state: Array) -> int:
    board = unpack(read(state))
    if is_dead(board):
        return 0
    guard = guard_of(board)
    if can_move(board, guard):
        return ONGOING
    return -1 if guard.checkers else 0


@lean_kernel
def canonical(params: Array, state: Array) -> None:
    write(oriented(read(state)), state)


@lean_kernel
def key(params: Array, table: Array, state: Array) -> np.uint64:
    """Polyglot's, of the stored orientation."""
    if params[0]:
        canonical(params, state)
    left, flags, pieces = read(state)
    found: np.uint64 = table[TURN_KEY] if flags & WHITE else ZERO
    while left:
        found ^= table[(64 * (first(pieces) - 1) + lowest_bit_index(left)) % CASTLING_KEYS]
        left, pieces = left & left - 1, rest(pieces)
    for right in range(4):
        found ^= table[CASTLING_KEYS + right] if flags >> 1 + right & 1 else ZERO
    if flags >> EN_PASSANT_SHIFT:
        found ^= table[EN_PASSANT_KEYS + ((flags >> EN_PASSANT_SHIFT) - 1 & 7)]
    return found


@lean_kernel
def tier(params: Array, state: Array) -> int:
    """As `tiers.tiers` has it."""
    left, _, pieces = read(state)
    men, counts, gained = popcount(np.uint64(left)), 0, 0
    while left:
        piece, rank = first(pieces), lowest_bit_index(left) >> 3
        counts += PIECE_COUNTS[piece]
        gained += rank * (piece == WHITE_PAWN) + (7 - rank) * (piece == BLACK_PAWN)
        left, pieces = left & left - 1, rest(pieces)
    white, black = counts >> SIDE_BITS, counts & (1 << SIDE_BITS) - 1
    gone = (32 - men) << 5 | 31 - (white & 15) - (black & 15)
    sides = max(white, black) << SIDE_BITS | min(white, black)
    return int(((gone << 2 * SIDE_BITS | sides) << ADVANCE_BITS) + gained)
