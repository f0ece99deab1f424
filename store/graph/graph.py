"""The stored graph, as named operations on many nodes at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from ..db import records, schema
from ..db.outbox import Outbox
from ..db.schema import NO_NODE, UNEXPANDED
from ..errors import StorageError
from ..evidence import Evidence
from ..values import Array, Id, Ids, Keys, Slots, distinct
from . import distance, finality, horizons, propagation, statistics, tightening
from .cache import Cache
from .contribution import Contribution
from .evidence_rows import EvidenceRow
from .frontier import frontier
from .horizons import Horizon, Side
from .layout import NEW_ROW
from .nodes import Nodes
from .sweep import Sweep
from .union import DisagreementError, Union
from .view import View
from .working_set import Fan

__all__ = [
    "NO_NODE", "Contribution", "DisagreementError", "Fan", "Graph", "Horizon", "Nodes", "Side",
    "Sweep",
]  # fmt: skip

DEFAULT_MEMORY = 256 << 20


class Graph:
    """Every look-up returns a copy. Slots stay valid unless a method says that it *makes room*.

    Changes gather in memory, and in the open transaction, until `commit`. After an error, they
    are dropped with the session's outbox.
    """

    def __init__(self, outbox: Callable[[], Outbox], extreme: int, *, wary: bool = False) -> None:
        """In a `wary` graph, a node whose `low` is evidence gets a best move only from `ground`."""
        self.extreme, self._wary = extreme, wary
        self._outbox = outbox
        self._held: Cache | None = None

    @property
    def _cache(self) -> Cache:
        outbox = self._outbox()
        if self._held is None or self._held.outbox is not outbox:
            self._held = Cache(outbox, self.extreme, DEFAULT_MEMORY, wary=self._wary)
        return self._held

    # Memory

    @contextmanager
    def allowed(self, memory: int, database_cache: int, tick: Callable[[], None]) -> Iterator[None]:
        """`tick` is called now and then during long passes, and may raise to end them."""
        cache = self._cache
        cache.outbox.database.set_cache(database_cache)
        cache.memory, cache.tick = memory, tick
        try:
            yield
        finally:
            cache.tick = lambda: None

    @property
    def wave(self) -> int:
        return self._cache.wave

    @property
    def crowded(self) -> bool:
        return self._cache.crowded

    @property
    def fullness(self) -> float:
        return self._cache.ws.bytes / self._cache.memory

    @property
    def loaded(self) -> tuple[object, int]:
        """Something that is replaced whenever room is made, and the number of slots in use."""
        return self._cache.ws.era, self._cache.ws.count

    def make_room(self, *, surely: bool = False) -> None:
        if surely or self._cache.crowded:
            self._cache.spill()

    def waves(self, ids: Ids) -> Iterator[Slots]:
        """Makes room."""
        for start in range(0, len(ids), wave := self.wave):
            self.make_room()
            yield self.load(ids[start : start + wave])

    # Reading

    def __len__(self) -> int:
        return self._cache.nodes

    def find(self, keys: Keys) -> Slots:
        """NONE for a key that is not stored."""
        return self._cache.find(keys)

    def load(self, ids: Ids | Id) -> Slots:
        return self._cache.load(np.atleast_1d(ids))

    def nodes(self, slots: Slots) -> Nodes:
        return Nodes(self._cache.ws.records(slots))

    def node(self, node: Id) -> Nodes:
        slots = self.load(node)
        return Nodes(self._cache.ws.records(slots)[0])

    def bounds_in_memory(self, node: Id) -> tuple[int, int] | None:
        """Never waits for the database, but raises the error of a commit that has failed."""
        self._cache.outbox.check()
        ws = self._cache.ws
        slot = ws.slots_of_ids(np.array([node]))[0]
        return None if slot < 0 else (int(ws.nodes["low"][slot]), int(ws.nodes["high"][slot]))

    def states(self, slots: Slots) -> Array:
        return self._cache.ws.states.take(slots, axis=0)

    def leaves(self, slots: Slots) -> Slots:
        """Those of the nodes that are neither expanded nor terminal, once each."""
        return distinct(slots[self._cache.ws.nodes["kind"][slots] == UNEXPANDED]).astype(np.int64)

    def load_edges(self, slots: Slots) -> None:
        self._cache.load_children(slots)

    def edges(self, slots: Slots) -> Fan:
        """The edges of some nodes, whose children are loaded."""
        self._cache.load_children(slots)
        return self._cache.ws.fan(slots)

    def moves(self, fan: Fan) -> Array:
        moves: Array = self._cache.ws.edges["move"][fan.edges]
        return moves

    def move_names(self) -> dict[int, str]:
        return self._cache.names.names

    def visits(self, slots: Slots) -> tuple[Array, Array]:
        """UCT's visits and unclamped means."""
        found = self._cache.ws.statistics
        return found["visits"][slots], found["mean"][slots]

    def edge_visits(self, fan: Fan) -> Array:
        visits: Array = self._cache.ws.edge_statistics["visits"][fan.edges]
        return visits

    def view(self, *, visiting: bool = False) -> View:
        self._cache.ws.has_statistics |= visiting
        return self._cache.ws.arrays

    def frontier(
        self, root: Id, limit: int | None, hurried: Callable[[], bool] = lambda: False
    ) -> Ids:
        """The oldest unexpanded nodes that can still change a root. Makes room."""
        return frontier(self._cache, root, limit, hurried)

    def union(self, *, has_rules: bool) -> Union:
        """For an empty graph."""
        return Union(self._cache, has_rules=has_rules)

    def damage(self, what: str) -> StorageError:
        return self._cache.damage(what)

    # Growing

    def add(self, keys: Keys, states: Array) -> tuple[Slots, Slots]:
        """The slots of some positions, and those among them that are new to the store."""
        return self._cache.add(keys, states)

    def add_roots(self, ids: Sequence[Id], texts: list[str]) -> None:
        outbox = self._cache.outbox
        if new := records.new_roots(outbox.database, list(ids), texts):
            outbox.insert(schema.root, new)
            outbox.flush()

    def proof_nodes(self, root: Id) -> int:
        """The greatest `--proof-nodes` that a run from this root has seen through."""
        return records.proof_nodes(self._cache.outbox.database, root)

    def set_proof_nodes(self, root: Id, count: int) -> None:
        self._cache.outbox.add(partial(records.set_proof_nodes, root=root, count=count))

    def number_moves(self, names: Sequence[str], *, add: bool = True) -> Array:
        """New names get numbers too; or, without `add`, NONE."""
        return self._cache.names.number(names, add=add)

    def name_moves(self, moves: Array, name_of: Callable[[int], str]) -> None:
        self._cache.names.learn(distinct(moves), name_of)

    def link(
        self, parents: Slots, counts: Array, moves: Array, same_player: Array, children: Slots,
        *, merge: bool,
    ) -> None:  # fmt: skip
        """Expand distinct leaves. With `merge`, moves that have one effect share an edge."""
        self._cache.link(parents, counts, moves, same_player, children, merge=merge)
        propagation.recompute(self._cache, parents)

    def sweep(self, root: Id) -> Sweep:
        return Sweep(self._cache, root)

    # Bounds. Changes spread at once through the nodes in memory, and leave the rest pending.

    def mark_terminal(self, slots: Slots, values: Array, *, orphans: bool = False) -> None:
        tightening.mark_terminal(self._cache, slots, values, orphans=orphans)

    def tighten(self, slots: Slots, found: Evidence, nodes: Array | None = None) -> None:
        tightening.tighten(self._cache, slots, found, nodes)

    def retract(self, ids: Ids) -> None:
        """Makes room."""
        tightening.retract(self._cache, ids)

    def ground(self, slots: Slots, lows: Array, best: Ids) -> None:
        """Give a proof's best moves to its nodes, and drop the evidence that it makes needless.

        A node keeps its own move if its `low` is above the proof's. One proof takes one batch.
        """
        tightening.ground(self._cache, slots, lows, best)

    def choose(self, slots: Slots, chosen: Ids) -> None:
        """Give best moves to distinct, expanded nodes that are final, as their children are."""
        tightening.choose(self._cache, slots, chosen)

    def measure(self, slots: Slots, distances: Array, best: Ids) -> None:
        """Record the exact distances of distinct nodes that are won or lost, and not terminal.

        `best` has the child on such a line, which readers then take for the best move; or NO_NODE.
        """
        self._cache.measure(slots, distances.astype(np.int32), best.astype(np.int64))

    def measured_children(self, ids: Ids) -> dict[int, int]:
        """By id, for those of the nodes that have a distance: the child on its line."""
        self._cache.save_distances()
        (outbox := self._cache.outbox).flush()
        found = outbox.database.select(schema.distance, "id", ids, "id", "best")
        return dict(zip(found["id"].tolist(), found["best"].tolist(), strict=True))

    def horizons(self, ids: Ids) -> dict[Side, Horizon]:
        return horizons.stored(self._cache.outbox, ids)

    def set_horizons(self, found: dict[Side, Horizon]) -> None:
        if found:
            horizons.save(self._cache.outbox, found)

    def begin_measuring(self) -> None:
        """Have distances derived for all that full solves have reached."""
        distance.begin(self._cache)

    @property
    def measuring(self) -> bool:
        """Whether distances are being derived. No others may be recorded until that has ended."""
        return bool(self._cache.unmeasured)

    def derive_distances(self) -> None:
        """Do a wave of that. Makes room."""
        distance.advance(self._cache)

    def evidence(self, ids: Ids) -> dict[int, EvidenceRow]:
        return self._cache.evidence.of(ids)

    def with_evidence(self, limit: int | None = None) -> Ids:
        return self._cache.evidence.ids(limit)

    def shun(self, parent: Slots, hasty: Slots) -> None:
        """Have a lost node choose again, knowing that some of its children end at the next move."""
        ws = self._cache.ws
        ws.nodes["depth"][hasty], ws.nodes["effort"][hasty] = 1, 0
        ws.touch(hasty, NEW_ROW)
        propagation.recompute(self._cache, parent)

    @property
    def pending(self) -> bool:
        return bool(self._cache.pending)

    def propagate(self, *, thorough: bool = False) -> None:
        """Do a wave of what is pending. Makes room."""
        propagation.advance(self._cache, thorough=thorough)

    def find_reach(self, root: Id, *, everywhere: bool = False) -> int:
        """Bring `final` up to date below a root, and return the size of the pass. Makes room."""
        return finality.find_reach(self._cache, root, everywhere=everywhere)

    def resume_pass(self) -> None:
        """Finish a pass for finality that was stopped. The graph must not change before that."""
        finality.resume(self._cache)

    def abandon_pass(self) -> None:
        finality.abandon(self._cache)

    def back_up(self, descents: statistics.Descents, results: Array) -> None:
        statistics.back_up(self._cache, descents, results)

    def add_priors(
        self, parents: Slots, children: Slots, same_player: Array, priors: Array
    ) -> None:
        """Give linked nodes priors, a row for each move. Moves with one effect add theirs up."""
        statistics.add_priors(self._cache, parents, children, same_player, priors)

    def forget_statistics(self) -> None:
        statistics.forget(self._cache)

    def restart(self, root: Id) -> int | None:
        """The playouts that an unfinished `uct --restart` from this root aims at."""
        (outbox := self._cache.outbox).flush()
        return records.restart(outbox.database, root)

    def set_restart(self, root: Id, playouts: int | None) -> None:
        self._cache.outbox.add(partial(records.set_restart, root=root, playouts=playouts))

    @property
    def provenance(self) -> str | None:
        """The record of whose statistics it holds: empty for playouts, and None without any."""
        return records.provenance(self._cache.outbox.database)

    @provenance.setter
    def provenance(self, record: str) -> None:
        self._cache.outbox.add(partial(records.set_provenance, record=record))

    def abandon_descents(self) -> None:
        ws = self._cache.ws
        ws.statistics["in_flight"][: ws.count] = 0
        ws.edge_statistics["in_flight"][: ws.edge_count] = 0

    # Saving

    @property
    def fingerprint(self) -> records.Fingerprint:
        """What the store remembers of the rules that it was written under."""
        return records.fingerprint(self._cache.outbox.database)

    @fingerprint.setter
    def fingerprint(self, record: records.Fingerprint) -> None:
        self._cache.outbox.add(partial(records.set_fingerprint, record=record))

    @property
    def batches(self) -> int:
        return self._cache.committed.batches

    @property
    def unsaved_rows(self) -> int:
        return self._cache.unsaved_rows

    @property
    def changed(self) -> bool:
        return self._cache.changed

    def commit(
        self, kind: str, token: str, root: int = NO_NODE, *, background: bool = False,
        after: Callable[[float, int], object] | None = None,
    ) -> None:  # fmt: skip
        """End the batch. `after` gets the seconds that writing took, and the store's bytes."""
        self._cache.commit(kind, token, root, background=background, after=after)
