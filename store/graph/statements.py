"""Applying a caller's statements to the graph: all of them, fully propagated, or none."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

import numpy as np

from ..db import records
from ..db.database import ConnectionLostError
from ..db.schema import EXPANDED, TERMINAL, UNEXPANDED
from ..errors import ContradictionError, InputError
from ..values import Array, distinct
from . import evidence, finality, propagation
from .frontier import frontier
from .graph import Graph
from .layout import NONE, is_final
from .tallies import DESCENT, STEP, Descents, back_up
from .writer import Writer

ATTEMPTS = 3
Item = TypeVar("Item")


@dataclass
class Statements:
    """By key. They are applied in the order of these fields."""

    retractions: set[int] = field(default_factory=set)
    expansions: dict[int, dict[str, tuple[int, bool]]] = field(default_factory=dict)
    """For each move's name: the child, and whether the same player moves again."""
    terminals: dict[int, int] = field(default_factory=dict)
    evidence: dict[int, tuple[int, int]] = field(default_factory=dict)
    playouts: list[tuple[list[int], float]] = field(default_factory=list)
    refusal: ContradictionError | None = None

    def refuse(self, reason: str) -> ContradictionError:
        """A contradiction undoes the batch even if the caller catches it."""
        self.refusal = _contradiction(reason)
        return self.refusal


def _contradiction(reason: str) -> ContradictionError:
    return ContradictionError(f"{reason} The batch was undone.")


def _transact(writer: Writer, kind: str, work: Callable[[Graph], Item]) -> Item:
    """Commit some work as one batch, exactly once, even if the connection is lost on the way."""
    token, number = uuid.uuid4().hex[:16], 0
    outcome: list[Item] = []
    for attempt in range(1, ATTEMPTS + 1):
        try:
            graph = writer.graph
            if outcome and records.landed(graph.outbox.database, number, token):
                break
            number = graph.committed.batches + 1
            outcome = [work(graph)]
            if graph.changed:
                graph.commit(kind, token)
            break
        except ConnectionLostError:
            writer.close()
            if attempt == ATTEMPTS:
                raise
            writer.reconnect()
        except BaseException:
            writer.reset()
            raise
    return outcome[0]


def commit(writer: Writer, said: Statements) -> None:
    if said.refusal is not None:
        raise said.refusal
    _transact(writer, "external", lambda graph: _apply(graph, said))


def open_leaves(writer: Writer, root: int, limit: int | None, *, loops: bool) -> list[int]:
    """Bring `final` up to date below a key, and list the keys that can still change it."""

    def work(graph: Graph) -> list[int]:
        _settle(graph)
        slots = graph.find(np.array([root], np.uint64))
        if slots[0] == NONE:
            return [root]
        node = int(graph.ws.nodes["id"][slots[0]])
        if loops:
            finality.find_limits(graph, node)
        ids = frontier(graph, node, limit)
        if len(ids) == 0 and not is_final(graph.record(node)):
            finality.find_limits(graph, node)  # there is a loop after all
        keys: list[int] = []
        for part in _waves(graph, ids.tolist()):
            slots = graph.load(np.array(part))
            keys += graph.ws.nodes["key"][slots].tolist()
        return keys

    return _transact(writer, "frontier", work)


