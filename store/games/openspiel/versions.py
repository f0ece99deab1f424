"""Which versions of OpenSpiel show all of a game's position, and which show it alike.

A game is listed for a version once positions with the same observation tensor, mover and legal
actions have been seen to play on alike there. `test_openspiel.py` has that check.
"""

import re

FIRST, LAST = "1.6", "2.0.2"

Span = tuple[str, str]
"""The first and last of some versions that give a game the same tensors, and so the same keys."""

_UNCHANGED = (
    "breakthrough", "clobber", "dots_and_boxes", "havannah", "hex", "mnk", "nim", "othello",
    "pentago", "tic_tac_toe", "twixt", "y",
)  # fmt: skip
MERGED: dict[str, list[Span]] = {name: [(FIRST, LAST)] for name in _UNCHANGED} | {
    "connect_four": [(FIRST, "1.6.9"), ("1.6.11", LAST)],  # 1.6.10 hides stones
    "gomoku": [("1.6.13", LAST)],
    "mancala": [(FIRST, "1.6.15"), ("2.0", LAST)],
    "ultimate_tic_tac_toe": [("2.0", "2.0"), ("2.0.1", LAST)],  # before, it hides the forced board
}


def within(version: str, span: Span) -> bool:
    return _numbers(span[0]) <= _numbers(version) <= _numbers(span[1])


def span_of(game: str, version: str) -> Span | None:
    """None if the game's positions are not known to be safe to merge on this version."""
    return next((span for span in MERGED.get(game, ()) if within(version, span)), None)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in [*re.findall(r"\d+", version), 0, 0][:3]]
