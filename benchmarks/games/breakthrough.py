"""Breakthrough. A position is a named tuple of frozen sets."""

from typing import NamedTuple


class State(NamedTuple):
    white: frozenset
    black: frozenset
    white_to_move: bool


class Breakthrough:
    max_value = 1
    loops = False

    def __init__(self, width=3, height=5):
        self.width, self.height = width, height

    def start(self):
        def rows(*ys):
            return frozenset((x, y) for x in range(self.width) for y in ys)

        return State(rows(0, 1), rows(self.height - 2, self.height - 1), True)

    def moves(self, s):
        own, other, dy = (s.white, s.black, 1) if s.white_to_move else (s.black, s.white, -1)
        result = []
        for x, y in own:
            for dx in (-1, 0, 1):
                to = (x + dx, y + dy)
                if 0 <= to[0] < self.width and to not in own and (dx or to not in other):
                    result.append(((x, y), to))
        # captures and advanced pawns first
        return sorted(
            result,
            key=lambda m: (
                m[1][1] not in (0, self.height - 1),
                m[1] not in other,
                -dy * m[1][1],
                m,
            ),
        )

    def play(self, s, move):
        a, b = move
        if s.white_to_move:
            return State(s.white - {a} | {b}, s.black - {b}, False)
        return State(s.white - {b}, s.black - {a} | {b}, True)

    def value(self, s):
        if any(y == self.height - 1 for _, y in s.white) or any(y == 0 for _, y in s.black):
            return -1
        return None if self.moves(s) else -1

    def move_name(self, move):
        return "".join(f"{'abcdefgh'[x]}{y + 1}" for x, y in move)
