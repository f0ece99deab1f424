"""A class's attributes and a module's globals, as constants that Numba takes."""

import enum
import reprlib
from typing import Any

import numpy as np
from numba import types

from .layout import RANGE, SPLIT_IT
from .tables import Table, TableType

LONGEST_TUPLE = 64
"""A longer one is taken for a table, rather than a position or a part of one."""

COLLECTIONS = (list, tuple, set, frozenset, range, bytes, bytearray)


class NotConstant(Exception):
    """A value cannot be frozen. The message says what to write."""


def frozen(value: Any) -> Any:
    """A number, an array or one of the `COLLECTIONS`, safe from later changes."""
    if isinstance(value, np.ndarray):
        if value.dtype == np.uint64 and value.size:
            frozen(int(value.max()))
        array = np.array(value, order="C")
        array.flags.writeable = False
        return array
    if isinstance(value, int | np.integer) and not -(2**63) <= int(value) < 2**63:
        raise NotConstant(f"{value:#x} is too large: compiled ints are {RANGE}. {SPLIT_IT}")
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
            raise NotConstant("A list holds members of an enum. Use ints")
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
    raise NotConstant(
        f"The items of {reprlib.repr(items)} are not all ints, all floats, all bools, or all lists "
        "or tuples of them. Use a number such as -1 for what is missing"
    )
