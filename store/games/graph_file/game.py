"""The rules of a graph file.

Nodes are numbered in the order of their names. A move is its child's number, and a state is that
number plus one. A key is the Zobrist key of the name's bytes in UTF-8.
"""

import bisect
import json
import sys

import numpy as np

from ...errors import InputError
from ...native.jit import kernel
from ...rules.example import Example
from ...rules.identity import Identity
from ...rules.interface import PLAYOUT_PLIES, Expansion, Objects, Rules
from ...rules.kernels.drivers import roll
from ...rules.options import check_known
from ...rules.seeded import byte_keys
from ...text import read_text
from ...values import ONGOING, Array
from .document import GraphFile, composed, read_graph

NAME = "graph"


def load(path: str, options: dict[str, str], seed: int) -> Rules:
    check_known(path, options, ())
    graph = read_graph(read_text(path), path)
    identity = Identity(
        NAME, max_value=graph.max_value, loops=graph.has_loops(), seed=seed, source=graph.to_json()
    )
    return GraphRules(graph, identity)


def restore(identity: Identity) -> Rules:
    # The source was checked when it was stored, and checking is most of the cost of reading.
    try:
        return GraphRules(GraphFile(**json.loads(identity.source or "")), identity)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError("The store's record of its graph is damaged.") from error


class GraphRules(Rules):
    compiled = vouched = True
    game: GraphFile

    def __init__(self, game: GraphFile, identity: Identity) -> None:
        super().__init__(game, identity)
        names = self._names = sorted([*game.moves, *game.values])
        self._numbers = {name: number for number, name in enumerate(names)}
        self._keys = byte_keys([name.encode() for name in names], identity.seed)
        self._values = np.array([game.values.get(name, ONGOING) for name in names], np.int32)
        self._counts = np.array([len(game.moves.get(name, ())) for name in names], np.int32)
        self._firsts = np.cumsum(self._counts, dtype=np.int64) - self._counts
        children = [self._numbers[child] for name in names for child in game.moves.get(name, ())]
        self._children = np.array(children, np.int32)
        self._same_player = np.zeros(len(children), np.bool_)
        for parent, child in game.same_player:
            place = bisect.bisect_left(game.moves[parent], child)
            self._same_player[self._firsts[self._numbers[parent]] + place] = True

    @property
    def objects(self) -> Objects:
        """A position is a node's number, and a move an edge's."""
        firsts, counts, children, again, values = (
            array.data
            for array in (
                self._firsts,
                self._counts,
                self._children,
                self._same_player,
                self._values,
            )
        )
        return Objects(
            lambda node: range(firsts[node], firsts[node] + counts[node]),
            lambda _, edge: children[edge],
            lambda node: None if counts[node] else values[node],
            lambda _, edge, __: again[edge],
            None, None, sys.getsizeof, lambda states: _nodes(states).tolist(),
            lambda nodes: _states(np.array(nodes)),
        )  # fmt: skip

    def identify(self, states: Array) -> tuple[Array, Array]:
        nodes = _nodes(states)
        return self._keys[nodes], _states(nodes)

    def values(self, states: Array) -> Array:
        values: Array = self._values[_nodes(states)]
        return values

    def expand(self, states: Array) -> Expansion:
        nodes = _nodes(states)
        counts = self._counts[nodes]
        shifts = self._firsts[nodes] - (np.cumsum(counts) - counts)
        edges = np.repeat(shifts, counts) + np.arange(counts.sum())
        moves = self._children[edges]
        return Expansion(counts, moves, self._same_player[edges], self._keys[moves], _states(moves))

    def playouts(self, states: Array, seeds: Array) -> Array:
        arrays = self._values, self._firsts, self._counts, self._children, self._same_player
        return _playouts(arrays, _nodes(states), np.ascontiguousarray(seeds, np.uint64))

    def start(self) -> str:
        return self.game.root

    def parse(self, text: str) -> Array:
        name = composed(text.strip())
        if name not in self._numbers:
            raise InputError(f"The graph has no node {text!r}. Its root is {self.game.root!r}.")
        return np.array([self._numbers[name] + 1], np.uint64)

    def format(self, state: Array) -> str:
        return self._names[int(state[0]) - 1]

    def example(self) -> Example:
        return Example(
            "plain_graph.py:Graph", vars(self.game), lambda states: list(map(self.format, states))
        )

    def move_name(self, move: int) -> str:
        return self._names[move]


def _nodes(states: Array) -> Array:
    return states[:, 0].astype(np.int64) - 1


def _states(nodes: Array) -> Array:
    return (nodes + 1).astype(np.uint64).reshape(-1, 1)


@kernel
def _playouts(arrays: tuple[Array, ...], nodes: Array, seeds: Array) -> Array:
    values, firsts, counts, children, same_player = arrays
    results = np.zeros(len(nodes), np.int32)
    for row in range(len(nodes)):
        node, random, sign = nodes[row], seeds[row], 1
        for _ in range(PLAYOUT_PLIES):
            if values[node] != ONGOING:
                results[row] = sign * values[node]
                break
            random, choice = roll(random, counts[node])
            edge = firsts[node] + choice
            node = children[edge]
            if not same_player[edge]:
                sign = -sign
    return results
