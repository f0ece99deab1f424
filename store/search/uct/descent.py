"""Descents from a root, which advance together a level at a time under virtual loss."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...graph import view
from ...graph.bounds import clamped
from ...graph.graph import Graph
from ...graph.statistics import DESCENT, STEP, Descents
from ...graph.view import NONE, View
from ...native.jit import inline, lean_kernel
from ...values import Array, Id

UNWARY_PLIES = 64
"""In a game without loops, descents look for one only beyond this mean length."""


class Policy(NamedTuple):
    """How a descent chooses its moves."""

    exploration: float
    by_priors: bool
    loops: bool


@inline
def _is_outdone(g: View, edge: int, low: int, extreme: int) -> bool:
    """Whether a move is proven to be worse than its parent's `low`, or as bad as any can be."""
    _, high = view.worth_of(g, edge)
    return high < low or high == -extreme


@inline
def _by_puct(g: View, slot: int, exploration: float, extreme: int) -> int:
    """The edge with the best PUCT score. One whose child has no mean yet borrows its parent's.

    Descents in flight count as visits but not as losses, which would drown the priors.
    """
    low, _ = view.bounds_of(g, slot)
    spread = exploration * math.sqrt(sum(view.visits_of(g, slot)))
    own = view.mean_of(g, slot, extreme)
    first, end = view.edges_of(g, slot)
    best, best_score = first, -math.inf
    for edge in range(first, end):
        if _is_outdone(g, edge, low, extreme):
            continue
        visits, in_flight, loops = view.edge_visits_of(g, edge)
        child = view.ends_of(g, edge)[1]
        if view.visits_of(g, child)[0] == 0:
            least, most = view.worth_of(g, edge)
            mean = clamped(own, least, most, extreme)
        else:
            mean = view.mean_of(g, child, extreme) * (1 if view.keeps_turn(g, edge) else -1)
            if loops:
                mean *= 1 - loops / visits
        score = mean + spread * view.prior_of(g, edge) / (1 + visits + in_flight)
        if score > best_score:
            best, best_score = edge, score
    return best


@inline
def _by_ucb(g: View, slot: int, exploration: float, extreme: int) -> int:
    """The edge with the best UCB1 score, or the first that is untried."""
    low, _ = view.bounds_of(g, slot)
    spread = exploration * math.sqrt(math.log(max(1, sum(view.visits_of(g, slot)))))
    first, end = view.edges_of(g, slot)
    best, best_score = first, -math.inf
    for edge in range(first, end):
        if _is_outdone(g, edge, low, extreme):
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
    g: View, heads: Array, steps: Array, used: int, exploration: float, by_priors: bool,
    loops: bool, extreme: int,
) -> int:  # fmt: skip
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
            if by_priors:
                edge = _by_puct(g, head["slot"], exploration, extreme)
            else:
                edge = _by_ucb(g, head["slot"], exploration, extreme)
            view.start_visit(g, edge)
            step = steps[used]
            step["edge"], step["previous"] = edge, head["step"]
            head["slot"], head["step"] = view.ends_of(g, edge)[1], used
            looped = wary and _meets_its_path(g, steps, head)
            head["ended"] = head["looped"] = step["looped"] = looped
            used += 1


@lean_kernel
def _withdraw_repeats(g: View, heads: Array, steps: Array, order: Array) -> tuple[int, int]:
    """Take back the descents to an open leaf that an earlier one has reached, and close the gaps.

    `order` sorts them by slot. Returns how many descents and steps are left.
    """
    taken = NONE
    for row in order:
        head = heads[row]
        low, high = view.bounds_of(g, head["slot"])
        if head["looped"] or low == high:
            continue
        if head["slot"] != taken:
            taken = head["slot"]
            continue
        head["ended"], place = False, head["step"]
        while place != NONE:
            view.cancel_visit(g, steps[place]["edge"])
            steps[place]["edge"], place = NONE, steps[place]["previous"]
    kept = used = 0
    for row in range(len(heads)):
        heads[kept] = heads[row]
        kept += heads[kept]["ended"]
    for place in range(len(steps)):
        steps[used] = steps[place]
        used += steps[used]["edge"] != NONE
    return kept, used


def descend(graph: Graph, root: Id, count: int, policy: Policy) -> Descents:
    heads = np.zeros(count, DESCENT)
    heads["slot"], heads["step"] = graph.load(root), NONE
    steps, used = np.empty(32 * count, STEP), 0
    while True:
        used = _descend(graph.view(visiting=True), heads, steps, used, *policy, graph.extreme)
        if heads["ended"].all():
            return Descents(heads, steps[:used])
        graph.load_edges(heads["slot"][~heads["ended"]])
        if used + count > len(steps):
            steps = np.concatenate([steps, steps])


def staying(graph: Graph, root: Id) -> Descents:
    """One descent that ends where it starts."""
    graph.view(visiting=True)
    return Descents(
        np.array([(graph.load(root)[0], NONE, True, False)], DESCENT), np.empty(0, STEP)
    )


def without_repeats(graph: Graph, descents: Descents) -> Descents:
    """An evaluator would only say the same again. The steps no longer lead back to each other."""
    heads, steps = descents
    order = np.argsort(heads["slot"], kind="stable")
    kept, used = _withdraw_repeats(graph.view(), heads, steps, order)
    return Descents(heads[:kept], steps[:used])
