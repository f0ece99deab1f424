"""Writing a store's nodes and edges again under another Zobrist table.

Ids stay, and with them all bounds and statistics. But the orientation with the least key may be
another one now, so states are turned, and moves are derived again.
"""

import numpy as np

from ..db import schema
from ..db.database import Database, DuplicateError
from ..db.names import MoveNames
from ..db.outbox import Outbox
from ..errors import CollisionError, InputError
from ..graph import rows
from ..graph.graph import Graph
from ..rules.interface import Rules
from ..values import Array, distinct

REWRITTEN = (schema.node, schema.edge, schema.edge_tally)
MEMORY = 64 << 20


def rekey(source: Database, target: Database, rules: Rules) -> None:
    """`rules` have the new seed, and `target` has every table but the REWRITTEN."""
    graph, outbox = Graph(Outbox(source), rules.identity.extreme, MEMORY), Outbox(target)
    names = MoveNames(outbox)
    for first in range(1, graph.nodes + 1, wave := graph.wave):
        graph.make_room()
        slots = graph.load(np.arange(first, min(first + wave, graph.nodes + 1)))
        keys, states = rules.identify(graph.ws.states[slots])
        columns = rows.gather(graph.ws.nodes, slots, ("id", *rows.MUTABLE))
        try:
            target.insert(schema.node, {**columns, "key": keys, "state": states})
        except DuplicateError:
            raise CollisionError(
                f"With the seed {rules.identity.seed}, two stored positions have the same key. "
                "Try another seed."
            ) from None
        if len(parents := graph.load_children(slots)):
            _write_edges(graph, target, names, rules, parents)
    names.save()
    outbox.flush()


def _write_edges(
    graph: Graph, target: Database, names: MoveNames, rules: Rules, parents: Array
) -> None:
    ws = graph.ws
    fan = ws.fan(parents)
    legal = rules.expand(rules.identify(ws.states[parents])[1])
    if legal.names is None:
        moves = legal.moves
        names.learn(distinct(moves), rules.move_name)
    else:
        moves = names.number(legal.names)[legal.moves]

    # Each edge gets the least move that has its effect: the same parent, child and turn.
    child_keys = rules.identify(ws.states[fan.children])[0]
    keys = distinct(np.concatenate([legal.keys, child_keys]))
    owners = np.repeat(np.arange(len(parents)), legal.counts)
    effects = owners << 33 | np.searchsorted(keys, legal.keys) << 1 | legal.same_player
    stored = fan.rows << 33 | np.searchsorted(keys, child_keys) << 1 | fan.same_player
    order = np.lexsort((moves, effects))
    match = order[np.minimum(np.searchsorted(effects[order], stored), len(order) - 1)]
    if (effects[match] != stored).any():
        raise InputError("The store's moves are not those of its rules. Run `negastore verify`.")

    keyed = {"parent": ws.nodes["id"][parents[fan.rows]], "move": moves[match]}
    children = {"child": ws.nodes["id"][fan.children], "same_player": fan.same_player}
    target.insert(schema.edge, keyed | children)
    tallies = keyed | rows.gather(ws.edge_tallies, fan.edges, rows.EDGE_TALLY)
    target.insert(
        schema.edge_tally, {n: column[tallies["visits"] > 0] for n, column in tallies.items()}
    )
