"""The kinds of board that `Rules.board` gives, drawn as SVG.

`kind` is `connect4`, `mnk`, `go` or `chess`. `rows` has a string for each row from the top, with
`.` for an empty point and `x` and `o` for the first and the second player's stones (in chess, FEN's
letters). `points` has the same shape, as lists: the name of the move that plays on each point (in
chess, the square's name), or None where there can be none. `to_play` is `x` or `o` (in chess, `w`
or `b`). `winning` and `at_stake` list points as `[column, row]`: a winning row, and the stones that
a Go problem is about. Those are the `defender`'s, and `fates` names that player's values.
"""

from html import escape
from typing import Any

CELL = 28
"""A square's side, in pixels."""
GROUNDS = {"connect4": "#2f62b3", "mnk": "#f3efe6", "go": "#deb66b", "chess": "#eed9b6"}
STONES = {"connect4": {"x": "#d8352a", "o": "#f5cb2e", ".": "#ffffff"}}
BLACK_AND_WHITE = {"x": "#1b1b1b", "o": "#ffffff"}
DARK_SQUARE, INK, LABEL = "#b58a62", "#1b1b1b", "#888888"
PIECES = dict(zip("kqrbnp", "♚♛♜♝♞♟", strict=True))
MOVERS = {
    "connect4": {"x": "Red (x)", "o": "Yellow (o)"},
    "chess": {"w": "White", "b": "Black"},
}
SIDES = {"x": "Black (x)", "o": "White (o)"}


def can_draw(board: dict[str, Any]) -> bool:
    return board["kind"] in GROUNDS


def mover(board: dict[str, Any]) -> str:
    name: str = MOVERS.get(board["kind"], SIDES).get(board["to_play"], board["to_play"])
    return name


def svg(board: dict[str, Any]) -> str:
    """Squares are one unit wide. The margins at the left and below have the points' names."""
    kind, rows = board["kind"], board["rows"]
    width, height = len(rows[0]), len(rows)
    shapes = [f'<rect width="{width}" height="{height}" fill="{GROUNDS[kind]}"/>']
    if kind in ("go", "mnk"):
        shapes.append(_grid(width, height, board.get("edges") if kind == "go" else None))
    for y, row in enumerate(rows):
        shapes += [_point(kind, mark, x, y) for x, mark in enumerate(row)]
    names = {
        (x, y): str(name)
        for y, row in enumerate(board["points"])
        for x, name in enumerate(row)
        if name
    }
    across = {x: name if kind == "connect4" else name[:1] for (x, _), name in names.items()}
    down = {y: name[1:] for (_, y), name in names.items() if kind != "connect4"}
    shapes += [_glyph(name, x, height, 0.45, LABEL) for x, name in across.items()]
    shapes += [_glyph(name, -1, y, 0.45, LABEL) for y, name in down.items()]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape("/".join(rows))}" '
        f'width="{(width + 1) * CELL}" height="{(height + 1) * CELL}" '
        f'viewBox="-1 0 {width + 1} {height + 1}">{"".join(shapes)}</svg>'
    )


def _grid(width: int, height: int, edges: list[str] | None) -> str:
    """Lines between the squares; or on a Go board through them, and on past where it is cut."""
    shift = 0 if edges is None else 0.5
    left, top, right, bottom = (
        shift * (side in (edges or ())) for side in ("left", "top", "right", "bottom")
    )
    lines = [f"M{x + shift} {top}V{height - bottom}" for x in range(width + (edges is None))]
    lines += [f"M{left} {y + shift}H{width - right}" for y in range(height + (edges is None))]
    return f'<path d="{"".join(lines)}" stroke="{INK}" stroke-width="0.03"/>'


def _point(kind: str, mark: str, x: int, y: int) -> str:
    if kind == "chess":
        square = f'<rect x="{x}" y="{y}" width="1" height="1" fill="{DARK_SQUARE}"/>' * (
            (x + y) % 2
        )
        if (piece := PIECES.get(mark.lower())) is None:
            return square
        fill = "#ffffff" if mark.isupper() else INK
        return square + _glyph(piece + "\ufe0e", x, y, 0.9, fill, outline=0.03)  # not as emoji
    if (colour := STONES.get(kind, BLACK_AND_WHITE).get(mark)) is None:
        return ""
    return (
        f'<circle cx="{x + 0.5}" cy="{y + 0.5}" r="0.43" fill="{colour}" stroke="{INK}" '
        'stroke-width="0.03"/>'
    )


def _glyph(text: str, x: int, y: int, size: float, colour: str, outline: float = 0) -> str:
    # Browsers enforce a least font size, so text is set large and scaled down.
    return (
        f'<text transform="translate({x + 0.5} {y + 0.5}) scale({size / 20})" font-size="20" '
        f'text-anchor="middle" dominant-baseline="central" fill="{colour}" stroke="{INK}" '
        f'stroke-width="{20 * outline}">{escape(text)}</text>'
    )
