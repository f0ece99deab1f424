"""The options and text of the m,n,k games."""

import re
from string import ascii_lowercase

import numpy as np

from ...errors import InputError
from ...rules.example import Example
from ...rules.interface import Kernel
from ...rules.kernels.game import lazy_kernels
from ...values import Array
from ..grids import grid_example
from . import layout
from .stones import Stones, StonesGame, checked_size


class Mnk(StonesGame):
    """k in a row, on m columns and n rows. A position is the points played: `b2 a1`."""

    _kind = "mnk"
    max_value = 1
    moves, play, value, key = lazy_kernels(f"{__package__}.kernels")

    def __init__(self, m: int = 3, n: int = 3, k: int = 3, symmetry: bool = True) -> None:
        m = checked_size("m", m, layout.MAX_SIZE)
        n = checked_size("n", n, layout.MAX_SIZE)
        k = checked_size("k", k, layout.MAX_SIZE)
        super().__init__(m, n, k, symmetry)
        self._points = [self._point(column, row) for row in range(n) for column in range(m)]
        self.words = -(-2 * m * n // 64)
        self.max_moves = m * n
        self.params = layout.parameters(m, n, k, self._symmetry)

    @property
    def branch(self) -> Kernel | None:
        from .branch import branch  # Only a solve needs it, so a query should not wait for it.

        return branch if self.words == 1 else None

    def move_name(self, move: int) -> str:
        row, column = divmod(move, self._width)
        return f"{ascii_lowercase[column]}{row + 1}"

    def draw(self, state: Array) -> str:
        stones = self._unpack(state)
        labels = [*map(str, range(self._height, 0, -1)), ""]
        rows = [*self._rows(stones), ascii_lowercase[: self._width]]
        lines = [
            " ".join([label.rjust(len(labels[0])), *row])
            for label, row in zip(labels, rows, strict=True)
        ]
        return "\n".join([*lines, self._caption(stones)])

    def _pack(self, stones: Stones) -> Array:
        held = [player & point for player in stones for point in self._points]
        bits = sum(1 << bit for bit, stone in enumerate(held) if stone)
        return np.array([(bits >> 64 * word) % 2**64 for word in range(self.words)], np.uint64)

    def _unpack(self, state: Array) -> Stones:
        bits = sum(int(word) << 64 * place for place, word in enumerate(state))
        x, o = (
            sum(point for bit, point in enumerate(self._points, first) if bits >> bit & 1)
            for first in (0, len(self._points))
        )
        return Stones(x, o)

    def _bit_images(self) -> Array:
        return self.params[layout.IMAGES :].reshape(-1, 2 * self.max_moves)

    def _stone_counts(self, states: Array) -> Array:
        counts: Array = np.bitwise_count(states).sum(axis=1, dtype=np.int64)
        return counts

    def _objects(self, states: Array) -> Array:
        data = np.ascontiguousarray(states, "<u8").view("u1")
        bits = np.unpackbits(data, axis=1, count=2 * self.max_moves, bitorder="little")
        stones = bits.view("i1").reshape(len(states), 2, self._height, self._width)[:, :, ::-1]
        boards: Array = stones[:, 0] - stones[:, 1]
        boards[bits.sum(axis=1) % 2 == 1] *= -1
        return boards

    def _example(self) -> Example:
        options = {"m": self._width, "n": self._height, "k": self._line}
        return grid_example("plain_mnk.py:Mnk", options, self._grids, gravity=False)

    def _split(self, text: str) -> list[str]:
        return super()._split(re.sub(r"(?<=[0-9])(?=[A-Za-z])", " ", text))

    def _target(self, move: str, taken: int) -> int:
        match = re.fullmatch(r"([a-z])([1-9][0-9]?)", move.lower())
        column, row = (ord(match[1]) - ord("a"), int(match[2]) - 1) if match else (self._width, 0)
        if column >= self._width or row >= self._height:
            last = self.move_name(self.max_moves - 1)
            raise InputError(f"is not on the board. Write points from a1 to {last}")
        if taken & self._point(column, row):
            raise InputError("is on a point that is taken")
        return self._point(column, row)

    def _move_on(self, column: int, row: int) -> int:
        return row * self._width + column

    def _feature(self, player: int, column: int, row: int) -> int:
        return player * self.max_moves + self._move_on(column, row)

    def _images(self, column: int, row: int) -> list[tuple[int, int]]:
        across, down = self._width - 1 - column, self._height - 1 - row
        images = [(column, row), (column, down), (across, row), (across, down)]
        return images + [(y, x) for x, y in images if self._width == self._height]
