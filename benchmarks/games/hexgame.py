"""Hex without the swap rule. A position is a string."""


def neighbours(i, n):
    r, c = divmod(i, n)
    for dr, dc in ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)):
        if 0 <= r + dr < n and 0 <= c + dc < n:
            yield (r + dr) * n + c + dc


class Hex:
    max_value = 1
    loops = False

    def __init__(self, size=4):
        self.size = size

    def start(self):
        return "." * self.size**2

    def moves(self, board):
        n = self.size
        mid = (n - 1) / 2

        def dist(i):
            return abs(i // n - mid) + abs(i % n - mid) + abs(i // n + i % n - 2 * mid)

        return sorted((i for i, cell in enumerate(board) if cell == "."), key=dist)

    def play(self, board, i):
        return board[:i] + ("B" if board.count("B") == board.count("W") else "W") + board[i + 1 :]

    def value(self, board):
        n = self.size
        last = "W" if board.count("B") == board.count("W") else "B"
        along = (lambda i: i // n) if last == "B" else (lambda i: i % n)
        stack = [i for i in range(n * n) if along(i) == 0 and board[i] == last]
        seen = set(stack)
        while stack:
            i = stack.pop()
            if along(i) == n - 1:
                return -1
            for j in neighbours(i, n):
                if board[j] == last and j not in seen:
                    seen.add(j)
                    stack.append(j)
        return None

    def move_name(self, i):
        return f"{'abcdefg'[i % self.size]}{i // self.size + 1}"

    def symmetries(self, board):
        return [board, board[::-1]]

    def draw(self, board):
        n = self.size
        return "\n".join(" " * r + " ".join(board[r * n : (r + 1) * n]) for r in range(n))
