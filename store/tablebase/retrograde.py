"""Solving backwards from the ends of the game, which follows each edge at most twice.

A position has two *sides*: what its mover can force while ending the game, which is `low`, and what
the opponent can, which is `-high`. The mover's side is the best of its moves, so it is settled by
the first that is heard from. The opponent's is the worst, and waits for all.

The greatest amounts are settled first, each in *rounds*: round d settles the sides that get that
amount in d plies. So the first move to be heard from is the winner's quickest, the last is the
loser's slowest, and the round is the distance. A side that is never settled can force nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.atomics import add, prefetch, replace
from ..native.jit import lean_kernel
from ..native.pointers import address_of
from ..values import Array
from .links import Links
from .outcomes import outcomes
from .resources import Resources, percent

MOVER, OPPONENT = 0, 1
"""A side's number is twice its position's, plus one of these."""
AHEAD = 24
SIDES_A_TASK = 1 << 13


class Sizes(NamedTuple):
    positions: int
    edges: int
    exits: int

    @property
    def offset_type(self) -> type[np.integer]:
        return np.uint32 if self.edges < 2**32 else np.int64

    @property
    def bytes(self) -> int:
        """Two labels, an offset and a share of the largest round for each position."""
        each = 8 + np.dtype(self.offset_type).itemsize + 2
        return each * self.positions + 4 * self.edges + 8 * self.exits


class Solution(NamedTuple):
    labels: Array
    """For each position, a word of two int32s: for each side, a place in the arrays below."""
    amounts: Array
    plies: Array

    def outcomes(self, labels: Array) -> Array:
        mover, opponent = np.ascontiguousarray(labels).view(np.int32).reshape(-1, 2).T
        low, high = self.amounts[mover], -self.amounts[opponent]
        return outcomes(low, high, self.plies[np.where(low > 0, mover, opponent)])


def solve(
    read: Callable[[], Iterable[Links]], sizes: Sizes, extreme: int, resources: Resources
) -> Solution:
    """`read` goes through the links, and is called twice."""
    resources.need(sizes.bytes, f"To solve its {sizes.positions:,} positions, the tablebase needs")
    solver = _Solver(sizes, extreme, resources)
    solver.reverse(read)
    return solver.settle()


class _Solver:
    def __init__(self, sizes: Sizes, extreme: int, resources: Resources) -> None:
        self._sizes, self._extreme, self._resources = sizes, extreme, resources
        self._labels = np.full(2 * sizes.positions, -1, np.int32)
        """For each side, minus the number of moves that it waits for; or else its round."""
        self._offsets = np.zeros(sizes.positions + 1, sizes.offset_type)
        self._parents = np.empty(sizes.edges, np.uint32)
        """Each position's edges, from its offset on, with the parents' numbers for the child's."""
        self._exits: dict[int, dict[int, list[Array]]] = defaultdict(lambda: defaultdict(list))
        """By amount and round, the sides that hear of it by a way out."""

    def reverse(self, read: Callable[[], Iterable[Links]]) -> None:
        resources, done, whole = self._resources, 0, 2 * self._sizes.edges
        for links, exits in resources.each(self._count, read()):
            for amount, plies, sides in exits:
                self._exits[amount][plies].append(sides)
            resources.note("reversing moves", percent(done := done + len(links.edges), whole))
        np.cumsum(self._offsets, out=self._offsets)
        for count in resources.each(self._file, read()):
            resources.note("reversing moves", percent(done := done + count, whole))

    def _count(self, links: Links) -> tuple[Links, list[tuple[int, int, Array]]]:
        _count(links.edges, self._offsets)
        first, count = links.parents.tolist()
        waiting = self._labels[OPPONENT::2]
        waiting[first : first + count] = -links.counts.astype(np.int32)
        waiting[links.exits] -= 1
        return links, list(self._ways_out(links))

    def _ways_out(self, links: Links) -> Iterator[tuple[int, int, Array]]:
        order = np.argsort(links.codes, kind="stable")
        groups = np.split(
            2 * links.exits[order].view(np.uint32), np.cumsum(np.bincount(links.codes))
        )
        for (low, high, distance, _), sides in zip(links.palette.tolist(), groups, strict=False):
            for amount, side in ((low, MOVER), (-high, OPPONENT)):
                if amount > -self._extreme:
                    yield amount, distance if amount > 0 else 0, sides + np.uint32(side)

    def _file(self, links: Links) -> int:
        counts = links.counts.astype(np.int32)
        _file(int(links.parents[0]), counts, links.edges, self._offsets, self._parents)
        return len(links.edges)

    def settle(self) -> Solution:
        resources, rounds, done = self._resources, [(-self._extreme, 0)], 0
        for amount in sorted(self._exits, reverse=True):
            exits, plies = self._exits.pop(amount), 0
            settled: list[Array] = []
            while settled or exits:
                resources.tick()
                plies = plies + 1 if settled else min(exits)
                if amount > 0 or rounds[-1][0] != amount:  # only a win has a distance
                    rounds.append((amount, plies))
                label = len(rounds) - 1
                heard = [
                    sides[: _tell(sides, self._labels, label)] for sides in exits.pop(plies, ())
                ]
                pass_on, tasks = partial(self._pass_on, label), list(_tasks(settled))
                heard += (map if len(tasks) < 2 else resources.each)(pass_on, tasks)
                settled = [sides for sides in heard if len(sides)]
                done += sum(map(len, settled))
                resources.note("solving", f"{done:,} bounds found")
        np.maximum(self._labels, 0, out=self._labels)
        return Solution(self._labels.view(np.uint64), *np.array(rounds, np.int32).T)

    def _pass_on(self, label: int, sides: Array) -> Array:
        """Tell the parents of some sides, and return those that this settles."""
        spans = np.empty((len(sides), 2), np.int64)
        told = np.empty(_spans(sides, self._offsets, spans), np.uint32)
        _gather(sides, spans, self._parents, told)
        return told[: _tell(told, self._labels, label)].copy()


