"""Making the moves of a tier's positions, and sorting their children into runs."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...errors import StoppedError
from ...rules.interface import Rules
from ...values import ONGOING, Array, distinct, groups, stack_rows
from . import runs, sorting
from .children import Children, Purpose, children, pruned
from .runner import Runner
from .scratch import MOST_ROWS, File, Scratch, narrowed
from .state import Layer, Piece, Tier
from .tasks import Call, Place

FIRST_ROWS, GROWTH = 4, 8
TASK_SECONDS, CHUNK_SECONDS, SMALL_SECONDS = 1.0, 0.1, 0.002
"""A task where the files are, one elsewhere, and one that is not worth handing over."""
SHARED_SECONDS = 0.02
"""Work of less than this is not divided among workers."""


class Moves(NamedTuple):
    """Those of a piece."""

    counts: Array
    ends: Array
    edges: Array
    """uint32: twice a child's place in the piece's runs, plus 1 if the turn passes."""

    def save(self, scratch: Scratch, extreme: int) -> File:
        ends = np.maximum(self.ends, -128).astype(np.int8) if extreme < 128 else self.ends
        return scratch.save(narrowed(self.counts), ends, self.edges)

    @classmethod
    def load(cls, scratch: Scratch, piece: Piece) -> "Moves":
        assert piece.moves is not None
        counts, ends, edges = scratch.load(piece.moves)
        if ends.dtype == np.int8:
            ends = np.where(ends == -128, np.int32(ONGOING), ends)
        return cls(counts.astype(np.int32), ends, edges)


def record(
    rules: Rules, scratch: Scratch, first: int, parts: list[Children], tier: int, purpose: Purpose
) -> Piece:
    """It empties `parts`."""
    counts, ends, same_player = (np.concatenate([part[at] for part in parts]) for at in range(3))
    keys, by_tier = stack_rows([part.keys for part in parts]), _by_tier(parts)
    parts.clear()
    tiers, words, extreme = list(by_tier), rules.identifying_words, rules.identity.extreme
    files: list[File] = []
    if purpose is Purpose.FIND and rules.compiled and tier not in tiers:
        for some in by_tier.values():
            files += runs.write(scratch, sorting.distinct(_taken(keys, some), words))
        return Piece(first, len(counts), tiers, files, sum(run.count for run in files), None, [])
    edges, total = np.empty(len(keys), np.uint32), 0
    for some in by_tier.values():
        different, places = sorting.numbered(_taken(keys, some), words)
        edges[some], total = places + np.uint32(total), total + len(different)
        files += runs.write(scratch, different)
    edges += edges + ~same_player
    if purpose is not Purpose.SOLVE:
        counts, ends, edges = pruned(extreme, counts, ends, edges)
    moves, values = Moves(counts, ends, edges).save(scratch, extreme), distinct(ends).tolist()
    return Piece(first, len(counts), tiers, files, total, moves, [*{*values} - {ONGOING}])


def _taken(keys: Array, some: Array | slice) -> Array:
    return keys if isinstance(some, slice) else keys.take(some, axis=0)


def _by_tier(parts: list[Children]) -> dict[int, Array | slice]:
    if not any(len(part.keys) for part in parts):
        return {}
    if isinstance(tier := parts[0].tiers, int):
        return {tier: slice(None)}
    tiers = np.concatenate([part.tiers for part in parts])
    return {int(tiers[0]): slice(None)} if (tiers == tiers[0]).all() else dict(groups(tiers))


def expand(
    rules: Rules, scratch: Scratch, layer: Layer, first: int, count: int, tier: int | None,
    purpose: Purpose,
) -> tuple[list[Piece], float, float]:  # fmt: skip
    """Gives several pieces if one would be too large; the seconds; and the memory for one."""
    began, keys = perf_counter(), runs.span(scratch, layer.run, first - layer.first, count)[0]
    pieces, parts, done, load, total = [], list[Children](), 0, 0.0, 0.0
    size = 1 + scratch.rows(keys.shape[1]) // 1024
    while done < count:
        scratch.check()
        parts.append(found := children(rules, scratch, keys[done:][:size], tier, purpose)[0])
        share, room = _share(scratch, found), scratch.rows(found.keys.shape[1])
        done, load, total = done + len(found.counts), load + share, total + share
        size = max(1, int(len(found.counts) / share * min(0.2, runs.BATCH_ROWS / room)))
        if done == count or load > 0.95:
            pieces.append(record(rules, scratch, first, parts, tier or 0, purpose))
            first, load = first + pieces[-1].count, 0
    return pieces, perf_counter() - began, total


def _share(scratch: Scratch, found: Children) -> float:
    """How much of a task's memory they take."""
    return (len(found.keys) + len(found.counts) / 2) / scratch.rows(found.keys.shape[1])