def _waves(graph: Graph, items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while part := list(islice(remaining, graph.wave)):
        graph.make_room()
        yield part


def _slots(graph: Graph, keys: list[int]) -> Array:
    return graph.add(np.array(keys, np.uint64), np.zeros((len(keys), 1), np.uint64))[0]


def _settle(graph: Graph) -> None:
    while graph.pending:
        propagation.advance(graph, thorough=True)


def _apply(graph: Graph, said: Statements) -> None:
    if said.retractions:
        ids = []
        for keys in _waves(graph, sorted(said.retractions)):
            slots = _slots(graph, keys)
            ids.append(graph.ws.nodes["id"][slots])
        evidence.retract(graph, np.concatenate(ids))
        _settle(graph)
    for keys in _waves(graph, said.expansions):
        _expand(graph, keys, [said.expansions[key] for key in keys])
    for keys in _waves(graph, said.terminals):
        _end(graph, keys, np.array([said.terminals[key] for key in keys], np.int32))
    for keys in _waves(graph, said.evidence):
        lows, highs = np.array([said.evidence[key] for key in keys], np.int32).T
        slots = _slots(graph, keys)
        says = (lows > -graph.extreme) | (highs < graph.extreme)
        evidence.tighten(graph, slots[says], lows[says], highs[says], by_caller=True)
    _settle(graph)
    for playouts in _waves(graph, said.playouts):
        descents = _trace(graph, [path for path, _ in playouts])
        back_up(graph, descents, np.array([result for _, result in playouts]))


def _expand(graph: Graph, keys: list[int], moves: list[dict[str, tuple[int, bool]]]) -> None:
    ws, parents = graph.ws, _slots(graph, keys)
    counts = np.array([len(some) for some in moves])
    numbers = graph.names.number([name for some in moves for name in some])
    children = _slots(graph, [child for some in moves for child, _ in some.values()])
    same_player = np.array([same for some in moves for _, same in some.values()])
    kinds, rows = ws.nodes["kind"][parents], np.repeat(np.arange(len(keys)), counts)
    for row in np.flatnonzero(kinds == TERMINAL)[:1]:
        raise _contradiction(f"Node {keys[row]:016x} is terminal, so it cannot have moves.")

    old = np.flatnonzero(kinds == EXPANDED)
    fan = ws.fan(graph.load_children(parents[old]))
    again = kinds[rows] == EXPANDED
    told = (rows[again], numbers[again], children[again], same_player[again])
    held = (old[fan.rows], ws.edges["move"][fan.edges], fan.children, fan.same_player)
    for row, *_ in _tuples(told) ^ _tuples(held):
        raise _contradiction(f"Node {keys[row]:016x} is expanded already, with other moves.")

    new = kinds == UNEXPANDED
    edges = numbers[~again], same_player[~again], children[~again]
    graph.link(parents[new], counts[new], *edges, merge=False)
    propagation.recompute(graph, parents[new])


def _tuples(columns: tuple[Array, ...]) -> set[tuple[int, ...]]:
    return set(zip(*(column.tolist() for column in columns), strict=True))


def _end(graph: Graph, keys: list[int], values: Array) -> None:
    slots = _slots(graph, keys)
    nodes = graph.ws.records(slots)
    for row in np.flatnonzero(nodes["kind"] == EXPANDED)[:1]:
        raise _contradiction(f"Node {keys[row]:016x} has moves, so it cannot be terminal.")
    news = (nodes["kind"] == UNEXPANDED) | (nodes["low"] != values)
    evidence.mark_terminal(graph, slots[news], values[news])


def _trace(graph: Graph, paths: list[list[int]]) -> Descents:
    """Paths as steps along edges. One that meets itself stops there, as a descent would."""
    slots = _slots(graph, [key for path in paths for key in path])
    parents = graph.load_children(distinct(slots))
    fan = graph.ws.fan(parents)
    pairs = zip(parents[fan.rows].tolist(), fan.children.tolist(), strict=True)
    edge_between = dict(reversed(list(zip(pairs, fan.edges.tolist(), strict=True))))
    heads, steps, unread = [], [], iter(slots.tolist())
    for path in paths:
        here, *rest = islice(unread, len(path))
        visited, step, looped = {here}, NONE, False
        for place, there in enumerate(rest):
            if (here, there) not in edge_between:
                raise InputError(
                    f"A playout goes from node {path[place]:016x} to {path[place + 1]:016x}, but "
                    "no move does. Expand the first before. The batch was undone."
                )
            looped = there in visited
            steps.append((edge_between[here, there], step, looped))
            here, step = there, len(steps) - 1
            if looped:
                break
            visited.add(here)
        heads.append((here, step, True, looped))
    return Descents(np.array(heads, DESCENT), np.array(steps, STEP))
