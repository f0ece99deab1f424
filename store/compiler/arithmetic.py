"""Python's and NumPy's numbers. An int's range decides its width, and which checks it needs."""

import enum
import functools
import operator as op
from typing import Any

import numpy as np

from . import flow
from .conversion import convert
from .domains import values_of
from .emitter import Emitter
from .errors import Cause, Refusal
from .memory import look_up, resized
from .types import (
    BOOL,
    Choice,
    Const,
    Float,
    Int,
    Type,
    Value,
    bounds,
    const,
    integer,
    is_class,
    width,
)  # fmt: skip

EXACT = 2**53
MOST_BITS = 192
"""With the sign, so that there is room to work on 128."""
COMPARISONS = {op.eq: "eq", op.ne: "ne", op.lt: "slt", op.le: "sle", op.gt: "sgt", op.ge: "sge"}
_OF_FLOATS = {op.eq: "oeq", op.ne: "une", op.lt: "olt", op.le: "ole", op.gt: "ogt", op.ge: "oge"}
_NAMES = {op.add: "add", op.sub: "sub", op.mul: "mul", op.and_: "and", op.or_: "or", op.xor: "xor"}
_BITWISE = op.and_, op.or_, op.xor
BINARY = (*_NAMES, op.floordiv, op.mod, op.truediv, op.lshift, op.rshift, op.pow)


def number(e: Emitter, value: Value) -> Value | None:
    """The value as an `Int` or a `Float`, if it is a number."""
    kind = value.type
    if isinstance(kind, Int | Float):
        return value
    if isinstance(kind, Const | Choice) and is_class(kind.cls, enum.Enum):
        if not issubclass(kind.cls, int):
            return None
        numbers = list(map(int, values_of(kind)))
        index = value.slots[0] if value.slots else "0"
        return look_up(e, index, numbers, Int(int, min(numbers), max(numbers)))
    if isinstance(kind, Const) and isinstance(kind.value, int | float | np.generic):
        opened = e.facts.opened(kind)
        return convert(e, value, opened) if isinstance(opened, Int | Float) else None
    return None


def index_of(e: Emitter, value: Value) -> Value | None:
    """The value as an `Int`, if it can be an index."""
    found = number(e, value)
    whole = found is not None and isinstance(found.type, Int) and found.type.cls is not np.bool_
    return found if whole else None


def boolean(e: Emitter, condition: str, cls: Any = bool) -> Value:
    if condition in ("true", "false"):
        return const(cls(condition == "true"))
    slot = e.op(f"zext i1 {condition} to i64")
    e.conditions[slot] = condition
    return Value(BOOL if cls is bool else Int(cls, 0, 1), slot)


def nonzero(e: Emitter, a: Value) -> str:
    if isinstance(a.type, Float):
        return e.op(f"fcmp une double {a.slots[0]}, 0.0")
    return e.conditions.get(a.slots[0]) or compare(e, op.ne, a, whole(0))


def whole(value: int) -> Value:
    return Value(Int(int, value, value), str(value))


def in_slot(e: Emitter, a: Value, slot: str) -> str:
    return resized(e, a.slots[0], a.type.slots[0], slot)


def _bits(*values: Value) -> int:
    return max(8 * int(value.type.size) for value in values)


def _made(e: Emitter, cls: Any, low: int, high: int, found: str, slot: str) -> Value:
    return integer(cls, low, high, resized(e, found, slot, f"i{width(low, high)}"))


def is_numpy(kind: Type) -> bool:
    return is_class(kind.cls, np.generic)


def example(kind: Type) -> Any:
    if is_class(kind.cls, enum.Enum):
        return max(values_of(kind), key=bool)
    return kind.cls(1)


@functools.lru_cache(maxsize=1024, typed=True)
def _class_of(operation: Any, *examples: Any) -> Any:
    """That of NumPy's result, or None if it refuses."""
    try:
        with np.errstate(all="ignore"):
            return type(operation(*examples))
    except (TypeError, OverflowError):
        return None


def within(e: Emitter, a: Value, low: int, high: int, cause: Cause = Cause.ERROR) -> Value:
    """An int that has been checked to lie in a range."""
    e.require(compare(e, op.ge, a, whole(low)), cause)
    e.require(compare(e, op.le, a, whole(high)), cause)
    low, high = max(low, a.type.low), min(high, a.type.high)
    return Value(Int(a.type.cls, low, high), in_slot(e, a, f"i{width(low, high)}"))


