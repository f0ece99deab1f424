"""The game `go`: its options, and its positions as text."""

import math
from typing import Any

import numpy as np

from ...errors import InputError
from ...rules.kernels.game import CompiledGame
from ...values import ONGOING, Array
from . import kernels
from .kernels import BLACK, FINAL_PASSES, STATE_WORDS, WHITE, pack_flags, unpack_flags
from .notation import (
    COLOURS,
    EMPTY,
    PASS,
    Written,
    chosen,
    column_name,
    diagram,
    point_name,
    split_text,
)
from .points import MAX_POINTS, join, only
from .stones import NO_KO, grid_words, words


class Go(CompiledGame):
    """Go with area scoring and simple ko. Longer repetitions are loops."""

    words = STATE_WORDS
    moves = staticmethod(kernels.moves)
    playout_moves = staticmethod(kernels.playout_moves)
    play = staticmethod(kernels.play)
    value = staticmethod(kernels.value)
    key = staticmethod(kernels.key)

    def __init__(
        self, width: int = 9, height: int = 9, komi: float | None = None, symmetry: bool = True
    ) -> None:
        if min(width, height) < 1 or width * height > MAX_POINTS:
            raise InputError(
                f"A Go board has from 1 to {MAX_POINTS} points, so it cannot be {width}x{height}."
            )
        if komi is not None and not (abs(komi) <= MAX_POINTS and 2 * komi == math.floor(2 * komi)):
            raise InputError(
                f"The komi must be a whole or half number between -{MAX_POINTS} and {MAX_POINTS}, "
                f"such as 7.5, not {komi}."
            )
        self.width, self.height = width, height
        area = width * height
        self.names = [point_name(at % width, at // width, height) for at in range(area)] + [PASS]
        self.numbers = {name.lower(): move for move, name in enumerate(self.names)}
        self.max_moves = area + 1
        self.max_value = area if komi is None else 1
        self.features = kernels.TURN_FEATURES + kernels.POINT_FEATURES * area
        images = _orientations(width, height) if symmetry else [list(range(area))]
        scoring = [komi is not None, round(2 * (komi or 0)) % 2**64]
        self.params = np.array(
            [*grid_words(width, height), area, *scoring, len(images)]
            + [point for image in images for point in image],
            np.uint64,
        )

    def move_name(self, move: int) -> str:
        return self.names[move]

    def after(self, text: str, move: int, child: Array) -> str:
        return f"{text.strip()} {self.names[move]}".strip()

    def parse(self, text: str) -> Array:
        written = split_text(text, self.width, self.height, ("ko", "passes"))
        state = self._set_up(written)
        for number, name in enumerate(written.moves, 1):
            move = self._number(name)
            if self.value(self.params, state) != ONGOING:
                raise InputError(f"The game is over before move {number}, {name}.")
            if move not in self._legal(state):
                raise InputError(f"Move {number}, {name}, {self._fault(state, move)}.")
            state = self._played(state, move)
        return state

    def _number(self, name: str) -> int:
        if name.lower() not in self.numbers:
            corners = f"A1 to {self.names[self.width - 1]}"
            raise InputError(f"{name!r} is not a move. Write {corners}, with no column I, or pass.")
        return self.numbers[name.lower()]

    def _legal(self, state: Array) -> Array:
        out = np.empty(self.max_moves, np.int32)
        return out[: self.moves(self.params, state, out)]

    def _played(self, state: Array, move: int) -> Array:
        child = np.empty_like(state)
        self.play(self.params, state, move, child)
        return child

    def _fault(self, state: Array, move: int) -> str:
        if "".join(self._rows(state))[move] != EMPTY:
            return "is on a stone"
        return "retakes the ko at once" if move == unpack_flags(state)[2] else "is suicide"

    def _set_up(self, written: Written) -> Array:
        if written.rows is None:
            return np.zeros(STATE_WORDS, np.uint64)
        points = "".join(written.rows)
        for point in self._breathless(points)[:1]:
            raise InputError(f"The stone at {self.names[point]} has no liberties.")
        stones = [sum(only(at) for at, stone in enumerate(points) if stone == c) for c in COLOURS]
        passes = chosen(written.details, "passes", ("0", "1", "2"))
        state = np.array([*words(*stones), pack_flags(written.white_moves, passes, NO_KO)], "u8")
        if "ko" in written.details:
            ko = self._number(written.details["ko"])
            if passes or ko not in self._legal(state) or self._ko_after(state, ko) == NO_KO:
                raise InputError(f"No ko can just have been taken at {written.details['ko']}.")
            state[kernels.FLAGS] = pack_flags(written.white_moves, passes, ko)
        return state

    def _ko_after(self, state: Array, move: int) -> int:
        return unpack_flags(self._played(state, move))[2]

    def _breathless(self, points: str) -> list[int]:
        breathing = [at for at, stone in enumerate(points) if stone == EMPTY]
        for at in breathing:
            row, column = divmod(at, self.width)
            for y, x in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                near = y * self.width + x
                on_board = 0 <= y < self.height and 0 <= x < self.width
                if on_board and points[at] in (EMPTY, points[near]) and near not in breathing:
                    breathing.append(near)
        return sorted(set(range(len(points))) - set(breathing))

    def _rows(self, state: Array) -> list[str]:
        black, white = join(*state[BLACK : BLACK + 2]), join(*state[WHITE : WHITE + 2])
        points = "".join(
            COLOURS[0] if black & only(at) else COLOURS[1] if white & only(at) else EMPTY
            for at in range(self.width * self.height)
        )
        return [points[at : at + self.width] for at in range(0, len(points), self.width)]

    def format(self, state: Array) -> str:
        white, passes, ko = unpack_flags(state)
        details = [f"ko={self.names[ko]}"] * (ko != NO_KO) + [f"passes={passes}"] * (passes > 0)
        return " ".join(["/".join(self._rows(state)), COLOURS[white], *details])

    def draw(self, state: Array) -> str:
        white, passes, ko = unpack_flags(state)
        caption = "White (o) to play" if white else "Black (x) to play"
        if ko != NO_KO:
            caption += f", but not at {self.names[ko]}"
        if passes:
            caption = "The game is over" if passes == FINAL_PASSES else f"{caption}, after a pass"
        return f"{diagram(self._rows(state), *self._labels())}\n{caption}"

    def _labels(self) -> tuple[list[str], list[str]]:
        columns = [column_name(column) for column in range(self.width)]
        return columns, [str(row) for row in range(self.height, 0, -1)]

    def board(self, state: Array) -> dict[str, Any]:
        columns, labels = self._labels()
        return {
            "kind": "go",
            "rows": self._rows(state),
            "points": [[column + label for column in columns] for label in labels],
            "to_play": COLOURS[unpack_flags(state)[0]],
            "columns": columns,
            "row_labels": labels,
            "edges": ["top", "right", "bottom", "left"],
        }


def _orientations(width: int, height: int) -> list[list[int]]:
    """For each different symmetry of the board, where every point goes."""
    grid = np.arange(width * height).reshape(height, width)
    turned = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if width == height:
        turned += [image.T for image in turned]
    return [list(image) for image in dict.fromkeys(tuple(i.ravel().tolist()) for i in turned)]
