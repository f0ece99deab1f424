"""Where a game's rules meet the graph: storing positions and expanding nodes."""

import numpy as np

from ..db.schema import UNEXPANDED
from ..errors import CollisionError
from ..graph.evidence import mark_terminal
from ..graph.graph import Graph
from ..graph.propagation import recompute
from ..rules.interface import Rules
from ..values import ONGOING, Array, distinct, widen


def impostors(rules: Rules, stored: Array, states: Array) -> Array:
    """The rows at which two states with one key are different positions."""
    words = max(stored.shape[1], states.shape[1])
    stored, states = widen(stored, words), widen(states, words)
    rows: Array = np.flatnonzero(stored != states) // words
    if len(rows):
        rows = rows[~rules.same_positions(stored[rows], states[rows])]
    return rows


def store_positions(graph: Graph, rules: Rules, keys: Array, states: Array) -> Array:
    """The slots of positions in their stored orientation, which are added if they are new."""
    slots, fresh = graph.add(keys, states)
    held = graph.ws.states
    for row in impostors(rules, held.take(slots, axis=0), states)[:1]:
        raise collision(rules, int(keys[row]), held[slots[row]], states[row])
    if len(fresh):
        values = rules.values(held[fresh[0] : fresh[-1] + 1])
        over = values != ONGOING
        mark_terminal(graph, fresh[over], values[over], orphans=True)
    return slots


def collision(rules: Rules, key: int, first: Array, second: Array) -> CollisionError:
    cure = (
        "This game's keys are fixed, so the store cannot hold both."
        if rules.fixed_keys
        else "To go on, give the store new keys: negastore copy OLD NEW --zobrist-seed "
        f"{(rules.identity.seed + 1) % 2**64}"
    )
    return CollisionError(
        f"Key collision: the positions {rules.format(first)!r} and {rules.format(second)!r} both "
        f"have the key {key:016x}. They were not merged. {cure}"
    )


def expand(graph: Graph, rules: Rules, slots: Array) -> int:
    """Expand those of the nodes that are unexpanded, propagate in memory, and say how many."""
    slots = distinct(slots[graph.ws.nodes["kind"][slots] == UNEXPANDED]).astype(np.int64)
    if len(slots) == 0:
        return 0
    found = rules.expand(graph.ws.states.take(slots, axis=0))
    children = store_positions(graph, rules, found.keys, found.states)
    if found.names is None:
        moves = found.moves
        graph.names.learn(distinct(moves), rules.move_name)
    else:
        moves = graph.names.number(found.names)[found.moves]
    graph.link(slots, found.counts, moves, found.same_player, children, merge=True)
    recompute(graph, slots)
    return len(slots)
