"""What the search knows of a position, and the table that remembers it.

Every question becomes a contest that one side wins. Its *odds* say how the ko threats lie:

    n > 0    the defender has n and the attacker none; `ALL` never run out
    n < 0    the attacker has -n
    STRICT   as `-ALL`, and the attacker also wins a seki

Better odds never hurt the defender. So a win is kept with the worst odds at which its proof holds,
and one that meets no ko answers every question.
"""

from typing import Any, NamedTuple

import numpy as np

from ....native import atomics
from ....native.jit import inline, lean_kernel
from ....native.pointers import advance, pointer_to
from ....values import Array

ALL = 15
STRICT = -ALL - 1

OPEN, LIVES, DIES = range(3)
NO_MOVE = 255
NODE = np.dtype(
    [
        ("stones", "u8", 4),
        ("turn", "i8"),
        ("zone", "u8", 2),  # or, while it is open, the network's penalties for its moves
        ("proof", "f4"),  # the estimated work of showing that the mover wins
        ("disproof", "f4"),
        ("work", "f4"),  # the positions that have been expanded for it
        ("round", "i4"),  # 0, or else the verdict rests on a repetition, and lasts only that round
        ("writes", "i4"),  # counts up before and after each write, so it is odd during one
        ("verdict", "i1"),
        ("odds", "i1"),
        ("move", "u1"),  # that wins
        ("logit", "i1"),  # the network's guesses, once it has been expanded
        ("cost", "i1"),
    ],
    align=True,
)


class Outcome(NamedTuple):
    verdict: int = OPEN
    odds: int = 0
    move: int = NO_MOVE
    zone: int = 0
    nodes: int = 0


BUCKET, FIRST_BUCKETS, MAX_BUCKETS, GROWTH = 8, 1 << 10, 1 << 25, 4
ENTRIES, BUCKETS, LOCK, COUNTS = 0, 8, 16, 24
"""Places in `ProofTable.counts`, each on a cache line of its own."""
BYTES_AN_ENTRY = NODE.itemsize + 8
_INDEX = (1 << 32) - 1
_WORTH_SHIFT, _TAG_SHIFT = 32, 40
"""A slot is a tag from the hash, then its entry's worth, then its entry's index. 0 is free."""


class ProofTable(NamedTuple):
    """It compares whole positions. It starts small, so that memory is touched only as it fills.

    Threads share it. Writers take turns. A reader copies an entry, and takes one that was written
    meanwhile to be missing.
    """

    slots: Array
    entries: Array
    counts: Array
    """Of the entries and of the buckets that are in use, and the writers' lock."""


def new_table(memory: int) -> ProofTable:
    buckets, growth = min(max(memory // BYTES_AN_ENTRY // BUCKET, 16), MAX_BUCKETS), 1
    while buckets >= GROWTH * FIRST_BUCKETS:
        buckets, growth = buckets // GROWTH, growth * GROWTH
    size, counts = buckets * growth * BUCKET, np.zeros(COUNTS, np.int64)
    counts[BUCKETS] = buckets
    return ProofTable(np.zeros(size, np.int64), np.zeros(size + 1, NODE), counts)


@inline
def hash_of(node: Any) -> Any:
    mixed = np.uint64(node.turn) * np.uint64(0x9E3779B97F4A7C15)
    for word in range(4):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ node.stones[word]) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64((mixed ^ mixed >> np.uint64(32)) * np.uint64(0x94D049BB133111EB))


@inline
def bucket_of(table: ProofTable, hashed: int) -> int:
    return int((hashed >> 8 & _INDEX) * table.counts[BUCKETS] >> 32) * BUCKET


@inline
def is_same(a: Any, b: Any) -> bool:
    different = np.uint64(a.turn ^ b.turn)
    for word in range(4):
        different |= a.stones[word] ^ b.stones[word]
    return not different


@inline
def look_up(
    table: ProofTable, nodes: Array, at: int, hashed: int, odds: int, this_round: int
) -> bool:
    """Replace a node with the entry that says most about it at some odds, if there is one.

    The last of the nodes is spare.
    """
    start, found, copy = bucket_of(table, hashed), False, nodes[len(nodes) - 1]
    for place in range(start, start + BUCKET):
        slot = atomics.load(pointer_to(table.slots), place)
        if not slot:
            break
        if (slot ^ hashed) >> _TAG_SHIFT:
            continue
        writes = table.entries[slot & _INDEX].writes
        atomics.acquire_fence()
        nodes[len(nodes) - 1] = table.entries[slot & _INDEX]
        atomics.acquire_fence()
        if writes & 1 or writes != table.entries[slot & _INDEX].writes:
            continue
        if not writes or not is_same(copy, nodes[at]):
            continue
        if copy.verdict == OPEN or copy.round:
            if copy.odds == odds and (copy.verdict == OPEN or copy.round == this_round):
                nodes[at], found = copy, True
        elif copy.odds <= odds if copy.verdict == LIVES else copy.odds >= odds:
            nodes[at] = copy
            return True
    return found


@inline
def _slot(node: Any, hashed: int, index: int) -> int:
    log_work = (np.float32(node.work).view(np.int32) >> 23) - 126
    worth = max(log_work, 0) + 2 * (node.verdict != OPEN)
    return int(hashed >> _TAG_SHIFT << _TAG_SHIFT | worth << _WORTH_SHIFT | index)


@lean_kernel
def _grow(table: ProofTable) -> None:
    """Each bucket divides, so none overflows."""
    for at in range(table.counts[BUCKETS] * BUCKET):
        table.slots[at] = 0
    table.counts[BUCKETS] *= GROWTH
    for index in range(1, table.counts[ENTRIES] + 1):
        hashed = hash_of(table.entries[index])
        at = bucket_of(table, hashed)
        while table.slots[at]:
            at += 1
        table.slots[at] = _slot(table.entries[index], hashed, index)


@lean_kernel
def remember(table: ProofTable, node: Any, hashed: int, odds: int) -> None:
    """In place of what was open at the same odds, or else of the entry that took least work."""
    counts = pointer_to(table.counts)
    while not atomics.replace(advance(counts, LOCK), 0, 1):
        pass
    start = chosen = bucket_of(table, hashed)
    least = 256
    for at in range(start, start + BUCKET):
        slot = table.slots[at]
        if not slot:
            table.counts[ENTRIES] += 1
            table.slots[at], chosen = table.counts[ENTRIES], at
            break
        if not (slot ^ hashed) >> _TAG_SHIFT:
            entry = table.entries[slot & _INDEX]
            if (
                (entry.verdict == OPEN or entry.round)
                and entry.odds == odds
                and is_same(entry, node)
            ):
                chosen = at
                break
        if slot >> _WORTH_SHIFT & 255 < least:
            chosen, least = at, slot >> _WORTH_SHIFT & 255
    index = table.slots[chosen] & _INDEX
    node.writes = table.entries[index].writes + 1
    table.entries[index].writes = node.writes
    atomics.release_fence()
    table.entries[index] = node
    atomics.release_fence()
    table.entries[index].writes = node.writes + 1
    table.slots[chosen] = _slot(node, hashed, index)
    size = table.counts[BUCKETS] * BUCKET
    if 2 * table.counts[ENTRIES] > size and size < len(table.slots):
        _grow(table)
    atomics.release_fence()
    atomics.store(counts, LOCK, 0)
