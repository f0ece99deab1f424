"""What the kernels of this folder are given, and what they both do with it."""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from ....native.atomics import store
from ....native.jit import inline, inline_view
from ....native.pointers import recast
from ....rules.kernels.drivers import STATES
from ....values import MAX_VALUE, Array
from ..table import SHAPE, TranspositionTable

# The columns of a task.
THRESHOLD, ASKED, MAX_NODES, ENDED, BOUND, SPENT = range(6)

DONE, INTERRUPTED, NEEDS_FRAMES, NEEDS_CODES, NONSENSE = range(5)
"""How a test ended. NONSENSE is from the game, in or just after the last position of the path."""


class Work(NamedTuple):
    """A row for each test, what ends them all, and what they leave beside their answers."""

    rows: Array
    tasks: Array
    children: Array
    """Gets the child that passes a test."""
    max_nodes: int
    stop: Array
    met: Array
    """Gets positions at ever wider intervals, unless it has only its first row."""
    hard: Array


MATRIX = types.int64[:, ::1]
TABLE = types.NamedTuple((types.int64[::1], SHAPE), TranspositionTable)
WORK = types.NamedTuple(
    (STATES, MATRIX, STATES, types.int64, types.uint8[::1], STATES, MATRIX), Work
)


@inline_view
def row_at(start: Any, words: int) -> Any:
    return carray(recast(start, np.uint64), words)


@inline_view
def codes_at(start: Any, count: int) -> Any:
    return carray(recast(start, np.int32), count)


@inline
def copy_words(target: Any, source: Any, words: int) -> None:
    """Rows are short, and LLVM would spend longer on preparing to copy them as vectors."""
    for word in range(words):
        store(target, word, np.int64(source[word]))


@inline
def is_value(result: int, extreme: int) -> bool:
    return -min(extreme, MAX_VALUE) <= result <= min(extreme, MAX_VALUE)


@inline
def note_met(met: Array, row: Any, nodes: int) -> int:
    """Keep a row for the sample, in a ring whose first word counts them. Says when to again."""
    if len(met) == 1:
        return 2**62
    place = 1 + np.int64(met[0, 0]) % (len(met) - 1)
    met[0, 0] += np.uint64(1)
    for word in range(met.shape[1]):
        met[place, word] = row[word]
    return nodes + 1 + 2 * nodes // len(met)
