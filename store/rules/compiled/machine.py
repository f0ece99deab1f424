"""A compiled class at work on many rows."""

import hashlib
import time
from typing import Any, NamedTuple

import numpy as np

from ...compiler.emitter import FAULTED
from ...compiler.errors import Fault
from ...compiler.machine import Code
from ...errors import GameError
from ...values import Array, distinct, states_to_bytes, widen
from ..interface import Kernels
from ..kernels import calling
from ..kernels import drivers as shared
from ..kernels.children import turn
from . import drivers
from .program import Program
from .widening import Growth, OutgrownError

FIRST_ROOM = 32
"""For a position's moves."""
_PADDING = 3
"""Zero words after a state, so that no bytes can lead `unpack` beyond it."""


class Children(NamedTuple):
    """`counts` has a row for each parent, and the others one for each move."""

    counts: Array
    codes: Array
    same_player: Array
    rows: Array


class Machine:
    def __init__(self, program: Program, objects: dict[str, bytes]) -> None:
        plan, self.growth, _, self._faults = program
        self.plan = plan
        codes = self._codes = {name: Code(code) for name, code in objects.items()}
        addresses = [codes[name].address if name in codes else 0 for name in calling.ENTRIES]
        self.params = np.array([*addresses, FAULTED, 0, *[0] * plan.words], np.uint64)
        self._pack, self._unpack = (
            calling.SIGNATURE(codes[name].address) for name in ("pack", "unpack")
        )
        self._state_words = plan.position.longest // 8 + 1
        self.max_moves = FIRST_ROOM
        """The most that have been seen."""
        self.form = int.from_bytes(hashlib.sha256(repr(plan.position).encode()).digest()[:7])

    @property
    def kernels(self) -> Kernels:
        canonical = drivers.canonical if "canonical" in self._codes else None
        estimate = drivers.estimate if "estimate" in self._codes else None
        return Kernels(
            self.params, self.plan.words, self.max_moves, None, drivers.moves, drivers.play,
            drivers.value, None, self.rows, self.states, canonical, estimate,
            tiers=self.tiers if "tier" in self._codes else None, form=self.form,
            bounds=drivers.bounds if "bounds" in self._codes else None, entries=True,
            tier=drivers.tier if "tier" in self._codes else None, state_words=self._state_words,
        )  # fmt: skip

    def last_fault(self) -> tuple[Fault, Array] | None:
        """With the state at which it happened. Its kernels then record the next."""
        while (status := int(self.params[calling.FAULT])) == calling.CLAIMED:
            time.sleep(0)
        if not status:
            return None
        [state] = self.states(self.params[None, calling.ROW :])
        self.params[calling.FAULT] = 0
        return self._faults[status - FAULTED], state

    def rows(self, states: Array) -> Array:
        padded = np.zeros((len(states), states.shape[1] + _PADDING), np.uint64)
        padded[:, :-_PADDING] = states
        rows = np.empty((len(states), self.plan.words), np.uint64)
        at = self._unpack(rows.ctypes.data, len(rows), padded.ctypes.data, 8 * padded.shape[1])
        if at >= 0:
            [witness] = states_to_bytes(states[at][None])
            if witness in self.growth.witnesses:
                raise GameError(f"The stored position {witness!r} is not as the game packs it.")
            raise OutgrownError(Growth((witness,)))
        return rows

    def states(self, rows: Array) -> Array:
        """Rows may lack zero words at their end."""
        rows = np.ascontiguousarray(widen(rows, self.plan.words), np.uint64)
        states = np.zeros((len(rows), self._state_words), np.uint64)
        longest = self._pack(rows.ctypes.data, len(rows), states.ctypes.data, 8 * states.shape[1])
        return np.ascontiguousarray(states[:, : max((longest + 7) // 8, 1)])

    def identify(self, rows: Array, seed: int) -> tuple[Array, Array]:
        """The keys and the stored states. The rows are turned."""
        if "canonical" in self._codes:
            turn(drivers.canonical, self.params, rows)
        states, keys = self.states(rows), np.empty(len(rows), np.uint64)
        drivers.keys(states.view(np.uint8), np.uint64(seed), keys)
        return keys, states

    def values(self, rows: Array) -> Array:
        values = np.empty(len(rows), np.int64)
        shared.evaluate(drivers.value, self.params, rows, values)
        return values.astype(np.int32)

    def estimates(self, rows: Array) -> Array:
        guesses = np.empty(len(rows), np.float32)
        shared.estimate(drivers.estimate, self.params, rows, guesses)
        return guesses

    def tiers(self, rows: Array) -> Array:
        drivers.tiers(self.params, rows, tiers := np.empty(len(rows), np.int64))
        return tiers

    def bounds(self, rows: Array) -> Array:
        found = np.empty((len(rows), 2), np.uint64)
        drivers.all_bounds(self.params, rows, found)
        return found.astype(np.int32)

    def children(self, rows: Array) -> Children:
        """In the order of the class's `moves`, and as its `play` gives them."""
        counts = np.empty(len(rows), np.int32)
        codes = np.empty(len(rows) * self.max_moves, np.int32)
        while (total := drivers.list_moves(self.params, rows, counts, codes)) > len(codes):
            codes = np.empty(total, np.int32)
        self.max_moves = int(counts.max(initial=self.max_moves))
        same_player = np.empty(total, np.bool_)
        after = np.empty((total, self.plan.words), np.uint64)
        drivers.play_moves(self.params, rows, counts, codes, same_player, after)
        return Children(counts, codes[:total], same_player, after)

    def moves(self, rows: Array, found: Children) -> tuple[list[Any], Array]:
        """The different moves that led to some children, and each child's place among them."""
        if self.plan.listed:
            spelled = np.empty((len(found.codes), self.plan.move_words), np.uint64)
            drivers.spell(self.params, rows, found.counts, spelled)
            texts = spelled.view(f"V{8 * self.plan.move_words}").ravel()
            different, places = np.unique(texts, return_inverse=True)
            numbers = [int.from_bytes(text, "little") for text in different.tolist()]
        else:
            different = distinct(found.codes)
            numbers, places = different.tolist(), np.searchsorted(different, found.codes)
        return list(map(self.plan.move.decode, numbers)), places

    def playouts(self, rows: Array, seeds: Array) -> Array:
        results, seeds = np.empty(len(rows), np.int32), np.array(seeds, np.uint64)
        shared.playouts(
            drivers.moves, drivers.play, drivers.value, self.params, self.max_moves, rows, seeds,
            results,
        )  # fmt: skip
        return results
