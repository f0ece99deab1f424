"""Calls any function compiled, with its arguments and its result passed as words."""

import collections
import copy
import ctypes
import dataclasses
import enum
import struct
import warnings
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from negastore.compiler.emitter import FAULTED
from negastore.compiler.errors import Cause
from negastore.compiler.library.arrays import make
from negastore.compiler.machine import Code, object_code
from negastore.compiler.primitives import (
    any_order,
    assembled,
    assume,
    fields,
    float_bits,
    peek,
    poke,
    split,
    unrolled,
    wrapped,
)  # fmt: skip
from negastore.compiler.program import Entry, translate
from negastore.compiler.registry import static
from negastore.compiler.source import Sources
from negastore.compiler.types import Const, Pointer

LIBRARY_CODE = True
ROOM = 2**16


def take(words):
    """The first word counts those that have been read or written."""
    poke(words, 0, peek(words, 0) + 1)
    return peek(words, peek(words, 0))


def give(words, number):
    poke(words, 0, min(peek(words, 0) + 1, ROOM - 1))
    poke(words, peek(words, 0), number)


@dataclass(frozen=True, eq=False)
class Ints:
    low: int
    high: int
    cls: type = int

    def strategy(self):
        edges = [
            s * 2**b + d
            for b in (0, 7, 31, 53, 62, 63, 64, 127)
            for s in (1, -1)
            for d in (-1, 0, 1)
        ]
        inside = [n for n in (*edges, self.low, self.high) if self.low <= n <= self.high]
        return (st.integers(self.low, self.high) | st.sampled_from(inside)).map(self.cls)

    def words(self, value):
        return [int(value) >> 64, int(value) >> 32 & 2**32 - 1, int(value) & 2**32 - 1]

    def read(self, words):
        top, middle, bottom = take(words), take(words) & 2**32 - 1, take(words) & 2**32 - 1
        if self.low >= -(2**63) and self.high < 2**63:
            number = int(wrapped(middle, np.int32)) << 32 | bottom
        else:
            number = top * 2**64 + ((middle + 2**64) * 2**32 - 2**96 | bottom)
        number = assume(number, self.low, self.high)
        return (
            number
            if self.cls is int
            else bool(number)
            if self.cls is bool
            else wrapped(number, self.cls)
        )


@dataclass(frozen=True, eq=False)
class Floats:
    """Multiples of an eighth."""

    def strategy(self):
        return st.integers(-200, 200).map(lambda n: n / 8)

    def words(self, value):
        return [int(8 * value)]

    def read(self, words):
        return float(take(words)) / 8


class Among:
    def __init__(self, *options):
        self.options = options

    def strategy(self):
        return st.sampled_from(self.options)

    def words(self, value):
        return [
            next(
                at
                for at, option in enumerate(self.options)
                if option is value or repr(option) == repr(value)
            )
        ]

    def read(self, words):
        return self.options[take(words)]


class Fields:
    def __init__(self, *parts, cls=tuple):
        self.parts, self.cls = parts, cls

    def strategy(self):
        build = tuple if self.cls is tuple else lambda items: self.cls(*items)
        return st.tuples(*(part.strategy() for part in self.parts)).map(build)

    def words(self, value):
        items = value if isinstance(value, tuple) else dataclasses.astuple(value)
        return [
            word for part, item in zip(self.parts, items, strict=True) for word in part.words(item)
        ]

    def read(self, words):
        items = ()
        for at in unrolled(len(self.parts)):
            items = assembled(tuple, *items, self.parts[at].read(words))
        return assembled(self.cls, *items)


@dataclass(frozen=True, eq=False)
class Many:
    cls: type
    item: object
    length: int | None = None
    most: int = 7

    def strategy(self):
        items = st.lists(
            self.item.strategy(), min_size=self.length or 0, max_size=self.length or self.most
        )
        return items.map("".join if self.cls is str else self.cls)

    def words(self, value):
        items = value.items() if self.cls is dict else value
        return [len(value), *(word for item in items for word in self.item.words(item))]

    def read(self, words):
        count = take(words)
        items = (self.item.read(words) for _ in range(self.length or count))
        return "".join(items) if self.cls is str else self.cls(items)


@dataclass(frozen=True, eq=False)
class Arrays:
    item: Ints
    shape: tuple

    def strategy(self):
        size = int(np.prod(self.shape))
        items = st.lists(self.item.strategy(), min_size=size, max_size=size)
        return items.map(lambda flat: np.array(flat, self.item.cls).reshape(self.shape))

    def words(self, value):
        return [word for item in value.flat for word in self.item.words(item)]

    def read(self, words):
        count = size_of(self.shape)
        return make(self.item.cls, self.shape, (self.item.read(words) for _ in range(count)))


size_of = static(lambda shape: int(np.prod(shape)))
KNOWN = []


