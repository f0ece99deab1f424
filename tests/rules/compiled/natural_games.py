"""Games written with no thought of what compiles."""

import collections
import dataclasses
import enum
import itertools

import numpy as np


class Checkers:
    """A list-of-lists board frozen into strs, with recursive jumps and paths for moves."""

    max_value = 1

    def __init__(self, size=6):
        self.size = size

    def start(self):
        def cell(r, c):
            if (r + c) % 2 == 0 or 2 <= r < self.size - 2:
                return "."
            return "b" if r < 2 else "w"

        rows = ["".join(cell(r, c) for c in range(self.size)) for r in range(self.size)]
        return tuple(rows), "w"

    def directions(self, piece):
        forward = -1 if piece.lower() == "w" else 1
        steps = [(forward, -1), (forward, 1)]
        if piece.isupper():
            steps += [(-forward, -1), (-forward, 1)]
        return steps

    def inside(self, r, c):
        return 0 <= r < self.size and 0 <= c < self.size

    def jumps(self, board, piece, path, taken):
        r, c = path[-1]
        found = []
        for dr, dc in self.directions(piece):
            over, to = (r + dr, c + dc), (r + 2 * dr, c + 2 * dc)
            if not self.inside(*to) or over in taken or board[to[0]][to[1]] != ".":
                continue
            if board[over[0]][over[1]].lower() not in (".", piece.lower()):
                found.extend(self.jumps(board, piece, (*path, to), taken | {over}))
        return found or ([path] if taken else [])

    def moves(self, position):
        board, player = position
        own = {
            (r, c): piece
            for r, row in enumerate(board)
            for c, piece in enumerate(row)
            if piece.lower() == player
        }
        captures = [p for at, piece in own.items() for p in self.jumps(board, piece, (at,), set())]
        return captures or [
            ((r, c), (r + dr, c + dc))
            for (r, c), piece in own.items()
            for dr, dc in self.directions(piece)
            if self.inside(r + dr, c + dc) and board[r + dr][c + dc] == "."
        ]

    def play(self, position, path):
        board, player = position
        cells = [list(row) for row in board]
        (r, c), (last_r, last_c) = path[0], path[-1]
        piece, cells[r][c] = cells[r][c], "."
        for (r1, c1), (r2, c2) in itertools.pairwise(path):
            if abs(r1 - r2) == 2:
                cells[(r1 + r2) // 2][(c1 + c2) // 2] = "."
        crowned = last_r == (0 if player == "w" else self.size - 1)
        cells[last_r][last_c] = piece.upper() if crowned else piece
        return tuple("".join(row) for row in cells), {"w": "b", "b": "w"}[player]

    def value(self, position):
        return None if self.moves(position) else -1


class Stone(enum.Enum):
    BLACK = 1
    WHITE = 2

    @property
    def opponent(self):
        return Stone.WHITE if self is Stone.BLACK else Stone.BLACK


@dataclasses.dataclass(frozen=True)
class Goban:
    cells: tuple
    turn: Stone = Stone.BLACK
    passes: int = 0
    ko: int | None = None


class TinyGo:
    """A dataclass of enums and `None`, flood fills, and a move that is a word."""

    def __init__(self, size=3):
        self.size, self.max_value = size, size * size

    def start(self):
        return Goban((None,) * self.size**2)

    def neighbours(self, point):
        row, col = divmod(point, self.size)
        for r, c in ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)):
            if r in range(self.size) and c in range(self.size):
                yield r * self.size + c

    def region(self, cells, point):
        group, border, queue = {point}, set(), collections.deque([point])
        while queue:
            for other in self.neighbours(queue.popleft()):
                if cells[other] != cells[point]:
                    border.add(cells[other])
                elif other not in group:
                    group.add(other)
                    queue.append(other)
        return group, border

    def placed(self, state, point):
        cells, captured = list(state.cells), []
        cells[point] = state.turn
        for other in self.neighbours(point):
            if cells[other] is state.turn.opponent:
                group, border = self.region(cells, other)
                if None not in border:
                    captured.extend(sorted(group))
                    for stone in group:
                        cells[stone] = None
        return (cells, captured) if None in self.region(cells, point)[1] else None

    def moves(self, state):
        empty = [p for p, cell in enumerate(state.cells) if cell is None and p != state.ko]
        return [p for p in empty if self.placed(state, p)] + ["pass"]

    def play(self, state, move):
        if move == "pass":
            return dataclasses.replace(
                state, turn=state.turn.opponent, passes=state.passes + 1, ko=None
            )
        cells, captured = self.placed(state, move)
        ko = captured[0] if len(captured) == 1 else None
        return Goban(tuple(cells), state.turn.opponent, ko=ko)

    def value(self, state):
        if state.passes < 2:
            return None
        score = collections.Counter(state.cells)
        for point, cell in enumerate(state.cells):
            if cell is None and len(owners := self.region(state.cells, point)[1]) == 1:
                (owner,) = owners
                score[owner] += 1
        return score[state.turn] - score[state.turn.opponent]


