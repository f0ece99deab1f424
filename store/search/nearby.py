"""The positions within some moves of a root."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..values import Array, Id, Ids, Slots, distinct
from .job import Job


class Layer(NamedTuple):
    ids: Ids
    same_player: Array
    """Whether it is the root's mover who moves there. A node may come once for each player."""


def layers(job: Job, root: Id, depth: int) -> Iterator[Layer]:
    """By their least number of moves: those that are neither terminal nor in a tablebase."""
    graph = job.graph
    if depth == 0 or graph.node(root).terminal or job.holds(graph.load(root))[0]:
        return
    # Each is twice its node's id, plus 1 if the root's mover is to move.
    layer = seen = np.array([2 * root + 1], "i8")
    for _ in range(depth):
        found = []
        while len(layer):
            count = job.allow(graph.wave)
            wave, layer = layer[:count], layer[count:]
            job.expand(slots := graph.load(wave >> 1))
            fan = graph.edges(slots)
            children = graph.nodes(fan.children)
            same = (wave[fan.rows] & 1 == 1) == fan.same_player
            going = ~children.terminal
            going[going] = ~job.holds(fan.children[going])
            found.append((2 * children.id + same)[going])
            job.settle()
        if len(layer := np.setdiff1d(distinct(np.concatenate(found)), seen, True)) == 0:
            return
        seen = np.concatenate([seen, layer])
        yield Layer(layer >> 1, layer & 1 == 1)


def _unsolved(job: Job, slots: Slots) -> Ids:
    nodes = job.graph.nodes(slots)
    ids: Ids = nodes.id[~nodes.solved]
    return ids


def solve_nearby(job: Job, root: Id, depth: int, solve: Callable[[Job, Id], None]) -> None:
    """The nearest come first, since they are the most use if the run is stopped."""
    graph = job.graph
    for ply, layer in enumerate(layers(job, root, depth), 1):
        ids = np.concatenate([_unsolved(job, slots) for slots in graph.waves(layer.ids)])
        for done, node in enumerate(ids.tolist(), len(layer.ids) - len(ids)):
            job.budget.doing("depth", f"depth {ply}: {done:,} of {len(layer.ids):,} solved")
            with job.focused(node):
                solve(job, node)
    job.budget.doing(None)
