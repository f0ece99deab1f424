"""Waves whose leaves are scored by random playouts."""

import numpy as np

from ...errors import StoppedError
from ...rules.zobrist import splitmix
from ...values import Id, as_mean
from ..job import Job
from .descent import Policy, descend

WAVE_SHARE = 32
"""A wave is at most this fraction of the root's visits, so virtual loss distorts little."""
PYTHON_WAVE_LIMIT = 64

# A node is expanded once it has had a third as many visits as the root has moves, within these.
MIN_VISITS_TO_EXPAND, MAX_VISITS_TO_EXPAND = 8, 32


class Playouts:
    def __init__(self, job: Job, exploration: float, seed: int, breadth: int) -> None:
        self._job, self._seed = job, seed
        self._policy = Policy(exploration, False, job.rules.identity.loops)
        self._ripe = min(max(breadth // 3, MIN_VISITS_TO_EXPAND), MAX_VISITS_TO_EXPAND)

    def size(self, visits: int) -> int:
        size = max(visits // WAVE_SHARE, 1)
        return size if self._job.rules.compiled else min(size, PYTHON_WAVE_LIMIT)

    def run(self, root: Id, visits: int, count: int) -> int:
        job, graph = self._job, self._job.graph
        descents = descend(graph, root, count, self._policy)
        slots = descents.heads["slot"]
        nodes = graph.nodes(slots)
        values, unknown = nodes.low, (nodes.low < nodes.high) & ~descents.heads["looped"]
        if unknown.any():
            seeds = splitmix(self._seed, visits + np.flatnonzero(unknown))
            try:
                values[unknown] = job.workers.playouts(
                    graph.states(slots[unknown]), seeds, job.budget.check
                )
            except StoppedError:
                graph.statistics.abandon_descents()
                raise
        graph.statistics.back_up(descents, as_mean(values, graph.extreme))
        leaves = slots[unknown & nodes.leaf]
        job.expand(leaves[graph.statistics.visits(leaves)[0] >= self._ripe], is_work=False)
        return count
