"""The probes' transposition table: bounds by *tag*, a position of one or more words.

It may forget anything, but it never answers for the wrong tag, whatever other threads do. A hash
picks a bucket of `WAYS` entries, and a new entry replaces the one that took the least work.

A *narrow* entry is one word, read and written whole. The hash of a one-word tag is a bijection,
and among 2^k or more buckets, the bucket and the hash's low 64 - k bits determine the rest:

    | hash, 64 - k bits | unused | extreme - high | low + extreme | work |

A *wide* entry holds the tag itself, under a sequence lock:

    | writes so far | busy | work |    | high | low |    | tag ... |

In both, an entry of zeros says nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ...native.atomics import acquire_fence, load, release_fence, replace, store
from ...native.bits import leading_zeros
from ...native.jit import inline, kernel
from ...native.pointers import advance, pointer_to
from ...values import Array

WAYS = 4
CACHE_LINE = 64
SAMPLE = 1024
BUCKETS_PER_COPY = 2**15
MAX_BUCKETS = 2**31
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)

WORK_BITS = 4
MAX_WORK = 2**WORK_BITS - 1
BUSY = 2**WORK_BITS
LOCK, BOUNDS, TAG = range(3)
WIDE_VALUE_BITS = 32


class Shape(NamedTuple):
    buckets: int
    index_bits: int
    entry_words: int
    """1 for narrow entries."""
    value_bits: int
    extreme: int


SHAPE = types.NamedUniTuple(types.int64, len(Shape._fields), Shape)


class TranspositionTable(NamedTuple):
    slots: Array
    shape: Shape

    @property
    def entries(self) -> int:
        return self.shape.buckets * WAYS

    def fullness(self) -> float:
        """The share of entries in use, judged by the first ones."""
        sample = self.slots[:: self.shape.entry_words][:SAMPLE]
        return float(np.count_nonzero(sample) / len(sample))


def aligned(length: int, allocate: Callable[..., Array] = np.zeros) -> Array:
    """So many `int64`s, starting on a cache line."""
    memory = allocate(length + CACHE_LINE // 8, np.int64)
    return memory[-memory.ctypes.data % CACHE_LINE // 8 :][:length]


def narrow_bytes(extreme: int) -> int:
    """The size of the smallest table whose entries have room for such values beside a hash."""
    return 8 * WAYS << WORK_BITS + 2 * (2 * extreme).bit_length()


def new_table(size: int, words: int, extreme: int, narrow: bool) -> TranspositionTable:
    """An empty table of at most `size` bytes, or of one bucket."""
    entry_words = 1 if narrow else TAG + words
    buckets = min(max(1, size // (8 * WAYS * entry_words)), MAX_BUCKETS)
    value_bits = (2 * extreme).bit_length() if narrow else WIDE_VALUE_BITS
    shape = Shape(buckets, buckets.bit_length() - 1, entry_words, value_bits, extreme)
    return TranspositionTable(aligned(buckets * WAYS * entry_words), shape)


@inline
def hash_of(tag: Any, words: int) -> int:
    """For one word, a bijection: each step can be undone."""
    mixed = np.uint64(tag[0]) * MULTIPLIER
    for word in range(1, words):
        mixed = (mixed ^ mixed >> HALF ^ np.uint64(tag[word])) * MULTIPLIER
    return int(np.int64((mixed ^ mixed >> HALF) * MULTIPLIER))


@inline
def bucket_of(slots: Any, shape: Shape, hashed: int) -> Any:
    index = np.int64((np.uint64(hashed) >> HALF) * np.uint64(shape.buckets) >> HALF)
    return advance(slots, index * WAYS * shape.entry_words)


@inline
def work_of(nodes: int) -> int:
    return int(min((2 * (64 - leading_zeros(nodes)) + 2) // 3, MAX_WORK))


@inline
def _encode(shape: Shape, low: int, high: int) -> int:
    return (shape.extreme - high) << shape.value_bits | low + shape.extreme


@inline
def _decode(shape: Shape, bounds: int) -> tuple[int, int]:
    mask = (1 << shape.value_bits) - 1
    return (bounds & mask) - shape.extreme, shape.extreme - (bounds >> shape.value_bits & mask)


@inline
def _read_wide(entry: Any, words: int, tag: Any) -> int:
    """The entry's encoded bounds if it is this tag's and nobody is writing it, else 0."""
    lock = load(entry, LOCK)
    acquire_fence()
    for word in range(words):
        if load(entry, TAG + word) != tag[word]:
            return 0
    bounds: int = load(entry, BOUNDS)
    acquire_fence()
    return 0 if lock & BUSY or load(entry, LOCK) != lock else bounds


@inline
def look_up(slots: Any, shape: Shape, hashed: int, tag: Any) -> tuple[int, int]:
    bucket = bucket_of(slots, shape, hashed)
    bounds = 0
    if shape.entry_words == 1:
        # Only a matching entry is left with no bits of hash, so it is the least.
        check = hashed << shape.index_bits
        least = np.uint64(load(bucket, 0) ^ check)
        for way in range(1, WAYS):
            least = min(least, np.uint64(load(bucket, way) ^ check))
        bounds = 0 if least >> np.uint64(shape.index_bits) else int(np.int64(least)) >> WORK_BITS
    else:
        for way in range(WAYS):
            entry = advance(bucket, way * shape.entry_words)
            bounds = bounds or _read_wide(entry, shape.entry_words - TAG, tag)
    return _decode(shape, bounds)


@inline
def _merged(shape: Shape, bounds: int, low: int, high: int) -> int:
    old_low, old_high = _decode(shape, bounds)
    return _encode(shape, max(low, old_low), min(high, old_high))


@inline
def _record_narrow(bucket: Any, shape: Shape, hashed: int, low: int, high: int, work: int) -> None:
    check = hashed << shape.index_bits
    known = 0
    choice = (MAX_WORK + 2) * WAYS
    for way in range(WAYS):
        entry = load(bucket, way) ^ check
        same = entry >> shape.index_bits == 0
        known = entry if same else known
        choice = min(choice, (0 if same else (entry & MAX_WORK) + 1) * WAYS + way)
    bounds = _merged(shape, known >> WORK_BITS, low, high)
    store(bucket, choice & WAYS - 1, check | bounds << WORK_BITS | max(work, known & MAX_WORK))


@inline
def _record_wide(bucket: Any, shape: Shape, tag: Any, low: int, high: int, work: int) -> None:
    words = shape.entry_words - TAG
    chosen, known = bucket, 0
    for way in range(WAYS):
        entry = advance(bucket, way * shape.entry_words)
        known = _read_wide(entry, words, tag)
        if known:
            chosen, work = entry, max(work, load(entry, LOCK) & MAX_WORK)
            break
        if load(entry, LOCK) & MAX_WORK < load(chosen, LOCK) & MAX_WORK:
            chosen = entry
    lock = load(chosen, LOCK)
    if lock & BUSY or not replace(chosen, lock, lock | BUSY):
        return
    release_fence()
    store(chosen, BOUNDS, _merged(shape, known, low, high))
    for word in range(words):
        store(chosen, TAG + word, tag[word])
    release_fence()
    store(chosen, LOCK, (lock & ~MAX_WORK) + 2 * BUSY | work)


@inline
def record(slots: Any, shape: Shape, hashed: int, tag: Any, low: int, high: int, work: int) -> None:
    bucket = bucket_of(slots, shape, hashed)
    if shape.entry_words == 1:
        _record_narrow(bucket, shape, hashed, low, high, work)
    else:
        _record_wide(bucket, shape, tag, low, high, work)


@kernel
def _copy_narrow(
    old: Array, old_shape: Shape, new: Array, shape: Shape, start: int, end: int
) -> None:
    shift = np.uint64(old_shape.index_bits)
    for index in range(start, end):
        # A bucket's hashes are a run of numbers that starts here, and differ in their low bits.
        first = np.uint64(-(-(index << 32) // old_shape.buckets)) << HALF
        for way in range(WAYS):
            entry = load(pointer_to(old), index * WAYS + way)
            if entry & MAX_WORK:
                offset = ((np.uint64(entry) >> shift) - first) << shift >> shift
                hashed = int(np.int64(first + offset))
                low, high = _decode(old_shape, entry >> WORK_BITS)
                bucket = bucket_of(pointer_to(new), shape, hashed)
                _record_narrow(bucket, shape, hashed, low, high, entry & MAX_WORK)


@kernel
def _copy_wide(
    old: Array, old_shape: Shape, new: Array, shape: Shape, start: int, end: int, scratch: Array
) -> None:
    tag, words = pointer_to(scratch), shape.entry_words - TAG
    for place in range(start * WAYS, end * WAYS):
        entry = advance(pointer_to(old), place * shape.entry_words)
        for word in range(words):
            tag[word] = load(entry, TAG + word)
        bounds = _read_wide(entry, words, tag)
        if bounds:
            low, high = _decode(old_shape, bounds)
            bucket = bucket_of(pointer_to(new), shape, hash_of(tag, words))
            _record_wide(bucket, shape, tag, low, high, load(entry, LOCK) & MAX_WORK)


def copy_entries(old: TranspositionTable, new: TranspositionTable, stop: Array) -> None:
    """Fill a larger table of the same kind, unless stopped. Others may go on using the old one."""
    for start in range(0, old.shape.buckets, BUCKETS_PER_COPY):
        if stop[0]:
            break
        end = min(start + BUCKETS_PER_COPY, old.shape.buckets)
        if new.shape.entry_words == 1:
            _copy_narrow(*old, *new, start, end)
        else:
            _copy_wide(*old, *new, start, end, np.empty(new.shape.entry_words, np.int64))
