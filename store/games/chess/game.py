"""Chess, with Polyglot keys. Searches know no fifty-move rule, and a repetition is a loop.

Searches run on `kernels`. python-chess reads and writes the text, and answers for a few positions.
"""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError, require
from ...rules import options
from ...rules.clock import Clock
from ...rules.example import Example
from ...rules.identity import Identity
from ...rules.interface import Kernels, Outcome, Rules, Successor, Tiers
from ...rules.kernels.adapter import CompiledRules
from ...rules.kernels.game import TunedGame, lazy_kernels
from ...rules.lists import Row
from ...values import ONGOING, Array
from . import epd, pgn, tiers, words
from .layout import MAX_MOVES, TURN_KEY, WORDS, WORTH
from .lists import ChessLists
from .notation import board_of, code_of, fen_of, find_move, move_of, read_position, state_of

if TYPE_CHECKING:
    import chess
    from chess import polyglot
else:
    chess = require("chess", "chess")
    polyglot = require("chess.polyglot", "chess")


def load(given: dict[str, str], seed: int) -> Rules:
    options.check_known("chess", given, ["symmetry"])
    symmetry = options.read("symmetry", given.get("symmetry", "off"), bool)
    # Without symmetry, the game goes by the name that it had before there was the option.
    written = {"symmetry": "on"} if symmetry else {}
    identity = Identity("chess", written, max_value=1, seed=seed, defaults={"symmetry": "off"})
    return ChessRules(Chess(symmetry), identity)


def _bare(text: str) -> str:
    """FEN and moves, from a line of EPD, an engine's `position` command, or one game of PGN."""
    if not pgn.is_pgn(text):
        return epd.without_operations(re.sub(r"^\s*position\s+(fen\s+)?", "", text))
    rows = pgn.positions(text) or [Row(1, chess.STARTING_FEN)]
    if len(rows) > 1:
        raise InputError("There is more than one game in this PGN.")
    _, fen, fault = rows[0]
    if fault:
        raise InputError(fault)
    return fen


class Chess(TunedGame):
    words, max_moves, features = WORDS, MAX_MOVES, TURN_KEY + 1
    moves, play, value, key = lazy_kernels(f"{__package__}.kernels")
    branch = None
    _list_reader = ChessLists
    _tiers = Tiers("material and pawns", tiers.tiers, describe=tiers.ending)

    def __init__(self, symmetry: bool) -> None:
        self.symmetry = symmetry
        self._interpreted_rows = 2000 if symmetry else 8000
        self.params = np.array([symmetry], np.uint64)
        self._image_counts = tiers.image_counts if symmetry else None

    def start(self) -> str:
        return chess.STARTING_FEN

    def parse(self, text: str) -> Array:
        return state_of(read_position(_bare(text)))

    def format(self, state: Array) -> str:
        return fen_of(state)

    def move_name(self, move: int) -> str:
        return move_of(int(move)).uci()

    def draw(self, state: Array) -> str:
        board = board_of(state)
        ranks = [f"{8 - row} {line}" for row, line in enumerate(str(board).splitlines())]
        mover = "White" if board.turn else "Black"
        return "\n".join([*ranks, f"  {' '.join(chess.FILE_NAMES)}", f"{mover} to move"])

    def board(self, state: Array) -> dict[str, Any]:
        board = board_of(state)
        legal = list(board.legal_moves)
        return {
            "kind": "chess",
            "rows": str(board).replace(" ", "").splitlines(),
            "points": [[file + rank for file in "abcdefgh"] for rank in "87654321"],
            "to_play": "w" if board.turn else "b",
            "clicks": {m.uci(): [_cell(m.from_square), _cell(m.to_square)] for m in legal},
            "labels": {move.uci(): board.san(move) for move in legal},
            "ending": _ending(board),
        }

    def _objects(self, states: Array) -> list["chess.Board"]:
        return [board_of(state) for state in states]

    def _example(self) -> Example:
        def positions(states: Array) -> list[str]:
            return [fen_of(state).removesuffix(" 0 1") for state in states]

        return Example("plain_chess.py:Chess", {}, positions)

    def _interpret_value(self, state: Array) -> int:
        board = board_of(state)
        if not any(board.generate_legal_moves()):
            return -1 if board.is_check() else 0
        return 0 if board.is_insufficient_material() else ONGOING

    def _interpret_key(self, table: Array, state: Array) -> tuple[int, Array]:
        if self.symmetry:
            state = min(map(state_of, _images(board_of(state))), key=np.ndarray.tolist)
        return polyglot.zobrist_hash(board_of(state)), state

    def _interpret_moves(self, state: Array) -> dict[int, Array]:
        board, children = board_of(state), {}
        for move in list(board.generate_legal_moves()):
            board.push(move)
            children[code_of(move)] = state_of(board)
            board.pop()
        return children


