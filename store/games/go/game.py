"""The game `go`: its options, and its positions as text."""

import math
from typing import Any

import numpy as np

from ...errors import InputError
from ...rules.example import Example
from ...rules.kernels.images import image_counts
from ...values import ONGOING, Array, widen
from ..grids import grid_example, letters
from ..mnk.layout import symmetries
from . import kernels, notation
from .kernels import BLACK, FINAL_PASSES, FLAGS, STATE_WORDS, WHITE, pack_flags, unpack_flags
from .notation import COLOURS, EMPTY, PASS, OnGoBoard, Written
from .points import MAX_POINTS, join, only
from .stones import NO_KO, grid_words, words


class Go(OnGoBoard):
    """Go with area scoring and simple ko. Longer repetitions are loops."""

    words = STATE_WORDS
    moves = every_move = staticmethod(kernels.moves)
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
        self.width, self.height, self._komi = width, height, komi
        self.columns, self.rows, area = range(width), range(height), width * height
        self.names = {
            at: notation.point_name(at % width, at // width, height) for at in range(area)
        }
        self.names[area] = PASS
        self.numbers = {name.lower(): move for move, name in self.names.items()}
        self.max_moves = area + 1
        self.max_value = area if komi is None else 1
        self.features = kernels.TURN_FEATURES + kernels.POINT_FEATURES * area
        turned = symmetries(width, height)[: None if symmetry else 1]
        images = dict.fromkeys(tuple(image.tolist()) for image in turned)  # some may be alike
        scoring = [komi is not None, round(2 * (komi or 0)) % 2**64]
        self.params = np.array(
            [*grid_words(width, height), area, *scoring, len(images)]
            + [point for image in images for point in image],
            np.uint64,
        )
        self._image_counts = self._count_images if symmetry else None

    def _count_images(self, states: Array) -> Array:
        """The ban becomes a third set of points, after the two of stones."""
        points = self.params[kernels.IMAGES :].reshape(-1, self.width * self.height).astype(int)
        sets, bans = widen(states[:, :FLAGS], FLAGS + 2), states[:, FLAGS].astype(int) >> 3
        rows = np.flatnonzero(bans)
        words, bits = np.divmod(bans[rows] - 1, 64)
        sets[rows, FLAGS + words] = np.uint64(1) << bits.astype(np.uint64)
        points = np.pad(points, [(0, 0), (0, 128 - points.shape[1])])
        return image_counts(sets, np.hstack([points + 128 * at for at in range(3)]))

    def parse(self, text: str) -> Array:
        written = notation.split_text(text, self.width, self.height, ("ko", "passes"))
        state = self._set_up(written)
        for number, name in enumerate(written.moves, 1):
            move = self._number(name)
            if self.value(self.params, state) != ONGOING:
                raise InputError(f"The game is over before move {number}, {name}.")
            if move not in self.legal(state):
                raise InputError(f"Move {number}, {name}, {self._fault(state, move)}.")
            state = self.played(state, move)
        return state

    def _number(self, name: str) -> int:
        if name.lower() not in self.numbers:
            corners = f"A1 to {self.names[self.width - 1]}"
            raise InputError(f"{name!r} is not a move. Write {corners}, with no column I, or pass.")
        return self.numbers[name.lower()]

    def _fault(self, state: Array, move: int) -> str:
        if "".join(self._rows(state))[move] != EMPTY:
            return "is on a stone"
        return "retakes the ko at once" if move == unpack_flags(state)[2] else "is suicide"

    def _set_up(self, written: Written) -> Array:
        if written.rows is None:
            return np.zeros(STATE_WORDS, np.uint64)
        points = "".join(written.rows)
        if breathless := self._breathless(points):
            raise InputError(f"The stone at {self.names[min(breathless)]} has no liberties.")
        stones = [sum(only(at) for at, stone in enumerate(points) if stone == c) for c in COLOURS]
        passes = notation.chosen(written.details, "passes", ("0", "1", "2"))
        state = np.array([*words(*stones), pack_flags(written.white_moves, passes, NO_KO)], "u8")
        if "ko" in written.details:
            ko = self._number(written.details["ko"])
            playable = not passes and ko in self.legal(state)
            if not playable or unpack_flags(self.played(state, ko))[2] == NO_KO:
                raise InputError(f"No ko can just have been taken at {written.details['ko']}.")
            state[kernels.FLAGS] = pack_flags(written.white_moves, passes, ko)
        return state

    def _breathless(self, points: str) -> set[int]:
        breathing = [at for at, stone in enumerate(points) if stone == EMPTY]
        for at in breathing:
            row, column = divmod(at, self.width)
            for y, x in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                near = y * self.width + x
                on_board = 0 <= y < self.height and 0 <= x < self.width
                if on_board and points[at] in (EMPTY, points[near]) and near not in breathing:
                    breathing.append(near)
        return set(range(len(points))) - set(breathing)

    def _rows(self, state: Array) -> list[str]:
        black, white = join(*state[BLACK : BLACK + 2]), join(*state[WHITE : WHITE + 2])
        points = "".join(
            COLOURS[0] if black & only(at) else COLOURS[1] if white & only(at) else EMPTY
            for at in range(self.width * self.height)
        )
        return [points[at : at + self.width] for at in range(0, len(points), self.width)]

    def format(self, state: Array) -> str:
        white, passes, ko = unpack_flags(state)
        details = {"ko": ko != NO_KO and self.names[ko], "passes": passes}
        return notation.join_text(self._rows(state), COLOURS[white], details)

    def draw(self, state: Array) -> str:
        white, passes, ko = unpack_flags(state)
        caption = "White (o) to play" if white else "Black (x) to play"
        if ko != NO_KO:
            caption += f", but not at {self.names[ko]}"
        if passes:
            caption = "The game is over" if passes == FINAL_PASSES else f"{caption}, after a pass"
        return self._diagram(self._rows(state), caption)

    def _objects(self, states: Array) -> Array:
        def stones(first: int) -> Array:
            data = np.ascontiguousarray(states[:, first : first + 2], "<u8").view("u1")
            return np.unpackbits(data, axis=1, count=self.max_moves - 1, bitorder="little")

        boards: Array = stones(BLACK).view("i1") - stones(WHITE).view("i1")
        boards[[bool(unpack_flags(state)[0]) for state in states]] *= -1
        return boards.reshape(len(states), self.height, self.width)

    def _example(self) -> Example:
        options = {"width": self.width, "height": self.height, "komi": self._komi}
        return grid_example("plain_go.py:Go", options, self._grids, gravity=False)

    def _grids(self, states: Array) -> tuple[Array, Array]:
        """See `grids`. A ko ban is a star, and the tail has the mover and the passes."""
        white, passes, ko = np.array(list(map(unpack_flags, states))).T
        boards = self._objects(states).reshape(len(states), -1)
        boards[white == 1] *= -1
        boards[ko != NO_KO, ko[ko != NO_KO]] = 2
        tails = np.column_stack([letters(COLOURS, white), letters("012", passes)])
        return letters(".x*o", boards).reshape(-1, self.height, self.width), tails

    def board(self, state: Array) -> dict[str, Any]:
        return self._board(self._rows(state), COLOURS[unpack_flags(state)[0]])
