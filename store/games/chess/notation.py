"""Between states, python-chess's boards and text. None of it needs Numba."""

import re
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError, require
from ...values import Array
from .layout import CASTLING_ROOKS, EN_PASSANT_SHIFT, PIECES_SHIFT, WHITE, WORDS

if TYPE_CHECKING:
    import chess
else:
    chess = require("chess", "chess")


_LETTERS = str.maketrans("123456789abc", "pPnNbBrRqQkK")
_RIGHTS = ["".join(r for n, r in enumerate("KQkq") if bits >> n & 1) or "-" for bits in range(16)]
_RANKS = [
    re.sub("0+", lambda run: str(len(run[0])), f"{bits:08b}"[::-1].replace("1", "{}"))
    for bits in range(256)
]
"""For each set of a rank's squares: its part of a FEN, with a place for each piece."""


def _split(state: Array) -> tuple[int, int]:
    occupied, first, second, third = state.tolist()
    return occupied, first | second << 64 | third << 128


def fen_of(state: Array) -> str:
    """python-chess takes several times as long. An en passant square stays even where the capture
    is illegal, since it is part of the key."""
    occupied, bits = _split(state)
    ranks = "/".join([_RANKS[rank] for rank in occupied.to_bytes(8, "little")])
    letters = f"{bits >> PIECES_SHIFT:032x}"[::-1].translate(_LETTERS)
    board = "/".join(ranks.format(*letters).split("/")[::-1])
    white, file = bits & WHITE, bits >> EN_PASSANT_SHIFT & 15
    behind = f"{chess.FILE_NAMES[file - 1]}{6 if white else 3}" if file else "-"
    return f"{board} {'bw'[white]} {_RIGHTS[bits >> 1 & 15]} {behind} 0 1"


def board_of(state: Array) -> "chess.Board":
    occupied, bits = _split(state)
    pieces, sets = bits >> PIECES_SHIFT, [0] * 16
    for square in chess.scan_forward(occupied):
        sets[pieces & 15] |= 1 << square
        pieces >>= 4
    board = chess.Board(None)
    board.occupied, board.occupied_co = occupied, [sum(sets[1::2]), sum(sets[::2])]
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = (
        sets[2 * kind - 1] | sets[2 * kind] for kind in chess.PIECE_TYPES
    )
    board.turn = bool(bits & WHITE)
    board.castling_rights = sum(
        1 << rook for right, rook in enumerate(CASTLING_ROOKS) if bits >> 1 + right & 1
    )
    if file := bits >> EN_PASSANT_SHIFT & 15:
        board.ep_square = chess.square(file - 1, 5 if board.turn else 2)
    return board


def state_of(board: "chess.Board") -> Array:
    bits, rights, white = int(board.turn), board.clean_castling_rights(), board.occupied_co[True]
    for right, rook in enumerate(CASTLING_ROOKS):
        bits |= (rights >> rook & 1) << 1 + right
    if board.ep_square is not None and board.has_pseudo_legal_en_passant():
        bits |= chess.square_file(board.ep_square) + 1 << EN_PASSANT_SHIFT
    for place, square in enumerate(chess.scan_forward(board.occupied)):
        piece = 2 * (board.piece_type_at(square) or 0) - 1 + (white >> square & 1)
        bits |= piece << PIECES_SHIFT + 4 * place
    data = (bits << 64 | board.occupied).to_bytes(8 * WORDS, "little")
    return np.frombuffer(data, "<u8").astype(np.uint64)


def move_of(code: int) -> "chess.Move":
    return chess.Move(code & 63, code >> 6 & 63, code >> 12 or None)


def code_of(move: "chess.Move") -> int:
    return move.from_square | move.to_square << 6 | (move.promotion or 0) << 12


def read_position(text: str) -> "chess.Board":
    fen, *rest = re.split(r"(?:^|\s)moves(?:\s|$)", text.strip(), maxsplit=1)
    board = read_fen(fen.strip())
    for number, word in enumerate(" ".join(rest).split(), 1):
        if (move := find_move(board, word)) is None:
            raise InputError(f"Move {number}, {word!r}, is not a legal move in {board.fen()}.")
        board.push(move)
    return board


def read_fen(fen: str) -> "chess.Board":
    try:
        board = chess.Board(chess.STARTING_FEN if fen in ("", "startpos") else fen)
    except ValueError as error:
        raise InputError(
            f"Cannot read the position: {error}. Write FEN, or FEN moves e2e4 ..."
        ) from error
    board.promoted = 0
    # Editors leave rights that the board rules out. Those of Chess960 name their rooks' files.
    if not re.search("[A-Ha-h]", "".join(fen.split()[2:3])):
        board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    if faults := board.status():
        causes = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise InputError(f"The position {fen!r} is not legal: {causes}.")
    return board


def find_move(board: "chess.Board", word: str) -> "chess.Move | None":
    for read in (board.parse_uci, board.parse_san):
        try:
            if move := read(word):  # a null move is false
                return move
        except ValueError:
            continue
    return None
