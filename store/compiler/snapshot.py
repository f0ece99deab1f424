"""A strict digest of all that translations have read, which a later run can take again.

It starts from some roots, and numbers each object that it meets. A *step* reads from a numbered
object. Data counts with all its contents. A function, a module or an ordinary instance counts only
by the steps that read from it, so nothing matters that the compiled code does not use.
"""

import abc
import collections
import dataclasses
import enum
import functools
import hashlib
import operator
import sys
import typing
from collections.abc import Iterable
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    UnionType,
)  # fmt: skip
from typing import Any

import numpy as np

from .reads import WAYS, Failed, Read, Reads, attempt
from .types import field_names, is_generated, is_tuple

Step = tuple[int, int, str]
"""The place of its way in `WAYS`, the number of its owner, and a name."""

MOST_PARTS = 200_000
_OURS = __name__.partition(".")[0]
_ATOMS = {int, float, bool, complex, str, bytes, range, type(None), type(Ellipsis)}
_CACHED = type(functools.cache(len))
_IS_HEAP_TYPE = 1 << 9
_BASES = object, tuple, abc.ABC, typing.Generic, typing.Protocol
"""Those of Python's own that give an instance no hidden state."""
_NEVER_RUN = {
    "__init__", "__new__", "__post_init__", "__call__", "__repr__", "__str__", "__format__",
    "__init_subclass__", "__annotate__", "__annotate_func__", "__getstate__", "__setstate__",
    "__reduce__",
}  # fmt: skip
"""The special methods that compiling does not run as Python, unless `Reads.running` sees it."""
_COME_AND_GO = "__slotnames__", "__annotations__", "__annotations_cache__"
_CODE = operator.attrgetter(
    "co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags",
    "co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable", "co_qualname",
    "co_filename", "co_firstlineno", "co_linetable",
)  # fmt: skip
_FIELD = operator.attrgetter("name", "default", "default_factory", "init", "compare", "kw_only")
_PARTS: dict[type, Any] = {
    tuple: iter,
    list: iter,
    Failed: lambda failed: [failed.error.__name__],
    dict: lambda value: (tuple(value), tuple(value.values())),
    collections.Counter: lambda value: [dict(value)],
    collections.OrderedDict: lambda value: [dict(value)],
    MappingProxyType: lambda value: [dict(value)],
    collections.defaultdict: lambda value: (dict(value), value.default_factory),
    collections.deque: lambda value: (tuple(value), value.maxlen),
    SimpleNamespace: lambda value: [vars(value)],
    bytearray: lambda value: [bytes(value)],
    slice: operator.attrgetter("start", "stop", "step"),
    CodeType: _CODE,
    MethodType: operator.attrgetter("__func__", "__self__"),
    BuiltinMethodType: operator.attrgetter("__name__", "__self__"),
    staticmethod: lambda value: [value.__func__],
    classmethod: lambda value: [value.__func__],
    property: lambda value: [value.fget],
    functools.cached_property: lambda value: [value.func],
    functools.partial: operator.attrgetter("func", "args", "keywords"),
    _CACHED: lambda value: [value.__wrapped__],
    operator.itemgetter: lambda value: value.__reduce__()[1],
    operator.attrgetter: lambda value: value.__reduce__()[1],
    UnionType: lambda value: value.__args__,
    ModuleType: lambda value: [value.__name__],
    type(dataclasses.MISSING): lambda value: (),
}
_METHODS = FunctionType, staticmethod, classmethod, property, functools.cached_property, _CACHED


class UnsureError(Exception):
    """Something may matter that a snapshot cannot hold."""


