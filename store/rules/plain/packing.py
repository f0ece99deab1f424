"""Immutable Python values as bytes that are the same in every process and on every platform.

A value is a tag byte and what the tag calls for. A count is a LEB128 number.

    1 None     2 False     3 True
    4 int      count, that many bytes: two's complement, little-endian
    5 float    8 bytes: IEEE 754, little-endian
    6 str      count, that many bytes of UTF-8
    7 bytes    count, that many bytes
    8 tuple    count, that many values
    9 frozenset    the same, in the order of their bytes
    10 record  the name of its class as a str, and its fields as a tuple
    11 enum    the name of its class as a str, and its own as a str (a flag's value as an int)
    12 array   its dtype as a str such as "i1", its shape as a tuple, and its items in row order
    32-255     the ints from -16 to 207

A packed position is a value and the byte 1, since a store drops the zeros at a state's end.
Unpacking makes only the classes that the game itself defines or imports.
"""

import dataclasses
import enum
import functools
import math
import re
import struct
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

MAX_BYTES = 16_384
MAX_DEPTH = 50

NONE, FALSE, TRUE, INT, FLOAT, STR, BYTES, TUPLE, FROZENSET, RECORD, ENUM, ARRAY = range(1, 13)
FIRST_SMALL = 32
ZERO = 48
END = 1
CLOSING = bytes([END])

SHORT = 24
SHORT_ITEMS = 4096
"""So many items of at most `SHORT` bytes are remembered, to unpack them faster."""

_SMALL = [tag - ZERO for tag in range(256)]
_SMALL_INTS: Any = re.compile(rb"[\x20-\xff]*")
_CONSTANTS = {NONE: None, FALSE: False, TRUE: True}
_INSTEAD = {"list": "a tuple", "set": "a frozenset", "bytearray": "bytes"}


class UnsupportedError(Exception):
    """A value cannot be a position. The message says why."""


