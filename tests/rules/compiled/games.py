"""Games as users write them, each of which runs with and without the decorator."""

from typing import NamedTuple

import numpy as np

import negastore


def decorated(kind):
    """The class as if `@negastore.compiled` stood above it."""
    return negastore.compiled(type(kind.__name__, (kind,), {"__module__": kind.__module__}))


class Kalah:
    """An array, with scores and extra turns. The mover's pits and store come first."""

    loops = False

    def __init__(self, pits=3, seeds=2):
        self.pits, self.seeds = pits, seeds
        self.max_value = 2 * pits * seeds

    @property
    def half(self):
        return self.pits + 1

    def start(self):
        return np.array(([self.seeds] * self.pits + [0]) * 2, np.int8)

    def moves(self, board):
        return [pit for pit in range(self.pits - 1, -1, -1) if board[pit]]

    def last_pit(self, board, pit):
        return (pit + int(board[pit])) % (2 * self.half - 1)

    def play(self, board, pit):
        after = board.copy()
        after[pit] = 0
        for step in range(1, board[pit] + 1):
            after[(pit + step) % (2 * self.half - 1)] += 1
        last = self.last_pit(board, pit)
        if last == self.pits:
            return after
        facing = 2 * self.pits - last
        if last < self.pits and after[last] == 1 and after[facing]:
            after[self.pits] += after[facing] + 1
            after[last] = after[facing] = 0
        return np.concatenate((after[self.half :], after[: self.half]))

    def same_player(self, board, pit, child):
        return self.last_pit(board, pit) == self.pits

    def value(self, board):
        if board[: self.pits].any() and board[self.half : -1].any():
            return None
        return board[: self.half].sum() - board[self.half :].sum()

    def estimate(self, board):
        return (board[self.pits] - board[-1]) / self.max_value


class Pawns(NamedTuple):
    white: int
    black: int
    white_to_move: bool


def cells(bits):
    found = []
    while bits:
        found.append(bits.bit_length() - 1)
        bits ^= 1 << found[-1]
    return found


class Hexapawn:
    """A named tuple of bitboards, with tuples for moves, and lists of uneven lengths."""

    max_value = 1
    loops = False

    def __init__(self, width=3, height=3):
        self.width, self.height = width, height
        self.row = 2**width - 1
        self.beside = [[x + d for d in (-1, 1) if 0 <= x + d < width] for x in range(width)]

    def start(self):
        return Pawns(self.row, self.row << self.width * (self.height - 1), True)

    def moves(self, pawns):
        own, other = pawns[:2] if pawns.white_to_move else (pawns.black, pawns.white)
        found = []
        for cell in cells(own):
            y, x = divmod(cell, self.width)
            ahead = (y + 1 if pawns.white_to_move else y - 1) * self.width
            found += [(cell, ahead + side) for side in self.beside[x] if other >> ahead + side & 1]
            if not (own | other) >> ahead + x & 1:
                found.append((cell, ahead + x))
        return found

    def play(self, pawns, move):
        source, target = 1 << move[0], 1 << move[1]
        if pawns.white_to_move:
            return Pawns(pawns.white ^ source ^ target, pawns.black & ~target, False)
        return Pawns(pawns.white & ~target, pawns.black ^ source ^ target, white_to_move=True)

    def value(self, pawns):
        if pawns.black & self.row or pawns.white >> self.width * (self.height - 1):
            return -1
        return None if self.moves(pawns) else -1

    def mirrored(self, bits):
        return sum([1 << c + self.width - 1 - 2 * (c % self.width) for c in cells(bits)])

    def symmetries(self, pawns):
        return [Pawns(self.mirrored(pawns.white), self.mirrored(pawns.black), pawns.white_to_move)]

    def move_name(self, move):
        return "".join(f"{'abcdefgh'[cell % self.width]}{cell // self.width + 1}" for cell in move)


LINES = [[(r, c) for c in range(3)] for r in range(3)]
LINES += [[(c, r) for r, c in line] for line in LINES]
LINES += [[(i, i) for i in range(3)], [(i, 2 - i) for i in range(3)]]


class Noughts:
    """A grid and a count. It lists only some of its symmetries."""

    max_value = 1

    def start(self):
        return np.zeros((3, 3), np.int16), 0

    def moves(self, position):
        return [(r, c) for r in range(3) for c in range(3) if position[0][r, c] == 0]

    def play(self, position, move):
        grid = -position[0]
        grid[move] = -300
        return grid, position[1] + 1

    def value(self, position):
        grid, plies = position
        for line in LINES:
            if all([grid[cell] < 0 for cell in line]):  # noqa: C419
                return -1
        return 0 if plies == 9 else None

    def symmetries(self, position):
        grid, plies = position
        return [(grid.T[::-1], plies)]


class Wide:
    """Numbers of every length and sign, moves that no code holds, and many moves far from the
    start. Its symmetries are no symmetries at all, but paths that end in cycles."""

    def start(self):
        return 0, 1

    def moves(self, position):
        count = 500 if position[0] == 10**6 else 3
        return [(n, position[1] >> n % 64, -n) for n in range(count)]

    def play(self, position, move):
        plies = position[0]
        return plies + 1, (move[1] % 2**55 + move[0]) * (-129 if plies % 2 else 255)

    def value(self, position):
        return position[1] % 7 if position[0] % 12 == 11 else None

    def symmetries(self, position):
        plies, number = position
        if plies % 3 == 0:
            return [(plies, number), (plies, ~number), (plies, number >> 8), (plies, number ^ 255)]
        return [(plies, number // 2 if number > 2**20 else number - number % 7 + (number + 1) % 7)]
