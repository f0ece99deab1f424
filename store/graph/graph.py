"""The stored graph, as named operations on many nodes at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ..db.names import MoveNames
from ..db.outbox import Outbox
from ..db.schema import NO_NODE, UNEXPANDED
from ..errors import StorageError
from ..evidence import Evidence
from ..values import Array, Id, Ids, Keys, Slots, distinct
from . import groups, propagation, tightening
from .cache import Cache
from .contribution import Contribution
from .evidence_rows import EvidenceRows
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

    def _live(self, slots: Slots) -> Slots:
        """Catches a slot from before room was made, unless as many nodes have been loaded since."""
        if len(slots) and slots[slots.argmax()] >= self._cache.ws.count:
            raise IndexError("a slot was kept while the graph made room: keep the node's id")
        return slots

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
    def loaded(self) -> tuple[object, int]:
        """Something that is replaced whenever room is made, and the number of slots in use."""
        return self._cache.ws.era, self._cache.ws.count

    def make_room(self, *, surely: bool = False) -> None:
        """If memory is full, keep only the nodes that were used last; or, `surely`, none."""
        if surely:
            self._cache.empty()
        else:
            self._cache.make_room()

    def use(self, slots: Slots) -> None:
        """Note that a search's own kernel has needed some nodes, as a look-up would."""
        self._cache.ws.use(slots)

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
        return Nodes(self._cache.ws.records(self._live(slots)))

    def node(self, node: Id) -> Nodes:
        slots = self.load(node)
        return Nodes(self._cache.ws.records(slots)[0])

    def bounds_in_memory(self, node: Id) -> tuple[int, int] | None:
        """Never waits for the database, but raises the error of a commit that has failed."""
        self._cache.outbox.check()
        ws = self._cache.ws
        slot = ws.slots_of_ids(np.array([node]))[0]
        return None if slot < 0 else (int(ws.nodes["low"][slot]), int(ws.nodes["high"][slot]))

    def ids(self, slots: Slots) -> Ids:
        ids: Ids = self._cache.ws.nodes["id"][self._live(slots)]
        return ids

    def states(self, slots: Slots) -> Array:
        return self._cache.ws.states.take(self._live(slots), axis=0)

    def leaves(self, slots: Slots) -> Slots:
        """Those of the nodes that are neither expanded nor terminal, once each."""
        return distinct(slots[self._cache.ws.nodes["kind"][slots] == UNEXPANDED]).astype(np.int64)

    def load_edges(self, slots: Slots) -> None:
        self._cache.load_children(slots)

    def edges(self, slots: Slots) -> Fan:
        """The edges of some nodes, whose children are loaded."""
        self._cache.load_children(self._live(slots))
        return self._cache.ws.fan(slots)

    def moves(self, fan: Fan) -> Array:
        moves: Array = self._cache.ws.edges["move"][fan.edges]
        return moves

    @property
    def distances(self) -> groups.Distances:
        return groups.Distances(self._cache)

    @property
    def finality(self) -> groups.Finality:
        return groups.Finality(self._cache)

    @property
    def statistics(self) -> groups.Statistics:
        return groups.Statistics(self._cache)

    @property
    def proof_numbers(self) -> groups.ProofNumbers:
        return groups.ProofNumbers(self._cache)

    @property
    def metadata(self) -> groups.Metadata:
        return groups.Metadata(self._cache)

    @property
    def names(self) -> MoveNames:
        return self._cache.names

    @property
    def evidence(self) -> EvidenceRows:
        """For reading. `tighten` adds to it."""
        return self._cache.evidence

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
        tightening.tighten(self._cache, self._live(slots), found, nodes)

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

    # Saving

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
