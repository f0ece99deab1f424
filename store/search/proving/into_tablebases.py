"""Probes for wins that play can force into a store's tablebases, in a compiled game with loops.

To them a position that a tablebase holds ends the game, so their plies are not a win's. They
therefore have a table of their own and leave no evidence: such a win is stored whole, down to the
tablebases. They run on the caller's thread, which alone may read the store.
"""

import numpy as np

from ...proof.claims import claims_on
from ...rules.prober import Probed, Question, most_nodes
from ...values import Array, Id
from ..job import Job
from . import writing
from .forced_wins import FAR_PLIES, OWN_SHARE, ForcedWins
from .goal import Goal

NEAR_SHARE = 0.6
"""Of the caller's time, until they have looked far."""
MEMORY_SHARE = 16
"""Their table gets one part in so many of the run's memory."""


class IntoTablebases(ForcedWins):
    def __init__(self, job: Job, root: Id, max_nodes: int | None) -> None:
        from ..probes.compiled.prober import WinProber

        super().__init__(job, root, max_nodes)
        self._blocks, memory = job.lookup.for_probes, job.budget.limits.memory // MEMORY_SHARE
        self._prober = WinProber(job.rules, memory, self._blocks.cached)

    def step(self) -> bool:
        share = NEAR_SHARE if self._refuted < FAR_PLIES else OWN_SHARE
        return self._job.budget.expanded >= self._first and self._probe_within(share)

    def _probe(self, states: Array, question: Question, max_nodes: int | None) -> Probed:
        """In slices, between which the run may stop."""
        nodes, most = self._prober.max_nodes, most_nodes(max_nodes)
        while True:
            probed = self._prober.probe(states, question, min(nodes, most), np.zeros(1, np.uint8))
            self._prober.news()
            if self._blocks.error is not None:
                raise self._blocks.error
            self._job.budget.probed += int(probed.nodes.sum())
            if nodes >= most or probed.nodes.max() < nodes:
                return probed
            self._job.budget.check()
            nodes += nodes // 4

    def _write(self, goal: Goal, plies: int) -> None:
        self._job.budget.doing("storing the proof")
        claim = claims_on(goal.node, goal.threshold, goal.threshold > 0, plies)
        writing.write(self._job, claim, whole=True, probe=self._probe)
        self._job.budget.doing(None)

    def _say(self, note: str | None) -> None:
        """The other probes tell how far wins are ruled out."""
