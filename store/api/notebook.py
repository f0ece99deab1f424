"""Results as HTML, which is how a notebook shows them. Users' text is always escaped."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeVar

from ..rules.interface import Rules

Shown = TypeVar("Shown")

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


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return _text(text)


def _text(text: str) -> str:
    """A notebook would set what lies between two dollar signs of one element as mathematics."""
    return escape(text).replace("$", "<span>$</span>")


def table(header: Iterable[str], rows: Iterable[Iterable[object]], note: str = "") -> str:
    head = "".join(f"<th>{_text(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{_cell(v)}</td>' for v in row)}</tr>" for row in rows)
    below = f"<p>{_text(note)}</p>" * bool(note)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{below}"


def moves(found: Iterable[Any], note: str = "") -> str:
    """A table of `Move`s, with those columns that say anything."""
    found, names = list(found), ["move", "low", "high", "final"]
    names += [
        name
        for name in ("distance", "visits", "mean", "prior")
        if any(getattr(move, name) for move in found)
    ]
    return table(names, ([getattr(move, name) for name in names] for move in found), note)


def drawable(found: Shown, rules: Rules | None) -> Shown:
    """Let a `Position` draw its board. That is no field, so neither a copy nor a pickle has it."""
    vars(found)["_rules"] = rules
    return found


def position(found: Any) -> str:
    """A `Position`: its board, what is known of it, and its moves."""
    facts = {"position": found.position, "key": f"{found.key:016x}"}
    for name in ("low", "high", "final", "value", "distance", "best_move", "best_by", "mean"):
        facts[name] = getattr(found, name)
    facts |= {"visits": found.visits or None, "caveat": found.caveat}
    known = [(name, value) for name, value in facts.items() if value not in (None, "")]
    lines = "".join(f"<tr><th>{name}</th><td>{_cell(value)}</td></tr>" for name, value in known)
    parts = [f"<table><tbody>{lines}</tbody></table>"]
    if (rules := vars(found).get("_rules")) is not None and found.position is not None:
        parts.insert(0, _picture(rules, found.position, over=found.terminal))
    if found.moves:
        parts.append(moves(found.moves))
    inside = "".join(f"<div>{part}</div>" for part in parts)
    return f'<div style="display:flex;flex-wrap:wrap;gap:2em;align-items:start">{inside}</div>'


def _picture(rules: Rules, text: str, *, over: bool) -> str:
    state = rules.parse(text)
    board = rules.board(state)
    if board is None or board["kind"] not in GROUNDS:
        return f"<pre>{escape(rules.draw(state))}</pre>"
    mover = MOVERS.get(board["kind"], SIDES).get(board["to_play"], board["to_play"])
    return f"{_svg(board)}<p>{'The game is over' if over else f'{_text(mover)} to move'}</p>"


def _svg(board: dict[str, Any]) -> str:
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
