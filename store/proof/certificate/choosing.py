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

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ...evidence import UNCOUNTED
from ...graph.bounds import result
from ...rules.prober import Question
from ...values import ONGOING, Array, Keys, seen_by_parent
from ..choosing import Probes
from ..claims import borne_out, handed_down
from ..walk import Moves
from .nodes import NONE, Nodes, tags_of
from .subject import Subject

STORED = 1 << 40
WON = STORED - 1
MAX_PLIES = 1 << 32


REPLIES_POWER = 3
"""A child's proof is taken to grow as this power of its number of moves. A probe's nodes are a far
worse guide, since they depend on what its table holds."""
LONGEST = 60
"""It is also taken to double every two plies of a win, up to so many."""

FACTS = np.dtype(
    [("low", "i8"), ("high", "i8"), ("ceiling", "i8"), ("floor", "i8"), ("best", "u8"),
     ("distance", "i8"), ("held", "?"), ("expanded", "?")]
)  # fmt: skip
"""What a store knows of a position. `ceiling` and `floor` are its reach, `best` is the key of the
child that achieves `low`, and `held` says that they are a tablebase's, with a `distance`."""


class Knowledge(ABC):
    """A store, asked about positions in any orientation."""

    probes: Probes
    has_tablebases: bool

    @property
    @abstractmethod
    def quick_nodes(self) -> int:
        """See `Prober`."""

    @abstractmethod
    def move_counts(self, states: Array) -> Array: ...

    @abstractmethod
    def paced(self, work: Callable[..., Array], *columns: Array) -> Array:
        """Do slow work on rows, a few at a time."""

    @abstractmethod
    def identify(self, keys: Keys, states: Array) -> tuple[Keys, Array]:
        """The store's keys and states for those of the subject's rules."""

    @abstractmethod
    def facts(self, keys: Keys, states: Array, stored: Array) -> Array:
        """From the tablebases, or else, for the rows that are `stored`, from the graph."""

    @abstractmethod
    def solve(self, keys: Keys, states: Array) -> None:
        """Store some positions, with all that makes them final."""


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
            tags = tags_of(claims["node"], claims["holds"])
            rows = np.flatnonzero((values == ONGOING) & (self._nodes.find(tags) == NONE))
            _, firsts, places = np.unique(tags[rows], return_index=True, return_inverse=True)
            asked = rows[firsts]
            sure = self._store.paced(self._subject.sure, states[asked], claims["holds"][asked])
            settled[rows] = (sure >= self._target)[places]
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
        if (lacking := wave.lacking).any():
            self._probe(wave, lacking)
        self._weigh(wave)

    def _look_up(self, wave: "_Wave", keys: Keys, asked: Array) -> Array:
        """Offer the children that the store knows to be good. Returns the claims' own facts."""
        store, moves, stored = self._store, wave.moves, wave.claims["within"] == STORED
        own = np.zeros(len(asked), FACTS)
        own[asked] = store.facts(*store.identify(keys[asked], moves.parents[asked]), stored[asked])
        edges = np.flatnonzero(asked[moves.rows] & (stored | own["held"])[moves.rows])
        rows, same = moves.rows[edges], moves.same_player[edges]
        children, states = store.identify(moves.keys[edges], moves.states[edges])
        facts, parents = store.facts(children, states, stored[rows]), own[rows]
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

    def _weigh(self, wave: "_Wave") -> None:
        """Count the children's moves. Without loops, try those that would beat what is on offer."""
        rows, offered = wave.moves.rows, wave.costs < np.inf
        hopeful = ~offered & ~wave.refuted & (not self._loops)
        edges = np.flatnonzero(offered | hopeful)
        edges = edges[np.bincount(rows[edges])[rows[edges]] > 1]
        firsts, places = wave.distinct(edges)
        sizes = np.ones(len(rows))
        sizes[edges] = np.maximum(self._store.move_counts(wave.moves.states[firsts]), 1)[places]
        sizes **= REPLIES_POWER
        wave.costs *= sizes
        merits, best = np.bincount(wave.children)[wave.children] / sizes, np.zeros(len(wave.claims))
        np.maximum.at(best, rows[offered], merits[offered])
        if len(edges := np.flatnonzero(hopeful & (merits > best[rows]))):
            edges = np.flatnonzero(hopeful & np.isin(wave.children, wave.children[edges]))
            firsts, places = wave.distinct(edges)
            question = Question.at_least(wave.below["threshold"][firsts])
            states, max_nodes = wave.moves.states[firsts], self._store.quick_nodes
            found = self._store.probes.probe(states, question, max_nodes).evidence
            good = edges[borne_out(wave.below[firsts], found.low, found.high)[places]]
            wave.offer(good, UNCOUNTED)
            wave.costs[good] *= sizes[good]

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
