"""Bare pointers to `int64`s, for inner loops.

Numba passes an array as seven words and counts references to it, atomically. A pointer is one
word, and is indexed like an array; whoever makes one must keep its array alive.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from .bits import instruction, untyped

POINTER = types.CPointer(types.int64)


@untyped(intrinsic)
def pointer_to(typing_context: Any, array: Any) -> Any:
    """The start of a contiguous array of 64-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(data, context.get_value_type(POINTER))

    return POINTER(array), generate


@instruction(POINTER(POINTER, types.int64))
def advance(builder: Any, pointer: Any, words: Any) -> Any:
    return builder.gep(pointer, [words])


@untyped(intrinsic)
def recast(typing_context: Any, pointer: Any, element: Any) -> Any:
    """The same address, as a pointer to elements of a NumPy type."""
    result = types.CPointer(element.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return result(POINTER, element), generate


@untyped(intrinsic)
def address_of(typing_context: Any, array: Any, place: Any) -> Any:
    """A pointer to an element of a contiguous array of any type, counted from its start."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.gep(data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), generate


@instruction(lambda data, _: types.uint64(data, types.int64))
def word_at(builder: Any, data: Any, place: Any) -> Any:
    """The word that starts at any byte."""
    address = builder.bitcast(builder.gep(data, [place]), place.type.as_pointer())
    return builder.load(address, align=1)


@instruction(lambda data, *_: types.void(data, types.int64, types.uint64))
def put_word(builder: Any, data: Any, place: Any, word: Any) -> None:
    address = builder.bitcast(builder.gep(data, [place]), word.type.as_pointer())
    builder.store(word, address, align=1)
