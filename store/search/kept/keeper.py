"""A run's side of kept results: its workers start from them, and new ones commit with a batch."""

from functools import partial
from time import monotonic

from ...db.session import Session
from ...rules.results import Results, joined
from ..budget import Budget
from ..workers import Workers
from . import blocks
from .recall import Recall

GATHERING_SECONDS = 0.1
MOST_WAITING = 500_000


class Keeper:
    def __init__(
        self, session: Session, workers: Workers, budget: Budget, *, counts_plies: bool
    ) -> None:
        self._session, self._workers = session, workers
        self.recall = Recall(workers, budget, session.lend, counts_plies=counts_plies)
        self._found: list[Results] = []
        self._next_gathering = 0.0
        workers.prepare, workers.pool.brief = self.recall.load, self.recall.everything
        workers.pool.keep = self._found.append

    def gather(self) -> None:
        """Call it often, since probers hold only their latest news."""
        if self._workers.have_probed and monotonic() >= self._next_gathering:
            self._next_gathering = monotonic() + GATHERING_SECONDS
            self._workers.pool.share()
            if sum(len(part.facts) for part in self._found) > MOST_WAITING:
                self.save()
                self._session.flush()

    def save(self) -> None:
        """With the next commit. An earlier run's last news waits for a run that probes."""
        if not self._workers.have_probed:
            return
        self._workers.pool.share()
        if (found := joined(self._found)) is not None:
            self._found.clear()
            self._session.keep(partial(blocks.add, results=found))
