"""Keys as users give them."""

import operator
import re
from collections.abc import Iterable
from typing import SupportsIndex, TypeAlias

import numpy as np

from ..errors import InputError
from ..limits import listed
from ..values import Array

Key: TypeAlias = SupportsIndex
"""A Python or NumPy integer from 0 to 2^64-1."""


def checked_key(key: Key) -> int:
    try:
        number = operator.index(key)
    except TypeError:
        number = -1
    if not 0 <= number < 2**64:
        raise InputError(f"A key is a whole number from 0 to 2^64-1, and {key!r} is not.")
    return number


def key_array(keys: Iterable[Key]) -> Array:
    if isinstance(keys, np.ndarray) and keys.dtype == np.uint64 and keys.ndim == 1:
        return keys
    given = listed(keys, "a list of keys")
    try:
        return np.array(list(map(operator.index, given)), np.uint64)
    except (TypeError, OverflowError):
        return np.array([checked_key(key) for key in given], np.uint64)


def key_from_hex(text: str) -> int:
    if not re.fullmatch(r"(0x)?[0-9a-f]{1,16}", text.strip().lower()):
        raise InputError(f"Cannot read the key {text!r}: write it as up to 16 hex digits.")
    return int(text, 16)
