"""Memory operations for kernels that share words between threads. Orderings are C++'s."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from .bits import untyped
from .pointers import POINTER

RELAXED = "monotonic"


@untyped(intrinsic)
def load(typing_context: Any, pointer: Any, place: Any) -> Any:
    """Read one whole element, relaxed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], [arguments[1]])
        return builder.load_atomic(address, RELAXED, pointer.dtype.bitwidth // 8)

    return pointer.dtype(pointer, types.int64), generate


@untyped(intrinsic)
def store(typing_context: Any, pointer: Any, place: Any, word: Any) -> Any:
    """Write one whole word, relaxed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store_atomic(arguments[2], builder.gep(arguments[0], [arguments[1]]), RELAXED, 8)

    return types.void(POINTER, types.int64, types.int64), generate


@untyped(intrinsic)
def replace(typing_context: Any, pointer: Any, old: Any, new: Any) -> Any:
    """Write `new` if the word is still `old`, and tell whether it was. Acquires."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*arguments, "acquire", RELAXED), 1)

    return types.boolean(POINTER, types.int64, types.int64), generate


def _fence(ordering: str) -> Callable[..., Any]:
    def fence(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            builder.fence(ordering)

        return types.void(), generate

    return untyped(intrinsic)(fence)


acquire_fence = _fence("acquire")
release_fence = _fence("release")


@untyped(intrinsic)
def prefetch(typing_context: Any, pointer: Any) -> Any:
    """Start bringing an address into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address, flag, flag, flag])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, every_level, data = flag(0), flag(3), flag(1)
        builder.call(
            function, [builder.bitcast(arguments[0], address), for_reading, every_level, data]
        )

    return types.void(POINTER), generate
