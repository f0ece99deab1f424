"""Writing shortest wins into the graph, from the shortest up, so that it may stop at any step.

A node that is written gets its distance, and with it a best move that counts down. Where the winner
is to move at a leaf, evidence with the exact plies will do. But play must not meet an expanded node
that has only an older best move, which may lead back; so the writing goes on through all of those.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...evidence import Evidence, Source
from ...graph.graph import NO_NODE
from ...proof.choosing import ShortestWins, TooHardError
from ...proof.claims import wins_on
from ...proof.guides import Played
from ...proof.walk import Step, walk
from ...values import Array, Id, Keys, Slots
from ..expansion import store_positions
from ..job import Job
from ..probes import Shortest
from ..walking import Paced, probes_of, size

WIN = np.dtype([("node", "i8"), ("plies", "i8"), ("best", "u8")])


class Wins(NamedTuple):
    """Positions in their stored orientation that are not terminal, with their exact distances."""

    states: Array
    attacks: Array
    """Whether the winner is to move."""
    plies: Array
    best_key: Keys
    """The winner's move. The loser's is found from the children."""


def question(attacks: Array, within: Array) -> Shortest:
    thresholds = attacks.astype(np.int64)
    return Shortest(thresholds - 1, thresholds, within)


def record(job: Job, wins: Wins) -> None:
    """Take in what probes have found."""
    recording = _Recording(job)
    claims = wins_on(recording.add(wins.states), wins.attacks, wins.plies)
    recording.wins.learn(claims, wins.plies, wins.best_key)
    recording.write_top(claims)


def record_line(job: Job, node: Id) -> None:
    """Give each node on a shortest win's line its distance, and so its move."""
    graph, within = job.graph, 0
    while not (found := graph.node(node)).terminal:
        if not found.distance:
            recording = _Recording(job)
            recording.write_top(recording.claim(node, within), through=True)
        within = int(graph.node(node).distance) - 1
        node = Id(graph.distances.children(np.array([node], "i8"))[node])
        if node == NO_NODE:  # the rest is in a tablebase
            return


def record_proof(job: Job, root: Id, most: int) -> bool:
    """Store all of a shortest win, against any defence. False if it has more than `most` nodes."""
    if job.graph.metadata.proof_nodes(root) >= most:
        return True
    recording, fits = _Recording(job, most), False
    with suppress(TooHardError):
        claim = recording.claim(root, int(job.graph.node(root).distance))
        fits = size(job, recording.steps(claim), most) <= most
    if fits:
        job.budget.doing("storing the proof")
        recording.write()
        job.budget.doing(None)
    job.graph.metadata.set_proof_nodes(root, most)
    return fits


class _Recording:
    """Walks in memory first, since the shortest wins are met last and written first."""

    def __init__(self, job: Job, most: int | None = None) -> None:
        self._job, self._guide = job, Played(job.rules)
        self.wins = ShortestWins(probes_of(job, most))
        self._inner, self._leaves = [np.empty(0, WIN)], [np.empty(0, WIN)]

    def add(self, states: Array) -> Array:
        return self._guide.add(self._job.rules.identify(states)[0], states)

    def claim(self, node: Id, within: int) -> Array:
        """For a node that is known to be won or lost within so many plies."""
        graph = self._job.graph
        states, attacks = graph.states(graph.load(node)), graph.node(node).low > 0
        return self.wins.exact(states, wins_on(self.add(states), attacks, within))

    def steps(
        self, claims: Array, follow: Callable[[Array], Array] = lambda claims: claims
    ) -> Iterator[Step]:
        for step in walk(claims, Paced(self._job, self._guide), self.wins.choose, follow):
            self._inner.append(_wins(step.claims, step.moves.keys[step.slowest]))
            yield step

    def write_top(self, claims: Array, *, through: bool = False) -> None:
        """As far as evidence will do, but `through` the claims' own nodes if so asked."""
        graph, starts = self._job.graph, claims["node"] if through else np.empty(0, np.int64)

        def unwritten(claims: Array) -> Array:
            graph.make_room()
            slots = graph.find(claims["node"].astype(np.uint64))
            nodes, stored = graph.nodes(np.maximum(slots, 0)), slots >= 0
            new = ~stored | (nodes.distance == 0)
            inner = ~claims["holds"] | stored & nodes.expanded | np.isin(claims["node"], starts)
            leaves = claims[new & ~inner]
            self._leaves.append(_wins(leaves, self.wins.recall(leaves)[1]))
            kept: Array = claims[new & inner]
            return kept

        for _ in self.steps(claims, unwritten):
            pass
        self.write()

    def write(self) -> None:
        job, graph = self._job, self._job.graph
        leaves, inner = np.concatenate(self._leaves), np.concatenate(self._inner)
        while len(leaves):
            graph.make_room()
            wave, leaves = leaves[: graph.wave], leaves[graph.wave :]
            won = np.ones(len(wave))
            found = Evidence(Source.PROBE, won, won, wave["best"], wave["plies"])
            graph.tighten(self._stored(wave), found)
        inner = inner[np.argsort(-inner["plies"], kind="stable")]
        while len(inner):
            job.settle()
            count = job.allow(graph.wave)
            wave, inner = inner[-count:], inner[:-count]
            ids = graph.nodes(slots := self._stored(wave)).id
            job.expand(slots)
            job.settle()
            best = graph.nodes(graph.find(wave["best"].copy())).id
            graph.distances.record(graph.load(ids), wave["plies"], best)
        job.settle()

    def _stored(self, wins: Array) -> Slots:
        keys, states = wins["node"].astype(np.uint64), self._guide.states(wins["node"])
        return store_positions(self._job.graph, self._job.rules, keys, states)


def _wins(claims: Array, best: Keys) -> Array:
    wins = np.empty(len(claims), WIN)
    wins["node"], wins["plies"], wins["best"] = claims["node"], claims["within"], best
    return wins
