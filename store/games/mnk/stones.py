"""Games in which x and o take turns to add a stone, and a line of stones wins.

This is their text and, for queries, their rules in plain Python. None of it needs Numba.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...rules.interface import Tiers
from ...rules.kernels.game import TunedGame
from ...values import ONGOING, Array
from ..grids import letters

PLAYERS = "xo"
EMPTY = "."
LONGEST_QUOTE = 20
INTERPRETED_POINTS = 300_000
"""Python gets through boards with this many points in all while the kernels would load."""


class Stones(NamedTuple):
    """Each player's stones, as sums of `StonesGame._point`s."""

    x: int
    o: int

    @property
    def mover(self) -> int:
        return (self.x | self.o).bit_count() % 2

    def adding(self, point: int) -> "Stones":
        return Stones(self.x, self.o | point) if self.mover else Stones(self.x | point, self.o)


def checked_size(name: str, size: int, most: int) -> int:
    if isinstance(size, bool) or not hasattr(size, "__index__") or not 1 <= size <= most:
        raise InputError(
            f"The option {name} must be a whole number from 1 to {most}, not {size!r}."
        )
    return int(size)


def _is_board(text: str) -> bool:
    first = text.lower().split()[:1]
    return "/" in text or any(set(word) <= set(PLAYERS + EMPTY) for word in first)


def _quote(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "...")


