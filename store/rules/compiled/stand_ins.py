"""Stand-ins for built-in functions that Numba lacks, or would let overflow.

They are compiled like a user's own helpers.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_method

from ...native.bits import leading_zeros, popcount, untyped


def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        start += item
    return start


def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _pow(base: Any, exponent: Any) -> Any:
    return base**exponent


def _divmod(number: Any, divisor: Any) -> tuple[Any, Any]:
    return number // divisor, number % divisor


STAND_INS = {sum: _sum, any: _any, all: _all, pow: _pow, divmod: _divmod}


@untyped(overload_method(types.Integer, "bit_count"))
def _bit_count(number: Any) -> Any:
    return lambda number: popcount(np.uint64(abs(number)))


@untyped(overload_method(types.Integer, "bit_length"))
def _bit_length(number: Any) -> Any:
    return lambda number: 64 - leading_zeros(np.uint64(abs(number)))
