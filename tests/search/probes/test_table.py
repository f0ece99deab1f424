"""The probes' tables never answer for the wrong position."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from negastore.native.lanes import LANES, read, write
from negastore.native.pointers import pointer_to
from negastore.search.probes.branching import recent
from negastore.search.probes.branching.recent import look_up_recent, record_recent
from negastore.search.probes.table import (
    copy_entries,
    hash_of,
    look_up,
    narrow_bytes,
    new_table,
    record,
)

EXTREME = 7
KINDS = pytest.mark.parametrize(("words", "narrow"), [(1, True), (1, False), (3, False)])


@numba.njit(nogil=True)
def visit(slots, shape, tags, lows, highs, work):
    """Look each tag up and then, unless `work` is 0, record its bounds."""
    found = np.empty((len(tags), 2), np.int64)
    for row in range(len(tags)):
        tag = pointer_to(tags[row])
        hashed = hash_of(tag, tags.shape[1])
        found[row, 0], found[row, 1] = look_up(pointer_to(slots), shape, hashed, tag)
        if work:
            record(pointer_to(slots), shape, hashed, tag, lows[row], highs[row], work)
    return found


def similar_tags(count, words, seed):
    """Distinct tags, each with many others one or two bits away, and a value for each."""
    random = np.random.default_rng(seed)
    tags = np.zeros((count, words), np.int64)
    for _ in range(3):
        tags[np.arange(count), random.integers(0, words, count)] ^= 1 << random.integers(
            0, 64, count
        )
    tags = np.unique(np.vstack([tags, np.zeros(words, np.int64)]), axis=0)
    return tags, random.integers(-EXTREME, EXTREME + 1, len(tags))


def hits(found, values):
    """Which look-ups found something, having checked that it was right."""
    hit = (found != (-EXTREME, EXTREME)).any(axis=1)
    assert (found[hit] == values[hit, None]).all()
    return hit


@KINDS
def test_bounds_on_both_sides_are_merged(words, narrow):
    table, tags = new_table(narrow_bytes(EXTREME), words, EXTREME, narrow), np.ones((4, words), int)
    found = visit(*table, tags, np.array([-2, -7, -5, 0]), np.array([7, 3, 6, 0]), 1)
    assert found.tolist() == [[-7, 7], [-2, 7], [-2, 3], [-2, 3]]


@KINDS
def test_growth_keeps_what_was_known(words, narrow):
    tags, values = similar_tags(60_000, words, 1)
    old, new = (new_table(size, words, EXTREME, narrow) for size in (150_001, 9_000_001))
    visit(*old, tags, values, values, 1)
    before = hits(visit(*old, tags, values, values, 0), values)
    assert old.fullness() > 0.7
    assert before.sum() > 0.7 * old.entries
    copy_entries(old, new, stop=[True])
    assert not new.slots.any()
    copy_entries(old, new, stop=[False])
    after = hits(visit(*new, tags, values, values, 0), values)
    assert not (after & ~before).any()
    assert after.sum() >= 0.999 * before.sum()


@KINDS
def test_costly_results_outlast_cheap_ones(words, narrow):
    table = new_table(narrow_bytes(EXTREME), words, EXTREME, narrow)
    tags, values = similar_tags(100_000, words, 2)
    visit(*table, tags[:20], values[:20], values[:20], 9)
    visit(*table, tags[20:], values[20:], values[20:], 1)
    assert hits(visit(*table, tags, values, values, 0), values)[:20].all()


def test_threads_that_fight_over_one_bucket_read_no_torn_entry():
    table = new_table(0, 3, EXTREME, narrow=False)
    tags = np.array([[a, b, c] for a in range(2) for b in range(2) for c in range(2)])

    def fight(seed):
        values = np.random.default_rng(seed).integers(0, len(tags), 1_000_000)
        return hits(visit(*table, tags[values], values, values, 1), values).sum()

    with ThreadPoolExecutor(3) as pool:
        assert min(pool.map(fight, range(3))) > 0


@numba.njit
def record_and_recall(tags, values):
    table, found = np.zeros(recent.ENTRIES, np.int64), np.empty((2, len(tags)), np.int64)
    for row in range(len(tags)):
        record_recent(pointer_to(table), tags[row], values[row], recent.LIMIT)
        record_recent(pointer_to(table), tags[row], -recent.LIMIT, values[row])
    for first in range(0, len(tags), LANES):
        lows, highs = look_up_recent(pointer_to(table), read(pointer_to(tags), first), -1)
        write(pointer_to(found[0]), first, lows)
        write(pointer_to(found[1]), first, highs)
    return found.T, table


def test_the_table_of_recent_results_compares_whole_tags():
    # Tags whose hashes differ in one bit: each of the low ones competes for a single entry.
    inverse = pow(recent.MULTIPLIER, -1, 2**64)
    tags = np.array([(inverse << bit) % 2**64 for bit in range(64)], np.uint64).view(np.int64)
    values = np.linspace(-recent.LIMIT, recent.LIMIT, 64).astype(np.int64)
    found, _ = record_and_recall(tags, values)
    last_to_compete = 63 - recent.INDEX_BITS
    assert (found[:last_to_compete] == (-recent.LIMIT, recent.LIMIT)).all()
    assert (found[last_to_compete:] == values[last_to_compete:, None]).all()
