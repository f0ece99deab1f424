"""The search that builds a tablebase: what it is allowed, and how its results reach the graph."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from ..errors import Error, StoppedError
from ..limits import ENDLESS
from ..tablebase.build.building import Build
from ..tablebase.build.forecast import Forecast
from ..tablebase.build.runner import CrampedError, Pacer, Runner
from ..tablebase.build.scratch import ScratchError
from ..tablebase.build.work import Work, tidy
from ..values import Array, Id
from .budget import Memory, Shares, Standing
from .job import Job

LOADING_GRACE = 1.5
"""A run may take so many seconds past its time to get to the first thing that it can commit."""


def build_tablebase(job: Job, root: Id, shares: Shares, work_dir: str | None) -> None:
    graph, lookup = job.graph, job.lookup
    job.settle()
    whole = any(record.root == root for record in lookup.tablebases.records)
    if graph.node(root).terminal or (not whole and job.holds(graph.load(root))[0]):
        return
    job.allow()
    work = Work(job.tablebase_writer(), root, work_dir)
    if not whole:
        _build(job, root, work, shares)
        work.writer.flush()
        lookup.refresh()
        work.progress.nodes = len(graph)
        work.save()
        lookup.solve(root)
    _apply(job, work)


def remove_scratch(job: Job) -> None:
    tidy(job.tablebase_writer())


def _build(job: Job, root: Id, work: Work, shares: Shares) -> None:
    budget, pacer = job.budget, _Pacer(job, work)
    memory = Memory.rest(budget.limits.memory, shares)
    state = job.graph.states(job.graph.load(root))

    def expanded(count: int) -> None:
        budget.expanded += count

    work.resume(job.rules)
    runner = Runner(job.workers.pool, work.scratch.folder, memory, budget.limits.workers, pacer)
    with closing(work), _explained(job, work, pacer, shares), closing(runner):
        build = Build(work, runner, job.lookup.tablebases, expanded)
        pacer.forecast = build.forecast
        build.finish(state)
    budget.standing = Standing()


@contextmanager
def _explained(job: Job, work: Work, pacer: "_Pacer", shares: Shares) -> Iterator[None]:
    try:
        yield
    except (CrampedError, ScratchError) as error:
        work.save()
        job.finish("limit")
        if isinstance(error, ScratchError):
            cure = "What is done is kept: make room, or give another --work-dir, and run it again."
            raise ScratchError(f"{error} {cure}") from None
        problem = str(error).format(Memory.option(error.memory, shares))
        raise Error(f"{problem} What is done is kept: run it again with more memory.") from None
    except StoppedError:
        work.save()
        if not pacer.advanced and not job.budget.signalled:
            logging.getLogger(__name__).warning(
                "The time ran out while %s, before there was anything to commit. "
                "Give the next run more.", job.budget.activity.phase or "starting",
            )  # fmt: skip
        raise


class _Pacer(Pacer):
    def __init__(self, job: Job, work: Work) -> None:
        super().__init__(self._check, job.budget.doing)
        self._job, self._budget, self._work = job, job.budget, work
        self.most = job.budget.limits.batch_size or ENDLESS
        self.advanced = False
        self.forecast: Forecast | None = None
        self._grace = LOADING_GRACE - min(0, job.budget.remaining)

    def _check(self) -> None:
        self._budget.check(0 if self.advanced else self._grace)

    @property
    def due(self) -> bool:
        return self.advanced and self._job.due

    def allow(self) -> None:
        self._check()
        if self.due:
            self._work.save()
            self._job.allow()
        self._work.delete_dropped()
        if self.forecast:
            self.forecast.update()
            self._budget.standing = Standing(None, self.forecast.seconds_left)

    def did(self, work: int) -> None:
        self.advanced = True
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
