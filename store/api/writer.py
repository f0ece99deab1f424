"""The part of a store that writes: its session, its working set and the runs on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from ..db.location import Location
from ..db.session import Session
from ..errors import FalseRulesError, InputError
from ..limits import Limits
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.budget import Budget
from ..tools.stores import record_fault
from ..values import Asked
from .results import Progress, ProgressCallback, Run, bound, check_callback, goes_on

if TYPE_CHECKING:  # these import Numba, so they are loaded only when they are needed
    from ..graph.graph import Graph
    from ..search.engine import Engine, Strategy


class Writer:
    def __init__(
        self,
        location: Location,
        identity: Identity,
        record: str | None,
        *,
        same_rules: bool = False,
    ) -> None:
        """`record` is that of the game in the store, or None if there is no store yet."""
        self.session = Session(location, identity.encode(), identity.extreme, record)
        self._identity, self._same_rules = identity, same_rules
        self._engine: Engine | None = None
        self._busy = False

    def claim(self) -> None:
        """Take the lock, and create the store if there is none."""
        self.session.outbox()

    def close(self) -> None:
        self._engine = None
        vars(self).pop("graph", None)
        self.session.close()

    @cached_property
    def graph(self) -> "Graph":
        from ..graph.graph import Graph

        identity = self._identity
        return Graph(
            self.session.outbox, identity.extreme, wary=identity.loops and identity.has_rules
        )

    def check_idle(self) -> None:
        if self._busy:
            raise InputError(
                "This store is in the middle of a run. Write to it when that has ended."
            )

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        self.check_idle()
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    def run(
        self, rules: Rules, strategy: "Strategy", asked: list[Asked], limits: Limits,
        progress: ProgressCallback | None,
    ) -> Run:  # fmt: skip
        """The rules are the same at each call."""
        check_callback(progress)
        budget = Budget(
            limits, self._identity.extreme, lambda b: goes_on(progress, _seen(b, asked))
        )
        with self.exclusively():
            self._engine = self._engine or self._new_engine(rules)
            try:
                stopped = self._engine.run(strategy, asked, budget)
            except BaseException as fault:
                if isinstance(fault, FalseRulesError):
                    self.session.persist(partial(self._record_fault, fault))
                if budget.batches:
                    self.session.log_failure()
                raise
        done = budget.expanded, budget.batches, round(budget.seconds, 3)
        return Run(stopped, *done, budget.seconds_left, budget.standing.note)

    def compile(
        self, rules: Rules, asked: list[Asked], limits: Limits, progress: ProgressCallback | None
    ) -> None:
        """A strategy hangs on whether a class compiles. This finds out, and tells the watcher."""
        from ..search.compiling import reporting_compilation

        check_callback(progress)
        budget = Budget(
            limits, self._identity.extreme, lambda b: goes_on(progress, _seen(b, asked))
        )
        budget.roots = len(asked)
        with reporting_compilation(budget):
            _ = rules.compiled

    def _new_engine(self, rules: Rules) -> "Engine":
        from ..search.engine import Engine
        from ..verify.against_rules import check_sample

        check = cache(partial(check_sample, self.graph, rules))  # one that passes is enough
        return Engine(self.session, self.graph, rules, check, same_rules=self._same_rules)

    def _record_fault(self, fault: FalseRulesError) -> None:
        record_fault(self.session.outbox().database, fault)


def _seen(run: Budget, asked: list[Asked]) -> Progress:
    (low, high), (phase, note) = run.bounds, run.shown
    return Progress(
        asked[run.place].text, bound(low), bound(high), run.roots_done, len(asked), run.nodes,
        run.expanded, run.playouts, run.probed, run.batches, run.seconds, run.bytes, note, phase,
        run.seconds_left, run.entries,
    )  # fmt: skip
