"""The one proof search: proof numbers over the stored graph, and probes if the game has any.

Neither way is always the better. Alpha-beta is far cheaper for each position, but proof numbers
find a narrow proof among moves that are badly ordered, and only they can show a draw by endless
play. So each gets a share of the time, and each uses what the other has stored.
"""

import logging
import math
from contextlib import closing, suppress
from time import perf_counter

import numpy as np

from ...steps import Steps, finished
from ...values import Id, distinct
from ..budget import Standing
from ..job import Job
from ..probes import EndlessError, must_end
from . import writing
from .alpha_beta import AlphaBeta
from .forced_wins import ForcedWins
from .into_tablebases import IntoTablebases
from .proof_number_search import ProofNumberSearch
from .root_probes import solve_by_probes

NUMBERS_SHARE, NUMBERS_PATIENCE = 0.07, 15.0
"""In a game without loops, proof numbers get this share of one worker's time for so many seconds.
After that their share falls, since a narrow proof is found soon or not at all."""
NODE_SECONDS = 1e-5
"""What it will take to store each node that they add, which in a compiled game is most of it."""


class Prover:
    def __init__(self, max_nodes: int | None, proof_nodes: int) -> None:
        """`max_nodes` is a probe's nodes: 0 for no probes, and None for the workers' own choice."""
        self._max_nodes, self._proof_nodes = max_nodes, proof_nodes
        self._told = False

    def __call__(self, job: Job, root: Id) -> None:
        finished(self.steps(job, root))
        if self._proof_nodes and not writing.complete(job, root, self._proof_nodes):
            self.tell(job)

    def steps(self, job: Job, root: Id) -> Steps[None]:
        """Solve the root. Another search may take its turn at each pause."""
        job.settle()
        if job.rules.identity.loops:
            writing.name_moves(job, np.array([root], "i8"))
        if job.rules.identity.loops and not job.rules.counts_plies and self._max_nodes != 0:
            solve_by_probes(job, root, self._max_nodes)
        elif not job.graph.node(root).solved:
            if self._max_nodes != 0:
                with suppress(EndlessError):  # proof numbers cope with loops that were not declared
                    probing = self._with_loops if job.rules.identity.loops else self._without
                    yield from probing(job, root)
            numbers = ProofNumberSearch(job, root)
            while _goes_on(job, root):
                numbers.step()
                yield
            _resist(job, root)

    def _without(self, job: Job, root: Id) -> Steps[None]:
        numbers = None if must_end(job.rules) else ProofNumberSearch(job, root)
        with closing(AlphaBeta(job, root, self._max_nodes, alone=numbers is None)) as probes:
            # Their first step would load all that earlier runs left open, while the workers wait.
            began, spent = perf_counter(), NODE_SECONDS * len(job.graph) * probes.resumed
            if job.graph.node(root).leaf or self._proof_nodes:
                job.allow()
                probes.open_root(self._proof_nodes)
            while _goes_on(job, root):
                now = perf_counter()
                if numbers and spent < _numbers_seconds(now - began):
                    before = len(job.graph)
                    numbers.step()
                    spent += perf_counter() - now + NODE_SECONDS * (len(job.graph) - before)
                else:
                    probes.step()
                yield
            probes.conclude()

    def _with_loops(self, job: Job, root: Id) -> Steps[None]:
        numbers = ProofNumberSearch(job, root)
        joins = job.lookup.tablebases and job.rules.objects is None
        joined = IntoTablebases(job, root, self._max_nodes) if joins else None
        with closing(ForcedWins(job, root, self._max_nodes)) as probes:
            while _goes_on(job, root):
                if not (probes.step() or (joined and joined.step())):
                    numbers.step()
                yield
        job.budget.standing = Standing()

    def tell(self, job: Job) -> None:
        job.budget.doing("storing the proof", "only the top of the proof is stored")
        if not self._told:
            self._told = True
            logging.getLogger(__name__).info(
                "The proof has more than %s nodes, so only its top is stored. `line` and `solve` "
                "work out the rest, and a larger --proof-nodes stores it.",
                f"{self._proof_nodes:,}",
            )  # fmt: skip


def _numbers_seconds(elapsed: float) -> float:
    return NUMBERS_SHARE * min(elapsed, math.sqrt(elapsed * NUMBERS_PATIENCE))


def _goes_on(job: Job, root: Id) -> bool:
    job.settle()
    if job.graph.node(root).solved:
        return False
    job.allow()
    return True


def _resist(job: Job, root: Id) -> None:
    """Where every move loses alike, pass over those after which the game can end at once."""
    graph, rules, slots = job.graph, job.rules, job.graph.load(root)
    if graph.node(root).high > -graph.extreme:
        return
    if len(children := graph.leaves(graph.edges(slots).children)):
        replies = rules.expand(graph.states(children))
        ends = np.abs(rules.values(replies.states)) == graph.extreme
        graph.shun(slots, distinct(np.repeat(children, replies.counts)[ends]))