class Gravity:
    """Three in a row with gravity, in NumPy."""

    max_value, loops = 1, False

    def start(self):
        return np.zeros((4, 4), dtype=np.int8)

    def moves(self, board):
        return np.flatnonzero(board[0] == 0)

    def play(self, board, column):
        after = board.copy()
        after[np.where(board[:, column] == 0)[0].max(), column] = 1
        return -after

    def value(self, board):
        theirs = board == -1
        for grid in (theirs, theirs.T):
            if (grid[:, :-2] & grid[:, 1:-1] & grid[:, 2:]).any():
                return -1
        for grid in (theirs, np.fliplr(theirs)):
            if np.any(grid[:-2, :-2] & grid[1:-1, 1:-1] & grid[2:, 2:]):
                return -1
        return 0 if board.all() else None

    def symmetries(self, board):
        return [board, board[:, ::-1]]


class Boxes:
    """Dots and boxes: a frozenset of frozensets, and extra turns."""

    loops = False

    def __init__(self, size=2):
        corners = [(x, y) for x in range(size) for y in range(size)]
        self.boxes = [
            {frozenset(pair) for pair in itertools.pairwise([*dots, dots[0]])}
            for dots in ([(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)] for x, y in corners)
        ]
        self.edges, self.max_value = set().union(*self.boxes), size * size

    def start(self):
        return frozenset(), 0

    def closed(self, drawn):
        return sum(box <= drawn for box in self.boxes)

    def moves(self, position):
        return self.edges - position[0]

    def play(self, position, edge):
        drawn, lead = position
        gain = self.closed(drawn | {edge}) - self.closed(drawn)
        return drawn | {edge}, lead + gain if gain else -lead

    def same_player(self, position, edge, child):
        return self.closed(child[0]) > self.closed(position[0])

    def value(self, position):
        return position[1] if len(position[0]) == len(self.edges) else None


FULL = 2**64 - 1
NOT_A, NOT_H = 0xFEFEFEFEFEFEFEFE, 0x7F7F7F7F7F7F7F7F
RAYS = {1: NOT_A, -1: NOT_H, 8: FULL, -8: FULL, 9: NOT_A, -9: NOT_H, 7: NOT_H, -7: NOT_A}


class Othello:
    """Two ints of 64 bits. A move is a bit, or `None` to pass."""

    max_value, loops = 64, False

    def start(self):
        return 0x0000000810000000, 0x0000001008000000

    @staticmethod
    def shift(bits, by):
        return (bits << by if by > 0 else bits >> -by) & RAYS[by]

    def run(self, start, theirs, by):
        found = self.shift(start, by) & theirs
        for _ in range(5):
            found |= self.shift(found, by) & theirs
        return found

    def legal(self, mine, theirs):
        found = 0
        for by in RAYS:
            found |= self.shift(self.run(mine, theirs, by), by)
        return found & ~(mine | theirs)

    def moves(self, position):
        legal = self.legal(*position)
        return [1 << cell for cell in range(64) if legal >> cell & 1] or [None]

    def play(self, position, move):
        mine, theirs = position
        flips = 0
        for by in RAYS if move else ():
            run = self.run(move, theirs, by)
            if self.shift(run, by) & mine:
                flips |= run
        return theirs ^ flips, mine | flips | (move or 0)

    def value(self, position):
        mine, theirs = position
        if self.legal(mine, theirs) or self.legal(theirs, mine):
            return None
        return bin(mine).count("1") - bin(theirs).count("1")
