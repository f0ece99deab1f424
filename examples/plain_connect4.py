"""Connect Four as a plain class, for checking certificates of the game `connect4`.

A position is the rows from the top, and the player to move: "..../..../.o../.xx. o".
"""


class Connect4:
    loops = False

    def __init__(self, width=7, height=6, score="wdl"):
        self.width, self.height, self.score = width, height, score
        self.max_value = self.worth(6)  # no one wins sooner
        # A line's cells are one of these steps apart in the text, and a "/" ends it.
        self.lines = [(at, step) for step in (1, width, width + 1, width + 2) for at in range(step)]

    def worth(self, stones):
        """That of a win, with so many stones on the board before the winning one."""
        return max(1, (self.width * self.height + 1 - stones) // 2) if self.score == "exact" else 1

    def start(self):
        return "/".join(["." * self.width] * self.height) + " x"

    def moves(self, position):
        return [column for column in range(self.width) if position[column] == "."]

    def play(self, position, column):
        board, mover = position.split()
        row = board[column :: self.width + 1].rindex(".")
        cell = row * (self.width + 1) + column
        return f"{board[:cell]}{mover}{board[cell + 1 :]} {'o' if mover == 'x' else 'x'}"

    def value(self, position):
        board, four = position[:-2], "oooo" if position[-1] == "x" else "xxxx"
        if any(four in board[at::step] for at, step in self.lines):  # which the last move made
            return -self.worth(board.count("x") + board.count("o") - 1)
        return None if "." in board else 0

    def symmetries(self, position):
        board, mover = position.split()
        return [position, "/".join(row[::-1] for row in board.split("/")) + " " + mover]
