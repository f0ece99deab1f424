"""Where a walk finds moves: in the stored graph, or by the rules."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..rules.interface import Rules
from ..values import ONGOING, Array, Keys, states_from_bytes, states_to_bytes
from .walk import Guide, Moves

if TYPE_CHECKING:  # it imports Numba, which readers do without
    from ..graph.graph import Graph

WAVE = 1024


class Stored(Guide):
    """Its numbers are ids, and its leaves have no moves. Each wave makes room."""

    def __init__(self, graph: "Graph", tick: Callable[[], None] = lambda: None) -> None:
        self._graph, self._tick = graph, tick

    def wave(self) -> int:
        self._tick()
        self._graph.make_room()
        return self._graph.wave

    def moves(self, nodes: Array) -> Moves:
        graph = self._graph
        fan = graph.edges(slots := graph.load(nodes))
        children = graph.nodes(fan.children)
        values = np.where(children.terminal, children.low, ONGOING)
        return Moves(
            graph.states(slots), fan.rows, children.id, children.key, graph.states(fan.children),
            fan.same_player, values.take,
        )  # fmt: skip


class Played(Guide):
    """Its numbers are keys. It holds the states of the positions that are followed, and no more."""

    def __init__(self, rules: Rules, *, every_value: bool = False) -> None:
        """With `every_value`, it finds those of all children, and keeps them in `values`."""
        self._rules, self._every_value = rules, every_value
        self._states: dict[int, bytes] = {}
        self.values: dict[int, int] = {}

    def add(self, keys: Keys, states: Array) -> Array:
        """The numbers of positions in their stored orientation."""
        nodes = keys.view(np.int64)
        self._states.update(zip(nodes.tolist(), states_to_bytes(states), strict=True))
        return nodes

    def states(self, nodes: Array) -> Array:
        return states_from_bytes([self._states[node] for node in nodes.tolist()])

    def wave(self) -> int:
        return WAVE

    def moves(self, nodes: Array) -> Moves:
        rules, parents = self._rules, self.states(nodes)
        if self._every_value:
            legal, values = rules.expand_with_values(parents)
            self.values.update(zip(legal.keys.tolist(), values.tolist(), strict=True))
        else:
            legal, values = rules.expand(parents), None
        return Moves(
            parents, np.repeat(np.arange(len(nodes)), legal.counts), legal.keys.view(np.int64),
            legal.keys, legal.states, legal.same_player,
            lambda rows: rules.values(legal.states[rows]) if values is None else values[rows],
        )  # fmt: skip

    def keep(self, moves: Moves, rows: Array) -> None:
        self.add(moves.keys[rows], moves.states[rows])
