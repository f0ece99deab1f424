"""The nodes and edges in use, in arrays that grow. It knows nothing of the database."""

import math
import mmap
from typing import Any, NamedTuple

import numpy as np

from ..native.jit import kernel
from ..values import INFINITY, Array, Slots
from . import layout
from .layout import ALL_PARENTS, LINKED, NONE, UNSAVED, Arrays

FIRST_CAPACITY = 1024
GROWTH = 4
MAX_SLOTS = 2**30
RECYCLED_SIZES = range(1 << 19, 1 << 25)
"""The C library serves these from memory that it has used before, and clears all of it."""

# Beside its record and state, a node takes room in two hash tables, the list of touched slots,
# the scratch marks and the searches' own arrays.
NODE_BYTES = layout.NODE.itemsize + 80
SMALL_STATE_BYTES, STATE_COPIES = 256, 1
"""States are copied when their array grows and when they are saved. The shares of memory allow
for that only with small ones."""
SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Fan(NamedTuple):
    """All edges of some linked nodes, grouped by parent."""

    edges: Array
    """Their places, which last as long as slots do."""
    rows: Array
    """For each edge, its parent's place among the nodes."""
    starts: Array
    """For each node, the place of its first edge."""
    children: Slots
    same_player: Array

    def greatest(self, values: Array) -> Array:
        """For each node, the greatest of its edges' values."""
        return np.maximum.reduceat(values, self.starts) if len(values) else values


@kernel
def _index(table: Array, column: Array, wanted: Array, count: int, add: bool) -> Array:
    """Look values up in an open-addressed table of slots + 1; with `add`, absent ones get slots."""
    slots = np.empty(len(wanted), np.int64)
    mask = len(table) - 1
    for row in range(len(wanted)):
        place = np.int64((wanted[row] * SPREAD) >> np.uint64(32)) & mask
        while table[place] != 0 and column[table[place] - 1] != wanted[row]:
            place = (place + 1) & mask
        if table[place] == 0 and add:
            column[count] = wanted[row]
            count += 1
            table[place] = count
        slots[row] = table[place] - 1
    return slots


@kernel
def _link(nodes: Array, edges: Array, first: int, count: int, merge: bool) -> int:
    """Thread the edges written at `first` onto their nodes. Returns the end of those kept."""
    end = first
    for place in range(first, first + count):
        edge = edges[place]
        parent, child = nodes[edge["parent"]], nodes[edge["child"]]
        twin = child["parents"] if merge else NONE
        while twin != NONE and edges[twin]["parent"] == edge["parent"]:
            if edges[twin]["same_player"] == edge["same_player"]:
                break
            twin = edges[twin]["next"]
        if twin != NONE and edges[twin]["parent"] == edge["parent"]:
            continue
        if parent["count"] == 0:
            parent["first"] = end
        parent["count"] += 1
        edge["next"] = child["parents"]
        child["parents"] = end
        edges[end] = edge
        end += 1
    return end


