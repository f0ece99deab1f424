"""Results as HTML, which is how a notebook shows them. Users' text is always escaped."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeVar

from ..games import pictures
from ..rules.interface import Rules

Shown = TypeVar("Shown")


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
    if board is None or not pictures.can_draw(board):
        return f"<pre>{escape(rules.draw(state))}</pre>"
    mover = pictures.mover(board)
    return (
        f"{pictures.svg(board)}<p>{'The game is over' if over else f'{_text(mover)} to move'}</p>"
    )
