"""Tuples, strs, bytes and lists: making them, and finding their items."""

import operator
from typing import Any

from . import arithmetic, flow, memory, order
from .conversion import convert, copied, opened, stored
from .domains import values_of
from .emitter import Emitter
from .errors import Refusal
from .facts import SHORT, List
from .types import (
    NONE,
    Choice,
    Const,
    Record,
    Seq,
    Type,
    Union,
    Value,
    const,
    integer,
    is_tuple,
    parts_of,
    record,
)  # fmt: skip

LONGEST = 2**28
"""No more items fit in memory."""
FIRST_BYTES = 512
TABULATED = 64

CONSTANT = (
    "This changes an attribute or a global, which are constants here. Change a copy, and keep "
    "what changes in the position."
)


def is_sequence(kind: Type) -> bool:
    return kind.cls in (list, str, bytes) or is_tuple(kind.cls)


def static_items(value: Value) -> list[Value] | None:
    """Those of a constant, or of a tuple that is in registers."""
    if value.known and is_sequence(value.type):
        return list(map(const, value.constant))
    return parts_of(value) if isinstance(value.type, Record) and is_tuple(value.type.cls) else None


def make_tuple(e: Emitter, items: list[Value]) -> Value:
    made = record(tuple, items)
    if len(items) <= SHORT or made.known or made.type.codes:
        return made
    kinds = [e.facts.opened(item.type) for item in items]
    if len({kind.cls for kind in kinds if not isinstance(kind, Choice)}) > 1 or list in {
        k.cls for k in kinds
    }:
        return made
    kind = e.facts.spread(made.type)
    return (
        made if isinstance(kind.item, Union) and kind.item not in kinds else convert(e, made, kind)
    )


def as_seq(e: Emitter, value: Value) -> Value:
    """A sequence's items in memory. Those of a list are its own, until it grows."""
    kind = value.type
    if isinstance(kind, Seq):
        return value
    if kind.cls in (str, bytes):
        return convert(e, value, e.facts.text(map(Const, values_of(kind))))
    if isinstance(kind, Const | Record) and is_tuple(kind.cls):
        items: Any = e.facts.opened(kind)
        return convert(e, value, e.facts.spread(items))
    value = opened(e, value)
    kind = value.type
    order.looking(e, value)
    seq = Seq(tuple, kind.item, kind.length, kind.shuffled)
    return Value(seq, e.op(f"load ptr, ptr {value.slots[0]}"), _count(e, value))


def _count(e: Emitter, a_list: Value) -> str:
    if a_list.type.length is not None:
        return str(a_list.type.length)
    return e.op(f"load i64, ptr {_field(e, a_list, 1)}")


def _field(e: Emitter, a_list: Value, place: int) -> str:
    """A header is the address of the items, their number, and the bytes of room for them."""
    return memory.address(e, a_list.slots[0], place, 8)


def length(e: Emitter, value: Value) -> Value:
    kind = value.type
    if isinstance(kind, Const | Record):
        return const(len(kind.items if isinstance(kind, Record) else kind.value))
    if isinstance(kind, Choice):
        return memory.look_up(e, value.slots[0], list(map(len, values_of(kind))))
    if isinstance(kind, Seq) and kind.mask:
        return arithmetic.count_bits(e, int.bit_count, Value(kind.mask, *value.slots))
    if kind.length is not None:
        return const(kind.length)
    order.looking(e, value)
    count = _count(e, value) if isinstance(kind, List) else value.slots[1]
    return integer(int, 0, LONGEST, count)


def need_order(e: Emitter, value: Value) -> None:
    if isinstance(value.type, Seq | List) and value.type.shuffled:
        raise Refusal(flow.ORDER)


def checked_index(e: Emitter, index: Value, count: Value) -> Value:
    """As an `Int` from 0."""
    size = opened(e, count)
    at, most = arithmetic.within(e, index, -(2**63), 2**63 - 1), size.type.high
    [slot], low, high = at.slots, at.type.low, at.type.high
    if most == 0 or low >= most or high < -most:
        e.stop()
    if low < 0:
        back = e.op(f"add i64 {slot}, {size.slots[0]}")
        slot = e.op(f"select i1 {e.op(f'icmp slt i64 {slot}, 0')}, i64 {back}, i64 {slot}")
    if high >= size.type.low or low < -size.type.low:
        e.require(e.op(f"icmp ult i64 {slot}, {size.slots[0]}"))
    if low == high and count.known:
        return const(low % most)
    return integer(int, max(low, 0), most - 1 if low < 0 else min(high, most - 1), slot)


