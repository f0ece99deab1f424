"""What the library is written in, beyond Python's own operators. None checks its arguments."""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import arithmetic, flow, iteration, memory, order, sequences
from .conversion import opened
from .domains import mask_in
from .emitter import Emitter
from .errors import Refusal
from .facts import List
from .registry import Primitive
from .types import (
    NEVER,
    NONE,
    Choice,
    Float,
    Int,
    Pointer,
    Record,
    Seq,
    Union,
    Value,
    const,
    integer,
    is_class,
    is_tuple,
    parts_of,
    python_class,
    record,
)  # fmt: skip

whole_primitive: Callable[[Callable[..., Any]], Primitive] = functools.partial(
    Primitive, splits=False
)
"""One that is not emitted once for each member of its first argument."""


def _int(e: Emitter, value: Value) -> Value:
    found = arithmetic.number(e, value)
    assert found is not None
    return found


@Primitive
def peek(e: Emitter, items: Value, index: Value) -> Value:
    """The item of a sequence or a `Pointer` at an index from 0, which must be there."""
    if isinstance(items.type, Pointer):
        slot, at = f"i{items.type.bits}", arithmetic.in_slot(e, _int(e, index), "i64")
        found = e.op(
            f"load {slot}, ptr {memory.address(e, items.slots[0], at, items.type.bits // 8)}"
        )
        most = 2 ** (items.type.bits - 1)
        return Value(Int(int, -most, most - 1), memory.resized(e, found, slot, "i64"))
    return sequences.item(e, items, index)


