"""Connect Four's options and text."""

import numpy as np

from ...errors import InputError
from ...rules.example import Example
from ...rules.interface import Kernel
from ...rules.kernels.game import lazy_kernels
from ...values import Array
from ..grids import grid_example
from ..mnk.stones import Stones, StonesGame, checked_size
from . import layout
from .lists import ScoredLists

LINE = 4
TALLEST_FAST = 15
"""On a taller board, a line would span more bits than a shift can cover."""
SCORES = ("wdl", "exact")


class Connect4(StonesGame):
    """Connect Four. A position is the columns played, from 1: `4453`, or `4 10 5` on wide boards.

    With `score=exact`, a win is worth one more for each stone that the winner has to spare.
    """

    _kind = "connect4"
    _list_reader = ScoredLists
    moves, play, value, key = lazy_kernels(f"{__package__}.kernels")

    def __init__(
        self, width: int = 7, height: int = 6, score: str = "wdl", symmetry: bool = True
    ) -> None:
        width = checked_size("width", width, layout.MAX_SIZE)
        height = checked_size("height", height, layout.MAX_HEIGHT)
        if score not in SCORES:
            raise InputError(f"The option score must be wdl or exact, not {score!r}.")
        super().__init__(width, height, LINE, symmetry)
        self._score, exact = score, score == "exact"
        per_word = layout.columns_per_word(width, height)
        self._word_bits = per_word * (height + 1)
        self._bottom = layout.rows_mask(width, height, [0])
        self._separator = "" if width < 10 else " "
        self._columns = {self.move_name(column): column for column in range(width)}
        self.words = -(-width // per_word)
        self.max_moves = width
        # The quickest win comes with six stones on the board.
        self.max_value = max(1, (width * height + 1 - 6) // 2) if exact else 1
        self.params = layout.parameters(width, height, self.max_value, self._symmetry)
        if self.words == 1:
            self._children = self._children_in_one_word
            self._tabled = self._lesser_image if symmetry else None

    @property
    def branch(self) -> Kernel | None:
        from .branch import branch  # Only a solve needs it, so a query should not wait for it.

        return branch if self.words == 1 and self._height <= TALLEST_FAST else None

    def move_name(self, move: int) -> str:
        return str(move + 1)

    def draw(self, state: Array) -> str:
        stones = self._unpack(state)
        size = len(str(self._width))
        rows = [*map(list, self._rows(stones)), list(self._columns)]
        lines = [" ".join(mark.rjust(size) for mark in row) for row in rows]
        return "\n".join([*lines, self._caption(stones)])

    def _pack(self, stones: Stones) -> Array:
        bits = stones.x + (stones.x | stones.o) + self._bottom
        size = self._word_bits
        return np.array([(bits >> n * size) % 2**size for n in range(self.words)], np.uint64)

    def _unpack(self, state: Array) -> Stones:
        bits = sum(int(word) << n * self._word_bits for n, word in enumerate(state))
        taken = 0
        for column in range(self._width):
            marker = 1 << (bits & self._column_mask(column)).bit_length() >> 1
            taken |= marker - self._point(column, 0)
        return Stones(bits & taken, ~bits & taken)

    def _children_in_one_word(self, rows: Array, enough: int) -> tuple[Array, Array, Array, Array]:
        from .children import children

        return children(self.params, rows, enough)

    def _lesser_image(self, states: Array) -> Array:
        """By their bytes. Neighbours in that order then have much in common."""
        own, shifts = states[:, :1], self.params[layout.SHIFT :][: self._width]
        image, column = np.zeros_like(own), np.uint64(self._column_mask(0))
        for shift, mirrored in zip(shifts, shifts[::-1], strict=True):
            image |= (own >> shift & column) << mirrored
        return np.where(image.byteswap() < own.byteswap(), image, own)

    def _bit_images(self) -> Array:
        words, shifts = (self.params[at:][: self._width] for at in (layout.WORD, layout.SHIFT))
        bits = (64 * words + shifts).astype(int)[:, None] + np.arange(self._height + 1)
        images = np.tile(np.arange(64 * self.words), (2, 1))
        images[1, bits] = bits[::-1]
        return images

    def _stone_counts(self, states: Array) -> Array:
        filled = states.copy()
        for smear in range(layout.SMEARS):
            filled |= filled >> np.uint64(1 << smear) & self.params[layout.BELOW + smear]
        counts: Array = np.bitwise_count(filled).sum(axis=1, dtype=np.int64) - self._width
        return counts

    def _objects(self, states: Array) -> Array:
        words, bits = (self.params[first:][: self._width] for first in (layout.WORD, layout.SHIFT))
        columns = (states[:, words] >> bits).astype(np.int64) & (2 << self._height) - 1
        above = columns[:, None, :] >> np.arange(self._height)[::-1, None]
        taken = above > 1  # there is a marker further up
        boards: Array = taken * (2 * (above & 1) - 1).astype(np.int8)
        boards[taken.sum(axis=(1, 2)) % 2 == 1] *= -1
        return boards

    def _example(self) -> Example:
        options = {"width": self._width, "height": self._height, "score": self._score}
        return grid_example("plain_connect4.py:Connect4", options, self._grids, gravity=True)

    def _column_mask(self, column: int) -> int:
        return self._point(column + 1, 0) - self._point(column, 0)

    def _split(self, text: str) -> list[str]:
        words = super()._split(text)
        return words if self._separator else list("".join(words))

    def _target(self, move: str, taken: int) -> int:
        if move not in self._columns:
            hint = ", with spaces between them" if self._separator else ""
            if move == "0":
                hint = ". They count from 1, not from 0, so you may need to add 1 to each"
            elif "." in move:
                hint += ". If a spreadsheet took the moves for a number, format them as text"
            raise InputError(f"is not a column. Write columns from 1 to {self._width}{hint}")
        column = self._columns[move]
        if taken & self._point(column, self._height - 1):
            raise InputError("is in a full column")
        return (taken + self._bottom) & self._column_mask(column)

    def _move_on(self, column: int, row: int) -> int:
        return column

    def _feature(self, player: int, column: int, row: int) -> int:
        return 2 * (column * self._height + row) + player

    def _images(self, column: int, row: int) -> list[tuple[int, int]]:
        return [(column, row), (self._width - 1 - column, row)]

    def _reachable(self, taken: int) -> int:
        return taken << 1 | self._bottom

    def _removable(self, taken: int) -> int:
        floating = taken & ~self._reachable(taken)
        if floating:
            column = (floating.bit_length() - 1) // (self._height + 1)
            raise InputError(
                f"A stone in column {column + 1} floats above an empty cell. "
                "Write the rows from the top."
            )
        return taken & ~(taken >> 1)
