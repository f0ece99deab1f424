"""Clobber. A position is the mover's stones and the other's, as bits, with a gap after each row."""


class Clobber:
    max_value = 1
    loops = False

    def __init__(self, rows=4, cols=4):
        self.rows, self.cols = rows, cols
        self.steps = (1, -1, cols + 1, -cols - 1)

    def start(self):
        sides = [0, 0]
        for r in range(self.rows):
            for c in range(self.cols):
                sides[(r + c) % 2] |= 1 << r * (self.cols + 1) + c
        return tuple(sides)

    def moves(self, position):
        mine, theirs = position
        found = []
        for cell in range(self.rows * (self.cols + 1)):
            if mine >> cell & 1:
                for step in self.steps:
                    if cell + step >= 0 and theirs >> cell + step & 1:
                        found.append((cell, cell + step))
        return found

    def play(self, position, move):
        mine, theirs = position
        return theirs ^ 1 << move[1], mine ^ 1 << move[0] ^ 1 << move[1]

    def value(self, position):
        mine, theirs = position
        down = self.cols + 1
        return None if (mine << 1 | mine >> 1 | mine << down | mine >> down) & theirs else -1