class StonesGame(TunedGame):
    """A position is the moves from the start, or the rows from the top and the player to move."""

    loops = False
    _kind: str
    _separator = " "
    """What is written between two moves."""

    def __init__(self, width: int, height: int, line: int, symmetry: bool) -> None:
        if symmetry not in (True, False):
            raise InputError(
                f"The option symmetry must be on or off (True or False), not {symmetry!r}."
            )
        self._width, self._height, self._line = width, height, line
        self._symmetry = bool(symmetry)
        self._interpreted_rows = INTERPRETED_POINTS // max(width * height, 32)
        self.max_plies = width * height
        # A feature for each player's stone on each point, then one for each player to move.
        self.features = 2 * width * height + 2
        self._tiers = Tiers("stones", self._stone_counts, graded=True)
        self._image_counts = self._count_images if symmetry else None

    def _count_images(self, states: Array) -> Array:
        from ...rules.kernels.images import image_counts

        return image_counts(states, self._bit_images())

    @abstractmethod
    def _bit_images(self) -> Array:
        """For each symmetry, where it takes each bit of a state."""

    @abstractmethod
    def _stone_counts(self, states: Array) -> Array: ...

    @abstractmethod
    def _pack(self, stones: Stones) -> Array: ...

    @abstractmethod
    def _unpack(self, state: Array) -> Stones: ...

    @abstractmethod
    def _target(self, move: str, taken: int) -> int:
        """The point that a move fills. Raises `InputError` with the end of a sentence."""

    @abstractmethod
    def _move_on(self, column: int, row: int) -> int:
        """The move that can put a stone on a point."""

    @abstractmethod
    def _feature(self, player: int, column: int, row: int) -> int:
        """A stone's place in the Zobrist table."""

    @abstractmethod
    def _images(self, column: int, row: int) -> list[tuple[int, int]]:
        """Where each of the board's symmetries takes a point. The first leaves it in place."""

    def _reachable(self, taken: int) -> int:
        """The points on which a stone can be put if they are empty."""
        return -1

    def _split(self, text: str) -> list[str]:
        return text.replace(",", " ").split()

    def _removable(self, taken: int) -> int:
        """The stones that could have come last. Raises `InputError` if they cannot stand so."""
        return taken

    def _point(self, column: int, row: int) -> int:
        # The unused bit above each column keeps a line from running on into the next.
        return 1 << column * (self._height + 1) + row

    def _has_line(self, stones: int) -> bool:
        return self._lines(stones) != 0

    def _lines(self, stones: int) -> int:
        """Those of the stones that are in a winning row."""
        found = 0
        for step in (1, self._height, self._height + 1, self._height + 2):
            run = stones
            for _ in range(self._line - 1):
                run &= run >> step
            for _ in range(self._line if run else 0):
                found, run = found | run, run << step
        return found

    def _places(self, points: int) -> list[tuple[int, int]]:
        """The column and row of each point."""
        bits = (bit for bit in range(points.bit_length()) if points >> bit & 1)
        return [divmod(bit, self._height + 1) for bit in bits]

    def _interpret_value(self, state: Array) -> int:
        stones = self._unpack(state)
        empty = self._width * self._height - (stones.x | stones.o).bit_count()
        if self._has_line(stones[1 - stones.mover]):
            return -min(1 + empty // 2, self.max_value or 1)
        return ONGOING if empty else 0

    def _interpret_key(self, table: Array, state: Array) -> tuple[int, Array]:
        stones = self._unpack(state)
        images = [
            (player, self._images(*place))
            for player in range(2)
            for place in self._places(stones[player])
        ]
        keys = []
        for symmetry in range(len(self._images(0, 0)) if self._symmetry else 1):
            key, turned = int(table[self.features - 2 + stones.mover]), [0, 0]
            for player, places in images:
                key ^= int(table[self._feature(player, *places[symmetry])])
                turned[player] |= self._point(*places[symmetry])
            keys.append((key, symmetry, turned))
        key, _, turned = min(keys)
        return key, self._pack(Stones(*turned))

    def _interpret_moves(self, state: Array) -> dict[int, Array]:
        stones = self._unpack(state)
        taken = stones.x | stones.o
        targets = self._reachable(taken) & ~taken
        return {
            self._move_on(column, row): self._pack(stones.adding(point))
            for column in range(self._width)
            for row in range(self._height)
            if (point := self._point(column, row)) & targets
        }

    def parse(self, text: str) -> Array:
        return self._pack(self._read_board(text) if _is_board(text) else self._read_moves(text))

    def _read_moves(self, text: str) -> Stones:
        stones = [0, 0]
        for ply, move in enumerate(self._split(text)):
            try:
                if ply == self.max_plies or self._has_line(stones[1 - ply % 2]):
                    raise InputError("comes after the end of the game")
                stones[ply % 2] |= self._target(move, stones[0] | stones[1])
            except InputError as error:
                raise InputError(f"Move {ply + 1}, {_quote(move)}, {error}.") from None
        return Stones(*stones)

    def _read_board(self, text: str) -> Stones:
        *words, mover = text.lower().split()
        if not words or mover not in tuple(PLAYERS):
            raise InputError("A board must end with a space and the player to move, x or o.")
        rows = "".join(words).split("/")
        if len(rows) != self._height:
            raise InputError(
                f"The board needs {self._height} rows with / between them, and has {len(rows)}."
            )
        stones = dict.fromkeys(PLAYERS + EMPTY, 0)
        for number, marks in enumerate(rows, 1):
            if len(marks) != self._width or not set(marks) <= set(stones):
                raise InputError(
                    f"Row {number} from the top, {_quote(marks)}, must be {self._width} "
                    "characters, each x, o or a dot."
                )
            for column, mark in enumerate(marks):
                stones[mark] |= self._point(column, self._height - number)
        return self._checked(Stones(stones["x"], stones["o"]), PLAYERS.index(mover))

    def _checked(self, stones: Stones, mover: int) -> Stones:
        removable = self._removable(stones.x | stones.o)
        if stones.x.bit_count() - stones.o.bit_count() != mover:
            raise InputError(
                f"With {PLAYERS[mover]} to move, x must have "
                f"{'one stone more than' if mover else 'as many stones as'} o, "
                f"but x has {stones.x.bit_count()} and o has {stones.o.bit_count()}."
            )
        if self._has_line(stones[mover]):
            raise InputError(f"The board is impossible: play went on after {PLAYERS[mover]} won.")
        last, name = stones[1 - mover], PLAYERS[1 - mover]
        points = [self._point(*place) for place in self._places(last & removable)]
        if last and not points:
            raise InputError(f"The board is impossible: {name} moved last, but has no top stone.")
        if last and all(self._has_line(last ^ point) for point in points):
            raise InputError(f"The board is impossible: play went on after {name} won.")
        return stones

    def _rows(self, stones: Stones) -> list[str]:
        def mark(point: int) -> str:
            return "x" if stones.x & point else "o" if stones.o & point else EMPTY

        return [
            "".join(mark(self._point(column, row)) for column in range(self._width))
            for row in reversed(range(self._height))
        ]

    def format(self, state: Array) -> str:
        stones = self._unpack(state)
        return f"{'/'.join(self._rows(stones))} {PLAYERS[stones.mover]}"

    def _grids(self, states: Array) -> tuple[Array, Array]:
        """See `grids`. The text is that of `format`."""
        boards = np.asarray(self._objects(states))
        movers = np.count_nonzero(boards, axis=(1, 2))[:, None] % 2
        boards[movers[:, 0] == 1] *= -1
        return letters(EMPTY + PLAYERS, boards), letters(PLAYERS, movers)

    def after(self, text: str, move: int, child: Array) -> str:
        if _is_board(text):
            return self.format(child)
        return self._separator.join([*self._split(text), self.move_name(move)])

    def board(self, state: Array) -> dict[str, Any]:
        stones = self._unpack(state)
        winning = self._places(self._lines(stones[1 - stones.mover]))
        points = [
            [self.move_name(self._move_on(column, row)) for column in range(self._width)]
            for row in reversed(range(self._height))
        ]
        return {
            "kind": self._kind,
            "rows": self._rows(stones),
            "points": points,
            "to_play": PLAYERS[stones.mover],
            "winning": [[column, self._height - 1 - row] for column, row in winning],
        }

    def _caption(self, stones: Stones) -> str:
        if self._has_line(stones[1 - stones.mover]):
            return f"{PLAYERS[1 - stones.mover]} has won"
        if (stones.x | stones.o).bit_count() == self.max_plies:
            return "drawn"
        return f"{PLAYERS[stones.mover]} to move"
