"""Several runs of a store that share one set of limits, and count as one."""

import math
from functools import partial
from time import monotonic

from ..api.results import Position, ProgressCallback, Run
from ..api.store import Store
from ..limits import Limits


class Runs:
    def __init__(self, limits: Limits, progress: ProgressCallback | None) -> None:
        self._limits, self._progress, self._began = limits, progress, monotonic()
        self.total = Run("done", 0, 0, 0.0)

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    def solve(
        self, store: Store, positions: list[str], proof_nodes: int | None = 0
    ) -> list[Position]:
        """Once a run has stopped, this only looks the positions up."""
        limits, total = self._limits, self.total
        seconds = limits.max_time - self.seconds
        batches = None if limits.max_batches is None else limits.max_batches - total.batches
        if total.batches and (seconds <= 0 or batches == 0) and total.stopped == "done":
            self.total = total = Run("limit", total.expanded, total.batches, total.seconds)
        if total.stopped != "done":
            return [store.query(position) for position in positions]
        found = store.solve_many(
            positions, proof_nodes=proof_nodes, max_batches=batches, batch_size=limits.batch_size,
            max_time=None if math.isinf(seconds) else max(seconds, 1e-3), memory=limits.memory,
            workers=limits.workers, progress=self._progress,
        )  # fmt: skip
        run = found[0].run
        assert run is not None
        expanded, batches = total.expanded + run.expanded, total.batches + run.batches
        self.total = Run(run.stopped, expanded, batches, round(self.seconds, 3))
        return found

    def prefer(self, store: Store, moves: list[str]) -> None:
        """Bounds cannot tell one ko from another, so see that the start's best is one of these."""
        from ..search.engine import Strategy  # these import Numba
        from ..search.proving.best_moves import prefer

        start = store.query()
        if moves and start.best_move not in moves and self.total.stopped == "done":
            keys = [move.key for move in start.moves if move.move in moves]
            limits = Limits(None, None, None, self._limits.memory, 1)
            store._run(Strategy("proof", partial(prefer, keys)), [store._ask(None)], limits, None)
