"""Go written the obvious way, with no code in common with the product."""

from typing import NamedTuple

LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"


class Naive(NamedTuple):
    width: int
    points: str
    mover: str = "x"
    ko: int | None = None
    passes: int = 0

    @property
    def other(self):
        return "o" if self.mover == "x" else "x"

    def around(self, at):
        near = [at - self.width, at + self.width]
        near += [at - 1] * (at % self.width > 0) + [at + 1] * (at % self.width < self.width - 1)
        return [point for point in near if 0 <= point < len(self.points)]

    def block(self, points, at):
        """The connected points like this one, and the points around them."""
        inside, border = [at], set()
        for point in inside:
            for near in self.around(point):
                if points[near] != points[at]:
                    border.add(near)
                elif near not in inside:
                    inside.append(near)
        return inside, border

    def place(self, at):
        points = list(self.points)
        points[at] = self.mover
        taken = []
        for near in self.around(at):
            if points[near] == self.other:
                chain, border = self.block(points, near)
                if all(points[point] != "." for point in border):
                    taken += chain
                    for point in chain:
                        points[point] = "."
        chain, border = self.block(points, at)
        liberties = [point for point in border if points[point] == "."]
        if not liberties:
            return None
        ko = taken[0] if len(taken) == len(chain) == len(liberties) == 1 else None
        return Naive(self.width, "".join(points), self.other, ko)

    def name(self, at):
        row, column = divmod(at, self.width)
        letters = (LETTERS[column // 25 - 1] if column >= 25 else "") + LETTERS[column % 25]
        return f"{letters}{len(self.points) // self.width - row}"

    def children(self):
        free = [at for at, stone in enumerate(self.points) if stone == "." and at != self.ko]
        found = {self.name(at): child for at in free if (child := self.place(at))}
        passes = self.passes + (self.ko is None)
        return found | {"pass": Naive(self.width, self.points, self.other, None, passes)}

    def margin(self):
        owners = []
        for at, stone in enumerate(self.points):
            around = {self.points[point] for point in self.block(self.points, at)[1]}
            owners.append(stone if stone != "." else around.pop() if len(around) == 1 else ".")
        return owners.count(self.mover) - owners.count(self.other)

    def text(self):
        rows = [self.points[at : at + self.width] for at in range(0, len(self.points), self.width)]
        ko = f" ko={self.name(self.ko)}" if self.ko is not None else ""
        return f"{'/'.join(rows)} {self.mover}{ko}" + f" passes={self.passes}" * (self.passes > 0)
