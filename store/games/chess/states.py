"""Chess positions as states, with kernels that play legal moves and find Polyglot keys.

python-chess says which moves are legal. Its `push` and `zobrist_hash` would cost several times as
much again, so those steps are compiled here. A state is four words:

    word 0      the occupied squares, a1 in bit 0
    word 1...   bit 0: White is to move; bits 1-4: castling rights KQkq; bits 8-11: the file of
                an en passant capture, plus one; from bit 12: four bits for each piece, from a1

A piece is its Polyglot number plus one: 1 a black pawn, 2 a white pawn, ... 12 a white king. The
en passant file is kept exactly when Polyglot hashes it: when a pawn stands beside the one that
has just moved, even if it is pinned. A key and a state therefore have the same features.

A move is `from + 64 * to + 4096 * promotion`, with python-chess's numbers.
"""

import numpy as np

from ...native.jit import kernel
from ...values import Array

WORDS = 4
CASTLING_ROOKS = (7, 0, 63, 56)
"""The rooks' squares, in the order of the castling rights."""
EN_PASSANT_SHIFT = 8
PIECES_SHIFT = 12
WHITE_RIGHTS, BLACK_RIGHTS = 0b00110, 0b11000

PAWN, KING = 1, 6
CASTLING_KEYS, EN_PASSANT_KEYS, TURN_KEY = 768, 772, 780


@kernel
def _unpack(state: Array, squares: Array) -> int:
    """Fill in each square's piece, or 0, and return the bits below the pieces."""
    bit = 64 + PIECES_SHIFT
    for square in range(64):
        squares[square] = 0
        if np.int64(state[0]) >> square & 1:
            squares[square] = np.int64(state[bit >> 6]) >> (bit & 63) & 15
            bit += 4
    return int(np.int64(state[1]) & (1 << PIECES_SHIFT) - 1)


@kernel
def _pack(squares: Array, flags: int, table: Array, state: Array) -> np.uint64:
    """Fill in a state of zeros, and return its key."""
    key = np.uint64(0)
    state[1] = flags
    bit = 64 + PIECES_SHIFT
    for square in range(64):
        if squares[square]:
            key ^= table[64 * (squares[square] - 1) + square]
            state[0] |= np.uint64(1) << np.uint64(square)
            state[bit >> 6] |= np.uint64(squares[square]) << np.uint64(bit & 63)
            bit += 4
    if flags & 1:
        key ^= table[TURN_KEY]
    for right in range(4):
        if flags >> 1 + right & 1:
            key ^= table[CASTLING_KEYS + right]
    if flags >> EN_PASSANT_SHIFT:
        key ^= table[EN_PASSANT_KEYS + (flags >> EN_PASSANT_SHIFT) - 1]
    return key


@kernel
def _move(squares: Array, flags: int, move: int) -> int:
    """Play a legal move on the squares, and return the new flags."""
    source, target, promotion = move & 63, move >> 6 & 63, move >> 12
    white = flags & 1
    kind = (squares[source] + 1) // 2
    flags = (flags & (1 << EN_PASSANT_SHIFT) - 1) ^ 1
    for right in range(4):
        if source == CASTLING_ROOKS[right] or target == CASTLING_ROOKS[right]:
            flags &= ~(2 << right)
    if kind == KING:
        flags &= ~(WHITE_RIGHTS if white else BLACK_RIGHTS)
    if kind == KING and abs(target - source) == 2:
        rook = source + 3 if target > source else source - 4
        squares[(source + target) // 2] = squares[rook]
        squares[rook] = 0
    if kind == PAWN and (target - source) % 8 and not squares[target]:
        squares[source & 56 | target & 7] = 0
    if kind == PAWN and abs(target - source) == 16:
        enemy, file = 2 - white, target & 7
        if (file > 0 and squares[target - 1] == enemy) or (
            file < 7 and squares[target + 1] == enemy
        ):
            flags |= file + 1 << EN_PASSANT_SHIFT
    squares[target] = 2 * (promotion if promotion else kind) - 1 + white
    squares[source] = 0
    return flags


@kernel
def play(table: Array, states: Array, counts: Array, moves: Array) -> tuple[Array, Array]:
    """The keys and states after each position's moves."""
    keys = np.empty(len(moves), np.uint64)
    children = np.zeros((len(moves), WORDS), np.uint64)
    before, after = np.empty(64, np.int64), np.empty(64, np.int64)
    edge = 0
    for row in range(len(states)):
        flags = _unpack(states[row], before)
        for _ in range(counts[row]):
            for square in range(64):
                after[square] = before[square]
            keys[edge] = _pack(after, _move(after, flags, moves[edge]), table, children[edge])
            edge += 1
    return keys, children


@kernel
def keys_of(table: Array, states: Array) -> Array:
    keys = np.empty(len(states), np.uint64)
    squares, scratch = np.empty(64, np.int64), np.zeros(WORDS, np.uint64)
    for row in range(len(states)):
        keys[row] = _pack(squares, _unpack(states[row], squares), table, scratch)
    return keys


@kernel
def bitboards(states: Array) -> Array:
    """A row for each state: Black's squares, White's, and those of each kind from pawn to king."""
    boards = np.zeros((len(states), 8), np.uint64)
    squares = np.empty(64, np.int64)
    for row in range(len(states)):
        _unpack(states[row], squares)
        for square in range(64):
            if squares[square]:
                boards[row, (squares[square] + 1) % 2] |= np.uint64(1) << np.uint64(square)
                boards[row, (squares[square] + 3) // 2] |= np.uint64(1) << np.uint64(square)
    return boards
