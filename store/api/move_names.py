"""Playing moves by their names."""

import re
from collections.abc import Iterable

from ..errors import InputError
from ..limits import listed
from ..rules.interface import Rules
from ..values import ONGOING, Asked

MOVES_LISTED = 60
_GAP = re.compile(r"[\s,]*")
_END = r"(?=[\s,]|$)"


def after(rules: Rules, start: Asked, moves: str | Iterable[str]) -> str:
    """Text has names with spaces or commas between them. A list has one name an item."""
    at = start
    if not isinstance(moves, str):
        for number, name in enumerate(listed(moves, "moves as text, or a list of them"), 1):
            at, _ = _first(rules, at, str(name), number, whole=True)
        return at.text
    rest, number = moves.strip(), 1
    while rest:
        at, length = _first(rules, at, rest, number, whole=False)
        rest, number = _GAP.sub("", rest[length:], 1), number + 1
    return at.text


def _first(rules: Rules, at: Asked, text: str, number: int, *, whole: bool) -> tuple[Asked, int]:
    """Play the legal move with the longest name that the text begins with, and give that length.

    Case and the spaces beside punctuation count only where they tell two moves apart.
    """
    word = (text if whole else text.split(None, 1)[0])[:100]
    if rules.values(at.state[None])[0] != ONGOING:
        raise InputError(f"Move {number}, {word!r}, comes after the end of the game.")
    legal = {m.move: Asked(m.position, m.state) for m in rules.successors(at.state, at.text)}
    end = "$" if whole else _END
    if exact := [n for n in legal if text.startswith(n) and re.match(end, text[len(n) :])]:
        return legal[name := max(exact, key=len)], len(name)
    if (own := rules.read_move(at.state, text)) and re.match(end, text[own[1] :]):
        return legal[own[0]], own[1]
    loose = {n: found.end() for n in legal if (found := re.match(_loosely(n) + end, text, re.I))}
    longest = [name for name in loose if loose[name] == max(loose.values()) > 0]
    if len(longest) == 1:
        return legal[longest[0]], loose[longest[0]]
    more = f" and {len(legal) - MOVES_LISTED:,} more" * (len(legal) > MOVES_LISTED)
    names = ", ".join(list(legal)[:MOVES_LISTED]) + more
    raise InputError(f"Move {number}, {word!r}, is not legal there. The legal moves are {names}.")


def _loosely(name: str) -> str:
    parts = re.findall(r"\w+(?:\s+\w+)*|\S", name)
    return r"\s*".join(r"\s+".join(map(re.escape, part.split())) for part in parts)