def _cell(square: int) -> list[int]:
    return [chess.square_file(square), 7 - chess.square_rank(square)]


def _ending(board: "chess.Board") -> str | None:
    if not any(board.legal_moves):
        return "checkmate" if board.is_check() else "stalemate"
    return "insufficient material" if board.is_insufficient_material() else None


def _images(board: "chess.Board") -> list["chess.Board"]:
    """Those that may be the stored orientation."""
    lead = sum(WORTH[p.piece_type] * (2 * p.color - 1) for p in board.piece_map().values())
    images = [board.mirror() if (lead, board.turn) < (0, True) else board]
    flips = [chess.flip_horizontal, chess.flip_vertical, chess.flip_diagonal]
    for flip in flips[: 0 if board.castling_rights else 1 if board.pawns else 3]:
        images += [image.transform(flip) for image in images]
    return images


class ChessRules(CompiledRules):
    fixed_keys = has_words = True
    game: Chess

    def __init__(self, game: Chess, identity: Identity) -> None:
        super().__init__(game, identity)
        self.table = np.array(polyglot.POLYGLOT_RANDOM_ARRAY, np.uint64)

    @property
    def kernels(self) -> Kernels:
        from .kernels import canonical, tier
        from .mating import forcing

        orienting = canonical if self.game.symmetry else None
        return super().kernels._replace(canonical=orienting, forcing=forcing, tier=tier)

    def clock(self, text: str) -> Clock:
        return words.clock(read_position(_bare(text)))

    def read_move(self, state: Array, text: str) -> tuple[str, int] | None:
        """SAN, with or without the move's number."""
        found = re.match(r"(?:\d+\.+\s*)?([^\s,!?]+)[!?]*", text)
        move = found and find_move(board_of(state), found[1])
        return (move.uci(), found.end()) if found and move else None

    def describe(self, outcome: Outcome) -> list[str]:
        return words.describe(outcome._replace(position=_bare(outcome.position)))

    def text_of(self, position: object) -> str | None:
        if not isinstance(position, chess.Board):
            return None
        if position.chess960 or position.uci_variant != "chess":
            variant = "Chess960" if position.chess960 else position.uci_variant
            raise InputError(f"The board is one of {variant}, and this game is standard chess.")
        return position.fen(en_passant="fen")

    def successors(self, state: Array, text: str) -> list[Successor]:
        """If the text brings a clock, theirs carry it on."""
        found = sorted(super().successors(state, text), key=lambda successor: successor.move)
        if text.split()[4:] == ["0", "1"]:
            return found
        board = read_position(_bare(text))
        return [_with_clocks(board, move) for move in found] if board.halfmove_clock else found


def _with_clocks(board: "chess.Board", successor: Successor) -> Successor:
    board.push(chess.Move.from_uci(successor.move))
    clocks = f"{board.halfmove_clock} {board.fullmove_number}"
    board.pop()
    return successor._replace(position=successor.position.removesuffix("0 1") + clocks)
