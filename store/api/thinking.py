"""Working out what a store lacks, by ordinary solves on a scratch store.

A scratch store lasts from question to question, and so does its probes' table.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from ..graph.bounds import clamped, result
from ..limits import Limits
from ..rules.interface import Rules
from ..search.goal import Goal
from . import parsing
from .best_move import concluded, proven_in
from .line import best_line
from .results import Line, Move, Position, Progress, ProgressCallback, goes_on, stored_bounds
from .scratch_store import Lender, ScratchStore

MEMORY = 320 << 20
SCRATCH_BYTES, SCRATCH_SOLVES = 64 << 20, 5000
"""After so many of either, a scratch store is thrown away."""
DISTANCE_SHARE = 0.25
LEAST_SECONDS = 0.02
WARMING_SECONDS = 60

Known = TypeVar("Known", Position, Move)


class _TimedScratchStore(ScratchStore):
    def __init__(self, rules: Rules, lender: Lender) -> None:
        super().__init__(rules, lender)
        self.bytes = self.solves = 0
        self._workers = None if rules.compiled else 1
        self.progress: ProgressCallback | None = None
        self.stopped = False
        """Whether `progress` has said so."""

    def known(self, text: str) -> Position:
        return self.query([parsing.one(self._rules, text)])[0]

    def warm(self, text: str) -> None:
        """Load the kernels, so that this is not taken from the time to think."""
        if not self.solves:
            once = Limits(WARMING_SECONDS, 1, 1, MEMORY, self._workers)
            self._run(Goal(probe_nodes=10, proof_nodes=0), text, once)

    def work(self, text: str, seconds: float, *, shortest: bool = False) -> Position:
        if seconds <= 0 or self.stopped:
            return self.known(text)
        limits = Limits(seconds, memory=MEMORY, workers=self._workers)
        return self._run(Goal(proof_nodes=0, shortest=shortest), text, limits)

    def _run(self, goal: Goal, text: str, limits: Limits) -> Position:
        self.solves += 1
        return self.solve(goal, [parsing.one(self._rules, text)], limits, self._watch)[0]

    def _watch(self, progress: Progress) -> bool:
        self.bytes = progress.bytes
        self.stopped |= not goes_on(self.progress, progress)
        return not self.stopped


class Thinker:
    """Any number of threads may think at once, each on a scratch store of its own."""

    def __init__(self, rules: Rules, lender: Lender) -> None:
        self._rules, self._identity, self._lender = rules, rules.identity, lender
        self._idle: list[_TimedScratchStore] = []
        self._closed = False

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _scratch(self, progress: ProgressCallback | None) -> Iterator[_TimedScratchStore]:
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = _TimedScratchStore(self._rules, self._lender)
        kept = False
        try:
            if scratch.is_outdated():
                scratch.close()
                scratch = _TimedScratchStore(self._rules, self._lender)
            scratch.progress, scratch.stopped = progress, False
            yield scratch
            kept = (
                not self._closed
                and scratch.bytes < SCRATCH_BYTES
                and scratch.solves < SCRATCH_SOLVES
            )
        finally:
            if kept:
                self._idle.append(scratch)
            else:
                scratch.close()

    def position(
        self, known: Position, seconds: float, progress: ProgressCallback | None
    ) -> Position:
        """First its value and best move, then its distance, and then its moves' values."""
        text = known.position
        if text is None or not (self._lacks_distance(known) or _open(known) or not _solved(known)):
            return known
        with self._scratch(progress) as scratch:
            scratch.warm(text)
            end = monotonic() + seconds
            found = (
                known if _solved(known) else self._merged(known, self._solve(scratch, text, end))
            )
            if self._lacks_distance(found):
                thought = scratch.work(text, DISTANCE_SHARE * (end - monotonic()), shortest=True)
                found = self._merged(found, thought)
            while (moves := _open(found)) and monotonic() < end and not scratch.stopped:
                for place, child in enumerate(moves):
                    if (left := end - monotonic()) > 0:
                        scratch.work(child, max(left / (len(moves) - place), LEAST_SECONDS))
                found = self._merged(found, scratch.known(text))
            return found

    def line(
        self, start: Position, follow: Callable[[Move], Position], seconds: float, total: float,
        progress: ProgressCallback | None,
    ) -> Line:  # fmt: skip
        """The stored moves as far as they are proven best, and then those that are worked out."""
        last = start

        def stored(position: Position) -> Position:
            nonlocal last
            last = position
            return position if _solved(position) else replace(position, best_move=None)

        first = best_line(stored(start), lambda move: stored(follow(move)), None, 0)
        if first.end != "unknown" or last.position is None:
            return first
        with self._scratch(progress) as scratch:
            scratch.warm(last.position)
            end = monotonic() + total

            def thought(known: Position) -> Position:
                # With loops, a mixture of the two stores' best moves may never end.
                if known.position is None or (_solved(known) and not self._identity.loops):
                    return known
                found = self._solve(scratch, known.position, min(end, monotonic() + seconds))
                if _solved(found) and found.distance is None:
                    known = replace(known, best_move=None, best_by=None)
                return self._merged(known, found)

            rest = best_line(thought(last), lambda move: thought(follow(move)), None, 0)
        return Line(start.position, first.moves + rest.moves, rest.end)

    def _solve(self, scratch: _TimedScratchStore, text: str, end: float) -> Position:
        found = scratch.known(text)
        if not _solved(found) and self._identity.loops and self._identity.max_value == 1:
            # Its probes count plies anyway, and get far more of the time this way.
            found = scratch.work(text, DISTANCE_SHARE * (end - monotonic()), shortest=True)
        return found if _solved(found) else scratch.work(text, end - monotonic())

    def _lacks_distance(self, position: Position) -> bool:
        return self._identity.max_value == 1 and bool(position.value) and position.distance is None

    def _merged(self, known: Position, thought: Position) -> Position:
        pairs = zip(known.moves, thought.moves, strict=True)
        both = replace(self._narrowed(known, thought), moves=[self._narrowed(*p) for p in pairs])
        if both.final:
            both = replace(both, value=result(*stored_bounds(both.low, both.high)))
        proofs = proven_in(known) + proven_in(thought)
        return concluded(both, proofs, self._identity, binding=known.best_by != "uct")

    def _narrowed(self, known: Known, thought: Known) -> Known:
        low, high = max(known.low, thought.low), min(known.high, thought.high)
        distance = thought.distance if known.distance is None else known.distance
        final = known.final or thought.final or low == high
        both = replace(known, low=low, high=high, final=final, distance=distance)
        if both.mean is None:
            return both
        mean = clamped(both.mean, *stored_bounds(low, high), self._identity.extreme)
        return replace(both, mean=float(mean))


def _solved(position: Position) -> bool:
    return position.terminal or (position.final and position.best_by == "proof")


def _open(position: Position) -> list[str]:
    """Where its open moves lead, once for those that mirror each other."""
    texts = {move.key: move.position for move in position.moves if not move.final}
    return [text for text in texts.values() if text is not None]
