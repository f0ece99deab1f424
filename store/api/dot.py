"""The graph near a position, for Graphviz."""

import re
from collections.abc import Callable
from itertools import islice
from operator import attrgetter

from ..tools.output import File, whole_file
from .results import Move, Position

MAX_NODES = 500


def around(
    start: Position,
    follow: Callable[[Move], Position],
    get_many: Callable[[list[int]], list[Position | None]],
    depth: int,
) -> list[Position]:
    """A position and those stored within `depth` moves of it, nearest first, up to MAX_NODES."""
    found, level = {start.key: start}, [start]
    while level and depth > 0:
        moves = {m.key: m for position in level for m in position.moves if m.key not in found}
        # What a tablebase holds is final, but has no key to be found by.
        pairs = zip(moves.values(), get_many(list(moves)), strict=True)
        children = (follow(move) for move, node in pairs if node is not None or move.final)
        level = list(islice(filter(attrgetter("stored"), children), MAX_NODES - len(found)))
        found |= {position.key: position for position in level}
        depth -= 1
    return list(found.values())


def _quoted(*lines: str) -> str:
    """A DOT string. Graphviz reads entities and backslash codes inside labels, too."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
    plain = (re.sub(r"[\x00-\x1f\x7f]", " ", line).translate(escapes) for line in lines)
    return '"' + "\\n".join(plain) + '"'


def write_graph(file: File, positions: list[Position]) -> int:
    """Final nodes have a solid outline, and best moves a bold arrow."""
    keys = {position.key for position in positions}
    lines = ["digraph negastore {", "  node [shape=box];"]
    for position in positions:
        name = f"{position.key:016x}" if position.position is None else position.position or "start"
        label = _quoted(name, f"[{position.low}, {position.high}]")
        style = "solid" if position.final else "dashed"
        lines.append(f'  "{position.key:016x}" [label={label}, style={style}];')
        for move in position.moves:
            if move.key in keys:
                bold = ", style=bold" * (move.move == position.best_move)
                arrow = f'"{position.key:016x}" -> "{move.key:016x}"'
                lines.append(f"  {arrow} [label={_quoted(move.move)}{bold}];")
    with whole_file(file) as partial:
        partial.write_text("\n".join([*lines, "}", ""]), encoding="utf-8")
    return len(positions)
