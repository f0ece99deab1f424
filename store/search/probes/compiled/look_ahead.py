"""A shallow alpha-beta search on a game's `estimate`, which only orders moves."""

from typing import Any

import numpy as np

from ....native.jit import inline, inline_view
from ....native.pointers import advance, pointer_to
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....values import ONGOING, Array
from ..ranking import MOST_AHEAD
from .calls import codes_at, copy_words, row_at
from .frames import Setup

# A level has a header, a row and then codes. Guesses are in units, and an end outweighs all.
ALPHA, BETA, COUNT, TRIED, SAME, ROW = range(6)
UNIT = 2**24
LEAST_MOVES = 64


def new_levels(setup: Setup) -> Array:
    codes = (max(setup.max_moves, LEAST_MOVES) + 1) // 2
    return np.empty((MOST_AHEAD + 2, ROW + setup.words + codes), np.int64)


@inline_view
def codes_in(levels: Array, level: Any, setup: Setup) -> Any:
    return codes_at(advance(level, ROW + setup.words), 2 * (levels.shape[1] - ROW - setup.words))


@inline
def look_ahead(game: Game, levels: Array, row: Any, plies: int, setup: Setup) -> tuple[float, int]:
    """The guess for a position that is not terminal, and the number of moves that were played."""
    level, width, ply, nodes, words = pointer_to(levels), levels.shape[1], 0, 0, setup.words
    copy_words(advance(level, ROW), row, words)
    level[ALPHA], level[BETA], level[COUNT] = -2 * UNIT, 2 * UNIT, -1
    while True:
        here, below = row_at(advance(level, ROW), words), advance(level, width)
        codes = codes_in(levels, level, setup)
        if ply == plies:
            guess = int(calling.estimate(game, here) * UNIT)
        else:
            if level[COUNT] < 0:
                count = min(calling.moves(game, here, codes), len(codes))
                level[COUNT], level[TRIED] = max(count, 0), 0
            guess = level[ALPHA]
            if level[TRIED] < level[COUNT] and guess < level[BETA]:
                child = row_at(advance(below, ROW), words)
                same = calling.play(game, here, codes[level[TRIED]], child)
                level[TRIED], level[SAME], nodes = level[TRIED] + 1, same, nodes + 1
                level, ply = below, ply + 1
                result = calling.value(game, child)
                if result == ONGOING:
                    low, high = level[ALPHA - width], level[BETA - width]
                    level[ALPHA], level[BETA] = (low, high) if same else (-high, -low)
                    level[COUNT] = -1
                    continue
                guess = np.sign(result) * UNIT + result * UNIT // setup.extreme
        if ply == 0:
            return guess / UNIT, nodes
        level, ply = advance(level, -width), ply - 1
        level[ALPHA] = max(level[ALPHA], guess if level[SAME] else -guess)
