"""The moves that the checker will ask for, found by making its walk over a strategy's nodes.

It asks for none where the prover has a child that is settled by then, so it may leave nodes out.
"""

from typing import NamedTuple

import numpy as np

from ...native.jit import lean_kernel
from ...values import Array
from .nodes import NONE, Nodes, place_of

UNMET, ON_PATH, SAFE = range(3)


class Transcript(NamedTuple):
    numbers: Array
    positions: int
    """How many the checker visits."""


def transcript(nodes: Nodes, *, must_end: bool) -> Transcript | None:
    """None if play must end, and the strategy goes round a loop."""
    numbers, marks = np.empty(nodes.count, np.int32), np.zeros(nodes.count, np.uint8)
    if nodes.count == 0:
        return Transcript(numbers, 0)
    edges, path = np.frombuffer(nodes.edges, np.uint64), np.empty((nodes.count, 2), np.int32)
    entered = ON_PATH if must_end else SAFE
    count = _walk(nodes.slots, nodes.records, edges, entered, marks, path, numbers)
    return None if count < 0 else Transcript(numbers[:count].copy(), int(np.count_nonzero(marks)))


@lean_kernel
def _walk(
    slots: Array, records: Array, edges: Array, entered: int, marks: Array, path: Array,
    numbers: Array,
) -> int:  # fmt: skip
    """From node 0. A row of `path` has a node, and how many of its edges have been followed."""
    depth = count = 0
    path[0, 0], path[0, 1], marks[0] = 0, 0, entered
    while depth >= 0:
        node, place = records[path[depth, 0]], np.int64(path[depth, 1])
        path[depth, 1] += 1
        if node["choice"] != NONE:
            settled = place > 0
            for edge in range(node["first"], node["first"] + node["count"] * (place == 0)):
                child = slots[place_of(slots, records, edges[edge])]
                settled |= child != NONE and marks[child] == SAFE
            place = node["count"] if settled else node["choice"]
            if not settled:
                numbers[count] = place
                count += 1
        if place >= node["count"]:
            marks[path[depth, 0]] = SAFE
            depth -= 1
            continue
        child = slots[place_of(slots, records, edges[node["first"] + place])]
        if marks[child] == ON_PATH:
            return -1
        if marks[child] == UNMET:
            depth += 1
            path[depth, 0], path[depth, 1], marks[child] = child, 0, entered
    return count
