"""A walk over one strategy, breadth first, so that moves can be chosen for many nodes together."""

import math
from collections.abc import Callable

import numpy as np

from ...rules.interface import Expansion
from ...values import ONGOING, Array, stack_rows
from ..claims import CLAIM
from ..walk import Agenda, Guide, Moves, Step
from .nodes import NONE, Nodes, tags_of
from .subject import Subject

MOVE_BYTES, STATE_COPIES = 250, 4
"""What a wave takes for each of its moves."""
MAX_WAVE_BYTES = 1 << 28
TREND, HORIZON = 4, 30
"""For the expected size, so many layers' growth is carried forward, to so many times the size."""

Expand = Callable[[Array], tuple[Expansion, Array]]
"""Gives the moves of some states, and their children's values."""


class Layers(Guide, Agenda):
    """Its numbers are keys. It has the states of only those claims that are still to be taken."""

    def __init__(self, subject: Subject, expand: Expand, memory: int, *, counting: bool) -> None:
        """If `counting`, a claim is met again whenever it comes with fewer plies."""
        self.nodes = Nodes()
        self._subject, self._expand, self._counting = subject, expand, counting
        self._wave_bytes = min(memory // 4, MAX_WAVE_BYTES)
        self._room, self._parent_bytes = memory - self._wave_bytes, 1.0
        self._claims = np.empty(0, CLAIM)
        self._states = self._taken = np.empty((0, 1), np.uint64)
        self._next: list[tuple[Array, Array]] = []
        self._sizes: list[int] = []

    def __len__(self) -> int:
        return len(self._claims) + sum(len(claims) for claims, _ in self._next)

    @property
    def fits(self) -> bool:
        """Whether it is within its memory. The next layer is there twice when its turn comes."""
        waiting = sum(claims.nbytes + states.nbytes for claims, states in self._next)
        layer = sum(self._sizes[-1:]) * (CLAIM.itemsize + self._states[:1].nbytes)
        return self.nodes.bytes + 2 * waiting + layer <= self._room

    def put(self, claims: Array, states: Array) -> None:
        nodes, old = self.nodes, self.nodes.count
        order = np.argsort(claims["within"], kind="stable")
        numbers = nodes.add(tags_of(claims["node"], claims["holds"])[order])
        numbers, firsts = np.unique(numbers, return_index=True)
        rows, fewest = order[firsts], nodes.records["within"]
        wanted = (numbers >= old) | self._counting & (claims["within"][rows] < fewest[numbers])
        fewest[numbers[wanted]] = claims["within"][rows := rows[wanted]]
        if len(rows):
            self._next.append((claims[rows], states[rows]))

    def take(self, count: int) -> Array:
        if len(self._claims) == 0:
            claims, states = zip(*self._next, strict=True)
            self._claims, self._states, self._next = np.concatenate(claims), stack_rows(states), []
            self._sizes.append(len(self._claims))
        taken, self._claims = self._claims[:count], self._claims[count:]
        latest = taken["within"] == self.nodes.records["within"][self._numbers(taken)]
        self._taken, self._states = self._states[:count][latest], self._states[count:]
        fresh: Array = taken[latest]
        return fresh

    def wave(self) -> int:
        return max(1, int(self._wave_bytes / self._parent_bytes))

    def moves(self, nodes: Array) -> Moves:
        legal, values = self._expand(self._taken)
        size = len(values) * MOVE_BYTES + STATE_COPIES * legal.states.nbytes
        self._parent_bytes = max(size / len(nodes), 0.9 * self._parent_bytes)
        return Moves(
            self._taken, np.repeat(np.arange(len(nodes)), legal.counts), legal.keys.view(np.int64),
            legal.keys, legal.states, legal.same_player, values.take,
        )  # fmt: skip

    def record(self, step: Step) -> None:
        """Keep the opponent's needed moves, and all of a prover who needs one, since it is known
        to the checker by its place among them. Nothing is needed of a child that is settled."""
        claims, moves = step.claims, step.moves
        needed, choosing = np.zeros(len(moves.rows), np.bool_), np.zeros(len(claims), np.bool_)
        needed[step.needed], choosing[moves.rows[step.needed]] = True, True
        choosing &= claims["holds"]
        rows = np.flatnonzero(needed | choosing[moves.rows])
        rows = rows[moves.values(rows) == ONGOING]
        ours = claims["holds"][moves.rows] == moves.same_player
        if len(rows):
            codes = self._subject.codes(moves.states[rows])
            rows = rows[_order(moves.rows[rows], codes, ours[rows])]
        parents, tags = moves.rows[rows], tags_of(moves.keys[rows], ours[rows])
        first = np.ones(len(rows), np.bool_)
        first[1:] = (tags[1:] != tags[:-1]) | (parents[1:] != parents[:-1])
        counts = np.bincount(parents[first], minlength=len(claims))
        places = np.cumsum(first) - 1 - (np.cumsum(counts) - counts)[parents]
        choices, chosen = np.full(len(claims), NONE), needed[rows] & choosing[parents]
        choices[parents[chosen]] = places[chosen]
        self.nodes.link(self._numbers(claims), counts, choices, tags[first])

    def _numbers(self, claims: Array) -> Array:
        return self.nodes.find(tags_of(claims["node"], claims["holds"]))

    @property
    def expected(self) -> int | None:
        """How many nodes there will be, if growth goes on slowing as it has. None if it has not.

        Growth is that over two layers, since the players' layers differ in kind.
        """
        sizes = list(map(math.log, self._sizes))
        if len(sizes) < TREND + 4:
            return None
        growths = [new - old for old, new in zip(sizes, sizes[2:], strict=False)]
        slowing = (sum(growths[-TREND - 2 : -TREND]) - sum(growths[-2:])) / (2 * TREND)
        if slowing < 0.01:
            return None
        growth, total = (sum(growths[-2:]) - slowing) / 2, float(sum(self._sizes))
        while 0 < sizes[-1] < 60:
            growth -= slowing
            sizes.append(sizes[-2] + growth)
            total += math.exp(sizes[-1])
        credible = sizes[-1] <= 0 and total <= HORIZON * self.nodes.count
        return max(int(total), self.nodes.count) if credible else None


def _order(parents: Array, codes: Array, ours: Array) -> Array:
    """By parent, and then as the checker sorts its keys."""
    parts = parents.astype(">u4")[:, None], codes.astype("<u8", copy=False), ours[:, None]
    texts = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    return np.argsort(texts.view(f"S{texts.shape[1]}").ravel(), kind="stable")