@Primitive
def poke(e: Emitter, items: Value, index: Value, value: Value) -> None:
    """A `Pointer` is given an int's low bits."""
    if isinstance(items.type, Pointer):
        slot, at = f"i{items.type.bits}", arithmetic.in_slot(e, _int(e, index), "i64")
        place = memory.address(e, items.slots[0], at, items.type.bits // 8)
        e.do(f"store {slot} {arithmetic.in_slot(e, _int(e, value), slot)}, ptr {place}")
    else:
        sequences.put(e, items, index, value)


truncate = Primitive(sequences.truncate)
filled = Primitive(sequences.filled)
view = Primitive(sequences.view)
need_order = Primitive(sequences.need_order)


@Primitive
def concatenated(e: Emitter, cls: Value, *parts: Value) -> Value:
    return sequences.concatenated(e, cls.constant, list(parts))


@Primitive
def retyped(e: Emitter, items: Value, cls: Value) -> Value:
    """A sequence's own memory as a tuple, str, bytes or frozenset, which must not change after."""
    items = sequences.as_seq(e, items)
    kind = items.type
    if cls.constant is frozenset:
        made = Seq(frozenset, kind.item)
        return e.call(frozenset, items) if made.mask else Value(made, *items.slots)
    if cls.constant is not tuple:
        sequences.need_order(e, items)
    return Value(replace(kind, cls=cls.constant), *items.slots)


@Primitive
def shuffled(e: Emitter, items: Value, whether: Value) -> Value:
    """A sequence's own memory, as a tuple that is said to be in a set's order or not to be."""
    items = sequences.as_seq(e, items)
    return Value(replace(items.type, shuffled=whether.constant), *items.slots)


@Primitive
def is_shuffled(e: Emitter, items: Value) -> Value:
    return const(isinstance(items.type, Seq | List) and items.type.shuffled)


@Primitive
def any_order(e: Emitter) -> None:
    """Let the caller's results follow the order of a set."""
    e.scope.any_order = e.scope.returned.any_order = True


@whole_primitive
def unless_shuffled(e: Emitter, value: Value, classes: Value) -> None:
    """Refuse a value that holds one of some classes, if the caller's own loop is over a set."""
    own = any(loop.born > e.scope.number for loop in order.shuffles(e))
    matters = own and not (e.rough and classes.constant is float)
    if matters and order.holds(e, value.type, classes.constant):
        raise Refusal(flow.ORDER)


@Primitive
def roughly(e: Emitter) -> None:
    """Let floats be summed in the order of a set from here on."""
    e.rough = True


@whole_primitive
def known(e: Emitter, value: Value) -> Value:
    return const(value.known)


@whole_primitive
def is_few(e: Emitter, value: Value) -> Value:
    """Whether it has so few values that a table is the better way."""
    return const((value.type.count or 2**64) <= 1024)


@Primitive
def split(e: Emitter, value: Value, function: Value, *more: Value) -> Value:
    """Call a function once for each class that its first argument may have."""
    return flow.split(e, value, lambda member: e.invoke(function, [member, *more], {}))


@Primitive
def example(e: Emitter, value: Value) -> Value:
    """A constant of a number's class."""
    return const(arithmetic.example(value.type))


@Primitive
def fields(e: Emitter, value: Value) -> Value:
    return record(tuple, parts_of(opened(e, value)))


@Primitive
def assembled(e: Emitter, cls: Value, *items: Value) -> Value:
    """A record with these fields, whatever its constructor does."""
    return record(cls.constant, list(items))


@Primitive
def refuse(e: Emitter, reason: Value) -> None:
    raise Refusal(reason.constant)


@Primitive
def stop(e: Emitter, cause: Value) -> None:
    e.stop(cause.constant)


@Primitive
def unrolled(e: Emitter, count: Value) -> Value:
    """`range(count)`, with a copy of the loop's body for each."""
    if not count.known:
        raise Refusal("The number of parts here must be a constant.")
    return record(iteration.Unrolled, [count])


@Primitive
def within(e: Emitter, number: Value, low: Value, high: Value, cause: Value) -> Value:
    """The number as an `int`, after a check that it lies in a constant range."""
    return arithmetic.to_int(
        e, arithmetic.within(e, _int(e, number), low.constant, high.constant, cause.constant)
    )


@Primitive
def assume(e: Emitter, number: Value, low: Value, high: Value) -> Value:
    """The number as an `int` that is known to lie in a constant range."""
    a = _int(e, number)
    kind = Int(int, max(a.type.low, low.constant), min(a.type.high, high.constant))
    if kind.count <= 0:
        e.stop()
    return integer(int, kind.low, kind.high, arithmetic.in_slot(e, a, kind.slots[0]))


@Primitive
def position_in(e: Emitter, index: Value, count: Value) -> Value:
    """An index that may count from the end, checked and counted from the start."""
    return sequences.checked_index(e, arithmetic.index_of(e, index) or e.stop(), count)


@Primitive
def wrapped(e: Emitter, number: Value, cls: Value) -> Value:
    """A number as one of NumPy's. An int loses its high bits."""
    a = _int(e, number)
    if is_class(cls.constant, float):
        return Value(Float(cls.constant), arithmetic.to_float(e, a))
    return arithmetic.wrapped(e, cls.constant, a)


@Primitive
def libm(e: Emitter, name: Value, *numbers: Value) -> Value:
    """A function of C's on doubles."""
    listed = ", ".join(f"double {arithmetic.to_float(e, _int(e, one))}" for one in numbers)
    exact = name.constant in ("sqrt", "floor", "ceil", "copysign")
    call = (
        f"llvm.{name.constant}.f64({listed})" if exact else f"{name.constant}({listed}) nobuiltin"
    )
    return Value(Float(), e.op(f"call double @{call}"))


@Primitive
def float_bits(e: Emitter, number: Value) -> Value:
    bits = e.op(f"bitcast double {arithmetic.to_float(e, _int(e, number))} to i64")
    return Value(Int(int, -(2**63), 2**63 - 1), bits)


@Primitive
def scoped(e: Emitter, function: Value, *arguments: Value) -> Value:
    """A call whose result holds no address, so that its temporaries can be on the stack."""
    with e.within(once=len(e.loops)):
        return e.invoke(function, list(arguments), {})


@Primitive
def words(e: Emitter, count: Value) -> Value:
    """A `Pointer` to so many zeros. Each place in the code has its own, for the whole call."""
    start = e.local(8 * count.constant)
    e.do(f"call void @llvm.memset.p0.i64(ptr {start}, i8 0, i64 {8 * count.constant}, i1 false)")
    return Value(Pointer(), start)


@Primitive
def advanced(e: Emitter, start: Value, count: Value) -> Value:
    at = arithmetic.in_slot(e, _int(e, count), "i64")
    return Value(start.type, memory.address(e, start.slots[0], at, start.type.bits // 8))


def _window(e: Emitter, start: Value, at: Value, count: int) -> tuple[str, str, str]:
    """The address and the slot of the words that hold some bits, and the shift to the first."""
    place = _int(e, at)
    low, high, bit = place.type.low, place.type.high, arithmetic.in_slot(e, place, "i64")
    if low // 64 == high // 64:
        word, shift, last = str(low // 64), e.op(f"and i64 {bit}, 63"), high % 64
    else:
        word, shift, last = e.op(f"lshr i64 {bit}, 6"), e.op(f"and i64 {bit}, 63"), 63
    slot = f"i{-(-(last + count) // 64) * 64}"
    return memory.address(e, start.slots[0], word, 8), slot, memory.resized(e, shift, "i64", slot)


@Primitive
def bits_at(e: Emitter, start: Value, at: Value, count: Value) -> Value:
    """So many bits of some words, as an int from 0. It may read the word after them."""
    kind = Int(int, 0, 2**count.constant - 1)
    if not count.constant:
        return const(0)
    address, slot, shift = _window(e, start, at, count.constant)
    found = e.op(f"lshr {slot} {e.op(f'load {slot}, ptr {address}, align 8')}, {shift}")
    found = memory.resized(e, found, slot, kind.slots[0])
    return Value(kind, e.op(f"and {kind.slots[0]} {found}, {kind.high}"))


@Primitive
def set_bits(e: Emitter, start: Value, at: Value, count: Value, number: Value) -> None:
    """Put an int that fits into so many bits that are 0."""
    if count.constant:
        address, slot, shift = _window(e, start, at, count.constant)
        new = e.op(f"shl {slot} {arithmetic.in_slot(e, _int(e, number), slot)}, {shift}")
        both = e.op(f"or {slot} {e.op(f'load {slot}, ptr {address}, align 8')}, {new}")
        e.do(f"store {slot} {both}, ptr {address}, align 8")


@Primitive
def lowest_bit(e: Emitter, number: Value) -> Value:
    """The place of the lowest 1, or else the slot's width."""
    a = _int(e, number)
    [slot] = a.type.slots
    found = e.op(f"call {slot} @llvm.cttz.{slot}({slot} {a.slots[0]}, i1 false)")
    return Value(Int(int, 0, 8 * a.type.size), memory.resized(e, found, slot, "i64"))


@Primitive
def from_mask(e: Emitter, whole: Value, mask: Value) -> Value:
    """The subset that some bits pick of a constant frozenset, which has all its type's values."""
    kind = e.facts.opened(whole.type)
    return Value(kind, arithmetic.in_slot(e, _int(e, mask), kind.slots[0]))


@Primitive
def mask_of(e: Emitter, subset: Value, whole: Value) -> Value:
    """The inverse of `from_mask`: -1 if it is no subset, and None if it is no mask of that kind."""
    subset, kind = opened(e, subset), opened(e, whole).type
    if not subset.type.mask or e.facts.join(subset.type.item, kind.item).count is None:
        return NONE
    mask = Value(kind, mask_in(e, subset, kind))
    sizes = (_int(e, sequences.length(e, one)) for one in (subset, mask))
    within = "true" if subset.type == kind else arithmetic.compare(e, operator.eq, *sizes)
    found = e.op(f"select i1 {within}, {kind.slots[0]} {mask.slots[0]}, {kind.slots[0]} -1")
    return Value(Int(int, -1, kind.mask.high), found)


def _nested(e: Emitter, kind: Any) -> tuple[int, set[Any]]:
    """The depth of nested sequences, and the classes at the bottom."""
    kind = e.facts.opened(kind)
    if (cls := python_class(kind)) is np.ndarray and isinstance(kind, Record):
        form: Any = kind.items[0]
        return form.value[1], {form.value[0]}
    if cls is range:
        return 1, {int}
    if isinstance(kind, Choice):
        return 0, {int if is_class(one.cls, int) else one.cls for one in kind.options}
    if not (isinstance(kind, Union) or cls is list or is_tuple(cls)):
        return 0, set() if kind == NEVER else {cls}
    inner = [_nested(e, part) for part in ([kind.item] if cls is list else kind.parts)]
    classes = set().union(*(found for _, found in inner))
    if isinstance(kind, Union) and len({np.dtype(cls) for cls in classes}) > 1:
        classes.add(object)
    return max((depth for depth, _ in inner), default=0) + (not isinstance(kind, Union)), classes


@Primitive
def nesting(e: Emitter, value: Value) -> Value:
    return const(_nested(e, value.type)[0])


@Primitive
def leaf_classes(e: Emitter, value: Value) -> Value:
    """It has `object` if they depend on the values."""
    return const(tuple(sorted(_nested(e, value.type)[1], key=str)))
