"""Hex without the swap rule. Black joins top and bottom, and White left and right."""

import negastore

STEPS = (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)
LETTERS = "abcdefghijk"


@negastore.compiled
class Hex:
    max_value = 1
    loops = False

    def __init__(self, size=4):
        self.size = size

    def start(self):
        return "." * self.size**2

    def mover(self, cells):
        return "B" if cells.count("B") == cells.count("W") else "W"

    def moves(self, cells):
        def off_centre(cell):
            y, x = (2 * place - self.size + 1 for place in divmod(cell, self.size))
            return abs(x) + abs(y) + abs(x + y)

        return sorted((cell for cell, stone in enumerate(cells) if stone == "."), key=off_centre)

    def play(self, cells, cell):
        return cells[:cell] + self.mover(cells) + cells[cell + 1 :]

    def value(self, cells):
        n, last = self.size, "W" if self.mover(cells) == "B" else "B"
        chain = [(0, i) if last == "B" else (i, 0) for i in range(n)]
        chain = [(y, x) for y, x in chain if cells[n * y + x] == last]
        seen = set(chain)
        while chain:
            row, column = chain.pop()
            if (row if last == "B" else column) == n - 1:
                return -1
            for y, x in [(row + dy, column + dx) for dy, dx in STEPS]:
                if 0 <= y < n and 0 <= x < n and cells[n * y + x] == last and (y, x) not in seen:
                    seen.add((y, x))
                    chain.append((y, x))
        return None

    def symmetries(self, cells):
        return [cells[::-1]]

    def move_name(self, cell):
        return f"{LETTERS[cell % self.size]}{cell // self.size + 1}"

    def board(self, cells):
        n = self.size
        return {
            "kind": "hex",
            "rows": [cells[n * y : n * y + n] for y in range(n)],
            "points": [range(n * y, n * y + n) for y in range(n)],
            "columns": LETTERS[:n],
            "row_labels": range(1, n + 1),
            "sides": "BWBW",
            "to_play": self.mover(cells),
        }