class Packer:
    """Packs the positions of one game."""

    def __init__(self, game: object, start: object) -> None:
        self.classes: dict[str, Any] = {}
        """The named tuples, frozen dataclasses and enums that a position may hold."""
        for kind in (*classes_within(start, MAX_DEPTH), *_classes_known_to(type(game))):
            self.classes.setdefault(kind.__name__, kind)
        self._short_items: dict[bytes, Any] = {}

    def knows(self, kind: type) -> bool:
        return self.classes.get(kind.__name__) is kind

    def pack(self, position: object) -> bytes:
        packing = self.part(position) + CLOSING
        if len(packing) > MAX_BYTES:
            raise UnsupportedError(f"it packs into more than the limit of {MAX_BYTES} bytes")
        return packing

    def part(self, value: object, depth: int = MAX_DEPTH) -> bytes:
        """The packing of a value that may be `depth` levels deep, without the closing byte."""
        out = bytearray()
        self._write(value, out, depth)
        return bytes(out)

    def unpack(self, data: bytes) -> Any:
        return self._read(data, 0)[0]

    def alike(self, first: object, second: object) -> bool:
        """Whether two values are one position."""
        try:
            return self.pack(first) == self.pack(second)
        except UnsupportedError:
            return False

    def head(self, value: Any) -> bytes:
        """What comes before the items of a tuple, a record or an array."""
        kind: Any = type(value)
        if kind is np.ndarray:
            return _array_head(value.dtype.str[1:], value.shape)
        return head(TUPLE, len(value)) if kind is tuple else _record_head(kind)

    def _write(self, value: Any, out: bytearray, depth: int) -> None:
        kind = type(value)
        if depth < 0:
            raise UnsupportedError(f"it is nested deeper than the limit of {MAX_DEPTH}")
        if kind is tuple:
            out += head(TUPLE, len(value))
            for item in value:
                if type(item) is int and FIRST_SMALL <= item + ZERO < 256:  # the usual case
                    out.append(item + ZERO)
                else:
                    self._write(item, out, depth - 1)
        elif kind is frozenset:
            items = [bytearray() for _ in value]
            for item, packed in zip(value, items, strict=True):
                self._write(item, packed, depth - 1)
            out += head(FROZENSET, len(items))
            out += b"".join(sorted(items))
        elif kind is np.ndarray and value.dtype.kind in "iub" and value.ndim and value.size:
            out += self.head(value)
            for item in value.ravel().tolist():
                _write_atom(item, out)
        elif self.knows(kind):
            out.append(ENUM if isinstance(value, enum.Enum) else RECORD)
            _write_atom(kind.__name__, out)
            self._write(contents(value), out, depth - 1)
        else:
            _write_atom(value, out)

    def _read(self, data: bytes, at: int) -> tuple[Any, int]:
        """The value that starts at a place, and the place after it."""
        tag = data[at]
        if tag >= FIRST_SMALL:
            return tag - ZERO, at + 1
        if tag <= TRUE:
            return _CONSTANTS[tag], at + 1
        if tag >= RECORD:
            return self._read_object(data, at)
        if tag == FLOAT:
            return struct.unpack_from("<d", data, at + 1)[0], at + 9
        count, at = (data[at + 1], at + 2) if data[at + 1] < 128 else _read_count(data, at + 1)
        if tag >= TUPLE:
            items, at = self._read_items(data, at, count)
            return items if tag == TUPLE else frozenset(items), at
        raw = data[at : at + count]
        if len(raw) < count:
            raise IndexError("the packing ends early")
        if tag == INT:
            return int.from_bytes(raw, "little", signed=True), at + count
        return raw.decode(errors="surrogatepass") if tag == STR else raw, at + count

    def _read_items(self, data: bytes, at: int, count: int) -> tuple[tuple[Any, ...], int]:
        if data[at] >= FIRST_SMALL and _SMALL_INTS.match(data, at).end() >= at + count:
            return tuple(map(_SMALL.__getitem__, data[at : at + count])), at + count
        items, length, known = [], 2 + data[min(at + 1, len(data) - 1)], self._short_items
        for _ in range(count):
            if data[at] == ENUM:
                length = 5 + data[at + 2] + data[min(at + 4 + data[at + 2], len(data) - 1)]
            # The length is only a guess, which is safe: no packing is the start of another.
            if (item := known.get(data[at : at + length])) is None:
                item, end = self._read(data, at)
                length = end - at
                if len(known) >= SHORT_ITEMS:
                    known.clear()
                if length <= SHORT:
                    known[data[at:end]] = item
            items.append(item)
            at += length
        return tuple(items), at

    def _read_object(self, data: bytes, at: int) -> tuple[Any, int]:
        tag = data[at]
        name, at = self._read(data, at + 1)
        inside, at = self._read(data, at)
        if tag != ARRAY:
            return self.make(name, inside), at
        items, at = self._read_items(data, at, math.prod(inside))
        return frozen_array(items, name).reshape(inside), at

    def make(self, name: str, inside: Any) -> Any:
        """The record or enum of a class that has these `contents`."""
        if name not in self.classes:
            raise UnsupportedError(f"the game has no class {name}")
        kind = self.classes[name]
        if issubclass(kind, enum.Enum):
            return kind[inside] if isinstance(inside, str) else kind(inside)
        fields = field_names(kind)
        if len(inside) != len(fields):
            raise UnsupportedError(f"a {name} has the fields {', '.join(fields)}")
        if issubclass(kind, tuple):
            return tuple.__new__(kind, inside)
        values = dict(zip(fields, inside, strict=True))
        given = [field.name for field in dataclasses.fields(kind) if field.init]
        record = kind(**{field: values[field] for field in given})
        # `__post_init__` may have changed them, and has already had its turn.
        for field, value in values.items():
            object.__setattr__(record, field, value)
        return record


def frozen_array(items: Any, dtype: Any) -> Any:
    """Read-only, since one position is the parent of many."""
    array = np.array(items, dtype)
    array.flags.writeable = False
    return array


