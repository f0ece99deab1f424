"""A position from each game of a PGN file.

A game that has a FEN tag is a problem with its solution, so it gives that position. Any other gives
the one at the end of its main line.

python-chess reads each game. But it ends one only at a blank line, and passes over what it does not
know, so that it takes `Sf3` for a pawn's move. So games are parted here, and such moves are noted.
"""

import io
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from ...errors import InputError, require
from ...rules.lists import Row
from .notation import read_fen
from .stipulations import check_remarks, check_stipulation

if TYPE_CHECKING:
    import chess
    import chess.pgn
else:
    chess = require("chess", "chess")
    require("chess.pgn", "chess")

SHOWN = 80
"""So many characters of a bad game stand for it."""

_COMMENT = re.compile(
    r'\{(?:(?!\n\[Event\ "|\n\n\[\w+\ ")[^}])*+\}?|;.*|^[^\S\n]*[%\#].*', re.MULTILINE
)
_PART = re.compile(
    rf"(?P<comment>{_COMMENT.pattern})|"
    r"""(?P<tags>^[^\S\n]*\[(?!%)(?:.*"\s*\]|.*)|\[\w+\ ".*"\])
    |(?P<result>1-0|0-1|1/2-1/2|\u00bd-\u00bd|\*)
    |(?P<first>(?<!\w)1\.(?!\s*[.\u2026]))
    |[()]
    |(?P<move>(?:[^\W\d][\w:-]*?)?[^\W\d]\d|[0oO]-?[oO](?:-?[oO])?\b|0-0(?:-0)?|--|\b0000\b|@@@@
        |(?:[KQRBNPa-h]x[KQRBNPa-h]|[KQRBN][a-h])\b)
    |[^\W\d]+""",
    re.VERBOSE | re.MULTILINE,
)
_KNOWN_MOVE = re.compile(r"[PNBRQK]?[a-h]?[1-8]?[-x]?[a-h][1-8]|O-O(-O)?|0-0(-0)?|--|Z0|0000|@@@@")
_LOOKS_LIKE_IT = re.compile(r'^\s*(?:\[\s*\w+\s*["\u201c]|1\s*\.\s*[a-hN\u2658])', re.MULTILINE)
_TYPESET = str.maketrans("♔♕♖♗♘♚♛♜♝♞\u201c\u201d\xa0\u00d7", "KQRBN" * 2 + '"" x', "♙♟")
_STANDARD = ("", "standard", "chess", "classical", "normal", "from position")


class _PlacedError(InputError):
    def __init__(self, part: re.Match[str], cause: object) -> None:
        super().__init__(cause)
        self.place = part.start()


@dataclass
class _Game:
    start: int
    """Its place in the file's text."""
    tags: dict[str, re.Match[str]] = field(default_factory=dict)
    """Each tag's line, by its name in small letters."""
    moves: list[re.Match[str]] = field(default_factory=list)
    """The words of the main line that look like moves."""
    unclosed: list[re.Match[str]] = field(default_factory=list)
    over: bool = False


class _MainLine(chess.pgn.BaseVisitor["_MainLine"]):
    """A game's tags, its last position, and its first fault."""

    def __init__(self) -> None:
        self.tags: dict[str, str] = {}
        self.board = chess.Board()
        self.fault: Exception | None = None

    def visit_header(self, tagname: str, tagvalue: str) -> None:
        self.tags[tagname.lower()] = tagvalue.strip()

    def begin_variation(self) -> "chess.pgn.SkipType":
        return chess.pgn.SKIP

    def visit_board(self, board: "chess.Board") -> None:
        self.board = board

    def handle_error(self, error: Exception) -> None:
        self.fault = self.fault or error

    def result(self) -> "_MainLine":
        return self


def is_pgn(text: str) -> bool:
    return _LOOKS_LIKE_IT.search(text) is not None