def compare(e: Emitter, operation: Any, a: Value, b: Value) -> str:
    if isinstance(a.type, Float) or isinstance(b.type, Float):
        return _compare_floats(e, operation, a, b)
    x, y = a.type, b.type
    outcomes = {operation(x.low, y.high), operation(x.high, y.low)}
    if x.low <= y.high and y.low <= x.high:
        outcomes.add(operation(0, 0))
    if len(outcomes) == 1:
        return "true" if outcomes.pop() else "false"
    slot = f"i{_bits(a, b)}"
    first, second = in_slot(e, a, slot), in_slot(e, b, slot)
    return e.op(f"icmp {COMPARISONS[operation]} {slot} {first}, {second}")


def _compare_floats(e: Emitter, operation: Any, a: Value, b: Value) -> str:
    x, y = to_float(e, a), to_float(e, b)
    rounded = e.op(f"fcmp {_OF_FLOATS[operation]} double {x}, {y}")
    exact = a if isinstance(a.type, Int) else b
    if is_numpy(a.type) or is_numpy(b.type) or _is_exact(exact):
        return rounded

    def as_ints() -> Value:
        same = e.op(f"call i256 @to_int(double {x})")
        pair = [in_slot(e, one, "i256") if one is exact else same for one in (a, b)]
        return boolean(e, e.op(f"icmp {COMPARISONS[operation]} i256 {pair[0]}, {pair[1]}"))

    large = e.op(f"fcmp oge double {e.op(f'call double @llvm.fabs.f64(double {x})')}, {EXACT}.0")
    tied = e.both(large, e.op(f"fcmp oeq double {x}, {y}"))
    return nonzero(e, flow.branch(e, tied, as_ints, lambda: boolean(e, rounded)))


def _is_exact(a: Value) -> bool:
    return isinstance(a.type, Float) or -EXACT <= a.type.low <= a.type.high <= EXACT


def to_float(e: Emitter, a: Value) -> str:
    if isinstance(a.type, Float):
        return a.slots[0]
    _check_size(a)
    if a.type.size == 8:
        return e.op(f"sitofp i64 {a.slots[0]} to double")
    return e.op(f"call double @to_float{_bits(a)}({a.type.slots[0]} {a.slots[0]})")


def to_int(e: Emitter, a: Value) -> Value:
    if isinstance(a.type, Int):
        return integer(int, a.type.low, a.type.high, a.slots[0])
    [x], bits = a.slots, e.bits
    size = e.op(f"call double @llvm.fabs.f64(double {x})")
    e.require(e.op(f"fcmp one double {size}, 0x7FF0000000000000"))
    e.require(e.op(f"fcmp olt double {size}, {2 ** (bits - 1)}.0"), _overflow(bits))
    if bits > 64:
        found = e.op(f"trunc i256 {e.op(f'call i256 @to_int(double {x})')} to i{bits}")
    else:
        found = e.op(f"fptosi double {x} to i64")
    return Value(Int(int, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1), found)


def wrapped(e: Emitter, cls: Any, a: Value) -> Value:
    """An int as one of NumPy's, which keeps only its low bits."""
    low, high = bounds(cls)
    if low <= a.type.low and a.type.high <= high:
        return integer(cls, a.type.low, a.type.high, a.slots[0])
    return _wrap(e, cls, a.slots[0], a.type.slots[0])


def _wrap(e: Emitter, cls: Any, found: str, slot: str) -> Value:
    kind = Int(cls, *bounds(cls))
    narrow = f"i{(kind.count - 1).bit_length()}"
    if narrow != slot:
        found = e.op(f"trunc {slot} {found} to {narrow}")
    if narrow != kind.slots[0]:
        found = e.op(f"{'sext' if kind.low else 'zext'} {narrow} {found} to {kind.slots[0]}")
    return Value(kind, found)


def _overflow(bits: int) -> Cause:
    return Cause.NARROW if bits < MOST_BITS else Cause.OVERFLOW


def _check_size(*values: Value) -> None:
    if _bits(*values) > MOST_BITS:
        raise Refusal("An int has more than 191 bits. Split it into two, or use a tuple.")


