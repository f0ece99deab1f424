"""The loops behind `rules.children`. They are compiled once for all games."""

from typing import Any

from numba import types

from ...native.jit import driver
from ...values import ONGOING, Array
from . import calling
from .drivers import CANONICAL, INTEGERS, MOVES, PLAY, STATES, VALUE, WORDS

BROKEN = -1

_GENERATE = types.int64(
    MOVES, PLAY, VALUE, WORDS, types.int64, types.int64, types.int64, STATES, INTEGERS, INTEGERS,
    INTEGERS, types.boolean[::1], STATES,
)  # fmt: skip


@driver(_GENERATE, lean=True)
def generate(
    legal: Any, play: Any, value: Any, params: Array, entries: int, limit: int, enough: int,
    rows: Array, codes: Array, counts: Array, ends: Array, same_player: Array, children: Array,
) -> int:  # fmt: skip
    """Fill the arrays of a `ChildRows` for as many rows as there is room for, and count those.

    `codes` is as long as `children`. Returns BROKEN if a row has no moves, or a value is beyond
    the limit.
    """
    game, total = calling.Game(params, entries, legal, play, value, None, None, None, None), 0
    for row in range(len(rows)):
        first, end, count = total, ONGOING, calling.moves(game, rows[row], codes)
        if count > len(children) - total:
            return row
        for move in range(count):
            same_player[total] = calling.play(game, rows[row], codes[move], children[total])
            result = calling.value(game, children[total])
            if result == ONGOING:
                total += 1
            elif -limit <= result <= limit:
                end = max(end, result if same_player[total] else -result)
                if end == enough:
                    total = first
                    break
            else:
                return BROKEN
        if count == 0:
            return BROKEN
        counts[row], ends[row] = total - first, end
    return len(rows)


@driver(types.void(CANONICAL, WORDS, STATES), lean=True)
def turn(canonical: Any, params: Array, rows: Array) -> None:
    for row in range(len(rows)):
        canonical(params, rows[row])
