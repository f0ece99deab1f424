"""Finding a proof's moves again, by probes of claims that are known to be true."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..errors import Error, GameError
from ..evidence import NO_KEY, UNCOUNTED, Evidence
from ..rules.checks.users import is_users
from ..rules.interface import Rules
from ..rules.prober import Probed, Question, Shortest
from ..values import ONGOING, Array
from .claims import borne_out, names
from .walk import Moves

GROWTH = 4

Probe: TypeAlias = Callable[[Array, Question, int | None], Probed]


class TooHardError(Exception):
    """Finding a proof again has taken more search than it was allowed."""


class Probes(NamedTuple):
    """How claims are probed."""

    rules: Rules
    probe: Probe
    damage: Callable[[str], Error]
    """Gives the error for a store that holds a false claim."""
    max_nodes: int | None = None
    """With a limit, a claim that a probe does not bear out is too hard, and not false."""

    def evidence(self, states: Array, claims: Array) -> Evidence:
        found = self.probe(states, _question(claims), self.max_nodes).evidence
        self.require(borne_out(claims, found.low, found.high), states, "a bound")
        return found

    def require(self, true: Array, states: Array, what: str) -> None:
        if not true.all():
            if self.max_nodes is not None:
                raise TooHardError
            raise self.contradiction(states[true.argmin()], f"a new probe refutes {what}")

    def choose(
        self, claims: Array, moves: Moves, below: Array, *, endings_first: bool = True
    ) -> Array:
        """A probe's move. If `endings_first`, one that ends the game well enough needs no probe."""
        holds, chosen = claims["holds"], np.full(len(claims), -1)
        rows = np.flatnonzero(holds[moves.rows])
        if endings_first:
            rows = _take_endings(moves, below, rows, chosen)
        if len(asked := np.flatnonzero(holds & (chosen < 0))):
            found = self.evidence(moves.parents[asked], claims[asked])
            places = np.searchsorted(asked, moves.rows[rows])
            below["within"][rows] = np.maximum(found.plies[places] - 1, UNCOUNTED)
            best = found.best_key[places]
            rows = rows[(best == moves.keys[rows]) | (best == NO_KEY)]
            # A key may be that of several moves, and not all of them may pass the turn alike.
            if len(rows := _take_alone(moves.rows, rows, chosen)):
                rows = _take_endings(moves, below, rows, chosen)
                self.take_first(moves.states, below, moves.rows, rows, chosen)
        if (lacking := holds & (chosen < 0)).any():
            state = moves.parents[lacking.argmax()]
            raise self.contradiction(state, "a probe's move is none of its node's")
        needed: Array = ~holds[moves.rows]
        needed[chosen[holds]] = True
        return needed

    def take_first(
        self, states: Array, claims: Array, parents: Array, rows: Array, chosen: Array,
        max_nodes: int = 1,
    ) -> None:  # fmt: skip
        """Of each parent's `rows`, choose the last left, or the first that a probe bears out."""
        while len(rows := _take_alone(parents, rows, chosen)):
            found, nodes, _ = self.probe(states[rows], _question(claims[rows]), max_nodes)
            good = rows[borne_out(claims[rows], found.low, found.high)][::-1]
            chosen[parents[good]] = good
            rows = rows[(chosen[parents[rows]] < 0) & (nodes >= max_nodes)]
            max_nodes *= GROWTH

    def contradiction(self, state: Array, what: str) -> Error:
        cure = "negastore verify --deep"
        if not is_users(self.rules):
            return self.damage(f"{what}. Run `{cure}`")
        return GameError(
            f"At position {self.rules.format(state)!r}, {what}. The game's methods must give the "
            "same answers every time, and positions that are equal or symmetric must play alike. "
            + "Its `bounds` must be true. " * self.rules.has_bounds
            + f"If that is so, run `{cure}`."
        )


def _question(claims: Array) -> Question:
    return Question.at_least(claims["threshold"], claims["within"])


def _take_alone(parents: Array, rows: Array, chosen: Array) -> Array:
    """Choose the rows that have no rival, and return the others."""
    alone = np.bincount(parents[rows], minlength=len(chosen))[parents[rows]] == 1
    chosen[parents[rows[alone]]] = rows[alone]
    rivals: Array = rows[~alone]
    return rivals


def _take_endings(moves: Moves, below: Array, rows: Array, chosen: Array) -> Array:
    """Choose the rows that end the game well enough, and return those that are left to probe."""
    values = moves.values(rows)
    ends = rows[(values != ONGOING) & borne_out(below[rows], values, values)]
    chosen[moves.rows[ends]] = ends
    left: Array = rows[(values == ONGOING) & (chosen[moves.rows[rows]] < 0)]
    return left


class ShortestWins:
    """Chooses the winner's quickest move, and gives every claim its exact plies.

    So a step's `slowest` moves are best play for both sides.
    """

    def __init__(self, probes: Probes) -> None:
        self._probes = probes
        self._known: dict[tuple[int, int], tuple[int, int]] = {}

    def learn(self, claims: Array, plies: Array, best: Array) -> None:
        """Take in exact plies, or 0, and the keys of the winner's moves."""
        found = zip(names(claims), zip(plies.tolist(), best.tolist(), strict=True), strict=True)
        self._known.update((name, win) for name, win in found if win[0])

    def recall(self, claims: Array) -> tuple[Array, Array]:
        found = [self._known.get(name, (0, NO_KEY)) for name in names(claims)]
        plies, best = np.array(found, np.uint64).reshape(-1, 2).T
        return plies.astype(np.int64), best

    def exact(self, states: Array, claims: Array) -> Array:
        """The same claims, with their exact plies."""
        claims = claims.copy()
        claims["within"] = plies = self._plies(states, claims)
        self._probes.require(plies > 0, states, "a distance")
        return claims

    def choose(self, claims: Array, moves: Moves, below: Array) -> Array:
        """For claims that are `exact`."""
        holds, best = claims["holds"][moves.rows], self.recall(claims)[1]
        rows = np.flatnonzero(~holds | (moves.keys == best[moves.rows]))
        values, needed = moves.values(rows), np.zeros(len(below), np.bool_)
        over, going = rows[values != ONGOING], rows[values == ONGOING]
        needed[rows] = borne_out(below[rows], values, values)
        below["within"][over] = 0
        below["within"][going] = self._plies(moves.states[going], below[going])
        # The winner's move is known by its child, to which another may lead with the other turn.
        needed[going] = below["within"][going] > 0
        true = np.bincount(moves.rows[needed], minlength=len(claims)) > 0
        true[moves.rows[~holds & ~needed]] = False
        self._probes.require(true, moves.parents, "a distance")
        return needed

    def _plies(self, states: Array, claims: Array) -> Array:
        """Exact, or 0 where the claim is false."""
        order, within = np.argsort(claims["within"]), claims["within"]
        loosest = dict(zip(names(claims[order]), order.tolist(), strict=True))
        if rows := [row for name, row in loosest.items() if name not in self._known]:
            question = Shortest.at_least(claims["threshold"][rows], within[rows])
            found = self._probes.probe(states[rows], question, self._probes.max_nodes).evidence
            self.learn(claims[rows], found.plies, found.best_key)
        plies = self.recall(claims)[0]
        return np.where((plies <= within) | (within == UNCOUNTED), plies, 0)