class Expander:
    """Its tasks grow or shrink to suit the game's speed and fan-out."""

    def __init__(self, runner: Runner, *, tiered: bool = True) -> None:
        self._runner, self._tiered = runner, tiered
        self._paces: dict[Purpose, tuple[int, float, float]] = {}
        """The most rows for a task, and the seconds and the share of its memory for each."""

    def pieces(
        self, tier: Tier, gaps: Iterable[tuple[int, int]], purpose: Purpose
    ) -> Iterator[Piece]:
        """In order, for the positions with the numbers in some ranges."""
        runner, number = self._runner, tier.number if self._tiered else None
        if not runner.expands_files:
            yield from self._gathered(tier, gaps, purpose)
            return
        calls = (
            Call(expand, (layer, first, count, number, purpose), count, small=small)
            for layer, first, count, small in self._spans(tier, gaps, purpose, Place.FILES)
        )
        for call, (pieces, seconds, share) in runner.each(calls):
            self._learn(purpose, call.rows, seconds, share)
            yield from pieces

    def _gathered(
        self, tier: Tier, gaps: Iterable[tuple[int, int]], purpose: Purpose
    ) -> Iterator[Piece]:
        """The workers get rows and give children, and this process does the rest."""
        runner, scratch = self._runner, self._runner.scratch
        number = tier.number if self._tiered else None
        calls = (
            Call(children, (keys, number, purpose), count, Place.RULES, small, (first, layer))
            for layer, first, count, small in self._spans(tier, gaps, purpose, Place.RULES)
            for keys in [runs.span(scratch, layer.run, first - layer.first, count)[0]]
        )
        parts, start, end, load = list[Children](), 0, 0, 0.0

        def recorded() -> Iterator[Piece]:
            if parts:
                yield record(runner.rules, scratch, start, parts, tier.number, purpose)

        try:
            for call, (found, seconds) in runner.each(calls):
                first, layer = call.tag
                if first != end or first == layer.first:
                    yield from recorded()
                start, load = (start, load) if parts else (first, 0)
                parts.append(found)
                end, load = first + call.rows, load + (share := _share(scratch, found))
                self._learn(purpose, call.rows, seconds, share)
                if load > 0.9 or runner.pacer.due:
                    yield from recorded()
        except StoppedError:
            yield from recorded()
            raise
        yield from recorded()

    def _learn(self, purpose: Purpose, rows: int, seconds: float, share: float) -> None:
        most = max(GROWTH * rows, self._paces.get(purpose, [0])[0])
        self._paces[purpose] = most, max(seconds, 1e-9) / rows, share / rows

    def _spans(
        self, tier: Tier, gaps: Iterable[tuple[int, int]], purpose: Purpose, place: Place
    ) -> Iterator[tuple[Layer, int, int, bool]]:
        """Each has its first number, its count, and whether it is small."""
        for first, end in gaps:
            whole = end - first
            while first < end:
                layer = tier.layer(first)
                left = min(end, layer.first + layer.run.count) - first
                size, seconds = self._size(purpose, place, whole)
                count = -(-left // -(-left // size))
                yield layer, first, count, count * seconds < SMALL_SECONDS
                first += count

    def _size(self, purpose: Purpose, place: Place, whole: int) -> tuple[int, float]:
        """The rows for a task, of so many in all, and the seconds that each is likely to take."""
        runner = self._runner
        most, seconds, share = self._paces.get(purpose, (FIRST_ROWS, 1e-9, 1e-9))
        width, chunks = runner.width(place), place is Place.RULES
        size = min(
            most, runner.pacer.most, MOST_ROWS, max(whole / (2 * width), SHARED_SECONDS / seconds),
            (CHUNK_SECONDS if chunks else TASK_SECONDS) / seconds,
            (1 / (2 * width + 1) if chunks else 0.85) / share,
        )  # fmt: skip
        return max(1, int(size)), seconds
