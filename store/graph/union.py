"""Building one graph from several stores' nodes, edges and evidence.

No bound and no best move is copied, since two stores' choices can make a cycle. They are derived
again, from terminal values and evidence, and must then be at least as tight as any store had them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..db import records, schema
from ..db.schema import EXPANDED, NO_NODE, TERMINAL, UNEXPANDED
from ..errors import ContradictionError
from ..evidence import Evidence, Source
from ..values import Array, distinct
from . import finality, propagation, tightening
from .cache import Cache
from .contribution import Contribution, Page
from .layout import NEW_PRIORS, NEW_REACH, NEW_ROW, NEW_STATISTICS

StateCheck = Callable[[Array, Array, Array], None]
"""Gets keys, the states held for them and those offered, and raises if any two differ."""


class Union:
    """Its writes join the outbox's open transaction. Every method makes room."""

    def __init__(self, cache: Cache, *, has_rules: bool) -> None:
        self._cache, self._has_rules = cache, has_rules

    def build(self, parts: Sequence[Contribution], check: StateCheck) -> None:
        for part in parts:
            self._add_nodes(part, check)
            if self._cache.wary and self._cache.extreme == 1:
                self._promise_moves(part)
        for part, moves in zip(parts, self._number_moves(parts), strict=True):
            for span in part.spans(self._cache, backwards=True):  # so mostly children first
                self._add_edges(part, span, moves)
                self._settle()
        self._add_evidence(parts)
        for part in parts:
            self._check_bounds(part)
            self._add_reach(part)
            self._add_distances(part)

    def finish(self, token: str, *, loops: bool) -> None:
        """Work out what is final, and write what is left, as the store's first batch."""
        self._settle()
        if loops:
            finality.find_all_reach(self._cache)
        self._cache.end_batch("merge", token, NO_NODE)
        self._cache.outbox.flush()

    def _settle(self) -> None:
        while self._cache.pending:
            propagation.advance(self._cache, thorough=True)

    def _refuse(self, slots: Array, wrong: Array, what: str) -> None:
        if wrong.any():
            key = int(self._cache.ws.nodes["key"][slots[wrong.argmax()]])
            raise DisagreementError(what, key)

    # Nodes

    def _add_nodes(self, part: Contribution, check: StateCheck) -> None:
        cache = self._cache
        for first, last in part.spans(cache):
            page = part.database.scan(schema.node, first, last)
            if len(page["id"]) != last - first + 1:
                raise part.damage("a node is missing")
            slots, fresh = cache.add(page["key"], page["state"])
            nodes, old = cache.ws.nodes, slots < (fresh[0] if len(fresh) else cache.ws.count)
            check(page["key"][old], cache.ws.states[slots[old]], page["state"][old])
            part.note(nodes["id"][slots], page["low"], page["high"])

            ends, ended = page["kind"] == TERMINAL, nodes["kind"][slots] == TERMINAL
            if self._has_rules:
                self._refuse(slots, old & (ends != ended), "whether the game is over")
            self._refuse(slots, ends & ended & (page["low"] != nodes["low"][slots]), "the value")
            tightening.mark_terminal(cache, slots[ends], page["low"][ends], orphans=True)

            sweeps = part.sweeps.take(page["sweep"], mode="clip")
            depths = page["depth"] * (page["kind"] == UNEXPANDED)  # which losses are hasty
            changed = ends & ~ended
            for name, values in (("sweep", sweeps), ("depth", depths)):
                news = (nodes[name][slots] == 0) & (values != 0)
                nodes[name][slots[news]] = values[news]
                changed |= news
            cache.ws.touch(slots[changed], NEW_ROW)
            if schema.tally in part.tables:
                statistics = part.database.scan(schema.tally, first, last)
                self._add_statistics(slots[statistics["id"] - first], statistics)

    def _add_statistics(self, slots: Array, page: Page) -> None:
        ws = self._cache.ws
        ws.has_statistics, held = True, ws.statistics.take(slots)
        share = page["visits"] / np.maximum(held["visits"] + page["visits"], 1)
        ws.statistics["mean"][slots] += share * (page["mean"] - held["mean"])
        for name in ("visits", "playouts", "total"):
            ws.statistics[name][slots] += page[name]
        ws.touch(slots, NEW_STATISTICS)

    def _promise_moves(self, part: Contribution) -> None:
        """A win whose distance is known keeps its move, so it must be derived through that move.

        Otherwise a node further down that line could be derived from it, and lead back to it.
        """
        for slots, page in part.pages(self._cache, schema.distance):
            won = (part.entries(page["id"])["low"] > 0) & (page["best"] != NO_NODE)
            self._cache.ws.nodes["best"][slots[won]] = part.ids(page["best"][won])
            self._cache.ws.touch(slots[won], NEW_ROW)

    # Edges

    def _number_moves(self, parts: Sequence[Contribution]) -> list[Array | None]:
        """Each store's moves' new numbers, or None if they stay.

        A game that numbers its own moves names them alike everywhere. Otherwise each store has
        numbered the names as it met them, from 0.
        """
        names, tables = self._cache.names, [records.move_names(part.database) for part in parts]
        united = {move: name for table in tables for move, name in table.items()}
        if all(table.items() <= united.items() for table in tables):
            names.learn(np.array(list(united), np.int64), united.__getitem__)
            return [None] * len(parts)
        if any(table.keys() != set(range(len(table))) for table in tables):
            raise DisagreementError("the names of moves", None)
        return [names.number([table[move] for move in range(len(table))]) for table in tables]

    def _add_edges(self, part: Contribution, span: tuple[int, int], numbers: Array | None) -> None:
        cache, page = self._cache, part.database.scan(schema.edge, *span)
        if len(page["parent"]) == 0:
            return
        starts = np.flatnonzero(np.diff(page["parent"], prepend=NO_NODE))
        counts = np.diff(starts, append=len(page["parent"]))
        parents = cache.load(part.ids(page["parent"][starts]))
        children, again = cache.load(part.ids(page["child"])), page["same_player"]
        moves = page["move"] if numbers is None else numbers.take(page["move"], mode="clip")

        kinds = cache.ws.nodes["kind"][parents]
        self._refuse(parents, kinds == TERMINAL, "whether the game is over")
        bare = kinds == UNEXPANDED
        new = np.repeat(bare, counts)
        cache.link(parents[bare], counts[bare], moves[new], again[new], children[new], merge=False)
        propagation.recompute(cache, parents[bare])
        if schema.edge_tally in part.tables or schema.prior in part.tables or not bare.all():
            places = self._places(parents, counts, moves, again, children)
            self._add_edge_statistics(part, span, page, places)

    def _places(
        self, parents: Array, counts: Array, moves: Array, again: Array, children: Array
    ) -> Array:
        """Where the union has a store's edges, which must be all that their parents have.

        Stores may name an edge after different ones of the moves that mirror each other. Only a
        caller's moves never share an edge.
        """
        ws = self._cache.ws
        fan = ws.fan(self._cache.load_children(parents))
        self._refuse(parents, ws.nodes["count"][parents] != counts, "the moves")
        if self._has_rules:
            held, given = fan.children << 1 | fan.same_player, children << 1 | again
        else:
            held, given = ws.edges["move"][fan.edges], moves
        ours, theirs = (np.argsort(fan.rows << 32 | labels) for labels in (held, given))
        differ = (held[ours] != given[theirs]) | (fan.children[ours] != children[theirs])
        self._refuse(
            parents[fan.rows], differ | (fan.same_player[ours] != again[theirs]), "the moves"
        )
        places = np.empty(len(moves), np.int64)
        places[theirs] = fan.edges[ours]
        return places

    def _add_edge_statistics(
        self, part: Contribution, span: tuple[int, int], edges: Page, places: Array
    ) -> None:
        ws, labels = self._cache.ws, (edges["parent"] - span[0]) << 32 | edges["move"]

        def rows_of(table: schema.Table) -> tuple[Array, Page]:
            page = part.database.scan(table, *span)
            wanted = (page["parent"] - span[0]) << 32 | page["move"]
            rows = np.minimum(np.searchsorted(labels, wanted), len(labels) - 1)
            if (labels[rows] != wanted).any():
                raise part.damage("it has statistics of an edge that is missing")
            ws.has_statistics = True
            return places[rows], page

        if schema.edge_tally in part.tables:
            found, page = rows_of(schema.edge_tally)
            for name in ("visits", "loops"):
                ws.edge_statistics[name][found] += page[name]
            ws.edge_statistics["unsaved"][found] = True
            ws.touch(distinct(ws.edges["parent"][found]), NEW_STATISTICS)
        if schema.prior in part.tables:  # the first store that has a node's priors gives them
            found, page = rows_of(schema.prior)
            parents = ws.edges["parent"][found]
            new = ~np.isin(parents, parents[ws.edge_statistics["prior"][found] > 0])
            ws.edge_statistics["prior"][found[new]] = page["prior"][new]
            ws.touch(distinct(parents[new]), NEW_PRIORS)

    # What is known

    def _add_evidence(self, parts: Sequence[Contribution]) -> None:
        """Leaves' first, and then the rest, in the order of its plies.

        With loops, a node gets a best move only when a child raises its `low`. So its children
        must have every chance to do that before its own evidence does.
        """
        cache, late = self._cache, []
        for part in parts:
            for slots, page in part.pages(cache, schema.evidence):
                leaves = cache.ws.nodes["kind"][slots] != EXPANDED
                for source in distinct(page["source"]).tolist():
                    columns = (page[name] for name in ("low", "high", "best_key", "plies"))
                    found, rows = Evidence(Source(source), *columns), page["source"] == source
                    tightening.tighten(cache, slots[rows & leaves], found[rows & leaves], None)
                    rows &= ~leaves
                    cache.evidence.add(cache.ws.nodes["id"][slots[rows]], found[rows])
                self._settle()
        for part in parts:
            for slots, page in part.pages(cache, schema.evidence):
                nodes = cache.ws.records(slots)
                news = (page["low"] > nodes["low"]) | (page["high"] < nodes["high"])
                claims = [page["plies"], nodes["id"], page["low"], page["high"]]
                late.append(np.column_stack(claims)[news])
        if late:
            self._narrow_in_order(np.concatenate(late))

    def _narrow_in_order(self, claims: Array) -> None:
        cache = self._cache
        while len(claims):
            cache.make_room()
            rows = np.flatnonzero(claims[:, 0] == claims[:, 0].min())[: cache.wave]
            rows = rows[np.unique(claims[rows, 1], return_index=True)[1]]
            _, ids, lows, highs = claims[rows].T
            tightening.narrow(cache, cache.load(ids), lows, highs)
            self._settle()
            claims = np.delete(claims, rows, axis=0)

    def _check_bounds(self, part: Contribution) -> None:
        cache = self._cache
        for first, last in part.spans(cache):
            claims = part.entries(np.arange(first, last + 1))
            claims = claims[(claims["low"] > -cache.extreme) | (claims["high"] < cache.extreme)]
            slots = cache.load(claims["id"])
            nodes = cache.ws.records(slots)
            looser = (nodes["low"] < claims["low"]) | (nodes["high"] > claims["high"])
            self._refuse(slots, looser, "the bounds")

    def _add_reach(self, part: Contribution) -> None:
        """What no search could change in one store, none can change in the union."""
        for slots, page in part.pages(self._cache, schema.reach):
            ws = self._cache.ws
            nodes = ws.records(slots)
            passed = (nodes["low"] > page["low_reach"]) | (nodes["high"] < page["high_reach"])
            self._refuse(slots, passed, "the bounds")
            higher = page["high_reach"] > nodes["high_reach"]
            ws.nodes["hold"][slots[higher]] = part.ids(page["hold"][higher])
            ws.nodes["high_reach"][slots[higher]] = page["high_reach"][higher]
            ws.nodes["low_reach"][slots] = np.minimum(nodes["low_reach"], page["low_reach"])
            ws.touch(slots, NEW_REACH)

    def _add_distances(self, part: Contribution) -> None:
        for slots, page in part.pages(self._cache, schema.distance):
            held = self._cache.ws.nodes["distance"][slots]
            self._refuse(slots, (held != 0) & (held != page["distance"]), "the distance")
            news = (held == 0) | (page["best"] != NO_NODE)
            self._cache.measure(slots[news], page["distance"][news], part.ids(page["best"][news]))


class DisagreementError(ContradictionError):
    """Its message is only what the stores disagree on."""
