"""Domineering. A position is a tuple of rows."""


class Domineering:
    max_value = 1
    loops = False

    def __init__(self, rows=5, cols=5):
        self.rows, self.cols = rows, cols

    def start(self):
        return tuple((0,) * self.cols for _ in range(self.rows))  # the mover is always Vertical

    def moves(self, grid):
        spots = [
            (r, c)
            for r in range(len(grid) - 1)
            for c in range(len(grid[0]))
            if not grid[r][c] and not grid[r + 1][c]
        ]

        def damage(spot):  # how many of the opponent's moves it spoils
            r, c = spot
            return sum(
                not grid[y][x] for y in (r, r + 1) for x in (c - 1, c + 1) if 0 <= x < len(grid[0])
            )

        return sorted(spots, key=lambda s: (-damage(s), s[1] not in (1, len(grid[0]) - 2)))

    def play(self, grid, move):
        r, c = move
        cells = [list(row) for row in grid]
        cells[r][c] = cells[r + 1][c] = 1
        return tuple(zip(*cells))

    def value(self, grid):
        for above, below in zip(grid, grid[1:]):
            if any(not a and not b for a, b in zip(above, below)):
                return None
        return -1

    def symmetries(self, grid):
        mirrored = tuple(row[::-1] for row in grid)
        return [grid, grid[::-1], mirrored, mirrored[::-1]]
