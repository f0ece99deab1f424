"""The files of the cache. Each is named by a digest, and is whole or counts as missing."""

import hashlib
import os
import re
import uuid
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 32_000_000
"""Beyond this, the files that have gone unused for longest are deleted."""
_BLOCK = 4096
_DIGEST_BYTES = 32
_OURS = re.compile(r"[0-9a-f]{32}\.[\w.]+")


def read(path: Path) -> bytes | None:
    """What `write` wrote, unless it is missing or damaged."""
    with suppress(OSError):
        data = path.read_bytes()
        if hashlib.sha256(data[_DIGEST_BYTES:]).digest() == data[:_DIGEST_BYTES]:
            with suppress(OSError):
                os.utime(path)
            return data[_DIGEST_BYTES:]
    return None


def write(path: Path, data: bytes) -> None:
    """A cache that cannot be written only costs time."""
    partial = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(data).digest() + data)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def prune(folder: Path) -> None:
    files, left = [], MOST_BYTES
    with suppress(OSError):  # another process is at it
        files = [(one.stat(), one.path) for one in os.scandir(folder) if _OURS.fullmatch(one.name)]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if (left := left - max(status.st_size, _BLOCK)) < 0:
            with suppress(OSError):
                os.unlink(path)