def _tasks(settled: list[Array]) -> Iterator[Array]:
    """The same sides, in arrays of about one size."""
    group: list[Array] = []
    size = 0
    for sides in settled:
        for first in range(0, len(sides), SIDES_A_TASK):
            group.append(sides[first : first + SIDES_A_TASK])
            if (size := size + len(group[-1])) >= SIDES_A_TASK:
                yield np.concatenate(group)
                group, size = [], 0
    if group:
        yield np.concatenate(group)


@lean_kernel
def _count(edges: Array, counts: Array) -> None:
    for edge in range(len(edges)):
        prefetch(address_of(counts, np.int64(edges[min(edge + AHEAD, len(edges) - 1)] >> 1)))
        add(address_of(counts, np.int64(edges[edge] >> 1)), 1)


@lean_kernel
def _file(first: int, counts: Array, edges: Array, offsets: Array, parents: Array) -> None:
    """Fill each child's list from its end, which leaves its offset at its start."""
    edge, last = 0, len(edges) - 1
    for row in range(len(counts)):
        for _ in range(counts[row]):
            prefetch(address_of(offsets, np.int64(edges[min(edge + 2 * AHEAD, last)] >> 1)))
            soon = np.int64(offsets[edges[min(edge + AHEAD, last)] >> 1])
            prefetch(address_of(parents, soon - 1))
            place = np.int64(add(address_of(offsets, np.int64(edges[edge] >> 1)), -1)) - 1
            parents[place] = 2 * (first + row) + (edges[edge] & 1)
            edge += 1


@lean_kernel
def _spans(sides: Array, offsets: Array, spans: Array) -> int:
    """Where the sides' parents are listed, and how many they are in all."""
    total = 0
    for row in range(len(sides)):
        position = sides[row] >> 1
        spans[row, 0], spans[row, 1] = offsets[position], offsets[position + 1]
        total += spans[row, 1] - spans[row, 0]
    return total


@lean_kernel
def _gather(sides: Array, spans: Array, parents: Array, told: Array) -> None:
    """Where the turn passes, the mover's side of a child is the opponent's of its parent."""
    total = 0
    for row in range(len(sides)):
        prefetch(address_of(parents, spans[min(row + AHEAD, len(sides) - 1), 0]))
        for place in range(spans[row, 0], spans[row, 1]):
            told[total] = parents[place] ^ (sides[row] & 1)
            total += 1


@lean_kernel
def _tell(sides: Array, labels: Array, label: int) -> int:
    """Let each side hear from one move. Count those that this settles, which go to the front."""
    settled = 0
    for row in range(len(sides)):
        prefetch(address_of(labels, np.int64(sides[min(row + AHEAD, len(sides) - 1)])))
        side = np.int64(sides[row])
        while True:
            waiting = labels[side]
            heard = label if waiting == -1 else waiting + 1
            if waiting >= 0 or replace(address_of(labels, side), waiting, heard):
                break
        sides[settled] = side
        settled += waiting == -1
    return settled
