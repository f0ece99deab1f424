"""How many moves positions have, at a fraction of the cost of playing them."""

from typing import Any

import numpy as np
from numba import types

from ..native.jit import driver
from ..values import Array
from .interface import Rules
from .kernels.drivers import INTEGERS, MOVES, STATES, WORDS


def move_counts(rules: Rules, states: Array) -> Array:
    """For positions that are not terminal, in any orientation."""
    game, counts = rules.objects, np.empty(len(states), np.int32)
    kernels = rules.kernels if game is None else None
    loaded: Any = game.load(states) if game else kernels and kernels.fit(states)
    try:
        if game is not None:
            counts[:] = [len(list(game.moves(position))) for position in loaded]
        elif kernels is not None:
            _count(kernels.moves, kernels.params, loaded, np.empty(kernels.max_moves, "i4"), counts)
    except Exception as error:
        raise rules.blame(error, states[0]) from error
    return counts


@driver(types.void(MOVES, WORDS, STATES, INTEGERS, INTEGERS), lean=True)
def _count(legal: Any, params: Array, rows: Array, codes: Array, counts: Array) -> None:
    for row in range(len(rows)):
        counts[row] = legal(params, rows[row], codes)
