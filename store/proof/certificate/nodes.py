"""The nodes of one strategy, under their tags."""

from typing import Any

import numpy as np

from ...native.jit import inline, lean_kernel
from ...values import Array, Keys

NONE = -1
NODE = np.dtype(
    [("tag", "u8"), ("first", "i8"), ("count", "i4"), ("choice", "i4"), ("within", "i8")]
)
"""`first` and `count` give its edges. `choice` is the place of the prover's among them, or NONE."""
_PROVER_MOVES = np.uint64(0x9E3779B97F4A7C15)


def tags_of(keys: Array, ours: Array) -> Keys:
    """A position's key, changed where the prover moves.

    Nothing checks for a collision, since that can only make a certificate that fails.
    """
    tags: Keys = keys.view(np.uint64) ^ ours * _PROVER_MOVES
    return tags


@inline
def place_of(slots: Array, records: Array, tag: Any) -> int:
    """The slot that has a tag's number, or else the empty one where that belongs."""
    place = np.int64(tag >> np.uint64(1)) & len(slots) - 1
    while slots[place] != NONE and records[slots[place]]["tag"] != tag:
        place = place + 1 & len(slots) - 1
    return place  # type: ignore[return-value]


@lean_kernel
def _number(slots: Array, records: Array, count: int, tags: Array, out: Array) -> int:
    """New tags get the numbers from `count` on, unless that is NONE. Returns the next."""
    for row in range(len(tags)):
        place = place_of(slots, records, tags[row])
        if slots[place] == NONE and count != NONE:
            slots[place], records[count]["tag"] = count, tags[row]
            count += 1
        out[row] = slots[place]
    return count


class Nodes:
    """They are numbered from 0 as they come."""

    def __init__(self) -> None:
        self.count = 0
        self.records, self.slots = np.zeros(8, NODE), np.full(16, NONE, np.int32)
        self.edges = bytearray()
        """The tags of each node's children that play on, in the checker's order."""

    @property
    def bytes(self) -> int:
        return self.records.nbytes + self.slots.nbytes + len(self.edges)

    def find(self, tags: Keys) -> Array:
        _number(self.slots, self.records, NONE, tags, numbers := np.empty(len(tags), np.int64))
        return numbers

    def add(self, tags: Keys) -> Array:
        if (room := self.count + len(tags)) > len(self.records):
            self.records.resize(room + room // 4, refcheck=False)
        if 2 * room > len(self.slots):
            self.slots = np.full(2 << room.bit_length(), NONE, np.int32)
            old = self.records["tag"][: self.count].copy()
            _number(self.slots, self.records, 0, old, np.empty(len(old), np.int64))
        numbers = np.empty(len(tags), np.int64)
        self.count = _number(self.slots, self.records, self.count, tags, numbers)
        return numbers

    def link(self, numbers: Array, counts: Array, choices: Array, children: Keys) -> None:
        """Give distinct nodes their edges, in place of any that they have."""
        records = self.records
        records["first"][numbers] = len(self.edges) // 8 + np.cumsum(counts) - counts
        records["count"][numbers], records["choice"][numbers] = counts, choices
        self.edges += children.tobytes()
