"""Runs: files of sorted keys, of which a task reads the slices that lie in its range.

After a run's blocks comes its index, which has a row for each block and one for the end: the
offset, the count of keys before it, and its first key or else the run's last.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...values import Array, stack_rows, swapped, trimmed, widen
from ..blocks import as_text
from . import coding
from .scratch import DamagedError, File, Scratch, Writer

MOST_STEP, LEAST_STEP = 1024, 8
BLOCKS_AT_ONCE = 256
BATCH_ROWS = 1 << 17
"""So many keys, and their marks, stay in the processor's cache."""
SAMPLES_A_RANGE = 64
NO_MARKS = np.empty(0, np.int64)
LEAST_KEY = np.zeros(1, np.uint64)


class RunWriter(Writer):
    """All the keys that it is given must be as wide, and in order."""

    def __init__(self, scratch: Scratch) -> None:
        super().__init__(scratch)
        self.count = 0
        self._index: list[Array] = []

    def add(self, keys: Array, marks: Array = NO_MARKS) -> None:
        if not len(keys):
            return
        keys, marks = np.ascontiguousarray(keys), np.ascontiguousarray(marks, np.int64)
        self._last, self._marked = keys[-1].copy(), len(marks) > 0
        self._step = min(max(self._scratch.rows(keys.shape[1]) // 512, LEAST_STEP), MOST_STEP)
        # The first block is short by chance, so that the others' first keys are a fair sample.
        starts = np.arange(1 + self.name % self._step, len(keys), self._step)
        every = np.concatenate([[0], starts, [len(keys)]])
        for first in range(0, len(every) - 1, BLOCKS_AT_ONCE):
            bounds = every[first : first + BLOCKS_AT_ONCE + 1]
            room = coding.most_words(bounds[-1] - bounds[0], len(bounds), keys.shape[1] + 1)
            out, offsets = np.empty(room, np.uint64), np.empty(len(bounds) - 1, np.int64)
            size = coding.encode(
                keys, marks.view(np.uint64), bounds, self.name + self.size, out, out.view(np.uint8),
                offsets,
            )  # fmt: skip
            places = np.stack([self.size + offsets, self.count + bounds[:-1]], axis=1)
            self._index.append(np.hstack([places.view(np.uint64), keys[bounds[:-1]]]))
            self.put(out[:size])
        self.count += len(keys)

    def runs(self) -> list[File]:
        """The run, unless it is empty."""
        if not self.count:
            return []
        end = np.append(np.array([offset := self.size, self.count], np.uint64), self._last)
        self.put_array(np.vstack([*self._index, end]))
        facts = {"count": self.count, "words": len(self._last), "step": self._step, "index": offset}
        return [replace(self.file(), marked=self._marked, **facts)]  # type: ignore[arg-type]


def write(scratch: Scratch, keys: Array, marks: Array = NO_MARKS) -> list[File]:
    (writer := RunWriter(scratch)).add(trimmed(keys), marks)
    return writer.runs()


class Runs(NamedTuple):
    files: Sequence[File]
    numbers: Sequence[int] | None = None
    """For each, the number of its first key. Keys then have their numbers as marks."""
    weight: float = 1
    """How much a key counts towards the size of a range."""


class Slices(NamedTuple):
    files: list[File]
    spans: Array
    """For each, its offset, its size, its first number or else -1, and its count of keys."""
    low: Array = LEAST_KEY
    high: Array | None = None

    @property
    def rows(self) -> int:
        """At most."""
        return int(self.spans[:, 3].sum())

    @property
    def words(self) -> int:
        bounds = len(self.low), 0 if self.high is None else len(self.high)
        return max(*bounds, *(file.words for file in self.files))


def whole(runs: Runs) -> Slices:
    numbers = runs.numbers or [-1] * len(runs.files)
    spans = [(0, f.index, n, f.count) for f, n in zip(runs.files, numbers, strict=True)]
    return Slices(list(runs.files), np.array(spans, np.int64).reshape(-1, 4))


def read(scratch: Scratch, slices: Slices, *, marked: bool = True) -> Iterator[tuple[Array, Array]]:
    """Keys and marks, a few slices at a time."""
    most = min(scratch.rows(slices.words) // 4, BATCH_ROWS)
    batches = np.cumsum(slices.spans[:, 3]) // most
    ends = [*(np.flatnonzero(np.diff(batches)) + 1).tolist(), len(batches)]
    for first, end in zip([0, *ends], ends, strict=False):
        scratch.check()
        some = slices._replace(files=slices.files[first:end], spans=slices.spans[first:end])
        yield gather(scratch, some, marked=marked, words=slices.words)


def gather(
    scratch: Scratch, slices: Slices, *, marked: bool = True, words: int = 0
) -> tuple[Array, Array]:
    """All the keys and marks, slice after slice."""
    data, at, facts = np.empty(slices.spans[:, 1].sum() + 1, np.uint64), 0, []
    pairs = zip(slices.files, slices.spans.tolist(), strict=True)
    for file, some in groupby(pairs, lambda pair: pair[0]):
        with scratch.opened(file) as reader:
            for _, (offset, size, number, _) in some:
                reader.fill(data[at : (at := at + size)], offset)
                facts.append((size, file.name + offset, file.words, file.marked, number))
    words, rows = words or slices.words, slices.rows
    keys, marks = np.empty((rows, words), np.uint64), np.empty(rows * marked, np.int64)
    low = widen(slices.low[None], words)[0].copy()
    high = low[:0] if slices.high is None else widen(slices.high[None], words)[0].copy()
    count = coding.decode(
        data, data.view(np.uint8), np.array(facts, np.int64).reshape(-1, 5), low, high, keys,
        marks.view(np.uint64),
    )  # fmt: skip
    if count < 0:
        raise DamagedError(slices.files[~count].name)
    return keys[:count], marks[:count]


def span(scratch: Scratch, run: File, start: int, count: int) -> tuple[Array, Array]:
    """So many keys from a place on, with their marks if they have any."""
    slices, before = whole(Runs([run])), 0
    if count < run.count:
        places = _Index(scratch, run).places
        first = np.searchsorted(places[:, 1], [start], "right") - 1
        spans = _spans(places, first, np.searchsorted(places[:, 1], [start + count]))
        slices, before = Slices([run], spans), int(places[first[0], 1])
    keys, marks = gather(scratch, slices, marked=run.marked)
    return keys[start - before :][:count], marks[start - before :][:count]


def near(scratch: Scratch, slices: Slices, keys: Array, words: int | None) -> Slices:
    """Only the blocks that may have one of some sorted keys, if those are few."""
    if not slices.files or slices.rows < (4 * len(keys) + 64) * slices.files[0].step:
        return slices
    wanted, files, spans = _text(keys, words), [], []
    for file in slices.files:
        heads = _text((index := _Index(scratch, file)).heads, words)
        touched = np.searchsorted(wanted, heads[1:], "right") > np.searchsorted(wanted, heads[:-1])
        changes = np.flatnonzero(np.diff(touched, prepend=False, append=False))
        spans.append(_spans(index.places, changes[::2], changes[1::2]))
        files += [file] * len(spans[-1])
    return slices._replace(files=files, spans=np.concatenate(spans))


def cuts(scratch: Scratch, sources: Sequence[Runs], size: float, words: int | None) -> Array:
    """Keys that divide some runs into ranges of about a size. Only their first `words` count."""
    total = sum(runs.weight * file.count for runs in sources for file in runs.files)
    heads, weights = [none := np.empty((0, 1), np.uint64)], []
    for runs in sources if total > size else ():
        for file in runs.files:
            stride = max(1, int(size / (SAMPLES_A_RANGE * runs.weight * file.step)))
            first = 1 + (file.name >> 32) % stride
            heads.append(_Index(scratch, file).heads[first:-1:stride, :words].copy())
            weights.append(np.full(len(heads[-1]), runs.weight * file.step * stride))
    if not any(map(len, heads)):
        return none
    order = np.argsort(text := _text(sample := stack_rows(heads)))
    sums, count = np.cumsum(np.concatenate(weights)[order]), int(-(-total // size))
    chosen = order[np.searchsorted(sums, np.linspace(0, sums[-1], count + 1)[1:-1])]
    return sample[chosen[np.unique(text[chosen], return_index=True)[1]]]


def beyond(keys: Array, low: Array) -> Array:
    later: Array = keys[_text(keys) > _text(low[None])]
    return later


def ranges(scratch: Scratch, sources: Sequence[Runs], lows: Array) -> Iterator[list[Slices]]:
    """From each of some keys up to the next, and from the last on: the slices of each source."""
    if len(lows) == 1 and not lows.any():
        yield [whole(runs) for runs in sources]
        return
    window = max(1, scratch.memory // (64 * (1 + sum(len(runs.files) for runs in sources))))
    for first in range(0, len(lows), window):
        count, bounds = min(window, len(lows) - first), _text(lows[first : first + window + 1])
        tables = [_table(scratch, runs, bounds, count) for runs in sources]
        for place in range(count):
            high = lows[first + place + 1] if first + place + 1 < len(lows) else None
            yield [
                Slices([runs.files[n] for n in some], table[place, some], lows[first + place], high)
                for runs, table in zip(sources, tables, strict=True)
                for some in [np.flatnonzero(table[place, :, 3]).tolist()]
            ]


def _table(scratch: Scratch, runs: Runs, bounds: Array, count: int) -> Array:
    """For each of so many ranges, the span of each run."""
    table = np.zeros((count, len(runs.files), 4), np.int64)
    for place, file in enumerate(runs.files):
        heads = _text((index := _Index(scratch, file)).heads)
        blocks = np.append(np.searchsorted(heads[:-1], bounds), len(heads) - 1)
        firsts = np.maximum(blocks[:count] - 1, 0)
        ends = np.where(bounds[:count] > heads[-1], firsts, blocks[1 : count + 1])
        table[:, place] = _spans(index.places, firsts, ends)
        if runs.numbers:
            table[:, place, 2] = runs.numbers[place] + index.places[firsts, 1]
    return table


class _Index:
    def __init__(self, scratch: Scratch, run: File) -> None:
        with scratch.opened(run) as reader:
            table = reader.array(run.index)[0]
        self.places, self.heads = table.view(np.int64)[:, :2], table[:, 2:]


def _spans(places: Array, firsts: Array, ends: Array) -> Array:
    sizes, counts = (places[ends] - places[firsts]).T
    return np.stack([places[firsts, 0], sizes, np.full(len(firsts), -1), counts], axis=1)


def _text(keys: Array, words: int | None = None) -> Array:
    return as_text(swapped(keys), words)
