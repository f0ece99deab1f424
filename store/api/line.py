"""Best play: the stored best moves, and where a proof ends in a probed bound, new probes."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..errors import StoppedError
from ..rules.interface import Rules, Successor
from ..rules.prober import Probed
from ..search.probes import EndlessError, Prober, Question, prober_for
from ..steps import finished
from ..values import ONGOING, Array
from .results import Line, Move, Position

FIRST_QUICK_PROBES = 5
MAX_PROBES = 4
"""A compiled probe of this size ends within a second, so Ctrl-C gets through."""
TABLE_BYTES = 256 << 20


def best_line(
    start: Position, follow: Callable[[Move], Position], rules: Rules | None, seconds: float
) -> Line:
    moves: list[Move] = []
    seen = {start.key}
    position, value = start, _exact(start)
    finder = _Finder(rules, time.monotonic() + seconds) if rules is not None else None
    while not position.terminal:
        move = next((m for m in position.moves if m.move == position.best_move), None)
        stored = move is not None and position.best_by == "proof"
        with suppress(StoppedError, EndlessError):
            if finder is not None and finder.loops:
                if finder.threshold is not None or (position.low > 0 and not stored):
                    move = None  # if time runs out, one that makes no progress is worse than none
                    move = finder.forcing_move(position)
            elif (
                finder is not None
                and value is not None
                and not (stored and move and move.low == value)
            ):
                move = finder.move(position, value) or move
        if move is None:
            return Line(start.position, moves, "unknown")
        if value is not None and move.low == value:  # no move is worth more than its position
            move = replace(move, high=value, final=True)
        moves.append(move)
        # A probe's win counts its plies down, and so ends even if it meets the stored line again.
        if move.key in seen and (finder is None or finder.threshold is None):
            return Line(start.position, moves, "loop")
        seen.add(move.key)
        child = follow(move)
        value = _exact(child)
        if value is None and move.low == move.high:
            value = int(move.low) if move.same_player else -int(move.low)
        position = child
    return Line(start.position, moves, "terminal")


def _exact(position: Position) -> int | None:
    return int(position.low) if position.low == position.high else None


class _Finder:
    """Finds moves that achieve what is known of a position."""

    def __init__(self, rules: Rules, deadline: float) -> None:
        self._rules, self._deadline = rules, deadline
        self.loops = rules.counts_plies
        """Whether a win is followed by its plies, and not just by its value."""
        self.threshold: int | None = None
        """With loops, once the line has left the stored moves: what probes ask of its position."""

    @cached_property
    def _prober(self) -> Prober:
        return prober_for(self._rules, TABLE_BYTES)

    def _tick(self) -> None:
        if time.monotonic() >= self._deadline:
            raise StoppedError

    def _probe(self, states: Array, question: Question, max_nodes: int) -> Probed:
        self._tick()
        steps = self._prober.steps(states, question, max_nodes, np.zeros(1, np.uint8))
        return finished(steps, self._tick)

    def _successors(self, position: Position) -> list[tuple[Move, Successor]]:
        text = position.position or ""
        successors = self._rules.successors(self._rules.parse(text), text)
        return list(zip(position.moves, successors, strict=True))

    def move(self, position: Position, value: int) -> Move | None:
        """Without loops, any that keeps the value."""
        for move in position.moves:
            if move.low == value > -self._rules.identity.extreme:
                return move
        order = self._prober.order(self._rules.parse(position.position or "")).tolist()
        hopeful = [pair for pair in self._successors(position) if pair[0].high >= value]
        hopeful.sort(key=lambda pair: order.index(pair[0].key))
        max_nodes = FIRST_QUICK_PROBES * self._prober.quick_nodes
        while hopeful:
            for move, successor in list(hopeful):
                low, high = move.low, move.high
                if low < value:
                    question = Question.at_least(value if successor.same_player else 1 - value)
                    found = self._probe(successor.state[None], question, max_nodes).evidence
                    low, high = int(found.low[0]), int(found.high[0])
                    low, high = (low, high) if successor.same_player else (-high, -low)
                if low >= value:
                    return replace(move, low=value)
                if high < value:
                    hopeful = [pair for pair in hopeful if pair[0] is not move]
            max_nodes = min(4 * max_nodes, max(max_nodes, MAX_PROBES * self._prober.max_nodes))
        return None

    def forcing_move(self, position: Position) -> Move | None:
        """With loops: the winner's move on a shortest way to the end, or the loser's longest."""
        rules = self._rules
        threshold = int(position.low) if self.threshold is None else self.threshold
        state, max_nodes = rules.parse(position.position or "")[None], self._prober.max_nodes
        while True:
            found, nodes, _ = self._probe(state, Question.at_least(threshold), max_nodes)
            if (plies := int(found.plies[0])) or nodes[0] < max_nodes:
                break
        # A game may leave out of its searches a move that is no better than another.
        searched = set(rules.expand(state).keys.tolist())
        pairs = [pair for pair in self._successors(position) if pair[0].key in searched]
        if threshold > 0:
            pairs = [pair for pair in pairs if pair[0].key == found.best_key[0]]
        lengths = {}
        for row, (_, successor) in enumerate(pairs if plies else ()):
            asked = threshold if successor.same_player else 1 - threshold
            if (length := self._plies(successor.state[None], asked, plies - 1)) is not None:
                lengths[row] = length, asked
        if not lengths:
            return None
        row = max(lengths, key=lambda row: lengths[row][0])
        move, self.threshold = pairs[row][0], lengths[row][1]
        low = max(move.low, threshold) if threshold > 0 else move.low
        high = move.high if threshold > 0 else min(move.high, threshold - 1)
        return replace(move, low=low, high=high, final=move.final or low == high)

    def _plies(self, state: Array, threshold: int, within: int) -> int | None:
        """How many the win that a threshold asks about takes, if at most so many."""
        if (value := self._rules.values(state)[0]) != ONGOING:
            return 0 if (value >= threshold) == (threshold > 0) else None
        max_nodes = self._prober.max_nodes
        while within:
            found, nodes, _ = self._probe(state, Question.at_least(threshold, within), max_nodes)
            if found.plies[0] or nodes[0] < max_nodes:
                return int(found.plies[0]) or None
        return None
