"""Text files as people save them: any common encoding, any line ending."""

import io
import os
import sys

from .errors import InputError

MAX_BYTES = 64 * 2**20
WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_text(
    path: str | os.PathLike[str], encodings: tuple[str, ...] = WESTERN, limit: int | None = None
) -> str:
    """The text of a file of at most `limit` bytes, or `MAX_BYTES`. `-` is standard input."""
    name, data = read_bytes(path, limit or MAX_BYTES)
    return decode(data, name, encodings)


def read_bytes(path: str | os.PathLike[str], limit: int) -> tuple[str, bytes]:
    """A file's name for messages, and its content."""
    name = os.fspath(path)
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
        raise InputError(f"{name} is larger than {limit >> 20} MiB, which is the limit.")
    return name, data


def decode(data: bytes, name: str, encodings: tuple[str, ...] = WESTERN) -> str:
    """The text in a file's bytes, in whichever of the encodings chardet finds. Lines end in LF."""
    import chardet

    encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=encodings)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a text file, or has control characters. Save it as UTF-8.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: the text is damaged or in an encoding that cannot be told. "
            "Save it as UTF-8."
        ) from error
