"""A position from each game of a PGN file.

A game that has a FEN tag is a problem with its solution, so it gives that position. Any other gives
the one at the end of its main line. python-chess's own reader tells no lines, and passes over what
it does not know, so that it takes `Sf3` for a pawn's move.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import InputError
from .epd import DASHES
from .notation import find_move, read_fen

_TOKEN = re.compile(
    r"""(?P<passed>\{[^}\n]*(?:\n[^{}]*)?\}|;.*|^[ \t]*[%\#].*|\$\d+|e\.p\.|[!?]+|\.+|\u2026)
    |(?P<tag>\[\s*(?P<name>\w+)\s*["\u201c](?P<value>.*?)["\u201d]\s*\])
    |(?P<result>1-0|0-1|1/2-1/2|\u00bd-\u00bd|\*)
    |(?P<number>\d+(?:\s*[.\u2026])+|\d+(?=\s))
    |(?P<sign>[-+=/\u00b1\u2213\u221e\u2a71\u2a72]+(?![^\s(){;]))
    |(?P<bracket>[()])
    |(?P<word>[^\s(){};$!?\[]+|\S)""",
    re.VERBOSE | re.MULTILINE,
)
_LOOKS_LIKE_IT = re.compile(r'^\s*(?:\[\s*\w+\s*["\u201c]|1\s*\.\s*[a-hN\u2658])', re.MULTILINE)
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
_NULL_MOVES = ("--", "Z0")
_STANDARD = ("", "standard", "chess", "classical", "normal", "from position")
_UNCLOSED = {
    "{": "This comment has no closing brace.",
    "}": "This brace closes no comment.",
    "[": 'Cannot read this tag. Write it as [Name "value"].',
}


class Token(NamedTuple):
    line: int
    kind: str
    text: str
    """A tag's name, in small letters."""
    value: str

    def fault(self, cause: object) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def is_pgn(text: str) -> bool:
    return _LOOKS_LIKE_IT.search(text) is not None


def positions(text: str) -> list[tuple[int, str]]:
    games = _games(_main_lines(_tokens(text)))
    return [(game[0].line, fen) for game in games if (fen := _position(game))]


def _tokens(text: str) -> Iterator[Token]:
    line, counted = 1, 0
    for found in _TOKEN.finditer(text := text.translate(DASHES)):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        name = (found["name"] or "").lower()
        token = Token(line, str(found.lastgroup), name or found[0], found["value"] or "")
        if token.text in _UNCLOSED:
            raise token.fault(_UNCLOSED[token.text])
        if token.text in _NULL_MOVES:
            yield token._replace(kind="word")
        elif token.kind not in ("passed", "sign"):
            yield token


def _main_lines(tokens: Iterator[Token]) -> Iterator[Token]:
    opened: list[Token] = []
    for token in tokens:
        if token.text == "(":
            opened.append(token)
        elif token.text == ")":
            if not opened:
                raise token.fault("This bracket closes no variation.")
            opened.pop()
        elif not opened:
            yield token
        elif token.kind == "tag":
            break
    if opened:
        raise opened[-1].fault("This variation has no closing bracket.")


def _games(tokens: Iterator[Token]) -> Iterator[list[Token]]:
    game: list[Token] = []
    for token in tokens:
        if game and _begins_another(token, game):
            yield game
            game = []
        game.append(token)
    if game:
        yield game


def _begins_another(token: Token, game: list[Token]) -> bool:
    """Games may lack their results, their tags or their moves."""
    if game[-1].kind == "result":
        return True
    if token.kind == "tag":
        return game[-1].kind != "tag" or any(tag.text == token.text for tag in game)
    first_move = token.text == "1." and game[-1].kind == "word"
    return first_move and not any(tag.kind == "tag" and tag.text == "fen" for tag in game)


def _position(game: list[Token]) -> str | None:
    """None for a game of only words, such as a collection's preface."""
    tags, board = {tag.text: tag for tag in game if tag.kind == "tag"}, read_fen("")
    if (variant := tags.get("variant")) and variant.value.lower() not in _STANDARD:
        raise variant.fault(f"The game is one of {variant.value}, and not of standard chess.")
    problem = None
    if (fen := tags.get("fen")) and fen.value.strip():
        try:
            start, board = board, read_fen(fen.value.strip())
        except InputError as error:
            raise fen.fault(error) from None
        problem = None if board.epd() == start.epd() else " ".join(fen.value.split())
    elif (setup := tags.get("setup")) and setup.value == "1":
        raise setup.fault("The game is set up from a position, but has no FEN tag.")
    for token in game:
        if token.kind == "word" and token.text in _NULL_MOVES and problem:
            break  # a threat follows
        if token.kind == "word":
            if (move := find_move(board, token.text.translate(_FIGURINES))) is None:
                cure = "" if board.move_stack or tags else " If it is a title, begin it with #."
                raise token.fault(f"{token.text!r} is not a legal move in {board.fen()}.{cure}")
            board.push(move)
    return problem or (board.fen(en_passant="xfen") if board.move_stack else None)
