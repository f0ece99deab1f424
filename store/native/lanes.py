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
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from .bits import call_llvm, instruction
from .jit import inline
from .pointers import POINTER

LANES = 8
_VECTOR = ir.VectorType(ir.IntType(64), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _operand(kind: Any) -> Any:
    return kind if kind == _LANES else types.int64


def _define(operation: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            return _LANES(*map(_operand, operands)) if _LANES in operands else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *(_spread(builder, value) for value in arguments))

    infer_global(operation)(Typing)
    mixed = [(_LANES, types.int64), (types.int64, _LANES)] if arity == 2 else []
    for operands in [(_LANES,) * arity, *mixed]:
        lower_builtin(operation, *operands)(generate)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.sext(builder.icmp_signed(symbol, a, b), _VECTOR)


def _llvm(name: str, result: Any = _VECTOR) -> Callable[..., Any]:
    return lambda builder, *operands: call_llvm(builder, f"{name}.v{LANES}i64", result, *operands)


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


@instruction(_LANES(_LANES))
def popcounts(builder: Any, lanes: Any) -> Any:
    return _llvm("ctpop")(builder, lanes)


@instruction(types.int64(_LANES))
def greatest(builder: Any, lanes: Any) -> Any:
    return _llvm("vector.reduce.smax", _VECTOR.element)(builder, lanes)


@instruction(types.int64(_LANES))
def lane_bits(builder: Any, mask: Any) -> Any:
    """A number with a bit for each lane in which a mask is set."""
    held = builder.icmp_signed("!=", mask, _VECTOR(None))
    return builder.zext(builder.bitcast(held, ir.IntType(LANES)), _VECTOR.element)


@instruction(_LANES())
def lane_numbers(builder: Any) -> Any:
    return _VECTOR(list(range(LANES)))


@instruction(_LANES(POINTER, _LANES))
def gather(builder: Any, pointer: Any, places: Any) -> Any:
    """The words at these places. Each is read whole, even if another thread is writing it."""
    words = _VECTOR(ir.Undefined)
    for lane in map(ir.IntType(32), range(LANES)):
        address = builder.gep(pointer, [builder.extract_element(places, lane)])
        words = builder.insert_element(words, builder.load_atomic(address, "monotonic", 8), lane)
    return words


@instruction(_LANES(POINTER, types.int64))
def read(builder: Any, pointer: Any, first: Any) -> Any:
    address = builder.bitcast(builder.gep(pointer, [first]), _VECTOR.as_pointer())
    return builder.load(address, align=8)


@instruction(lambda pointer, first, lanes: types.void(POINTER, types.int64, _operand(lanes)))
def write(builder: Any, pointer: Any, first: Any, lanes: Any) -> None:
    address = builder.bitcast(builder.gep(pointer, [first]), _VECTOR.as_pointer())
    builder.store(_spread(builder, lanes), address, align=8)


@inline
def where(mask: Any, chosen: Any, other: Any) -> Any:
    return mask & chosen | ~mask & other
