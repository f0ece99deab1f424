"""A walk's way through what probes in Python have proved, on the game's own objects."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ....proof.claims import borne_out
from ....proof.guides import WAVE
from ....proof.walk import Guide, Moves
from ....rules.results import VALUES
from ....values import ONGOING, Array
from .entries import Entries

NO_HASH = -1
"""Python gives no object this hash."""


class Tabled(Guide):
    """For a game without loops. It neither packs nor searches, so it is quicker than `Played`.

    A claim whose move the table lacks is not followed, and numbers are hashes, which may collide.
    So it can only show that a proof is at least so large. Its states are arrays of objects.
    """

    def __init__(self, entries: Entries) -> None:
        self._game, self._table = entries.objects, entries.tables[VALUES]
        self._positions: dict[int, Any] = {}

    def add(self, states: Array) -> Array:
        positions = self._game.load(states)
        nodes = self._numbers(positions)
        self._positions.update(zip(nodes.tolist(), positions, strict=True))
        return nodes

    def wave(self) -> int:
        return WAVE

    def moves(self, nodes: Array) -> Moves:
        game, parents = self._game, [self._positions[node] for node in nodes.tolist()]
        counts, children, same = [], list[Any](), list[Any]()
        for position in parents:
            counts.append(len(moves := list(game.moves(position))))
            for move in moves:
                children.append(child := game.play(position, move))
                same.append(bool(game.same_player and game.same_player(position, move, child)))
        numbers, states = self._numbers(children), np.fromiter(children, object)

        def values(rows: Array) -> Array:
            found = map(game.value, states[rows])
            return np.fromiter((ONGOING if value is None else value for value in found), np.int64)

        return Moves(
            np.fromiter(parents, object), np.repeat(np.arange(len(nodes)), counts), numbers,
            numbers.view(np.uint64), states, np.array(same, np.bool_), values,
        )  # fmt: skip

    def keep(self, moves: Moves, rows: Array) -> None:
        self._positions.update(zip(moves.nodes[rows].tolist(), moves.states[rows], strict=True))

    def choose(self, claims: Array, moves: Moves, below: Array) -> Array:
        """As `Probes.choose`, except that a claim which an ending bears out needs no move."""
        holds = claims["holds"][moves.rows]
        rows = np.flatnonzero(holds & (moves.nodes == self._best(claims, moves)[moves.rows]))
        rows = rows[moves.values(rows) == ONGOING]
        values = moves.values(rivals := np.flatnonzero(np.isin(moves.rows, moves.rows[rows])))
        ends = rivals[(values != ONGOING) & borne_out(below[rivals], values, values)]
        needed: Array = ~holds
        needed[rows] = ~np.isin(moves.rows[rows], moves.rows[ends])
        return needed

    def _best(self, claims: Array, moves: Moves) -> Array:
        """For each claim, the child through which the table's low has reached it."""
        entries = map(self._table.get, self._keys(moves.parents))
        children = {
            row: entry[2]
            for row, (entry, low) in enumerate(zip(entries, claims["threshold"], strict=True))
            if entry and entry[2] is not None and entry[0] >= low
        }
        best = np.full(len(claims), NO_HASH)
        best[list(children)] = self._numbers(children.values())
        return best

    def _keys(self, positions: Iterable[Any]) -> Iterable[Any]:
        return map(self._game.key, positions) if self._game.key else positions

    def _numbers(self, positions: Iterable[Any]) -> Array:
        return np.fromiter(map(hash, self._keys(positions)), np.int64)
