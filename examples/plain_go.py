"""Go as a plain class, for checking certificates of the game `go`.

There is no suicide. A single stone that has just taken a ko may not be retaken at once. Two passes
in a row end the game, but a pass that lifts a ko ban does not count. Scoring is by area.

A position is the rows from the top, with a star on a point that a ko bans; then the player to move,
of whom x is Black; and the passes that count: ".xo./xo*o/.xo. x0".
"""

OTHER = {"x": "o", "o": "x"}


class Go:
    def __init__(self, width=9, height=9, komi=None):
        self.width, self.height, self.komi = width, height, komi
        self.max_value = width * height if komi is None else 1
        points = {row * (width + 1) + column for row in range(height) for column in range(width)}
        steps = -width - 1, -1, 1, width + 1
        self.beside = {p: [p + step for step in steps if p + step in points] for p in points}

    def start(self):
        return "/".join(["." * self.width] * self.height) + " x0"

    def region(self, board, point):
        """The points that are like this one and joined to it, and the marks around them."""
        inside, around = [point], set()
        for here in inside:
            for near in self.beside[here]:
                if board[near] != board[point]:
                    around.add(board[near])
                elif near not in inside:
                    inside.append(near)
        return inside, around

    def placed(self, position, point):
        """The board after a stone and its captures, or None for suicide."""
        board, mover, taken = list(position[:-3].replace("*", ".")), position[-2], []
        board[point] = mover
        for near in self.beside[point]:
            if board[near] == OTHER[mover]:
                chain, around = self.region(board, near)
                taken += chain if "." not in around else []
        for stone in taken:
            board[stone] = "."
        chain, around = self.region(board, point)
        liberties = [near for near in self.beside[point] if board[near] == "."]
        if len(taken) == len(chain) == len(liberties) == 1:
            board[taken[0]] = "*"
        return "".join(board) if "." in around else None

    def moves(self, position):
        empty = [point for point, mark in enumerate(position) if mark == "."]
        return [point for point in empty if self.placed(position, point)] + ["pass"]

    def play(self, position, move):
        board, other, passes = position[:-3], OTHER[position[-2]], int(position[-1])
        if move == "pass":
            return f"{board.replace('*', '.')} {other}{0 if '*' in board else passes + 1}"
        return f"{self.placed(position, move)} {other}0"

    def value(self, position):
        if position[-1] != "2":
            return None
        owners = [
            {position[p]} if position[p] != "." else self.region(position, p)[1]
            for p in self.beside
        ]
        lead = owners.count({"x"}) - owners.count({"o"})
        if self.komi is not None:
            lead = (lead > self.komi) - (lead < self.komi)
        return lead if position[-2] == "x" else -lead

    def symmetries(self, position):
        board, rest = position.split()
        grids = [board.split("/")]
        grids += [rows[::-1] for rows in grids]
        grids += [[row[::-1] for row in rows] for rows in grids]
        if self.width == self.height:
            grids += [list(map("".join, zip(*rows, strict=True))) for rows in grids]
        return [f"{'/'.join(rows)} {rest}" for rows in grids]
