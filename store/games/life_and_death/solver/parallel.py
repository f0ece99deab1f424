"""Threads that search one position together.

They share only the table, and marks that keep them out of each other's way. The first thread alone
decides what a round comes to. The others have rounds of their own, so all that it takes from them
is finite proofs, and numbers.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ....values import Array
from ..game import LifeAndDeath
from .network import new_network
from .nodes import OPEN, new_table
from .search import run
from .stack import BUSY_PLACES, Search, Tuning, new_path

ALONE = 1000
"""Nodes that a search has before others join it. Most need fewer."""
SLICE = 5000
"""After so many nodes a thread goes back to the top, where it learns what the others have found."""


class Round(NamedTuple):
    prover: int
    number: int
    strict: bool


class ParallelSearch:
    def __init__(self, game: LifeAndDeath, memory: int, new_round: Callable[[], int]) -> None:
        self._game, self._new_round = game, new_round
        self._shared = game.params, new_table(memory), np.zeros(BUSY_PLACES, np.bool_)
        self.search, self._others = self._new_search(), list[Search]()

    def _new_search(self) -> Search:
        network = new_network(self._game.frame.board, self._game.numbers)
        return Search(*self._shared, network, *new_path(), Tuning())

    def run(self, this: Round, max_nodes: int, stop: Array, threads: int) -> tuple[int, bool]:
        """As `search.run`. With one thread it always searches the same nodes."""
        alone = max_nodes if threads == 1 else min(max_nodes, ALONE)
        count, spoilt = run(self.search, *this, alone, stop, False)
        if count == max_nodes or stop[0] or self.search.nodes[0]["verdict"] != OPEN:
            return count, spoilt
        self._others += [self._new_search() for _ in range(threads - 1 - len(self._others))]
        others, enough = self._others[: threads - 1], np.zeros(1, np.uint8)
        share = -(-(max_nodes - count) // threads)
        for other in others:
            other.nodes[0], other.edges[0] = self.search.nodes[0], self.search.edges[0]
        with ThreadPoolExecutor(max(len(others), 1), "negastore-solver") as pool:
            helping = [
                pool.submit(
                    _in_slices, other, this._replace(number=self._new_round()), share, enough
                )
                for other in others
            ]
            try:
                own, also = _in_slices(self.search, this, share, stop)
            finally:
                enough[0] = 1
        return count + own + sum(one.result()[0] for one in helping), spoilt or also


def _in_slices(search: Search, this: Round, max_nodes: int, stop: Array) -> tuple[int, bool]:
    spent, spoilt = 0, False
    while spent < max_nodes and not stop[0] and search.nodes[0]["verdict"] == OPEN:
        count, also = run(search, *this, min(max_nodes - spent, SLICE), stop, True)
        spent, spoilt = spent + count, spoilt or also
    return spent, spoilt
