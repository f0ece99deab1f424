"""Text files as people save them: any common encoding, any line ending."""

import codecs
import os
import re
import sys

from .errors import InputError

MAX_BYTES = 64 * 2**20

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)

# Western text has a byte above 127 here and there, or two inside a word. Cyrillic, Greek and East
# Asian code pages have runs of them, and nothing in the bytes tells those apart.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|(?<![A-Za-z])[\x80-\xff]{2}(?![A-Za-z])")


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file of at most `MAX_BYTES`. `-` is standard input."""
    name = os.fspath(path)
    try:
        if name == "-":
            name = "Standard input"
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(name, "rb") as file:
                data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}.") from error
    return decode(data, name)


def decode(data: bytes, name: object) -> str:
    """The text in a file's bytes, without byte order marks and with lines ending in LF."""
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}: the text is damaged or in an encoding that cannot be told. "
            "Save it as UTF-8."
        ) from error
    if "\0" in text:
        raise InputError(f"{name} is not a text file. Save it as plain text in UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Joining files leaves a mark at the start of a line; DOS ends a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")


def read_positions(path: str | os.PathLike[str]) -> list[tuple[int, str]]:
    """The number, from 1, and the text of each line that is not blank."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if 4 * data.count(0) > len(data):
        # ASCII characters in UTF-16 have a zero for their high byte.
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        partly_utf8 = not data[: error.start].isascii()
        if not partly_utf8 and not _NOT_WESTERN.search(data):
            return "cp1252"
    return "utf-8"
