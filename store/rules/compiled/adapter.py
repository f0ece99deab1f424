"""The rules of a class under `negastore.compiled`.

Its states, keys and names are those of the plain class, which also does all that concerns text or
only a few positions. Numba is imported when a search first needs it.
"""

import contextlib
import threading
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import Error, GameError, InputError
from ...values import Array, distinct
from ..checks.sampler import Derived
from ..identity import Identity
from ..interface import Expansion, Kernels
from ..plain.adapter import PlainRules
from .layout import LISTED, RANGE, Layout, described

if TYPE_CHECKING:
    from .machine import Children, Machine

FEW = 2048
"""So many positions at a time are not worth compiling for."""


class CompiledClassRules(PlainRules):
    compiled = True

    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        self.stores_proofs = identity.loops
        plain = self.interpreter
        self._layout = Layout(plain.packer, plain.packer.unpack(plain.pack(plain.start)))
        self._built: Machine | None = None
        self._building = threading.Lock()

    @property
    def objects(self) -> None:
        return None

    @property
    def kernels(self) -> Kernels:
        machine = self._machine()
        return Kernels(
            machine.params, self._layout.words, machine.max_moves, None, machine.moves,
            machine.play, machine.value, None, self._fit, machine.states, machine.canonical,
            machine.program.estimate if self.interpreter.estimate else None,
        )  # fmt: skip

    def derive(self, state: Array) -> Derived:
        from .trial import compare

        with self._running(self._machine()) as machine:
            compare(self.interpreter, machine, state)
        return super().derive(state)

    def blame(self, error: Exception, state: Array) -> GameError:
        from .trial import explain

        return explain(self.interpreter, self._machine(), error)

    def identify(self, states: Array) -> tuple[Array, Array]:
        if (rows := self._rows_if_worthwhile(states)) is None:
            return super().identify(states)
        with self._running(self._machine()) as machine:
            return machine.identify(rows, self.identity.seed)

    def values(self, states: Array) -> Array:
        if (rows := self._rows_if_worthwhile(states)) is None:
            return super().values(states)
        with self._running(self._machine()) as machine:
            return machine.values(rows)

    def estimates(self, states: Array) -> Array:
        if not self.interpreter.estimate or (rows := self._rows_if_worthwhile(states)) is None:
            return super().estimates(states)
        with self._running(self._machine()) as machine:
            return machine.estimates(rows)

    def playouts(self, states: Array, seeds: Array) -> Array:
        with self._running(self._machine()) as machine:
            return machine.playouts(self._fit(states), seeds)

    def expand(self, states: Array) -> Expansion:
        with self._running(self._machine()) as machine:
            found = machine.children(self._fit(states))
            keys, children = machine.identify(found.rows, self.identity.seed)
        names, moves = self._named(states, found)
        return self._expander.by_name(
            states, Expansion(found.counts, moves, found.same_player, keys, children, names)
        )

    def _named(self, states: Array, found: "Children") -> tuple[list[str], Array]:
        """Some names, and each move's place among them."""
        codes, move_of = found.codes.astype(np.int64), self._machine().program.codes.move
        listed = np.flatnonzero(codes >= LISTED)
        parents = np.searchsorted(np.cumsum(found.counts), listed, "right")
        codes[listed] += parents << 32
        asked = distinct(parents)
        lists = map(self.interpreter.legal, self.interpreter.unpack(states[asked]))
        legal = dict(zip(asked.tolist(), lists, strict=True))
        different = distinct(codes)
        moves = [
            move_of(code) if code < LISTED else legal[code >> 32][code % LISTED]
            for code in different.tolist()
        ]
        names = self._expander.names(moves, chain.from_iterable(self._expander.chunks(states)))
        return names, np.searchsorted(different, codes)

    def _rows_if_worthwhile(self, states: Array) -> Array | None:
        """None if the interpreted class is to answer, as it can for positions of any shape."""
        if self._built is None and len(states) <= FEW:
            return None
        rows, fitting = self._machine().rows(states)
        return rows if fitting.all() else None

    def _fit(self, states: Array) -> Array:
        rows, fitting = self._machine().rows(states)
        if not fitting.all():
            raise InputError(
                f"The position {self.format(states[fitting.argmin()])} cannot be searched by the "
                "compiled class, whose positions are built like its start, "
                f"{described(self._layout.start)}, with ints {RANGE}. Remove @negastore.compiled."
            )
        return rows

    def _machine(self) -> "Machine":
        with self._building:
            if self._built is None:
                from .machine import Machine

                self._built = Machine(self.interpreter, self._layout)
            return self._built

    @contextlib.contextmanager
    def _running(self, machine: "Machine") -> Iterator["Machine"]:
        from .trial import explain

        try:
            yield machine
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise explain(self.interpreter, machine, error) from error
