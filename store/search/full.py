"""The full solve: expand everything that can be reached from a root, and derive distances."""

from ..graph.graph import Sweep
from ..values import Id
from .job import Job
from .proving.writing import name_moves

FIRST_PASS = 4096
PASS_GROWTH = 4
"""Finality is worked out whenever the graph has grown by this factor."""


def solve_fully(job: Job, root: Id) -> None:
    if not (sweep := job.graph.sweep(root)).finished:
        _expand_all(job, root, sweep)
    job.graph.distances.begin_deriving()
    job.derive_distances()


def _expand_all(job: Job, root: Id, sweep: Sweep) -> None:
    graph, loops = job.graph, job.rules.identity.loops
    next_pass = max(FIRST_PASS, len(graph) * PASS_GROWTH)
    while sweep:
        if loops and len(graph) >= next_pass:
            job.find_reach()
            next_pass = len(graph) * PASS_GROWTH
        slots = sweep.take(job.allow(graph.wave))
        busy = job.expand(slots) or job.budget.expanded
        job.budget.doing(None if busy else "going over stored nodes")
        sweep.reach(graph.edges(slots).children)
        sweep.measure()
        job.settle()
    job.settle()
    if loops:
        name_moves(job, graph.evidence.ids(None))
    if loops or not graph.node(root).final:
        job.find_reach(everywhere=True)
    sweep.finish()
