"""A shallow alpha-beta search on a game's `estimate`, which only orders moves."""

from typing import Any

import numpy as np

from ....native.jit import inline, inline_view
from ....native.pointers import advance, pointer_to, recast
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....values import ONGOING, Array
from ..ranking import MOST_AHEAD
from .calls import codes_at, copy_words, row_at
from .frames import Setup

# A level has a header, a row and then codes. Guesses are in units, and an end outweighs all.
# KILLER outlasts a search: it is the move that was last the best at this level.
ALPHA, BETA, COUNT, TRIED, SAME, KILLER, ROW = range(7)
UNIT = 2**24
LEAST_MOVES = 64
SORTED_PLIES = 3
"""With so many plies to go, moves are sorted by their children's guesses."""


def new_levels(setup: Setup) -> Array:
    """The last is for the guesses of the moves that are being sorted."""
    codes = (max(setup.max_moves, LEAST_MOVES) + 1) // 2
    return np.zeros((MOST_AHEAD + 3, ROW + setup.words + codes), np.int64)


@inline_view
def codes_in(levels: Array, level: Any, setup: Setup) -> Any:
    return codes_at(advance(level, ROW + setup.words), 2 * (levels.shape[1] - ROW - setup.words))


@inline
def _ending(result: int, setup: Setup) -> Any:
    return np.sign(result) * UNIT + result * UNIT // setup.extreme


@inline
def _sort(game: Game, levels: Array, level: Any, setup: Setup) -> None:
    here, codes = row_at(advance(level, ROW), setup.words), codes_in(levels, level, setup)
    child = row_at(advance(level, levels.shape[1] + ROW), setup.words)
    guesses = recast(advance(pointer_to(levels), levels.size - levels.shape[1]), np.int32)
    for place in range(level[COUNT]):
        code, gap = codes[place], place
        same, result = calling.play(game, here, code, child), calling.value(game, child)
        if result == ONGOING:
            guess = int(calling.estimate(game, child) * UNIT)
        else:
            guess = np.sign(result) * 2 * UNIT
        guess = guess if same else -guess
        while gap > 0 and guesses[gap - 1] < guess:
            guesses[gap], codes[gap] = guesses[gap - 1], codes[gap - 1]
            gap -= 1
        guesses[gap], codes[gap] = guess, code


@inline
def _list_moves(game: Game, levels: Array, level: Any, plies: int, setup: Setup) -> int:
    """Counts those that it played."""
    codes = codes_in(levels, level, setup)
    count = calling.moves(game, row_at(advance(level, ROW), setup.words), codes)
    level[COUNT], level[TRIED] = max(min(count, len(codes)), 0), 0
    if plies >= SORTED_PLIES and count > 1:
        _sort(game, levels, level, setup)
        return int(level[COUNT])
    for place in range(1, level[COUNT]):
        if codes[place] == level[KILLER]:
            codes[place], codes[0] = codes[0], codes[place]
            break
    return 0


@inline
def look_ahead(
    game: Game, levels: Array, row: Any, plies: int, low: float, high: float, setup: Setup
) -> tuple[float, int]:
    """The guess for a position that is not terminal, and the number of moves that were played.

    A guess that is not between `low` and `high` is only a bound.
    """
    level, width, ply, nodes, words = pointer_to(levels), levels.shape[1], 0, 0, setup.words
    copy_words(advance(level, ROW), row, words)
    level[ALPHA], level[BETA], level[COUNT] = int(low * UNIT), int(high * UNIT), -1
    while True:
        here, below = row_at(advance(level, ROW), words), advance(level, width)
        if ply == plies:
            guess = int(calling.estimate(game, here) * UNIT)
        else:
            if level[COUNT] < 0:
                nodes += _list_moves(game, levels, level, plies - ply, setup)
            guess = level[ALPHA]
            if level[TRIED] < level[COUNT] and guess < level[BETA]:
                child = row_at(advance(below, ROW), words)
                same = calling.play(game, here, codes_in(levels, level, setup)[level[TRIED]], child)
                level[TRIED], level[SAME], nodes = level[TRIED] + 1, same, nodes + 1
                level, ply = below, ply + 1
                result = calling.value(game, child)
                if result == ONGOING:
                    alpha, beta = level[ALPHA - width], level[BETA - width]
                    level[ALPHA], level[BETA] = (alpha, beta) if same else (-beta, -alpha)
                    level[COUNT] = -1
                    continue
                guess = _ending(result, setup)
        if ply == 0:
            return guess / UNIT, nodes
        level, ply = advance(level, -width), ply - 1
        guess = guess if level[SAME] else -guess
        if guess > level[ALPHA]:
            level[ALPHA], level[KILLER] = guess, codes_in(levels, level, setup)[level[TRIED] - 1]
