"""The prover's moves, chosen so that a strategy has few nodes.

A move to a node that the strategy has already is free. Otherwise, of the children that are known to
be good enough, those are taken that serve the most parents for the least work.

A claim's `within` also says where its proof goes on:

    STORED      in the stored graph, if that has it
    WON - n     with loops: by probes, which will find a win of unknown length
    plies       with loops: by probes, which will find a win within so many
    0           in a tablebase; or, without loops, by probes

It never rises along a move. Where a win must make progress it falls, but for two runs of moves that
end by themselves: stored best moves, and a tablebase's, whose distances fall.
"""

import numpy as np

from ...evidence import UNCOUNTED
from ...graph.bounds import result
from ...rules.prober import Question
from ...values import ONGOING, Array, Keys, seen_by_parent, stack_rows
from ..claims import borne_out, handed_down
from ..walk import Moves
from .knowledge import FACTS, Knowledge
from .nodes import NONE, Nodes, tags_of
from .sizes import sizes
from .subject import Subject

STORED = 1 << 40
WON = STORED - 1
MAX_PLIES = 1 << 32
MAX_SIZE = 1e30

LONGEST = 60
"""A win's proof is taken to double every two plies, up to so many."""
TRIES = 4
"""So many of a claim's most promising children are probed, before the claim itself is."""


