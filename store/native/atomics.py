"""Memory operations for kernels that share words between threads. Orderings are C++'s."""

from typing import Any

from llvmlite import ir
from numba import types

from .bits import call_llvm, instruction
from .pointers import POINTER

RELAXED = "monotonic"


@instruction(lambda pointer, place: pointer.dtype(pointer, types.int64))
def load(builder: Any, pointer: Any, place: Any) -> Any:
    """Read one whole element, relaxed."""
    address = builder.gep(pointer, [place])
    return builder.load_atomic(address, RELAXED, pointer.type.pointee.width // 8)


@instruction(types.void(POINTER, types.int64, types.int64))
def store(builder: Any, pointer: Any, place: Any, word: Any) -> None:
    """Write one whole word, relaxed."""
    builder.store_atomic(word, builder.gep(pointer, [place]), RELAXED, 8)


@instruction(lambda pointer, *_: types.boolean(pointer, pointer.dtype, pointer.dtype))
def replace(builder: Any, pointer: Any, old: Any, new: Any) -> Any:
    """Write `new` if the element is still `old`, and tell whether it was. Acquires."""
    return builder.extract_value(builder.cmpxchg(pointer, old, new, "acquire", RELAXED), 1)


@instruction(lambda pointer, _: pointer.dtype(pointer, pointer.dtype))
def add(builder: Any, pointer: Any, amount: Any) -> Any:
    """Add to an element, relaxed, and return what it was."""
    return builder.atomic_rmw("add", pointer, amount, RELAXED)


@instruction(types.void())
def acquire_fence(builder: Any) -> None:
    builder.fence("acquire")


@instruction(types.void())
def release_fence(builder: Any) -> None:
    builder.fence("release")


@instruction(lambda pointer: types.void(pointer))
def prefetch(builder: Any, pointer: Any) -> None:
    """Start bringing an address into the cache."""
    address, flag = builder.bitcast(pointer, ir.IntType(8).as_pointer()), ir.IntType(32)
    for_reading, every_level, data = flag(0), flag(3), flag(1)
    call_llvm(builder, "prefetch.p0", ir.VoidType(), address, for_reading, every_level, data)
