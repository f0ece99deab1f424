"""Walks over proofs as part of a run, which paces them and may stop them."""

from collections.abc import Iterator

from ..proof.choosing import Probes
from ..proof.guides import Played, Stored
from ..proof.walk import Moves, Step
from ..values import Array
from .job import Job
from .pace import Pace

SEARCH_A_NODE = 50
"""For each node that a proof may have, so many may be searched to find it again."""


class Growing(Stored):
    """Leaves are expanded as they are met, and a batch may end before any wave."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.graph)
        self._job = job

    def wave(self) -> int:
        self._job.settle()
        return self._job.allow(self._graph.wave)

    def moves(self, nodes: Array) -> Moves:
        self._job.expand(self._graph.load(nodes))
        return super().moves(nodes)


class InMemory(Played):
    """Its waves are short enough for the run's limits to be heeded. They end no batch."""

    def __init__(self, job: Job, *, every_value: bool = False) -> None:
        super().__init__(job.rules, every_value=every_value)
        self._job, self._pace = job, Pace(None, timed_steps=not job.rules.compiled)

    def wave(self) -> int:
        self._job.budget.check()
        return self._pace.step(self._job.graph.wave, stride=True)

    def moves(self, nodes: Array) -> Moves:
        moves = super().moves(nodes)
        self._pace.did(len(nodes), ends_batch=False)
        return moves


def probes_of(job: Job, most: int | None = None) -> Probes:
    """With `most`, they give up beyond what a proof of so many nodes is worth."""
    max_nodes = None if most is None else SEARCH_A_NODE * most
    return Probes(job.rules, job.probe_here, job.graph.damage, max_nodes)


def size(job: Job, steps: Iterator[Step], most: int) -> int:
    """How many children the steps' positions have. Above `most` if they take too much search."""
    met, limit = set[int](), job.budget.probed + SEARCH_A_NODE * most
    for step in steps:
        met.update(step.moves.keys.tolist())
        if len(met) > most or job.budget.probed > limit:
            return most + 1
    return len(met)
