"""UCT on the stored graph, whose leaves are scored by random playouts or by a user's evaluator.

Playouts go in waves, which descend together a level at a time under virtual loss. A wave's size
depends only on the root's visits and the batch size, and a playout's random numbers only on the
seed and its number. So the statistics do not depend on kills, memory or workers.
"""

import math
from dataclasses import dataclass
from typing import Protocol

from ...values import Id
from ..job import Job
from .evaluation import Evaluation
from .leaves import Evaluator
from .playouts import Playouts
from .provenance import ForeignStatisticsError, Provenance, check_evaluator

UCB_EXPLORATION, PUCT_EXPLORATION = 2 * math.sqrt(2), 1.25

MOVES_A_WAVE, BYTES_A_WAVE = 16_384, 2 << 20
"""Bound a wave's size times the root's moves and their states, and so what one level can need."""
MIN_WAVE_LIMIT, MAX_WAVE_LIMIT = 16, 2048

FIRST_PASS = 1024
"""In a game with loops, finality is worked out at this many visits, and at each doubling."""


class Waves(Protocol):
    def size(self, visits: int) -> int:
        """The most that should descend together from a root with so many visits."""

    def run(self, root: Id, visits: int, count: int) -> int:
        """Add at least one visit and at most `count`, and say how many."""


@dataclass
class Uct:
    playouts: int
    seed: int
    exploration: float | None
    evaluator: Evaluator | None
    restart: bool

    def __call__(self, job: Job, root: Id) -> None:
        graph, rules, batch_size = job.graph, job.rules, job.budget.limits.batch_size
        provenance = self._provenance(job, root)
        job.settle()
        if graph.node(root).final or _visits(job, root) >= self.playouts:
            return
        children = rules.expand(graph.states(graph.load(root))).states
        breadth = len(children)
        widest = min(max(MOVES_A_WAVE // breadth, MIN_WAVE_LIMIT), MAX_WAVE_LIMIT)
        widest = min(widest, max(BYTES_A_WAVE // children.nbytes, 1))
        waves = self._waves(job, provenance, breadth)
        job.expand(graph.load(root), is_work=False)
        job.settle()
        visits = _visits(job, root)
        while not graph.node(root).final:
            if visits < self.playouts:
                job.allow()
            doubled = visits >= FIRST_PASS and visits & (visits - 1) == 0
            if rules.identity.loops and (doubled or visits >= self.playouts):
                job.find_reach()
                if graph.node(root).final:
                    return
            if visits >= self.playouts:
                return
            ends = [self.playouts, 1 << visits.bit_length()]
            ends += [visits - visits % batch_size + batch_size] if batch_size else []
            end = min(visits + min(waves.size(visits), widest), *ends)
            count = waves.run(root, visits, end - visits)
            visits += count
            job.budget.playouts += count
            job.did(count, ends_batch=bool(batch_size and visits % batch_size == 0))
            job.settle()

    def finish(self, job: Job, root: Id) -> None:
        """The run has reached its end, so the next restart drops the statistics again."""
        if (aim := job.graph.metadata.restart(root)) is not None and aim <= self.playouts:
            job.graph.metadata.set_restart(root, None)

    def _provenance(self, job: Job, root: Id) -> Provenance | None:
        """That of the statistics which this run adds to, or None if it starts without any."""
        graph = job.graph
        may_drop = self.restart and not job.budget.batches  # not again after a lost connection
        if not may_drop or graph.metadata.restart(root) == self.playouts:
            try:
                return self._confirmed_provenance(job, root)
            except ForeignStatisticsError:
                if not may_drop:
                    raise
        graph.statistics.forget()
        graph.metadata.set_restart(root, self.playouts)
        return None

    def _confirmed_provenance(self, job: Job, root: Id) -> Provenance | None:
        graph = job.graph
        if (record := graph.metadata.provenance) is None:
            return None
        check_evaluator(provenance := Provenance.decode(record), self.evaluator, job.rules)
        if self.evaluator is None:
            return provenance
        fuller = provenance.with_common(self.evaluator, job.rules, graph.states(graph.load(root)))
        if fuller != provenance:
            graph.metadata.provenance = fuller.encode()
        return fuller

    def _waves(self, job: Job, provenance: Provenance | None, breadth: int) -> Waves:
        ucb, puct = UCB_EXPLORATION, PUCT_EXPLORATION
        if self.exploration is not None:
            ucb = puct = self.exploration
        if self.evaluator is None:
            return Playouts(job, ucb, self.seed, breadth)
        return Evaluation(job, ucb, puct, self.evaluator, provenance)


def _visits(job: Job, root: Id) -> int:
    return int(job.graph.statistics.visits(job.graph.load(root))[0][0])
