"""Where the numbers of a compiled class's position lie: in a row, and in its packing.

Every position is built like the start. In a row, an int or a bool takes a word, and an array takes
its own bytes, padded with zeros to whole words.
"""

import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...errors import GameError
from ..plain.packing import END, Packer

# The columns of `Layout.items`.
WORD, SHIFT, BITS, KIND, GLUE_END = range(5)

SIGNED, UNSIGNED, BOOL = range(3)
_KINDS = {"i": SIGNED, "u": UNSIGNED, "b": BOOL}

LISTED = 2**30
"""See `codes`."""

RANGE = "from -2**63 to 2**63 - 1"
SPLIT_IT = "Split it into two ints, or use an array"


class Layout:
    def __init__(self, packer: Packer, start: Any) -> None:
        self.start = start
        self.leaves = [part for part in _parts(start) if not isinstance(part, tuple)]
        self.words = 0
        items: list[tuple[int, int, int, int, int]] = []
        glue = bytearray()
        for part in _parts(start):
            if isinstance(part, tuple | np.ndarray):
                glue += packer.head(part)
            if isinstance(part, tuple):
                continue
            _check_leaf(part)
            array = isinstance(part, np.ndarray)
            bits, count = (8 * part.itemsize, part.size) if array else (64, 1)
            kind = _KINDS[part.dtype.kind] if array else BOOL if is_bool(part) else SIGNED
            for offset in range(0, bits * count, bits):
                items.append((self.words + offset // 64, offset % 64, bits, kind, len(glue)))
            self.words += words_of(part)
        if not items:
            raise GameError("The start of a compiled class must hold a number.")
        self.items = np.array(items, np.int64)
        """A row for each number, in the order of the packing."""
        self.glue = np.array([*glue, END], np.uint8)
        """The packing's other bytes. Those up to an item's `GLUE_END` come before it."""


def is_bool(leaf: Any) -> bool:
    return isinstance(leaf, bool | np.bool_)


def words_of(leaf: Any) -> int:
    return (leaf.nbytes + 7) // 8 if isinstance(leaf, np.ndarray) else 1


def described(value: Any) -> str:
    """How a position is built, such as `(int, bool, int8[3, 3])`."""
    if isinstance(value, tuple):
        name = "" if type(value) is tuple else type(value).__name__
        return f"{name}({', '.join(map(described, value))})"
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name}{list(value.shape)}"
    return "bool" if is_bool(value) else "int"


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, tuple):
        for item in value:
            yield from _parts(item)


def _check_leaf(leaf: Any) -> None:
    if type(leaf) not in (int, bool, np.ndarray):
        raise GameError(
            f"The start holds {reprlib.repr(leaf)}, a {type(leaf).__name__}. The positions of a "
            "compiled class are ints, NumPy integer arrays, or tuples or named tuples of them. "
            "Write a set as the bits of an int and a board as an array, or remove "
            "@negastore.compiled."
        )
    if not -(2**63) <= int(np.min(leaf)) <= int(np.max(leaf)) < 2**63:
        raise GameError(
            f"The start holds {reprlib.repr(leaf)}, but compiled ints are {RANGE}. {SPLIT_IT}."
        )
