"""How chess positions and moves are packed. A state is four words:

    word 0      the occupied squares, a1 in bit 0
    word 1...   bit 0: White is to move; bits 1-4: castling rights KQkq; bits 8-11: the file of
                an en passant capture, plus one; from bit 12: four bits for each piece, from a1

A piece is its Polyglot number plus one: 1 a black pawn, 2 a white pawn, ... 12 a white king. The
en passant file is kept exactly when Polyglot hashes it: when a pawn stands beside the one that
has just moved, even if it is pinned. A key and a state therefore have the same features.

A move is `from + 64 * to + 4096 * promotion`, with python-chess's numbers.

With `symmetry=on`, colours are first swapped, and the ranks with them, if Black has more material
by `WORTH`, or as much and the move. The stored state is then the least, word by word, among the
images that play alike: all eight without pawns, two with them, and one with castling rights.
"""

WORDS = 4
MAX_MOVES = 15 * 27 + 8
"""More than fifteen queens and a king can have."""

WHITE = 1
WHITE_RIGHTS, BLACK_RIGHTS = 0b00110, 0b11000
RIGHTS = WHITE_RIGHTS | BLACK_RIGHTS
CASTLING_ROOKS = (7, 0, 63, 56)
"""The rooks' squares, in the order of the castling rights."""
EN_PASSANT_SHIFT = 8
PIECES_SHIFT = 12

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(1, 7)
WORTH = (0, 1, 3, 3, 5, 9, 0)
"""By kind."""

CASTLING_KEYS, EN_PASSANT_KEYS, TURN_KEY = 768, 772, 780
"""Places in Polyglot's table, after those of the pieces."""
