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
from ...values import MAX_VALUE, ONGOING, Array, distinct, states_from_bytes, states_to_bytes
from ..identity import Identity
from ..interface import Expansion, Kernels
from ..plain.adapter import PlainRules
from ..seeded import Dice
from ..user_code import own_traceback
from .layout import LISTED, RANGE, Layout, described
from .refusals import Unsafe

if TYPE_CHECKING:
    from .machine import Children, Machine

FEW = 2048
"""So many positions at a time are not worth compiling for."""
TRIAL_MOVES = 3000
"""The compiled class is compared with the interpreted one on positions that have so many in all."""
TRIAL_PLIES = 100


class CompiledClassRules(PlainRules):
    compiled = True

    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        [start] = self._unpack(self._state(self._start)[None])
        self._layout = Layout(self._packer, start)
        self._built: Machine | None = None
        self._building = threading.Lock()

    @property
    def kernels(self) -> Kernels:
        machine = self._machine()
        return Kernels(
            machine.params, self._layout.words, machine.max_moves, None, machine.moves,
            machine.play, machine.value, None, self._fit, machine.states, machine.canonical,
            machine.program.estimate if self._estimate else None,
        )  # fmt: skip

    def blame(self, error: Exception, state: Array) -> GameError:
        return self._explain(self._machine(), error)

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
        if not self._estimate or (rows := self._rows_if_worthwhile(states)) is None:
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
        return self._by_name(
            states, Expansion(found.counts, moves, found.same_player, keys, children, names)
        )

    def _named(self, states: Array, found: "Children") -> tuple[list[str], Array]:
        """Some names, and each move's place among them."""
        codes, move_of = found.codes.astype(np.int64), self._machine().program.codes.move
        listed = np.flatnonzero(codes >= LISTED)
        parents = np.searchsorted(np.cumsum(found.counts), listed, "right")
        codes[listed] += parents << 32
        legal = {
            parent: self._legal(*self._unpack(states[parent : parent + 1]))
            for parent in distinct(parents).tolist()
        }
        different = distinct(codes)
        moves = [
            move_of(code) if code < LISTED else legal[code >> 32][code % LISTED]
            for code in different.tolist()
        ]
        names = self._names(moves, chain.from_iterable(self._chunks(states)))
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
                f"compiled class, whose positions are built like its start, "
                f"{described(self._layout.start)}, of ints {RANGE}. Remove @negastore.compiled."
            )
        return rows

    def _machine(self) -> "Machine":
        with self._building:
            if self._built is None:
                from .machine import Machine
                from .program import Program

                program = Program(self.game, self._layout, self.identity.max_value or MAX_VALUE)
                machine = Machine(program, self._layout, symmetric=self._symmetric)
                with self._running(machine):
                    self._compare(machine, self._trial_positions())
                self._built = machine
            return self._built

    def _trial_positions(self) -> list[Any]:
        """Those of some playouts from the start, by the interpreted class."""
        dice, left = Dice(self.identity.seed), TRIAL_MOVES
        found: dict[bytes, Any] = {}
        while left > 0:
            position = self._layout.start
            for _ in range(TRIAL_PLIES):
                packed = self._pack(position)
                position = found.setdefault(packed, self._packer.unpack(packed))
                left -= 1
                if left < 0 or self._value(position) != ONGOING:
                    break
                moves = self._moves(position)
                left -= len(moves)
                position, _ = self._play(position, moves[dice.below(len(moves))][1])
        return list(found.values())

    def _compare(self, machine: "Machine", positions: list[Any]) -> None:
        """Raise unless the compiled class does as the interpreted one does."""

        def agree(method: str, position: Any, compiled: Any, interpreted: Any) -> None:
            if compiled != interpreted:
                raise self._breach(
                    position,
                    f"{method} gives {_shown(compiled)} when compiled, but {_shown(interpreted)} "
                    "in Python. Look for a variable that holds both bools and ints, for a loop over a "
                    "set, and for sums of NumPy's small ints, which wrap in Python: put int() "
                    "around an array's items",
                )

        def _shown(result: Any) -> str:
            if isinstance(result, bytes):
                return self._describe(self._packer.unpack(result))
            return "None" if isinstance(result, int) and result == ONGOING else str(result)

        states = states_from_bytes(list(map(self._pack, positions)))
        rows, fitting = machine.rows(states)
        positions, rows = (
            [p for p, fits in zip(positions, fitting, strict=True) if fits],
            rows[fitting],
        )
        values = machine.values(rows)
        stored = states_to_bytes(machine.identify(rows.copy(), 0)[1])
        for position, value, packed in zip(positions, values.tolist(), stored, strict=True):
            agree("value", position, value, self._value(position))
            agree("symmetries", position, packed, self._stored(position))
        found = machine.children(rows[values == ONGOING])
        after = states_to_bytes(machine.states(found.rows))
        steps = zip(found.codes.tolist(), after, found.same_player.tolist(), strict=True)
        parents = [p for p, value in zip(positions, values, strict=True) if value == ONGOING]
        for position, count in zip(parents, found.counts.tolist(), strict=True):
            legal = self._legal(position)
            agree("moves", position, f"{count} moves", f"{len(legal)} moves")
            for move, (code, packed, again) in zip(legal, steps, strict=False):
                if code < LISTED:
                    agree(
                        "moves",
                        position,
                        self._pack(machine.program.codes.move(code)),
                        self._pack(move),
                    )
                child, same_player = self._play(position, move)
                agree(f"play of {move}", position, packed, self._pack(child))
                agree(f"same_player of {move}", position, again, same_player)

    @contextlib.contextmanager
    def _running(self, machine: "Machine") -> Iterator["Machine"]:
        try:
            yield machine
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise self._explain(machine, error) from error

    def _explain(self, machine: "Machine", error: Exception) -> GameError:
        """Have the interpreted class try the row at which a kernel raised: it knows the line."""
        [position] = self._unpack(machine.states(machine.params[None]))
        if isinstance(error, Unsafe):
            return GameError(
                f"The game's code failed at position {self._describe(position)}:\n{error}"
            )
        try:
            self._stored(position)
            if self._value(position) == ONGOING:
                for _, move in self._moves(position):
                    self._play(position, move)
                self._guess(position)
        except GameError as found:
            return found
        return self._breach(
            position, f"the compiled class fails, though Python does not: {own_traceback(error)}"
        )
