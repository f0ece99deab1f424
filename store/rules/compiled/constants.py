"""A class's attributes and a module's globals, as constants that Numba takes."""

import enum
import inspect
import reprlib
import sys
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from numba.extending import models, register_model

from .layout import RANGE, SPLIT_IT
from .tables import Table, TableType

LONGEST_TUPLE = 64
"""A longer one is taken for a table, rather than a position or a part of one."""

COLLECTIONS = (list, tuple, set, frozenset, range, bytes, bytearray)
_HEAP_TYPE = 1 << 9
"""The flag of a class that a `class` statement made."""
_LIBRARIES = {*sys.stdlib_module_names, "numba", "numpy"}


class NotConstantError(Exception):
    """A value cannot be frozen. The message says what to write."""


class Namespace:
    """Stands for an object that compiled code passes around only to look up its attributes."""

    def __init__(self, owner: Any) -> None:
        self._numba_type_ = NamespaceType(owner)


class NamespaceType(types.Dummy):  # type: ignore[misc]
    def __init__(self, owner: Any) -> None:
        self.owner = owner
        super().__init__(str(getattr(owner, "__name__", type(owner).__name__)))

    @property
    def key(self) -> int:
        return id(self.owner)


register_model(NamespaceType)(models.OpaqueModel)


def is_users(value: Any) -> bool:
    """Whether a module, a function, a class or an instance's class is not of the libraries that
    Numba knows. Code that was run by `exec` claims to be of `builtins`, or of no module."""
    if inspect.ismodule(value):
        return value.__name__.partition(".")[0] not in _LIBRARIES
    source = value if isinstance(value, FunctionType | type) else type(value)
    if source.__module__ in (None, "builtins"):
        return isinstance(source, FunctionType) or bool(source.__flags__ & _HEAP_TYPE)
    return source.__module__.partition(".")[0] not in _LIBRARIES


def is_namespace(value: Any) -> bool:
    """Whether it is of use only for its attributes: `self`, say, or a user's module or class."""
    data = (*COLLECTIONS, int, dict, enum.Enum, BaseException)
    kind = value if isinstance(value, type) else type(value)
    return kind is SimpleNamespace or (is_users(value) and not issubclass(kind, data))


def frozen(value: Any) -> Any:
    """A number, an array or one of the `COLLECTIONS`, safe from later changes."""
    if isinstance(value, np.ndarray):
        if value.dtype == np.uint64 and value.size:
            frozen(int(value.max()))
        array = np.array(value, order="C")
        array.flags.writeable = False
        return array
    if isinstance(value, int | np.integer) and not -(2**63) <= int(value) < 2**63:
        raise NotConstantError(f"{value:#x} is too large: compiled ints are {RANGE}. {SPLIT_IT}")
    if isinstance(value, dict):
        raise NotConstantError("A dict cannot be a constant. Use a list, indexed by a number")
    if not isinstance(value, COLLECTIONS):
        return value
    if _stays_a_tuple(value) or any(isinstance(item, np.ndarray | str) for item in value):
        items = map(frozen, value)
        return tuple.__new__(type(value) if isinstance(value, tuple) else tuple, items)
    return Table(list(value), TableType(_common_type(list(value))))


def _stays_a_tuple(value: Any) -> bool:
    if not isinstance(value, tuple):
        return False
    if hasattr(value, "_fields"):
        return True
    inner = [item for item in value if isinstance(item, COLLECTIONS)]
    if len(inner) < len(value):
        return bool(inner) or len(value) <= LONGEST_TUPLE
    return (
        len({len(item) for item in inner}) <= 1
        and sum(map(len, inner)) <= LONGEST_TUPLE
        and all(map(_stays_a_tuple, inner))
    )


def _common_type(items: list[Any]) -> Any:
    """The one type that all the items of a table have."""
    if all(isinstance(item, int | np.integer) and not isinstance(item, bool) for item in items):
        if any(isinstance(item, enum.Enum) for item in items):
            raise NotConstantError("A list holds members of an enum. Use ints")
        frozen(min(items, default=0)), frozen(max(items, default=0))
        return types.int64
    if all(isinstance(item, bool | np.bool_) for item in items):
        return types.boolean
    if all(isinstance(item, int | float | np.integer | np.floating) for item in items):
        if any(isinstance(item, float | np.floating) for item in items):
            return types.float64
    elif all(isinstance(item, COLLECTIONS) for item in items):
        first = items[0]
        alike = all(type(item) is type(first) and len(item) == len(first) for item in items)
        if alike and isinstance(first, tuple) and 0 < len(first) <= LONGEST_TUPLE:
            columns = [_common_type(list(column)) for column in zip(*items, strict=True)]
            return types.BaseTuple.from_types(columns, type(first))
        return TableType(_common_type([part for item in items for part in item]))
    raise NotConstantError(
        f"The items of {reprlib.repr(items)} are not all ints, all floats, all bools, or all lists "
        "or tuples of them. Use a number such as -1 for what is missing"
    )
