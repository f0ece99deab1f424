"""The rules of a class under `negastore.compiled`.

Its states, keys and names are those of the plain class, which also does all that concerns text or
only a few positions, and everything if the class does not compile. Nothing is compiled, and Numba
is not imported, until a search needs it.
"""

import hashlib
import json
import logging
import threading
import traceback
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ...errors import GameError
from ...values import Array
from ..checks.derived import Derived
from ..identity import Identity
from ..interface import Expansion, Kernels, Objects
from ..plain.adapter import PlainRules
from .widening import Growth, OutgrownError

if TYPE_CHECKING:
    from .machine import Machine

Result = TypeVar("Result")

FEW = 2048
"""So many positions at a time are not worth compiling for."""


class CompiledClassRules(PlainRules):
    """Its methods take states, and so can widen their rows at any time. `kernels` keep theirs
    until `widen`, since searches hold those."""

    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        self._lock = threading.RLock()
        self._machines: dict[Growth, Machine | None] = {}
        self._texts: dict[str, str] = {}
        self._blamed: Exception
        """The last fault's error, which also serves the threads that stopped just after it."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has to make the same rows, and may lack the files."""
        form = self._form
        return *super().__reduce__(), (self._pinned, self._texts, form)

    def __setstate__(self, state: tuple[Growth, dict[str, str], int]) -> None:
        self._pinned, self._texts, form = state
        self._latest = self._pinned
        if not form:
            self._machines[self._pinned] = None
        elif self._form != form:
            raise GameError(
                "The game compiles otherwise in a worker than here. Give both the same versions "
                "of Python, NumPy and negastore."
            )

    @cached_property
    def _pinned(self) -> Growth:
        return self._latest

    @cached_property
    def _latest(self) -> Growth:
        from .program import remembered

        return remembered(self._growth_file)

    @property
    def _growth_file(self) -> Path:
        from .program import cache_folder

        known = json.dumps([self.identity.name, self.identity.options, self.digests], default=str)
        return cache_folder() / f"{hashlib.sha256(known.encode()).hexdigest()[:32]}.growth"

    @property
    def compiled(self) -> bool:  # type: ignore[override]
        return self._machine(self._pinned) is not None

    @property
    def stores_proofs(self) -> bool:  # type: ignore[override]
        return self.identity.loops or not self.compiled

    @property
    def objects(self) -> Objects | None:
        return None if self.compiled else super().objects

    @property
    def kernels(self) -> Kernels | None:
        machine = self._machine(self._pinned)
        return machine.kernels if machine else None

    @property
    def _form(self) -> int:
        machine = self._machine(self._pinned)
        return machine.form if machine else 0

    def keep_rows(self) -> None:
        from .program import remember

        if self._form and self._pinned != Growth():
            remember(self._growth_file, self._pinned)

    def widen(self, growth: Growth) -> None:
        self._grow(growth)
        self._pinned = self._latest

    def _grow(self, growth: Growth) -> None:
        with self._lock:
            self._latest = self._latest.plus(growth)

    def blame(self, error: Exception, state: Array) -> GameError:
        """Raises an `OutgrownError` if that is all that is wrong."""
        from ..kernels.calling import StoppedEntry
        from .trial import explain

        if not isinstance(error, StoppedEntry):
            return super().blame(error, state)
        with self._lock:
            for machine in filter(None, self._machines.values()):
                if fault := machine.last_fault():
                    self._blamed = explain(self.interpreter, machine, *fault)
        if isinstance(self._blamed, GameError):
            return self._blamed
        raise self._blamed

    def derive(self, state: Array) -> Derived:
        from .trial import compare

        self._run(lambda m, rows: compare(self.interpreter, m, rows), lambda _: None, state[None])
        return super().derive(state)

    def identify(self, states: Array) -> tuple[Array, Array]:
        if self._are_few(states):
            return super().identify(states)
        return self._run(
            lambda m, rows: m.identify(rows, self.identity.seed), super().identify, states
        )

    def values(self, states: Array) -> Array:
        if self._are_few(states):
            return super().values(states)
        return self._run(lambda machine, rows: machine.values(rows), super().values, states)

    def estimates(self, states: Array) -> Array:
        if not self.interpreter.estimate or self._are_few(states):
            return super().estimates(states)
        return self._run(lambda machine, rows: machine.estimates(rows), super().estimates, states)

    def _tiers_of(self, states: Array) -> Array:
        if self._are_few(states):
            return super()._tiers_of(states)
        return self._run(lambda machine, rows: machine.tiers(rows), super()._tiers_of, states)

    def bounds(self, states: Array) -> Array:
        if not self.has_bounds or self._are_few(states):
            return super().bounds(states)
        return self._run(lambda machine, rows: machine.bounds(rows), super().bounds, states)

    def playouts(self, states: Array, seeds: Array) -> Array:
        plain = super().playouts
        return self._run(lambda m, rows: m.playouts(rows, seeds), lambda s: plain(s, seeds), states)

    def expand(self, states: Array) -> Expansion:
        def expand(machine: "Machine", rows: Array) -> Expansion:
            found = machine.children(rows)
            moves, places = machine.moves(rows, found)
            keys, children = machine.identify(found.rows, self.identity.seed)
            names = self._expander.names(moves, chain.from_iterable(self._expander.chunks(states)))
            return self._expander.by_name(
                states, Expansion(found.counts, places, found.same_player, keys, children, names)
            )

        return self._run(expand, super().expand, states)

    def _are_few(self, states: Array) -> bool:
        return not self._machines and len(states) <= FEW

    def _run(
        self, compiled: Callable[["Machine", Array], Result], plain: Callable[[Array], Result],
        states: Array,
    ) -> Result:  # fmt: skip
        from ..kernels.calling import StoppedEntry

        while machine := self._machine(self._latest):
            try:
                try:
                    return compiled(machine, machine.rows(states))
                except StoppedEntry as error:
                    raise self.blame(error, states[0]) from error
            except OutgrownError as error:
                self._grow(error.growth)
        return plain(states)

    def _machine(self, growth: Growth) -> "Machine | None":
        if growth not in self._machines:
            with self._lock:
                if growth not in self._machines:
                    self._machines[growth] = self._build(growth)
        return self._machines[growth]

    def _build(self, growth: Growth) -> "Machine | None":
        from ...compiler.errors import UncompilableError
        from ...compiler.source import Sources
        from .kept import obtained
        from .machine import Machine

        sources = Sources(self._texts)
        try:
            return Machine(*obtained(self.interpreter, self.identity.options, growth, sources))
        except UncompilableError as error:
            reason = f"this does not compile:\n{error}"
        except Exception:  # Python gives the same results, so this need not stop a run
            reason = f"of a fault in negastore's compiler:\n{traceback.format_exc(-3)}"
        finally:
            self._texts = sources.texts
        name = type(self.game).__name__
        logging.getLogger(__name__).warning(f"{name} runs as plain Python, because {reason}")
        return None
