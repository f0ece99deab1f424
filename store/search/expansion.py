"""Where a game's rules meet the graph: storing positions and expanding nodes."""

import numpy as np

from ..errors import CollisionError
from ..graph.graph import Graph
from ..rules.checks.users import sample
from ..rules.interface import Expansion, Rules
from ..values import ONGOING, Array, Keys, Slots, distinct, widen

Values = dict[int, int]
"""`Rules.values` that have been worked out already, by key."""


def impostors(rules: Rules, stored: Array, states: Array) -> Array:
    """The rows at which two states with one key are different positions."""
    words = max(stored.shape[1], states.shape[1])
    stored, states = widen(stored, words), widen(states, words)
    rows: Array = np.flatnonzero(stored != states) // words
    if len(rows):
        rows = rows[~rules.same_positions(stored[rows], states[rows])]
    return rows


def store_positions(
    graph: Graph, rules: Rules, keys: Keys, states: Array, known: Values | None = None
) -> Slots:
    """The slots of positions in their stored orientation, which are added if they are new."""
    slots, fresh = graph.add(keys, states)
    held = graph.states(slots)
    if len(rows := impostors(rules, held, states)):
        raise collision(rules, int(keys[rows[0]]), held[rows[0]], states[rows[0]])
    if len(fresh):
        values = _values(graph, rules, fresh, known)
        over = values != ONGOING
        graph.mark_terminal(fresh[over], values[over], orphans=True)
    return slots


def _values(graph: Graph, rules: Rules, slots: Slots, known: Values | None) -> Array:
    if known and None not in (found := list(map(known.get, graph.nodes(slots).key.tolist()))):
        return np.array(found, np.int32)
    return rules.values(graph.states(slots))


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


def expand(
    graph: Graph, rules: Rules, slots: Slots, found: Expansion | None = None,
    known: Values | None = None,
) -> int:  # fmt: skip
    """Expand those of the nodes that are unexpanded, propagate in memory, and say how many.

    A caller that has `found` their moves already gives distinct leaves.
    """
    slots = graph.leaves(slots) if found is None else slots.astype(np.int64)
    if len(slots) == 0:
        return 0
    found = found or rules.expand(graph.states(slots))
    sample(rules, slots, graph.states)
    children = store_positions(graph, rules, found.keys, found.states, known)
    if found.names is None:
        moves = found.moves
        graph.names.learn(distinct(moves), rules.move_name)
    else:
        moves = graph.names.number(found.names)[found.moves]
    graph.link(slots, found.counts, moves, found.same_player, children, merge=True)
    return len(slots)
