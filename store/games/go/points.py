"""Sets of up to 128 points, as a 128-bit integer type for kernels.

Numba has no such type, but LLVM has. In a kernel a set takes `&`, `|`, `^`, `~`, `==`, `!=`, shifts
by less than 128 and `if`. The functions here do the same in Python, on ordinary integers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

Points: TypeAlias = int

MAX_POINTS = 128
WORD_BITS = 64


def join(low: Any, high: Any) -> Points:
    """The set that is held in two words."""
    return int(low) | int(high) << WORD_BITS


def low_word(points: Points) -> int:
    return points & (1 << WORD_BITS) - 1


def high_word(points: Points) -> int:
    return points >> WORD_BITS


def only(point: int) -> Points:
    """The set of one point."""
    return 1 << point


def size(points: Points) -> int:
    return points.bit_count()


def first(points: Points) -> int:
    """The least point of a set that is not empty."""
    return (points & -points).bit_length() - 1


class PointsType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("negastore.Points")


_SET = PointsType()
_WIDE = ir.IntType(MAX_POINTS)
_NUMBER = types.Integer
register_model(PointsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WIDE))


def _define(function: Any, takes: tuple[Any, ...], gives: Any, emit: Callable[..., Any]) -> None:
    """Teach Numba a function. `emit` gets LLVM's builder and the arguments, all made wide."""

    def result(*given: Any) -> Any:
        fits = len(given) == len(takes) and all(map(isinstance, given, takes))
        return gives if fits else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = emit(builder, *(builder.zext(argument, _WIDE) for argument in arguments))
        return builder.trunc(value, context.get_value_type(gives))

    typer = (lambda a: result(a)) if len(takes) == 1 else (lambda a, b: result(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *takes)(lower)


_ONE, _TWO = (PointsType,), (PointsType, PointsType)
_define(operator.and_, _TWO, _SET, ir.IRBuilder.and_)
_define(operator.iand, _TWO, _SET, ir.IRBuilder.and_)
_define(operator.or_, _TWO, _SET, ir.IRBuilder.or_)
_define(operator.ior, _TWO, _SET, ir.IRBuilder.or_)
_define(operator.xor, _TWO, _SET, ir.IRBuilder.xor)
_define(operator.ixor, _TWO, _SET, ir.IRBuilder.xor)
_define(operator.invert, _ONE, _SET, ir.IRBuilder.not_)
_define(operator.lshift, (PointsType, _NUMBER), _SET, ir.IRBuilder.shl)
_define(operator.rshift, (PointsType, _NUMBER), _SET, ir.IRBuilder.lshr)
_define(operator.eq, _TWO, types.boolean, lambda b, x, y: b.icmp_unsigned("==", x, y))
_define(operator.ne, _TWO, types.boolean, lambda b, x, y: b.icmp_unsigned("!=", x, y))
_define(operator.not_, _ONE, types.boolean, lambda b, x: b.icmp_unsigned("==", x, _WIDE(0)))
_define(bool, _ONE, types.boolean, lambda b, x: b.icmp_unsigned("!=", x, _WIDE(0)))
_define(join, (_NUMBER, _NUMBER), _SET, lambda b, x, y: b.or_(x, b.shl(y, _WIDE(WORD_BITS))))
_define(low_word, _ONE, types.uint64, lambda b, x: x)
_define(high_word, _ONE, types.uint64, lambda b, x: b.lshr(x, _WIDE(WORD_BITS)))
_define(only, (_NUMBER,), _SET, lambda b, x: b.shl(_WIDE(1), x))
_define(size, _ONE, types.int64, ir.IRBuilder.ctpop)
_define(first, _ONE, types.int64, lambda b, x: b.cttz(x, ir.IntType(1)(0)))
