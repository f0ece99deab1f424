"""Setting a search going: what a store keeps from run to run, and which search does what."""

import math
from collections.abc import Callable
from contextlib import closing
from numbers import Real

import numpy as np

from .. import results
from ..db.names import check_text
from ..errors import InputError, require
from ..graph.layout import is_final
from ..graph.writer import Writer
from ..limits import Limits, whole
from ..results import ProgressCallback
from ..rules.interface import Rules
from ..rules.zobrist import checked_seed
from ..values import Asked, stack_states
from .audit import rule_breaks
from .full import FullSolve
from .probes.compiled import Prober, can_probe
from .proof.by_numbers import Proof
from .proof.by_probes import Probing
from .run import Memory, Run, Starts
from .uct.search import Uct
from .workers.threads import Workers

SAMPLE_NODES = 128
"""So many stored nodes are derived again before a store's first run, to notice changed rules."""


class Engine:
    def __init__(self, writer: Writer, rules: Rules) -> None:
        self._writer = writer
        self._rules = rules
        self._rules_checked = False
        self._prober: tuple[int, Prober] | None = None

    def solve(
        self, asked: list[Asked], strategy: str, probe_nodes: int | None, limits: Limits,
        progress: ProgressCallback | None,
    ) -> results.Run:  # fmt: skip
        if strategy not in ("proof", "full"):
            raise InputError(f"There is no strategy {strategy!r}. Choose proof or full.")
        budget = None if probe_nodes is None else whole(probe_nodes, "probe_nodes", 0)
        probes = strategy == "proof" and budget != 0 and can_probe(self._rules)

        def prove(run: Run, root: int) -> None:
            if probes:
                Probing(run, root, budget or run.workers.probe_nodes).prove()
            else:
                Proof(run, root).prove()

        search = prove if strategy == "proof" else FullSolve()
        return self._run(strategy, search, asked, limits, progress, probes=probes)

    def uct(
        self, asked: list[Asked], playouts: int, seed: int, exploration: float, limits: Limits,
        progress: ProgressCallback | None,
    ) -> results.Run:  # fmt: skip
        if not isinstance(exploration, Real) or not 0 <= exploration < math.inf:
            raise InputError(f"exploration must be a number of at least 0, not {exploration!r}.")
        uct = Uct(whole(playouts, "playouts", 0), checked_seed(seed), float(exploration))

        def search(run: Run, root: int) -> None:
            uct(run, root)
            # A value that came from a probe has no move to go with it yet.
            if is_final(run.graph.record(root)) and can_probe(self._rules):
                Probing(run, root, run.workers.probe_nodes).prove()

        return self._run("uct", search, asked, limits, progress, probes=False)

    def _run(
        self, kind: str, search: Callable[[Run, int], None], asked: list[Asked], limits: Limits,
        progress: ProgressCallback | None, *, probes: bool,
    ) -> results.Run:  # fmt: skip
        if not (progress is None or callable(progress)):
            raise InputError(f"progress must be a function, not {progress!r}.")
        texts = [check_text(one.text, "position") for one in asked]
        starts = Starts(texts, *self._rules.identify(stack_states([one.state for one in asked])))
        memory = Memory.divide(limits.memory, probes=probes)
        if self._prober is not None and self._prober[0] != memory.table:
            self._prober = None
        with closing(self._workers(limits, memory.table)) as workers:
            run = Run(kind, self._writer, self._rules, limits, memory, workers, progress)
            return run.execute(starts, search, self._check_rules)

    def _workers(self, limits: Limits, table: int) -> Workers:
        def prober() -> Prober:
            if self._prober is None:
                self._prober = (table, Prober(self._rules, table))
            return self._prober[1]

        if limits.scheduler is None:
            return Workers(self._rules, limits.workers, prober)
        require("distributed", "dask")
        from .workers.cluster import Cluster

        return Cluster(self._rules, limits.scheduler, table, prober)

    def _check_rules(self) -> None:
        graph = self._writer.graph
        if not self._rules_checked and graph.nodes:
            # The oldest nodes are surely expanded; the others cover the rest of the game.
            oldest = np.arange(1, min(graph.nodes, SAMPLE_NODES // 4) + 1)
            spread = np.linspace(1, graph.nodes, SAMPLE_NODES).astype(np.int64)
            for problem in rule_breaks(graph, self._rules, graph.load(np.union1d(oldest, spread))):
                raise InputError(
                    f"The rules of {self._rules.identity.name} have changed since this store was "
                    f"written, or it is damaged. {problem} Go back to the old rules, or use a new "
                    "store."
                )
        self._rules_checked = True
