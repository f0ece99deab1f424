"""Lists whose lines may be `moves score`, as in Pascal Pons's benchmark.

Moves may have spaces or commas between them too, so a line's last number can be either.
"""

import re
from enum import Enum, auto

from ...rules.lists import ListReader, Row

_ENDS_IN_NUMBER = re.compile(r"(.*\d|)([\s,;]+|^(?=[-+\u2212]))([-+\u2212]?\d{1,3})(?:\.0+)?")
_GAP = re.compile(r"[\s,;]+")
_QUOTED = re.compile(r'"([^"]*)"')


class Form(Enum):
    PLAIN = auto()
    """`4453`, or a board: there is no score."""
    GROUPED = auto()
    """`44 53`: moves, since no score is so large."""
    NUMBERED = auto()
    """`2,4453`: the first number may be a move, a score or the row's own."""
    SPACED = auto()
    """`4 4 5 3`: moves, unless other such lines have scores."""
    SPACED_AND_SCORE = auto()
    """`4 4 5 -3`"""
    PACKED_AND_SCORE = auto()
    """`4453 2`, unless other lines group their moves."""
    SCORED = auto()
    """`4453 -2` or `4 4 5,3`: the sign or the comma leaves no doubt."""
    LONE = auto()
    """`,4` or ` 4`: a move, unless other lines have scores."""
    PAIR = auto()
    """`4 4`: whichever the other lines are."""


class ScoredLists(ListReader):
    def bare(self, rows: list[Row]) -> list[Row]:
        width, height = self.rules.game._width, self.rules.game._height
        packed, top_score = width < 10, (width * height + 1) // 2
        rows = [Row(row.line, self._tidied(row.text, "" if packed else " ")) for row in rows]
        read = [(row, *_form(row.text, packed, top_score)) for row in rows]
        forms = {form for _, form, _ in read}
        scores = bool(forms & {Form.SCORED, Form.PACKED_AND_SCORE, Form.SPACED_AND_SCORE})
        doubtful = {
            Form.SPACED: Form.SPACED_AND_SCORE in forms,
            Form.PACKED_AND_SCORE: Form.GROUPED in forms,
            Form.LONE: scores,
            Form.PAIR: scores == bool(forms & {Form.SPACED, Form.GROUPED}),
        }

        def judged(row: Row, form: Form, moves: str) -> Row:
            if form is Form.NUMBERED:
                return row._replace(
                    fault=f"{row.text!r} is ambiguous, since its first number may not be a move. "
                    "Give the list a heading, such as score,moves."
                )
            if doubtful.get(form):
                return row._replace(
                    fault=f"{row.text!r} is ambiguous, since its last number may be a move or a "
                    "score. Write a score with its sign, as in +2 or +0, or write "
                    f"{'the moves without spaces' if packed else 'no scores'}."
                )
            if not moves:
                return row._replace(fault=f"{row.text!r} is a score with no moves.")
            return Row(row.line, _bare(row.text if form is Form.PAIR and not scores else moves))

        return [judged(*line) for line in read]

    def _tidied(self, line: str, gap: str) -> str:
        """Within quotes, a comma divides no cells."""
        line = _QUOTED.sub(lambda cell: _GAP.sub(gap, cell[1]), line).rstrip().rstrip(",; \t")
        return re.sub(r"[\d.]*\.0\b", lambda cell: self.whole(cell[0]), line)


def _form(line: str, packed: bool, top_score: int) -> tuple[Form, str]:
    """A line's form, and its moves."""
    found = _ENDS_IN_NUMBER.fullmatch(line)
    scored = found is not None and int(found[3].lstrip("-+\u2212")) <= top_score
    groups = _GAP.split(_bare(found[1] if found and scored else line))
    grouped = len(groups) > 1 and all(map(str.isdigit, groups))
    if grouped and packed and len(groups[0]) < len(groups[1]):
        return Form.NUMBERED, line
    if not (found and scored):
        return Form.GROUPED if grouped else Form.PLAIN, line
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
