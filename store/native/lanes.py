"""A Numba type for eight 64-bit integers that are worked on at once, such as one for each move.

LLVM turns each operation into whatever vector instructions the machine has. Operators act lane by
lane, and a plain integer stands for itself in every lane. `>>` shifts zeros in. Comparisons are
signed and give a *mask*: all ones in the lanes where they hold, and zeros in the others.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from .bits import untyped
from .jit import inline
from .pointers import POINTER

LANES = 8
_VECTOR = ir.VectorType(ir.IntType(64), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vectors(builder: Any, arguments: Any) -> list[Any]:
    def spread(number: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return [value if value.type == _VECTOR else spread(value) for value in arguments]


def _signature(*operands: Any) -> Any:
    return _LANES(*(kind if kind == _LANES else types.int64 for kind in operands))


def _define(operation: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            return _signature(*operands) if _LANES in operands else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_vectors(builder, arguments))

    infer_global(operation)(Typing)
    mixed = [(_LANES, types.int64), (types.int64, _LANES)] if arity == 2 else []
    for operands in [(_LANES,) * arity, *mixed]:
        lower_builtin(operation, *operands)(generate)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.sext(builder.icmp_signed(symbol, a, b), _VECTOR)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}i64")
        return builder.call(function, operands)

    return emit


_define(operator.invert, 1, ir.IRBuilder.not_)
_define(operator.and_, 2, ir.IRBuilder.and_)
_define(operator.or_, 2, ir.IRBuilder.or_)
_define(operator.xor, 2, ir.IRBuilder.xor)
_define(operator.add, 2, ir.IRBuilder.add)
_define(operator.sub, 2, ir.IRBuilder.sub)
_define(operator.mul, 2, ir.IRBuilder.mul)
_define(operator.lshift, 2, ir.IRBuilder.shl)
_define(operator.rshift, 2, ir.IRBuilder.lshr)
_define(operator.eq, 2, _comparison("=="))
_define(operator.ne, 2, _comparison("!="))
_define(operator.ge, 2, _comparison(">="))
_define(min, 2, _llvm("smin"))
_define(max, 2, _llvm("smax"))


@untyped(intrinsic)
def popcounts(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _llvm("ctpop")(builder, *arguments)

    return _LANES(_LANES), generate


@untyped(intrinsic)
def greatest(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR.element, [_VECTOR])
        name = f"llvm.vector.reduce.smax.v{LANES}i64"
        return builder.call(get_or_insert_function(builder.module, kind, name), arguments)

    return types.int64(_LANES), generate


@untyped(intrinsic)
def lane_bits(typing_context: Any, mask: Any) -> Any:
    """A number with a bit for each lane in which a mask is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = builder.icmp_signed("!=", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(held, ir.IntType(LANES)), _VECTOR.element)

    return types.int64(_LANES), generate


@untyped(intrinsic)
def lane_numbers(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _VECTOR(list(range(LANES)))

    return _LANES(), generate


@untyped(intrinsic)
def gather(typing_context: Any, pointer: Any, places: Any) -> Any:
    """The words at these places. Each is read whole, even if another thread is writing it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = _VECTOR(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            address = builder.gep(arguments[0], [builder.extract_element(arguments[1], lane)])
            words = builder.insert_element(
                words, builder.load_atomic(address, "monotonic", 8), lane
            )
        return words

    return _LANES(POINTER, _LANES), generate


@untyped(intrinsic)
def read(typing_context: Any, pointer: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], [arguments[1]])
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _LANES(POINTER, types.int64), generate


@untyped(intrinsic)
def write(typing_context: Any, pointer: Any, first: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), _VECTOR.as_pointer())
        builder.store(_vectors(builder, arguments[2:])[0], address, align=8)

    return types.void(POINTER, types.int64, _signature(lanes).args[0]), generate


@inline
def where(mask: Any, chosen: Any, other: Any) -> Any:
    return mask & chosen | ~mask & other