def field_names(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return tuple(kind._fields)


def contents(value: Any) -> Any:
    """What is packed of a record or an enum, beside the name of its class."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value, enum.Flag) else value.name
    return tuple(getattr(value, name) for name in field_names(type(value)))


def _write_atom(value: Any, out: bytearray) -> None:
    if isinstance(value, np.integer | np.floating | np.bool_ | np.str_):
        value = value.item()
    kind = type(value)
    if kind is str or kind is bytes:
        raw = value.encode(errors="surrogatepass") if kind is str else value
        out += head(STR if kind is str else BYTES, len(raw))
        out += raw
    elif kind is int and FIRST_SMALL <= value + ZERO < 256:
        out.append(value + ZERO)
    elif kind is int:
        count = value.bit_length() // 8 + 1
        out += head(INT, count)
        out += value.to_bytes(count, "little", signed=True)
    elif value is None or kind is bool:
        out.append(NONE if value is None else TRUE if value else FALSE)
    elif kind is float and math.isfinite(value):
        out += struct.pack("<Bd", FLOAT, value + 0.0)  # which makes -0.0 into 0.0
    else:
        raise UnsupportedError(_why_not(kind))


def _why_not(kind: type) -> str:
    name = kind.__name__
    if kind is float:
        return "it holds a float that is not finite"
    if kind is np.ndarray:
        return "an array must hold ints or bools, and have a dimension and an item"
    if _is_packable(kind):
        return (
            f"another process could not find its class {name}. Define or import it at the top "
            "of the game's file, under a name of its own"
        )
    if dataclasses.is_dataclass(kind):
        return f"its dataclass {name} is not frozen. Use @dataclass(frozen=True)"
    others = "ints, strs, bytes, None, tuples, frozensets, named tuples, frozen dataclasses, enums"
    return f"it holds a value of type {name}. Use {_INSTEAD.get(name, f'only {others}')}"


@functools.lru_cache(maxsize=1024)
def head(tag: int, count: int) -> bytes:
    out = bytearray([tag])
    while count >= 128:
        out.append(count & 127 | 128)
        count >>= 7
    return bytes([*out, count])


@functools.lru_cache(maxsize=256)
def _record_head(kind: Any) -> bytes:
    out = bytearray([RECORD])
    _write_atom(kind.__name__, out)
    return bytes(out) + head(TUPLE, len(field_names(kind)))


@functools.lru_cache(maxsize=256)
def _array_head(dtype: str, shape: tuple[int, ...]) -> bytes:
    out = bytearray([ARRAY])
    _write_atom(dtype, out)
    out += head(TUPLE, len(shape))
    for size in shape:
        _write_atom(size, out)
    return bytes(out)


def _read_count(data: bytes, at: int) -> tuple[int, int]:
    count = shift = 0
    while data[at] >= 128:
        count |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return count | data[at] << shift, at + 1


def _is_packable(kind: Any) -> bool:
    if not isinstance(kind, type):
        return False
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    named = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return frozen or named or issubclass(kind, enum.Enum)


def classes_within(value: object, depth: int) -> Iterator[type]:
    if _is_packable(type(value)):
        yield type(value)
        value = contents(value)
    if isinstance(value, tuple | frozenset) and depth:
        for item in value:
            yield from classes_within(item, depth - 1)


def _classes_known_to(game: type) -> Iterator[type]:
    """Those in the game's class, in its module, and in the modules that it imports."""
    known: list[object] = []
    for kind in game.__mro__[:-1]:
        members = vars(kind).values()
        known += members
        known += getattr(sys.modules.get(kind.__module__), "__dict__", {}).values()
        # A file that has been loaded again has a new module, but its functions keep the old one.
        known[:0] = [v for member in members for v in getattr(member, "__globals__", {}).values()]
    modules = {value for value in known if isinstance(value, ModuleType)}
    for module in sorted(modules, key=lambda module: module.__name__):
        known += vars(module).values()
    return (kind for kind in known if isinstance(kind, type) and _is_packable(kind))
