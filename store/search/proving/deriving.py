"""Best moves that end the game, from a prober that counts no plies.

Its moves are right, but two of them may lead to each other. So none is stored, and ordinary
propagation chooses. That leaves the nodes that had evidence before they had children. Such a node
takes a child that bears its evidence out, unless that child's own bound rests on the node.
"""

import numpy as np

from ...graph.graph import NO_NODE, Graph
from ...values import Id, Ids, seen_by_parent
from ..job import Job

MOST_RESISTING = 64
"""Only so many nodes from the top of a proof are worth the time to choose a loser's move."""


def derive(job: Job, ids: Ids) -> None:
    graph = job.graph
    for node in sorted(graph.evidence(ids), reverse=True):
        graph.make_room()
        known = graph.node(Id(node))
        if known.expanded and known.best == NO_NODE:
            fan = graph.edges(graph.load(known.id))
            children = graph.nodes(fan.children)
            if known.final and known.low < known.high and not children.final.all():
                continue  # only its evidence shows that it is final
            low, _ = seen_by_parent(children.low, children.high, fan.same_player)
            for row in np.flatnonzero(low >= known.low):
                if not _rests_on(graph, children.id[row], bool(fan.same_player[row]), node):
                    graph.ground(graph.load(known.id), np.array([known.low]), children.id[[row]])
                    break


def resist(job: Job, ids: Ids) -> None:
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
    graph = job.graph
    job.expand(graph.load(node))
    job.settle()
    known, fan = graph.node(node), graph.edges(graph.load(node))
    children = graph.nodes(fan.children)
    low, _ = seen_by_parent(children.low, children.high, fan.same_player)
    for row in np.flatnonzero(np.isin(children.key, np.array(keys, "u8")) & (low >= known.low)):
        if not _rests_on(graph, children.id[row], bool(fan.same_player[row]), node):
            graph.ground(graph.load(node), np.array([known.low]), children.id[[row]])
            break


def _rests_on(graph: Graph, start: int, ours: bool, node: int) -> bool:
    """Whether one player's best moves, against any of the other's, can lead to its turn at a node.

    A stop on the way is twice its node's id, plus 1 if that player moves. Makes room.
    """
    todo = [2 * int(start) + ours]
    seen = set(todo)
    while todo and 2 * node + 1 not in seen:
        graph.make_room()
        stops, todo = np.array(todo[-graph.wave :]), todo[: -graph.wave]
        slots = graph.load(stops >> 1)
        fan = graph.edges(slots)
        children, moving = graph.nodes(fan.children).id, (stops & 1 == 1)[fan.rows]
        followed = ~moving | (children == graph.nodes(slots).best[fan.rows])
        new = set((2 * children + (moving == fan.same_player))[followed].tolist()) - seen
        seen |= new
        todo += sorted(new)
    return 2 * node + 1 in seen
