"""Applying a caller's statements to the graph: all of them, fully propagated, or none."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from ..db.session import Session
from ..errors import ContradictionError, InputError
from ..evidence import Evidence, Source
from ..graph.graph import Graph
from ..graph.statistics import DESCENT, STEP, Descents
from ..graph.view import NONE
from ..values import Array, Id, Slots, distinct

Item = TypeVar("Item")


@dataclass
class Tries(Generic[Item]):
    """At committing one batch. A commit may land though it is reported to have failed."""

    token: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    last: tuple[int, Item] | None = None
    """The number that the batch would have, and the result of its work."""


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
    tries: Tries[None] = field(default_factory=Tries, compare=False)

    def refuse(self, reason: str) -> ContradictionError:
        """A contradiction undoes the batch even if the caller catches it."""
        self.refusal = _contradiction(reason)
        return self.refusal


def _contradiction(reason: str) -> ContradictionError:
    return ContradictionError(f"{reason} The batch was undone.")


def _transact(
    session: Session, graph: Graph, kind: str, work: Callable[[], Item], tries: Tries[Item]
) -> Item:
    """Commit some work as one batch, exactly once, even if the connection is lost on the way."""

    def attempt() -> Item:
        if not (tries.last and session.has_batch(tries.last[0], tries.token)):
            tries.last = graph.batches + 1, work()
            if graph.changed:
                graph.commit(kind, tries.token)
        return tries.last[1]

    return session.persist(attempt)


def commit(session: Session, graph: Graph, said: Statements) -> None:
    if said.refusal is not None:
        raise said.refusal
    _transact(session, graph, "external", lambda: _apply(graph, said), said.tries)


def open_leaves(
    session: Session, graph: Graph, root: int, limit: int | None, *, loops: bool
) -> list[int]:
    """Bring `final` up to date below a key, and list the keys that can still change it."""

    def work() -> list[int]:
        graph.finality.resume()
        _settle(graph)
        slots = graph.find(np.array([root], np.uint64))
        if slots[0] == NONE:
            return [root]
        node = Id(int(graph.nodes(slots).id[0]))
        graph.metadata.add_roots([node], [f"{root:016x}"])
        if loops:
            graph.finality.find_reach(node)
        ids = graph.frontier(node, limit)
        if len(ids) == 0 and not graph.node(node).final:
            graph.finality.find_reach(node)  # there is a loop after all
        return [key for slots in graph.waves(ids) for key in graph.nodes(slots).key.tolist()]

    return _transact(session, graph, "frontier", work, Tries())


def _waves(graph: Graph, items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while part := list(islice(remaining, graph.wave)):
        graph.make_room()
        yield part


def _slots(graph: Graph, keys: list[int]) -> Slots:
    return graph.add(np.array(keys, np.uint64), np.zeros((len(keys), 1), np.uint64))[0]


def _settle(graph: Graph) -> None:
    while graph.pending:
        graph.propagate(thorough=True)


def _apply(graph: Graph, said: Statements) -> None:
    if said.retractions:
        waves = _waves(graph, sorted(said.retractions))
        ids = [graph.nodes(_slots(graph, keys)).id for keys in waves]
        graph.retract(np.concatenate(ids))
        _settle(graph)
    for keys in _waves(graph, said.expansions):
        _expand(graph, keys, [said.expansions[key] for key in keys])
    for keys in _waves(graph, said.terminals):
        _end(graph, keys, np.array([said.terminals[key] for key in keys], np.int32))
    for keys in _waves(graph, said.evidence):
        lows, highs = np.array([said.evidence[key] for key in keys], np.int32).T
        slots = _slots(graph, keys)
        says = (lows > -graph.extreme) | (highs < graph.extreme)
        graph.tighten(slots[says], Evidence(Source.CALLER, lows[says], highs[says]))
    _settle(graph)
    for playouts in _waves(graph, said.playouts):
        descents = _trace(graph, [path for path, _ in playouts])
        graph.statistics.back_up(descents, np.array([result for _, result in playouts]))


def _expand(graph: Graph, keys: list[int], moves: list[dict[str, tuple[int, bool]]]) -> None:
    parents = _slots(graph, keys)
    counts = np.array([len(some) for some in moves])
    numbers = graph.names.number([name for some in moves for name in some])
    children = _slots(graph, [child for some in moves for child, _ in some.values()])
    same_player = np.array([same for some in moves for _, same in some.values()])
    nodes, rows = graph.nodes(parents), np.repeat(np.arange(len(keys)), counts)
    if nodes.terminal.any():
        key = keys[nodes.terminal.argmax()]
        raise _contradiction(f"Node {key:016x} is terminal, so it cannot have moves.")

    fan, again = graph.edges(parents), nodes.expanded[rows]
    told = (rows[again], numbers[again], children[again], same_player[again])
    held = (fan.rows, graph.moves(fan), fan.children, fan.same_player)
    if differences := _tuples(told) ^ _tuples(held):
        key = keys[min(differences)[0]]
        raise _contradiction(f"Node {key:016x} is expanded already, with other moves.")

    edges = numbers[~again], same_player[~again], children[~again]
    graph.link(parents[nodes.leaf], counts[nodes.leaf], *edges, merge=False)


def _tuples(columns: tuple[Array, ...]) -> set[tuple[int, ...]]:
    return set(zip(*(column.tolist() for column in columns), strict=True))


def _end(graph: Graph, keys: list[int], values: Array) -> None:
    slots = _slots(graph, keys)
    nodes = graph.nodes(slots)
    if nodes.expanded.any():
        key = keys[nodes.expanded.argmax()]
        raise _contradiction(f"Node {key:016x} has moves, so it cannot be terminal.")
    news = nodes.leaf | (nodes.low != values)
    graph.mark_terminal(slots[news], values[news])


def _trace(graph: Graph, paths: list[list[int]]) -> Descents:
    """Paths as steps along edges. One that meets itself stops there, as a descent would."""
    slots = _slots(graph, [key for path in paths for key in path])
    fan = graph.edges(parents := distinct(slots))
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
