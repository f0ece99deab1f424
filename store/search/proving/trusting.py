"""Taking a game's `bounds` as evidence on the leaves of the stored graph."""

import numpy as np

from ...errors import ContradictionError, FalseBoundsError
from ...evidence import Evidence, Source
from ...rules.interface import Rules
from ...values import ONGOING, Array, Id, Slots, seen_by_parent
from ..job import Job


def claimed(rules: Rules, states: Array) -> Evidence:
    """With loops, evidence may only say that the mover wins: see `writing`. So a position that the
    game calls lost counts as a win of each position that leads to it."""
    low, high = rules.bounds(states).T
    if rules.identity.loops and len(states):
        extreme, legal = rules.identity.extreme, rules.expand(states)
        going = rules.values(legal.states) == ONGOING
        lows, highs = rules.bounds(legal.states[going]).T
        by_move, _ = seen_by_parent(lows, highs, legal.same_player[going])
        low = low.copy()
        np.maximum.at(low, np.repeat(np.arange(len(states)), legal.counts)[going], by_move)
        low, high = np.where(low > 0, low, -extreme), np.full(len(states), extreme)
    return Evidence(Source.BOUNDS, low, high)


def unsettled(job: Job, slots: Slots, root: Id) -> Slots:
    """Those of some nodes that still need expanding, once the game has had its word on them."""
    graph = job.graph
    if not job.rules.has_bounds:
        return slots
    leaves = graph.leaves(slots[graph.nodes(slots).id != root])
    nodes, found = graph.nodes(leaves), claimed(job.rules, graph.states(leaves))
    if (news := (found.low > nodes.low) | (found.high < nodes.high)).any():
        job.trusts_bounds = True
        graph.tighten(leaves[news], found[news])
        job.did(int(news.sum()))
    left: Slots = slots[~np.isin(slots, leaves[news])]
    return left


def blame_bounds(job: Job, error: ContradictionError) -> None:
    """In a game that has them, they are the likely cause."""
    if job.rules.has_bounds and error.key is not None:
        [state] = job.graph.states(job.graph.find(np.array([error.key], np.uint64)))
        raise FalseBoundsError.because(
            f"At position {job.rules.format(state)!r}, two proofs disagree. So the game's `bounds` "
            "are false there or after it. Mend them."
        ) from error
