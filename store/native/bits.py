"""Single machine instructions on 64-bit words, and other small parts to build kernels from."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

ZERO = np.uint64(0)
ONE = np.uint64(1)
"""Numba mixes signed and unsigned integers into signed ones or floats, so words need these."""


def untyped(decorator: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """One of Numba's decorators, for mypy: what it makes has a signature of its own."""
    typed: Callable[[Callable[..., Any]], Callable[..., Any]] = decorator
    return typed


def _counter(instruction: str) -> Callable[[Any], int]:
    def count(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if instruction == "ctpop":
                return builder.ctpop(arguments[0])
            undefined_for_zero = context.get_constant(types.boolean, False)
            return getattr(builder, instruction)(arguments[0], undefined_for_zero)

        return types.int64(types.uint64), generate

    return untyped(intrinsic)(count)


popcount = _counter("ctpop")
"""`(uint64) -> int64`: the number of set bits."""

lowest_bit_index = _counter("cttz")
"""`(uint64) -> int64`: the place of the lowest set bit, or 64 if there is none."""

leading_zeros = _counter("ctlz")
"""`(uint64) -> int64`: the number of clear bits above the highest set one."""
