"""Best play: the stored best moves, and where a proof ends in a probed bound, new probes."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..rules.interface import Rules
from ..search.probes import Prober, Question, prober_for
from .results import Line, Move, Position

FIRST_BUDGET = 10_000
MAX_BUDGET = 1 << 22
"""A probe of this size ends within a second, so Ctrl-C gets through; the table keeps its work."""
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
        stored = move is not None and position.best_by == "proof" and move.low == value
        if value is not None and not stored and finder is not None:
            move = finder.move(position, value) or move
        if move is None:
            return Line(start.position, moves, "unknown")
        if value is not None and move.low == value:  # no move is worth more than its position
            move = replace(move, high=value, final=True)
        moves.append(move)
        if move.key in seen:
            return Line(start.position, moves, "loop")
        seen.add(move.key)
        child = follow(move)
        value = _exact(child)
        if value is None and move.low == move.high and finder is not None:
            value = int(move.low) if finder.keeps_turn(position, move) else -int(move.low)
        position = child
    return Line(start.position, moves, "terminal")


def _exact(position: Position) -> int | None:
    return int(position.low) if position.low == position.high else None


class _Finder:
    """Finds a move that achieves a position's known value."""

    def __init__(self, rules: Rules, deadline: float) -> None:
        self._deadline = deadline
        self._rules = rules
        self._prober: Prober | None = None

    def keeps_turn(self, position: Position, move: Move) -> bool:
        text = position.position or ""
        successors = self._rules.successors(self._rules.parse(text), text)
        return next(s.same_player for s in successors if s.move == move.move)

    def move(self, position: Position, value: int) -> Move | None:
        for move in position.moves:
            if move.low == value > -self._rules.identity.extreme:
                return move
        prober = self._prober = self._prober or prober_for(self._rules, TABLE_BYTES)
        if prober is None:
            return None
        text = position.position or ""
        state = self._rules.parse(text)
        order = prober.order(state).tolist()
        pairs = zip(position.moves, self._rules.successors(state, text), strict=True)
        hopeful = sorted(
            (p for p in pairs if p[0].high >= value), key=lambda p: order.index(p[0].key)
        )
        budget = FIRST_BUDGET
        while hopeful:
            for move, successor in list(hopeful):
                low, high = move.low, move.high
                if low < value:
                    if time.monotonic() >= self._deadline:
                        return None
                    beta = value if successor.same_player else 1 - value
                    asked = successor.state[None], Question.at_least(beta)
                    found = prober.probe(*asked, budget, np.zeros(1, np.uint8)).evidence
                    low, high = int(found.low[0]), int(found.high[0])
                    low, high = (low, high) if successor.same_player else (-high, -low)
                if low >= value:
                    return replace(move, low=value)
                if high < value:
                    hopeful = [pair for pair in hopeful if pair[0] is not move]
            budget = min(4 * budget, MAX_BUDGET)
        return None
