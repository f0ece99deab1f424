"""What is known of a value before the code runs, and so which machine words hold it.

A value is a few *slots*, each an LLVM int, double or pointer. A constant has none.
"""

import dataclasses
import enum
import functools
import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from types import MethodType
from typing import Any

import numpy as np

from .errors import Refusal

MASK_BITS = 511
"""A frozenset is a mask of bits if its items have at most so many possible values."""
_BY_VALUE = {int, bool, str, bytes, range, type(None)}


class Type:
    cls: Any = object
    """The Python class of its values."""

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def parts(self) -> tuple["Type", ...]:
        return ()

    @cached_property
    def count(self) -> int | None:
        """How many values it has, if they can be numbered: see `domains`."""
        return None

    @cached_property
    def size(self) -> int:
        """Its bytes in memory."""
        return sum(map(slot_size, self.slots))

    @cached_property
    def codes(self) -> tuple["Code", ...]:
        return tuple(code for part in self.parts for code in part.codes)


@dataclass(eq=False)
class Code:
    """The class of a closure, which means something in one pass only. Its items are defaults."""

    node: Any
    function: Any
    """The live function whose text it is part of."""
    scope: Any


@dataclass(eq=False)
class Generator(Code):
    """That of one that has not begun. Its items are the arguments, which have these names."""

    names: tuple[str, ...] = ()
    loops: tuple[Any, ...] = ()
    """Those under way where it was made."""
    begun: list[Any] = dataclasses.field(default_factory=list)
    """The blocks at which it is begun. No path may pass two."""


