"""What chess knows about a mate within so many plies: the kernel `forcing` of `Kernels`.

The last three plies are searched here, on boards, without a table. Only the move that mates in time
is handed on, and the probe then proves it like any other.
"""

from typing import Any

from numba import types
from numba.core.cgutils import alloca_once, int32_t

from ...native.bits import instruction, lowest_bit_index
from ...native.jit import inline, lean_kernel
from ...values import Array
from .attacks import (
    LAST_RANKS,
    beside,
    bishop_attacks,
    king_attacks,
    knight_attacks,
    pawn_attacks,
    rook_attacks,
)
from .board import (
    Board,
    Guard,
    attackers,
    can_move,
    en_passant,
    guard_of,
    in_line,
    list_moves,
    promotions,
    targets,
    unpack,
)
from .layout import BISHOP, KNIGHT, MAX_MOVES, QUEEN, RIGHTS, ROOK, WHITE
from .packed import castling_rook, flags_after, passed_pawn, read, split

NO_MOVE = 0
MOVE_BITS = 15


@instruction(types.CPointer(types.int32)())
def _room_for_moves(builder: Any) -> Any:
    """On the stack. A function that calls this must not hand it back."""
    return alloca_once(builder, int32_t, MAX_MOVES)


@inline
def _moved(squares: int, source: int, target: int) -> int:
    return squares & ~(1 << source | 1 << target) | (squares >> source & 1) << target


@inline
def after(board: Board, move: int) -> Board:
    source, target, promotion = split(move)
    own, other = _moved(board.own, source, target), board.other & ~(1 << target)
    pawns, knights = _moved(board.pawns, source, target), _moved(board.knights, source, target)
    bishops, rooks = _moved(board.bishops, source, target), _moved(board.rooks, source, target)
    by_king, step, may_be_taken = board.kings >> source & 1 == 1, abs(target - source), False
    if promotion:
        pawns ^= 1 << target
        knights |= (promotion == KNIGHT) << target
        bishops |= (promotion in (BISHOP, QUEEN)) << target
        rooks |= (promotion in (ROOK, QUEEN)) << target
    elif pawns & en_passant(board):
        taken = 1 << passed_pawn(source, target)
        pawns, other = pawns ^ taken, other ^ taken
    elif pawns >> target & 1:
        may_be_taken = step == 16 and beside(1 << target) & pawns & other != 0
    elif by_king and step == 2:
        corner, middle = castling_rook(source, target)
        own, rooks = _moved(own, corner, middle), _moved(rooks, corner, middle)
    flags = flags_after(board.flags, source, target, by_king, may_be_taken)
    kings = _moved(board.kings, source, target)
    return Board(other, own, pawns, knights, bishops, rooks, kings, flags)


@lean_kernel
def _is_mate(board: Board) -> bool:
    king = lowest_bit_index(board.kings & board.own)
    flights, occupied = king_attacks(king) & ~board.own, (board.own | board.other) ^ 1 << king
    while flights:
        if not attackers(board, lowest_bit_index(flights), occupied):
            return False
        flights &= flights - 1
    guard = guard_of(board)
    return guard.checkers != 0 and not can_move(board, guard)


@lean_kernel
def _mate_in_one(board: Board) -> int:
    """Only moves that may give check are played."""
    guard, occupied = guard_of(board), board.own | board.other
    king = lowest_bit_index(board.kings & board.other)
    diagonal, straight = bishop_attacks(king, occupied), rook_attacks(king, occupied)
    by_pawn = pawn_attacks(1 << king, ~board.flags & WHITE) | LAST_RANKS | en_passant(board)
    anywhere = in_line(board, king, board.own)[1] | (board.kings if board.flags & RIGHTS else 0)
    near = by_pawn | beside(by_pawn)
    near = near << 8 | near << 16 | near >> 8 | near >> 16  # where a pawn may come from, and more
    left = board.own & (anywhere | ~(board.kings | board.pawns & ~near))
    while left:
        square, bit = lowest_bit_index(left), left & -left
        checking = (diagonal if board.bishops & bit else 0) | (straight if board.rooks & bit else 0)
        checking |= knight_attacks(king) if board.knights & bit else 0
        checking |= by_pawn if board.pawns & bit else 0
        reached = targets(board, guard, square) & (-1 if anywhere & bit else checking)
        most, least = promotions(board, square, reached)
        while reached:
            for kind in range(least, most + 1):
                move = square | lowest_bit_index(reached) << 6 | kind << 12
                if _is_mate(after(board, move)):
                    return move
            reached &= reached - 1
        left ^= bit
    return NO_MOVE


@inline
def _is_legal(board: Board, guard: Guard, move: int) -> bool:
    source, target, promotion = split(move)
    if not board.own >> source & 1:
        return False
    reached = targets(board, guard, source) & 1 << target
    return reached != 0 and (promotions(board, source, reached)[0] > 0) == (promotion > 0)


@lean_kernel
def _defence(board: Board, likely: int) -> int:
    """A move that is not answered by mate; `likely` in stalemate; or else -1."""
    guard = guard_of(board)
    if _is_legal(board, guard, likely) and _mate_in_one(after(board, likely)) == NO_MOVE:
        return likely
    moves = _room_for_moves()
    count = list_moves(board, guard, moves, MAX_MOVES)
    for bold in (True, False):
        for place in range(count):
            move: int = moves[place]
            forceful = (board.other >> (move >> 6 & 63) | board.kings >> (move & 63)) & 1 == 1
            if forceful == bold and move != likely and _mate_in_one(after(board, move)) == NO_MOVE:
                return move
    return -1 if count or guard.checkers else likely


@inline
def _mate_in_two(board: Board, moves: Array) -> int:
    """What has answered one move most often answers the next."""
    defence = NO_MOVE
    for move in moves:
        defence = _defence(after(board, move), defence)
        if defence < 0:
            return int(move)
    return NO_MOVE


@inline
def _promise_of_attack(board: Board, move: int) -> int:
    """Checks first, and those that leave few replies."""
    child = after(board, move)
    guard = guard_of(child)
    replies = list_moves(child, guard, _room_for_moves(), 0)
    return MAX_MOVES * (2 if guard.checkers else 1) - replies


@inline
def _promise_of_defence(board: Board, move: int) -> int:
    """Checks first, which leave the attacker few moves; then a new queen, and captures."""
    _, target, promotion = split(move)
    promise = 16 if guard_of(after(board, move)).checkers else 0
    promise += 5 * (board.rooks >> target & 1) + 3 * ((board.bishops | board.knights) >> target & 1)
    return promise + (board.pawns >> target & 1) + (8 if promotion == QUEEN else 0)


@lean_kernel
def forcing(params: Array, state: Array, plies: int, out: Array) -> int:
    board = unpack(read(state))
    if plies == 1:
        out[0] = _mate_in_one(board)
        return int(out[0] != NO_MOVE)
    count = list_moves(board, guard_of(board), out, len(out))
    if plies == 3:
        out[0] = _mate_in_two(board, out[:count])
        return int(out[0] != NO_MOVE)
    for place in range(count):
        move = out[place]
        promise = _promise_of_attack(board, move) if plies % 2 else _promise_of_defence(board, move)
        ranked, gap = promise << MOVE_BITS | move, place
        while gap and out[gap - 1] < ranked:
            out[gap], gap = out[gap - 1], gap - 1
        out[gap] = ranked
    for place in range(count):
        out[place] &= (1 << MOVE_BITS) - 1
    return count
