"""Lines of EPD: a position, then operations such as `bm Qh5; id "7";`, which are passed over."""

import re

from ...errors import InputError

_BOARD = r"(?:[^\s/]+/){7}[^\s/;,]+"
_RECORD = re.compile(
    rf"""(?P<fen>{_BOARD}\s+[wb]\b
            (?P<whole>\s+(?:-|[KQkqA-Ha-h]+)\s+(?:-|[a-h][36])(?:\s+\d+){{0,2}})?)
        (?P<rest>[\s;,].*)""",
    re.VERBOSE,
)
_REMARK = re.compile(r"[;,#{%]|//|(?:[abdps]m|id|c[0-9e]|pv|ac[dns]|hmvc|fmvn)\s")
"""How what is surely no part of the position begins."""
_OPERATION = re.compile(r"(?!moves\b|[a-h][1-8])[A-Za-z]\w*(?:\s.*)?;")
_STRING = re.compile(r'"[^"]*"')
_ANOTHER = re.compile(r"(?:[1-8pnbrqkPNBRQK]+/){7}")
_CELL = re.compile(r'"((?:[^"]|"")*)"(?:[\s,;].*)?')
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-"))


def without_operations(line: str) -> str:
    """Anything that is not EPD stays as it is."""
    found = _RECORD.fullmatch(line.strip().translate(DASHES))
    if not found:
        return line
    rest = found["rest"].strip()
    if not (_REMARK.match(rest) or (found["whole"] and _OPERATION.match(rest))):
        return line
    if _ANOTHER.search(_STRING.sub("", rest)):
        raise InputError("There is more than one position on the line.")
    return " ".join(found["fen"].split())


def positions(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Those on a list's numbered lines, which a spreadsheet may have quoted or padded."""
    found = []
    for number, line in lines:
        if line.startswith((";", "%", "//")):
            continue
        cell = _CELL.fullmatch(line := line.lstrip(", \t").translate(DASHES))
        try:
            found.append((number, without_operations(cell[1] if cell else line).rstrip(",; \t")))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return found
