"""Lines of EPD: a position, then operations such as `bm Qh5; id "7";`. Only the clocks count.

python-chess's `set_epd` refuses a whole line for a fault in any operation, and knows no remarks.
"""

import re

from ...errors import InputError

BOARD = r"(?:[^\s/]+/){7}[^\s/;,]+"
_RECORD = re.compile(
    rf"""(?P<fen>{BOARD}\s+[wb]\b
            (?P<whole>\s+(?:-|[KQkqA-Ha-h]+)\s+(?:-|[a-h][36])(?:\s+\d+){{0,2}})?)
        (?P<rest>[\s;,].*)""",
    re.VERBOSE,
)
_REMARK = re.compile(r"[;,#{%]|//|(?:[abdps]m|id|c[0-9e]|pv|ac[dns]|hmvc|fmvn)\s")
"""How what is surely no part of the position begins."""
_OPERATION = re.compile(r"(?!moves\b|[a-h][1-8])[A-Za-z]\w*(?:\s.*)?;")
_CLOCK = re.compile(r'(?:^|;)\s*(hmvc|fmvn)\s+"?(\d+)')
_STRING = re.compile(r'"(?!\d+")[^"]*"')
_ANOTHER = re.compile(r"(?:[1-8pnbrqkPNBRQK]+/){7}")
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-"))


def without_operations(line: str) -> str:
    """The line's FEN. Anything that is not EPD stays as it is."""
    found = _RECORD.fullmatch(line.strip().translate(DASHES))
    if not found:
        return line
    rest = found["rest"].strip()
    if not (_REMARK.match(rest) or (found["whole"] and _OPERATION.match(rest))):
        return line
    if _ANOTHER.search(rest := _STRING.sub("", rest)):
        raise InputError("There is more than one position on the line.")
    fields = found["fen"].split()
    if clocks := dict(_CLOCK.findall(rest)):
        fields += ["-", "-", "0", "1"][len(fields) - 2 :]
        fields[4:] = clocks.get("hmvc", fields[4]), clocks.get("fmvn", fields[5])
    return " ".join(fields)
