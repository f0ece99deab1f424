"""Scratch files. Each is written once, under a random name that seeds its checksums.

So a task may run twice, and a file that is torn, stale or another's is never taken for the right
one. A very small one is no file at all, and goes wherever its description does.
"""

import base64
import errno
import io
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import Error, StoppedError, StorageError
from ...values import Array
from .coding import checksum

INLINE_BYTES = 1024
LEAST_ROWS, MOST_ROWS = 16, 1 << 22
PATTERN = "[0-9a-f]" * 16 + ".scratch"
DTYPES = [np.dtype(name) for name in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8")]


@dataclass(frozen=True)
class File:
    name: int
    size: int
    """In words, as are offsets."""
    inline: str = ""
    # The rest is for a run of sorted keys.
    count: int = 0
    words: int = 0
    marked: bool = False
    """Whether each key has a number with it."""
    step: int = 0
    """The rows in a full block."""
    index: int = 0
    """The offset at which its blocks end."""


class DamagedError(Error):
    """Its argument is the name of a file that is missing or not as it was written."""


class ScratchError(StorageError):
    """The folder cannot be used, or is full."""


class Scratch(NamedTuple):
    """What a task has to work with."""

    folder: Path
    memory: int
    stop: Array | None = None

    def rows(self, words: int) -> int:
        """How many keys it can sort at once."""
        return min(max(self.memory // (32 * words + 48), LEAST_ROWS), MOST_ROWS)

    def check(self) -> None:
        if self.stop is not None and self.stop[0]:
            raise StoppedError

    def path(self, name: int) -> Path:
        return self.folder / f"{name:016x}.scratch"

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ScratchError(
                f"Cannot use the scratch folder {self.folder}: {error.strerror or error}."
            ) from None

    @contextmanager
    def opened(self, file: File) -> Iterator["Reader"]:
        if file.inline:
            yield Reader(file, io.BytesIO(base64.b64decode(file.inline)))
            return
        with self.explained():
            try:
                with self.path(file.name).open("rb") as stream:
                    yield Reader(file, stream)
            except OSError as error:
                if error.errno in (errno.ENOENT, errno.EIO):
                    raise DamagedError(file.name) from None
                raise

    def save(self, *arrays: Array) -> File:
        writer = Writer(self)
        for array in arrays:
            writer.put_array(array)
        return writer.file()

    def load(self, file: File) -> list[Array]:
        arrays, offset = [], 0
        with self.opened(file) as reader:
            while offset < file.size:
                array, offset = reader.array(offset)
                arrays.append(array)
        return arrays

    def delete(self, names: Iterable[int]) -> None:
        for name in names:
            with suppress(OSError):
                self.path(name).unlink()

    def sync(self, names: Iterable[int]) -> None:
        for name in names:
            with self.explained(), suppress(FileNotFoundError), self.path(name).open("r+b") as file:
                os.fsync(file)


class Writer:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._start = scratch, b""
        self.name, self.size = secrets.randbits(62), 0

    def put(self, words: Array) -> None:
        self.size += len(words)
        if 8 * self.size <= INLINE_BYTES:
            self._start += words.tobytes()
            return
        with self._scratch.explained():
            if 8 * (self.size - len(words)) <= INLINE_BYTES:
                self._scratch.folder.mkdir(parents=True, exist_ok=True)
            with self._scratch.path(self.name).open("ab") as stream:
                stream.writelines([self._start, words.data])
        self._start = b""

    def put_array(self, array: Array) -> None:
        """As a checksum, its type, its rows, its columns or else 0, and its bytes."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        body, tail = data[: len(data) & ~7].view(np.uint64), np.zeros(len(data) % 8 and 8, np.uint8)
        tail[: len(data) % 8] = data[len(data) & ~7 :]
        head = np.array([0, DTYPES.index(array.dtype), *array.shape, 0][:4], np.uint64)
        parts = [head, np.require(body, requirements=["A", "W"]), tail.view(np.uint64)]
        head.view(np.int64)[0] = _checksum([head[1:], *parts[1:]], self.name + self.size)
        for part in [np.concatenate(parts)] if len(body) < 4096 else parts:
            self.put(part)

    def file(self) -> File:
        return File(self.name, self.size, base64.b64encode(self._start).decode())


class Reader:
    def __init__(self, file: File, stream: io.BufferedIOBase) -> None:
        self._file, self._stream = file, stream

    def fill(self, words: Array, offset: int) -> None:
        self._stream.seek(8 * offset)
        if self._stream.readinto(words.data) != words.nbytes:
            raise DamagedError(self._file.name)

    def array(self, offset: int) -> tuple[Array, int]:
        """Also gives the offset after it."""
        self.fill(head := np.empty(4, np.uint64), offset)
        _, kind, rows, columns = head.tolist()
        size = rows * (columns or 1) * (dtype := DTYPES[kind % len(DTYPES)]).itemsize
        if size > 8 * self._file.size:
            raise DamagedError(self._file.name)
        self.fill(words := np.empty(-(-size // 8), np.uint64), offset + 4)
        parts = [head[1:], words[: size // 8], words[size // 8 :]]
        if _checksum(parts, self._file.name + offset) != head.view(np.int64)[0]:
            raise DamagedError(self._file.name)
        array = words.view(np.uint8)[:size].view(dtype)
        return array.reshape(rows, columns) if columns else array, offset + 4 + len(words)


def _checksum(parts: list[Array], seed: int) -> int:
    for part in parts:
        seed = checksum(part, 0, len(part), seed)
    return seed


def narrowed(numbers: Array) -> Array:
    """In the fewest bytes. None is negative."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def remove_folder(folder: Path, kept: Iterable[int] = ()) -> None:
    """Delete its scratch files but some, and the folder too if that empties it."""
    names = {f"{name:016x}" for name in kept}
    with suppress(OSError):
        for path in folder.glob(PATTERN):
            if path.stem not in names:
                path.unlink(missing_ok=True)
        folder.rmdir()
