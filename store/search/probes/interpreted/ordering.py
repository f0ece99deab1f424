"""The order in which a search in Python tries a position's moves."""

from collections.abc import Iterator
from types import GeneratorType
from typing import Any

import numpy as np

from ....rules.interface import Rules
from .entries import VALUES, Entries, Entry

SCANNED_PLIES = 64
FIRST_CREDIT, MAX_CREDIT, CREDIT_A_NODE = 100.0, 2000.0, 0.05

HINT = object()
"""Stands for the move to the child in a position's entry."""


class Ordering:
    def __init__(self, rules: Rules, entries: Entries) -> None:
        self._rules, self._entries = rules, entries
        self._endings: dict[tuple[Any, type], Entry] = {}
        self.credits = [FIRST_CREDIT] * SCANNED_PLIES
        """For each ply: what scanning has saved, less its cost."""
        self.sizes = [0.0] * (SCANNED_PLIES + 1)
        """For each ply: the nodes below a position, lately."""

    def moves(self, position: Any) -> Iterator[Any]:
        """A generator yields only as many as are needed. A list is copied, in case it is reused."""
        game = self._entries.objects
        moves = game.moves(position)
        if game.estimate is not None:
            return iter(sorted(moves, key=lambda move: -self._promise(position, move)))
        return moves if type(moves) is GeneratorType else iter(list(moves))

    def hinted(self, position: Any) -> Iterator[Any]:
        yield HINT
        yield from self.moves(position)

    def known_first(self, position: Any, tables: list[dict[Any, Entry]]) -> Iterator[Any]:
        """For a position that another process has found to pass a test, but not how."""
        game = self._entries.objects

        def is_new(move: Any) -> bool:
            child = game.play(position, move)
            key = game.key(child) if game.key else child
            return not any(key in table for table in tables)

        return iter(sorted(self.moves(position), key=is_new))

    def scanned(
        self, position: Any, moves: Iterator[Any], target: int, ply: int
    ) -> tuple[Iterator[Any], int]:
        """Look for a move that passes a test with no search. Also says how many that played.

        In tactical games this saves nearly everything, and in others it is mostly waste. So each
        ply keeps accounts, and scans only while that pays, and now and then to find out.
        """
        _, play, value, same_player, _, key_of, *_ = self._entries.objects
        table, seen, spared = self._entries.tables[VALUES], [], 0
        for move in moves:
            seen.append(move)
            child = play(position, move)
            same = same_player and same_player(position, move, child)
            known = table.get(key_of(child) if key_of else child)
            if known is None and (result := value(child)) is not None:
                known = self.ending(result, child)
            if known is None:
                spared += 1
            elif (known[0] if same else -known[1]) >= target:
                gain = min(spared, 2) * max(self.sizes[ply + 1], len(seen)) - 1
                self.credits[ply] = min(self.credits[ply] + gain, MAX_CREDIT)
                return iter([move]), len(seen)
        self.credits[ply] -= len(seen)
        return iter(seen), len(seen)

    def ending(self, result: Any, position: Any) -> Entry:
        """The entry of a terminal position. The rules check each kind of value once."""
        if (entry := self._endings.get((result, type(result)))) is None:
            value = int(self._rules.values(self._entries.objects.stored([position]))[0])
            entry = self._endings[result, type(result)] = (value, value, None, None)
        return entry

    def _promise(self, position: Any, move: Any) -> float:
        game = self._entries.objects
        assert game.estimate is not None
        child = game.play(position, move)
        result = game.value(child)
        guess = (
            game.estimate(child) if result is None else 2 * np.sign(self.ending(result, child)[0])
        )
        return guess if game.same_player and game.same_player(position, move, child) else -guess
