"""Connect Four and the m,n,k games as plainly as they can be written, to check the real ones."""

import functools
from dataclasses import dataclass

from negastore.rules import registry


@dataclass(frozen=True)
class Naive:
    """A position is a pair of frozensets of (column, row): the mover's stones and the other's."""

    width: int
    height: int
    line: int = 4
    gravity: bool = True
    score: str = "wdl"

    start = (frozenset(), frozenset())

    def rules(self, symmetry="on"):
        if self.gravity:
            game = f"connect4:width={self.width},height={self.height},score={self.score}"
        else:
            game = f"mnk:m={self.width},n={self.height},k={self.line}"
        return registry.load(f"{game},symmetry={symmetry}")

    @functools.cached_property
    def lines(self):
        points = {(x, y) for x in range(self.width) for y in range(self.height)}
        lines = (
            frozenset((x + right * step, y + up * step) for step in range(self.line))
            for x, y in points
            for right, up in ((1, 0), (0, 1), (1, 1), (1, -1))
        )
        return [line for line in lines if line <= points]

    def moves(self, position):
        taken = position[0] | position[1]
        return {
            str(x + 1) if self.gravity else f"{chr(ord('a') + x)}{y + 1}": (
                position[1],
                position[0] | {(x, y)},
            )
            for y in range(self.height)
            for x in range(self.width)
            if (x, y) not in taken and (not self.gravity or y == 0 or (x, y - 1) in taken)
        }

    def value(self, position):
        stones, area = len(position[0]) + len(position[1]), self.width * self.height
        if any(map(position[1].issuperset, self.lines)):
            return -((area + 1 - (stones - 1)) // 2) if self.score == "exact" else -1
        return 0 if stones == area else None

    def negamax(self, position, known):
        """The true value. `known` gains it, and that of every position that can follow."""
        if position not in known:
            value = self.value(position)
            if value is None:
                value = max(-self.negamax(child, known) for child in self.moves(position).values())
            known[position] = value
        return known[position]

    def text(self, position):
        second = len(position[0]) != len(position[1])
        x, o = position[::-1] if second else position
        rows = (
            "".join(
                "x" if (column, row) in x else "o" if (column, row) in o else "."
                for column in range(self.width)
            )
            for row in reversed(range(self.height))
        )
        return f"{'/'.join(rows)} {'xo'[second]}"

    def ending(self, random, empty):
        """A random position with so many empty points, in which play has not ended."""
        while True:
            position = self.start
            for _ in range(self.width * self.height - empty):
                children = list(self.moves(position).values())
                random.shuffle(children)
                position = next((child for child in children if self.value(child) is None), None)
                if position is None:
                    break
            else:
                return position
