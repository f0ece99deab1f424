"""The part of the graph around a position that fits in a picture.

Breadth first, a wide game would fill the picture with one layer. This takes a few nodes of each
layer: first a loop through the position, then best moves.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, zip_longest
from typing import Any, NamedTuple

import negastore
from negastore import Move, Position

from .finding import previous, start_of, stored_edges
from .words import label

LAYERS, LAYER_SIZE, PARENTS = 3, 7, 4
MOVES_TRIED = 200
"""Of each position, so that a very wide one costs no more than this many look-ups."""
LONGEST_LOOP, LOOP_SEARCH_KEYS, LOOP_SEARCH_EDGES = 100, 500, 50_000


class Node(NamedTuple):
    position: Position
    layer: int
    """Moves from the centre, or -1 for one of its parents."""
    move: str | None
    """The move that it was first reached by."""
    same_player: bool | None
    """Whether the centre's mover is to move, after the moves that it was first reached by."""


def graph_around(store: negastore.Store, centre: Position, *, loops: bool) -> dict[str, Any]:
    loop = _shortest_loop(store, centre.key) if loops and centre.stored else []
    nodes = {centre.key: Node(centre, 0, None, True)}
    for layer in range(1, LAYERS + 1):
        for above, move in _next_layer(store, nodes, layer, loop):
            same_player = above.same_player == move.same_player
            text = above.position.position
            name = label(move.move, None if text is None else store.board(text))
            nodes[move.key] = Node(_follow(store, move), layer, name, same_player)
    # A loop that is longer than the picture is deep comes back on the parents' side.
    returning = [key for key in loop + _parents(store, centre.key) if key not in nodes]
    for key in list(dict.fromkeys(returning))[:PARENTS]:
        nodes[key] = Node(store.query(key=key), -1, None, None)
    if step := previous(store, centre):
        parent = step[0]  # as the user wrote it, and not in the stored orientation
        if parent.key not in nodes or nodes[parent.key].layer < 0:
            nodes[parent.key] = Node(parent, -1, None, None)
    start = start_of(store)
    return {
        "nodes": [_described(node, nodes, start) for node in nodes.values()],
        "edges": [*_edges(nodes, loop), *_way_round(nodes, loop)],
    }


def _follow(store: negastore.Store, move: Move) -> Position:
    return store.query(key=move.key) if move.position is None else store.query(move.position)


def _next_layer(
    store: negastore.Store, nodes: dict[int, Node], layer: int, loop: list[int]
) -> list[tuple[Node, Move]]:
    """The last layer's nodes take turns to add their best remaining stored child."""
    ranked = [
        [(node, move) for move in _ranked(store, node.position, loop, nodes)]
        for node in nodes.values()
        if node.layer == layer - 1
    ]
    in_turn = [step for turn in zip_longest(*ranked) for step in turn if step is not None]
    chosen: dict[int, tuple[Node, Move]] = {}
    for node, move in sorted(in_turn, key=lambda step: step[1].key not in loop):
        chosen.setdefault(move.key, (node, move))
    kept = list(islice(chosen.values(), LAYER_SIZE))
    by_parent = [step for steps in ranked for step in steps]
    return sorted(kept, key=by_parent.index)


def _ranked(
    store: negastore.Store, position: Position, loop: list[int], shown: dict[int, Node]
) -> list[Move]:
    moves = sorted(
        (move for move in position.moves if move.key not in shown),
        key=lambda m: (m.key in loop, m.move == position.best_move, m.low, m.visits, m.high),
        reverse=True,
    )[:MOVES_TRIED]
    children = store.get_many(move.key for move in moves)
    # A tablebase's entries have no keys, so they are known by being final.
    return [move for move, child in zip(moves, children, strict=True) if child or move.final]


def _described(node: Node, nodes: dict[int, Node], start: str | None) -> dict[str, Any]:
    hidden = {move.key for move in node.position.moves} - nodes.keys()
    facts = replace(node.position, moves=[]).as_json()
    way = {"layer": node.layer, "move": node.move, "same_player": node.same_player}
    return (
        facts
        | way
        | {"hidden": len(hidden), "is_start": start is not None and node.position.position == start}
    )


def _edges(nodes: dict[int, Node], loop: list[int]) -> Iterator[dict[str, Any]]:
    children = {
        key: {move.key for move in node.position.moves} & nodes.keys()
        for key, node in nodes.items()
    }
    below = {key: _reached(children, key) for key in nodes}
    round_the_loop = set(zip(loop, [*loop[-1:], *loop], strict=False))
    for key in nodes:  # each knot of loops in the picture has one that is always drawn
        if key in below[key] and not any(
            other in below[key] and key in below[other] for other, _ in round_the_loop
        ):
            child = key
            while (edge := (below[key][child], child)) not in round_the_loop:
                round_the_loop.add(edge)
                child = edge[0]
    for key, (position, *_) in nodes.items():
        for child in sorted(children[key]):
            names = [move.move for move in position.moves if move.key == child]
            yield {
                "from": f"{key:016x}",
                "to": f"{child:016x}",
                "moves": names,
                "best": position.best_move in names,
                "loop": key in below[child] or (key, child) in round_the_loop,
                "round": (key, child) in round_the_loop,
                "left_out": 0,
            }


def _way_round(nodes: dict[int, Node], loop: list[int]) -> Iterator[dict[str, Any]]:
    """An edge for each part of a long loop that is not in the picture."""
    way = [*loop[::-1], *loop[-1:]]
    shown = [place for place, key in enumerate(way) if key in nodes]
    for start, end in pairwise(shown):
        if end > start + 1:
            ends = {"from": f"{way[start]:016x}", "to": f"{way[end]:016x}"}
            looks = {"moves": [], "best": False, "loop": True, "round": True}
            yield ends | looks | {"left_out": end - start - 1}


def _reached(children: dict[int, set[int]], start: int) -> dict[int, int]:
    """For each node that moves lead to, the one before it on a shortest way."""
    came_from: dict[int, int] = {}
    queue = [start]
    for key in queue:
        new = sorted(children[key] - came_from.keys())
        came_from |= dict.fromkeys(new, key)
        queue += new
    return came_from


def _shortest_loop(store: negastore.Store, start: int) -> list[int]:
    """The keys on a short way from a node back to itself, if a bounded search finds one.

    They come from the last to the first, which is the node.
    """
    came_from: dict[int, int] = {}
    level, edges_left = [start], LOOP_SEARCH_EDGES
    for _ in range(LONGEST_LOOP):
        edges, level = stored_edges(store, "parent_key", level, edges_left), []
        edges_left -= len(edges)
        for parent, child in edges:
            if child not in came_from:
                came_from[child] = parent
                level.append(child)
        if start in came_from:
            loop = [came_from[start]]
            while loop[-1] != start:
                loop.append(came_from[loop[-1]])
            return loop
        if not level or not edges_left:
            break
        del level[LOOP_SEARCH_KEYS:]
    return []


def _parents(store: negastore.Store, key: int) -> list[int]:
    edges = stored_edges(store, "child_key", [key], PARENTS + LAYERS * LAYER_SIZE)
    return [parent for parent, _ in edges]
