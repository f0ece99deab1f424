"""A solution as an SGF file: a variation for every first move, the right ones first."""

from collections.abc import Iterable
from pathlib import Path

from sgfmill import sgf_grammar

from ..api.results import Move
from ..api.store import Store
from ..games.life_and_death.board import COLOUR_NAMES, OPPONENT, Board, Point
from ..games.life_and_death.sgf_diagrams import Node
from ..games.life_and_death.sgf_problems import COORDINATES
from ..games.life_and_death.sgf_text import Tree
from ..tools.output import whole_file
from .solution import FirstMove, Solution, fate, futility, ko_words, rank

PASS, SETTLE = "pass", "ko"
LINE_SECONDS = 2.0
VERDICTS = {
    "alive": "{} lives.",
    "seki": "{} lives in seki.",
    "ko": "{}'s life depends on a ko.",
    "dead": "{} dies.",
    "loop": "Play repeats for ever, and {} is not captured.",
    None: "{}'s fate is not known yet.",
}


def write_record(out: Path, store: Store, board: Board, solution: Solution) -> None:
    data = sgf_grammar.serialise_game_tree(_Record(store, board, solution).tree())
    with whole_file(out) as partial:
        partial.write_bytes(data)


class _Record:
    def __init__(self, store: Store, board: Board, solution: Solution) -> None:
        self.store, self.board, self.solution = store, board, solution
        self.colours = solution.to_play, OPPONENT[solution.to_play]
        self.defending = solution.to_play == solution.defender
        self.answers = solution.correct_moves

    def tree(self) -> Tree:
        board, solution = self.board, self.solution
        size = str(board.width) if board.width == board.height else f"{board.width}:{board.height}"
        comment = f"{COLOUR_NAMES[solution.to_play]} to play. {self._verdict(solution.status)}"
        comment += f" {words}" if (words := futility(solution)) else ""
        comment += "".join(f" Assumed: {said}" for said in solution.assumptions)
        root = _node(FF="4", GM="1", CA="UTF-8", SZ=size, PL=solution.to_play, C=comment)
        target = map(board.point, solution.target)
        for name, points in ("AB", board.of("B")), ("AW", board.of("W")), ("TR", target):
            root[name] = [_letters(point).encode() for point in sorted(points)]
        return _tree([root], map(self._variation, sorted(solution.moves, key=self._rank)))

    def _rank(self, first: FirstMove) -> tuple[int, float, bool]:
        return *rank(first, self.defending), first.move == PASS

    def _verdict(self, status: str | None) -> str:
        return VERDICTS[status].format(COLOUR_NAMES[self.solution.defender])

    def _variation(self, first: FirstMove) -> Tree:
        node = self._move(0, first.move)
        if first.status is None:
            return _tree([node | _node(C=self._verdict(None))])
        line, verdict = self._line(first.move), self._verdict(first.status)
        if first.ko_threats is not None:
            verdict += f" {COLOUR_NAMES[self.solution.to_play]} {ko_words(first.ko_threats)}."
        if first.move not in self.answers:
            # Where no move is correct, or none is known to be, the best are not wrong either.
            worse = first.move not in self.solution.best_moves or self.answers
            known = worse and self.solution.status is not None
            node |= _node(BM="1", C=f"Wrong. {verdict}") if known else _node(C=verdict)
            return _tree([node, *self._nodes(line, self._verdict(first.status))])
        verdict = f"Correct. {verdict}"
        lines = [self._nodes(line, verdict)]
        for reply in self.store.query(first.move).moves:
            other = line and reply.move not in (line[0].move, PASS)
            if other and (status := fate(reply, not self.defending)):
                rest = self._line(reply.position)
                lines.append(self._nodes([reply, *rest], f"Correct. {self._verdict(status)}"))
        return _tree([node | _node(TE="1", C=verdict)], map(_tree, filter(None, lines)))

    def _line(self, position: str | None) -> list[Move]:
        return self.store.line(position, max_time=LINE_SECONDS).moves

    def _nodes(self, line: list[Move], verdict: str) -> list[Node]:
        """The moves that follow a first one, with the verdict on the last."""
        # A pass shows that there is nothing left to try, unless a ko is still to be fought.
        fought = max((ply for ply, move in enumerate(line) if self._retakes(move)), default=0)
        ends = (ply for ply, move in enumerate(line) if ply > fought and move.move == PASS)
        line = [move for move in line[: next(ends, None)] if move.move != SETTLE]
        nodes: list[Node] = []
        for ply, move in enumerate(line, 1):
            if self._retakes(move):
                # Editors refuse the immediate recapture, so passes stand for the exchange.
                threat = self._move(ply, PASS) | _node(C="A ko threat elsewhere.")
                nodes += [threat, self._move(ply + 1, PASS) | _node(C="The answer to it.")]
            nodes.append(self._move(ply, move.move))
        if nodes:
            nodes[-1] |= _node(C=verdict)
        return nodes

    def _retakes(self, move: Move) -> bool:
        """Whether a move restores the stones of two moves before, other than by passes."""
        played = str(move.position).split()
        if {PASS, SETTLE} & set(played[-2:]):
            return False
        now, then = (self.store.board(" ".join(moves)) for moves in (played, played[:-2]))
        return now is not None and then is not None and now["rows"] == then["rows"]

    def _move(self, ply: int, name: str) -> Node:
        point = "" if name == PASS else _letters(self.board.point(name))
        return _node(**{self.colours[ply % 2]: point})


def _letters(point: Point) -> str:
    return COORDINATES[point[0]] + COORDINATES[point[1]]


def _node(**properties: str) -> Node:
    return {name: [sgf_grammar.escape_text(text.encode())] for name, text in properties.items()}


def _tree(nodes: list[Node], children: Iterable[Tree] = ()) -> Tree:
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence, tree.children = nodes, list(children)
    return tree
