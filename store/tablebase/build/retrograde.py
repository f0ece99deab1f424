"""Solving a tier that has moves inside it, backwards from its exits. Each move is followed twice
at most, and the moves stream from disk until enough of them are spent for the rest to fit.

A position has two *sides*: what its mover can force while ending the game, which is `low`, and what
the opponent can, which is `-high`. The mover's side is the best of its moves, so it is settled by
the first that is heard from. The opponent's is the worst, and waits for all.

The greatest amounts are settled first, each in *rounds*: round d settles the sides that get that
amount in d plies. So the first move to be heard from is the winner's quickest, the last is the
loser's slowest, and the round is the distance. A side that is never settled can force nothing.

A side's *label* is minus the number of moves that it waits for, or else the number of its round.
An exit is a position without moves, whose sides are settled when their rounds come.
"""

import threading
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from ...errors import StoppedError
from ...native.atomics import load, prefetch, replace
from ...native.bits import ONE, ZERO, lowest_bit_index
from ...native.jit import inline, lean_kernel
from ...native.pointers import address_of
from ...rules.interface import Rules
from ...values import ONGOING, Array
from ..outcomes import outcomes
from . import runs, sorting
from .expanding import Moves
from .runner import CrampedError, Runner
from .runs import Slices
from .scratch import File, Scratch, narrowed
from .state import Parents, State

MOVER, OPPONENT = 0, 1
"""A side's number is twice its position's, plus one of these."""
PARENT_BITS = 24
PAGE_BITS = 6
"""A round looks only at the pages of positions in which the last has settled something. A word
has a bit for each side in half a page."""
AHEAD, TOLD = 24, 4096
MOST_SHORT_LABEL = 2**15 - 1
LABELS_SHARE = 0.8
WAVE_SECONDS = 0.2
SHARED_PAGES = 512
SAVING_SHARE = 0.1
"""Of the time, at most."""
SPENT_SHARE = 0.25
"""Moves are sifted once this share of the sides that were open has been settled."""


def link(
    scratch: Scratch, first: int, moves: Moves, answers: Array, size: int, ends: Array
) -> tuple[list[File], File]:
    """A piece's edges, by child; and how many each of its positions has.

    An edge's key is its child, its parent's place in the piece, and 1 if the turn passes.
    """
    leaving = np.flatnonzero(moves.ends != ONGOING)
    keys = np.empty(len(moves.edges) + len(leaving), np.int64)
    _edge_keys(moves.counts, moves.edges, answers, keys)
    exits = size + np.searchsorted(ends, moves.ends[leaving])
    keys[len(moves.edges) :] = exits << PARENT_BITS | 2 * leaving
    keys.sort()
    edges = runs.write(scratch, keys.view(np.uint64)[:, None], np.full(len(keys), 2 * first))
    return edges, scratch.save(narrowed(moves.counts + (moves.ends != ONGOING)))


@lean_kernel
def _edge_keys(counts: Array, edges: Array, answers: Array, keys: Array) -> None:
    move = np.uint64(0)
    for row in range(len(counts)):
        for _ in range(counts[row]):
            keys[move] = answers[np.uint32(edges[move] >> 1)] << PARENT_BITS | 2 * row
            keys[move] |= edges[move] & 1
            move += ONE


def reverse(
    rules: Rules, scratch: Scratch, edges: Slices, size: int
) -> tuple[list[Parents], list[int]]:
    """A file with a range's children, where the parents of each start, and those; and its exits."""
    keys, firsts = runs.gather(scratch, edges)
    if not len(keys):
        return [], []
    kind, numbers = np.uint32 if size < 2**30 else np.int64, keys.view(np.int64).ravel()
    least, most = int(numbers.min()) >> PARENT_BITS, int(numbers.max()) >> PARENT_BITS
    places, parents = np.zeros(most - least + 1, np.uint32), np.empty(len(keys), kind)
    children, starts = np.empty((2, min(len(places), len(keys)) + 1), kind)
    count = _by_child(numbers, firsts, least, places, children, starts, parents)
    file = scratch.save(children := children[:count], starts[: count + 1], parents)
    return [Parents(least, most, file)], children[np.searchsorted(children, size) :].tolist()


