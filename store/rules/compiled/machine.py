"""A compiled class at work on many rows: the drivers, given its `Program`'s kernels."""

from typing import NamedTuple

import numpy as np

from ...values import Array, widen
from ..kernels import drivers as shared
from ..kernels.children import turn
from ..plain.interpreter import Interpreter
from . import drivers
from .layout import Layout
from .program import Program

FIRST_ROOM = 32
"""For a position's moves."""


class Children(NamedTuple):
    """`counts` has a row for each parent, and the others one for each move."""

    counts: Array
    codes: Array
    same_player: Array
    rows: Array


class Machine:
    def __init__(self, plain: Interpreter, layout: Layout) -> None:
        program = self.program = Program(plain.game, layout, plain.limit)
        self._layout = layout
        self.params = self.rows(plain.state(plain.start)[None])[0][0]
        """The row at which a kernel last raised."""
        self.moves, self.play, self.value = program.moves, program.play, program.value
        self.canonical = program.canonical if plain.symmetric else None
        self.max_moves = FIRST_ROOM
        """The most that have been seen."""

    def rows(self, states: Array) -> tuple[Array, Array]:
        """The rows of some states, and whether each was built like the start."""
        states = np.array(states, np.uint64, order="C")
        rows = np.zeros((len(states), self._layout.words), np.uint64)
        drivers.unpack(self._layout.items, states.view(np.uint8), rows)
        again = self.states(rows, states.shape[1])
        return rows, (again == widen(states, again.shape[1])).all(axis=1)

    def states(self, rows: Array, words: int = 1) -> Array:
        """Rows may lack zero words at their end."""
        items, glue = self._layout.items, self._layout.glue
        rows = np.require(widen(rows, self._layout.words), np.uint64, ["C", "W"])
        words = max(words, (drivers.packed_length(items, glue, rows) + 7) // 8)
        states = np.zeros((len(rows), words), np.uint64)
        drivers.pack(items, glue, rows, states.view(np.uint8))
        return states

    def identify(self, rows: Array, seed: int) -> tuple[Array, Array]:
        """The keys and the stored states. The rows are turned."""
        if self.canonical is not None:
            turn(self.canonical, self.params, rows)
        states, keys = self.states(rows), np.empty(len(rows), np.uint64)
        drivers.keys(states.view(np.uint8), np.uint64(seed), keys)
        return keys, states

    def values(self, rows: Array) -> Array:
        values = np.empty(len(rows), np.int64)
        shared.evaluate(self.value, self.params, rows, values)
        return values.astype(np.int32)

    def estimates(self, rows: Array) -> Array:
        guesses = np.empty(len(rows), np.float32)
        shared.estimate(self.program.estimate, self.params, rows, guesses)
        return guesses

    def children(self, rows: Array) -> Children:
        """In the order of the class's `moves`, and as its `play` gives them."""
        counts = np.empty(len(rows), np.int32)
        codes = np.empty(len(rows) * self.max_moves, np.int32)
        while (total := drivers.list_moves(self.moves, self.params, rows, counts, codes)) > len(
            codes
        ):
            codes = np.empty(total, np.int32)
        self.max_moves = int(counts.max(initial=self.max_moves))
        same_player = np.empty(total, np.bool_)
        after = np.empty((total, self._layout.words), np.uint64)
        drivers.play_moves(self.play, self.params, rows, counts, codes, same_player, after)
        return Children(counts, codes[:total], same_player, after)

    def playouts(self, rows: Array, seeds: Array) -> Array:
        results, seeds = np.empty(len(rows), np.int32), np.array(seeds, np.uint64)
        shared.playouts(
            self.moves, self.play, self.value, self.params, self.max_moves, rows, seeds, results
        )
        return results