def binary(e: Emitter, operation: Any, left: Value, right: Value) -> Value | None:
    """None unless both are numbers, or if it is for the library."""
    flags = is_class(left.type.cls, enum.Flag) or is_class(right.type.cls, enum.Flag)
    if (flags and operation in _BITWISE) or not (
        (a := number(e, left)) and (b := number(e, right))
    ):
        return None
    numpy = is_numpy(a.type) or is_numpy(b.type)
    floats = isinstance(a.type, Float) or isinstance(b.type, Float)
    if numpy:
        cls = _class_of(operation, example(left.type), example(right.type))
    elif operation in COMPARISONS or (operation in _BITWISE and a.type.cls is b.type.cls is bool):
        cls = bool
    elif floats and operation in (*_BITWISE, op.lshift, op.rshift):
        cls = None
    else:
        cls = float if floats or operation is op.truediv else int
    if cls is None:
        e.stop()
    if operation in COMPARISONS:
        return boolean(e, compare(e, operation, a, b), cls)
    if issubclass(cls, float):
        return _of_floats(e, operation, cls, a, b)
    if issubclass(cls, np.floating):
        return None
    if numpy:
        return _of_numpy(e, operation, cls, a, b)
    return _of_ints(e, operation, cls, a, b)


def _of_floats(e: Emitter, operation: Any, cls: Any, a: Value, b: Value) -> Value | None:
    if operation in (op.floordiv, op.mod, op.pow):
        return None
    if operation is op.truediv and cls is float:
        e.require(nonzero(e, b))
        if isinstance(a.type, Int) and isinstance(b.type, Int):
            a, b = (within(e, one, -EXACT, EXACT, Cause.PRECISION) for one in (a, b))
    name = _NAMES.get(operation, "div")
    return Value(Float(cls), e.op(f"f{name} double {to_float(e, a)}, {to_float(e, b)}"))


def _of_numpy(e: Emitter, operation: Any, cls: Any, a: Value, b: Value) -> Value | None:
    """It wraps, and gives 0 for a division by 0."""
    if cls is np.bool_:
        return _of_ints(e, {op.add: op.or_, op.mul: op.and_}.get(operation, operation), cls, a, b)
    low, high = bounds(cls)
    a, b = within(e, a, low, high), within(e, b, low, high)
    if operation is op.pow:
        return None
    if operation in (op.floordiv, op.mod):

        def divided() -> Value:
            with e.within(bits=128):
                return wrapped(e, cls, number(e, _divided(e, operation, a, b)) or a)

        return flow.branch(e, nonzero(e, b), divided, lambda: const(cls(0)))
    if operation in (op.lshift, op.rshift):
        size = (high - low).bit_length()
        wild = e.either(compare(e, op.lt, b, whole(0)), compare(e, op.gt, b, whole(size)))
        if wild != "false":
            amount = e.op(f"select i1 {wild}, i64 {size}, i64 {in_slot(e, b, 'i64')}")
            b = Value(Int(int, 0, size), amount)
        if operation is op.rshift:
            return _shifted_right(e, cls, a, b)
        operation, b = op.mul, _shifted_left(e, whole(1), b, 128)
        b = number(e, b) or b
    least, most = _range(operation, a.type, b.type)
    slot = f"i{max(_bits(a, b), width(low, high))}"
    found = e.op(f"{_NAMES[operation]} {slot} {in_slot(e, a, slot)}, {in_slot(e, b, slot)}")
    if low <= least and most <= high:
        return _made(e, cls, least, most, found, slot)
    return _wrap(e, cls, found, slot)


