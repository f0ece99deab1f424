"""The order in which a search in Python tries a position's moves."""

import math
from collections.abc import Iterator
from types import GeneratorType
from typing import Any

import numpy as np

from ....rules.interface import Rules
from ....rules.results import VALUES
from ..ranking import ESTIMATE_WEIGHT, MOBILITY_WEIGHT, PASSED_BEFORE, PLACE_PRIOR, plies_ahead
from .entries import Entries, Entry

SCANNED_PLIES = 64
RANKED_SIZE = 30
"""Positions that have lately taken so many nodes are worth ranking their moves for, by `estimate`.
Without that the game's own order stands, since ranking costs more in Python than it saves."""
FIRST_CREDIT, MAX_CREDIT, CREDIT_A_NODE = 100.0, 2000.0, 0.05

HINT = object()
"""Stands for the move to the child in a position's entry."""


class Ordering:
    def __init__(self, rules: Rules, entries: Entries) -> None:
        self._rules, self._entries = rules, entries
        self._endings: dict[tuple[Any, type], Entry] = {}
        self._spread, self._sibling = 0.1, 0.0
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

    def ranked(
        self, position: Any, target: int, ply: int, size: float = 0
    ) -> tuple[list[Any], int]:
        """Best first; or else a move that passes with no search. Also counts the moves played."""
        game, options, children = self._entries.objects, [], []
        for place, move in enumerate(list(game.moves(position))):
            child = game.play(position, move)
            same = game.same_player and game.same_player(position, move, child)
            low, high, *_ = self._known(child)
            low, high = (low, high) if same else (-high, -low)
            if low >= target and not size:
                return [move], place + 1
            if low >= target or high < target:
                options.append((math.inf if low >= target else -math.inf, move))
            else:
                children.append((place, move, child, same, low > self._entries.blank[0]))
        plies = plies_ahead(size or self.sizes[ply], len(children))
        for place, move, child, same, passed_before in children:
            if game.estimate is None:
                rank = -PLACE_PRIOR * math.log1p(place)
            else:
                rank = self._scaled((1 if same else -1) * self._look_ahead(child, plies, -2, 2))
            if not same and len(children) > 1:
                rank -= MOBILITY_WEIGHT * math.log(len(list(game.moves(child))) or 1)
            options.append((rank + PASSED_BEFORE * passed_before, move))
        options.sort(key=lambda option: -option[0])
        return [move for _, move in options], len(options) + len(children)

    def _scaled(self, guess: float) -> float:
        """In units of the usual gap between siblings' guesses."""
        if gap := abs(guess - self._sibling):
            self._spread += (min(gap, 4 * self._spread) - self._spread) / 256
        self._sibling = guess
        return ESTIMATE_WEIGHT * guess / self._spread

    def _known(self, position: Any) -> Entry:
        game, table = self._entries.objects, self._entries.tables[VALUES]
        if (known := table.get(key := game.key(position) if game.key else position)) is None:
            if (result := game.value(position)) is not None:
                known = self.ending(result, position)
            else:
                known = (*game.bounds(position), None, None) if game.bounds else self._entries.blank
            table[key] = known
        return known

    def _look_ahead(self, position: Any, plies: int, alpha: float, beta: float) -> float:
        """Alpha-beta on `estimate`, from a position that is not terminal."""
        game = self._entries.objects
        assert game.estimate is not None
        if plies == 0:
            return game.estimate(position)
        for move in list(game.moves(position)):
            child = game.play(position, move)
            same = game.same_player and game.same_player(position, move, child)
            if (result := game.value(child)) is not None:
                value = self.ending(result, child)[0]
                guess = (value > 0) - (value < 0) + value / self._entries.blank[1]
            else:
                window = (alpha, beta) if same else (-beta, -alpha)
                guess = self._look_ahead(child, plies - 1, *window)
            if (alpha := max(alpha, guess if same else -guess)) >= beta:
                break
        return alpha

    def scanned(self, position: Any, target: int, ply: int) -> tuple[Iterator[Any], int]:
        """Look for a move that passes a test with no search. Also says how many that played.

        In tactical games this saves nearly everything, and in others it is mostly waste. So each
        ply keeps accounts, and scans only while that pays, and now and then to find out.
        """
        _, play, value, same_player, _, key_of, *_ = self._entries.objects
        table, seen, spared = self._entries.tables[VALUES], [], 0
        for move in self.moves(position):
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
