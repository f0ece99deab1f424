"""Guesses at the sizes of claims' proofs, from how many moves the opponent has or can be left with.

A proof is taken to grow as the square of that number, now or after a reply and the answer to it.
A probe's nodes are a far worse guide, since they depend on what its table holds.
"""

from collections.abc import Callable

import numpy as np

from ...values import ONGOING, Array, distinct
from ..claims import handed_down
from .knowledge import Knowledge
from .nodes import tags_of

NODE_COST = 3
"""That of looking ahead, in a probe's nodes."""
PART_NODES = 1 << 15

Settled = Callable[[Array, Array, Array], Array]
"""Given states, their values and claims on them: whether the checker takes each as proved."""


def sizes(
    store: Knowledge, settled: Settled, states: Array, claims: Array, parents: Array,
    children: Array, nodes: int,
) -> Array:  # fmt: skip
    """For each move from one of `parents` to one of `children`, which are rows of the states and
    claims. If so many `nodes` allow, it looks ahead from each parent's children with the fewest
    moves, and the others come after those. A claim that this refutes gets infinity."""

    def guess(states: Array, claims: Array, plies: int) -> Array:
        if plies == 0 or len(states) == 0:
            return (store.move_counts(states) + 1.0) ** 2
        legal, values = store.expand(states)
        above = np.repeat(claims, legal.counts)
        below = handed_down(above, legal.keys.view(np.int64), legal.same_player)
        found = np.where(settled(legal.states, values, below), 0, np.inf)
        rows = np.flatnonzero((values == ONGOING) & (found > 0))
        tags = tags_of(legal.keys[rows], below["holds"][rows])
        _, firsts, places = np.unique(tags, return_index=True, return_inverse=True)
        found[rows] = guess(legal.states[rows[firsts]], below[rows[firsts]], plies - 1)[places]
        starts = np.cumsum(legal.counts) - legal.counts
        least, total = np.minimum.reduceat(found, starts), np.add.reduceat(found, starts)
        return 1 + np.where(claims["holds"], least, total)

    counts, fewest = store.move_counts(states) + 1.0, np.full(parents.max(initial=0) + 1, np.inf)
    np.minimum.at(fewest, parents, counts[children])
    near = distinct(children[counts[children] == fewest[parents]])
    answers = np.ones(len(states))  # taken to be as many as the moves of a parent
    np.maximum.at(answers, children, np.bincount(parents)[parents])
    found, spent = counts**2, np.cumsum((counts * answers)[near])
    if len(near) and spent[-1] * NODE_COST <= nodes:
        parts = np.split(near, 1 + np.flatnonzero(np.diff(spent // PART_NODES)))
        seen = np.concatenate([guess(states[rows], claims[rows], plies=2) for rows in parts])
        found *= seen[seen < np.inf].max(initial=1)
        found[near] = seen
    by_move: Array = found[children]
    return by_move