def _range(operation: Any, a: Int, b: Int) -> tuple[int, int]:
    if operation not in _BITWISE:
        corners = [operation(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        return min(corners), max(corners)
    if operation is op.and_ and max(a.low, b.low) >= 0:
        return 0, min(one.high for one in (a, b) if one.low >= 0)
    most = 2 ** max(a.high, b.high, ~a.low, ~b.low).bit_length()
    return 0 if min(a.low, b.low) >= 0 else -most, most - 1


def _of_ints(e: Emitter, operation: Any, cls: Any, a: Value, b: Value) -> Value | None:
    if operation not in _BITWISE:
        _check_size(a, b)
    allowed = max(_bits(a, b), e.bits)
    if operation in (op.floordiv, op.mod):
        return _divided(e, operation, a, b)
    if operation in (op.lshift, op.rshift):
        amount = extreme(e, min, within(e, b, 0, b.type.high), whole(MOST_BITS))
        if operation is op.rshift:
            return _shifted_right(e, int, a, amount)
        return _shifted_left(e, a, amount, max(_bits(a), e.bits))
    if operation is op.pow:
        return None
    low, high = _range(operation, a.type, b.type)
    name, needed = _NAMES[operation], max(width(low, high), _bits(a, b))
    slot = f"i{min(needed, allowed)}"
    x, y = in_slot(e, a, slot), in_slot(e, b, slot)
    if needed <= allowed:
        exact = "" if operation in _BITWISE else " nsw"
        return _made(e, cls, low, high, e.op(f"{name}{exact} {slot} {x}, {y}"), slot)
    if operation is op.mul and allowed > 64:
        double = f"i{2 * allowed}"
        product = e.op(f"mul {double} {in_slot(e, a, double)}, {in_slot(e, b, double)}")
        found = resized(e, product, double, slot)
        fits = e.op(f"icmp eq {double} {product}, {resized(e, found, slot, double)}")
    else:
        pair = f"{{{slot},i1}}"
        both = e.op(f"call {pair} @llvm.s{name}.with.overflow.{slot}({slot} {x}, {slot} {y})")
        found = e.op(f"extractvalue {pair} {both}, 0")
        fits = e.negated(e.op(f"extractvalue {pair} {both}, 1"))
    return _checked(e, fits, low, high, found, allowed)


def _checked(e: Emitter, fits: str, low: int, high: int, found: str, bits: int) -> Value:
    low, high = max(low, -(2 ** (bits - 1))), min(high, 2 ** (bits - 1) - 1)
    e.require(fits if low <= high else "false", _overflow(bits))
    return _made(e, int, low, high, found, f"i{bits}")


def _shifted_left(e: Emitter, a: Value, b: Value, allowed: int) -> Value:
    low, high = _range(op.lshift, a.type, b.type)
    bits = min(width(low, high), allowed)
    slot = f"i{bits}"
    x, amount = in_slot(e, a, slot), in_slot(e, extreme(e, min, b, whole(bits - 1)), slot)
    found = e.op(f"shl {slot} {x}, {amount}")
    if width(low, high) <= allowed:
        return _made(e, int, low, high, found, slot)
    if a.type.count == 1:
        fits = compare(e, op.lt, b, whole(bits - max(a.type.low, ~a.type.low).bit_length()))
    else:
        fits = e.op(f"icmp eq {slot} {x}, {e.op(f'ashr {slot} {found}, {amount}')}")
        if a.type.low < 0:  # -1 survives a shift that was cut short
            short = compare(e, op.lt, b, whole(bits))
            fits = e.both(fits, e.either(short, compare(e, op.eq, a, whole(0))))
    return _checked(e, fits, low, high, found, bits)


def _shifted_right(e: Emitter, cls: Any, a: Value, b: Value) -> Value:
    [slot] = a.type.slots
    amount = in_slot(e, extreme(e, min, b, whole(_bits(a) - 1)), slot)
    found = e.op(f"{'lshr' if a.type.low >= 0 else 'ashr'} {slot} {a.slots[0]}, {amount}")
    return _made(e, cls, *_range(op.rshift, a.type, b.type), found, slot)


def _divided(e: Emitter, operation: Any, a: Value, b: Value) -> Value:
    e.require(nonzero(e, b))
    p, q = a.type, b.type
    if q.count == 1 and q.low > 0 and q.low.bit_count() == 1:
        if operation is op.floordiv:
            return _shifted_right(e, int, a, whole(q.low.bit_length() - 1))
        return _of_ints(e, op.and_, int, a, whole(q.low - 1)) or a
    divisors = [d for d in (q.low, -1, 1, q.high) if d and q.low <= d <= q.high]
    quotients = [n // d for n in (p.low, p.high) for d in divisors]
    allowed = max(_bits(a, b), e.bits)
    bits = min(max(_bits(a, b), width(min(quotients), max(quotients))), max(allowed, 128))
    slot, plain = f"i{bits}", p.low >= 0 and q.low >= 0
    x, y = in_slot(e, a, slot), in_slot(e, b, slot)
    if bits > 64:
        quotient = e.op(f"call {slot} @divide{bits}({slot} {x}, {slot} {y})")
    elif plain and max(p.high, q.high) < 2**32:
        narrow = e.op(f"udiv i32 {resized(e, x, slot, 'i32')}, {resized(e, y, slot, 'i32')}")
        quotient = e.op(f"zext i32 {narrow} to i64")
    else:
        quotient = e.op(f"{'udiv' if plain else 'sdiv'} i64 {x}, {y}")
    rest = e.op(f"sub {slot} {x}, {e.op(f'mul {slot} {quotient}, {y}')}")
    if not plain:  # the machine rounds towards 0
        opposed = e.op(f"icmp slt {slot} {e.op(f'xor {slot} {rest}, {y}')}, 0")
        down = e.op(f"sext i1 {e.both(opposed, e.op(f'icmp ne {slot} {rest}, 0'))} to {slot}")
        quotient = e.op(f"add {slot} {quotient}, {down}")
        rest = e.op(f"add {slot} {rest}, {e.op(f'and {slot} {y}, {down}')}")
    if operation is op.mod:
        high = max(q.high - 1, 0)
        return _made(e, int, min(q.low + 1, 0), min(high, p.high) if plain else high, rest, slot)
    least = whole(-(2 ** (allowed - 1)))
    beyond = e.both(compare(e, op.eq, a, least), compare(e, op.eq, b, whole(-1)))
    found = resized(e, quotient, slot, f"i{allowed}")
    return _checked(e, e.negated(beyond), min(quotients), max(quotients), found, allowed)


def extreme(e: Emitter, which: Any, a: Value, b: Value) -> Value:
    """`min` or `max` of two `Int`s, in the class of the first."""
    kind = Int(a.type.cls, which(a.type.low, b.type.low), which(a.type.high, b.type.high))
    first = compare(e, op.le if which is min else op.ge, a, b)
    x, y = in_slot(e, a, kind.slots[0]), in_slot(e, b, kind.slots[0])
    if first in ("true", "false"):
        return Value(kind, x if first == "true" else y)
    return Value(kind, e.op(f"select i1 {first}, {kind.slots[0]} {x}, {kind.slots[0]} {y}"))


def unary(e: Emitter, operation: Any, value: Value) -> Value | None:
    if is_class(value.type.cls, enum.Flag) or (a := number(e, value)) is None:
        return None
    kind = a.type
    if isinstance(kind, Float):
        if operation is op.invert:
            e.stop()
        text = f"call double @llvm.fabs.f64(double {a.slots[0]})"
        return (
            a
            if operation is op.pos
            else Value(kind, e.op(text if operation is abs else f"fneg double {a.slots[0]}"))
        )
    cls = _class_of(operation, kind.cls(1)) if is_numpy(kind) else int
    if cls is None:
        e.stop()
    if cls is np.bool_:
        return a if operation is abs else boolean(e, e.negated(nonzero(e, a)), cls)
    with e.within(bits=e.bits if cls is int else 128):
        found = _unary_int(e, operation, a)
    return found if cls is int else wrapped(e, cls, number(e, found) or a)


def _unary_int(e: Emitter, operation: Any, a: Value) -> Value:
    kind = a.type
    if operation is op.pos or (operation is abs and kind.low >= 0):
        return to_int(e, a)
    if operation is op.invert:
        return integer(int, ~kind.high, ~kind.low, e.op(f"xor {kind.slots[0]} {a.slots[0]}, -1"))
    opposite = _of_ints(e, op.sub, int, whole(0), a) or a
    if operation is op.neg:
        return opposite
    size = extreme(e, max, number(e, opposite) or a, a)
    return integer(int, max(size.type.low, 0), size.type.high, size.slots[0])


def count_bits(e: Emitter, operation: Any, a: Value) -> Value:
    """`int.bit_count` or `int.bit_length`."""
    [slot], [x] = a.type.slots, a.slots
    if a.type.low < 0:
        x = e.op(f"call {slot} @llvm.abs.{slot}({slot} {x}, i1 false)")
    if operation is int.bit_count:
        found = e.op(f"call {slot} @llvm.ctpop.{slot}({slot} {x})")
    else:
        zeros = e.op(f"call {slot} @llvm.ctlz.{slot}({slot} {x}, i1 false)")
        found = e.op(f"sub {slot} {slot[1:]}, {zeros}")
    return _made(e, int, 0, max(-a.type.low, a.type.high).bit_length(), found, slot)
