"""A position's result in the words of its game, as far as its board tells what they are."""

from typing import Any

from negastore import Move, Position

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


def players(board: Board | None) -> tuple[str, str] | None:
    """The names of the player to move, and of the other."""
    names = PLAYERS.get(board.get("kind", ""), {}) if board else {}
    if board is None or board.get("to_play") not in names:
        return None
    other = next(name for sign, name in names.items() if sign != board["to_play"])
    return names[board["to_play"]], other


def fate(known: Position | Move, board: Board | None) -> str | None:
    """In a Go problem: what becomes of the stones at stake. `board` is the mover's."""
    if board is None or "fates" not in board or not known.final:
        return None
    defending = board["to_play"] == board["defender"]
    low, high = (known.low, known.high) if defending else (-known.high, -known.low)
    return "loop" if low < 0 < high else board["fates"].get(max(low, min(0, high)))


def verdict(position: Position, board: Board | None, max_value: int | None) -> str:
    words = plain_verdict(position, max_value)
    if board is None or (names := players(board)) is None:
        return words.replace("move loses.", "move loses, and the other player wins.")
    mover, other = names
    if (end := fate(position, board)) is not None:
        sentence = FATES[end].format(mover if board["to_play"] == board["defender"] else other)
        return f"{sentence}{'' if position.terminal else ', with best play'}."
    if position.low != position.high:
        for role, name in (("player to move", mover), ("mover", mover), ("other player", other)):
            words = words.replace(f"The {role}", name).replace(f"the {role}", name)
        return words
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
    return (
        f"{winner} wins{margin} in {counted(moves, 'move')}."
        if moves
        else f"{winner} wins{margin}."
    )
