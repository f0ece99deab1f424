"""Printing. Users' text is never read as markup, and its control characters are shown as codes."""

import io
import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

ROWS_MEASURED = 1000
"""A table's columns fit its first rows, so that the rest can stream."""

CLEAR_LINE = "\r\x1b[K"
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PASSWORD = re.compile(r"(:/+[^:/\s]*:)\S+(?=@)|(password=)[^&\s'\")]+")


class _Discreet(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        super().write(_PASSWORD.sub(r"\1\2***", text))
        return len(text)


def hide_passwords() -> None:
    """Filter all of standard error, since a URL in the wrong place is quoted in usage errors."""
    if isinstance(stream := sys.stderr, io.TextIOWrapper):
        sys.stderr = _Discreet(
            stream.buffer, stream.encoding, "backslashreplace", line_buffering=True
        )


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    print(harmless(text))


def warn(text: str) -> None:
    print(CLEAR_LINE * sys.stderr.isatty() + harmless(text), file=sys.stderr, flush=True)


def print_json(data: dict[str, Any]) -> None:
    try:
        print(json.dumps(data, default=str, allow_nan=False))
    except ValueError:  # JSON has no infinity or NaN, which a user's query can give at any depth
        print(json.dumps(json.loads(json.dumps(data, default=str), parse_constant=lambda _: None)))


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else harmless(str(value)).replace("\n", "\\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are aligned to the right. Nothing is cut short."""
    remaining = iter(rows)
    first = list(islice(remaining, ROWS_MEASURED))
    columns = list(zip(header, *first, strict=True))
    widths = [max(_width(cell(value)) for value in column) for column in columns]
    numeric = [all(type(v) in (int, float) or v is None for v in column[1:]) for column in columns]
    for row in chain([header], first, remaining):
        cells = []
        for value, width, right in zip(row, widths, numeric, strict=True):
            padding = " " * (width - _width(text := cell(value)))
            cells.append(padding + text if right else text + padding)
        print("  ".join(cells).rstrip())


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{int(unit != 'B')}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def time_text(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def size_parts(nodes: int, edges: int | None, entries: int) -> list[str]:
    """A store with a tablebase may have next to no nodes."""
    parts = [counted(nodes, "node")] + ([] if edges is None else [counted(edges, "edge")])
    return parts + [f"{counted(entries, 'position')} in tablebases"] * bool(entries)


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural * (number != 1)}"
