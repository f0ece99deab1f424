"""Best moves that end the game, from a prober that counts no plies.

Its moves are right, but two of them may lead to each other. So none is stored, and ordinary
propagation chooses. That leaves the nodes that had evidence before they had children. Such a node
takes a child that bears its evidence out, unless that child's own bound rests on the node.
"""

import numpy as np

from ...graph.graph import NO_NODE, Graph
from ...proof.claims import wins_on
from ...proof.guides import Stored
from ...proof.walk import Moves, walk
from ...values import Array, Id, Ids, seen_by_parent
from ..job import Job

MOST_RESISTING = 64
"""Only so many nodes from the top of a proof are worth the time to choose a loser's move."""


def derive(job: Job, ids: Ids) -> None:
    graph = job.graph
    for node in sorted(graph.evidence.of(ids), reverse=True):
        graph.make_room()
        known = graph.node(Id(node))
        if known.expanded and known.best == NO_NODE:
            children = graph.nodes(graph.edges(graph.load(known.id)).children)
            if known.final and known.low < known.high and not children.final.all():
                continue  # only its evidence shows that it is final
            _ground(graph, known.id)


def choose_defences(job: Job, ids: Ids) -> None:
    """Where every move loses alike, choose the one that the prober finds hardest to refute."""
    graph = job.graph
    for node in ids[:MOST_RESISTING].tolist():
        graph.make_room()
        known = graph.node(node)
        if known.expanded and known.high == -graph.extreme:
            children = graph.nodes(graph.edges(slots := graph.load(known.id)).children)
            keys = job.workers.prober.order(graph.states(slots)[0])
            if len(keys := keys[np.isin(keys, children.key)]):
                graph.choose(slots, children.id[children.key == keys[0]][:1])


def prefer(keys: list[int], job: Job, node: Id) -> None:
    """Of a solved node's moves that are worth the same, make one to these keys the best."""
    job.expand(job.graph.load(node))
    job.settle()
    _ground(job.graph, node, keys)


def _ground(graph: Graph, node: Id, keys: list[int] | None = None) -> None:
    """Take the first child, of those with the keys, that bears a node's `low` out. Makes room."""
    known, fan = graph.node(node), graph.edges(graph.load(node))
    children = graph.nodes(fan.children)
    enough = seen_by_parent(children.low, children.high, fan.same_player)[0] >= known.low
    if keys is not None:
        enough &= np.isin(children.key, np.array(keys, "u8"))
    for row in np.flatnonzero(enough):
        if not _rests_on(graph, wins_on(children.id[row], fan.same_player[row]), node):
            graph.ground(graph.load(node), np.array([known.low]), children.id[[row]])
            break


def _rests_on(graph: Graph, claim: Array, node: Id) -> bool:
    """Whether the winner's best moves, against any defence, can lead to its turn at `node`."""

    def choose(claims: Array, moves: Moves, _: Array) -> Array:
        best = graph.nodes(graph.load(claims["node"])).best
        needed: Array = ~claims["holds"][moves.rows] | (moves.nodes == best[moves.rows])
        return needed

    steps = walk(claim, Stored(graph), choose)
    return any(node in step.claims["node"][step.claims["holds"]] for step in steps)
