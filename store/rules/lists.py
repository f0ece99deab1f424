"""Files of positions: one on each line, or a table whose heading names their column."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ..errors import GameError, InputError
from .interface import Rules

TITLE_LINES = 10
"""A heading is looked for among so many lines."""
SEPARATORS = ",;\t|"

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_ERROR_VALUE = re.compile(
    r"""[\s,;"]*(\#(?:
        N/A|N/D|N/B|NV|\u041d/\u0414|GETTING_DATA|[\u00a1\u00bf]?(?:
            DIV/0|NULL|NUM|REF|VALUE|NAME|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|ERROR
            |BEZUG|WERT|ZAHL|NOM|NOMBRE|NOME|NAAM|VALEUR|VALOR|VALORE|WAARDE|RIF|VERW
            |\u0417\u041d\u0410\u0427|\u0421\u0421\u042b\u041b\u041a\u0410|\u0418\u041c\u042f
        )[!?]))"?(?:\s*[,;\t|].*|\s+[-+]?\d+|\s*)""",
    re.VERBOSE,
)
"""What a spreadsheet saves in place of a formula that has failed, in its commonest languages."""


class Row(NamedTuple):
    line: int
    """The one that it starts on."""
    text: str
    """A position; or with a `fault`, whatever stands in its place."""
    fault: str | None = None


class Heading(NamedTuple):
    line: int
    separator: str
    names: list[str]
    column: str

    @property
    def is_plain(self) -> bool:
        """Whether it is like `moves` or `moves score`, which divides no line into cells."""
        return self.names[0] == self.column and len(self.names) <= 1 + (self.separator == " ")


def list_reader(rules: Rules) -> "ListReader":
    """A game with formats of its own names a subclass of `ListReader` as its `_list_reader`."""
    reader: type[ListReader] = getattr(rules.game, "_list_reader", ListReader)
    return reader(rules)


