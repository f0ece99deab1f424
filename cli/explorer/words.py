"""A position's result in the words of its game, as far as its board tells what they are."""

from typing import Any

from negastore import Move, Position, Root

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
STONES = {"x": "Black", "o": "White"}, {"b": "Black", "w": "White"}
"""What a user's board may have as its only pieces."""
FATES = {
    "dead": "{}'s marked stones are dead",
    "ko": "It is ko for {}'s marked stones",
    "seki": "{}'s marked stones live in seki",
    "loop": "Neither side can settle {}'s marked stones: play goes round for ever",
    "alive": "{}'s marked stones are alive",
}
THREATS = (
    "threats=x2 gives Black just two ko threats and White none, threats=o2 the reverse, and "
    "threats=none gives neither any. The ko is then fought out, and a seki counts as life. That is "
    "how tsumego finds a move's ko_threats."
)


def label(name: str, board: Board | None) -> str:
    """A move as the game's players write it."""
    return str((board or {}).get("labels", {}).get(name, name))


def _stone_colours(board: Board | None) -> tuple[str, str] | None:
    if board is None or board["kind"] in PLAYERS or "to_play" not in board:
        return None
    mover = board["to_play"].lower()
    signs = {mover, *"".join(board["rows"]).lower()} - set(". ")
    for names in STONES:
        if mover in names and signs <= names.keys():
            return names[mover], next(name for sign, name in names.items() if sign != mover)
    return None


def _colours(board: Board | None) -> tuple[str, str] | None:
    """The game's own names for the player to move, and for the other."""
    names = PLAYERS.get(board.get("kind", ""), {}) if board else {}
    if board is None or board.get("to_play") not in names:
        return None
    other = next(name for sign, name in names.items() if sign != board["to_play"])
    return names[board["to_play"]], other


def players(board: Board | None, first: bool | None) -> tuple[str, str]:
    """Without colours, they are told apart by whether the one who began is to move, if known."""
    in_order = UNNAMED if first is None else IN_ORDER if first else IN_ORDER[::-1]
    return _colours(board) or _stone_colours(board) or in_order


def fate(known: Position | Move, board: Board | None) -> str | None:
    """In a Go problem: what becomes of the stones at stake. `board` is the mover's."""
    if board is None or "fates" not in board or not known.final:
        return None
    defending = board["to_play"] == board["defender"]
    low, high = (known.low, known.high) if defending else (-known.high, -known.low)
    return "loop" if low < 0 < high else board["fates"].get(max(low, min(0, high)))


def is_futile(position: Position, board: Board | None, max_value: int | None) -> bool:
    """In a Go problem where nothing works, no move deserves to be called best."""
    return bool(fate(position, board) and position.moves and -position.high == max_value)


def terms(position: Position, board: Board | None) -> list[tuple[str, str]]:
    """The words of a Go problem that this position shows, and what they mean."""
    if board is None or "fates" not in board:
        return []
    found = []
    if "ko" in {fate(position, board), *(fate(move, board) for move in position.moves)}:
        found.append((
            "Ko",
            "the stones live or die by who has the ko threats. How many more than the opponent a "
            "first move needs is its ko_threats, which negastore tsumego counts.",
        ))  # fmt: skip
    if any(move.move == "ko" for move in position.moves):
        found.append((
            "The move ko",
            "the opponent has retaken at once, which stands for a ko threat and its answer. This "
            "move ends the fight there, and accepts that it is a ko.",
        ))  # fmt: skip
    return found + [("Threats", THREATS)] * ("threats=" in (position.position or ""))


def about_roots(roots: list[Root]) -> str | None:
    return THREATS if any(" threats=" in root.position for root in roots) else None


def verdict(
    position: Position, board: Board | None, max_value: int | None, names: tuple[str, str]
) -> str:
    mover, other = names
    if board is not None and (end := fate(position, board)) is not None:
        sentence = FATES[end].format(mover if board["to_play"] == board["defender"] else other)
        if is_futile(position, board, max_value):
            return f"{sentence}, with best play: nothing works for {mover}."
        return f"{sentence}{'' if position.terminal else ', with best play'}."
    if board is not None and position.terminal and position.low == 0 and board.get("ending"):
        return f"{board['ending'].capitalize()}: the game is drawn."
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
