"""Text files as people save them: any common encoding, any line ending."""

import os
import sys

from .errors import InputError

MAX_BYTES = 64 * 2**20
WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")


def read_text(
    path: str | os.PathLike[str], encodings: tuple[str, ...] = WESTERN, limit: int | None = None
) -> str:
    """The text of a file of at most `limit` bytes, or `MAX_BYTES`. `-` is standard input."""
    name, limit = os.fspath(path), limit or MAX_BYTES
    try:
        if name == "-":
            name, data = "Standard input", sys.stdin.buffer.read(limit + 1)
        else:
            with open(name, "rb") as file:
                data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}.") from error
    if len(data) > limit:
        raise InputError(f"{name} is larger than {limit >> 20} MB, which is the limit.")
    return decode(data.removesuffix(b"\x1a"), name, encodings)  # DOS ends a file with Ctrl-Z


def decode(data: bytes, name: str, encodings: tuple[str, ...] = WESTERN) -> str:
    """The text in a file's bytes, without byte order marks and with lines ending in LF."""
    import chardet

    encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=encodings)["encoding"]
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: the text is damaged or in an encoding that cannot be told. "
            "Save it as UTF-8."
        ) from error
    if text is None or "\0" in text:
        raise InputError(
            f"{name} is not a text file, or is UTF-16 without a byte order mark. Save it as UTF-8."
        )
    # Joining files leaves a mark at the start of a line.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").lstrip("\ufeff")
