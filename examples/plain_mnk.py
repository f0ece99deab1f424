"""k in a row on m columns and n rows as a plain class, for checking certificates of the game `mnk`.

A position is the rows from the top, and the player to move: "x../.o./... x".
"""

import re


class Mnk:
    max_value = 1
    loops = False

    def __init__(self, m=3, n=3, k=3):
        self.m, self.n = m, n
        # In the text, the next cell of a line comes after 0, m - 1, m or m + 1 others.
        lines = [rf"{p}(.{{{gap}}}{p}){{{k - 1}}}" for p in "xo" for gap in (0, m - 1, m, m + 1)]
        self.line = re.compile("|".join(lines))

    def start(self):
        return "/".join(["." * self.m] * self.n) + " x"

    def moves(self, position):
        return [cell for cell, mark in enumerate(position) if mark == "."]

    def play(self, position, cell):
        board, mover = position.split()
        return f"{board[:cell]}{mover}{board[cell + 1 :]} {'o' if mover == 'x' else 'x'}"

    def value(self, position):
        if self.line.search(position[:-2]):  # which the last move made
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
