"""The third phase: sorting the positions, a part at a time, and packing them into blocks."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..values import Array, stack_rows
from . import blocks
from .blocks import Block, Directory, as_text
from .resources import Resources, percent

PARTS = 256
"""At most. Each is sorted on one thread."""
PART_BYTES = 1 << 19
"""A part's rows take at least so many."""
SAMPLES_A_PART = 64


def part_size(positions: int, words: int) -> int:
    return max(positions // PARTS, PART_BYTES // (8 * words), 1)


class Sample:
    """Of rows in any order, to find where to cut them into parts of about one size."""

    def __init__(self, positions: int, words: int) -> None:
        self._size = part_size(positions, words)
        self._stride = max(self._size // SAMPLES_A_PART, 1)
        self._rows: list[Array] = []
        self._seen = 0

    def add(self, rows: Array) -> None:
        self._rows.append(rows[-self._seen % self._stride :: self._stride].copy())
        self._seen += len(rows)

    def cuts(self, states_of: Callable[[Array], Array]) -> Array:
        states, step = states_of(stack_rows(self._rows)), self._size // self._stride
        return states[np.argsort(as_text(states))][step::step]


class Packed(NamedTuple):
    """A part."""

    blocks: list[bytes]
    firsts: Array
    counts: Array


class _Pile(NamedTuple):
    """Some positions, in the order of their parts."""

    rows: Array
    codes: Array
    starts: Array


class Packer:
    def __init__(
        self, cuts: Array, states_of: Callable[[Array], Array], resources: Resources
    ) -> None:
        self._cuts, self._states_of, self._resources = cuts, states_of, resources
        self.parts = len(cuts) + 1
        self._piles: list[_Pile] = []

    def load(self, positions: Iterable[tuple[Array, Array]], count: int, words: int) -> None:
        """Take in about so many rows, with their codes."""
        resources, size, done = self._resources, part_size(count, words), 0
        sorting = (resources.threads + 1) * size * (32 * words + 32)
        needed = count * (8 * words + 4) + max(0, sorting - resources.buffers)
        resources.need(needed, f"To sort its {count:,} positions, the tablebase needs")
        for pile in resources.each(self._pile, _gathered(positions, size)):
            self._piles.append(pile)
            resources.note("sorting", percent(done := done + len(pile.rows), count))

    def _pile(self, positions: tuple[Array, Array]) -> _Pile:
        rows, codes = positions
        parts = _places(self._cuts, self._states_of(rows)).astype(np.uint16)
        order = np.argsort(parts, kind="stable")
        starts = np.searchsorted(parts[order], np.arange(self.parts + 1))
        return _Pile(rows.take(order, axis=0), codes[order], starts)

    def pack(self, part: int) -> Packed:
        pieces = [(pile, slice(*pile.starts[part : part + 2])) for pile in self._piles]
        states = self._states_of(stack_rows([pile.rows[span] for pile, span in pieces]))
        codes = np.concatenate([pile.codes[span] for pile, span in pieces])
        order = _order(states)
        most = min(blocks.MOST_POSITIONS, max(1, blocks.MOST_BYTES // states.strides[0]))
        groups = np.array_split(order, -(-len(order) // most))
        data = [blocks.encode(Block(states.take(rows, axis=0), codes[rows])) for rows in groups]
        firsts = states[[rows[0] for rows in groups]]
        return Packed(data, firsts, np.array(list(map(len, groups))))


def directory(parts: list[list[Array]], palette: Array) -> bytes:
    """`parts` are the firsts and counts of each `Packed`."""
    firsts, counts = zip(*parts, strict=True)
    return blocks.encode_directory(Directory(stack_rows(firsts), np.concatenate(counts), palette))


def _gathered(positions: Iterable[tuple[Array, Array]], size: int) -> Iterator[tuple[Array, Array]]:
    """The same rows and codes, at least so many at a time."""
    all_rows, all_codes, count = [], [], 0
    for rows, codes in positions:
        all_rows.append(rows)
        all_codes.append(codes)
        if (count := count + len(rows)) >= size:
            yield stack_rows(all_rows), np.concatenate(all_codes)
            all_rows, all_codes, count = [], [], 0
    if count:
        yield stack_rows(all_rows), np.concatenate(all_codes)


def _places(cuts: Array, states: Array) -> Array:
    """How many cuts come at or before each state. Its first word mostly decides that."""
    marks, firsts = (rows[:, 0].byteswap() for rows in (cuts, states))
    places = np.searchsorted(marks, firsts, "right")
    tied = np.flatnonzero(np.append(marks, np.uint64(0))[places - 1] == firsts)
    places[tied] = np.searchsorted(as_text(cuts), as_text(states[tied]), "right")
    return places


def _order(states: Array) -> Array:
    """By their bytes. NumPy sorts two bytes at a time by radix, so few columns are quickest so."""
    columns = np.ascontiguousarray(states, "<u8").view(">u2").T.astype(np.uint16, order="C")
    varying = columns[(columns != columns[:, :1]).any(axis=1)]
    return np.lexsort(varying[::-1]) if 0 < len(varying) <= 12 else np.argsort(as_text(states))
