"""Putting a value into the slots of a wider type."""

from typing import Any

from . import memory
from .domains import each_member, mask_in, values_of
from .emitter import Emitter
from .errors import Refusal
from .facts import List
from .types import (
    Choice,
    Const,
    Int,
    Never,
    Record,
    Seq,
    Type,
    Union,
    Unknown,
    Value,
    parts_of,
)  # fmt: skip


def opened(e: Emitter, value: Value) -> Value:
    """A constant in slots, but for its items."""
    return convert(e, value, e.facts.opened(value.type)) if value.known else value


def convert(e: Emitter, value: Value, kind: Type) -> Value:
    """`kind` must be the join of the value's type with some other."""
    own = value.type
    if own is kind or own == kind:
        return value
    if isinstance(kind, Unknown) or _is_free(own, kind):
        return Value(kind, *value.slots[: len(kind.slots)])
    if isinstance(own, Const):
        return Value(kind, *memory.constant(e, own.value, kind))
    if isinstance(own, Choice):
        return memory.look_up(e, value.slots[0], values_of(own), kind)
    if isinstance(own, Union):
        return _from_union(e, value, kind)
    if isinstance(kind, Union):
        place = memory.place_in(e, kind, own)
        slots = [str(place)]
        for at, member in enumerate(kind.members):
            slots += convert(e, value, member).slots if at == place else memory.zeros(member)
        return Value(kind, *slots)
    if isinstance(own, Int):
        return Value(kind, memory.resized(e, value.slots[0], own.slots[0], kind.slots[0]))
    if isinstance(kind, Record):
        pairs = zip(parts_of(value), kind.items, strict=True)
        return Value(kind, *(slot for item, part in pairs for slot in convert(e, item, part).slots))
    if not isinstance(kind, Seq):
        raise Refusal("The types of the values that meet here do not settle.")
    if isinstance(own, Record):
        return Value(kind, stored(e, parts_of(value), kind.item), str(len(own.items)))
    if kind.mask:
        return Value(kind, mask_in(e, value, kind))
    if own.mask:
        return _from_mask(e, value, kind)
    return Value(kind, copied(e, value, kind.item), value.slots[1])


def stored(e: Emitter, items: list[Value], kind: Type) -> str:
    start = memory.allocate(e, len(items), kind.size)
    for index, item in enumerate(items):
        memory.store(e, convert(e, item, kind), start, index)
    return start


def copied(e: Emitter, sequence: Value, kind: Type, start: str = "") -> str:
    """The address of a copy of a `Seq`'s items, as another type."""
    own, (source, count) = sequence.type.item, sequence.slots
    count_now = count if sequence.type.length is None else sequence.type.length
    start = start or memory.allocate(e, count_now, kind.size)
    if isinstance(own, Never):
        return start

    def move(index: str) -> None:
        memory.store(e, convert(e, memory.load(e, own, source, index), kind), start, index)

    if _is_free(own, kind):
        memory.copy(e, start, source, count_now, kind.size)
    else:
        memory.repeat(e, count_now, move)
    return start


def _is_free(own: Any, kind: Any) -> bool:
    """Whether the same bits serve."""
    if own == kind or isinstance(own, Never):
        return True
    if type(own) is not type(kind) or own.slots != kind.slots:
        return False
    if isinstance(own, Choice):
        return bool(own.options == kind.options[: own.count])
    if isinstance(own, Seq) and (own.mask or kind.mask):
        return bool(own.item == kind.item or isinstance(own.item, Never))
    if isinstance(own, Const | List) or own.cls is not kind.cls:
        return False
    return len(own.parts) == len(kind.parts) and all(map(_is_free, own.parts, kind.parts))


def _from_union(e: Emitter, value: Value, kind: Type) -> Value:
    members, after, edges = parts_of(value), e.new_block(), []
    for member, block in zip(members, e.switch(value.slots[0], len(members)), strict=True):
        e.block = block
        edges.append((convert(e, member, kind).slots, e.block.name))
        e.go(after)
    sources = [
        ", ".join(f"[{slots[at]}, %{name}]" for slots, name in edges)
        for at in range(len(kind.slots))
    ]
    return Value(
        kind, *(e.op(f"phi {slot} {text}") for slot, text in zip(kind.slots, sources, strict=True))
    )


def _from_mask(e: Emitter, masked: Value, kind: Seq) -> Value:
    start, counter = memory.allocate(e, masked.type.item.count, kind.item.size), e.local(8)
    e.do(f"store i64 0, ptr {counter}")

    def add(member: Value) -> None:
        count = e.op(f"load i64, ptr {counter}")
        memory.store(e, convert(e, member, kind.item), start, count)
        e.do(f"store i64 {e.op(f'add i64 {count}, 1')}, ptr {counter}")

    each_member(e, masked, add)
    return Value(kind, start, e.op(f"load i64, ptr {counter}"))