@lean_kernel
def _by_child(
    keys: Array, firsts: Array, least: int, places: Array, children: Array, starts: Array,
    parents: Array,
) -> int:  # fmt: skip
    """A counting sort. Returns how many children there are."""
    for key in keys:
        places[np.uint64((key >> PARENT_BITS) - least)] += 1
    count = total = 0
    for at in range(len(places)):
        children[count], starts[count], edges = least + at, total, places[at]
        places[at], total, count = total, total + edges, count + (edges > 0)
    starts[count] = total
    for edge in range(len(keys)):
        soon = np.uint64((keys[min(edge + AHEAD, len(keys) - 1)] >> PARENT_BITS) - least)
        prefetch(address_of(parents, places[soon]))
        child = np.uint64((keys[edge] >> PARENT_BITS) - least)
        parents[places[child]] = firsts[edge] + (keys[edge] & (1 << PARENT_BITS) - 1)
        places[child] += 1
    return count


class Solution(NamedTuple):
    labels: Array
    rounds: Array
    """The amount and the plies of each. Round 0 stands for a side that is never settled."""

    def outcomes(self, first: int, count: int) -> tuple[Array, Array]:
        """For some positions: places in a palette, and that."""
        labels = np.maximum(self.labels[2 * first : 2 * (first + count)], 0).astype(np.int32)
        pairs, places = sorting.coded(labels.view(np.uint64)[:, None])
        mover, opponent = self.rounds[pairs.view(np.int32).T]
        low, high = mover[:, 0], -opponent[:, 0]
        return places, outcomes(low, high, np.where(low > 0, mover[:, 1], opponent[:, 1]))


def check_memory(runner: Runner, size: int, label_bytes: int = 2) -> int:
    """Returns the bytes that are left."""
    needed = size * (2 * label_bytes + 10 / 2**PAGE_BITS)
    if needed > LABELS_SHARE * runner.memory:
        cure = "Smaller tiers need less" if runner.rules.tiers else "A method `tier` would help"
        raise CrampedError(
            f"A tier of {size:,} positions has moves inside it, and to be solved it needs {{}}. "
            f"{cure}, if the game has moves that cannot be undone.",
            needed / LABELS_SHARE,
        )
    return int(LABELS_SHARE * runner.memory - needed)


@contextmanager
def solved(
    state: State, runner: Runner, size: int, exits: Array, note: Callable[[str], None]
) -> Iterator[Solution]:
    """A run that stops, here or while it uses the solution, keeps the labels."""
    solver = _Solver(state, runner, size, exits)
    try:
        try:
            solver.settle(note)
        finally:
            solver.moves.close()
        yield Solution(solver.labels, np.array(solver.rounds, np.int32))
    except StoppedError:
        solver.save()
        raise


class _Moves:
    """The parts that `reverse` wrote. As their moves are spent, they shrink and move to memory."""

    def __init__(self, scratch: Scratch, parents: list[Parents], room: int, sides: int) -> None:
        self._scratch, self._room, self._lock = scratch, room, threading.Lock()
        self._parts: list[File | list[Array]] = [part.file for part in parents]
        self._own: set[int] = set()
        self._sizes = [8 * part.file.size for part in parents]
        self._all_fit = sum(self._sizes) <= room
        self._open_when_sifted = [sides] * len(parents)

    def use(
        self, place: int, open_sides: int, work: Callable[..., int], sift: Callable[..., Any]
    ) -> int:
        part = self._parts[place]
        arrays = self._scratch.load(part) if isinstance(part, File) else part
        result, sifted = work(*arrays), False
        if not self._all_fit and open_sides < (1 - SPENT_SHARE) * self._open_when_sifted[place]:
            children, edges = sift(*arrays)
            ends = children, children + 1, edges
            arrays = [array[:end].copy() for array, end in zip(arrays, ends, strict=True)]
            self._open_when_sifted[place], sifted = open_sides, True
        with self._lock:
            self._room += 0 if isinstance(part, File) else self._sizes[place]
            self._sizes[place] = sum(array.nbytes for array in arrays)
            if fits := self._sizes[place] <= self._room:
                self._room -= self._sizes[place]
        if fits or sifted:
            self._parts[place] = new = arrays if fits else self._scratch.save(*arrays)
            self._own |= {new.name} if isinstance(new, File) else set()
            if isinstance(part, File) and part.name in self._own:
                self._scratch.delete([part.name])
        return result

    def close(self) -> None:
        self._scratch.delete(self._own)
        self._parts = []


