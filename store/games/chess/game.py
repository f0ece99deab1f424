"""Chess through python-chess, with Polyglot keys. There is no fifty-move rule, and a repetition
is a loop."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError, require
from ...rules.identity import Identity
from ...rules.interface import PLAYOUT_PLIES, Expansion, Rules, Successor
from ...rules.options import check_known
from ...rules.seeded import Dice
from ...values import ONGOING, Array, states_from_bytes, widen
from . import states as chess_states
from .states import CASTLING_ROOKS, EN_PASSANT_SHIFT, PIECES_SHIFT, WORDS

if TYPE_CHECKING:
    import chess
    from chess import polyglot
else:
    chess = require("chess", "chess")
    polyglot = require("chess.polyglot", "chess")

_TABLE = np.array(polyglot.POLYGLOT_RANDOM_ARRAY, np.uint64)
_RIGHTS = [
    sum(1 << rook for right, rook in enumerate(CASTLING_ROOKS) if rights >> right & 1)
    for rights in range(16)
]


def load(given: dict[str, str], seed: int) -> Rules:
    check_known("chess", given, ())
    return ChessRules(None, Identity("chess", max_value=1, seed=seed))


class ChessRules(Rules):
    fixed_keys = True

    def identify(self, states: Array) -> tuple[Array, Array]:
        states = _fit(states).copy()
        return chess_states.keys_of(_TABLE, states), states

    def values(self, states: Array) -> Array:
        return np.array([_value(board) for board in _boards(states)], np.int32)

    def expand(self, states: Array) -> Expansion:
        legal = [_moves(board) for board in _boards(states)]
        counts = np.array([len(moves) for moves in legal], np.int32)
        moves = np.array([move for moves in legal for move in moves], np.int32)
        keys, children = chess_states.play(_TABLE, _fit(states), counts, moves)
        return Expansion(counts, moves, np.zeros(len(moves), np.bool_), keys, children)

    def playouts(self, states: Array, seeds: Array) -> Array:
        return np.array(list(map(_playout, _boards(states), map(Dice, seeds.tolist()))), np.int32)

    def start(self) -> str:
        return chess.STARTING_FEN

    def parse(self, text: str) -> Array:
        fen, *rest = re.split(r"(?:^|\s)moves(?:\s|$)", text.strip(), maxsplit=1)
        board = _read_fen(fen.strip())
        for number, word in enumerate(" ".join(rest).split(), 1):
            board.push(_read_move(board, word, number))
        return _state(board)

    def format(self, state: Array) -> str:
        # By default python-chess drops an en passant square whose capture is illegal, and that
        # would change the key.
        return next(_boards(state[None])).fen(en_passant="fen")

    def successors(self, state: Array, text: str) -> list[Successor]:
        return sorted(super().successors(state, text), key=lambda successor: successor.move)

    def move_name(self, move: int) -> str:
        return _move(int(move)).uci()

    def draw(self, state: Array) -> str:
        board = next(_boards(state[None]))
        ranks = [f"{8 - row} {line}" for row, line in enumerate(str(board).splitlines())]
        mover = "White" if board.turn else "Black"
        return "\n".join([*ranks, f"  {' '.join(chess.FILE_NAMES)}", f"{mover} to move"])

    def board(self, state: Array) -> dict[str, Any]:
        board = next(_boards(state[None]))
        return {
            "kind": "chess",
            "rows": str(board).replace(" ", "").splitlines(),
            "points": [[file + rank for file in "abcdefgh"] for rank in "87654321"],
            "to_play": "w" if board.turn else "b",
        }


def _fit(states: Array) -> Array:
    return np.ascontiguousarray(widen(states, WORDS)[:, :WORDS])


def _boards(states: Array) -> Iterator["chess.Board"]:
    """One board, set to each position in turn."""
    states = _fit(states)
    board = chess.Board(None)
    rows = chess_states.bitboards(states).tolist()
    for row, flags in zip(rows, states[:, 1].tolist(), strict=True):
        board.clear_stack()
        board.occupied_co[chess.BLACK], board.occupied_co[chess.WHITE] = row[:2]
        board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = row[2:]
        board.occupied = row[0] | row[1]
        board.promoted = 0
        board.turn = bool(flags & 1)
        board.castling_rights = _RIGHTS[flags >> 1 & 15]
        file = flags >> EN_PASSANT_SHIFT & 15
        board.ep_square = chess.square(file - 1, 5 if board.turn else 2) if file else None
        yield board


def _state(board: "chess.Board") -> Array:
    bits = int(board.turn)
    for right, rook in enumerate(CASTLING_ROOKS):
        bits |= (board.clean_castling_rights() >> rook & 1) << 1 + right
    if board.ep_square is not None and board.has_pseudo_legal_en_passant():
        bits |= chess.square_file(board.ep_square) + 1 << EN_PASSANT_SHIFT
    for place, (_, piece) in enumerate(sorted(board.piece_map().items())):
        bits |= 2 * piece.piece_type - 1 + piece.color << PIECES_SHIFT + 4 * place
    state: Array = states_from_bytes([(bits << 64 | board.occupied).to_bytes(8 * WORDS, "little")])
    return state.ravel()


def _moves(board: "chess.Board") -> list[int]:
    """Sorted, so that a search does not depend on python-chess's order."""
    moves = [
        move.from_square | move.to_square << 6 | (move.promotion or 0) << 12
        for move in board.generate_legal_moves()
    ]
    moves.sort()
    return moves


def _move(number: int) -> "chess.Move":
    return chess.Move(number & 63, number >> 6 & 63, number >> 12 or None)


def _value(board: "chess.Board") -> int:
    if next(board.generate_legal_moves(), None) is None:
        return -1 if board.is_check() else 0
    return 0 if board.is_insufficient_material() else ONGOING


def _playout(board: "chess.Board", dice: Dice) -> int:
    player = board.turn
    for _ in range(PLAYOUT_PLIES):
        moves = _moves(board)
        if not moves or board.is_insufficient_material():
            return _value(board) if board.turn == player else -_value(board)
        board.push(_move(moves[dice.below(len(moves))]))
    return 0


def _read_fen(fen: str) -> "chess.Board":
    try:
        board = chess.Board(chess.STARTING_FEN if fen in ("", "startpos") else fen)
    except ValueError as error:
        raise InputError(
            f"Cannot read the position: {error}. Write FEN, or FEN moves e2e4 ..."
        ) from error
    board.promoted = 0
    if faults := board.status():
        causes = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise InputError(f"The position {fen!r} is not legal: {causes}.")
    return board


def _read_move(board: "chess.Board", word: str, number: int) -> "chess.Move":
    for read in (board.parse_uci, board.parse_san):
        try:
            if move := read(word):  # a null move is false
                return move
        except ValueError:
            continue
    raise InputError(f"Move {number}, {word!r}, is not a legal move in {board.fen()}.")