def item(e: Emitter, value: Value, index: Value) -> Value:
    """At an index from 0 that is known to be there."""
    if index.known and isinstance(value.type, List) and value.type.contents:
        value = Value(value.type.contents)
    if index.known and value.known:
        if index.constant >= len(value.constant):
            e.stop()
        return const(value.constant[index.constant])
    at = arithmetic.index_of(e, index)
    assert at is not None
    slot, low, high = arithmetic.in_slot(e, at, "i64"), max(at.type.low, 0), at.type.high
    few = isinstance(value.type, Record) or (value.known and len(value.constant) <= TABULATED)
    if not few:
        items = as_seq(e, value)
        return memory.load(e, items.type.item, items.slots[0], slot)
    options = (static_items(value) or [])[low : high + 1]
    if len(options) < 2:
        return options[0] if options else e.stop()
    slot = e.op(f"sub i64 {slot}, {low}") if low else slot
    if all(option.known for option in options):
        return memory.look_up(e, slot, [option.constant for option in options])
    kind = e.facts.join_all(option.type for option in options)
    found = convert(e, options[0], kind).slots
    for place, option in enumerate(options[1:], 1):
        it = e.op(f"icmp eq i64 {slot}, {place}")
        triples = zip(kind.slots, convert(e, option, kind).slots, found, strict=True)
        found = tuple(e.op(f"select i1 {it}, {s} {a}, {s} {b}") for s, a, b in triples)
    return Value(kind, *found)


def subscript(e: Emitter, value: Value, index: Value) -> Value | None:
    if not is_sequence(value.type):
        return None
    need_order(e, value)
    if (at := arithmetic.index_of(e, index)) is not None:
        return item(e, value, checked_index(e, at, length(e, value)))
    if index.type.cls is slice and index.known:
        try:
            if isinstance(value.type, Record):
                return record(tuple, parts_of(value)[index.constant])
            if isinstance(value.type, List) and value.type.contents:
                return make_list(e, const(value.type.contents.value[index.constant]))
        except (TypeError, ValueError):
            e.stop()
    return None if index.type.cls is slice else e.stop()


def view(e: Emitter, value: Value, start: Value, count: Value) -> Value:
    items = as_seq(e, value)
    kind, first, size = items.type, _word(e, start), _word(e, count)
    seq = Seq(kind.cls, kind.item, count.constant if count.known else None, kind.shuffled)
    return Value(seq, memory.address(e, items.slots[0], first, kind.item.size), size)


def _word(e: Emitter, number: Value) -> str:
    return arithmetic.in_slot(e, opened(e, number), "i64")


def concatenated(e: Emitter, cls: Any, parts: list[Value]) -> Value:
    """A tuple, str or bytes."""
    lists = [static_items(part) for part in parts]
    if cls is tuple and None not in lists:
        return make_tuple(e, [one for items in lists for one in items or ()])
    parts = [as_seq(e, part) for part in parts]
    kind = e.facts.join_all(part.type.item for part in parts)
    lengths, offsets = [part.type.length for part in parts], ["0"]
    for part in parts:
        offsets.append(e.op(f"add i64 {offsets[-1]}, {part.slots[1]}"))
    total = None if None in lengths else sum(lengths)
    start = memory.allocate(e, offsets[-1] if total is None else total, kind.size)
    for part, offset in zip(parts, offsets, strict=False):
        copied(e, part, kind, memory.address(e, start, offset, kind.size))
    return Value(
        Seq(cls, kind, total, any(part.type.shuffled for part in parts)), start, offsets[-1]
    )


def _kind_here(e: Emitter, count: int | None, contents: Const | None = None) -> List:
    new = List(e.facts, count, contents, (loop.place for loop in e.loops))
    kind: List = e.facts.at.setdefault(("list", e.here()), new)
    kind.may_have(count)
    kind.may_be(contents)
    return kind


def _header(e: Emitter, kind: List, start: str, count: int | str, room: int | str) -> Value:
    made = Value(kind, memory.allocate(e, 3, 8))
    e.births[made.slots[0]] = e.fresh()
    for place, text in enumerate((f"ptr {start}", f"i64 {count}", f"i64 {room}")):
        e.do(f"store {text}, ptr {_field(e, made, place)}")
    return made


