"""A framed problem as a game: its positions as text and as pictures."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...errors import InputError
from ...values import ONGOING, Array
from ..go.notation import COLOURS, EMPTY, OnGoBoard, Written, chosen, join_text, split_text
from ..go.points import Points, join, only
from ..go.stones import NO_KO, grid_words, words
from . import kernels
from .board import COLOUR_NAMES, OPPONENT, Board, Point, rectangle
from .fight import ATTACKING, DEFENDING
from .framing import Frame
from .kernels import ALIVE, EVEN, MAX_DELAYS, MAX_THREATS, PASS, SETTLE, Turn, pack_turn, read_turn

SIGNS = dict(zip("BW", COLOURS, strict=True))
PASSES = "0", "1", "2", "ko"
DELAYS = [f"{a}{b}" for a, b in itertools.product(range(MAX_DELAYS + 1), repeat=2)]
DETAILS = "ko", "passes", "threats", "quiet", "delays"
MARGIN = 2
"""How far a picture reaches beyond the region. It runs on to an edge that is as near again."""


class LifeAndDeath(OnGoBoard):
    words = kernels.STATE_WORDS
    features = kernels.FEATURES
    max_value = ALIVE
    moves = staticmethod(kernels.moves)
    every_move = staticmethod(kernels.every_move)
    play = staticmethod(kernels.play)
    value = staticmethod(kernels.value)
    key = staticmethod(kernels.key)
    estimate = staticmethod(kernels.estimate)

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        board = frame.board
        self.width, self.height = board.width, board.height
        self.sides = frame.defender, OPPONENT[frame.defender]
        self.rim = board.liberties(frame.region) - frame.region
        haven = frame.haven()
        columns, rows = rectangle(frame.region | board.beside(frame.region))
        self.numbers = {
            (x, y): number
            for number, (y, x) in enumerate(itertools.product(rows, columns))
            if (x, y) in frame.region or (x, y) in self.rim or (x, y) in haven
        }
        self.names = {number: board.name(point) for point, number in self.numbers.items()}
        self.names |= {PASS: "pass", SETTLE: "ko"}
        self.max_moves = len(self.names)
        self.columns, self.rows = map(_view, rectangle(frame.region), (board.width, board.height))
        self.first = self._pack(board, Turn(frame.to_play != frame.defender, 0, NO_KO, 0, 0, 0, 0))
        sets = map(self._set, (frame.region | haven, self.rim, frame.target, haven))
        self.params = np.array(
            [*grid_words(len(columns), len(rows)), *words(*sets), *self.first.tolist()], np.uint64
        )

    def _set(self, points: Iterable[Point]) -> Points:
        return sum(only(self.numbers[point]) for point in points if point in self.numbers)

    def _pack(self, board: Board, turn: Turn) -> Array:
        stones = [self._set(board.of(colour)) for colour in self.sides]
        return np.array([*words(*stones), pack_turn(Turn(*map(int, turn)))], np.uint64)

    def position(self, state: Array) -> Board:
        """The whole board."""
        start = self.frame.board
        stones = {point: c for point, c in start.stones.items() if point not in self.numbers}
        for colour, at in zip(self.sides, (DEFENDING, ATTACKING), strict=True):
            held = join(*state[at : at + 2])
            stones |= {point: colour for point, n in self.numbers.items() if held & only(n)}
        return Board(start.width, start.height, stones)

    def mover(self, state: Array) -> str:
        return self.sides[read_turn(state).attacker_moves]

    def parse(self, text: str) -> Array:
        written = split_text(text, len(self.columns), len(self.rows), DETAILS)
        state = self._set_up(written)
        for number, name in enumerate(written.moves, 1):
            if self.value(self.params, state) != ONGOING:
                raise InputError(f"The fight is decided before move {number}, {name}.")
            legal = self.legal(state)
            moves = {self.names[move].lower(): move for move in legal}
            if name.lower() not in moves:
                raise InputError(
                    f"Move {number}, {name}, cannot be played in this fight. "
                    f"The moves there are {', '.join(self.names[move] for move in legal)}."
                )
            state = self.played(state, moves[name.lower()])
        return state

    def _set_up(self, written: Written) -> Array:
        if written.rows is None:
            return self.first.copy()
        board, details = self._read_rows(written.rows), written.details
        ko, masters = NO_KO, self._masters()
        if "ko" in details:
            point = board.point(details["ko"])
            if point not in board.empty(self.frame.region) or board.liberties([point]):
                raise InputError(f"No ko can just have been taken at {details['ko']}.")
            ko = self.numbers[point]
        turn = Turn(
            self.sides.index("W" if written.white_moves else "B"),
            chosen(details, "passes", PASSES),
            ko,
            list(masters)[chosen(details, "threats", list(masters.values()))],
            chosen(details, "quiet", ("0", "1")),
            *divmod(chosen(details, "delays", DELAYS), MAX_DELAYS + 1),
        )
        return self._pack(board, turn)

    def _masters(self) -> dict[int, str]:
        defender, attacker = (SIGNS[colour] for colour in self.sides)
        counts = range(1, MAX_THREATS + 1)
        return (
            dict(enumerate(["either", defender, attacker]))
            | {EVEN: "none"}
            | {EVEN + count: f"{defender}{count}" for count in counts}
            | {EVEN - count: f"{attacker}{count}" for count in counts}
        )

    def with_threats(self, state: Array, lead: int) -> Array:
        """The position in which the defender has just so many more ko threats than the attacker."""
        counted = state.copy()
        counted[kernels.TURN] = pack_turn(read_turn(state)._replace(master=EVEN + lead))
        return counted

    def _read_rows(self, rows: list[str]) -> Board:
        board = self.position(self.first)
        colours = {sign: colour for colour, sign in SIGNS.items()}
        for (y, x), sign in zip(
            itertools.product(self.rows, self.columns), "".join(rows), strict=True
        ):
            colour, point = colours.get(sign), (x, y)
            free = point in self.frame.region or (point in self.rim and colour != self.sides[0])
            if not free and colour != board.stones.get(point):
                raise InputError(f"{board.name(point)} is outside the fight, and cannot change so.")
            board.stones.pop(point, None)
            board.stones.update({point: colour} if colour else {})
        for colour in self.sides:
            for chain in board.parts(board.of(colour)):
                outside = board.beside(chain) - self.frame.region - self.frame.haven()
                anchored = colour != self.sides[0] and outside
                if chain <= self.frame.region and not anchored and not board.liberties(chain):
                    raise InputError(f"The stone at {board.names(chain)[0]} has no liberties.")
        return board

    def _picture(self, state: Array) -> list[str]:
        stones = self.position(state).stones
        return [
            "".join(SIGNS.get(stones.get((x, y), ""), EMPTY) for x in self.columns)
            for y in self.rows
        ]

    def format(self, state: Array) -> str:
        turn = read_turn(state)
        details = {
            "ko": turn.ko != NO_KO and self.names[turn.ko],
            "passes": turn.passes and PASSES[turn.passes],
            "threats": turn.master and self._masters()[turn.master],
            "quiet": turn.quiet,
            "delays": any(turn[-2:]) and f"{turn.mover_delays}{turn.other_delays}",
        }
        return join_text(self._picture(state), SIGNS[self.mover(state)], details)

    def draw(self, state: Array) -> str:
        """Capitals are the stones at stake, and commas the empty points outside the fight."""
        rows = [
            "".join(self._shown((x, y), sign) for x, sign in zip(self.columns, row, strict=True))
            for y, row in zip(self.rows, self._picture(state), strict=True)
        ]
        mover, ko = self.mover(state), read_turn(state).ko
        caption = f"{COLOUR_NAMES[mover]} ({SIGNS[mover]}) to play"
        if ko != NO_KO:
            caption += f", after losing the ko at {self.names[ko]}"
        if self.value(self.params, state) != ONGOING:
            caption = "The fight is decided"
        return self._diagram(rows, caption)

    def _shown(self, point: Point, sign: str) -> str:
        if sign == EMPTY:
            return EMPTY if point in self.frame.region else ","
        at_stake = point in self.frame.target and sign == SIGNS[self.frame.defender]
        return sign.upper() if at_stake else sign

    def board(self, state: Array) -> dict[str, Any]:
        picture, defender = self._picture(state), SIGNS[self.frame.defender]
        at_stake = [
            [column, row]
            for (row, y), (column, x) in itertools.product(
                *map(enumerate, (self.rows, self.columns))
            )
            if (x, y) in self.frame.target and picture[row][column] == defender
        ]
        fates = {kernels.DEAD: "dead", kernels.KO: "ko", kernels.SEKI: "seki", ALIVE: "alive"}
        problem = {"at_stake": at_stake, "defender": defender, "fates": fates}
        return self._board(picture, SIGNS[self.mover(state)]) | problem


def _view(lines: range, count: int) -> range:
    start, stop = lines.start - MARGIN, lines.stop + MARGIN
    return range(0 if start < MARGIN else start, count if stop > count - MARGIN else stop)