def positions(text: str) -> list[Row]:
    text, rows, line, counted = text.translate(_TYPESET), [], 1, 0
    for game, after in pairwise([*_games(text), _Game(len(text))]):
        line, counted = line + text.count("\n", counted, game.start), game.start
        body = max((tag.end() for tag in game.tags.values()), default=game.start)
        try:
            if fen := _problem(game, text, after.start) or _end(game, text[body : after.start]):
                rows.append(Row(line, fen))
        except _PlacedError as error:
            shown = " ".join(text[game.start : after.start].split())[:SHOWN]
            rows.append(Row(line + text.count("\n", game.start, error.place), shown, str(error)))
    return rows


def _games(text: str) -> list[_Game]:
    """Games may lack their results, their tags or their moves."""
    games = [game := _Game(0)]
    for part in _PART.finditer(text):
        kind, word = part.lastgroup, part[0]
        if kind == "tags":
            names = [name.lower() for name in re.findall(r"(?:^|\])\s*\[\s*(\w+)", word)]
            if game.moves or game.over or not game.tags or game.tags.keys() & names:
                games.append(game := _Game(part.start()))
            game.tags.update(dict.fromkeys(names or [word], part))
        elif word == "(" or (word[0] == "{" and word[-1] != "}"):
            game.unclosed.append(part)
        elif game.unclosed:
            if word == ")":
                game.unclosed.pop()
        elif kind in ("first", "move"):
            begins = game.over if kind == "move" else game.over or bool(game.moves)
            if begins and ("fen" not in game.tags or (game.over and kind == "first")):
                games.append(game := _Game(part.start()))
            game.moves += [part] * (kind == "move")
        elif kind == "result":
            game.over = True
    return games


def _read(text: str) -> _MainLine:
    return chess.pgn.read_game(io.StringIO(text), Visitor=_MainLine) or _MainLine()


def _problem(game: _Game, text: str, end: int) -> str | None:
    """The position of a game that is set up from one. Any game's tags must allow direct play."""
    tags, problem = _read("\n".join(tag[0].strip() for tag in game.tags.values())).tags, None
    for name, line in game.tags.items():
        try:
            if name in ("fen", "variant", "stipulation") and name not in tags:
                raise InputError('Cannot read this tag. Write it as [Name "value"].')
            value = tags.get(name, "")
            if name in ("variant", "condition") and value.lower() not in _STANDARD:
                raise InputError(f"The game is one of {value}, and not of standard chess.")
            if name == "setup" and value == "1" and "fen" not in game.tags:
                raise InputError("The game is set up from a position, but has no FEN tag.")
            if name == "stipulation":
                check_stipulation(value)
            if name == "fen" and read_fen(value).epd() != chess.Board().epd():
                check_remarks(text[game.start : game.moves[0].start() if game.moves else end])
                problem = " ".join(value.split())
        except InputError as error:
            raise _PlacedError(line, error) from None
    return problem


def _end(game: _Game, body: str) -> str | None:
    """Where the main line leads. None for a game of only words, such as a collection's preface."""
    for move in game.moves:
        if not _KNOWN_MOVE.fullmatch(move[0]):
            cure = "" if game.tags else " If it is in a title, begin that with #."
            raise _PlacedError(
                move, f"{move[0]!r} is not a legal move in English SAN or UCI.{cure}"
            )
    for bracket in game.unclosed:
        what = (
            "variation has no closing bracket"
            if bracket[0] == "("
            else "comment has no closing brace"
        )
        raise _PlacedError(bracket, f"This {what}.")
    if not game.moves:
        return None
    played = _read(" ".join(_COMMENT.sub(" ", body).split()))
    board = played.board
    if played.fault or len(board.move_stack) != len(game.moves):
        move = game.moves[min(len(board.move_stack), len(game.moves) - 1)]
        raise _PlacedError(move, f"{move[0]!r} is not a legal move in {board.fen()}.")
    return board.fen(en_passant="xfen")
