"""What a user's `board` returns, checked and made plain."""

from collections.abc import Callable, Iterable, Mapping
from operator import index
from typing import Any

KINDS = "grid", "hex"
FIELDS = "kind", "rows", "points", "clicks", "to_play", "winning", "sides", "columns", "row_labels"
NO_CELL = " "
MOST_CELLS = 10_000


class BoardError(Exception):
    """Its text goes on from "board"."""


def checked(board: Any, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """Rows become strs of one length. A move may stand in the place of its name."""
    if not isinstance(board, Mapping) or board.get("kind") not in KINDS or "rows" not in board:
        raise BoardError(
            f'must return a dict with "kind", grid or hex, and "rows", not {board!r:.80}'
        )
    if unknown := [field for field in board if field not in FIELDS]:
        raise BoardError(f"has no field {unknown[0]!r}. It has {', '.join(FIELDS)}")
    given = {field: value for field, value in board.items() if value is not None}
    rows = [_row(row) for row in _items(board["rows"], "rows")]
    width = max(map(len, rows), default=0)
    if not 0 < width * len(rows) <= MOST_CELLS:
        raise BoardError(f"must have from 1 to {MOST_CELLS:,} cells")
    found = {"kind": board["kind"], "rows": [row.ljust(width, NO_CELL) for row in rows]}

    def name(move: Any) -> str:
        return move if isinstance(move, str) else name_of(move)

    if "points" in given:
        points = [_items(row, "each row of points") for row in _items(given["points"], "points")]
        if len(points) != len(rows) or max(map(len, points)) > width:
            raise BoardError("must have points in the shape of its rows")
        found["points"] = [
            [None if move is None else name(move) for move in row] + [None] * (width - len(row))
            for row in points
        ]
    if "clicks" in given:
        if not isinstance(given["clicks"], Mapping):
            raise BoardError("must have a dict as its clicks, from a move's name to its cells")
        found["clicks"] = {name(move): _cells(way, rows) for move, way in given["clicks"].items()}
    if "winning" in given:
        found["winning"] = _cells(given["winning"], rows)
    if "to_play" in given:
        found["to_play"] = str(given["to_play"])
    for field, count in (("sides", 4), ("columns", width), ("row_labels", len(rows))):
        if field in given:
            labels = given[field]
            found[field] = list(
                map(str, labels if isinstance(labels, str) else _items(labels, field))
            )
            if len(found[field]) != count:
                raise BoardError(f"must have {count} {field}, and has {len(found[field])}")
    return found


def _items(items: Any, what: str) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise BoardError(f"must have a list as {what}, not {items!r:.80}")
    return list(items)


def _row(row: Any) -> str:
    cells = list(map(str, row if isinstance(row, str) else _items(row, "each row, or a str")))
    for cell in cells:
        if len(cell) != 1 or cell in "\n\r\t":
            raise BoardError(f"must have one character in each cell, not {cell!r:.80}")
    return "".join(cells)


def _cells(cells: Any, rows: list[str]) -> list[list[int]]:
    try:
        found = [[index(column), index(row)] for column, row in cells]
    except (TypeError, ValueError):
        raise BoardError(f"must list cells as [column, row], not as {cells!r:.80}") from None
    for column, row in found:
        if min(column, row) < 0 or row >= len(rows) or not rows[row][column : column + 1].strip():
            raise BoardError(f"has no cell in column {column} of row {row}, counting from 0")
    return found


def as_lines(board: dict[str, Any]) -> str:
    """For a game that has a board, and no `draw`."""
    rows = board["rows"]
    columns, labels = board.get("columns", []), board.get("row_labels", [""] * len(rows))
    size, margin = max(map(len, [" ", *columns])), max(map(len, labels))
    slant = " " * ((size + 1) // 2) * (board["kind"] == "hex")

    def line(label: str, cells: Iterable[str]) -> str:
        return " ".join([label.rjust(margin)] * bool(margin) + [cell.rjust(size) for cell in cells])

    lines = [line("", columns)] * bool(columns)
    lines += [slant * y + line(labels[y], row) for y, row in enumerate(rows)]
    lines += [f"{board['to_play']} to move"] if "to_play" in board else []
    return "\n".join(line.rstrip() for line in lines)
