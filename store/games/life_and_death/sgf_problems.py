"""A problem in an SGF file: its stones, and who moves first. Answers are never read."""

import itertools
import re
import string
from collections.abc import Iterable

from ...errors import InputError
from .board import OPPONENT, Board, Point, rectangle
from .sgf_diagrams import Diagram, Node, diagrams, texts
from .sgf_text import parse

COORDINATES = string.ascii_lowercase + string.ascii_uppercase
DEFAULT_SIZE = 19
PLAYERS = {"B": "B", "BLACK": "B", "1": "B", "W": "W", "WHITE": "W", "2": "W"}
FIRST_IN_WORDS = {
    "B": re.compile(r"(?i)\bblack(?:'s)? (?:to \w+|first|turn|move)|[黑黒][先番]|흑선"),
    "W": re.compile(r"(?i)\bwhite(?:'s)? (?:to \w+|first|turn|move)|白[先番]|백선"),
}
PLAINLY = re.compile(r"(?i)\b(?:black|white) to (?:play|move)|[黑黒白][先番]|[흑백]선")
"""Unlike "do not allow White to live", these words can only mean who is first."""
ONE_LETTER_NAMES = set("BWCNVLM")
SWALLOWED = re.compile(r"(?<![A-Z])(?:A[BWE]|PL|SZ|MA|[BW])\[[\w:]{0,5}\Z")


class Problem:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._earlier, self._own = diagram.earlier(), diagram.nodes
        self._captions = diagram.title_page() + self._own
        for node in self._earlier + self._own:
            _check_whole(node)

    def board(self) -> Board:
        nodes = self._earlier + self._own
        if any(game != "1" for game in _values(nodes, "GM")):
            raise InputError("It is a record of some other game than Go: its GM is not 1.")
        board = Board(*_size(_values(nodes, "SZ")), {})
        for node in self._earlier:
            _set_up(board, node)
            for colour in self._diagram.movers_in(node):
                _play(board, colour, _point(board, texts(node, colour)[0]))
        for node in self._own:
            _set_up(board, node)
        if not board.stones:
            raise InputError(
                "It sets up no stones (AB, AW), so it is no problem. If it is a game record, save "
                "the position that you mean as a new file."
            )
        for chain in itertools.chain(board.parts(board.of("B")), board.parts(board.of("W"))):
            if not board.liberties(chain):
                raise InputError(f"The stone at {board.names(chain)[0]} has no liberties.")
        return board

    def marked(self, board: Board) -> set[Point]:
        """The stones that are marked with a cross."""
        return _points(board, _values(self._captions, "MA")) & board.stones.keys()

    def first_player(self) -> str | None:
        """By `PL` and the variations, or else by the comment or a pass. None if nothing says."""
        movers, players = self._diagram.first_movers(), _values(self._captions, "PL")
        stated = [PLAYERS[text.upper()] for text in players if text.upper() in PLAYERS]
        if stated and (stated[-1] in movers or not movers):
            return stated[-1]
        comment = " ".join(text for n in ("C", "N", "GN") for text in _values(self._captions, n))
        comment = " ".join(comment.replace("\\\n", "").replace("\u2019", "'").split())
        named = {colour for colour, words in FIRST_IN_WORDS.items() if words.search(comment)}
        if not stated and len(movers) == 1:
            if movers <= named or not PLAINLY.search(comment):
                return min(movers)
        elif not stated and len(named) == 1:
            return min(named)
        if movers or named:
            raise InputError(
                "It names both colours as the first to move. Choose with --to-play B or W."
            )
        passes = [colour for node in self._own for colour in OPPONENT if colour in node]
        return OPPONENT[passes[-1]] if passes else None


def read_diagrams(text: str) -> list[Diagram]:
    return [diagram for tree in parse(text) for diagram in diagrams(tree)]


def _values(nodes: Iterable[Node], name: str) -> list[str]:
    return [text for node in nodes for text in texts(node, name)]


def _check_whole(node: Node) -> None:
    """Refuse what is SGF to sgfmill, but has lost stones or a move unseen."""
    for name, values in node.items():
        if len(name) < 2 and name not in ONE_LETTER_NAMES:  # it drops small letters from names
            raise InputError(
                f"The name before [{values[0].decode()[:20]}] is not in capitals, as in AB or PL. "
                "Mend it, or save the file again from a Go editor."
            )
        for text in filter(SWALLOWED.search, texts(node, name)):
            raise InputError(
                f"Its text {text[-30:]!r} runs into the next property. Either a ] is missing, or "
                "the file's encoding cannot be told: then save it as UTF-8."
            )


def _set_up(board: Board, node: Node) -> None:
    black, white, empty = (_points(board, texts(node, name)) for name in ("AB", "AW", "AE"))
    if both := board.names(black & white):
        raise InputError(f"It puts both a black and a white stone on {both[0]}.")
    for point in empty:
        board.stones.pop(point, None)
    board.stones.update(dict.fromkeys(black, "B") | dict.fromkeys(white, "W"))


def _play(board: Board, colour: str, point: Point) -> None:
    """As an editor does, on its way through one problem's answer to the next diagram."""
    board.stones[point] = colour
    theirs = board.of(OPPONENT[colour])
    for chain in [board.flood([near], theirs) for near in board.beside([point]) & theirs]:
        if not board.liberties(chain):
            for stone in chain:
                del board.stones[stone]


def _size(values: list[str]) -> tuple[int, int]:
    text = values[0] if values else str(DEFAULT_SIZE)
    found = re.fullmatch(r"([0-9]{1,2})(?:\s*:\s*([0-9]{1,2}))?", text)
    width, height = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if min(width, height) < 1 or max(width, height) > len(COORDINATES):
        raise InputError(
            f"Its board size, {text[:20]!r}, is not like SZ[19] or SZ[16:8], "
            f"with sides of at most {len(COORDINATES)}."
        )
    return width, height


def _points(board: Board, values: list[str]) -> set[Point]:
    """The points of a list in which `aa:cc` is a rectangle."""
    points: set[Point] = set()
    for text in dict.fromkeys(values):
        corners = [_point(board, corner) for corner in text.split(":", 1)]
        points.update(itertools.product(*rectangle(corners)))
    return points


def _point(board: Board, text: str) -> Point:
    letters = "".join(text.split())
    if max(board.width, board.height) <= len(string.ascii_lowercase):
        letters = letters.lower()
    if len(letters) == 2:
        point = COORDINATES.find(letters[0]), COORDINATES.find(letters[1])
        if point in board:
            return point
    raise InputError(
        f"The point {text[:20]!r} is not on its {board.width}x{board.height} board. "
        "Correct the point or the size (SZ)."
    )
