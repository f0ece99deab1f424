"""Kernels for chains, liberties and captures, on a grid whose points are numbered row by row."""

from typing import NamedTuple

from ...native.jit import kernel
from ...values import Array
from .points import MAX_POINTS, Points, first, high_word, join, low_word, only, size

NO_KO = -1
GRID_WORDS = 7
"""A game's `params` start with its grid."""


class Grid(NamedTuple):
    width: int
    everywhere: Points
    has_left: Points
    """The points that have a neighbour to their left."""
    has_right: Points


def words(*sets: Points) -> list[int]:
    """Two words for each set, as `read` expects them."""
    return [word for points in sets for word in (low_word(points), high_word(points))]


def grid_words(width: int, height: int) -> list[int]:
    everywhere = 2 ** (width * height) - 1
    left = sum(only(row * width) for row in range(height))
    # A single row of 128 has no rows to shift to, and a shift by 128 is undefined.
    stride = width if width < MAX_POINTS else 0
    return [stride, *words(everywhere, everywhere & ~left, everywhere & ~(left << width - 1))]


@kernel
def read(array: Array, at: int) -> Points:
    return join(array[at], array[at + 1])


@kernel
def write(array: Array, at: int, points: Points) -> None:
    array[at] = low_word(points)
    array[at + 1] = high_word(points)


@kernel
def read_grid(params: Array) -> Grid:
    return Grid(
        int(params[0]) & (MAX_POINTS - 1),
        join(params[1], params[2]),
        join(params[3], params[4]),
        join(params[5], params[6]),
    )


@kernel
def sideways(grid: Grid, points: Points) -> Points:
    return (points & grid.has_left) >> 1 | (points & grid.has_right) << 1


@kernel
def beside(grid: Grid, points: Points) -> Points:
    """Every point that is next to one of these."""
    if not grid.width:
        return sideways(grid, points)
    return sideways(grid, points) | points >> grid.width | (points << grid.width) & grid.everywhere


@kernel
def flood(grid: Grid, seeds: Points, within: Points) -> Points:
    """The parts of `within` that hold a seed."""
    found = seeds & within
    while True:
        more = found | beside(grid, found) & within
        if more == found:
            return found
        found = more


@kernel
def smothered(grid: Grid, seeds: Points, stones: Points, air: Points) -> Points:
    """The chains of `stones` that hold a seed and are not next to `air`."""
    breathing = beside(grid, air)
    doubtful = flood(grid, seeds & ~breathing, stones)
    return doubtful & ~flood(grid, breathing, doubtful)


@kernel
def ko_point(grid: Grid, stone: Points, captured: Points, friendly: Points) -> int:
    """Where a new stone could be retaken at once, if it has no `friendly` point beside it."""
    if size(captured) == 1 and not beside(grid, stone) & friendly:
        return first(captured)
    return NO_KO


@kernel
def list_points(points: Points, out: Array, count: int) -> int:
    """Append the points to the `count` moves in `out`, and return the new count."""
    while points:
        point = first(points)
        out[count] = point
        count += 1
        points ^= only(point)
    return count


@kernel
def unsmothered(grid: Grid, choices: Points, mine: Points, theirs: Points, empty: Points) -> Points:
    """The choices at which a stone of `mine` would have a liberty, once its captures are made."""
    doubtful = choices & ~beside(grid, empty)
    while doubtful:
        stone = only(first(doubtful))
        doubtful ^= stone
        air = empty ^ stone
        if smothered(grid, stone, mine | stone, air) and not smothered(
            grid, beside(grid, stone), theirs, air
        ):
            choices ^= stone
    return choices
