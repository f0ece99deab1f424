"""The first phase: finding every position, breadth first, and storing its moves."""

from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..rules.children import ChildRows
from ..values import ONGOING, Array
from .feed import Feed
from .index import MOST_ROWS, Index
from .links import links, pruned
from .outcomes import OUTCOME, outcomes
from .resources import CrampedError, Resources
from .retrograde import Sizes
from .work import Kind, Work

STEP_SECONDS = 0.2
STEP_BYTES = 4 << 20
FIRST_CAPACITY = 1 << 12
GROWTH = 3


class _Chunk(NamedTuple):
    """Positions of one ply that are being expanded."""

    end: int
    known: Array | None
    """What earlier tablebases say of them, if there are any. Only the others are expanded."""


class _Step:
    """What is stored together: the links of some chunks, and the positions that they found."""

    def __init__(self, first: int, found: int) -> None:
        self.first, self.found, self.size = first, found, 0
        self.counts: list[Array] = []
        self.edges: list[Array] = []
        self.exits: list[Array] = []
        self.worth: list[Array] = []
        self.borrowed: list[Array] = []
        self.ply_ends: list[int] = []


class Expander:
    def __init__(
        self, work: Work, index: Index, feed: Feed, resources: Resources, extreme: int,
        earlier: Callable[[Array], Array] | None,
    ) -> None:  # fmt: skip
        """`earlier` gives the outcomes of rows in the tablebases that the store has already."""
        self._work, self._index, self._feed, self._resources = work, index, feed, resources
        self._extreme, self._earlier = extreme, earlier
        self._progress = work.progress
        self._under_way: deque[_Chunk] = deque()
        self._sent = work.progress.expanded

    def start(self, root: Array) -> None:
        """Take in the positions that have been found, or else the root's row."""
        progress, index = self._progress, self._index
        if progress.found == 0:
            index.add(root)
            self._work.add(Kind.POSITIONS, index.rows, np.ones(1, np.int64))
            progress.found, progress.words = 1, index.words
            self._work.save()
            return
        self._make_room(progress.found, progress.words)
        for rows, _ in self._work.read(Kind.POSITIONS):
            self._resources.tick()
            self._resources.note("loading", f"{index.count:,} of {progress.found:,} positions")
            index.add(rows)
        if index.count != progress.found:
            raise self._work.writer.damage("an unfinished tablebase has lost positions")

    def step(self, most: int) -> int:
        """Expand at most so many positions and store them, and say how many that was."""
        progress, deadline = self._progress, None
        step = _Step(progress.expanded, progress.found)
        last, size = step.first + most, min(STEP_BYTES, self._resources.buffers // 16)
        while progress.expanded < min(last, progress.found):
            self._send(last)
            self._take(step)
            deadline = deadline or perf_counter() + STEP_SECONDS  # the first may load kernels
            if step.size > size or perf_counter() > deadline:
                break
        self._store(step)
        return progress.expanded - step.first

    def _send(self, last: int) -> None:
        progress = self._progress
        while self._sent < min(last, progress.found) and (wanted := self._feed.wanted):
            ply_end = progress.ply_end if self._sent < progress.ply_end else progress.found
            end = min(self._sent + wanted, ply_end, last)
            rows = self._index.rows[self._sent : end].copy()
            known = self._earlier(rows) if self._earlier else None
            self._feed.put(rows if known is None else rows[known["held"] == 0])
            self._under_way.append(_Chunk(end, known))
            self._sent = end

    def _take(self, step: _Step) -> None:
        progress, index = self._progress, self._index
        (end, known), found = self._under_way.popleft(), self._feed.get()
        if known is not None:
            found = _with_gaps(found, known["held"] == 0)
        self._make_room(index.count + len(found.rows), index.words_with(found.rows))
        counts, edges, ends = pruned(found, index.add(found.rows), self._extreme)
        exits = np.flatnonzero(ends != ONGOING)
        worth, before = outcomes(ends[exits], ends[exits], 1), progress.expanded - step.first
        if known is not None and len(held := np.flatnonzero(known["held"])):
            exits, worth = np.concatenate([exits, held]), np.concatenate([worth, known[held]])
            step.borrowed.append(progress.expanded + held)
        step.counts.append(counts)
        step.edges.append(edges)
        step.exits.append(before + exits)
        step.worth.append(worth)
        step.size += edges.nbytes + counts.nbytes + (index.count - progress.found) * 8 * index.words
        progress.expanded, progress.found = end, index.count
        if end == progress.ply_end < progress.found:
            progress.ply, progress.ply_end = progress.ply + 1, progress.found
            step.ply_ends.append(progress.found)

    def _store(self, step: _Step) -> None:
        work, progress = self._work, self._progress
        counts, edges, exits = map(np.concatenate, (step.counts, step.edges, step.exits))
        worth = np.concatenate(step.worth, dtype=OUTCOME)
        work.add(Kind.LINKS, *links(step.first, counts, edges, exits, worth))
        work.add(Kind.POSITIONS, self._index.rows[step.found :], np.array(step.ply_ends, np.int64))
        if step.borrowed:
            work.add(Kind.BORROWED, np.concatenate(step.borrowed))
        progress.edges, progress.exits = progress.edges + len(edges), progress.exits + len(exits)
        progress.words = self._index.words
        if progress.expanded == progress.found:
            progress.phase = "solving"
        work.save()
        self._resources.note("expanding", f"ply {progress.ply}, {progress.found:,} positions found")

    def _make_room(self, needed: int, words: int) -> None:
        index, resources, progress = self._index, self._resources, self._progress
        if needed <= index.capacity and words <= index.words:
            return
        if needed > MOST_ROWS:
            raise Error(
                f"A tablebase holds at most {MOST_ROWS:,} positions, and this one has more. "
                "Build tablebases of later positions first: it will stop at theirs."
            )
        most = min(int(resources.room / Index.bytes_a_row(words)), MOST_ROWS)
        if needed > most:
            scale = 2 * needed / max(progress.expanded, 1)
            solving = Sizes(2 * needed, int(scale * progress.edges), int(scale * progress.exits))
            raise CrampedError(
                f"The tablebase has {progress.found:,} positions so far, and more are to come. "
                "For twice as many, it needs",
                max(2 * needed * Index.bytes_a_row(words), solving.bytes),
            )
        # The last growth comes early, while there is room for the old rows beside the new.
        capacity = max(GROWTH * needed, min(FIRST_CAPACITY, most // 2))
        index.reserve(capacity if 2 * capacity <= most else most, words, resources.tick)


def _with_gaps(found: ChildRows, expanded: Array) -> ChildRows:
    """With no moves for the parents that were left out."""
    counts, ends = np.zeros(len(expanded), np.int32), np.full(len(expanded), ONGOING, np.int32)
    counts[expanded], ends[expanded] = found.counts, found.ends
    return found._replace(counts=counts, ends=ends)
