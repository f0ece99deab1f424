"""Numbering the values of a small type, which makes a set into a mask and a function into a table.

Ints count from their least, a choice by its place, and records in the order of their items.
"""

import itertools
from collections.abc import Callable
from typing import Any

from .emitter import Emitter
from .memory import column, resized
from .types import (
    Choice,
    Const,
    Int,
    Never,
    Record,
    Type,
    Value,
    const,
    field_names,
    is_data,
    is_tuple,
    parts_of,
    record,
)  # fmt: skip


def values_of(kind: Type) -> list[Any]:
    if isinstance(kind, Int):
        return [kind.cls(number) for number in range(kind.low, kind.high + 1)]
    if isinstance(kind, Choice):
        return [option.value for option in kind.options]
    if isinstance(kind, Record):
        return [built(kind.cls, items) for items in itertools.product(*map(values_of, kind.items))]
    return [kind.value] if isinstance(kind, Const) else []


def built(cls: Any, items: Any) -> Any:
    """A record with these fields, whatever its constructor does."""
    if is_tuple(cls):
        return tuple.__new__(cls, items)
    made = object.__new__(cls)
    for name, item in zip(field_names(cls), items, strict=True):
        object.__setattr__(made, name, item)
    return made


def find(e: Emitter, value: Value, kind: Type) -> tuple[str, str] | None:
    """Whether a type has an equal of a value, and its number. None if it takes a search."""
    own = value.type
    if own == kind:
        return "true", number_of(e, value)
    if isinstance(own, Const) and isinstance(kind, Int) and own.cls is int:
        number = str(own.value - kind.low)
        return ("true", number) if kind.low <= own.value <= kind.high else ("false", "0")
    if isinstance(own, Const | Choice):
        places = {member: place for place, member in enumerate(values_of(kind))}
        try:
            found = [places.get(option, -1) for option in values_of(own)]
        except TypeError:
            return None
        number = column(e, value.slots[0] if value.slots else "0", "i64", list(map(str, found)))
        if max(found) < 0 or min(found) >= 0:
            return ("true", number) if min(found) >= 0 else ("false", "0")
        return e.op(f"icmp sge i64 {number}, 0"), number
    if isinstance(kind, Never):
        return ("false", "0") if own.count is not None else None
    kind = e.facts.opened(kind)
    if isinstance(own, Int) and isinstance(kind, Int):
        slot = max(own.slots[0], kind.slots[0], key=lambda slot: int(slot[1:]))
        number = resized(e, value.slots[0], own.slots[0], slot)
        number = e.op(f"sub {slot} {number}, {kind.low}") if kind.low else number
        within = kind.low <= own.low and own.high <= kind.high
        inside = "true" if within else e.op(f"icmp ult {slot} {number}, {kind.count}")
        return inside, resized(e, number, slot, "i64")
    if isinstance(own, Record) and isinstance(kind, Record) and is_data(own.cls):
        related = own.cls is kind.cls or (is_tuple(own.cls) and is_tuple(kind.cls))
        if not related or len(own.items) != len(kind.items):
            return None
        inside, number = "true", "0"
        for item, part in zip(parts_of(value), kind.items, strict=True):
            if (digit := find(e, item, part)) is None:
                return None
            inside, number = e.both(inside, digit[0]), _followed(e, number, part, digit[1])
        return inside, number
    return None


def number_of(e: Emitter, value: Value) -> str:
    """Within its own type."""
    kind = value.type
    if isinstance(kind, Int):
        offset = (
            e.op(f"sub {kind.slots[0]} {value.slots[0]}, {kind.low}")
            if kind.low
            else value.slots[0]
        )
        return resized(e, offset, kind.slots[0], "i64")
    if not isinstance(kind, Record):
        return value.slots[0] if value.slots else "0"
    number = "0"
    for item in parts_of(value):
        number = _followed(e, number, item.type, number_of(e, item))
    return number


def _followed(e: Emitter, number: str, kind: Type, digit: str) -> str:
    if number == "0":
        return digit
    return e.op(f"add i64 {e.op(f'mul i64 {number}, {kind.count}')}, {digit}")


def numbered(e: Emitter, number: str, kind: Type) -> Value:
    if isinstance(kind, Int):
        wide = resized(e, number, "i64", kind.slots[0])
        return Value(kind, e.op(f"add {kind.slots[0]} {wide}, {kind.low}") if kind.low else wide)
    if isinstance(kind, Record):
        items: list[Value] = []
        for part in kind.items[:0:-1]:
            items.insert(0, numbered(e, e.op(f"urem i64 {number}, {part.count}"), part))
            number = e.op(f"udiv i64 {number}, {part.count}")
        return record(kind.cls, [numbered(e, number, part) for part in kind.items[:1]] + items)
    return const(kind.value) if isinstance(kind, Const) else Value(kind, number)


def bit(e: Emitter, slot: str, inside: str, number: str) -> str:
    """A mask of one bit, or of none."""
    shifted = e.op(f"shl {slot} 1, {resized(e, number, 'i64', slot)}")
    return shifted if inside == "true" else e.op(f"select i1 {inside}, {slot} {shifted}, {slot} 0")


def take_lowest(e: Emitter, state: str, slot: str, left: str) -> str:
    """The number of a mask's lowest bit. The others are stored in `state`."""
    rest = e.op(f"and {slot} {left}, {e.op(f'add {slot} {left}, -1')}")
    e.do(f"store {slot} {rest}, ptr {state}, align 8")
    return resized(e, e.op(f"call {slot} @llvm.cttz.{slot}({slot} {left}, i1 true)"), slot, "i64")


def each_member(e: Emitter, masked: Value, body: Callable[[Value], None]) -> None:
    """A loop over a mask, whose body touches no variable."""
    if not masked.type.item.count:
        return
    [slot], state = masked.type.slots, e.local(masked.type.size)
    e.do(f"store {slot} {masked.slots[0]}, ptr {state}, align 8")
    e.go(head := e.new_block())
    left = e.op(f"load {slot}, ptr {state}, align 8")
    e.block, after = e.fork(e.op(f"icmp ne {slot} {left}, 0"))
    with e.within(once=-1):
        body(numbered(e, take_lowest(e, state, slot, left), masked.type.item))
    e.go(head)
    e.block = after


def mask_in(e: Emitter, masked: Value, kind: Any) -> str:
    """The mask, for another type of set, of the members that it can hold."""
    [slot] = kind.slots
    if masked.type.item == kind.item:
        return masked.slots[0]
    total = e.local(kind.size)
    e.do(f"store {slot} 0, ptr {total}, align 8")

    def add(member: Value) -> None:
        found = find(e, member, kind.item)
        assert found is not None
        both = e.op(
            f"or {slot} {e.op(f'load {slot}, ptr {total}, align 8')}, {bit(e, slot, *found)}"
        )
        e.do(f"store {slot} {both}, ptr {total}, align 8")

    each_member(e, masked, add)
    return e.op(f"load {slot}, ptr {total}, align 8")
