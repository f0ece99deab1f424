"""The operations of a `Graph` that go by a topic, such as `graph.distances.record`."""

from collections.abc import Sequence
from functools import partial
from operator import methodcaller

import numpy as np

from ..db import records, schema
from ..db.database import Columns
from ..values import Array, Id, Ids, Slots
from . import distance, finality, horizons, statistics
from .cache import Cache
from .horizons import Horizon, Side
from .layout import LINKED
from .working_set import Fan


class _Group:
    """Ask the graph for it at each use, since an error replaces the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache


class Distances(_Group):
    """The lengths of best play, and how far searches for the shortest have got."""

    def record(self, slots: Slots, distances: Array, best: Ids) -> None:
        """Record the exact distances of distinct nodes that are won or lost, and not terminal.

        `best` has the child on such a line, which readers then take for the best move; or NO_NODE.
        """
        self._cache.measure(slots, distances.astype(np.int32), best.astype(np.int64))

    def children(self, ids: Ids) -> dict[int, int]:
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

    def begin_deriving(self) -> None:
        """Have distances derived for all that full solves have reached."""
        distance.begin(self._cache)

    @property
    def deriving(self) -> bool:
        """Whether distances are being derived. No others may be recorded until that has ended."""
        return bool(self._cache.unmeasured)

    def derive(self) -> None:
        """Do a wave of deriving them. Makes room."""
        distance.advance(self._cache)


class Finality(_Group):
    """Passes that work out which nodes are final."""

    def find_reach(self, root: Id, *, everywhere: bool = False) -> int:
        """Bring `final` up to date below a root, and return the size of the pass. Makes room."""
        return finality.find_reach(self._cache, root, everywhere=everywhere)

    def resume(self) -> None:
        """Finish a pass for finality that was stopped. The graph must not change before that."""
        finality.resume(self._cache)

    def abandon(self) -> None:
        finality.abandon(self._cache)


class Statistics(_Group):
    """UCT's visits, means and priors."""

    def visits(self, slots: Slots) -> tuple[Array, Array]:
        """UCT's visits and unclamped means."""
        found = self._cache.ws.statistics
        return found["visits"][slots], found["mean"][slots]

    def edge_visits(self, fan: Fan) -> Array:
        visits: Array = self._cache.ws.edge_statistics["visits"][fan.edges]
        return visits

    def back_up(self, descents: statistics.Descents, results: Array) -> None:
        statistics.back_up(self._cache, descents, results)

    def add_priors(
        self, parents: Slots, children: Slots, same_player: Array, priors: Array
    ) -> None:
        """Give linked nodes priors, a row for each move. Moves with one effect add theirs up."""
        statistics.add_priors(self._cache, parents, children, same_player, priors)

    def forget(self) -> None:
        statistics.forget(self._cache)

    def abandon_descents(self) -> None:
        ws = self._cache.ws
        ws.statistics["in_flight"][: ws.count] = 0
        ws.edge_statistics["in_flight"][: ws.edge_count] = 0


class ProofNumbers(_Group):
    """The last proof numbers of nodes whose children have left memory. They only order a search."""

    def record(self, columns: Columns) -> None:
        self._cache.outbox.add(methodcaller("upsert", schema.proof_number, columns))
        self._cache.outbox.flush()

    def of_unlinked(self, slots: Slots, threshold: int) -> tuple[Slots, Columns]:
        """The rows of those of the nodes whose edges are not in memory, and the slot of each."""
        ws = self._cache.ws
        slots = slots[ws.nodes["kind"][slots] == schema.EXPANDED]
        ids = ws.nodes["id"][slots[ws.nodes["flags"][slots] & LINKED == 0]]
        if len(ids) == 0:
            return ids, dict.fromkeys(schema.proof_number.c.keys(), ids)
        found = self._cache.outbox.database.select(schema.proof_number, "id", ids)
        found = {name: column[found["threshold"] == threshold] for name, column in found.items()}
        return ws.slots_of_ids(found["id"]), found


class Metadata(_Group):
    """What a store records of its roots, its rules and its evaluator. It commits with the batch."""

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

    def costs(self, root: Id) -> str | None:
        """What the parts of its unfinished proof have cost, as the proof search wrote it."""
        return records.costs(self._cache.outbox.database, root)

    def set_costs(self, root: Id, costs: str | None) -> None:
        self._cache.outbox.add(partial(records.set_costs, root=root, costs=costs))

    def note_bounds(self, digests: str) -> None:
        """That the store may rest on its game's `bounds`."""
        self._cache.outbox.add(partial(records.note_bounds, digests=digests))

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

    @property
    def fingerprint(self) -> records.Fingerprint:
        """What the store remembers of the rules that it was written under."""
        return records.fingerprint(self._cache.outbox.database)

    @fingerprint.setter
    def fingerprint(self, record: records.Fingerprint) -> None:
        self._cache.outbox.add(partial(records.set_fingerprint, record=record))
