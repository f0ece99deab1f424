"""Walks over proofs as part of a run, which paces them and may stop them."""

from collections.abc import Iterator

from ..errors import Error, StoppedError
from ..proof.choosing import Probes
from ..proof.guides import Stored
from ..proof.walk import Guide, Moves, Step, walk
from ..rules.results import VALUES
from ..values import Array
from .job import Job
from .pace import Pace
from .probes.interpreted.guide import Tabled
from .probes.interpreted.prober import InterpretedProber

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


class Paced(Guide):
    """Its waves are short enough for the run's limits to be heeded. They end no batch."""

    def __init__(self, job: Job, guide: Guide) -> None:
        self._job, self._guide = job, guide
        self._pace = Pace(None, timed_steps=not job.rules.compiled)

    def wave(self) -> int:
        self._job.budget.check()
        return self._pace.step(self._job.graph.wave, stride=True)

    def moves(self, nodes: Array) -> Moves:
        moves = self._guide.moves(nodes)
        self._pace.did(len(nodes), ends_batch=False)
        return moves

    def keep(self, moves: Moves, rows: Array) -> None:
        self._guide.keep(moves, rows)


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


def plainly_larger(job: Job, states: Array, claims: Array, most: int) -> bool:
    """Whether the table of probes in Python shows some claims' proofs to have over `most` nodes.

    That is worth asking only if the table is itself larger.
    """
    prober = job.workers.prober
    if not isinstance(prober, InterpretedProber) or prober.loops or job.lookup.tablebases:
        return False
    if len(prober.entries.tables[VALUES]) <= most:
        return False
    guide, claims = Tabled(prober.entries), claims.copy()
    try:
        claims["node"] = guide.add(states)
        return size(job, walk(claims, Paced(job, guide), guide.choose), most) > most
    except (Error, StoppedError, MemoryError):
        raise
    except Exception:  # the game's own, which a walk by the rules will meet and explain
        return False