def empty_list(e: Emitter, count: int | None = 0) -> Value:
    room = FIRST_BYTES if memory.on_stack(e) else FIRST_BYTES // 4
    return _header(e, _kind_here(e, count), memory.allocate(e, room // 8, 8), 0, room)


def make_list(e: Emitter, source: Value) -> Value:
    """A new list of a sequence's items."""
    count = length(e, source)
    if count.known and not count.constant:
        return empty_list(e)
    contents = source.type if source.known and source.type.cls is tuple else None
    kind = _kind_here(e, count.constant if count.known else None, contents)
    if count.known and count.constant <= TABULATED and (items := static_items(source)):
        for one in items:
            kind.may_hold(one.type)
        start = stored(e, items, kind.item)
    else:
        source = as_seq(e, source)
        kind.may_hold(source.type.item)
        if source.type.shuffled:
            kind.learn("shuffled", True)
        start = copied(e, source, kind.item)
    size = _word(e, count)
    return _header(e, kind, start, size, e.op(f"mul i64 {size}, {kind.item.size}"))


def filled(e: Emitter, count: Value, value: Value) -> Value:
    """`[value] * count`, for a count from 0."""
    kind = _kind_here(e, count.constant if count.known else None)
    kind.may_hold(value.type)
    value, size = convert(e, value, kind.item), _word(e, count)
    start = memory.allocate(e, count.constant if count.known else size, kind.item.size)
    memory.repeat(e, size, lambda index: memory.store(e, value, start, index))
    return _header(e, kind, start, size, e.op(f"mul i64 {size}, {kind.item.size}"))


def _changing(e: Emitter, a_list: Value) -> List:
    kind = a_list.type
    if not isinstance(kind, List) or kind.constant:
        raise Refusal(CONSTANT)
    kind.may_be(None)
    order.changing(e, a_list)
    return kind


def put(e: Emitter, a_list: Value, index: Value, value: Value) -> None:
    """At an index from 0 that is known to be there."""
    kind = _changing(e, a_list)
    kind.may_hold(value.type)
    value, at = convert(e, value, kind.item), _word(e, index)
    order.writing(e, a_list, at, value)
    memory.store(e, value, e.op(f"load ptr, ptr {a_list.slots[0]}"), at)


def truncate(e: Emitter, a_list: Value, count: Value) -> None:
    _changing(e, a_list).may_have(None)
    order.looking(e, a_list, always=e.manner == order.WRITE)  # which moves its cells
    e.do(f"store i64 {_word(e, count)}, ptr {_field(e, a_list, 1)}")


def append(e: Emitter, a_list: Value, value: Value) -> Value:
    kind = _changing(e, a_list)
    kind.may_have(None)
    kind.may_hold(value.type)
    if order.since(e, a_list):
        kind.learn("shuffled", True)
    value, count = convert(e, value, kind.item), _count(e, a_list)
    order.writing(e, a_list, count, value, fresh=True)
    size, [header] = max(kind.item.size, 8), a_list.slots
    more = e.op(f"add nuw nsw i64 {count}, 1")
    needed, room = e.op(f"mul nuw nsw i64 {more}, {size}"), _field(e, a_list, 2)
    ready, e.block = e.fork(
        e.op(f"icmp ule i64 {needed}, {e.op(f'load i64, ptr {room}')}"), likely=True
    )
    larger = memory.allocate(e, more, 2 * size)
    memory.copy(e, larger, e.op(f"load ptr, ptr {header}"), count, kind.item.size)
    e.do(f"store ptr {larger}, ptr {header}")
    e.do(f"store i64 {e.op(f'shl i64 {needed}, 1')}, ptr {room}")
    e.go(ready)
    memory.store(e, value, e.op(f"load ptr, ptr {header}"), count)
    e.do(f"store i64 {more}, ptr {_field(e, a_list, 1)}")
    return NONE


def unpacked(e: Emitter, value: Value, count: int) -> list[Value]:
    """The items of a sequence that must have so many."""
    need_order(e, value)
    size = opened(e, length(e, value))
    e.require(arithmetic.compare(e, operator.eq, size, arithmetic.whole(count)))
    if (items := static_items(value)) is not None:
        return items
    value = as_seq(e, value)
    return [memory.load(e, value.type.item, value.slots[0], index) for index in range(count)]
