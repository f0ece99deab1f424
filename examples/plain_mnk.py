"""k in a row on m columns and n rows as a plain class, for checking certificates of the game `mnk`.

A position is the rows from the top, and the player to move: "x../.o./... x".
"""


class Mnk:
    max_value = 1
    loops = False

    def __init__(self, m=3, n=3, k=3):
        self.m, self.n, self.k = m, n, k
        # A line's cells are one of these steps apart in the text, and a "/" ends it.
        self.lines = [(at, step) for step in (1, m, m + 1, m + 2) for at in range(step)]

    def start(self):
        return "/".join(["." * self.m] * self.n) + " x"

    def moves(self, position):
        return [cell for cell, mark in enumerate(position) if mark == "."]

    def play(self, position, cell):
        board, mover = position.split()
        return f"{board[:cell]}{mover}{board[cell + 1 :]} {'o' if mover == 'x' else 'x'}"

    def value(self, position):
        board, run = position[:-2], ("o" if position[-1] == "x" else "x") * self.k
        if any(run in board[at::step] for at, step in self.lines):  # which the last move made
            return -1
        return None if "." in position else 0

    def symmetries(self, position):
        board, mover = position.split()
        grids = [board.split("/")]
        grids += [rows[::-1] for rows in grids]
        grids += [[row[::-1] for row in rows] for rows in grids]
        if self.m == self.n:
            grids += [list(map("".join, zip(*rows, strict=True))) for rows in grids]
        return [f"{'/'.join(rows)} {mover}" for rows in grids]
