"""Lists whose lines may be `moves score`, as in Pascal Pons's benchmark.

Moves may have spaces or commas between them too, so a line's last number can be either.
"""

import re
from enum import Enum, auto

from ...errors import InputError

_ENDS_IN_NUMBER = re.compile(r"(.*\d|)([\s,;]+)([-+\u2212]?\d{1,3})(?:\.0+)?")
_HEADING = re.compile(r"[\s,;]*(?:moves|positions?)(?:[\s,;]+[a-z]+)?", re.IGNORECASE)
_GAP = re.compile(r"[\s,;]")


class Form(Enum):
    PLAIN = auto()
    """`4453`, or a board: there is no score."""
    GROUPED = auto()
    """`44 53`: moves, since no score is so large."""
    SPACED = auto()
    """`4 4 5 3`: moves, unless other such lines have scores."""
    SPACED_AND_SCORE = auto()
    """`4 4 5 -3`"""
    PACKED_AND_SCORE = auto()
    """`4453 2`, unless other lines group their moves."""
    SCORED = auto()
    """`4453 -2` or `4 4 5,3`: the sign or the comma leaves no doubt."""
    LONE = auto()
    """`,4` or ` 4`: a move, unless other lines have scores. Then it may be the empty board's."""
    PAIR = auto()
    """`4 4`: whichever the other lines are."""


def without_scores(
    text: str, lines: list[tuple[int, str]], *, packed: bool, top_score: int
) -> list[tuple[int, str]]:
    """`packed` says that the board is narrow enough for moves to be written without spaces."""
    whole = text.replace('"', "").split("\n")
    rows = [(number, whole[number - 1].rstrip().rstrip(",; \t")) for number, _ in lines]
    if rows and _HEADING.fullmatch(rows[0][1]):
        del rows[0]
    read = [(number, row, *_form(row, packed, top_score)) for number, row in rows]
    forms = {form for _, _, form, _ in read}
    scores = bool(forms & {Form.SCORED, Form.PACKED_AND_SCORE, Form.SPACED_AND_SCORE})
    doubtful = {
        Form.SPACED: Form.SPACED_AND_SCORE in forms,
        Form.PACKED_AND_SCORE: Form.GROUPED in forms,
        Form.LONE: scores,
        Form.PAIR: scores == bool(forms & {Form.SPACED, Form.GROUPED}),
    }
    positions = []
    for number, row, form, moves in read:
        if doubtful.get(form):
            raise InputError(
                f"line {number}: {row!r} is ambiguous, since its last number may be a move or a "
                "score. Write a score with its sign, as in +2 or +0, or write "
                f"{'the moves without spaces' if packed else 'no scores'}."
            )
        positions.append((number, _bare(row if form is Form.PAIR and not scores else moves)))
    return positions


def _form(line: str, packed: bool, top_score: int) -> tuple[Form, str]:
    """A line's form, and its moves."""
    found = _ENDS_IN_NUMBER.fullmatch(line)
    if not found or int(found[3].lstrip("-+\u2212")) > top_score:
        return Form.GROUPED if re.fullmatch(r"\d+([\s,;]+\d+)+", line) else Form.PLAIN, line
    moves, gap, last = found.groups()
    moves, signed = _bare(moves), not last.isdigit()
    if _GAP.search(moves):
        if set(gap) - set(moves) - {" "}:
            return Form.SCORED, moves
        if signed:
            return Form.SPACED_AND_SCORE, moves
        return Form.GROUPED if packed and re.search(r"\d\d", moves) else Form.SPACED, line
    if signed or last == "0":
        return Form.SCORED, moves
    if not moves:
        return Form.LONE, line
    if not packed:
        return Form.SPACED, line
    return Form.PACKED_AND_SCORE if len(moves) > 1 else Form.PAIR, moves


def _bare(moves: str) -> str:
    return moves.lstrip(",; \t")
