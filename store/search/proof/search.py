"""The one proof search. With a prober it follows alpha-beta, and without one proof numbers."""

from contextlib import closing

import numpy as np

from ...values import Id, distinct
from ..job import Job
from .by_numbers import ByNumbers
from .by_probes import ByProbes


def prove(job: Job, root: Id, allowance: int | None) -> None:
    """`allowance` is a probe's nodes: 0 for no probes, and None for the workers' own choice."""
    job.settle()
    if job.graph.node(root).solved:
        return
    probing = allowance != 0 and job.workers.prober() is not None
    way = (
        ByProbes(job, root, allowance or job.workers.allowance) if probing else ByNumbers(job, root)
    )
    with closing(way):
        while not job.graph.node(root).solved:
            job.allow()
            way.step()
            job.settle()
    _resist(job, root)


def _resist(job: Job, root: Id) -> None:
    """Where every move loses alike, pass over those after which the game can end at once."""
    graph, rules, slots = job.graph, job.rules, job.graph.load(root)
    if graph.node(root).high > -graph.extreme:
        return
    if len(children := graph.leaves(graph.edges(slots).children)):
        replies = rules.expand(graph.states(children))
        ends = np.abs(rules.values(replies.states)) == graph.extreme
        graph.shun(slots, distinct(np.repeat(children, replies.counts)[ends]))