class Const(Type):
    def __init__(self, value: Any) -> None:
        self.value, self.cls = value, type(value)

    slots = parts = codes = ()
    count = 1

    @cached_property
    def key(self) -> Hashable:
        return key_of(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and (self.value is other.value or self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class Int(Type):
    """An `int`, a `bool`, or one of NumPy's."""

    cls: Any = dataclasses.field()
    low: int
    high: int

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return (f"i{width(self.low, self.high)}",)

    @cached_property
    def count(self) -> int:
        return self.high - self.low + 1


@dataclass(frozen=True)
class Float(Type):
    cls: Any = float
    slots = ("double",)


@dataclass(frozen=True)
class Choice(Type):
    """One of some strs, enums, `None` or other constants, held as its place among them."""

    options: tuple[Const, ...]
    slots = ("i64",)

    @cached_property
    def cls(self) -> Any:
        classes = {option.cls for option in self.options}
        return classes.pop() if len(classes) == 1 else object

    @cached_property
    def count(self) -> int:
        return len(self.options)

    @cached_property
    def places(self) -> dict[Hashable, int]:
        return {option.key: place for place, option in enumerate(self.options)}

    @cached_property
    def distinct(self) -> bool:
        """Whether options are equal only to themselves, which an `IntEnum`'s need not be."""
        values = [option.value for option in self.options]
        return all(isinstance(v, Hashable) for v in values) and len(set(values)) == len(values)


@dataclass(frozen=True)
class Record(Type):
    """A tuple, a frozen dataclass, a class of the library, or a `Code`: its items' slots."""

    cls: Any = dataclasses.field()
    items: tuple[Type, ...]

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return tuple(slot for item in self.items for slot in item.slots)

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return self.items

    @cached_property
    def count(self) -> int | None:
        counts = [item.count for item in self.items]
        if not is_data(self.cls) or None in counts:
            return None
        return math.prod(count or 0 for count in counts)

    @cached_property
    def codes(self) -> tuple[Code, ...]:
        own = (self.cls,) if isinstance(self.cls, Code) else ()
        return own + tuple(code for item in self.items for code in item.codes)


@dataclass(frozen=True)
class Seq(Type):
    """A tuple, str, bytes or frozenset: the address and the number of its items, or a mask."""

    cls: Any = dataclasses.field()
    item: Type
    length: int | None = None
    shuffled: bool = False
    """Whether its order is that of a set, and so not Python's."""

    @cached_property
    def mask(self) -> Int | None:
        count = self.item.count
        if self.cls is not frozenset or count is None or count > MASK_BITS:
            return None
        return Int(int, 0, 2**count - 1) if compares_by_place(self.item) else None

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return self.mask.slots if self.mask else ("ptr", "i64")

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return (self.item,)


@dataclass(frozen=True)
class Union(Type):
    """The place of the member that it is, and then the slots of all members."""

    members: tuple[Type, ...]

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return ("i64", *(slot for member in self.members for slot in member.slots))

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return self.members


@dataclass(frozen=True)
class Unknown(Type):
    """To use such a value is refused, for this reason."""

    reason: str = ""


@dataclass(frozen=True)
class Pointer(Type):
    """To signed ints of so many bits. Nothing checks an index."""

    bits: int = 64
    slots = ("ptr",)


@dataclass(frozen=True)
class Never(Type):
    """That of the items of what is always empty."""

    count = 0


class Unbound:
    """The class of a variable that has no value."""


NEVER, BOOL, UNBOUND = Never(), Int(bool, 0, 1), Record(Unbound, ())


class Value:
    __slots__ = ("slots", "type")

    def __init__(self, kind: Type, *slots: str) -> None:
        self.type: Any = kind
        self.slots = slots

    @property
    def known(self) -> bool:
        return type(self.type) is Const

    @property
    def constant(self) -> Any:
        if type(self.type) is not Const:
            raise Refusal("Something that must be a constant here may have several values.")
        return self.type.value


def const(value: Any) -> Value:
    return Value(Const(value))


def integer(cls: Any, low: int, high: int, slot: str) -> Value:
    return const(cls(low)) if low == high else Value(Int(cls, low, high), slot)


def record(cls: Any, items: list[Value]) -> Value:
    if cls is tuple and all(item.known for item in items):
        return const(tuple(item.constant for item in items))
    kind = Record(cls, tuple(item.type for item in items))
    return Value(kind, *(slot for item in items for slot in item.slots))


def parts_of(value: Value) -> list[Value]:
    """A record's items, or a union's members."""
    found, at = [], int(isinstance(value.type, Union))
    for part in value.type.parts:
        found.append(Value(part, *value.slots[at : at + len(part.slots)]))
        at += len(part.slots)
    return found


NONE = const(None)


def width(low: int, high: int) -> int:
    """The bits, in whole words, of the signed int that holds a range."""
    return max(max(high, 0).bit_length(), max(~low, 0).bit_length()) // 64 * 64 + 64


def slot_size(slot: str) -> int:
    return int(slot[1:]) // 8 if slot[0] == "i" else 8


@functools.cache
def bounds(cls: Any) -> tuple[int, int]:
    """Those of a bool, or of one of NumPy's ints."""
    return (0, 1) if cls in (bool, np.bool_) else (int(np.iinfo(cls).min), int(np.iinfo(cls).max))


def key_of(value: Any) -> Hashable:
    """Is equal for constants that nothing but `is` tells apart."""
    cls: Any = type(value)
    if cls in _BY_VALUE:
        return cls, value
    if isinstance(value, float | np.generic | np.dtype | slice):
        return cls, repr(value)
    if isinstance(value, tuple | frozenset):
        return cls, tuple(map(key_of, value))
    if is_data(cls):
        return cls, tuple(key_of(getattr(value, name)) for name in field_names(cls))
    return (value.__func__, id(value.__self__)) if cls is MethodType else id(value)


def is_tuple(cls: Any) -> bool:
    return cls is tuple or (is_class(cls, tuple) and hasattr(cls, "_fields"))


def is_class(cls: Any, base: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, base)


def is_frozen(cls: Any) -> bool:
    return bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", False))


@functools.lru_cache(maxsize=1024)
def is_data(cls: Any) -> bool:
    """Whether it is a tuple or a frozen dataclass, and equal just where its fields are."""
    if is_tuple(cls):
        return bool(cls.__eq__ is tuple.__eq__)
    made = is_frozen(cls) and is_generated(cls.__eq__) and not hasattr(cls, "stands_for")
    return made and all(field.compare for field in dataclasses.fields(cls))


def is_generated(method: Any) -> bool:
    """Whether `dataclass` or `namedtuple` wrote it."""
    if (code := getattr(getattr(method, "__wrapped__", method), "__code__", None)) is None:
        return False
    return bool(code.co_qualname.startswith("__create_fn__") or code.co_names == ("_tuple_new",))


def field_names(cls: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return ("start", "stop", "step") if cls is slice else tuple(getattr(cls, "_fields", ()))


def compares_by_place(kind: Type) -> bool:
    if isinstance(kind, Const):
        return isinstance(kind.value, Hashable)
    return kind.distinct if isinstance(kind, Choice) else all(map(compares_by_place, kind.parts))


def python_class(kind: Type) -> Any:
    return getattr(kind.cls, "stands_for", kind.cls)


def describe(kind: Type) -> str:
    if isinstance(kind, Union | Choice):
        members = kind.members if isinstance(kind, Union) else kind.options
        return " or ".join(dict.fromkeys(map(describe, members)))
    return str(getattr(python_class(kind), "__name__", "function")).replace("NoneType", "None")


def name_of(value: Any) -> str:
    """Orders the options of a `Choice` alike in every process."""
    if isinstance(value, enum.Enum):
        return str(value.name)
    return value if isinstance(value, str) else repr(value) if isinstance(value, bytes) else ""
