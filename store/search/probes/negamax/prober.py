"""Runs `kernel` on a game's own kernels, and finds it the room that it asks for."""

from functools import cached_property

import numpy as np

from ....native.jit import kernel as compiled
from ....rules.checks.users import sample, wants_sample
from ....rules.interface import Rules
from ....steps import Steps
from ....values import INFINITY, ONGOING, Array, Keys
from ..endless import EndlessError
from ..growing import GrowingTable
from ..null_window import NEVER, NullWindowProber, Tested, Tests
from . import kernel
from .kernel import BOUND, ENDED, HEADER, MAX_NODES, SPENT

FIRST_PLIES = 128
MAX_PLIES = 2**22
MOVES_A_PLY = 16
SAMPLED = 512
FORCING_COST = 8
"""A node for which the game searches the last plies itself takes so many times as long."""


@compiled
def _as_it_is(params: Array, row: Array) -> None:
    pass


@compiled
def _no_guess(params: Array, row: Array) -> float:
    return 0.0


@compiled
def _no_knowledge(params: Array, row: Array, plies: int, out: Array) -> int:
    return 0


class NegamaxProber(NullWindowProber):
    """Any number of threads may probe at once, and share the table."""

    quick_nodes = 500

    def __init__(self, rules: Rules, memory: int, *, counting: bool = False) -> None:
        super().__init__(rules, counting=counting)
        self._memory = memory
        assert rules.kernels is not None
        game = self._game = rules.kernels
        hint_bits = kernel.HINT_BITS if self.loops or self.extreme <= NEVER else 0
        optional = game.canonical, game.estimate, game.forcing
        abilities = self.loops, hint_bits, *(ability is not None for ability in optional)
        self._setup = kernel.Setup(game.words, game.max_moves, self.extreme, *map(int, abilities))
        self._kernels = (
            game.moves, game.play, game.value, game.canonical or _as_it_is,
            game.estimate or _no_guess, game.forcing or _no_knowledge,
        )  # fmt: skip
        self._table = GrowingTable(memory, game.words + self.loops, INFINITY)
        self._plies, self._codes = FIRST_PLIES, FIRST_PLIES * MOVES_A_PLY + 2 * game.max_moves

    @property
    def max_nodes(self) -> int:
        return super().max_nodes // (FORCING_COST if self._game.forcing else 1)

    @cached_property
    def counting(self) -> "NegamaxProber":
        return self if self.loops else NegamaxProber(self.rules, self._memory, counting=True)

    def order(self, state: Array) -> Keys:
        game, [row] = self._game, self._game.fit(state[None]).copy()
        try:
            if game.canonical is not None:
                game.canonical(game.params, row)
            codes = np.empty(game.max_moves, np.int32)
            if (count := game.moves(game.params, row, codes)) > len(codes):
                game.moves(game.params, row, codes := np.empty(count, np.int32))
            rows = np.empty((count, game.words), np.uint64)
            turns = [
                game.play(game.params, row, int(c), r) for c, r in zip(codes, rows, strict=False)
            ]
        except Exception as error:
            raise self.rules.blame(error, state) from error
        keys, states = self.rules.identify(game.stored(rows))
        if game.estimate is None:
            return keys
        values = self.rules.values(states)
        guesses = 2.0 * np.sign(values)
        guesses[values == ONGOING] = self.rules.estimates(states[values == ONGOING])
        return keys[np.argsort(np.where(turns, -guesses, guesses), kind="stable")]

    def _load(self, states: Array) -> Array:
        return self._game.fit(states)

    def _run(self, positions: Array, tests: Tests, stop: Array) -> Steps[Tested]:
        yield from ()
        game, rows, done = self._game, positions[tests.rows], 0
        tasks, children = np.zeros((len(rows), SPENT + 1), np.int64), np.empty_like(rows)
        tasks[:, : MAX_NODES + 1] = np.column_stack(tests[1:])
        sample(self.rules, rows, game.stored)
        while done < len(rows) and not stop[0]:
            max_nodes = self._table.grow(int(tasks[done, SPENT]), stop)
            work = kernel.Work(rows[done:], tasks[done:], children[done:], max_nodes, stop)
            frames, *_, met = room = self._room()
            try:
                outcome, finished = kernel.run_tests(
                    *self._kernels, game.params, self._setup, self._table.table, room, work
                )
            except Exception as error:
                raise self.rules.blame(error, game.stored(rows[done : done + 1])[0]) from error
            done += finished
            self._attend(outcome, frames[:, HEADER:-1].view(np.uint64))
            sample(self.rules, met[1 : 1 + int(met[0, 0])], game.stored)
            if outcome == kernel.NEEDS_FRAMES:  # a deep search needs the nodes to come back
                tasks[done, MAX_NODES] = max(tasks[done, MAX_NODES], 16 * self._plies)
        ended, bounds = tasks[:, ENDED] != 0, tasks[:, BOUND]
        passed = ended & (bounds >= tests.targets) & ((tests.targets < 0) | (not self.loops))
        return Tested(ended, bounds, tasks[:, SPENT], game.stored(children[passed]))

    def _room(self) -> kernel.Room:
        words, sampled = self._game.words, SAMPLED * wants_sample(self.rules)
        return kernel.Room(
            np.zeros((self._plies, HEADER + words + 1), np.int64), np.empty(self._codes, np.int32),
            np.empty(self._codes), np.zeros((1 + sampled, words), np.uint64),
        )  # fmt: skip

    def _attend(self, outcome: int, path: Array) -> None:
        if outcome == kernel.NONSENSE:
            self.rules.refuse(self._game.stored(path[:1].copy())[0])
        elif outcome == kernel.NEEDS_CODES:
            self._codes *= 2
        elif outcome == kernel.NEEDS_FRAMES:
            if not self.loops and (
                len(np.unique(path, axis=0)) < len(path) or len(path) > MAX_PLIES
            ):
                raise EndlessError.at(self.rules, self._game.stored(path[-1:].copy())[0])
            self._plies = 2 * len(path)
