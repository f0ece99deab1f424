"""The search that builds a tablebase: what it is allowed, and how its results reach the graph."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from ..errors import Error, StoppedError
from ..limits import ENDLESS
from ..rules.children import row_form
from ..tablebase.building import Build
from ..tablebase.feed import Feed
from ..tablebase.resources import CrampedError, Resources, buffer_bytes
from ..tablebase.work import Work
from ..values import Array, Id
from .budget import Memory, Shares
from .job import Job

LOADING_GRACE = 1.5
"""A run may take so many seconds past its time to get to the first thing that it can commit."""


def build_tablebase(job: Job, root: Id, shares: Shares) -> None:
    graph, rules, lookup = job.graph, job.rules, job.lookup
    job.settle()
    whole = any(record.root == root for record in lookup.tablebases.records)
    if graph.node(root).terminal or (not whole and job.holds(graph.load(root))[0]):
        return
    job.allow()
    memory = Memory.rest(job.budget.limits.memory, shares)
    work = Work(job.tablebase_writer(), root, row_form(rules), buffer_bytes(memory) // 4)
    if not whole:
        _build(job, root, work, memory, shares)
        work.writer.flush()
        lookup.refresh()
        work.progress.nodes = len(graph)
        work.save()
        lookup.solve(root)
    _apply(job, work)


def _build(job: Job, root: Id, work: Work, memory: int, shares: Shares) -> None:
    graph, pacer = job.graph, _Pacer(job, work)
    resources = Resources(memory, job.budget.limits.workers, pacer.tick, job.budget.doing)
    with closing(resources), _explained(job, pacer, shares):
        feed = Feed(job.workers.pool, resources.buffers // 2, pacer.tick)
        state = graph.states(graph.load(root))
        Build(work, job.rules, resources, pacer).finish(state, feed, job.lookup.tablebases)


@contextmanager
def _explained(job: Job, pacer: "_Pacer", shares: Shares) -> Iterator[None]:
    try:
        yield
    except CrampedError as error:
        job.finish("limit")
        option = Memory.option(error.memory, shares)
        raise Error(f"{error} {option}. What is done is kept: run it again with that.") from None
    except StoppedError:
        if not pacer.advanced and not job.budget.signalled:
            logging.getLogger(__name__).warning(
                "The time ran out while %s, before there was anything to commit. "
                "Give the next run more.", job.budget.activity.phase or "starting",
            )  # fmt: skip
        raise


class _Pacer:
    def __init__(self, job: Job, work: Work) -> None:
        self._job, self._budget, self._work = job, job.budget, work
        self.advanced = False
        self._grace = LOADING_GRACE - min(0, job.budget.remaining)

    def tick(self) -> None:
        self._budget.check(0 if self.advanced else self._grace)

    def allow(self) -> int:
        if not self.advanced:
            return self._budget.limits.batch_size or ENDLESS
        batches, most = self._budget.batches, self._job.allow(ENDLESS, stride=False)
        if self._budget.batches > batches:
            self._work.committed()
        return most

    def did(self, work: int, *, expanded: bool) -> None:
        self.advanced = True
        self._budget.expanded += work * expanded
        self._job.did(work)


def _apply(job: Job, work: Work) -> None:
    """Look up the nodes that were stored before the tablebase was whole."""
    graph, progress = job.graph, work.progress
    while progress.phase == "applying":
        job.budget.doing("looking up stored nodes")
        count = min(job.allow(graph.wave), progress.nodes)
        ids: Array = np.arange(progress.nodes - count, progress.nodes) + 1
        slots = graph.load(ids)
        job.lookup.look_up(slots[~graph.nodes(slots).finished])
        progress.nodes -= count
        progress.phase = "applying" if progress.nodes else "done"
        work.save()
        job.did(count)
        job.settle()
    job.budget.doing(None)
