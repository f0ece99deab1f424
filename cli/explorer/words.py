"""A position's result in the words of its game, as far as its board tells what they are."""

from typing import Any

from negastore import Move, Position

from ..describe import IN_ORDER, UNNAMED
from ..describe import verdict as plain_verdict
from ..output import counted

Board = dict[str, Any]

PLAYERS = {
    "connect4": {"x": "Red (×)", "o": "Yellow (○)"},  # noqa: RUF001
    "mnk": {"x": "Player ×", "o": "Player ○"},  # noqa: RUF001
    "go": {"x": "Black", "o": "White"},
    "chess": {"w": "White", "b": "Black"},
}
FATES = {
    "dead": "{}'s marked stones are dead",
    "ko": "It is ko for {}'s marked stones",
    "seki": "{}'s marked stones live in seki",
    "loop": "Neither side can settle {}'s marked stones: play goes round for ever",
    "alive": "{}'s marked stones are alive",
}


def _colours(board: Board | None) -> tuple[str, str] | None:
    """The game's own names for the player to move, and for the other."""
    names = PLAYERS.get(board.get("kind", ""), {}) if board else {}
    if board is None or board.get("to_play") not in names:
        return None
    other = next(name for sign, name in names.items() if sign != board["to_play"])
    return names[board["to_play"]], other


def players(board: Board | None, first: bool | None) -> tuple[str, str]:
    """Without colours, they are told apart by whether the one who began is to move, if known."""
    if first is None:
        return _colours(board) or UNNAMED
    return _colours(board) or (IN_ORDER if first else IN_ORDER[::-1])


def fate(known: Position | Move, board: Board | None) -> str | None:
    """In a Go problem: what becomes of the stones at stake. `board` is the mover's."""
    if board is None or "fates" not in board or not known.final:
        return None
    defending = board["to_play"] == board["defender"]
    low, high = (known.low, known.high) if defending else (-known.high, -known.low)
    return "loop" if low < 0 < high else board["fates"].get(max(low, min(0, high)))


def verdict(
    position: Position, board: Board | None, max_value: int | None, names: tuple[str, str]
) -> str:
    mover, other = names
    if board is not None and (end := fate(position, board)) is not None:
        sentence = FATES[end].format(mover if board["to_play"] == board["defender"] else other)
        return f"{sentence}{'' if position.terminal else ', with best play'}."
    if board is None or _colours(board) is None or position.low != position.high or position.caveat:
        return plain_verdict(position, max_value, names)
    if position.low == 0:
        return "The game is drawn." if position.terminal else "It is a draw, with best play."
    winner = mover if position.low > 0 else other
    margin = "" if max_value == 1 else f" by {abs(position.low)}"
    if position.terminal:
        return f"{'Checkmate: ' * (board['kind'] == 'chess')}{winner} has won{margin}."
    if position.distance is None:
        return f"{winner} wins{margin}."
    moves = (position.distance + (position.low > 0)) // 2  # these games have no extra turns
    if board["kind"] == "chess":
        return f"{winner} mates in {moves}."
    length = f" in {counted(moves, 'move')}" if moves else ""
    return f"{winner} wins{margin}{length}."
