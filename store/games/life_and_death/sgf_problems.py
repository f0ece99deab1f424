"""The problems in an SGF file: their stones, and who moves first. Answers are never read."""

import itertools
import re
import string
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ...errors import InputError
from .board import Board, Point, rectangle
from .sgf_text import Tree, parse

Node: TypeAlias = dict[str, list[bytes]]

COORDINATES = string.ascii_lowercase + string.ascii_uppercase
DEFAULT_SIZE = 19
PLAYERS = {"B": "B", "BLACK": "B", "1": "B", "W": "W", "WHITE": "W", "2": "W"}
FIRST_IN_WORDS = {
    "B": re.compile(r"(?i)\bblack(?:'s)? (?:to \w+|first|turn|move)|[黑黒][先番]|흑선"),
    "W": re.compile(r"(?i)\bwhite(?:'s)? (?:to \w+|first|turn|move)|白[先番]|백선"),
}


class Problem(NamedTuple):
    nodes: list[Node]
    """From the root to the last one before any move."""
    movers: set[str]
    """The colours that its variations start with."""

    def values(self, name: str) -> list[str]:
        return [text for node in self.nodes for text in _texts(node, name)]

    def board(self) -> Board:
        if any(game != "1" for game in self.values("GM")):
            raise InputError("It is a record of some other game than Go: its GM is not 1.")
        board = Board(*_size(self.values("SZ")), {})
        for node in self.nodes:
            black, white, empty = (_points(board, _texts(node, n)) for n in ("AB", "AW", "AE"))
            if both := board.names(black & white):
                raise InputError(f"It puts both a black and a white stone on {both[0]}.")
            for point in empty:
                board.stones.pop(point, None)
            board.stones.update(dict.fromkeys(black, "B") | dict.fromkeys(white, "W"))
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
        return _points(board, self.values("MA")) & board.stones.keys()

    def first_player(self) -> str | None:
        """By `PL` and the variations, or else by the comment. None if nothing says."""
        stated = [PLAYERS[text.upper()] for text in self.values("PL") if text.upper() in PLAYERS]
        if stated and (stated[-1] in self.movers or not self.movers):
            return stated[-1]
        if not stated and len(self.movers) == 1:
            return min(self.movers)
        comment = " ".join(self.values("C") + self.values("N") + self.values("GN"))
        comment = " ".join(comment.replace("\\\n", "").replace("\u2019", "'").split())
        named = [colour for colour, words in FIRST_IN_WORDS.items() if words.search(comment)]
        if not stated and len(named) == 1:
            return named[0]
        if self.movers or named:
            raise InputError(
                "It names both colours as the first to move. Choose with --to-play B or W."
            )
        return None


def read_problems(text: str) -> list[Problem]:
    return [problem for tree in parse(text) for problem in _problems(tree)]


def _problems(root: Tree) -> Iterator[Problem]:
    """A game is one problem, unless it branches into set-ups while the board is still empty."""
    waiting: list[tuple[Tree, list[Node]]] = [(root, [])]
    while waiting:
        tree, nodes = waiting.pop()
        quiet = list(itertools.takewhile(lambda node: not _movers(node), tree.sequence))
        nodes = nodes + quiet
        if len(quiet) < len(tree.sequence):
            # The first move may share a node with the set-up, and its comment is no hint.
            moving = tree.sequence[len(quiet)]
            shared = moving if not any(map(_sets_up, nodes)) else {}
            yield Problem([*nodes, shared], _movers(moving))
        elif len(tree.children) == 1 or _is_contents(nodes, tree.children):
            waiting += [(child, nodes) for child in reversed(tree.children)]
        else:
            firsts = (filter(None, map(_movers, child.sequence)) for child in tree.children)
            yield Problem(nodes, {colour for first in firsts for colour in next(first, ())})


def _is_contents(nodes: list[Node], children: list[Tree]) -> bool:
    below = (node for child in children for node in child.sequence)
    return not any(map(_sets_up, nodes)) and any(map(_sets_up, below))


def _sets_up(node: Node) -> bool:
    return "AB" in node or "AW" in node


def _movers(node: Node) -> set[str]:
    return node.keys() & {"B", "W"}


def _texts(node: Node, name: str) -> list[str]:
    return [text for value in node.get(name, []) if (text := value.decode().strip())]


def _size(texts: list[str]) -> tuple[int, int]:
    text = texts[0] if texts else str(DEFAULT_SIZE)
    found = re.fullmatch(r"([0-9]{1,2})(?:\s*:\s*([0-9]{1,2}))?", text)
    width, height = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if min(width, height) < 1 or max(width, height) > len(COORDINATES):
        raise InputError(
            f"Its board size, {text[:20]!r}, is not like SZ[19] or SZ[16:8], "
            f"with sides of at most {len(COORDINATES)}."
        )
    return width, height


def _points(board: Board, texts: list[str]) -> set[Point]:
    """The points of a list in which `aa:cc` is a rectangle."""
    points: set[Point] = set()
    for text in dict.fromkeys(texts):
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
