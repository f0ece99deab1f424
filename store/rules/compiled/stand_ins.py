"""Stand-ins for built-in functions that Numba lacks, would let overflow, or gets wrong.

They are compiled like a user's own helpers.
"""

from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.extending import intrinsic, overload_method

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


def _reversed(items: Any) -> list[Any]:
    return list(items)[::-1]


_itself = njit(lambda item: item)


@untyped(intrinsic)
def _or_itself(typing_context: Any, key: Any) -> Any:
    """A function, or `_itself` for None. Numba would type both branches of an `if`."""
    function = typeof(_itself) if isinstance(key, types.NoneType | types.Omitted) else key
    return function(key), lambda context, *_: context.get_dummy_value()


def _sorted(items: Any, key: Any = None, reverse: bool = False) -> list[Any]:
    """Stable, unlike Numba's, and far quicker to compile."""
    result = list(items)
    rank_of = _or_itself(key)
    ranks = [rank_of(item) for item in result]
    for end in range(1, len(result)):
        item, rank, at = result[end], ranks[end], end
        while at and (ranks[at - 1] < rank if reverse else rank < ranks[at - 1]):
            result[at], ranks[at] = result[at - 1], ranks[at - 1]
            at -= 1
        result[at], ranks[at] = item, rank
    return result


STAND_INS: dict[Any, Any] = {
    sum: _sum, any: _any, all: _all, pow: _pow, divmod: _divmod, reversed: _reversed,
    sorted: _sorted,
}  # fmt: skip


@untyped(overload_method(types.Integer, "bit_count", strict=False))
def _bit_count(number: Any) -> Any:
    return lambda number: popcount(np.uint64(abs(number)))


@untyped(overload_method(types.Integer, "bit_length", strict=False))
def _bit_length(number: Any) -> Any:
    return lambda number: 64 - leading_zeros(np.uint64(abs(number)))
