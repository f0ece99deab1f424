"""Integer arithmetic that gives Python's answer or raises, where Numba's would wrap."""

import operator
import re
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, errors, ir, lowering
from numba.cpython import listobj

from .layout import RANGE, SPLIT_IT
from .refusals import OWN, Unsafe

WORD = llvm.IntType(64)
LIST_ROOM = 32
"""The items that an empty list has room for."""

_WITH_OVERFLOW = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_OVERFLOW = f"An int overflows here. Compiled ints are {RANGE}. {SPLIT_IT}"


class Checker:
    """Emits checked operations. Their errors end in `place`, which says where they are."""

    def __init__(self, context: Any, builder: Any, place: tuple[Any, ...] = ()) -> None:
        self.context, self.builder, self._place = context, builder, place

    def forbid(self, condition: Any, problem: str = _OVERFLOW) -> None:
        with self.builder.if_then(condition, likely=False):
            self.context.call_conv.return_user_exc(self.builder, Unsafe, (problem, *self._place))

    def cast(self, value: Any, old: Any, new: Any) -> Any:
        """A value as another type. A type of int must be able to hold it."""
        builder = self.builder
        result = self.context.cast(builder, value, old, new)
        old = types.unliteral(old)
        problem = _OVERFLOW if new == types.int64 else f"A number does not fit in {new} here"
        if isinstance(old, types.Integer) and isinstance(new, types.Integer):
            compare = builder.icmp_signed if old.signed else builder.icmp_unsigned
            if old.minval < new.minval:
                self.forbid(compare("<", value, value.type(new.minval)), problem)
            if old.maxval > new.maxval:
                self.forbid(compare(">", value, value.type(new.maxval)), problem)
        if isinstance(old, types.Float) and isinstance(new, types.Integer):
            self.forbid(builder.fcmp_unordered("<", value, value.type(new.minval)), problem)
            self.forbid(builder.fcmp_unordered(">=", value, value.type(new.maxval + 1)), problem)
        return result

    def binary(self, operation: Any, a: Any, b: Any, signed: bool) -> Any:
        """The result of an operation on words, or None to have Numba compute it."""
        builder = self.builder
        if operation in _WITH_OVERFLOW:
            name = f"{'s' if signed else 'u'}{_WITH_OVERFLOW[operation]}_with_overflow"
            pair = getattr(builder, name)(a, b)
            self.forbid(builder.extract_value(pair, 1))
            return builder.extract_value(pair, 0)
        if operation in (operator.lshift, operator.rshift):
            return self._shift(operation is operator.lshift, a, b, signed)
        if operation is operator.pow:
            return self._power(a, b, signed)
        if operation is operator.floordiv and signed:
            least = builder.icmp_signed("==", a, WORD(-(2**63)))
            self.forbid(builder.and_(least, builder.icmp_signed("==", b, WORD(-1))))
        return None

    def _shift(self, left: bool, a: Any, count: Any, signed: bool) -> Any:
        builder = self.builder
        self.forbid(builder.icmp_signed("<", count, WORD(0)), "A shift's count is negative here")
        long = builder.icmp_unsigned(">", count, WORD(63))
        count = builder.select(long, WORD(63), count)
        right = builder.ashr if signed else builder.lshr
        if not left:
            return right(a, count) if signed else builder.select(long, WORD(0), right(a, count))
        result = builder.shl(a, count)
        self.forbid(builder.and_(long, builder.icmp_signed("!=", a, WORD(0))))
        self.forbid(builder.icmp_signed("!=", right(result, count), a))
        return result

    def _power(self, base: Any, exponent: Any, signed: bool) -> Any:
        builder = self.builder
        negative = builder.icmp_signed("<", exponent, WORD(0))
        self.forbid(negative, "An int is raised to a negative power here. Make it a float")
        # Only -1, 0 and 1 survive 64 rounds, and for them only the exponent's parity counts.
        most = builder.or_(builder.and_(exponent, WORD(1)), WORD(64))
        rounds = builder.select(builder.icmp_signed(">", exponent, most), most, exponent)
        result = cgutils.alloca_once_value(builder, WORD(1))
        with cgutils.for_range(builder, rounds):
            builder.store(self.binary(operator.mul, builder.load(result), base, signed), result)
        return builder.load(result)


