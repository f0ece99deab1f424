"""UCT on the stored graph.

Playouts go in waves, which descend together a level at a time under virtual loss. A wave's size
depends only on the root's visits and the batch size, and a playout's random numbers only on the
seed and its number. So the statistics do not depend on kills, memory or workers.
"""

import numpy as np

from ...errors import StoppedError
from ...rules.zobrist import splitmix
from ...values import Array, Id, as_mean
from ..job import Job
from .descent import descend

WAVE_SHARE = 32
"""A wave is at most this fraction of the root's visits, so virtual loss distorts little."""
MOVES_A_WAVE = 16_384
"""Bounds a wave's size times the root's moves, and so the memory that one level can need."""
MIN_WAVE_LIMIT, MAX_WAVE_LIMIT, PYTHON_WAVE_LIMIT = 16, 2048, 64

# A node is expanded once it has had a third as many visits as the root has moves, within these.
MIN_VISITS_TO_EXPAND, MAX_VISITS_TO_EXPAND = 8, 32

FIRST_PASS = 1024
"""In a game with loops, finality is worked out at this many visits, and at each doubling."""


class Uct:
    def __init__(self, playouts: int, seed: int, exploration: float) -> None:
        self.playouts, self.seed, self.exploration = playouts, seed, exploration

    def __call__(self, job: Job, root: Id) -> None:
        graph, rules, batch_size = job.graph, job.rules, job.budget.limits.batch_size
        job.settle()
        if graph.node(root).final or _visits(job, root) >= self.playouts:
            return
        breadth = int(rules.expand(graph.states(graph.load(root))).counts[0])
        widest = min(max(MOVES_A_WAVE // breadth, MIN_WAVE_LIMIT), MAX_WAVE_LIMIT)
        widest = widest if rules.compiled else min(widest, PYTHON_WAVE_LIMIT)
        ripe = min(max(breadth // 3, MIN_VISITS_TO_EXPAND), MAX_VISITS_TO_EXPAND)
        job.expand(graph.load(root), is_work=False)
        job.settle()
        while not graph.node(root).final:
            visits = _visits(job, root)
            if visits < self.playouts:
                job.allow()
            doubled = visits >= FIRST_PASS and visits & (visits - 1) == 0
            if rules.identity.loops and (doubled or visits >= self.playouts):
                job.find_reach()
            if visits >= self.playouts or graph.node(root).final:
                return
            ends = [self.playouts, 1 << visits.bit_length()]
            ends += [visits - visits % batch_size + batch_size] if batch_size else []
            end = min(visits + min(max(visits // WAVE_SHARE, 1), widest), *ends)
            self._wave(job, root, np.arange(visits, end), ripe)
            job.did(end - visits, ends_batch=bool(batch_size and end % batch_size == 0))
            job.settle()

    def _wave(self, job: Job, root: Id, numbers: Array, ripe: int) -> None:
        graph = job.graph
        descents = descend(graph, root, len(numbers), self.exploration, job.rules.identity.loops)
        slots = descents.heads["slot"]
        nodes = graph.nodes(slots)
        values, unknown = nodes.low, (nodes.low < nodes.high) & ~descents.heads["looped"]
        if unknown.any():
            states, seeds = graph.states(slots[unknown]), splitmix(self.seed, numbers[unknown])
            try:
                values[unknown] = job.workers.playouts(states, seeds, job.budget.check)
            except StoppedError:
                graph.abandon_descents()
                raise
        graph.back_up(descents, as_mean(values, graph.extreme))
        job.budget.playouts += len(numbers)
        leaves = slots[unknown & nodes.leaf]
        job.expand(leaves[graph.visits(leaves)[0] >= ripe], is_work=False)


def _visits(job: Job, root: Id) -> int:
    return int(job.graph.visits(job.graph.load(root))[0][0])
