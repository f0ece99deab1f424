"""The search for a root's distance, which takes turns with the proof search until its value is
known: only that one can show a draw, and only this one finds a short win in a huge game."""

import logging
from collections.abc import Callable
from contextlib import closing, suppress
from time import perf_counter

from ...graph.graph import Side
from ...values import Id
from ..job import Job
from ..nearby import Layer, layers
from ..proving.search import Prover
from .deepening import HOPELESS, Aim, Deepening
from .recording import record_line, record_proof

# The proof search's share of the time. With loops it starts small, and grows by so much a second.
PROVER_SHARE, FIRST_SHARE, SHARE_GROWTH = 0.5, 0.05, 0.005

# What is spent on the positions within `depth` that do not end in time: nodes stored, and probes.
TRY_NODES, TRY_PROBES = 20_000, 3


class _TriedError(Exception):
    """The positions that do not end in time have had their share."""


class ShortestProver:
    def __init__(self, max_nodes: int | None, proof_nodes: int, depth: int) -> None:
        self._max_nodes, self._proof_nodes, self._depth = max_nodes, proof_nodes, depth
        self._prover = Prover(max_nodes, proof_nodes)
        self._told = False

    def __call__(self, job: Job, root: Id) -> None:
        if job.holds(job.graph.load(root))[0]:
            return
        self._solve(job, root, lambda: None)
        if not job.graph.node(root).distance:
            self._prover(job, root)
        elif self._proof_nodes and not record_proof(job, root, self._proof_nodes):
            self._prover.tell(job)
        if self._depth:
            self._find_those_in_time(job, root)
            self._try_the_rest(job, root)

    def _solve(self, job: Job, root: Id, check: Callable[[], None]) -> None:
        graph, loops = job.graph, job.rules.identity.loops
        job.settle()
        sides, began, spent = (Side(root, True), Side(root, False)), perf_counter(), 0.0
        with (
            job.focused(root),
            closing(Deepening(job, self._max_nodes)) as deepening,
            # With loops, the prover's own probes would only repeat these.
            closing(Prover(0 if loops else self._max_nodes, 0).steps(job, root)) as proving,
        ):
            for side in sides:
                deepening.probe_here(side)
            while True:
                job.settle()
                known = {side: deepening.horizon(side) for side in sides}
                node, elapsed = graph.node(root), perf_counter() - began
                if any(horizon.exact for horizon in known.values()):
                    break
                side = min(sides, key=lambda side: known[side].plies)
                if (hopeless := known[side].plies >= HOPELESS) and node.solved:
                    return
                check()
                job.allow()
                share = FIRST_SHARE + SHARE_GROWTH * elapsed if loops else PROVER_SHARE
                due = not node.final and spent < min(share, PROVER_SHARE) * elapsed
                if hopeless or due:
                    next(proving, None)
                    spent += perf_counter() - began - elapsed
                else:
                    _note(job, side, known[side].plies)
                    deepening.step([Aim(side, known[side].plies)])
        job.budget.doing(None)
        record_line(job, root)

    def _find_those_in_time(self, job: Job, root: Id) -> None:
        """Which of the positions near the root end as soon as best play from the root does?"""
        node = job.graph.node(root)
        if not node.distance:
            return
        job.budget.doing("other wins", "looking for other wins that are as short")
        for ply, layer in enumerate(layers(job, root, min(self._depth, node.distance - 1)), 1):
            with closing(Deepening(job, self._max_nodes)) as deepening:
                aims = _aims(layer, bool(node.low > 0), int(node.distance) - ply)
                todo = aims[::-1]
                while todo:
                    count = job.workers.pool.width + 1
                    some = list(filter(deepening.is_open, todo[-count:]))
                    todo[-count:] = some
                    if some:
                        job.allow()
                        deepening.step(some[::-1])
                won = [aim.side.node for aim in aims if deepening.horizon(aim.side).exact]
            for child in won:
                record_line(job, child)
        job.budget.doing(None)

    def _try_the_rest(self, job: Job, root: Id) -> None:
        """Those may never be solved, as most first moves of a composed problem are not."""
        graph, budget = job.graph, job.budget
        nodes = len(graph) + TRY_NODES
        probed = budget.probed + TRY_PROBES * job.workers.prober.max_nodes

        def check() -> None:
            if graph.node(root).distance and (len(graph) > nodes or budget.probed > probed):
                raise _TriedError

        with suppress(_TriedError):
            for layer in layers(job, root, self._depth):
                for node in layer.ids.tolist():
                    check()
                    self._solve(job, node, check)
            return
        if not self._told:
            self._told = True
            logging.getLogger(__name__).info(
                "Every win that is as short has been found, and some other positions are left "
                "open. To go on with those, give --depth without --shortest."
            )


def _aims(layer: Layer, root_attacks: bool, within: int) -> list[Aim]:
    pairs = zip(layer.ids.tolist(), layer.same_player.tolist(), strict=True)
    return [Aim(Side(node, same == root_attacks), within) for node, same in pairs]


def _note(job: Job, side: Side, plies: int) -> None:
    outcome = "win" if side.attacks else "loss"
    job.budget.doing("shortest", f"looking for a {outcome} in {plies} plies")
