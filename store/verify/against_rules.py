"""Whether stored nodes agree with the rules. A check yields a sentence for a few faults."""

from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from ..graph.graph import Graph
from ..graph.view import NONE
from ..rules.interface import Rules
from ..search.expansion import impostors
from ..values import ONGOING, Array, Slots, distinct
from .whole_graph import GraphCheck

SAMPLE_NODES = 128


def check_sample(graph: Graph, rules: Rules) -> None:
    """Derive a few stored nodes again, and refuse rules that have changed."""
    if len(graph) == 0:
        return
    # The oldest nodes are surely expanded; the others cover the rest of the game.
    oldest = np.arange(1, min(len(graph), SAMPLE_NODES // 4) + 1)
    spread = np.linspace(1, len(graph), SAMPLE_NODES).astype(np.int64)
    ids: Array = np.union1d(oldest, spread)
    problems = (found for slots in graph.waves(ids) for found in rule_faults(graph, rules, slots))
    if problem := next(problems, None):
        raise InputError(
            f"The rules of {rules.identity.name} have changed since this store was written, or it "
            f"is damaged. {problem} Go back to the old rules, or use a new store."
        )


def rule_faults(graph: Graph, rules: Rules, slots: Slots) -> Iterator[str]:
    """Keys, terminal values and moves that are not what the rules give."""
    faults, states, nodes = GraphCheck(graph).faults, graph.states(slots), graph.nodes(slots)
    try:
        keys, oriented = rules.identify(states)
    except (LookupError, ValueError, OverflowError):
        yield "A node holds bytes that are no position of its game."
        return
    if (misfiled := keys != nodes.key).any():
        # Such a state may be any bytes at all, which are not safe to play moves on.
        yield from faults(slots[misfiled], "has a wrong key for its position")
        return
    turned = slots[impostors(rules, states, oriented)]
    yield from faults(turned, "has a position in the wrong orientation for its key")
    values = rules.values(states)
    over = values != ONGOING
    wrong = (over != nodes.terminal) | over & (nodes.low != values)
    yield from faults(slots[wrong], "differs from the rules on its terminal value")
    if len(parents := slots[~over & nodes.expanded]):
        yield from _move_faults(graph, rules, parents)


def _move_faults(graph: Graph, rules: Rules, parents: Slots) -> Iterator[str]:
    faults, fan = GraphCheck(graph).faults, graph.edges(parents)
    legal = rules.expand(graph.states(parents))
    rows, children = np.repeat(np.arange(len(parents)), legal.counts), graph.find(legal.keys)
    effects = rows << 33 | (children + 1) << 1 | legal.same_player
    stored = fan.rows << 33 | (fan.children + 1) << 1 | fan.same_player
    yield from faults(parents[rows[~np.isin(effects, stored)]], "lacks the edge of a legal move")
    present = np.flatnonzero(children != NONE)
    others = present[impostors(rules, graph.states(children[present]), legal.states[present])]
    yield from faults(parents[rows[others]], "has a child that is another position")

    if legal.names is None:
        names = graph.names.names
        misnamed = [m for m in distinct(legal.moves).tolist() if names.get(m) != rules.move_name(m)]
        numbers = np.where(np.isin(legal.moves, misnamed), NONE, legal.moves)
    else:
        numbers = graph.names.number(legal.names, add=False)[legal.moves]
    labels, stored_labels = rows << 32 | (numbers + 1), fan.rows << 32 | (graph.moves(fan) + 1)
    order = np.argsort(labels)
    match = order[np.minimum(np.searchsorted(labels[order], stored_labels), len(order) - 1)]
    illegal = (labels[match] != stored_labels) | (effects[match] != stored)
    yield from faults(parents[fan.rows[illegal]], "has an edge that is no legal move")
