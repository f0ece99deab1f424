"""Working out what a store lacks, by ordinary searches on a scratch store.

A scratch store lasts from question to question, and so does its probes' table.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from queue import Empty, LifoQueue
from time import monotonic

import numpy as np

from ..db.kept import Lender
from ..limits import ENDLESS, Limits
from ..rules.interface import Rules
from ..search import strategies
from ..search.engine import Strategy
from ..search.goal import Goal
from ..values import ONGOING
from . import parsing
from .findings import Findings, is_solved
from .line import stored_line
from .results import Line, Move, Position, Progress, ProgressCallback, goes_on
from .scratch_store import ScratchStore

MEMORY = 320 << 20
SCRATCH_BYTES, SCRATCH_SOLVES = 64 << 20, 5000
"""After so many of either, a scratch store is thrown away."""
DISTANCE_SHARE = 0.25
LEAST_SECONDS = 0.02
WARMING_SECONDS = 60
HANDOVER_SECONDS = 0.5
"""A thought that has just been dropped frees its scratch store, and its table, within this."""

HURRY_SHARE, LEAST_HURRY = 0.05, 0.25
"""Of the time for a move: what is spent on the length of a win or a loss that is proven."""
GUESS_SHARE, ENOUGH_VISITS = 0.2, 10_000
"""And what is kept for UCT, in case nothing is proven, unless the store has so many visits."""

VALUE, DISTANCE, EVERYTHING = Goal(proof_nodes=0), Goal(proof_nodes=0, shortest=True), Goal("full")


class _TimedScratchStore(ScratchStore):
    def __init__(self, rules: Rules, lender: Lender) -> None:
        super().__init__(rules, lender)
        self.bytes = self.solves = 0
        self._workers = None if rules.compiled else 1
        # A search that shared out the memory otherwise would start with an empty table.
        widest = DISTANCE if rules.identity.max_value == 1 else VALUE
        self._shares = strategies.solving(rules, widest).shares
        self._warm: set[Goal | None] = set()
        self.progress: ProgressCallback | None = None
        self.stopped = False
        """Whether `progress` has said so."""

    def known(self, text: str) -> Position:
        return self.query([parsing.one(self._rules, text)])[0]

    def warm(self, text: str, goal: Goal | None = VALUE) -> None:
        """Load the kernels, so that this is not taken from the time to think."""
        if goal not in self._warm:
            self._warm.add(goal)
            once = Limits(WARMING_SECONDS, 1, 1, MEMORY, self._workers)
            self._run(goal and goal._replace(probe_nodes=10), text, once)

    def work(self, text: str, seconds: float, goal: Goal | None = VALUE) -> Position:
        """Without a goal, it is UCT."""
        if seconds <= 0 or self.stopped:
            return self.known(text)
        self.warm(text, goal)
        return self._run(goal, text, Limits(seconds, memory=MEMORY, workers=self._workers))

    def _run(self, goal: Goal | None, text: str, limits: Limits) -> Position:
        self.solves += 1
        strategy = self._strategy(goal)._replace(shares=self._shares)
        return self.search(strategy, [parsing.one(self._rules, text)], limits, self._watch)[0]

    def _strategy(self, goal: Goal | None) -> Strategy:
        if goal is None:
            return strategies.uct(ENDLESS, 0, None, None, restart=False)
        return strategies.solving(self._rules, goal)

    def _watch(self, progress: Progress) -> bool:
        self.bytes = progress.bytes
        self.stopped |= not goes_on(self.progress, progress)
        return not self.stopped


class Thinker:
    """Any number of threads may think at once, each on a scratch store of its own.

    Its methods take stored answers, and give them with all that has been found.
    """

    def __init__(self, rules: Rules, lender: Lender, findings: Findings) -> None:
        self._rules, self._identity, self._lender = rules, rules.identity, lender
        self._findings = findings
        self._idle: LifoQueue[_TimedScratchStore] = LifoQueue()
        self._busy: set[_TimedScratchStore] = set()
        self._closed = False

    def close(self) -> None:
        self._closed = True
        with suppress(Empty):
            while True:
                self._idle.get_nowait().close()

    @contextmanager
    def _scratch(self, progress: ProgressCallback | None) -> Iterator[_TimedScratchStore]:
        try:
            scratch = self._idle.get(timeout=HANDOVER_SECONDS if self._busy else 0)
        except Empty:
            scratch = _TimedScratchStore(self._rules, self._lender)
        kept = False
        try:
            if scratch.is_outdated():
                scratch.close()
                scratch = _TimedScratchStore(self._rules, self._lender)
            self._busy.add(scratch)
            scratch.progress, scratch.stopped = progress, False
            yield scratch
            kept = (
                not self._closed
                and scratch.bytes < SCRATCH_BYTES
                and scratch.solves < SCRATCH_SOLVES
            )
        finally:
            self._busy.discard(scratch)
            if kept:
                self._idle.put(scratch)
            else:
                scratch.close()

    def position(
        self, known: Position, seconds: float, progress: ProgressCallback | None
    ) -> Position:
        """First its value and best move, then its distance, and then its moves' values."""
        text, found = known.position, self._findings.recall(known)
        if text is None or (
            is_solved(found) and not self._lacks_distance(found) and not _open(found)
        ):
            return found
        with self._scratch(progress) as scratch:
            scratch.warm(text)
            end = monotonic() + seconds
            if not is_solved(found):
                found = self._learn(scratch, known, self._solve(scratch, text, end))
            if self._lacks_distance(found):
                thought = scratch.work(text, DISTANCE_SHARE * (end - monotonic()), DISTANCE)
                found = self._learn(scratch, known, thought)
            while (moves := _open(found)) and monotonic() < end and not scratch.stopped:
                for place, child in enumerate(moves):
                    if (left := end - monotonic()) > 0:
                        scratch.work(child, max(left / (len(moves) - place), LEAST_SECONDS))
                found = self._learn(scratch, known, scratch.known(text))
            return found

    def choose(
        self, known: Position, seconds: float, progress: ProgressCallback | None
    ) -> Position:
        """No more than it takes to have a move to play."""
        text, found = known.position, self._findings.recall(known)
        hurry = min(seconds, max(LEAST_HURRY, HURRY_SHARE * seconds))
        if text is None or (is_solved(found) and not self._may_hurry(found, hurry)):
            return found
        with self._scratch(progress) as scratch:
            scratch.warm(text)
            seconds = hurry if len(known.moves) == 1 else seconds
            for_guess = GUESS_SHARE * seconds * (known.visits < ENOUGH_VISITS)
            if not is_solved(found):
                end = monotonic() + seconds - for_guess
                found = self._learn(scratch, known, self._solve(scratch, text, end))
            if self._findings.needs_guess(found):
                self._guess(scratch, known, scratch.work(text, for_guess, None))
            elif self._may_hurry(found, hurry):
                self._hurry(scratch, known, text, hurry)
        return self._findings.recall(known)

    def _guess(self, scratch: _TimedScratchStore, known: Position, tried: Position) -> None:
        found = self._learn(scratch, known, tried)
        merits = {move.move: (move.visits, move.mean or 0) for move in tried.moves}
        guess = max((move.move for move in self._findings.hopeful(found)), key=merits.__getitem__)
        self._findings.amend(tried.position or "", guess=guess, guess_visits=tried.visits)

    def _may_hurry(self, found: Position, seconds: float) -> bool:
        if self._identity.loops and not self._rules.counts_plies:
            return False  # its own search has reasons for its moves that their lengths do not show
        untried = self._findings.of(found.position).hurried < seconds
        at_once = any(move.distance == 1 and move.low >= found.low > 0 for move in found.moves)
        return bool(found.value) and found.distance is None and untried and not at_once

    def _hurry(
        self, scratch: _TimedScratchStore, known: Position, text: str, seconds: float
    ) -> None:
        """Look for the quickest win, or for the slowest loss."""
        counts_plies = self._identity.max_value == 1
        if not counts_plies:  # then only a full solve gives distances, which an ending allows
            with closing(_TimedScratchStore(self._rules, self._lender)) as apart:
                apart.progress = scratch.progress
                if (whole := apart.work(text, seconds, EVERYTHING)).distance is not None:
                    self._learn(apart, known, whole)
                    return
        thought = scratch.work(text, seconds * counts_plies, DISTANCE)
        found = self._learn(scratch, known, thought)
        if found.distance is None and found.low > 0 and self._identity.loops:
            # A stored winning move may lead back to where the scratch store's proof has just come
            # from. So that proof is carried on, at each return, until it takes over.
            thought = scratch.work(text, seconds)
            self._findings.note(thought, preferred=True)
            if not is_solved(thought):
                return
        elif found.distance is None and found.high < 0 and counts_plies:
            self._resist(scratch, found, monotonic() + seconds)
        if not scratch.stopped:
            self._findings.amend(text, hurried=seconds)

    def _resist(self, scratch: _TimedScratchStore, lost: Position, end: float) -> None:
        """Take a move whose loss is too long to be measured, or else the longest."""
        lengths = {}
        for move in sorted(lost.moves, key=lambda move: move.move != lost.best_move):
            if not move.distance and self._loses_at_once(move):  # which needs no time to see
                lengths[move.move] = 2
                continue
            seconds = max((end - monotonic()) / 2, LEAST_SECONDS)
            length = move.distance or scratch.work(move.position or "", seconds, DISTANCE).distance
            lengths[move.move] = ENDLESS if length is None else length + (not move.distance)
            if length is None:
                break
        slowest = max(lengths, key=lengths.__getitem__)
        self._findings.note(replace(lost, best_move=slowest, best_by="proof"), preferred=True)

    def _loses_at_once(self, move: Move) -> bool:
        rules = self._rules
        state = rules.parse(move.position or "")[None]
        if move.same_player or rules.values(state)[0] != ONGOING:
            return False
        replies = rules.expand(state)
        return bool((rules.values(replies.states) == np.where(replies.same_player, 1, -1)).any())

    def line(
        self, start: Position, follow: Callable[[Move], Position], seconds: float, total: float,
        progress: ProgressCallback | None,
    ) -> Line:  # fmt: skip
        """The moves that are already proven best, and then those that are worked out."""
        last, loops = start, self._identity.loops

        def proven(known: Position) -> Position:
            nonlocal last
            last, found = known, self._findings.recall(known)
            # With loops, a mixture of the two stores' best moves may never end.
            stored = is_solved(known) and found.best_move == known.best_move
            sure = is_solved(found) and (stored or not loops or found.distance is not None)
            return found if sure else replace(found, best_move=None)

        first = stored_line(proven(start), lambda move: proven(follow(move)))
        if first.end != "unknown" or last.position is None:
            return first
        with self._scratch(progress) as scratch:
            scratch.warm(last.position)
            end = monotonic() + total

            def thought(known: Position) -> Position:
                found = self._findings.recall(known)
                if known.position is None or (is_solved(found) and not loops):
                    return found
                found = self._solve(scratch, known.position, min(end, monotonic() + seconds))
                return self._learn(scratch, known, found, preferred=loops)

            rest = stored_line(thought(last), lambda move: thought(follow(move)))
        return Line(start.position, first.moves + rest.moves, rest.end)

    def _solve(self, scratch: _TimedScratchStore, text: str, end: float) -> Position:
        found = scratch.known(text)
        if not is_solved(found) and self._identity.loops and self._identity.max_value == 1:
            # Its probes count plies anyway, and get far more of the time this way.
            found = scratch.work(text, DISTANCE_SHARE * (end - monotonic()), DISTANCE)
        return found if is_solved(found) else scratch.work(text, end - monotonic())

    def _lacks_distance(self, position: Position) -> bool:
        return self._identity.max_value == 1 and bool(position.value) and position.distance is None

    def _learn(
        self, scratch: _TimedScratchStore, known: Position, thought: Position, *,
        preferred: bool = False,
    ) -> Position:  # fmt: skip
        """A distance comes only with its whole line, so that best moves count down from it."""
        line = [thought]
        while line[-1].distance and line[-1].best_move is not None:
            child = _best(line[-1]).position or ""
            if (proof := self._findings.of(child).proof) and proof.has_distance:
                break
            line.append(scratch.known(child))
        if line[-1].distance is None:  # time ran out while it was being recorded
            line = [replace(thought, distance=None)]
        for position in line[:0:-1]:
            self._findings.note(position)
        self._findings.note(line[0], preferred=preferred)
        return self._findings.recall(known)


def _best(position: Position) -> Move:
    return next(move for move in position.moves if move.move == position.best_move)


def _open(position: Position) -> list[str]:
    """Where its open moves lead, once for those that mirror each other."""
    texts = {move.key: move.position for move in position.moves if not move.final}
    return [text for text in texts.values() if text is not None]
