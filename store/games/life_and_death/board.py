"""A whole Go board as plain sets of points, for reading and framing a problem."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ...errors import InputError
from ..go.notation import column_name, point_name

Point: TypeAlias = tuple[int, int]
"""A column from the left and a row from the top, both from 0."""

COLOUR_NAMES = {"B": "Black", "W": "White"}
OPPONENT = {"B": "W", "W": "B"}
STEPS = (0, -1), (-1, 0), (1, 0), (0, 1)


@dataclass(frozen=True)
class Board:
    width: int
    height: int
    stones: dict[Point, str]
    """`B` or `W`."""

    def __contains__(self, point: Point) -> bool:
        return 0 <= point[0] < self.width and 0 <= point[1] < self.height

    def points(self) -> set[Point]:
        return {(x, y) for x in range(self.width) for y in range(self.height)}

    def of(self, colour: str) -> set[Point]:
        return {point for point, stone in self.stones.items() if stone == colour}

    def empty(self, points: Iterable[Point]) -> set[Point]:
        return {point for point in points if point not in self.stones}

    def beside(self, points: Iterable[Point]) -> set[Point]:
        """Every point that is next to one of these."""
        return {near for x, y in points for dx, dy in STEPS if (near := (x + dx, y + dy)) in self}

    def liberties(self, stones: Iterable[Point]) -> set[Point]:
        return self.empty(self.beside(stones))

    def flood(self, seeds: Iterable[Point], within: set[Point]) -> set[Point]:
        """The seeds, and all of `within` that can be reached from them."""
        found = set(seeds)
        front = found
        while front := (self.beside(front) & within) - found:
            found |= front
        return found

    def parts(self, points: set[Point]) -> Iterator[set[Point]]:
        """The connected parts of a set: of one colour's stones, its chains."""
        return self.split(points, lambda seed: self.flood([seed], points))

    def split(
        self, points: set[Point], grow: Callable[[Point], set[Point]]
    ) -> Iterator[set[Point]]:
        """What grows from each of the points that nothing has grown over yet."""
        seen: set[Point] = set()
        for point in sorted(points):
            if point not in seen:
                part = grow(point)
                seen |= part
                yield part

    def line(self, point: Point) -> int:
        """1 on the edge, 2 next to it, and so on."""
        x, y = point
        return min(x + 1, y + 1, self.width - x, self.height - y)

    def name(self, point: Point) -> str:
        return point_name(*point, self.height)

    def names(self, points: Iterable[Point]) -> list[str]:
        """From A1 up the first column, and then up the next."""
        return [self.name(point) for point in sorted(points, key=lambda p: (p[0], -p[1]))]

    def point(self, name: str) -> Point:
        columns = [column_name(column) for column in range(self.width)]
        found = re.fullmatch(r"([A-Z]+)([0-9]{1,2})", name.strip().upper())
        if not found or found[1] not in columns or not 1 <= int(found[2]) <= self.height:
            raise InputError(
                f"{name!r} is not a point of this board. They run from A1 to "
                f"{columns[-1]}{self.height}, with no column I."
            )
        return columns.index(found[1]), self.height - int(found[2])


def rectangle(points: Iterable[Point]) -> tuple[range, range]:
    """The columns and rows of the least rectangle that holds the points."""
    xs, ys = zip(*points, strict=True)
    return range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)
