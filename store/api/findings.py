"""What thinking has found, kept apart from the store and laid over its newest answers.

Findings only tighten. So an answer never loses what an earlier one showed, while its statistics are
always the store's own.
"""

import threading
from collections import OrderedDict
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from ..graph.bounds import clamped, result
from ..rules.identity import Identity
from .best_move import Proven, concluded, proven_in
from .results import Bound, Move, Position, stored_bounds

MOST_BYTES, BYTES_EACH = 32 << 20, 400
"""Those that were used longest ago are dropped."""

Known = TypeVar("Known", Position, Move)


class Finding(NamedTuple):
    """About one position, for its mover."""

    low: Bound
    high: Bound
    final: bool
    distance: int | None
    proof: Proven | None = None
    preferred: bool = False
    """Whether its move goes before a stored one that is proven as well."""
    guess: str | None = None
    guess_visits: int = 0
    hurried: float = 0
    """The most seconds that were spent in vain on its distance."""
    trusts: list[str] | None = None


def is_solved(position: Position) -> bool:
    return position.terminal or (position.final and position.best_by == "proof")


class Findings:
    """They go by a position's text, and so are in the asker's orientation."""

    def __init__(self, identity: Identity) -> None:
        self._identity, self._lock = identity, threading.RLock()
        self._found: OrderedDict[str, Finding] = OrderedDict()
        self._bytes = 0
        self._nothing = Finding(-float("inf"), float("inf"), False, None)

    def of(self, text: str | None) -> Finding:
        with self._lock:
            if text is None or text not in self._found:
                return self._nothing
            self._found.move_to_end(text)
            return self._found[text]

    def amend(self, text: str, **fields: Any) -> None:
        with self._lock:
            self._bytes += (BYTES_EACH + len(text)) * (text not in self._found)
            self._found[text] = self.of(text)._replace(**fields)
            while self._bytes > MOST_BYTES:
                self._bytes -= BYTES_EACH + len(self._found.popitem(last=False)[0])

    def note(self, thought: Position, *, preferred: bool = False) -> None:
        assert thought.position is not None
        with self._lock:
            for move in thought.moves:
                if move.position is not None:
                    low, high = (move.low, move.high) if move.same_player else _turned(move)
                    distance = None if move.distance is None else move.distance - 1
                    self._tighten(move.position, Finding(low, high, move.final, distance))
            own = Finding(thought.low, thought.high, thought.final, thought.distance)
            self._tighten(thought.position, own)
            if thought.trusts:
                for text in filter(None, (move.position for move in thought.moves)):
                    self.amend(text, trusts=thought.trusts)
                self.amend(thought.position, trusts=thought.trusts)
            for proof in proven_in(thought):
                old = self.of(thought.position).proof
                if old is None or proof[1:] > old[1:] or (preferred and proof[1:] == old[1:]):
                    self.amend(thought.position, proof=proof, preferred=preferred)

    def _tighten(self, text: str, new: Finding) -> None:
        if new.final or new.high - new.low < 2 * self._identity.extreme:
            self.amend(text, **_both(self.of(text), new))

    def recall(self, known: Position) -> Position:
        """A stored answer, with all that has been found."""
        if known.position is None or known.terminal:
            return known
        own = self.of(known.position)
        if own.proof is None or not own.proof.has_distance:  # the best move must go with it
            own = own._replace(distance=None)
        moves = [self._narrowed(move, self._seen_by_mover(move)) for move in known.moves]
        both = replace(self._narrowed(known, own), moves=moves, trusts=known.trusts or own.trusts)
        if both.final:
            both = replace(both, value=result(*stored_bounds(both.low, both.high)))
        proofs = proven_in(known)
        if own.proof is not None:
            proofs.insert(0 if own.preferred else len(proofs), own.proof)
        both = concluded(both, proofs, self._identity, binding=known.best_by != "uct")
        return _quickest(both) if is_solved(both) else self._guessed(both, own)

    def _seen_by_mover(self, move: Move) -> Finding:
        child = self.of(move.position)
        low, high = (child.low, child.high) if move.same_player else _turned(child)
        return Finding(
            low, high, child.final, None if child.distance is None else child.distance + 1
        )

    def _narrowed(self, known: Known, found: Finding) -> Known:
        both = replace(known, **_both(known, found))
        if both.mean is None:
            return both
        mean = clamped(both.mean, *stored_bounds(both.low, both.high), self._identity.extreme)
        return replace(both, mean=float(mean))

    def needs_guess(self, position: Position) -> bool:
        """A move that is proven to draw, or to hold on to endless play, beats any guess."""
        safe = position.low >= 0 or position.low <= -self._identity.extreme
        return not is_solved(position) and not (position.best_by == "proof" and safe)

    def hopeful(self, position: Position) -> list[Move]:
        """The moves that are not proven worse than another."""
        least = max(position.low, 1 - self._identity.extreme)
        return [move for move in position.moves if move.high >= least] or position.moves

    def _guessed(self, position: Position, own: Finding) -> Position:
        better = position.best_by != "uct" or position.visits < own.guess_visits
        stands = any(move.move == own.guess for move in self.hopeful(position))
        if better and stands and self.needs_guess(position):
            return replace(position, best_move=own.guess, best_by="uct")
        return position


def _turned(bounds: Move | Finding) -> tuple[Bound, Bound]:
    return -bounds.high, -bounds.low


def _both(old: Position | Move | Finding, new: Finding) -> dict[str, Any]:
    low, high = max(old.low, new.low), min(old.high, new.high)
    distance = new.distance if old.distance is None else old.distance
    final = old.final or new.final or low == high
    return {"low": low, "high": high, "final": final, "distance": distance}


def _quickest(position: Position) -> Position:
    """Until a win's own distance is known, the move with the least known one hurries most."""
    timed = [move for move in position.moves if move.distance and move.low >= position.low > 0]
    if position.distance is not None or not timed:
        return position
    return replace(position, best_move=min(timed, key=lambda move: move.distance or 0).move)