class CheckedLower(lowering.Lower):  # type: ignore[misc]
    """Turns a user's typed function into LLVM's code."""

    @property
    def _checker(self) -> Checker:
        place = self.func_ir.func_id.func.dispatcher.place or (self.loc.filename, self.loc.line)
        return Checker(self.context, self.builder, place)

    def lower_inst(self, inst: Any) -> None:
        try:
            super().lower_inst(inst)
        except (AssertionError, NotImplementedError) as error:
            problem = str(error) or "Cannot unify the types here"
            raise errors.LoweringError(problem, self.loc) from error

    def _load(self, variable: Any, wanted: Any) -> Any:
        value, kind = self.loadvar(variable.name), self.typeof(variable.name)
        if isinstance(kind, types.Optional) and not isinstance(wanted, types.Optional):
            value, kind = self.context.cast(self.builder, value, kind, kind.type), kind.type
        return self._checker.cast(value, kind, wanted)

    def _is_int(self, variable: Any) -> bool:
        kind = self.typeof(variable.name)
        kind = kind.type if isinstance(kind, types.Optional) else kind
        return isinstance(kind, types.Integer | types.Boolean | types.IntEnumMember)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        result = self.fndesc.calltypes[expr].return_type
        if isinstance(result, types.Integer) and self._is_int(expr.lhs) and self._is_int(expr.rhs):
            word = types.int64 if result.signed else types.uint64
            a, b = self._load(expr.lhs, word), self._load(expr.rhs, word)
            if (value := self._checker.binary(op, a, b, result.signed)) is not None:
                return self._checker.cast(value, word, resty)
        return super().lower_binop(resty, expr, op)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op == "unary" and self._is_int(expr.value):
            if expr.fn is operator.neg:
                value = self._negated(self._load(expr.value, types.int64))
                return self._checker.cast(value, types.int64, resty)
            if expr.fn is operator.invert and isinstance(resty, types.Boolean):
                raise errors.TypingError(f"{OWN}~ is for ints. On a bool, write `not`", self.loc)
        if expr.op == "build_list" and not expr.items:
            roomy = listobj.ListInstance.allocate(self.context, self.builder, resty, LIST_ROOM)
            return roomy.value
        return super().lower_expr(resty, expr)

    def _negated(self, value: Any) -> Any:
        return self._checker.binary(operator.sub, WORD(0), value, signed=True)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee = self.typeof(expr.func.name)
        function = getattr(callee, "typing_key", None)
        if _changes_a_constant(callee):
            raise errors.TypingError("Cannot modify readonly array", self.loc)
        if function == "list.append":
            return self._append(expr.func, *expr.args)
        if len(expr.args) == 1 and isinstance(resty, types.Integer):
            [argument] = expr.args
            if function is abs and resty.signed:
                value = self._load(argument, types.int64)
                negative = self.builder.icmp_signed("<", value, WORD(0))
                value = self.builder.select(negative, self._negated(value), value)
                return self._checker.cast(value, types.int64, resty)
            if isinstance(callee, types.NumberClass) or function is round:
                self._load(argument, resty)
        return super().lower_call(resty, expr)

    def _append(self, method: Any, item: Any) -> Any:
        """Numba's own would give back a new list's room."""
        kind, builder = self.typeof(method.name).this, self.builder
        items = listobj.ListInstance(self.context, builder, kind, self.loadvar(method.name))
        size = items.size
        longer = builder.add(size, size.type(1))
        with builder.if_then(builder.icmp_signed(">", longer, items._payload.allocated), False):
            items.resize(longer)
        items.size = longer
        items.inititem(size, self._load(item, kind.dtype), incref=True)
        return self.context.get_dummy_value()

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        item = getattr(signature.args[0], "dtype", None)
        if isinstance(item, types.Integer) and self._is_int(value):
            self._load(value, item)
        return super().lower_setitem(target, index, value, signature)

    def lower_assign(self, ty: Any, inst: Any) -> Any:
        source = self.typeof(inst.value.name) if isinstance(inst.value, ir.Var) else None
        if source == types.uint64 and isinstance(ty, types.Float):
            raise errors.TypingError(
                f"{OWN}A variable that is signed at times and unsigned at others becomes a float. "
                "Put int() around what comes from an unsigned array",
                self.loc,
            )
        return super().lower_assign(ty, inst)


def _changes_a_constant(method: Any) -> bool:
    """Numba lets these two methods write to an array that is read-only."""
    array = getattr(method, "this", None)
    read_only = isinstance(array, types.Array) and not array.mutable
    return read_only and bool(re.search(r"\b(fill|sort)\b", str(method.typing_key)))
