"""How the working set's records become the database's rows, and the other way round."""

from collections.abc import Iterator
from operator import methodcaller

import numpy as np

from ..db import schema
from ..db.database import Columns, signed
from ..db.outbox import Write
from ..values import Array
from .layout import NEW_BOUNDS, NEW_EDGES, NEW_PRIORS, NEW_REACH, NEW_ROW, NEW_STATISTICS
from .working_set import WorkingSet

MUTABLE = ("best", "low", "high", "sweep", "kind", "depth")
REACH = ("hold", "low_reach", "high_reach")
STATISTICS = ("visits", "playouts", "total", "mean")
EDGE_STATISTICS = ("visits", "loops")

SLOTS_A_PART = 1 << 16
"""Edges are gathered for so many parents at a time, which bounds the temporary arrays."""


def gather(records: Array, places: Array, names: tuple[str, ...]) -> dict[str, Array]:
    return {name: records[name][places] for name in names}


def scatter(
    records: Array, places: Array | slice, columns: Columns, names: tuple[str, ...]
) -> None:
    for name in names:
        records[name][places] = columns[name]


def node_writes(ws: WorkingSet, slots: Array, flags: Array, saved_nodes: int) -> Iterator[Write]:
    """Copies of all that has changed at some slots, so that the working set can move on."""
    nodes = ws.nodes
    new = nodes["id"][slots] > saved_nodes
    if len(part := slots[new]):
        part = part[np.argsort(signed(nodes["key"][part]))]  # visits each page of the index once
        columns = {**gather(nodes, part, ("id", "key", *MUTABLE)), "state": ws.states[part]}
        yield methodcaller("insert", schema.node, columns)
    if len(part := slots[~new & (flags & (NEW_ROW | NEW_BOUNDS) != 0)]):
        yield methodcaller("update", schema.node, gather(nodes, part, ("id", *MUTABLE)))
    if len(part := slots[flags & NEW_REACH != 0]):
        yield methodcaller("upsert", schema.reach, gather(nodes, part, ("id", *REACH)))
    if len(part := slots[flags & NEW_STATISTICS != 0]):
        columns = {"id": nodes["id"][part], **gather(ws.statistics, part, STATISTICS)}
        yield methodcaller("upsert", schema.tally, columns)


def edge_writes(ws: WorkingSet, slots: Array, flags: Array) -> Iterator[Write]:
    ids = ws.nodes["id"]

    def edges_of(flag: int) -> Iterator[Array]:
        parents = slots[flags & flag != 0]
        for start in range(0, len(parents), SLOTS_A_PART):
            yield ws.fan(parents[start : start + SLOTS_A_PART]).edges

    def keyed(edges: Array) -> dict[str, Array]:
        return {"parent": ids[ws.edges["parent"][edges]], "move": ws.edges["move"][edges]}

    for edges in edges_of(NEW_EDGES):
        columns = keyed(edges) | gather(ws.edges, edges, ("same_player",))
        columns["child"] = ids[ws.edges["child"][edges]]
        yield methodcaller("insert", schema.edge, columns)
    for edges in edges_of(NEW_STATISTICS):
        visited = edges[ws.edge_statistics["unsaved"][edges]]
        ws.edge_statistics["unsaved"][visited] = False
        columns = keyed(visited) | gather(ws.edge_statistics, visited, EDGE_STATISTICS)
        yield methodcaller("upsert", schema.edge_tally, columns)
    for edges in edges_of(NEW_PRIORS):
        columns = keyed(edges) | gather(ws.edge_statistics, edges, ("prior",))
        yield methodcaller("insert", schema.prior, columns)


def edge_places(ws: WorkingSet, parents: Array, slots: Array, moves: Array) -> Array:
    """Where the edges with these parents' slots and moves are, or -1. `parents` is sorted."""
    fan = ws.fan(parents)
    have = parents[fan.rows] << 32 | ws.edges["move"][fan.edges]
    wanted = slots << 32 | moves
    places = np.minimum(np.searchsorted(have, wanted), len(have) - 1)
    return np.where(have[places] == wanted, fan.edges[places], -1)
