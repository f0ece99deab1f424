"""Descents from a root, which advance together a level at a time under virtual loss."""

import math
from typing import Any

import numpy as np

from ...graph import view
from ...graph.graph import Graph
from ...graph.tallies import DESCENT, STEP, Descents
from ...graph.view import NONE, View
from ...native.jit import inline, lean_kernel
from ...values import Array, Id

UNWARY_PLIES = 64
"""In a game without loops, descents look for one only beyond this mean length."""


@inline
def _select(g: View, slot: int, exploration: float, extreme: int) -> int:
    """The edge with the best UCB1 score, or the first that is untried."""
    low, _ = view.bounds_of(g, slot)
    spread = exploration * math.sqrt(math.log(max(1, sum(view.visits_of(g, slot)))))
    first, end = view.edges_of(g, slot)
    best, best_score = first, -math.inf
    for edge in range(first, end):
        _, high = view.worth_of(g, edge)
        if high < low or high == -extreme:
            continue
        visits, in_flight, loops = view.edge_visits_of(g, edge)
        tries = visits + in_flight
        if tries == 0:
            return edge
        mean = view.mean_of(g, view.ends_of(g, edge)[1], extreme)
        total = (visits - loops) * (mean if view.keeps_turn(g, edge) else -mean)
        score = (total - in_flight) / tries + spread / math.sqrt(tries)
        if score > best_score:
            best, best_score = edge, score
    return best


@inline
def _meets_its_path(g: View, steps: Array, head: Any) -> bool:
    step = head["step"]
    while step != NONE and view.ends_of(g, steps[step]["edge"])[0] != head["slot"]:
        step = steps[step]["previous"]
    return bool(step != NONE)


@lean_kernel
def _descend(
    g: View, heads: Array, steps: Array, used: int, exploration: float, extreme: int, loops: bool
) -> int:
    """Take all descents down, until they end or lack edges or room. Returns the steps used."""
    while True:
        going, blocked = 0, False
        for row in range(len(heads)):
            head = heads[row]
            slot = head["slot"]
            if head["step"] != NONE and not head["ended"]:
                low, high = view.bounds_of(g, slot)
                visits, _ = view.visits_of(g, slot)
                head["ended"] = not view.is_expanded(g, slot) or visits == 0 or low == high
            if not head["ended"]:
                going += 1
                blocked |= not view.is_linked(g, slot)
        if going == 0 or blocked or used + going > len(steps):
            return used
        # A game that wrongly says it has no loops must not hang a descent either.
        wary = loops or used > UNWARY_PLIES * len(heads)
        for row in range(len(heads)):
            head = heads[row]
            if head["ended"]:
                continue
            edge = _select(g, head["slot"], exploration, extreme)
            view.start_visit(g, edge)
            step = steps[used]
            step["edge"], step["previous"] = edge, head["step"]
            head["slot"], head["step"] = view.ends_of(g, edge)[1], used
            looped = wary and _meets_its_path(g, steps, head)
            head["ended"] = head["looped"] = step["looped"] = looped
            used += 1


def descend(graph: Graph, root: Id, count: int, exploration: float, loops: bool) -> Descents:
    heads = np.zeros(count, DESCENT)
    heads["slot"], heads["step"] = graph.load(root), NONE
    steps, used = np.empty(32 * count, STEP), 0
    while True:
        g = graph.view(visiting=True)
        used = _descend(g, heads, steps, used, exploration, graph.extreme, loops)
        if heads["ended"].all():
            return Descents(heads, steps[:used])
        graph.load_edges(heads["slot"][~heads["ended"]])
        if used + count > len(steps):
            steps = np.concatenate([steps, steps])