def untouched(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Zeros whose pages cost no memory until they are written, so that spare capacity is free."""
    size = math.prod(shape) * dtype.itemsize
    if size not in RECYCLED_SIZES:
        return np.zeros(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(shape)


def _grown(array: Array, used: int, capacity: int) -> Array:
    larger = untouched((capacity, *array.shape[1:]), array.dtype)
    larger[:used].view("u1")[:] = array[:used].view("u1")
    return larger


def _thinned(array: Array, places: Array) -> Array:
    """Of the same capacity, with only some rows."""
    fewer = untouched(array.shape, array.dtype)
    array.take(places, axis=0, out=fewer[: len(places)], mode="clip")  # the default makes a copy
    return fewer


class WorkingSet:
    def __init__(self) -> None:
        self.era = object()
        """Stands for these slots, without keeping their arrays alive."""
        self.count = 0
        self.edge_count = 0
        self.has_statistics = False
        """Whether the arrays of UCT statistics hold anything."""
        self.nodes = np.zeros(FIRST_CAPACITY, layout.NODE)
        self.states = np.zeros((FIRST_CAPACITY, 1), np.uint64)
        self.statistics = np.zeros(FIRST_CAPACITY, layout.STATISTICS)
        self.scratch = np.zeros(FIRST_CAPACITY, layout.SCRATCH)
        self.edges = np.zeros(FIRST_CAPACITY, layout.EDGE)
        self.edge_statistics = np.zeros(FIRST_CAPACITY, layout.EDGE_STATISTICS)
        self._touched = np.zeros(FIRST_CAPACITY, np.int32)
        self._touched_count = np.zeros(1, np.int64)
        self._by_key = np.zeros(2 * FIRST_CAPACITY, np.int32)
        self._by_id = np.zeros(2 * FIRST_CAPACITY, np.int32)

    @property
    def arrays(self) -> Arrays:
        return Arrays(
            self.nodes, self.edges, self.statistics, self.edge_statistics, self.scratch,
            self._touched,
            self._touched_count,
        )  # fmt: skip

    @property
    def bytes(self) -> int:
        node, edge = self._sizes
        return self.count * node + self.edge_count * edge

    @property
    def _sizes(self) -> tuple[int, int]:
        """The bytes of a node, and of an edge."""
        state = self.states.strides[0]
        state += STATE_COPIES * max(state - SMALL_STATE_BYTES, 0)
        node = NODE_BYTES + state + self.has_statistics * layout.STATISTICS.itemsize
        edge = layout.EDGE.itemsize + self.has_statistics * layout.EDGE_STATISTICS.itemsize
        return node, edge

    @property
    def full(self) -> bool:
        return max(self.count, self.edge_count) > MAX_SLOTS // 2

    def _reserve(self, more: int) -> None:
        used, needed = self.count, self.count + more
        if needed > len(self.nodes):
            capacity = max(needed, GROWTH * len(self.nodes))
            self.nodes = _grown(self.nodes, used, capacity)
            self.states = _grown(self.states, used, capacity)
            self.statistics = _grown(self.statistics, used * self.has_statistics, capacity)
            self.scratch = _grown(self.scratch, used, capacity)
            self._touched = _grown(self._touched, self.touched_count, capacity)
        if 2 * needed > len(self._by_key):
            self._index_afresh(1 << (2 * needed).bit_length())

    def _index_afresh(self, size: int) -> None:
        self._by_key, self._by_id = np.zeros(size, np.int32), np.zeros(size, np.int32)
        for table, column in ((self._by_key, self.nodes["key"]), (self._by_id, self._ids)):
            _index(table, column, column[: self.count].copy(), 0, True)

    @property
    def _ids(self) -> Array:
        return self.nodes["id"].view(np.uint64)

    def slots_of_keys(self, keys: Array) -> Array:
        """NONE for a key that is not here."""
        return _index(self._by_key, self.nodes["key"], np.array(keys, np.uint64), 0, False)

    def slots_of_ids(self, ids: Array) -> Array:
        return _index(self._by_id, self._ids, ids.astype(np.uint64), 0, False)

    def claim(self, keys: Array) -> tuple[Array, slice]:
        """Slots for the keys, and the run of those that are new, which `fill` must get next."""
        self._reserve(len(keys))
        first = self.count
        slots = _index(self._by_key, self.nodes["key"], np.array(keys, np.uint64), first, True)
        self.count = max(first, int(slots.max(initial=NONE)) + 1)
        return slots, slice(first, self.count)

    def fill(self, new: slice, ids: Array, states: Array) -> None:
        _index(self._by_id, self._ids, ids.astype(np.uint64), new.start, True)
        if states.shape[1] > self.states.shape[1]:
            wide = untouched((len(self.states), states.shape[1]), self.states.dtype)
            wide[: new.start, : self.states.shape[1]] = self.states[: new.start]
            self.states = wide
        self.states[new, : states.shape[1]] = states
        nodes = self.nodes[new]
        nodes["parents"] = NONE
        nodes["low_reach"] = INFINITY
        nodes["high_reach"] = -INFINITY

    def link(
        self, parents: Array, moves: Array, same_player: Array, children: Array, *, merge: bool
    ) -> int:
        """Add all the edges of some nodes, and return how many.

        With `merge`, a node's moves that have the same effect share the edge of the least.
        """
        first, needed = self.edge_count, self.edge_count + len(moves)
        if needed > len(self.edges):
            capacity = max(needed, GROWTH * len(self.edges))
            self.edges = _grown(self.edges, first, capacity)
            self.edge_statistics = _grown(
                self.edge_statistics, first * self.has_statistics, capacity
            )
        order = (parents.astype(np.int64) << 32 | moves).argsort()
        new = self.edges[first:needed]
        new["parent"], new["child"] = parents[order], children[order]
        new["move"], new["same_player"] = moves[order], same_player[order]
        self.edge_count = _link(self.nodes, self.edges, first, len(moves), merge)
        self.nodes["flags"][parents] |= LINKED
        return self.edge_count - first

    def use(self, slots: Array) -> None:
        """Note that some nodes are wanted, so that they and their children stay in memory."""
        self.nodes["used"][slots] = self.count

    def recent(self, size: float) -> Array:
        """For each slot, whether it is among the last that were used, which take so many bytes."""
        nodes, edges = self.nodes[: self.count], self.edges[: self.edge_count]
        used = nodes["used"].copy()
        np.maximum.at(used, edges["child"], used[edges["parent"]])
        order = np.argsort(-used, kind="stable")
        node, edge = self._sizes
        sizes = np.cumsum(nodes["count"][order] * np.int64(edge) + node)
        kept = np.zeros(self.count, np.bool_)
        kept[order[: np.searchsorted(sizes, size, "right")]] = True
        return kept

    def keep(self, kept: Array) -> None:
        """Drop the other nodes, and the edges of all that lose a child. All must be saved."""
        parents, children = (self.edges[end][: self.edge_count] for end in ("parent", "child"))
        linked, flags = kept.copy(), self.nodes["flags"][: self.count]
        linked[parents[~kept[children]]] = False
        flags[~linked] &= ~np.uint16(LINKED)
        flags[children[~linked[parents]]] &= ~np.uint16(ALL_PARENTS)
        slots, places = np.flatnonzero(kept), np.flatnonzero(linked[parents])
        del parents, children, flags  # so that each old array goes before the next new one comes

        self.nodes = _thinned(self.nodes, slots)
        self.states = _thinned(self.states, slots)
        self.scratch = _thinned(self.scratch, slots)
        self.edges = _thinned(self.edges, places)
        none = np.empty(0, np.int64)
        self.statistics = _thinned(self.statistics, slots if self.has_statistics else none)
        self.edge_statistics = _thinned(
            self.edge_statistics, places if self.has_statistics else none
        )
        nodes, edges = self.nodes[: len(slots)], self.edges[: len(places)]
        nodes["used"] = np.maximum(nodes["used"], -MAX_SLOTS // 2) - self.count
        nodes["first"], nodes["count"], nodes["parents"] = 0, 0, NONE
        moved = np.cumsum(kept, dtype=np.int32) - 1
        edges["parent"], edges["child"] = moved[edges["parent"]], moved[edges["child"]]
        self.era, self.count = object(), len(slots)
        self.edge_count = _link(self.nodes, self.edges, 0, len(places), False)
        self._index_afresh(len(self._by_key))

    def fan(self, slots: Array) -> Fan:
        counts = self.nodes["count"][slots].astype(np.int64)
        starts, rows = counts.cumsum() - counts, np.arange(len(slots)).repeat(counts)
        edges = (self.nodes["first"][slots] - starts)[rows] + np.arange(len(rows))
        children = self.edges["child"][edges].astype(np.int64)
        return Fan(edges, rows, starts, children, self.edges["same_player"][edges])

    def records(self, slots: Array) -> Array:
        """Copies of some nodes. `take` is many times faster than indexing, for records."""
        return self.nodes.take(slots)

    def touch(self, slots: Array, flags: int) -> None:
        """Note what has changed about some nodes, each of which is named once."""
        clean = slots[self.nodes["flags"][slots] & UNSAVED == 0]
        self._touched[self.touched_count :][: len(clean)] = clean
        self._touched_count += len(clean)
        self.nodes["flags"][slots] |= flags

    @property
    def touched_count(self) -> int:
        return int(self._touched_count[0])

    def take_touched(self) -> tuple[Array, Array]:
        """The slots that have changed, in the order of their ids, and their flags. Resets both."""
        slots = self._touched[: self.touched_count]
        slots = slots[np.argsort(self.nodes["id"][slots], kind="stable")]
        flags = self.nodes["flags"][slots]
        self.nodes["flags"][slots] = flags & ~np.uint16(UNSAVED)
        self._touched_count[0] = 0
        return slots, flags
