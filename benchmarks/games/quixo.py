"""Quixo, which has loops. A position is rows of enums."""

import enum


class Tile(enum.IntEnum):
    BLANK = 0
    MINE = 1
    YOURS = -1


class Quixo:
    max_value = 1

    def __init__(self, n=3):
        self.n = n

    def start(self):
        return ((Tile.BLANK,) * self.n,) * self.n

    def moves(self, rows):
        last = self.n - 1
        return [
            (r, c, side)
            for r in range(self.n)
            for c in range(self.n)
            if (r in (0, last) or c in (0, last)) and rows[r][c] != Tile.YOURS
            for side, here in (("L", c == 0), ("R", c == last), ("T", r == 0), ("B", r == last))
            if not here
        ]

    def play(self, rows, move):
        r, c, side = move
        vertical = side in "TB"
        grid = [list(line) for line in (zip(*rows) if vertical else rows)]
        line = grid[c if vertical else r]
        line.pop(r if vertical else c)
        line.insert(0 if side in "LT" else self.n, Tile.MINE)
        return tuple(tuple(Tile(-t) for t in line) for line in (zip(*grid) if vertical else grid))

    def value(self, rows):
        n = self.n
        sums = [
            sum(line)
            for line in (
                *rows,
                *zip(*rows),
                [rows[i][i] for i in range(n)],
                [rows[i][-1 - i] for i in range(n)],
            )
        ]
        return 1 if n in sums else -1 if -n in sums else None

    def move_name(self, move):
        return f"{'abcde'[move[1]]}{move[0] + 1}{move[2]}"

    def symmetries(self, rows):
        for _ in range(4):
            rows = tuple(zip(*rows[::-1]))
            yield rows
            yield rows[::-1]
