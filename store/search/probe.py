"""Probes: in-memory searches that try to settle positions within a budget of nodes."""

import threading
from typing import NamedTuple

import numpy as np

from ..errors import GameError
from ..games import branching
from ..games.compiled import CompiledRules
from ..games.rules import Rules
from ..values import INFINITY, Array
from . import alphabeta
from .alphabeta import ALPHA, BETA, PROVEN_HIGH, PROVEN_LOW, SPENT, next_threshold
from .table import Table, copy_entries, narrow_bytes, new_table

__all__ = ["Probed", "Prober", "can_probe", "next_threshold"]

UNLIMITED = 2**62
FIRST_TABLE_BYTES = 2**21
GROWTH = 4
NODES_BEFORE_GROWTH = 0.5
"""For each entry of the table."""


class Probed(NamedTuple):
    """For each position: `low <= value <= high`, and the nodes that were searched."""

    lows: Array
    highs: Array
    nodes: Array


def can_probe(rules: Rules) -> bool:
    return (
        isinstance(rules, CompiledRules)
        and not rules.identity.loops
        and rules.game.max_plies is not None
    )


def _table_sizes(memory: int) -> list[int]:
    """In bytes, the largest first. Two that follow each other fit in memory together."""
    sizes = [memory * GROWTH // (GROWTH + 1)]
    while sizes[-1] // GROWTH >= FIRST_TABLE_BYTES:
        sizes.append(sizes[-1] // GROWTH)
    return sizes if len(sizes) > 1 else [memory]


class Prober:
    """Probes one game's positions, from any number of threads, with a table that they share.

    The table starts small and grows with the work done, within `memory` bytes.
    """

    def __init__(self, rules: Rules, memory: int) -> None:
        assert isinstance(rules, CompiledRules)
        game = rules.game
        assert game.max_plies is not None
        self._rules = rules
        self._extreme = rules.identity.extreme
        self._branch = getattr(game, "_branch", None)
        capacity = branching.capacity(game.max_moves)
        self._sizes = alphabeta.sizes_for(game.words, capacity, game.max_plies)
        self._table_sizes = _table_sizes(memory)
        self._narrow = game.words == 1 and narrow_bytes(self._extreme) <= self._table_sizes[-1]
        self._table = self._next_table()
        self._nodes = 0
        self._lock = threading.Lock()

    def probe(
        self,
        states: Array,
        alphas: Array,
        betas: Array,
        budget: int | None,
        stop: Array | None = None,
    ) -> Probed:
        """Bound positions that are not terminal.

        Each is searched until `low >= beta`, `high <= alpha` or `low == high`; or until it has
        had `budget` nodes; or until `stop[0]`, a `uint8`, is set.
        """
        states = self._rules.fit(states)
        stop = np.zeros(1, np.uint8) if stop is None else stop
        budget = UNLIMITED if budget is None else min(budget, UNLIMITED)
        tasks = self._tasks(len(states), alphas, betas)
        stack = self._stack()
        done = nodes = 0
        while done < len(states) and not stop[0]:
            table, allowance = self._table_after(nodes)
            finished, nodes = self._run(
                table, stack, states[done:], tasks[done:], budget, allowance, stop
            )
            done += finished
            del table
        with self._lock:
            self._nodes += nodes
        lows, highs = tasks[:, PROVEN_LOW].astype(np.int32), tasks[:, PROVEN_HIGH].astype(np.int32)
        return Probed(lows, highs, tasks[:, SPENT].copy())

    def order(self, state: Array) -> Array:
        """The keys of all of a position's children, as a probe would try them; pruned ones last."""
        states = self._rules.fit(state[None])
        children = self._rules.expand(states)
        # No move reaches this target, so a test of one node lists them all and searches none.
        tasks = self._tasks(1, self._extreme, self._extreme + 1)
        tasks[:, PROVEN_HIGH] = self._extreme + 1
        stack = self._stack()
        self._run(self._table, stack, states, tasks, 1, 1, np.zeros(1, np.uint8))
        fields = stack[alphabeta.HEADER :][: branching.STATE * self._sizes.capacity]
        lows, highs, ranks, _, moves = fields.reshape(branching.STATE, -1)[
            :, : stack[alphabeta.COUNT]
        ].tolist()
        floor = max(lows)
        merits = {
            move: (high > floor or low == floor, high > -INFINITY, rank)
            for low, high, rank, move in zip(lows, highs, ranks, moves, strict=True)
        }
        rows = sorted(
            range(len(children.moves)),
            key=lambda row: merits.get(children.moves[row], (False, False, -1)),
            reverse=True,
        )
        keys: Array = children.keys[rows]
        return keys

    def _tasks(self, count: int, alphas: Array | int, betas: Array | int) -> Array:
        tasks = np.zeros((count, SPENT + 1), np.int64)
        tasks[:, ALPHA], tasks[:, BETA] = alphas, betas
        tasks[:, PROVEN_LOW], tasks[:, PROVEN_HIGH] = -self._extreme, self._extreme
        return tasks

    def _stack(self) -> Array:
        return np.empty((self._sizes.plies + 1) * self._sizes.frame, np.int64)

    def _next_table(self) -> Table:
        return new_table(self._table_sizes.pop(), self._sizes.words, self._extreme, self._narrow)

    def _table_after(self, nodes: int) -> tuple[Table, int]:
        """Count more nodes. Return the table to go on with, and the nodes until the next look."""
        with self._lock:
            self._nodes += nodes
            if self._table_sizes and self._nodes >= self._table.entries * NODES_BEFORE_GROWTH:
                larger = self._next_table()
                copy_entries(self._table, larger)
                self._table = larger
            return self._table, self._table.entries // 8 if self._table_sizes else UNLIMITED

    def _run(
        self,
        table: Table,
        stack: Array,
        states: Array,
        tasks: Array,
        budget: int,
        allowance: int,
        stop: Array,
    ) -> tuple[int, int]:
        game = self._rules.game
        arguments = (self._rules.params, self._sizes, *table, stack, states, tasks)
        if self._branch is None:
            kernels = (game.moves, game.play, game.value)
            result = alphabeta.narrow_plain(None, *kernels, *arguments, budget, allowance, stop)
        else:
            result = alphabeta.narrow_branching(
                self._branch, None, None, None, *arguments, budget, allowance, stop
            )
        outcome, finished, nodes = result
        if outcome < 0:
            self._blame(outcome, stack[: game.words].view(np.uint64))
        return finished, nodes

    def _blame(self, fault: int, state: Array) -> None:
        """Raise the error for a game that broke its contract in this position."""
        rules = self._rules
        if fault == alphabeta.TOO_LONG:
            raise GameError(
                f"Play goes on in position {rules.format(state)!r} after {self._sizes.plies} "
                "moves. Raise the game's max_plies or, if it has loops, declare them."
            )
        rules.values(rules.expand(state[None]).states)
        raise GameError(f"The rules gave different answers for position {rules.format(state)!r}.")