def cells_of(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    try:
        return [*map(str.strip, *csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [line]


class ListReader:
    columns: tuple[str, ...] = ("position", "positions", "state", "moves")
    """The headings of a column of positions. Of several, the first here counts."""
    suffixes: tuple[str, ...] = (".txt", ".csv")
    """Of the files that it is likely to be given."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def read(self, text: str) -> list[Row]:
        lines, separators = text.split("\n"), SEPARATORS + " "
        if hint := _EXCEL_HINT.fullmatch(lines[0].strip(" ")):
            lines[0], separators = "", hint[1]
        numbered = (Row(number, line) for number, line in enumerate(lines, 1))
        rows = [row for row in numbered if not self.is_filler(row.text.strip())]
        if (heading := self._heading(lines, separators)) is None:
            return self._loose(rows)
        if heading.is_plain:
            words = lines[heading.line - 1]
            return self._loose([r for r in rows if r.line > heading.line and r.text != words])
        filled = {row.line for row in rows}
        if heading.names[0] != heading.column:  # `#2` may be a problem's number, or its task
            filled |= {number for number, line in enumerate(lines, 1) if re.match(r"#\d", line)}
        return sorted(self._table(lines, heading, filled))

    def bare(self, rows: list[Row]) -> list[Row]:
        """The positions on lines that no heading divides into cells."""
        return [row._replace(text=self._lone_cell(row.text.strip())) for row in rows]

    def position(self, cells: dict[str, str], column: str) -> str:
        """That in a table's row, whose cells go by their headings. May raise `InputError`."""
        return self.whole(cells[column])

    def whole(self, cell: str) -> str:
        """pandas writes `4453.0` in a column that has a gap. A longer number may be rounded."""
        found = re.fullmatch(r"(\d{1,15})\.0", cell)
        return found[1] if found and not self.is_position(cell) else cell

    def is_position(self, text: str) -> bool:
        try:
            self.rules.parse(text)
        except (InputError, GameError):
            return False
        return True

    def is_filler(self, line: str) -> bool:
        """A blank line, a spreadsheet's empty row or a comment, unless that is a position."""
        empty = not line.strip(',;\t "')
        if not line or (empty and not self.rules.start()):
            return True
        comment = line.startswith(("#", '"#')) and not _ERROR_VALUE.fullmatch(line)
        return (empty or comment) and not self.is_position(line)

    def _lone_cell(self, line: str) -> str:
        """A spreadsheet pads a row with empty cells, and may put quotes around the full one."""
        if (line[0] in '",;' or line[-1] in ",;") and not self.is_position(line):
            for separator in SEPARATORS:
                full = list(filter(None, cells_of(line, separator)))
                if len(full) == 1 and self.is_position(full[0]):
                    return full[0]
        return self.whole(line)

    def _loose(self, rows: list[Row]) -> list[Row]:
        failed = {row: fault for row in rows if (fault := self._error_value(row.text))}
        bad = [Row(row.line, row.text.strip(), fault) for row, fault in failed.items()]
        return sorted(bad + self.bare([row for row in rows if row not in failed]))

    def _error_value(self, text: str) -> str | None:
        if (found := _ERROR_VALUE.fullmatch(text)) and not self.is_position(text.strip()):
            return f"{found[1]} is a spreadsheet's error value, where a position should be."
        return None

    def _heading(self, lines: list[str], separators: str) -> Heading | None:
        """Titles may stand above it, but no position."""
        found = []
        filled = ((n, line) for n, line in enumerate(lines, 1) if line.strip(',;\t "'))
        for number, line in islice(filled, TITLE_LINES):
            if self.is_filler(line.strip()) and not re.match(r"#[,;\t|]", line):
                continue
            splits = {separator: cells_of(line, separator) for separator in separators}
            cells = {line.strip(), *(c for s in splits if s != " " for c in splits[s])} - {""}
            if re.match(r'[\s,;"]*[-+]?\d', line) or any(map(self.is_position, cells)):
                break
            if self._error_value(line):
                break
            for separator, split in splits.items():
                names = _names(split)
                if column := next((name for name in self.columns if name in names), None):
                    heading = Heading(number, separator, names, column)
                    if separator != " " or heading.is_plain or "score" in names:  # not a sentence
                        found.append(heading)
        return max(found, key=_likelihood, default=None)

    def _table(self, lines: list[str], heading: Heading, filled: set[int]) -> Iterator[Row]:
        names, column, undivided = heading.names, heading.column, []
        for number, cells in _records(lines, heading, filled):
            text = lines[number - 1].strip()
            if _names(cells) == names:  # files have been joined
                continue
            named = dict(reversed(list(zip(names, cells, strict=False))))
            if len(cells) == 1 and names[0] == column:
                undivided.append(Row(number, text))
            elif any(cells[len(names) :]):
                cure = f"Put quotes around a cell that has {heading.separator!r} in it."
                yield Row(number, text, f"The row has more cells than the heading. {cure}")
            elif not named.get(column):
                yield Row(number, text, f"The row has nothing under {column!r}.")
            elif fault := self._error_value(named[column]):
                yield Row(number, named[column], fault)
            else:
                try:
                    yield Row(number, self.position(named, column))
                except InputError as error:
                    yield Row(number, named[column], str(error))
        yield from self._loose(undivided)


def _names(cells: list[str]) -> list[str]:
    """As headings, without the empty cells that pad a row."""
    return "\n".join(cells).rstrip().casefold().split("\n")


def _likelihood(heading: Heading) -> tuple[int, int]:
    """Words with spaces between them may as well be a title."""
    return 1 if heading.separator == " " else len(heading.names), heading.line


def _records(
    lines: list[str], heading: Heading, filled: set[int]
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below a heading. One in quotes may go on over several lines."""
    last = heading.line
    for number in range(heading.line + 1, len(lines) + 1):
        if number > last and number in filled:
            cells, last = cells_of(lines[number - 1], heading.separator), number
            if lines[number - 1].count('"') % 2:
                rest = (lines[place] + "\n" for place in range(number - 1, len(lines)))
                reader = csv.reader(rest, delimiter=heading.separator, strict=True)
                with suppress(csv.Error):  # a stray quote must not swallow the rows after it
                    cells, last = [*map(str.strip, next(reader))], number + reader.line_num - 1
            yield number, cells
