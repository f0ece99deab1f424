"""The part of the stored graph that is in memory, which loads and saves itself in bulk."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import methodcaller
from typing import Protocol

import numpy as np

from ..db import passes, records, schema
from ..db.database import Columns, DamageError, Database
from ..db.history import HistoryWriter
from ..db.names import MoveNames
from ..db.outbox import Aftermath, Outbox
from ..db.schema import EXPANDED, NO_NODE
from ..db.stack import PENDING, Stack, stored_chunks
from ..values import Array, distinct
from . import rows
from .bounds import may_have_reach
from .evidence_rows import EvidenceRows
from .key_filter import MAX_BYTES, KeyFilter
from .layout import ALL_PARENTS, LINKED, NEW_BOUNDS, NEW_EDGES, NEW_ROW, NONE
from .working_set import WorkingSet

MIN_WAVE, MAX_WAVE = 8, 2048
LEAST_WAVE_BYTES = 1 << 20
"""However little memory there is, a wave may have `MIN_WAVE` nodes if they need no more."""
WAVES_IN_MEMORY = 8
KEPT_SHARE = 0.5
"""Of a full working set, when room is made."""
FILTER_SHARE, FILTER_BYTES_A_KEY = 16, 4
EVIDENCE_BYTES = 256
"""A row that is yet to be saved, as Python objects."""


class Overlay(Protocol):
    """Something that keeps its own data by slot, and so must follow loading and eviction."""

    def admit(self, ids: Array) -> None: ...
    def save(self) -> None: ...
    def evict(self) -> None: ...


class Cache:
    """Every method but `make_room` and `empty` leaves slots valid.

    After any error it may hold what the database lacks, so it lasts only as long as its outbox.
    """

    def __init__(self, outbox: Outbox, extreme: int, memory: int, *, wary: bool) -> None:
        self.wary = wary
        self.outbox = outbox
        self.extreme = extreme
        self.memory = memory
        self.ws = WorkingSet()
        self.overlay: Overlay | None = None
        self.names = MoveNames(outbox)
        self.history = HistoryWriter(outbox)
        self.tick: Callable[[], None] = lambda: None
        """Called now and then during long passes, which it may end with a `StoppedError`."""

        database = outbox.database
        self.committed = records.counters(database)
        self.nodes, self.edges, _ = self.committed
        self._saved_nodes, self._saved_edges = self.nodes, self.edges
        self._bounds_changed = 0
        self._stored_keys: KeyFilter | None = None
        """Has those of all nodes that are not in memory."""
        self._has_reach = self._has_statistics = self._has_distances = self._has_priors = False
        self._distances: list[tuple[Array, Array, Array]] = []
        self._unsaved_distances = 0
        self._look_for_side_tables(database)
        self.stacks = {
            number: Stack(number, lambda: self.outbox, chunks)
            for number, chunks in stored_chunks(database).items()
        }
        self.evidence = EvidenceRows(outbox)
        self._state_bytes, fan_out = records.first_node_sizes(database)
        """The most that were seen before the working set was last empty."""
        self._fan_out = max(8.0, fan_out)
        self.pending = self.stack(PENDING)
        self.unmeasured = records.unmeasured_numbers(database)
        """The numbers of the roots whose full solves have ended, but for their distances."""
        self.unlisted = records.unlisted_numbers(database)
        """Those of the roots that have no list of the nodes which lack distances."""
        self.stored_pass = passes.stored(database)
        self.passes: dict[tuple[int, bool], int] = {}
        """The size of each pass for finality that has been made since the graph last changed."""

    def _look_for_side_tables(self, database: Database) -> None:
        self._has_reach = self._has_reach or records.has_rows(database, schema.reach)
        self._has_statistics = self._has_statistics or records.has_rows(database, schema.tally)
        self._has_distances = self._has_distances or records.has_rows(database, schema.distance)
        self._has_priors = self._has_priors or records.has_rows(database, schema.prior)
        self.ws.has_statistics |= self._has_statistics

    def stack(self, number: int) -> Stack:
        if number not in self.stacks:
            self.stacks[number] = Stack(number, lambda: self.outbox)
        return self.stacks[number]

    @cached_property
    def swept(self) -> set[int]:
        """The numbers of the roots whose full solves have ended."""
        return records.swept_numbers(self.outbox.database)

    @property
    def wave(self) -> int:
        """How many nodes to work on at once, so that their children take little of the memory."""
        state_bytes = max(self._state_bytes, self.ws.states.strides[0])
        children_bytes = self._fan_out * (400 + 4 * state_bytes)
        least = min(MIN_WAVE, LEAST_WAVE_BYTES / children_bytes)
        return int(min(max(self.memory / WAVES_IN_MEMORY / children_bytes, least, 1), MAX_WAVE))

    # Loading

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self.outbox.label} is damaged: {what}.")

    def _admit(self, columns: Columns) -> None:
        ids, ws, database = columns["id"], self.ws, self.outbox.database
        if len(ids) == 0:
            return
        _, new = ws.claim(columns["key"])
        if new.stop - new.start != len(ids):
            raise self.damage("two nodes have the same key")
        ws.fill(new, ids, columns["state"])
        rows.scatter(ws.nodes, new, columns, rows.MUTABLE)
        if self._has_reach:
            found = database.select(schema.reach, "id", ids[may_have_reach(columns)])
            rows.scatter(ws.nodes, ws.slots_of_ids(found["id"]), found, rows.REACH)
        if self._has_statistics:
            found = database.select(schema.tally, "id", ids)
            rows.scatter(ws.statistics, ws.slots_of_ids(found["id"]), found, rows.STATISTICS)
        if self._has_distances:
            decided = (columns["low"] > 0) | (columns["high"] < 0)
            decided &= columns["kind"] != schema.TERMINAL
            found = database.select(schema.distance, "id", ids[decided], "id", "distance")
            ws.nodes["distance"][ws.slots_of_ids(found["id"])] = found["distance"]
        if self.overlay is not None:
            self.overlay.admit(ids)

    def find(self, keys: Array) -> Array:
        """The slots of keys, with NONE for those that are not stored."""
        slots = self.ws.slots_of_keys(keys)
        if self._outside and (absent := slots == NONE).any():
            if self._stored_keys is None:
                size = min(self.memory // FILTER_SHARE, FILTER_BYTES_A_KEY * self._outside)
                self._stored_keys = KeyFilter(size, older_keys=self._outside)
            if len(asked := distinct(keys[absent & self._stored_keys.may_have(keys)])):
                self._admit(found := self.outbox.database.select(schema.node, "key", asked))
                self._stored_keys.missed(len(asked) - len(found["id"]), self.outbox.database)
                slots = self.ws.slots_of_keys(keys)
        self.ws.use(slots[slots != NONE])
        return slots

    @property
    def _outside(self) -> int:
        """How many nodes are not in memory."""
        return self.nodes - self.ws.count

    def load(self, ids: Array) -> Array:
        slots = self.ws.slots_of_ids(ids)
        if np.count_nonzero(absent := slots == NONE):
            self._admit(self.outbox.database.select(schema.node, "id", ids[absent]))
            slots = self.ws.slots_of_ids(ids)
            if (slots == NONE).any():
                raise self.damage(f"node {ids[slots == NONE][0]} is missing")
        self.ws.use(slots)
        return slots

    def slot(self, node: int) -> int:
        return int(self.load(np.array([node]))[0])

    def everything(self) -> Iterator[Array]:
        """The slots of all nodes, a wave at a time, from the newest to the oldest."""
        last = self.nodes
        while last > 0:
            self.tick()
            self.make_room()
            first = max(0, last - self.wave)
            yield self.load(np.arange(first + 1, last + 1))
            last = first

    def load_children(self, slots: Array) -> Array:
        """Link those of the nodes that are expanded, and return them."""
        nodes = self.ws.nodes
        self.ws.use(expanded := slots.compress(nodes["kind"][slots] == EXPANDED))
        parents = distinct(expanded[nodes["flags"][expanded] & LINKED == 0]).astype(np.int64)
        if len(parents) == 0:
            return expanded
        ids, ws, database = nodes["id"][parents], self.ws, self.outbox.database
        edges = database.select(schema.edge, "parent", ids)
        if len(bare := np.setdiff1d(ids, edges["parent"])):
            key = nodes["key"][self.slot(bare[0])]
            raise self.damage(f"the expanded node {key:016x} has no edges")
        children = self.load(edges["child"])
        owners = ws.slots_of_ids(edges["parent"])
        ws.link(owners, edges["move"], edges["same_player"], children, merge=False)
        self._note_fan_out(len(children), len(parents))
        if self._has_statistics:
            self._load_edge_rows(schema.edge_tally, parents, rows.EDGE_STATISTICS, "visits")
        if self._has_priors:
            self._load_edge_rows(schema.prior, parents, ("prior",), "a prior")
        return expanded

    def _load_edge_rows(
        self, table: schema.Table, parents: Array, names: tuple[str, ...], what: str
    ) -> None:
        ws = self.ws
        found = self.outbox.database.select(table, "parent", ws.nodes["id"][parents])
        places = rows.edge_places(ws, parents, ws.slots_of_ids(found["parent"]), found["move"])
        if (places == NONE).any():
            raise self.damage(f"it has {what} of an edge that is missing")
        rows.scatter(ws.edge_statistics, places, found, names)

    def _note_fan_out(self, edges: int, parents: int) -> None:
        self._fan_out = max(0.9 * self._fan_out, edges / parents)

    def unlinked_parents(self, slots: Array) -> Array:
        """The ids of those parents of some nodes whose edges are not in memory."""
        nodes = self.ws.nodes
        slots = slots[nodes["flags"][slots] & ALL_PARENTS == 0]
        if len(slots) == 0:
            return np.empty(0, np.int64)
        edges = self.outbox.database.select(schema.edge, "child", nodes["id"][slots], "parent")
        ids = distinct(edges["parent"])
        here = self.ws.slots_of_ids(ids)
        return np.compress((here == NONE) | (nodes["flags"][here] & LINKED == 0), ids)

    # Growing

    def add(self, keys: Array, states: Array) -> tuple[Array, Array]:
        """The slots of some positions, and those among them that are new to the store."""
        if self._outside:
            self.find(keys)
        ws = self.ws
        slots, new = ws.claim(keys)
        fresh = np.arange(new.start, new.stop)
        source = np.empty(len(fresh), np.int64)
        places = np.flatnonzero(slots >= new.start)[::-1]
        source[slots[places] - new.start] = places  # of equal keys, the first gives the state
        ws.fill(new, np.arange(self.nodes + 1, self.nodes + 1 + len(fresh)), states[source])
        nodes = ws.nodes[new]
        nodes["low"], nodes["high"], nodes["flags"] = -self.extreme, self.extreme, ALL_PARENTS
        ws.touch(fresh, NEW_ROW)
        ws.use(fresh)
        self.nodes += len(fresh)
        return slots, fresh

    def link(
        self, parents: Array, counts: Array, moves: Array, same_player: Array, children: Array,
        *, merge: bool,
    ) -> None:  # fmt: skip
        """Give unexpanded nodes their edges. The caller then has their bounds recomputed."""
        self.passes.clear()
        owners = parents.repeat(counts)
        self.edges += self.ws.link(owners, moves, same_player, children, merge=merge)
        self.ws.nodes["kind"][parents] = EXPANDED
        self.ws.touch(parents, NEW_ROW | NEW_EDGES)
        self.ws.use(parents)
        self._note_fan_out(len(moves), max(len(parents), 1))

    def measure(self, slots: Array, distances: Array, best: Array) -> None:
        """Record the distances of distinct nodes that are not terminal."""
        nodes = self.ws.nodes
        self._distances.append((nodes["id"][slots], best, distances))
        self._unsaved_distances += len(slots)
        nodes["distance"][slots] = distances

    def save_distances(self) -> None:
        """In one run of ids, which visits each page once. Of a node's rows, the last stands."""
        if self._unsaved_distances:
            ids, best, distances = (
                np.concatenate(c)[::-1] for c in zip(*self._distances, strict=True)
            )
            ids, order = np.unique(ids, return_index=True)
            columns = {"id": ids, "best": best[order], "distance": distances[order]}
            self.outbox.add(methodcaller("upsert", schema.distance, columns))
        self._distances, self._unsaved_distances = [], 0

    # Saving

    @property
    def unsaved_rows(self) -> int:
        return self.ws.touched_count + self.edges - self._saved_edges + self._unsaved_distances

    @property
    def changed(self) -> bool:
        """Whether there is anything to commit."""
        stacks = any(stack.changed for stack in self.stacks.values())
        unsaved = (
            self.ws.touched_count or self.evidence.unsaved or self._unsaved_distances or stacks
        )
        return bool(unsaved or self.outbox.uncommitted)

    @property
    def crowded(self) -> bool:
        queued = sum(stack.unsaved_bytes for stack in self.stacks.values())
        queued += EVIDENCE_BYTES * len(self.evidence.unsaved)
        queued += self._stored_keys.bytes if self._stored_keys else 0
        return self.ws.bytes + queued > self.memory or self.ws.full

    def make_room(self) -> None:
        """If memory is full, keep only the nodes that were used last."""
        if not self.crowded:
            return
        self._before_eviction()
        ws, size = self.ws, min(self.memory // FILTER_SHARE, MAX_BYTES)
        if self._stored_keys is None or self._stored_keys.bytes != size:
            self._stored_keys = KeyFilter(size, older_keys=self._outside)
        kept = ws.recent(KEPT_SHARE * min(ws.bytes, self.memory))
        self._stored_keys.add(ws.nodes["key"][: ws.count][~kept])
        ws.keep(kept)

    def empty(self) -> None:
        """Give all memory back."""
        self._before_eviction()
        self._state_bytes = max(self._state_bytes, self.ws.states.strides[0])
        self.ws, self._stored_keys = WorkingSet(), None
        self.ws.has_statistics = self._has_statistics

    def _before_eviction(self) -> None:
        self.flush()
        if self.overlay is not None:
            self.overlay.evict()

    def flush(self) -> None:
        """Move all changes into the open transaction."""
        self._stage()
        self.outbox.flush()
        self._look_for_side_tables(self.outbox.database)

    def _stage(self) -> None:
        slots, flags = self.ws.take_touched()
        self._bounds_changed += int(np.count_nonzero(flags & NEW_BOUNDS))
        for write in rows.node_writes(self.ws, slots, flags, self._saved_nodes):
            self.outbox.add(write)
        for write in rows.edge_writes(self.ws, slots, flags):
            self.outbox.add(write)
        self._saved_nodes, self._saved_edges = self.nodes, self.edges
        self.save_distances()
        if self.overlay is not None:
            self.overlay.save()
        self.evidence.save()
        self.names.save()
        for stack in self.stacks.values():
            stack.save()

    def forget_stack(self, number: int) -> None:
        self.stacks.pop(number).save()

    def commit(
        self, kind: str, token: str, root: int, *, background: bool, after: Aftermath | None
    ) -> None:
        self.end_batch(kind, token, root)
        self.outbox.commit(background=background, after=after)

    def end_batch(self, kind: str, token: str, root: int) -> None:
        """Hand all changes to the outbox. Their entry in the log shows the bounds of `root`."""
        low, high, visits = -self.extreme, self.extreme, 0
        if root != NO_NODE:
            slot = self.slot(root)
            low, high = self.ws.nodes[["low", "high"]][slot].tolist()
            visits = int(self.ws.statistics["visits"][slot])
        self.outbox.join()  # so that only one batch's copies exist at a time
        self._stage()
        before = self.committed
        self.committed = records.Counters(self.nodes, self.edges, before.batches + 1)
        record = records.BatchRecord(
            self.committed.batches, kind, token, self.nodes - before.nodes,
            self.edges - before.edges, self._bounds_changed, self.nodes, root, low, high, visits,
        )  # fmt: skip
        self._bounds_changed = 0
        self.outbox.add_first(partial(records.log_batch, batch=record, edges=self.edges))
