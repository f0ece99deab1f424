"""Checks of the whole graph that need no rules. Each yields a sentence for a few faults."""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from ..db import records, schema
from ..db.schema import EXPANDED, UNEXPANDED
from ..evidence import Evidence, Source
from ..graph.bounds import may_have_reach
from ..graph.graph import Graph
from ..graph.propagation import GROUNDED, GROUNDED_BY_BEST
from ..graph.scratch import Scratch
from ..values import Array, Slots
from .against_children import (
    bound_faults,
    distance_faults,
    distances_of,
    faults,
    given_bounds,
    statistics_faults,
)

ATTACHED = {
    schema.reach: "a mark of finality",
    schema.tally: "visits",
    schema.edge_tally: "visits of moves",
    schema.prior: "priors",
    schema.evidence: "evidence",
    schema.distance: "a distance",
    schema.horizon: "a search for a shortest win",
    schema.proof_number: "proof numbers",
    schema.root: "a root",
}
"""The tables whose rows each belong to a node, and what to call such a row."""


class GraphCheck:
    """Its checks make room."""

    def __init__(self, graph: Graph) -> None:
        self._cache = cache = graph._cache  # a check goes by the rows, not by the graph's account
        self.edges = cache.edges

    def faults(self, slots: Slots, what: str) -> Iterator[str]:
        return faults(self._cache, slots, what)

    @property
    def has_evidence(self) -> bool:
        return records.has_rows(self._cache.outbox.database, schema.evidence)

    def count_evidence(self) -> int:
        """All but a tablebase's."""
        searched = schema.evidence.c.source != int(Source.TABLEBASE)
        return records.count_rows(self._cache.outbox.database, schema.evidence, searched)

    def evidence(self, *sources: Source) -> Iterator[tuple[Slots, Evidence]]:
        """From these sources, a wave at a time, the newest nodes first."""
        cache = self._cache
        for last in range(cache.nodes, 0, -(wave := cache.wave)):
            cache.make_room()
            found = cache.outbox.database.scan(schema.evidence, last - wave + 1, last)
            kept = np.isin(found["source"], sources)
            ids, *columns = (found[n][kept] for n in ("id", "low", "high", "best_key", "plies"))
            if len(ids):
                yield cache.load(ids), Evidence(sources[0], *columns)

    def probed_distances(self) -> Iterator[Slots]:
        """The nodes whose distances do not follow from their children's."""
        cache = self._cache
        for slots in cache.everything() if self.has_distances else ():
            found = distances_of(cache, slots)
            yield found.slots[~found.derived]

    @property
    def has_distances(self) -> bool:
        return records.has_rows(self._cache.outbox.database, schema.distance)

    def local_faults(self, also: Callable[[Slots], Iterator[str]]) -> Iterator[str]:
        """Counts that are off, and what `also` and each node's children show to be wrong."""
        cache, database = self._cache, self._cache.outbox.database
        yield from (f"The file is damaged: {fault}." for fault in database.structural_faults())
        for table, count in ((schema.node, cache.nodes), (schema.edge, cache.edges)):
            if (found := records.count_rows(database, table)) != count:
                what = table.name.removeprefix("ns_")
                yield f"The store has {found} {what}s, but its batches added {count}."
        if records.count_rows(database, schema.batch) != cache.committed.batches:
            yield "The log of batches has gaps."
        settled, edges = not cache.pending, 0
        unclaimed = {table: records.count_rows(database, table) for table in ATTACHED}
        has_distances = self.has_distances
        measured = list(cache.swept - cache.unmeasured - cache.unlisted)
        for slots in cache.everything():
            yield from also(slots)
            yield from bound_faults(cache, slots, settled=settled)
            if has_distances or measured:
                yield from distance_faults(cache, slots, measured)
            nodes = cache.ws.records(slots)
            edges += int(nodes["count"].sum())
            skipped = np.isin(nodes["sweep"], list(cache.swept)) & (nodes["kind"] == UNEXPANDED)
            yield from faults(cache, slots[skipped], "was left out of a full solve that has ended")
            if cache.ws.has_statistics:
                yield from statistics_faults(cache, slots)
            for table in ATTACHED:
                if unclaimed[table]:
                    unclaimed[table] -= self._attached_rows(table, nodes)
        if edges < cache.edges:
            yield f"{cache.edges - edges} edges are missing, or leave nodes that are not expanded."
        if not cache.ws.has_statistics and records.has_rows(database, schema.edge_tally):
            yield "Moves have visits, but no node has."
        for table, what in ATTACHED.items():
            if unclaimed[table]:
                yield f"The store has {what} for a node that is missing or can have none."

    def _attached_rows(self, table: schema.Table, nodes: Array) -> int:
        """The working set reads these rows for some nodes only, but the views read them all."""
        if table is schema.reach:
            nodes = nodes[may_have_reach(nodes)]
        elif table in (schema.edge_tally, schema.prior):
            nodes = nodes[nodes["kind"] == EXPANDED]
        by = table.primary_key.columns.keys()[0]
        return len(self._cache.outbox.database.select(table, by, nodes["id"], by)[by])

    def ungrounded(self) -> list[str]:
        """Bounds that only prop each other up round a loop, and best moves that never end."""
        stalled = self._unreached(
            GROUNDED_BY_BEST, "has a best move that goes round a loop for ever"
        )
        what = "has bounds that rest on a loop, not on terminal values or evidence"
        return stalled and (self._unreached(GROUNDED, what) or stalled)

    def _unreached(self, mode: int, what: str) -> list[str]:
        """Propagate afresh from terminal values and evidence, and list nodes that claim more."""
        cache = self._cache
        with closing(Scratch(cache)) as scratch:
            work = scratch.stack()
            for slots in cache.everything():
                low, high = given_bounds(cache, slots)
                scratch.mark(slots, low=low, high=high)
                work.push(cache.ws.nodes["id"][slots[cache.ws.nodes["kind"][slots] == EXPANDED]])
            scratch.propagate(work, mode)
            for slots in cache.everything():
                nodes, marks = cache.ws.records(slots), cache.ws.scratch.take(slots)
                short = (marks["low"] < nodes["low"]) | (marks["high"] > nodes["high"])
                if short.any():
                    return list(faults(cache, slots[short], what))
        return []
