"""A kernel's log of the results that were hard to find, and their way back into a table."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ...native.jit import inline, lean_kernel
from ...native.pointers import advance, pointer_to
from ...rules.results import FACT, Results, joined
from ...values import Array
from .table import Shape, hash_of, record, work_of

HARD_NODES = 1024
"""Keeping a result costs about as much as searching five positions."""
LOG_WORDS, MOST_LOGS = 2**18, 256
CROWDED_FACTOR = 64
"""A log that is half full takes only what is so much harder."""

# A row of the log, which ends in a position. The first row has only their count.
THRESHOLD, BOUND, AT_LEAST, NODES, ROW = range(5)


@inline
def note(
    log: Array, row: Any, threshold: int, bound: int, at_least: bool, nodes: int
) -> None:  # fmt: skip
    if nodes >= HARD_NODES:
        place = log[0, 0] + 1
        if place < len(log) and (2 * place < len(log) or nodes >= CROWDED_FACTOR * HARD_NODES):
            log[0, 0], entry = place, advance(pointer_to(log), place * log.shape[1])
            entry[THRESHOLD], entry[BOUND] = threshold, bound
            entry[AT_LEAST], entry[NODES] = at_least, nodes
            for word in range(log.shape[1] - ROW):
                entry[ROW + word] = row[word]


@lean_kernel
def enter(slots: Array, shape: Shape, tags: Array, lows: Array, highs: Array, nodes: Array) -> None:
    for row in range(len(tags)):
        tag = pointer_to(tags[row])
        hashed, work = hash_of(tag, tags.shape[1]), work_of(nodes[row])
        record(pointer_to(slots), shape, hashed, tag, lows[row], highs[row], work)


class Logs:
    """Any number of threads may fill their own. If nobody asks for the news, the oldest go."""

    def __init__(self, words: int, stored: Callable[[Array], Array], memory: int) -> None:
        self._width, self._stored = ROW + words, stored
        self._rows = 2 + min(LOG_WORDS, memory // 512) // self._width
        self._found: deque[Results] = deque(maxlen=MOST_LOGS)

    def new(self) -> Array:
        log = np.empty((self._rows, self._width), np.int64)
        log[0, 0] = 0
        return log

    def take(self, log: Array) -> None:
        """Empty it."""
        if len(rows := log[1 : 1 + log[0, 0]]):
            facts = np.empty(len(rows), FACT)
            facts["threshold"], facts["bound"] = rows[:, THRESHOLD], rows[:, BOUND]
            facts["at_least"], facts["effort"] = rows[:, AT_LEAST], np.log2(rows[:, NODES])
            self._found.append(Results(self._stored(rows[:, ROW:].astype(np.uint64)), facts))
            log[0, 0] = 0

    def news(self) -> Results | None:
        found = []
        try:
            while True:
                found.append(self._found.popleft())
        except IndexError:
            return joined(found)