class Snapshot:
    def __init__(self, *roots: Any) -> None:
        self.objects: list[Any] = []
        self.numbers: dict[int, int] = {}
        """For the `id` of each of the objects."""
        self._hash, self._parts = hashlib.sha256(), 0
        self._add(roots)

    def digest(self) -> str:
        return self._hash.hexdigest()

    def record(self, reads: Reads) -> list[Step]:
        """Take in the reads that lead from the roots. Any others must be harmless."""
        waiting = collections.defaultdict(list)
        for read in reads.made.values():
            waiting[id(read.owner)].append(read)
        steps = []
        for number, owner in enumerate(self.objects):  # which grow meanwhile
            for read in waiting.pop(id(owner), ()):
                steps.append((WAYS.index(read.way), number, read.name))
                self._add(read.result)
        if not reads.complete or not all(self._is_harmless(r) for o in waiting.values() for r in o):
            raise UnsureError
        return steps

    def repeat(self, steps: Iterable[Step]) -> None:
        """If the digest then is as it was after `record`, a translation would be the same."""
        for way, number, name in steps:
            if number >= len(self.objects):
                raise UnsureError
            self._add(attempt(WAYS[way], self.objects[number], name))

    def _is_harmless(self, read: Read) -> bool:
        """For one from the library, or from a value that was made while compiling."""
        owner, cls = read.owner, type(read.owner)
        if cls is FunctionType:
            return _is_trusted(owner.__globals__.get("__name__"))
        if cls is ModuleType:
            return _is_trusted(owner.__name__)
        if cls is super:
            return type(read.result) is MethodType and id(read.result.__func__) in self.numbers
        if isinstance(owner, type):
            return bool(public_name(owner))
        if public_name(cls):
            return True
        own = ("name", "value") if isinstance(owner, enum.Enum) else field_names(cls)
        method = type(read.result) is MethodType and id(read.result.__func__) in self.numbers
        return id(cls) in self.numbers and (read.name in own or method)

    def _say(self, text: str) -> None:
        self._parts += 1
        if self._parts > MOST_PARTS:
            raise UnsureError
        self._hash.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))

    def _add(self, value: Any) -> None:
        cls = type(value)
        if cls in _ATOMS or (cls is tuple and _ATOMS.issuperset(map(type, value))):
            return self._say(repr(value))
        if cls not in (tuple, frozenset, Failed):
            if id(value) in self.numbers:
                return self._say(f"#{self.numbers[id(value)]}")
            self.numbers[id(value)] = len(self.objects)
            self.objects.append(value)
        parts = tuple(self._parts_of(value))
        self._say(f"{cls.__name__} of {len(parts)}")
        for part in [parts] if _ATOMS.issuperset(map(type, parts)) else parts:
            self._add(part)
        return None

    def _parts_of(self, value: Any) -> Iterable[Any]:
        cls = type(value)
        if cls in _PARTS:
            return tuple(_PARTS[cls](value))
        if cls in (set, frozenset):
            return sorted(value, key=_order)
        if cls is FunctionType:
            made = value.__code__.co_varnames if is_generated(value) else None
            return value.__globals__.get("__name__"), value.__qualname__, made
        if name := public_name(value):
            return [name]
        if isinstance(value, type):
            return _class_parts(value)
        if isinstance(value, np.dtype):
            return [repr(value)]
        if cls is np.ndarray or (isinstance(value, np.generic) and public_name(cls)):
            items = value.tolist() if value.dtype.hasobject else value.tobytes()
            return repr(value.dtype), value.shape, value.strides, value.flags.writeable, items
        if isinstance(value, enum.Enum):
            return cls, value._name_, value._value_
        if any(public_name(base) and base not in _BASES for base in cls.__mro__):
            raise UnsureError
        if isinstance(value, tuple):
            return cls, *tuple.__iter__(value)
        return cls, *(getattr(value, name) for name in field_names(cls))


def _class_parts(cls: Any) -> list[Any]:
    """Its other data counts where it is read."""
    members = {name: one for name, one in vars(cls).items() if name not in _COME_AND_GO}
    parts = [cls.__name__, type(cls), cls.__bases__]
    for name, member in members.items():
        special = name[0] == "_" == name[-1] and name not in _NEVER_RUN
        if special and _is_users_code(member):
            raise UnsureError
        parts += name, member if isinstance(member, _METHODS) else type(member).__name__
    if dataclasses.is_dataclass(cls):
        parts += repr(cls.__dataclass_params__), *map(_FIELD, dataclasses.fields(cls))  # type: ignore[union-attr]
    if is_tuple(cls):
        parts += cls._fields, getattr(cls, "_field_defaults", None)
    if issubclass(cls, enum.Enum):
        parts += tuple(cls.__members__.items()), getattr(cls, "_boundary_", None)
    return [*parts, getattr(cls, "__match_args__", None)]


def _is_users_code(member: Any) -> bool:
    if isinstance(member, _METHODS[1:]):
        return any(map(_is_users_code, _PARTS.get(type(member), lambda _: [None])(member)))
    if isinstance(member, FunctionType):
        return not (is_generated(member) or _is_trusted(member.__globals__.get("__name__")))
    runs = callable(member) and not isinstance(member, type) and not public_name(type(member))
    return runs or isinstance(member, functools.partial | functools.partialmethod)


def _order(item: Any) -> str:
    """For the items of a set, whose own order differs from process to process."""
    if isinstance(item, tuple | frozenset):
        return str((list if isinstance(item, tuple) else sorted)(map(_order, item)))
    return repr(item) if type(item) in _ATOMS or isinstance(item, enum.Enum) else ""


def _is_trusted(module: Any) -> bool:
    """Whether the versions of Python, NumPy and negastore say what is in it."""
    package = str(module).partition(".")[0]
    return package in sys.stdlib_module_names or package in ("numpy", _OURS)


def public_name(value: Any) -> str | None:
    """That of a class or a function of a trusted module."""
    if not isinstance(value, type) and not (callable(value) and public_name(type(value))):
        return None
    home = value if isinstance(value, type) else getattr(value, "__objclass__", value)
    module = "numpy" if type(value) is np.ufunc else getattr(home, "__module__", None)
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    if not (name and _is_trusted(module)):
        return None
    fixed = isinstance(home, type) and not home.__flags__ & _IS_HEAP_TYPE
    found = attempt(lambda m, n: operator.attrgetter(n)(sys.modules[m]), module, name)
    return f"{module}.{name}" if fixed or found is value else None
