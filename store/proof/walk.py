"""The walk: from claims, through the moves that they rest on, to the claims below them.

A claim that holds rests on one move, and any other on every move. A `Guide` has the moves,
and a function of the type `Choose` says which of them are needed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from ..values import ONGOING, Array, Keys
from .claims import handed_down, names


class Moves(NamedTuple):
    """`parents` has the states of some positions. The rest has a row for each of their moves."""

    parents: Array
    rows: Array
    """The row in `parents` of the position that it is made in. They never fall."""
    nodes: Array
    keys: Keys
    states: Array
    same_player: Array
    values: Callable[[Array], Array]
    """Of the children at some rows, or `ONGOING`. In Python they cost as much as the moves."""


class Guide(ABC):
    """Positions under numbers of its own choosing, and their moves."""

    @abstractmethod
    def wave(self) -> int:
        """How many positions the next step may take. It may raise, to end the walk."""

    @abstractmethod
    def moves(self, nodes: Array) -> Moves: ...

    def keep(self, moves: Moves, rows: Array) -> None:  # noqa: B027
        """The children at these rows will be asked about."""


class Step(NamedTuple):
    claims: Array
    moves: Moves
    needed: Array
    """The rows of the moves that the claims rest on."""
    below: Array
    """For each of those, the claim on its child."""

    @property
    def slowest(self) -> Array:
        """For each claim, the row of its first needed move of those that take the most plies."""
        rows = self.moves.rows[self.needed]
        order = np.lexsort((-self.below["within"], rows))
        found: Array = self.needed[order[np.searchsorted(rows, np.arange(len(self.claims)))]]
        return found


Choose: TypeAlias = Callable[[Array, Moves, Array], Array]
"""Given claims, their moves, and a claim for each move's child: whether each move is needed.

It may lower the plies of the children's claims, in place.
"""


class Agenda(ABC):
    """The claims that a walk has yet to take.

    A claim is met once, and again only with fewer plies, so that plies always count down along the
    moves that were chosen last.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def put(self, claims: Array, states: Array) -> None: ...

    @abstractmethod
    def take(self, count: int) -> Array:
        """At most so many, and perhaps none."""


class _DepthFirst(Agenda):
    def __init__(self, claims: Array) -> None:
        self._todo, self._fewest = claims, dict[tuple[int, int], int]()

    def __len__(self) -> int:
        return len(self._todo)

    def put(self, claims: Array, states: Array) -> None:
        self._todo = np.concatenate([self._todo, claims])

    def take(self, count: int) -> Array:
        claims, self._todo = self._todo[-count:], self._todo[:-count]
        claims, kept = claims[np.argsort(claims["within"], kind="stable")], []
        within = claims["within"].tolist()
        for row, (name, plies) in enumerate(zip(names(claims), within, strict=True)):
            if plies < self._fewest.get(name, plies + 1):
                self._fewest[name] = plies
                kept.append(row)
        return claims[kept]


def walk(
    start: Array | Agenda, guide: Guide, choose: Choose,
    follow: Callable[[Array], Array] = lambda c: c,
) -> Iterator[Step]:  # fmt: skip
    """A wave at a time, and depth first if it starts from claims. Those on terminal children end
    there. `follow` is given each wave's claims, and keeps some of them."""
    agenda = start if isinstance(start, Agenda) else _DepthFirst(start)
    while len(agenda):
        claims = agenda.take(guide.wave())
        if len(claims) and len(claims := follow(claims)):
            moves = guide.moves(claims["node"])
            below = handed_down(claims[moves.rows], moves.nodes, moves.same_player)
            needed = np.flatnonzero(choose(claims, moves, below))
            going = needed[moves.values(needed) == ONGOING]
            guide.keep(moves, going)
            agenda.put(below[going], moves.states[going])
            yield Step(claims, moves, needed, below[needed])
