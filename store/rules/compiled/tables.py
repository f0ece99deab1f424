"""A Numba type for constant lists: of numbers, of tuples, or of lists of any lengths.

Numba's own constants are tuples, which are slow to index and must have items of one type, and
arrays, whose rows are not tuples and whose operators are not a list's.
"""

import operator
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, imputils
from numba.extending import lower_builtin, models, register_model, typeof_impl

from ...native.bits import untyped


class TableType(types.Sequence):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"constant list({dtype})")

    @property
    def iterator_type(self) -> Any:
        return _Cursor(self)


class _Cursor(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, table: TableType) -> None:
        self.table = table
        super().__init__(f"iter({table})", table.dtype)


class Table:
    """A constant of a `TableType`."""

    def __init__(self, items: list[Any], kind: TableType) -> None:
        self.items, self.kind = items, kind


untyped(typeof_impl.register(Table))(lambda table, _: table.kind)


@untyped(register_model(TableType))
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TableType) -> None:
        super().__init__(manager, kind, [("data", types.voidptr), ("size", types.intp)])


@untyped(register_model(_Cursor))
class _CursorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Cursor) -> None:
        members = [("table", kind.table), ("index", types.EphemeralPointer(types.intp))]
        super().__init__(manager, kind, members)


def _constant(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, TableType):
        items = [_constant(context, builder, kind.dtype, item) for item in value]
        array = llvm.ArrayType(context.get_value_type(kind.dtype), len(items))(items)
        data = cgutils.global_constant(builder, ".table", array)
        return context.get_value_type(kind)([data.bitcast(cgutils.voidptr_t), len(items)])
    if isinstance(kind, types.BaseTuple):
        parts = [_constant(context, builder, *pair) for pair in zip(kind, value, strict=True)]
        return context.get_value_type(kind)(parts)
    return context.get_constant(kind, value)


@untyped(imputils.lower_constant(TableType))
def _lower_table(context: Any, builder: Any, kind: TableType, table: Table) -> Any:
    return _constant(context, builder, kind, table.items)


def _item(context: Any, builder: Any, kind: TableType, table: Any, index: Any) -> Any:
    pointer = context.get_value_type(kind.dtype).as_pointer()
    data = builder.bitcast(builder.extract_value(table, 0), pointer)
    return builder.load(builder.gep(data, [index]))


@untyped(lower_builtin(len, TableType))
def _len(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@untyped(lower_builtin(operator.getitem, TableType, types.Integer))
def _getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, index = arguments
    index = context.cast(builder, index, signature.args[1], types.intp)
    size = builder.extract_value(table, 1)
    if signature.args[1].signed:
        index = builder.select(cgutils.is_neg_int(builder, index), builder.add(index, size), index)
    with builder.if_then(builder.icmp_unsigned(">=", index, size), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("list index out of range",))
    return _item(context, builder, signature.args[0], table, index)


@untyped(lower_builtin("getiter", TableType))
def _getiter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cursor = context.make_helper(builder, signature.return_type)
    cursor.table = arguments[0]
    cursor.index = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    return cursor._getvalue()


@untyped(lower_builtin("iternext", _Cursor))
@untyped(imputils.iternext_impl(imputils.RefType.UNTRACKED))
def _iternext(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    cursor = context.make_helper(builder, signature.args[0], arguments[0])
    index = builder.load(cursor.index)
    more = builder.icmp_signed("<", index, builder.extract_value(cursor.table, 1))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_item(context, builder, signature.args[0].table, cursor.table, index))
        builder.store(builder.add(index, index.type(1)), cursor.index)
