"""A Numba type for 32 floats that are worked on at once, such as a layer of a small network."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from .bits import instruction, untyped

WIDTH = 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("negastore.Vector")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


@untyped(intrinsic)
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """A row of a contiguous `float32` matrix that has `WIDTH` columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=4)

    return _VECTOR(matrix, types.int64), generate


@untyped(intrinsic)
def store(typing_context: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, matrix, *arguments[:2]), align=4)

    return types.void(matrix, types.int64, _VECTOR), generate


@instruction(_VECTOR(_VECTOR, _VECTOR))
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@instruction(_VECTOR(_VECTOR, types.float32))
def times(builder: Any, vector: Any, factor: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), factor, _INDEX(0))
    spread = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))
    return builder.fmul(vector, spread)


@instruction(_VECTOR(_VECTOR))
def positive(builder: Any, vector: Any) -> Any:
    """With 0 in place of each negative number."""
    return builder.select(builder.fcmp_ordered(">", vector, _FLOATS(None)), vector, _FLOATS(None))


@instruction(types.float32(_VECTOR, _VECTOR))
def dot(builder: Any, a: Any, b: Any) -> Any:
    total, size = builder.fmul(a, b), WIDTH
    while size := size // 2:
        halves = (ir.VectorType(_INDEX, size)(list(range(at, at + size))) for at in (0, size))
        total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
    return builder.extract_element(total, _INDEX(0))
