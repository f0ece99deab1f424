"""Telling probers the results that a store has kept, the hardest first."""

from collections.abc import Iterator
from time import monotonic

from ...db.kept import Block, KeptBlocks, Lender
from ...rules.results import VALUES, Results, joined
from ..budget import Budget
from ..workers import Workers
from . import blocks

BRIEF_SECONDS = 0.03
TIME_SHARE = 0.5
"""The most of a run's time that loading may take."""


class Recall:
    def __init__(
        self, workers: Workers, budget: Budget, lender: Lender, *, counts_plies: bool
    ) -> None:
        """Results that count plies are left out unless the run does so."""
        self._workers, self._budget, self.lender = workers, budget, lender
        self._counts_plies, self._loading_seconds = counts_plies, TIME_SHARE * budget.remaining

    def _listed(self) -> list[Block]:
        with self.lender() as database:
            return list(blocks.hardest_first(KeptBlocks(database), self._workers.prober.room))

    def _read(self, block: Block) -> Results | None:
        with self.lender() as database:
            found = blocks.read(KeptBlocks(database), block)
        if found is None or self._counts_plies:
            return found
        return joined([found.where(found.facts["threshold"] == VALUES)])

    def everything(self) -> Iterator[Results]:
        return filter(None, map(self._read, self._listed()))

    def load(self, wholly: bool) -> None:
        """A short probe waits only for the hardest, since it may be all that the run needs."""
        worker, budget = self._workers.worker, self._budget
        if worker.unheard is None:
            worker.unheard = self._listed()[::-1]
        if not worker.unheard or self._loading_seconds <= 0:
            return
        before, began = budget.activity, monotonic()
        until = began + (self._loading_seconds if wholly else BRIEF_SECONDS)
        try:
            while worker.unheard and monotonic() < until:
                if wholly:
                    budget.doing("loading", "loading the results of earlier runs")
                    budget.check()
                if (found := self._read(worker.unheard[-1])) is not None:
                    worker.hear(found)
                worker.unheard.pop()
        finally:
            budget.activity = before
            self._loading_seconds -= monotonic() - began
