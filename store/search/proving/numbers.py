"""Proof and disproof numbers for one question, and the leaves that they favour.

The question is whether an *attacker* can force the game to end with at least a threshold. A
*vertex* is a node with one of the two players to move: `2 * slot + role`. A move back into the path
being explored counts as the attacker's failure. With transpositions that is only a guess, which is
enough, since these numbers order the search and never become bounds.

An expanded node whose edges are not in memory is a *stub*. It stands for all below it, with the
numbers that it last had, and is chosen as a leaf is.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from ...graph.view import (
    NONE,
    View,
    bounds_of,
    edges_of,
    ends_of,
    id_of,
    is_leaf,
    is_linked,
    keeps_turn,
    reach_of,
)
from ...native.jit import inline, kernel, lean_kernel
from ...values import Array

ATTACKER, DEFENDER = 0, 1

HOPELESS = 1e30
CONFIDENCE = 4.0
"""A leaf's numbers are e to the power of this, times its estimate or the negation."""
PLY_COST = 0.005
"""Added at every step down, so that no endless line stays the cheapest."""
PLY_REGRET = 0.002
ORDINARY_WIDTH = 16

VERTEX = np.dtype(
    [("proof", "f4"), ("disproof", "f4"), ("round", "i4"), ("stage", "i1"), ("origin", "i1")],
    align=True,
)
ENTERED, LEFT, CHOSEN = range(3)
"""The stage of a vertex, in the last round that reached it."""
GUESSED, RECALLED, COUNTED = range(3)
"""Where its numbers come from: an estimate, the store, or its children."""


class Round(NamedTuple):
    number: int
    root: int
    """A vertex. It counts as open whatever its bounds."""
    threshold: int
    vertices: Array
    estimates: Array
    """By slot: a guess in [-1, 1] at how the mover stands."""


@inline
def _open_child(g: View, edge: int, role: int, threshold: int) -> int:
    """The vertex that an edge leads to, or NONE if the question is answered there."""
    child = int(ends_of(g, edge)[1])
    (low, high), (ceiling, floor) = bounds_of(g, child), reach_of(g, child)
    if (role == ATTACKER) == keeps_turn(g, edge):
        return 2 * child + ATTACKER if low < threshold <= ceiling else NONE
    return 2 * child + DEFENDER if floor <= -threshold < high else NONE


@inline
def _combine(g: View, r: Round, vertex: int) -> None:
    """The mover needs one move to work, and the other player needs every move to fail."""
    role = vertex & 1
    least, total = HOPELESS, 0.0
    first, end = edges_of(g, vertex >> 1)
    for edge in range(first, end):
        child = _open_child(g, edge, role, r.threshold)
        if child == NONE:
            continue
        numbers = r.vertices[child]
        proof, disproof = np.float64(numbers["proof"]), np.float64(numbers["disproof"])
        if numbers["stage"] == ENTERED:
            proof, disproof = np.float64(HOPELESS), np.float64(0.0)
        least = min(least, proof if role == ATTACKER else disproof)
        total += disproof if role == ATTACKER else proof
    least, total = least + PLY_COST, min(total, HOPELESS) + PLY_COST
    r.vertices[vertex]["proof"] = least if role == ATTACKER else total
    r.vertices[vertex]["disproof"] = total if role == ATTACKER else least
    r.vertices[vertex]["origin"] = COUNTED


@lean_kernel
def count_numbers(g: View, r: Round, stack: Array, unknown: Array) -> tuple[int, int, int]:
    """Work out the numbers of every open vertex, depth first.

    Returns the work that this took, in open vertices of an ordinary width; how many stubs, whose
    slots are written to `unknown`, have no numbers to go by; and the slot of the oldest open leaf.
    """
    vertices = r.vertices
    work, missing, oldest, top = 0, 0, NONE, 0
    stack[0, 0], stack[0, 1] = r.root, 0
    vertices[r.root]["round"], vertices[r.root]["stage"] = r.number, ENTERED
    while top >= 0:
        vertex = int(stack[top, 0])
        slot, role = vertex >> 1, vertex & 1
        first, end = edges_of(g, slot)
        if first + stack[top, 1] < end:
            child = _open_child(g, first + stack[top, 1], role, r.threshold)
            stack[top, 1] += 1
            if child != NONE and vertices[child]["round"] != r.number:
                vertices[child]["round"], vertices[child]["stage"] = r.number, ENTERED
                top += 1
                stack[top, 0], stack[top, 1] = child, 0
            continue
        if is_leaf(g, slot):
            promise = math.exp(CONFIDENCE * r.estimates[slot] * (1 if role == ATTACKER else -1))
            vertices[vertex]["proof"], vertices[vertex]["disproof"] = 1 / promise, promise
            if oldest == NONE or id_of(g, slot) < id_of(g, oldest):
                oldest = slot
        elif is_linked(g, slot):
            _combine(g, r, vertex)
            work += 1 + (end - first) // ORDINARY_WIDTH
        elif vertices[vertex]["origin"] == GUESSED:
            vertices[vertex]["proof"], vertices[vertex]["disproof"] = 1, 1
            unknown[missing] = slot
            missing += 1
        vertices[vertex]["stage"] = LEFT
        top -= 1
    return work, missing, oldest


@kernel
def choose_leaves(g: View, r: Round, leaves: Array, inner: Array) -> tuple[int, int]:
    """Fill `leaves` with the vertices of leaves and stubs, the most proving first, and `inner`
    with the slots on the way to them. Returns how many each got.

    A move's *regret* is the logarithm of how far the favoured move's number must grow before this
    one is preferred. Leaves come in the order of the regret along the way to them.
    """
    vertices = r.vertices
    heap = [(0.0, r.root)]
    found, passed = 0, 0
    while heap and found < len(leaves):
        regret, vertex = heapq.heappop(heap)
        if vertices[vertex]["stage"] == CHOSEN:
            continue
        vertices[vertex]["stage"] = CHOSEN
        role = vertex & 1
        if not is_linked(g, vertex >> 1):
            leaves[found] = vertex
            found += 1
            continue
        inner[passed] = vertex >> 1
        passed += 1
        own = vertices[vertex]["proof"] if role == ATTACKER else vertices[vertex]["disproof"]
        first, end = edges_of(g, vertex >> 1)
        for edge in range(first, end):
            child = _open_child(g, edge, role, r.threshold)
            if child != NONE and vertices[child]["stage"] != CHOSEN:
                number = (
                    vertices[child]["proof"] if role == ATTACKER else vertices[child]["disproof"]
                )
                extra = max(0.0, math.log((number + PLY_COST) / own))
                heapq.heappush(heap, (regret + extra + PLY_REGRET, child))
    return found, passed