@static
def number_for(constant):
    if not any(constant is other for other in KNOWN):
        KNOWN.append(constant)
    return next(at for at, other in enumerate(KNOWN) if constant is other)


def dump(value, words):
    any_order()
    give(words, number_for(type(value)))
    if value is None or isinstance(value, enum.Enum | type):
        give(words, number_for(value))
    elif isinstance(value, float):
        give(words, float_bits(value))
    elif isinstance(value, int | np.integer | np.bool_):
        give(words, int(value) >> 128)
        give(words, int(value) >> 64)
        give(words, int(value))
    elif isinstance(value, np.ndarray):
        give(words, number_for(value.dtype.type))
        dump(value.shape, words)
        dump(list(value.flat), words)
    elif isinstance(
        value, tuple | list | set | frozenset | str | bytes | dict | range | collections.deque
    ):
        give(words, len(value))
        for item in value.items() if isinstance(value, dict) else value:
            split(ord(item) if isinstance(value, str) else item, dump, words)
    else:
        dump(fields(value), words)


def load(words):
    cls = KNOWN[next(words)]
    if cls is type(None) or issubclass(cls, enum.Enum | type):
        return KNOWN[next(words)]
    if issubclass(cls, float):
        return cls(struct.unpack("d", struct.pack("q", next(words)))[0])
    if issubclass(cls, int | np.integer | np.bool_):
        return cls(next(words) << 128 | next(words) % 2**64 << 64 | next(words) % 2**64)
    if cls is np.ndarray:
        dtype, shape = KNOWN[next(words)], load(words)
        return np.array(load(words), dtype).reshape(shape)
    if dataclasses.is_dataclass(cls):
        return cls(*load(words))
    items = [load(words) for _ in range(next(words))]
    if cls is str:
        return "".join(map(chr, items))
    return (
        Listed(cls, items)
        if cls is range or issubclass(cls, dict)
        else tuple.__new__(cls, items)
        if issubclass(cls, tuple)
        else cls(items)
    )


Listed = collections.namedtuple("Listed", "cls items")


def exactly(value):
    """Equal only for values of the same classes throughout."""
    if isinstance(value, range | dict):
        value = Listed(type(value), list(value.items() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, list(map(repr, value.flat))
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, map(exactly, value)))
    if isinstance(value, tuple | list | collections.deque):
        return type(value), list(map(exactly, value))
    return type(value), repr(value)


def _entry(function, kinds, given, found):
    arguments = ()
    for at in unrolled(len(kinds)):
        arguments = assembled(tuple, *arguments, kinds[at].read(given))
    split(function(*arguments), dump, found)


class Stopped(Exception):
    pass


class Compiled:
    def __init__(self, function, kinds, *, bits=64, optimise=False):
        self.function, self.kinds = function, tuple(kinds)
        entry = Entry(_entry, (Const(function), Const(self.kinds), Pointer(), Pointer()))
        self.text = translate(entry, SOURCES, faults := [], bits=bits)
        self._faults, self._code = faults, Code(object_code(self.text, optimise=optimise))
        self._call = _SIGNATURE(self._code.address)
        self._found = np.zeros(ROOM, np.int64)

    def __call__(self, *arguments):
        pairs = zip(self.kinds, arguments, strict=True)
        given = np.array([0, *(word for kind, one in pairs for word in kind.words(one))], np.int64)
        self._found[0] = 0
        if status := self._call(given.ctypes.data, self._found.ctypes.data):
            raise Stopped(self._faults[status - FAULTED])
        return load(iter(self._found[1 : 1 + self._found[0]].tolist()))

    def check(self, *arguments, limits=(), name=""):
        """Whether it gives a result, which is Python's. Else Python raises, or it met a limit."""
        try:
            found = exactly(self(*arguments))
        except Stopped as stopped:
            found = stopped.args[0].cause
        if found not in limits:
            try:
                with warnings.catch_warnings(action="ignore"):
                    expected = exactly(self.function(*copy.deepcopy(arguments)))
            except Exception:
                expected = Cause.ERROR
            assert found == expected, f"{name} for {arguments}: {_difference(found, expected)}"
        return not isinstance(found, Cause)


_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
SOURCES = Sources()


def defined(text, names):
    """The globals of a module that has this text, and these names beside."""
    file = f"<test {len(SOURCES.texts)}>"
    SOURCES.texts[file], names = text, {**names, "__name__": "cases"}
    names.pop("LIBRARY_CODE", None)
    exec(compile(text, file, "exec"), names)
    return names


def _difference(found, expected):
    if all(isinstance(one, tuple) and one[0] is tuple for one in (found, expected)):
        for at, pair in enumerate(zip(found[1], expected[1], strict=False)):
            if pair[0] != pair[1]:
                return f"item {at}: {_difference(*pair)}"
    return f"{found} in place of {expected}"
