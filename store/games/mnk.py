"""The m,n,k games: k in a row wins, on a board of m columns and n rows.

Points are numbered along the rows from a1, at the bottom left, and a move is its point's number.
A state has a bit for each point that x holds, followed directly by those for o.
"""

import re
from string import ascii_lowercase
from typing import Any

import numpy as np

from ..errors import InputError
from ..jit import kernel
from ..values import ONGOING, Array
from .bits import ONE, ZERO, inline, lowest_bit_index, popcount
from .stones import Stones, StonesGame, checked_size, checked_switch

MAX_SIZE = len(ascii_lowercase)
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))
WAYS = len(DIRECTIONS)
PLANE_WORDS = -(-(MAX_SIZE**2) // 64)

# Places in `params`.
POINTS, LINE, SYMMETRIES, STEPS = range(4)
STARTS = STEPS + WAYS
"""For each word of a player's points and each direction, the points at which a line can start."""
ORDER = STARTS + WAYS * PLANE_WORDS
"""The points, those on most lines first. Then, for each symmetry, where it takes each feature."""


@inline
def _window(state: Array, first: int) -> Any:
    """The 64 bits from this one on."""
    word, shift = first >> 6, np.uint64(first & 63)
    bits = state[word] >> shift if word < len(state) else ZERO
    if shift and word + 1 < len(state):
        bits |= state[word + 1] << (np.uint64(64) - shift)
    return bits


@inline
def _stone_count(state: Array) -> int:
    count = 0
    for word in range(len(state)):
        count += popcount(state[word])
    return count


@inline
def _has(state: Array, bit: int) -> Any:
    return state[bit >> 6] >> np.uint64(bit & 63) & ONE


@inline
def _add(state: Array, bit: int) -> None:
    state[bit >> 6] |= ONE << np.uint64(bit & 63)


@kernel
def _moves(params: Array, state: Array, out: Array) -> int:
    points = int(np.int64(params[POINTS]))
    count = 0
    for place in range(points):
        point = np.int64(params[ORDER + place])
        if not _has(state, point) | _has(state, points + point):
            out[count] = point
            count += 1
    return count


@kernel
def _play(params: Array, state: Array, move: int, child: Array) -> bool:
    for word in range(len(state)):
        child[word] = state[word]
    _add(child, (_stone_count(state) & 1) * np.int64(params[POINTS]) + move)
    return False


@kernel
def _value(params: Array, state: Array) -> int:
    points, count = np.int64(params[POINTS]), _stone_count(state)
    last_mover = 0 if count & 1 else points
    for word in range((points + 63) >> 6):
        for way in range(WAYS):
            run = params[STARTS + WAYS * word + way]
            step = np.int64(params[STEPS + way])
            for place in range(np.int64(params[LINE])):
                run &= _window(state, last_mover + 64 * word + place * step)
            if run:
                return -1
    return 0 if count == points else ONGOING


@inline
def _turn(params: Array, images: int, state: Array) -> None:
    before = state.copy()
    for word in range(len(state)):
        state[word] = ZERO
    for word in range(len(state)):
        bits = before[word]
        while bits:
            _add(state, np.int64(params[images + 64 * word + lowest_bit_index(bits)]))
            bits &= bits - ONE


@kernel
def _key(params: Array, table: Array, state: Array) -> Any:
    points = np.int64(params[POINTS])
    least, best = ZERO, 0
    for symmetry in range(np.int64(params[SYMMETRIES])):
        images = ORDER + points + 2 * points * symmetry
        key = table[2 * points + (_stone_count(state) & 1)]
        for word in range(len(state)):
            bits = state[word]
            while bits:
                key ^= table[params[images + 64 * word + lowest_bit_index(bits)]]
                bits &= bits - ONE
        if symmetry == 0 or key < least:
            least, best = key, symmetry
    if best:
        _turn(params, ORDER + points + 2 * points * best, state)
    return least


def _symmetries(m: int, n: int) -> list[Array]:
    """Each is a permutation of the points. The first leaves them in place."""
    grid = np.arange(m * n).reshape(n, m)
    grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if m == n:
        grids += [flipped.T for flipped in grids]
    return [turned.ravel() for turned in grids]


def _parameters(m: int, n: int, k: int, symmetry: bool) -> Array:
    symmetries = _symmetries(m, n)[: None if symmetry else 1]
    head = [m * n, k, len(symmetries)] + [0] * (ORDER - STEPS)
    lines_through = np.zeros(m * n, np.int64)
    for way, (right, up) in enumerate(DIRECTIONS):
        step = head[STEPS + way] = up * m + right
        for point in range(m * n):
            if 0 <= point % m + (k - 1) * right < m and point // m + (k - 1) * up < n:
                head[STARTS + WAYS * (point // 64) + way] |= 1 << point % 64
                lines_through[point + step * np.arange(k)] += 1
    rows, columns = np.divmod(np.arange(m * n), m)
    order = np.lexsort(((2 * rows + 1 - n) ** 2 + (2 * columns + 1 - m) ** 2, -lines_through))
    images = [image + player * m * n for image in symmetries for player in range(2)]
    return np.array(head + np.concatenate([order, *images]).tolist(), np.uint64)


class Mnk(StonesGame):
    """k in a row, on m columns and n rows. A position is the points played: `b2 a1`."""

    _kind = "mnk"
    max_value = 1
    moves = staticmethod(_moves)
    play = staticmethod(_play)
    value = staticmethod(_value)
    key = staticmethod(_key)

    def __init__(self, m: int = 3, n: int = 3, k: int = 3, symmetry: bool = True) -> None:
        m = checked_size("m", m, MAX_SIZE)
        n = checked_size("n", n, MAX_SIZE)
        k = checked_size("k", k, MAX_SIZE)
        super().__init__(m, n, k)
        self._points = [self._point(column, row) for row in range(n) for column in range(m)]
        self.words = -(-2 * m * n // 64)
        self.max_moves = m * n
        self.params = _parameters(m, n, k, checked_switch("symmetry", symmetry))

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

    def _target(self, move: str, taken: int) -> int:
        match = re.fullmatch(r"([a-z])([1-9][0-9]?)", move.lower())
        column, row = (ord(match[1]) - ord("a"), int(match[2]) - 1) if match else (MAX_SIZE, 0)
        if column >= self._width or row >= self._height:
            last = self.move_name(self.max_moves - 1)
            raise InputError(
                f"is not on the board. Write points from a1 to {last}, with spaces between them"
            )
        if taken & self._point(column, row):
            raise InputError("is on a point that is taken")
        return self._point(column, row)

    def _move_on(self, column: int, row: int) -> int:
        return row * self._width + column


class TicTacToe(Mnk):
    """Tic-tac-toe. A position is the points played: `b2 a1`."""
