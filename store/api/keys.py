"""Keys as users give them."""

import operator
import re
from collections.abc import Iterable
from contextlib import suppress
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
        cure = " A float has lost digits: use Rows.to_pandas()." * isinstance(key, float)
        raise InputError(f"A key is a whole number from 0 to 2^64-1, and {key!r} is not.{cure}")
    return number


def unsigned_key(key: Key) -> int:
    """For asking, a key may also be signed, as SQL gives it."""
    with suppress(TypeError):
        if -(2**63) <= (number := operator.index(key)) < 0:
            return number + 2**64
    return checked_key(key)


def key_array(keys: Iterable[Key], *, signed: bool = False) -> Array:
    kinds = (np.uint64, np.int64) if signed else (np.uint64,)
    if isinstance(keys, np.ndarray) and keys.dtype in kinds and keys.ndim == 1:
        return keys.view(np.uint64)
    given = listed(keys, "a list of keys")
    try:
        return np.array(list(map(operator.index, given)), np.uint64)
    except (TypeError, OverflowError):
        return np.array(list(map(unsigned_key if signed else checked_key, given)), np.uint64)


def key_from_hex(text: str) -> int:
    if not re.fullmatch(r"(0x)?[0-9a-f]{1,16}", text.strip().lower()):
        raise InputError(f"Cannot read the key {text!r}: write it as up to 16 hex digits.")
    return int(text, 16)