class Chooser:
    """A `Choose` for the strategy that gets at least a `target`. No settled child is needed."""

    def __init__(self, subject: Subject, store: Knowledge, nodes: Nodes, target: int) -> None:
        self._subject, self._store, self._nodes, self._target = subject, store, nodes, target
        self._loops = subject.rules.identity.loops
        self._counting = self._loops and target > 0

    def settled(self, states: Array, values: Array, claims: Array) -> Array:
        """bool: whether the checker takes each claim as proved, by an ending or by `bounds`."""
        settled: Array = (values != ONGOING) & borne_out(claims, values, values)
        if "bounds" in self._subject.trusts:
            rows = np.flatnonzero(values == ONGOING)
            _, firsts, places = np.unique(claims["node"][rows], True, True)
            bounds = self._store.paced(self._subject.rules.bounds, states[rows[firsts]])
            low, high = bounds.reshape(-1, 2)[places].T
            sure = np.where(claims["holds"][rows], low, -high)
            settled[rows] = sure >= (max(self._target, 1) if self._loops else self._target)
        return settled

    def __call__(self, claims: Array, moves: Moves, below: Array) -> Array:
        rows, holds = moves.rows, claims["holds"]
        values = moves.values(np.arange(len(rows)))
        settled = self.settled(moves.states, values, below)
        below["within"][claims["within"][rows] == STORED] = STORED
        needed: Array = ~holds[rows] & ~settled
        refuted = _any(rows, needed & (values != ONGOING), len(claims))
        self._store.probes.require(~refuted, moves.parents, "a bound")

        choosing = holds & ~_any(rows, settled, len(claims))
        edges = np.flatnonzero(choosing[rows] & (values == ONGOING))
        numbers = self._nodes.find(tags_of(moves.keys[edges], below["holds"][edges]))
        plies, free = self._nodes.records["within"][numbers], numbers != NONE
        if self._counting:
            free &= plies < claims["within"][rows[edges]]
        below["within"][edges[free]] = plies[free]
        needed[taken := _firsts(rows, edges[free])] = True
        choosing[rows[taken]] = False

        if choosing.any():
            self._store.probes.require(
                ~choosing | _any(rows, values == ONGOING, len(claims)), moves.parents, "a bound"
            )
            edges = edges[choosing[rows[edges]]]
            wave = _Wave(claims[choosing], _part(moves, choosing, edges), below[edges])
            self._find_ways(wave, claims["node"][choosing].view(np.uint64))
            below[edges] = wave.below
            needed[edges[wave.cover()]] = True
        return needed

    def _find_ways(self, wave: "_Wave", keys: Keys) -> None:
        """Give each claim at least one."""
        store, stored = self._store, wave.claims["within"] == STORED
        if (known := stored | store.has_tablebases).any():
            own = self._look_up(wave, keys, known)
            # Nothing but the graph can show that endless play is safe.
            lacking = stored & wave.lacking & (own["low"] <= 0)
            if self._loops and not self._counting and lacking.any():
                store.solve(keys[lacking], wave.moves.parents[lacking])
                own = self._look_up(wave, keys, lacking)
                true = ~(lacking & wave.lacking) | (own["low"] > 0)
                store.probes.require(true, wave.moves.parents, "a bound")
        guesses = None
        if not self._loops:
            self._try_children(wave, guesses := self._sizes(wave))
        if (lacking := wave.lacking).any():
            self._probe(wave, lacking)
        guesses = self._sizes(wave) if guesses is None else guesses
        wave.costs *= np.minimum(guesses, MAX_SIZE)

    def _look_up(self, wave: "_Wave", keys: Keys, asked: Array) -> Array:
        """Offer the children that the store knows to be good. Returns the claims' own facts."""
        store, moves, stored = self._store, wave.moves, wave.claims["within"] == STORED
        own, edges = np.zeros(len(asked), FACTS), np.flatnonzero(asked[moves.rows])
        rows, same = moves.rows[edges], moves.same_player[edges]
        # In one look-up, since each may have to read most of a tablebase.
        keys, states = store.identify(
            np.concatenate([moves.keys[edges], keys[asked]]),
            stack_rows([moves.states[edges], moves.parents[asked]]),
        )
        found = store.facts(keys, states, np.concatenate([stored[rows], stored[asked]]))
        facts, own[asked] = np.split(found, [len(edges)])
        children, parents = keys[: len(edges)], own[rows]
        low, high = seen_by_parent(facts["low"], facts["high"], same)
        held, good = facts["held"], low >= self._target
        within = np.where(held, UNCOUNTED, STORED)
        if self._counting:
            keeps = result(low, high) == result(parents["low"], parents["high"])
            nearer = held & keeps & (facts["distance"] < parents["distance"])
            best = (children == parents["best"]) & (parents["low"] >= self._target)
            good &= np.where(parents["held"], nearer, held | best & (low >= parents["low"]))
        elif self._loops:
            good |= seen_by_parent(facts["ceiling"], facts["floor"], same)[1] >= self._target
            within[~held & ~facts["expanded"] & (low > 0)] = WON
        wave.refuted[edges] = high < self._target
        wave.offer(edges[good], within[good], np.where(low > 0, facts["distance"], 0)[good])
        return own

    def _sizes(self, wave: "_Wave") -> Array:
        """For each move that has a rival. With loops, only those on offer count."""
        rows, running = wave.moves.rows, wave.costs < np.inf if self._loops else ~wave.refuted
        edges = np.flatnonzero(running)
        firsts, places = wave.distinct(edges := edges[np.bincount(rows[edges])[rows[edges]] > 1])
        nodes = 0 if self._loops else self._store.spare_nodes
        states, claims, found = wave.moves.states[firsts], wave.below[firsts], np.ones(len(rows))
        found[edges] = sizes(self._store, self.settled, states, claims, rows[edges], places, nodes)
        return found

    def _try_children(self, wave: "_Wave", sizes: Array) -> None:
        """Without loops: probe each claim's best child, while that would beat what is on offer."""
        store, rows = self._store, wave.moves.rows
        merits = np.bincount(wave.children)[wave.children] / sizes
        untried, nodes = (wave.costs == np.inf) & ~wave.refuted, store.spare_nodes
        for _ in range(TRIES):
            best = np.zeros(len(wave.claims))
            np.maximum.at(best, rows, merits * (untried | (wave.costs < np.inf)))
            top = (merits == best[rows]) & (merits > 0)
            served = _any(rows, top & ~untried & (wave.costs < np.inf), len(best))
            firsts, _ = wave.distinct(_firsts(rows, np.flatnonzero(top & untried & ~served[rows])))
            if len(firsts) == 0:
                return
            claims, most = wave.below[firsts], max(store.quick_nodes, nodes // len(firsts))
            question = Question.at_least(claims["threshold"])
            found, spent, _ = store.probes.probe(wave.moves.states[firsts], question, most)
            good = firsts[borne_out(claims, found.low, found.high)]
            wave.offer(np.flatnonzero(untried & wave.sharing(good)), UNCOUNTED)
            untried, nodes = untried & ~wave.sharing(firsts), nodes - int(spent.sum())

    def _probe(self, wave: "_Wave", asked: Array) -> None:
        """Offer a probe's move to each of these claims, and its child to any other that has it."""
        edges = np.flatnonzero(asked[wave.moves.rows])
        claims, moves = wave.claims[asked], _part(wave.moves, asked, edges)
        claims["within"][claims["within"] > MAX_PLIES] = UNCOUNTED
        if self._loops:
            claims["threshold"] = max(self._target, 1)
        below = handed_down(claims[moves.rows], moves.nodes, moves.same_player)
        moves = moves._replace(keys=self._store.identify(moves.keys, moves.states)[0])
        chosen = self._store.probes.choose(claims, moves, below, endings_first=False)
        plies = np.full(len(wave.costs), STORED)
        np.minimum.at(plies, wave.children[edges[chosen]], below["within"][chosen])
        plies = plies[wave.children]
        limits = wave.claims["within"][wave.moves.rows] if self._counting else STORED
        good = np.flatnonzero((plies < limits) & (wave.costs == np.inf))
        wave.offer(good, plies[good], plies[good])


class _Wave:
    """Claims that need a new node, with their moves that play on."""

    def __init__(self, claims: Array, moves: Moves, below: Array) -> None:
        self.claims, self.moves, self.below = claims, moves, below
        self.children = np.unique(tags_of(moves.keys, below["holds"]), return_inverse=True)[1]
        self.costs = np.full(len(below), np.inf)
        """For each move that is a way to bear its claim out: a guess at the size of its proof."""
        self.refuted = np.zeros(len(below), np.bool_)

    @property
    def lacking(self) -> Array:
        return ~_any(self.moves.rows, self.costs < np.inf, len(self.claims))

    def distinct(self, edges: Array) -> tuple[Array, Array]:
        """One of the edges for each child, and the place of each edge's among those."""
        _, firsts, places = np.unique(self.children[edges], return_index=True, return_inverse=True)
        return edges[firsts], places

    def sharing(self, edges: Array) -> Array:
        """bool: whether each move has the child of one of these."""
        flags = np.zeros(len(self.children), np.bool_)
        flags[self.children[edges]] = True
        found: Array = flags[self.children]
        return found

    def offer(self, edges: Array, within: Array | int, plies: Array | int = UNCOUNTED) -> None:
        """`plies` are those of a win."""
        self.below["within"][edges] = within
        self.costs[edges] = np.exp2(np.where(plies > 0, np.minimum(plies, LONGEST), LONGEST) / 2)

    def cover(self) -> Array:
        """A move for each claim, by greedy set cover. In each round, every claim votes for the
        child that serves the most for its cost, and one is taken if all that it serves agree."""
        edges, chosen = np.flatnonzero(self.costs < np.inf), []
        costs = np.full(len(self.costs), np.inf)
        np.minimum.at(costs, self.children[edges], self.costs[edges])
        while len(edges):
            rows, children = self.moves.rows[edges], self.children[edges]
            served = np.bincount(children)
            ranks = np.empty(len(served), np.int64)
            ranks[np.argsort(served / costs[: len(served)], kind="stable")] = np.arange(len(served))
            best = np.zeros(len(self.claims), np.int64)
            np.maximum.at(best, rows, ranks[children])
            votes = np.bincount(children[ranks[children] == best[rows]], minlength=len(served))
            taken = (votes == served)[children]
            chosen.append(_firsts(self.moves.rows, edges[taken]))
            edges = edges[~_any(rows, taken, len(self.claims))[rows]]
        return np.concatenate(chosen)


def _any(rows: Array, flags: Array, count: int) -> Array:
    return np.bincount(rows[flags], minlength=count) > 0


def _firsts(rows: Array, edges: Array) -> Array:
    """The first of each parent's edges."""
    firsts: Array = edges[np.diff(rows[edges], prepend=-1) > 0]
    return firsts


def _part(moves: Moves, parents: Array, edges: Array) -> Moves:
    """Some edges of the parents that are flagged, to children that play on."""
    rows = (np.cumsum(parents) - 1)[moves.rows[edges]]
    columns = moves.nodes, moves.keys, moves.states, moves.same_player
    nodes, keys, states, same_player = (column[edges] for column in columns)
    values = np.full(len(edges), ONGOING)
    return Moves(moves.parents[parents], rows, nodes, keys, states, same_player, values.take)
