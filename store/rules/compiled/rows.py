"""Reading a position from a row and writing one to it, in compiled code. See `layout`."""

from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from ...native.bits import untyped
from ...native.pointers import POINTER
from .checks import WORD, Checker
from .layout import Layout, described, is_bool, words_of


def type_of(position: Any) -> Any:
    if isinstance(position, tuple):
        return types.BaseTuple.from_types(list(map(type_of, position)), type(position))
    if isinstance(position, np.ndarray):
        return types.Array(from_dtype(position.dtype), position.ndim, "C", readonly=True)
    return types.boolean if is_bool(position) else types.int64


def conforms(kind: Any, start: Any) -> bool:
    """Whether values of a type are built like the start, as far as types can tell."""
    if isinstance(start, tuple):
        return (
            isinstance(kind, types.BaseTuple)
            and getattr(kind, "instance_class", tuple) is type(start)
            and len(kind) == len(start)
            and all(map(conforms, kind, start))
        )
    if isinstance(start, np.ndarray):
        # Numba widens some arrays that NumPy does not, as in `1 - board`.
        like = isinstance(kind, types.Array) and kind.ndim == start.ndim
        return like and conforms(kind.dtype, start.flat[0])
    return isinstance(kind, types.Boolean if is_bool(start) else types.Integer)


def reader(layout: Layout) -> Callable[..., Any]:
    """`(pointer) -> position`, whose arrays are views of the row."""

    def read(context: Any, builder: Any, like: Any, places: Iterator[Any]) -> Any:
        kind = type_of(like)
        if isinstance(like, tuple):
            parts = [read(context, builder, part, places) for part in like]
            return context.make_tuple(builder, kind, parts)
        if isinstance(like, np.ndarray):
            return _view(context, builder, like, next(places))._getvalue()
        return context.cast(builder, builder.load(next(places)), types.int64, kind)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return read(context, builder, layout.start, _places(builder, layout, arguments[0]))

    return untyped(intrinsic)(lambda _, row: (type_of(layout.start)(POINTER), generate))


def writer(layout: Layout, source: CodeType) -> Callable[..., Any]:
    """`(position, pointer) -> None`, for results of `source`, whose type `conforms`."""
    line = source.co_filename, source.co_firstlineno

    def write(context: Any, builder: Any, like: Any, places: Any, kind: Any, value: Any) -> None:
        checker = Checker(context, builder, line)
        if isinstance(like, tuple):
            for index, part in enumerate(like):
                item = builder.extract_value(value, index)
                write(context, builder, part, places, kind[index], item)
        elif isinstance(like, np.ndarray):
            _write_array(checker, like, next(places), kind, value)
        else:
            builder.store(checker.cast(value, kind, types.int64), next(places))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _places(builder, layout, arguments[1])
        write(context, builder, layout.start, places, signature.args[0], arguments[0])
        return context.get_dummy_value()

    return untyped(intrinsic)(lambda _, position, row: (types.void(position, POINTER), generate))


def _places(builder: Any, layout: Layout, row: Any) -> Iterator[Any]:
    """A pointer to each int, bool and array."""
    word = 0
    for leaf in layout.leaves:
        yield builder.gep(row, [WORD(word)])
        word += words_of(leaf)


def _view(context: Any, builder: Any, like: Any, place: Any) -> Any:
    array = context.make_array(type_of(like))(context, builder)
    context.populate_array(
        array,
        data=builder.bitcast(place, array.data.type),
        shape=list(map(WORD, like.shape)),
        strides=list(map(WORD, like.strides)),
        itemsize=like.itemsize,
        meminfo=None,
    )
    return array


def _write_array(checker: Checker, like: Any, place: Any, kind: Any, value: Any) -> None:
    context, builder, wanted = checker.context, checker.builder, type_of(like)
    source, target = (
        context.make_array(kind)(context, builder, value),
        _view(context, builder, like, place),
    )
    shape = list(map(WORD, like.shape))
    for size, expected in zip(cgutils.unpack_tuple(builder, source.shape), shape, strict=True):
        problem = f"An array in the result is not {described(like)}, as it is in the start"
        checker.forbid(builder.icmp_signed("!=", size, expected), problem)
    builder.store(WORD(0), builder.gep(place, [WORD(words_of(like) - 1)]))
    with cgutils.loop_nest(builder, shape, WORD) as indices:
        pointer = cgutils.get_item_pointer(context, builder, kind, source, indices)
        item = context.unpack_value(builder, kind.dtype, pointer, align=1)
        if kind.dtype == types.uint64:
            checker.cast(item, kind.dtype, types.int64)
        pointer = cgutils.get_item_pointer(context, builder, wanted, target, indices)
        item = checker.cast(item, kind.dtype, wanted.dtype)
        context.pack_value(builder, wanted.dtype, item, pointer)


def scratch(words: int) -> Callable[..., Any]:
    """`() -> pointer` to a row on the caller's stack."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, WORD, words)

    return untyped(intrinsic)(lambda _: (POINTER(), generate))


def copier(words: int) -> Callable[..., Any]:
    """`(target, source) -> None`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, *arguments, WORD(words), 8, align=8)
        return context.get_dummy_value()

    return untyped(intrinsic)(lambda _, target, source: (types.void(POINTER, POINTER), generate))


def differ(words: int) -> Callable[..., Any]:
    """`(pointer, pointer) -> int`: the first word in which two rows differ, or else -1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        found = cgutils.alloca_once_value(builder, WORD(-1))
        with cgutils.for_range(builder, WORD(words)) as loop:
            a, b = (builder.load(builder.gep(row, [loop.index])) for row in arguments)
            with builder.if_then(builder.icmp_signed("!=", a, b)):
                builder.store(loop.index, found)
                loop.do_break()
        return builder.load(found)

    return untyped(intrinsic)(lambda _, first, second: (types.int64(POINTER, POINTER), generate))