class _Solver:
    def __init__(self, state: State, runner: Runner, size: int, exits: Array) -> None:
        self._state, self._runner, self._size = state, runner, size
        self._extreme, stage = runner.rules.identity.extreme, state.stage
        self._exits: dict[tuple[int, int], list[int]] = defaultdict(list)
        """By minus the amount and by the plies, the sides that are settled from outside."""
        for number in set(stage.exits):
            low, high, distance, _ = exits[number - size].item()
            for amount, side in ((low, MOVER), (-high, OPPONENT)):
                if amount > -self._extreme:
                    self._exits[-amount, distance if amount > 0 else 0].append(2 * number + side)
        self._order = sorted(self._exits)
        self._spans = np.array([(part.first, part.last) for part in stage.parents]) >> PAGE_BITS
        check_memory(runner, size)
        self._resume() if stage.labels else self._start(max(stage.exits, default=size) + 1)
        self._make_moves()
        self._saved_at, self._saving, self._unsaved = monotonic(), 0.0, False

    def _start(self, count: int) -> None:
        self.labels: Array = np.full(2 * count, -1, np.int16)
        self.rounds = [(-self._extreme, 0)]
        self._news = np.zeros((count >> PAGE_BITS) + 1, np.uint8)
        self._pages, self._part, self._open = np.empty(0, np.int64), 0, 2 * self._size
        for piece, file in zip(self._state.stage.pieces, self._state.stage.waits, strict=True):
            self._runner.pacer.tick()
            [waits] = self._runner.scratch.load(file)
            if waits.max() > MOST_SHORT_LABEL:
                self._widen()
            self.labels[2 * piece.first + OPPONENT :: 2][: piece.count] = -waits.astype(np.int32)

    def _resume(self) -> None:
        saved = self._runner.scratch.load(*self._state.stage.labels)
        self.labels, self._news, self._pages, rounds, counts = saved
        self.rounds, (self._part, self._open) = [*map(tuple, rounds.tolist())], counts.tolist()

    def _make_moves(self) -> None:
        runner, parents = self._runner, self._state.stage.parents
        room = check_memory(runner, self._size, self.labels.itemsize)
        room -= runner.threads.width * 16 * max(part.file.size for part in parents)
        self.moves = _Moves(runner.scratch, parents, room, 2 * self._size)

    def _widen(self) -> None:
        if self.labels.dtype == np.int16:
            check_memory(self._runner, self._size, 2 + 4)
            self.labels = self.labels.astype(np.int32)

    def save(self) -> None:
        if self._unsaved:
            began, stage = monotonic(), self._state.stage
            counts = np.array(self.rounds), np.array([self._part, self._open])
            file = self._runner.scratch.save(self.labels, self._news, self._pages, *counts)
            self._state.drop(stage.labels)
            stage.labels.append(file)
            self._saved_at, self._saving, self._unsaved = monotonic(), monotonic() - began, False

    def settle(self, note: Callable[[str], None]) -> None:
        pacer = self._runner.pacer
        while len(self._pages) or self._begin_round():
            firsts = np.searchsorted(self._pages, self._spans[:, 0])
            ends = np.searchsorted(self._pages, self._spans[:, 1], "right")
            parts = np.flatnonzero(ends > firsts).tolist()
            todo = deque(
                (at, self._pages[firsts[at] : ends[at]]) for at in parts if at >= self._part
            )
            while todo:
                amount, plies = self.rounds[-1]
                note(f"value {amount} in {plies} plies" if amount > 0 else f"value {amount}")
                if pacer.due and SAVING_SHARE * (monotonic() - self._saved_at) >= self._saving:
                    self.save()
                pacer.allow()
                pacer.did(1 + self._wave(todo))
            self._pages, self._part = self._pages[:0], 0

    def _begin_round(self) -> bool:
        """The sides that the last has settled have its number already."""
        amount, plies = self.rounds[-1]
        later = bisect_right(self._order, (-amount, plies)) if len(self.rounds) > 1 else 0
        if self._news.any():
            name = -amount, plies + 1
        elif later < len(self._order):
            name = self._order[later]
        else:
            return False
        if len(self.rounds) >= MOST_SHORT_LABEL and self.labels.dtype == np.int16:
            self.moves.close()
            self._widen()
            self._make_moves()
        sides = np.array(self._exits.get(name, ()), np.int64)
        self.labels[sides], self._news[sides >> PAGE_BITS + 1] = len(self.rounds), 1
        self.rounds.append((-name[0], name[1]))
        self._pages, self._news[:] = np.flatnonzero(self._news), 0
        return True

    def _wave(self, todo: deque[tuple[int, Array]]) -> int:
        """Pass this round's news on through some parts, and count the sides that this settles."""
        label, until, counts = len(self.rounds) - 1, monotonic() + WAVE_SECONDS, list[int]()
        # The labels up to this one are of wins, which leave the other side nothing to force.
        decisive = bisect_right(self.rounds, -self._extreme, 1, key=lambda one: -one[0]) - 1
        decisive += (winning := self.rounds[-1][0] == self._extreme)
        sift = partial(_sift, self.labels, label, decisive)

        def work() -> None:
            told = np.empty(TOLD, np.int64)
            while not counts or monotonic() < until:
                try:
                    place, pages = todo.popleft()
                except IndexError:
                    return
                tell = partial(_pass_on, self.labels, label, winning, pages, self._news, told)
                counts.append(self.moves.use(place, self._open, tell, sift))

        if len(todo) > 1 and len(self._pages) >= SHARED_PAGES:
            self._runner.together(work)
        else:
            work()
        self._part, self._unsaved = todo[0][0] if todo else len(self._spans), True
        self._open -= sum(counts) * (1 + winning)
        return sum(counts)


