"""The rules of Go, compiled.

    state   words 0-1  Black's stones     params  the grid
            words 2-3  White's stones             the number of points, which also means a pass
            word  4    bit 0     White moves      whether there is a komi
                       bits 1-2  passes           twice the komi, signed
                       bits 3-   ko ban + 1       the number of orientations
                                                  for each of them, where every point goes

The Zobrist table has an entry for White to move, for one and for two passes, and then three for
each point: a black stone, a white stone and a ko ban.
"""

import numpy as np

from ...native.jit import kernel
from ...values import ONGOING, Array
from . import stones
from .points import Points, first, join, only, size
from .stones import GRID_WORDS, NO_KO, Grid

BLACK, WHITE, FLAGS, STATE_WORDS = 0, 2, 4, 5
PASS, HAS_KOMI, DOUBLE_KOMI, ORIENTATIONS, IMAGES = range(GRID_WORDS, GRID_WORDS + 5)
TURN_FEATURES, POINT_FEATURES = 3, 3
BLACK_FEATURE, WHITE_FEATURE, KO_FEATURE = range(TURN_FEATURES, TURN_FEATURES + POINT_FEATURES)
FINAL_PASSES = 2


@kernel
def pack_flags(white: int, passes: int, ko: int) -> int:
    return white | passes << 1 | (ko + 1) << 3


@kernel
def unpack_flags(state: Array) -> tuple[int, int, int]:
    """1 if White is to move, the passes that count, and the banned point."""
    flags = np.int64(state[FLAGS]).item()
    return flags & 1, flags >> 1 & 3, (flags >> 3) - 1


@kernel
def _sides(state: Array) -> tuple[Points, Points]:
    """The mover's stones and the opponent's."""
    black, white = stones.read(state, BLACK), stones.read(state, WHITE)
    return (white, black) if unpack_flags(state)[0] else (black, white)


@kernel
def _legal(grid: Grid, state: Array, choices: Points) -> Points:
    mine, theirs = _sides(state)
    empty = grid.everywhere & ~(mine | theirs)
    ko = unpack_flags(state)[2]
    if ko != NO_KO:
        choices &= ~only(ko)
    return stones.unsmothered(grid, choices & empty, mine, theirs, empty)


@kernel
def moves(params: Array, state: Array, out: Array) -> int:
    grid = stones.read_grid(params)
    count = stones.list_points(_legal(grid, state, grid.everywhere), out, 0)
    out[count] = params[PASS]
    return count + 1


@kernel
def _eyes(grid: Grid, mine: Points, theirs: Points) -> Points:
    """Points ringed by `mine`, but for those that the opponent's diagonal stones make false."""
    ringed = grid.everywhere & ~stones.beside(grid, grid.everywhere & ~mine)
    left, right = (theirs & grid.has_left) >> 1, (theirs & grid.has_right) << 1
    rows = grid.width
    above, below = (left | right) << rows, (left | right) >> rows
    twice = above & below | (left & right) << rows | (left & right) >> rows
    inner = grid.has_left & grid.has_right & grid.everywhere << rows & grid.everywhere >> rows
    return ringed & ~(twice | (above | below) & ~inner)


@kernel
def playout_moves(params: Array, state: Array, out: Array) -> int:
    grid = stones.read_grid(params)
    mine, theirs = _sides(state)
    count = stones.list_points(_legal(grid, state, ~_eyes(grid, mine, theirs)), out, 0)
    if count == 0:
        out[0] = params[PASS]
    return max(count, 1)


@kernel
def play(params: Array, state: Array, move: int, child: Array) -> bool:
    mine, theirs = _sides(state)
    white, passes, ko = unpack_flags(state)
    if move == np.int64(params[PASS]):
        passes, ko = passes + (ko == NO_KO), NO_KO
    else:
        grid, stone = stones.read_grid(params), only(move)
        mine |= stone
        air = grid.everywhere & ~(mine | theirs)
        captured = stones.smothered(grid, stones.beside(grid, stone), theirs, air)
        passes, ko = 0, stones.ko_point(grid, stone, captured, ~theirs)
        theirs ^= captured
    stones.write(child, BLACK, theirs if white else mine)
    stones.write(child, WHITE, mine if white else theirs)
    child[FLAGS] = pack_flags(1 - white, passes, ko)
    return False


@kernel
def value(params: Array, state: Array) -> int:
    white_moves, passes, _ = unpack_flags(state)
    if passes < FINAL_PASSES:
        return ONGOING
    grid = stones.read_grid(params)
    black, white = stones.read(state, BLACK), stones.read(state, WHITE)
    # Empty points that reach both colours are in both floods, and cancel.
    margin = size(stones.flood(grid, black, ~white)) - size(stones.flood(grid, white, ~black))
    if params[HAS_KOMI]:
        margin = np.sign(2 * margin - np.int64(params[DOUBLE_KOMI])).item()
    return -margin if white_moves else margin


@kernel
def _turned(images: Array, table: Array, points: Points, feature: int) -> tuple[Points, np.uint64]:
    """The points in another orientation, and their share of its key."""
    turned, key = join(0, 0), np.uint64(0)
    while points:
        point = first(points)
        points ^= only(point)
        image = np.int64(images[point]).item()
        turned |= only(image)
        key ^= table[POINT_FEATURES * image + feature]
    return turned, key


@kernel
def key(params: Array, table: Array, state: Array) -> np.uint64:
    black, white = stones.read(state, BLACK), stones.read(state, WHITE)
    white_moves, passes, ko = unpack_flags(state)
    ban = join(0, 0) if ko == NO_KO else only(ko)
    turn = (table[0] if white_moves else np.uint64(0)) ^ (table[passes] if passes else np.uint64(0))
    least = np.uint64(0)
    for orientation in range(np.int64(params[ORIENTATIONS])):
        images = params[IMAGES + orientation * np.int64(params[PASS]) :]
        new_black, black_key = _turned(images, table, black, BLACK_FEATURE)
        new_white, white_key = _turned(images, table, white, WHITE_FEATURE)
        new_ban, ban_key = _turned(images, table, ban, KO_FEATURE)
        found = turn ^ black_key ^ white_key ^ ban_key
        if orientation == 0 or found < least:
            least = found
            stones.write(state, BLACK, new_black)
            stones.write(state, WHITE, new_white)
            state[FLAGS] = pack_flags(white_moves, passes, first(new_ban) if new_ban else NO_KO)
    return least
