"""Best play: the stored best moves, and where a proof ends in a probed bound, new probes."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from ..db.kept import Lender
from ..errors import StoppedError, StorageError
from ..limits import Limits
from ..parallel.threads import Threads
from ..proof.choosing import Probes, ShortestWins, TooHardError
from ..proof.claims import claims_on, handed_down
from ..proof.guides import Played
from ..proof.walk import walk
from ..rules.interface import Rules
from ..rules.prober import UNLIMITED, Probed, Question
from ..search.budget import Budget
from ..search.kept.recall import Recall
from ..search.probes import EndlessError
from ..search.workers import ProbingWorker, Workers
from ..values import Array, stack_states
from .results import Line, Move, Position

FIRST_QUICK_PROBES = 5
TABLE_BYTES = 256 << 20


def best_line(
    start: Position, follow: Callable[[Move], Position], rules: Rules | None, seconds: float,
    lender: Lender,
) -> Line:  # fmt: skip
    if rules is None:
        return stored_line(start, follow)
    with closing(Workers(Threads(ProbingWorker(rules, TABLE_BYTES), 1))) as workers:
        budget = Budget(Limits(seconds, memory=TABLE_BYTES, workers=1), 0, lambda _: True)
        workers.prepare = Recall(workers, budget, lender, counts_plies=rules.counts_plies).load
        return stored_line(start, follow, _Finder(rules, workers, time.monotonic() + seconds))


def stored_line(
    start: Position, follow: Callable[[Move], Position], finder: "_Finder | None" = None
) -> Line:
    moves: list[Move] = []
    seen = {start.key}
    position, value = start, _exact(start)
    while not position.terminal:
        move = next((m for m in position.moves if m.move == position.best_move), None)
        stored = move is not None and position.best_by == "proof"
        with suppress(StoppedError, EndlessError, TooHardError):
            if finder is not None and finder.rules.counts_plies:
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

    def __init__(self, rules: Rules, workers: Workers, deadline: float) -> None:
        self.rules, self._workers, self._deadline = rules, workers, deadline
        self._probes = Probes(rules, self._probe, StorageError, UNLIMITED)
        self._wins = ShortestWins(self._probes)
        self.threshold: int | None = None
        """With loops, once the line has left the stored moves: what probes ask of its position."""

    def _tick(self) -> None:
        if time.monotonic() >= self._deadline:
            raise StoppedError

    def _probe(self, states: Array, question: Question, max_nodes: int | None) -> Probed:
        self._tick()
        return self._workers.probe_here(states, question, max_nodes, self._tick)

    def move(self, position: Position, value: int) -> Move | None:
        """Where plies are not counted, any that keeps the value."""
        rules, moves, text = self.rules, position.moves, position.position or ""
        for move in moves:
            if move.low == value > -rules.identity.extreme:
                return move
        state, prober = rules.parse(text), self._workers.prober
        keys = np.array([move.key for move in moves], np.uint64)
        order = np.argsort(prober.ranks(state, keys), kind="stable")
        hopeful = order[[moves[row].high >= value for row in order]]
        if value == -rules.identity.extreme:
            return moves[int(hopeful[0])]
        self._tick()
        states = stack_states([successor.state for successor in rules.successors(state, text)])
        parents, chosen = np.zeros(len(moves), np.int64), np.array([-1])
        turns = np.array([move.same_player for move in moves])
        below = handed_down(claims_on(parents, value, True), parents, turns)
        max_nodes = FIRST_QUICK_PROBES * prober.quick_nodes
        self._probes.take_first(states, below, parents, hopeful, chosen, max_nodes)
        return None if chosen[0] < 0 else replace(moves[chosen[0]], low=value)

    def forcing_move(self, position: Position) -> Move | None:
        """With loops: the winner's move on a shortest way to the end, or the loser's longest."""
        threshold = int(position.low) if self.threshold is None else self.threshold
        guide = Played(self.rules)
        keys, states = self.rules.identify(self.rules.parse(position.position or "")[None])
        claim = claims_on(guide.add(keys, states), threshold, threshold > 0)
        step = next(walk(self._wins.exact(states, claim), guide, self._wins.choose))
        slowest = step.needed[step.below["within"] == step.below["within"].max()]
        ways = step.moves.keys[slowest].tolist(), step.moves.same_player[slowest].tolist()
        best = set(zip(*ways, strict=True))
        move = next((m for m in position.moves if (m.key, m.same_player) in best), None)
        if move is None:
            return None
        self.threshold = threshold if move.same_player else 1 - threshold
        low = max(move.low, threshold) if threshold > 0 else move.low
        high = move.high if threshold > 0 else min(move.high, threshold - 1)
        return replace(move, low=low, high=high, final=move.final or low == high)