@inline
def _tell(labels: Array, label: int, winning: bool, news: Array, sides: Array, count: int) -> int:
    """Let each side hear from one move, and count those that this settles.

    Most need not hear it, and to pick out the others first takes no branch.
    """
    settled, waits, side_at, label_at = 0, 0, address_of(sides, 0), address_of(labels, 0)
    for row in range(count):
        prefetch(address_of(labels, side_at[min(row + AHEAD, count - 1)]))
        side = side_at[waits] = side_at[row]
        waits += label_at[side] & label_at[side ^ winning] < 0
    for row in range(waits):
        side = side_at[row]
        while True:
            waiting = load(label_at, side)
            heard = label if waiting == -1 else waiting + 1
            if waiting >= 0 or replace(address_of(labels, side), waiting, heard):
                break
        settled += waiting == -1
        if waiting == -1:
            news[np.uint64(side >> PAGE_BITS + 1)] = 1
    return settled


@inline
def _first_from(children: Array, at: int, child: int) -> int:
    """The first place from `at` on that has at least this child. Most numbers are there."""
    if at == len(children) or np.int64(children[at]) >= child:
        return at
    end = min(at + child - int(np.int64(children[at])), len(children))
    at = end if np.int64(children[end - 1]) < child else at
    while at < end:
        middle = at + end >> 1
        at, end = (middle + 1, end) if np.int64(children[middle]) < child else (at, middle)
    return at


@lean_kernel
def _pass_on(
    labels: Array, label: int, winning: bool, pages: Array, news: Array, told: Array,
    children: Array, starts: Array, parents: Array,
) -> int:  # fmt: skip
    """Where the turn passes, the mover's side of a child is the opponent's of its parent.

    While rounds are `winning`, a side that is settled leaves the other nothing to force.
    """
    settled = count = at = 0
    for half in range(2 * len(pages)):
        first, fresh = pages[half >> 1] << PAGE_BITS + 1 | (half & 1) << PAGE_BITS, ZERO
        for side in range(min(64, len(labels) - first)):
            fresh |= np.uint64(address_of(labels, first)[side] == label) << np.uint64(side)
        while fresh:
            side, fresh = first + lowest_bit_index(fresh), fresh & fresh - ONE
            at = _first_from(children, at, side >> 1)
            if at < len(children) and np.int64(children[at]) == side >> 1:
                for edge in range(np.int64(starts[at]), np.int64(starts[at + 1])):
                    told[np.uint64(count)] = np.int64(parents[np.uint64(edge)]) ^ side & 1
                    count += 1
                    if count == len(told):
                        settled += _tell(labels, label + 1, winning, news, told, count)
                        count = 0
    return settled + _tell(labels, label + 1, winning, news, told, count)


@inline
def _is_closed(labels: Array, position: Any, decisive: int, latest: int) -> bool:
    """Whether it can change no more, since no later than a round. Others may be settling it."""
    mover, opponent = labels[np.uint64(2 * position)], labels[np.uint64(2 * position + 1)]
    last = max(mover, opponent)
    return bool((last >= 0) & (last <= latest) & ((min(mover, opponent) >= 0) | (last <= decisive)))


@lean_kernel
def _sift(
    labels: Array, label: int, decisive: int, children: Array, starts: Array, parents: Array
) -> tuple[int, int]:
    """Move to the front the children and the edges that may still matter, and count them."""
    kept = total = 0
    for at in range(len(children)):
        child, first = np.int64(children[at]), total
        if not _is_closed(labels, child, decisive, label):
            for edge in range(np.int64(starts[at]), np.int64(starts[at + 1])):
                soon = np.int64(parents[min(edge + 4 * AHEAD, len(parents) - 1)])
                prefetch(address_of(labels, soon))
                parents[total] = parents[edge]
                total += not _is_closed(labels, np.int64(parents[edge]) >> 1, decisive, label + 1)
        children[kept], starts[kept] = child, first
        kept += total > first
    starts[kept] = total
    return kept, total
