"""Single machine instructions on 64-bit words, and other small parts to build kernels from."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

ZERO = np.uint64(0)
ONE = np.uint64(1)
"""Numba mixes signed and unsigned integers into signed ones or floats, so words need these."""


def untyped(decorator: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """One of Numba's decorators, for mypy: what it makes has a signature of its own."""
    typed: Callable[[Callable[..., Any]], Callable[..., Any]] = decorator
    return typed


def instruction(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function for kernels from one that takes LLVM's builder and emits its body.

    `signature` is Numba's, or a function that gives it from the types of the arguments.
    """

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(emit)
        def typed(typing_context: Any, *kinds: Any) -> Any:
            found = signature(*kinds) if callable(signature) else signature
            return found, lambda context, builder, _, arguments: emit(builder, *arguments)

        return untyped(intrinsic)(typed)

    return decorate


def call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands)


_count: Callable[[Any], Callable[[Any], int]] = instruction(types.int64(types.uint64))
byte_swap = instruction(types.int64(types.int64))(lambda builder, word: builder.bswap(word))
_DEFINED_FOR_ZERO = ir.IntType(1)(0)

popcount = _count(lambda builder, word: builder.ctpop(word))
"""The number of set bits."""

lowest_bit_index = _count(lambda builder, word: builder.cttz(word, _DEFINED_FOR_ZERO))
"""The place of the lowest set bit, or 64 if there is none."""

leading_zeros = _count(lambda builder, word: builder.ctlz(word, _DEFINED_FOR_ZERO))
"""The number of clear bits above the highest set one."""
