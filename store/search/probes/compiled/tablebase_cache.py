"""A kernel's look-ups in a store's tablebases.

The kernel bisects the first states of a tier's blocks, and then a block. It calls back for a block
that is not in the cache, which is emptied when it is full. States are big-endian here, so that
their words compare as their bytes do. A cached entry is a state, and then `| high | low |`.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....native.bits import byte_swap
from ....native.jit import inline, outline
from ....native.pointers import advance, pointer_to
from ....rules.checks.users import has_tiers
from ....rules.interface import Rules
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....rules.kernels.drivers import KEY, VALUE, WORDS
from ....tablebase.reading import Tablebases, TierIndex
from ....values import ONGOING, Array, swapped, widen
from .calls import MATRIX, copy_words, row_at

# A row of `tiers`. Its blocks are from FIRST up to END. Only a NUMBERED one has a TIER to compare.
TIER, NUMBERED, FIRST, END = range(4)
# A row of `blocks`, which ends in the block's first state. A block that is not cached has no WIDTH.
START, COUNT, WIDTH, STATE = range(4)
HALF = 32
ABSENT = ONGOING << HALF | ONGOING & (1 << HALF) - 1


class Cached(NamedTuple):
    tiers: Array
    blocks: Array
    entries: Array
    scratch: Array
    """A row, and then its state."""
    least_tier: int
    fetch: int
    """An address, which is called as a compiled class's entries are."""
    zobrist: Array


class LookUp(NamedTuple):
    """With the kernels that it needs beside a `Game`'s."""

    cached: Cached
    tier: Any
    key: Any


CACHED = types.NamedTuple(
    (MATRIX, MATRIX, types.int64[::1], MATRIX, types.int64, types.int64, WORDS), Cached
)
LOOK_UP = CACHED, VALUE, KEY
_NO_ROWS = np.zeros((0, STATE), np.int64)
NOTHING = Cached(_NO_ROWS, _NO_ROWS, np.zeros(0, np.int64), _NO_ROWS, 0, 0, np.zeros(0, np.uint64))


class TablebaseCache:
    """For the thread that may read the store. After an error, nothing more is found."""

    def __init__(self, tablebases: Tablebases, rules: Rules, memory: int) -> None:
        game = rules.kernels
        assert game is not None
        self._tablebases, self._used = tablebases, 0
        self._places: list[tuple[TierIndex, int, Array]] = []
        self.error: BaseException | None = None
        tiers, blocks, words = [], [], max(game.state_words, game.words)
        for record in tablebases.records:
            tiering, numbers, palette = tablebases.directory(record.number)
            numbered = bool(game.tier and tiering and has_tiers(rules, tiering))
            ends = palette["high"].astype(np.int64) << HALF | palette["low"].view(np.uint32)
            for tier in numbers:
                index, first = tablebases.index(record.number, tier), len(self._places)
                self._places += [(index, place, ends) for place in range(len(index.counts))]
                tiers.append((tier, numbered, first, len(self._places)))
                blocks.append(np.zeros((len(index.counts), STATE + words), np.int64))
                blocks[-1][:, COUNT] = index.counts
                blocks[-1][:, STATE:] = _swapped(widen(index.firsts, words)[:, :words])
        least = min(tier if numbered else -(2**63) for tier, numbered, *_ in tiers)
        listed = np.concatenate(blocks)
        room = max(memory // 8, int(listed[:, COUNT].max(initial=0)) * (words + 1))
        self._fetcher = calling.SIGNATURE(lambda _, number, *rest: self._fetch(number))
        self.cached = Cached(
            np.array(tiers, np.int64), listed, np.empty(room, np.int64),
            np.zeros((2, words), np.int64), least,
            ctypes.cast(self._fetcher, ctypes.c_void_p).value or 0,
            NOTHING.zobrist if game.zobrist is None else game.zobrist,
        )  # fmt: skip

    def _fetch(self, number: int) -> bool:
        if self.error is None:
            try:
                self._put(number)
            except BaseException as error:  # which cannot pass through the kernel
                self.error = error
        return self.error is None

    def _put(self, number: int) -> None:
        (index, place, ends), (_, blocks, entries, scratch, *_) = self._places[number], self.cached
        states, codes = index.packed(self._tablebases.reader, place).block()
        rows = np.column_stack([_swapped(states[:, : scratch.shape[1]]), ends[codes]])
        if self._used + rows.size > len(entries):
            self._used = blocks[:, WIDTH] = 0
        entries[self._used : self._used + rows.size] = rows.ravel()
        blocks[number, [START, WIDTH]] = self._used, rows.shape[1]
        self._used += rows.size


def _swapped(states: Array) -> Array:
    return swapped(states).view(np.int64)


@inline
def _last_up_to(rows: Any, width: int, count: int, state: Any, words: int) -> int:
    """The place of the last row whose first words do not exceed a state's, or else -1."""
    low, high = -1, count
    while high - low > 1:
        middle, word = (low + high) >> 1, 0
        row = advance(rows, middle * width)
        while word < words - 1 and row[word] == state[word]:
            word += 1
        if np.uint64(row[word]) <= np.uint64(state[word]):
            low = middle
        else:
            high = middle
    return low


@inline
def _in_tier(cached: Cached, first: int, end: int, state: Any) -> int:
    width, words = cached.blocks.shape[1], cached.scratch.shape[1]
    blocks = advance(pointer_to(cached.blocks), first * width)
    place = _last_up_to(advance(blocks, STATE), width, end - first, state, words)
    block = advance(blocks, place * width)
    if place < 0 or not (block[WIDTH] or calling.call(cached.fetch, state, first + place, state)):
        return ABSENT
    rows, own = advance(pointer_to(cached.entries), block[START]), block[WIDTH] - 1
    entry = advance(rows, _last_up_to(rows, own + 1, block[COUNT], state, own) * (own + 1))
    for word in range(words):
        if state[word] != (entry[word] if word < own else 0):
            return ABSENT
    return int(entry[own])


@inline
def held(game: Game, look_up: LookUp, row: Array) -> tuple[int, int]:
    """The low and the high that a tablebase has for a row which is not terminal, or `ONGOING`."""
    ends = _ends(game, look_up, row)
    return ends << HALF >> HALF, ends >> HALF


@outline
def _ends(game: Game, look_up: LookUp, row: Array) -> int:
    cached = look_up.cached
    tier = look_up.tier(game.params, row)
    if tier < cached.least_tier:
        return ABSENT
    turned, words = pointer_to(cached.scratch), cached.scratch.shape[1]
    state, located = advance(turned, words), False
    for place in range(len(cached.tiers)):
        if cached.tiers[place, NUMBERED] and cached.tiers[place, TIER] != tier:
            continue
        if not located:
            for word in range(words):
                state[word] = 0
            own = turned if game.entries else state
            copy_words(own, pointer_to(row), len(row))
            if game.entries:
                game.canonical(game.params, row_at(own, len(row)))
                calling.enter(game.params, calling.PACK, row_at(own, len(row)), 1, row_at(state, 1))
            else:
                look_up.key(game.params, cached.zobrist, row_at(own, len(row)))
            for word in range(words):
                state[word] = byte_swap(state[word])
            located = True
        first, end = cached.tiers[place, FIRST], cached.tiers[place, END]
        found = _in_tier(cached, first, end, state)
        if found != ABSENT:
            return found
    return ABSENT
