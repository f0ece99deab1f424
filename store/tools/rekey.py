"""Writing a store's nodes and edges again under another Zobrist table.

Ids stay, and with them all bounds and statistics. But the orientation with the least key may be
another one now, so states are turned, and moves are derived again.
"""

import numpy as np

from ..db import records, schema
from ..db.database import Database, DuplicateError
from ..db.names import MoveNames
from ..db.outbox import Outbox
from ..db.tablebases import TablebaseWriter
from ..errors import CollisionError, InputError
from ..evidence import NO_KEY
from ..rules.interface import Rules
from ..tablebase.reading import tablebases_in
from ..values import Array, distinct
from .repacking import repack

ON_EDGES = (schema.edge_tally, schema.prior)
BY_NODE = (schema.node, schema.edge, schema.evidence, *ON_EDGES)
REWRITTEN = (*BY_NODE, schema.tablebase, schema.block, schema.work, schema.census)
NODES_A_PAGE = 1000


def rekey(source: Database, target: Database, rules: Rules) -> None:
    """`rules` have the new seed, and `target` has every table but the REWRITTEN."""
    names = MoveNames(outbox := Outbox(target))
    for first in range(1, records.counters(source).nodes + 1, NODES_A_PAGE):
        last = first + NODES_A_PAGE - 1
        nodes, edges, evidence, *on_edges = (source.scan(table, first, last) for table in BY_NODE)
        nodes["key"], nodes["state"] = rules.identify(nodes["state"])
        try:
            target.insert(schema.node, nodes)
        except DuplicateError:
            raise CollisionError(
                f"With the seed {rules.identity.seed}, two stored positions have the same key. "
                "Try another seed."
            ) from None
        evidence["best_key"][:] = NO_KEY  # only a hint, and a probe finds it again
        target.insert(schema.evidence, evidence)
        if len(edges["move"]):
            old, *labels = ((t["parent"] - first) << 32 | t["move"] for t in (edges, *on_edges))
            edges["move"] = _moves(source, names, rules, nodes, edges)
            target.insert(schema.edge, edges)
            for table, rows, own in zip(ON_EDGES, on_edges, labels, strict=True):
                target.insert(table, rows | {"move": edges["move"][np.searchsorted(old, own)]})
    names.save()
    outbox.flush()
    repack(tablebases_in(source, rules), TablebaseWriter(lambda: outbox), rules)


def _moves(
    source: Database, names: MoveNames, rules: Rules, nodes: dict[str, Array],
    edges: dict[str, Array],
) -> Array:  # fmt: skip
    """For each edge, the least move that has its effect: the same parent, child and turn."""
    parents = distinct(edges["parent"])
    legal = rules.expand(nodes["state"][np.searchsorted(nodes["id"], parents)])
    if legal.names is None:
        moves = legal.moves
        names.learn(distinct(moves), rules.move_name)
    else:
        moves = names.number(legal.names)[legal.moves]

    children = source.select(schema.node, "id", edges["child"], "id", "state")
    by_id = np.argsort(children["id"])
    places = by_id[np.searchsorted(children["id"][by_id], edges["child"])]
    child_keys = rules.identify(children["state"])[0][places]
    keys = distinct(np.concatenate([legal.keys, child_keys]))
    owners = np.repeat(np.arange(len(parents)), legal.counts)
    effects = owners << 33 | np.searchsorted(keys, legal.keys) << 1 | legal.same_player
    rows = np.searchsorted(parents, edges["parent"])
    stored = rows << 33 | np.searchsorted(keys, child_keys) << 1 | edges["same_player"]
    order = np.lexsort((moves, effects))
    match = order[np.minimum(np.searchsorted(effects[order], stored), len(order) - 1)]
    if (effects[match] != stored).any():
        raise InputError("The store's moves are not those of its rules. Run `negastore verify`.")
    renumbered: Array = moves[match]
    return renumbered
