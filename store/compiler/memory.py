"""Values in memory: temporaries, constants and tables."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

from .emitter import Emitter
from .errors import Cause, Refusal
from .facts import List
from .types import (
    Choice,
    Const,
    Float,
    Int,
    Never,
    Record,
    Seq,
    Type,
    Union,
    Unknown,
    Value,
    field_names,
    key_of,
    slot_size,
)  # fmt: skip

MOST_LOCAL_BYTES = 2048
MOST_LOCALS = 200
LIKELY_BYTES = 1024
"""The room on the stack for items whose number is not known."""


def on_stack(e: Emitter) -> bool:
    """Whether the code in hand runs at most once while what it makes is in use."""
    crowded = len(e.function.allocas) >= MOST_LOCALS
    return len(e.loops) <= e.once and not e.function.recursive and not crowded


def allocate(e: Emitter, count: int | str, size: int) -> str:
    """Room for items of a size. On the stack, LLVM can keep them in registers."""
    if isinstance(count, int) and count * size <= MOST_LOCAL_BYTES and on_stack(e):
        return e.local(count * size)
    size = max(size, 8)  # so that memory limits every length
    if isinstance(count, int) or not on_stack(e):
        return _from_arena(e, count, size)
    near, source = e.local(LIKELY_BYTES), e.block.name
    after, e.block = e.fork(e.op(f"icmp ule i64 {count}, {LIKELY_BYTES // size}"), likely=True)
    far, other = _from_arena(e, count, size), e.block.name
    e.go(after)
    return e.op(f"phi ptr [{near}, %{source}], [{far}, %{other}]")


def _from_arena(e: Emitter, count: int | str, size: int) -> str:
    e.function.allocates = True
    count = e.op(f"call i64 @llvm.umin.i64(i64 {count}, i64 {2**40})")
    found = e.op(f"call ptr @allocate(ptr %arena, i64 {e.op(f'mul i64 {count}, {size}')})")
    e.require(e.op(f"icmp ne ptr {found}, null"), Cause.MEMORY)
    return found


def address(e: Emitter, start: str, index: int | str, size: int) -> str:
    if index in (0, "0"):
        return start
    return e.op(f"getelementptr [{size} x i8], ptr {start}, i64 {index}")


def load(e: Emitter, kind: Type, start: str, index: int | str = 0) -> Value:
    if isinstance(kind, Never):
        e.stop()
    at, offset, slots = address(e, start, index, kind.size), 0, []
    for slot in kind.slots:
        slots.append(e.op(f"load {slot}, ptr {address(e, at, offset, 1)}, align 8"))
        offset += slot_size(slot)
    return Value(kind, *slots)


def store(e: Emitter, value: Value, start: str, index: int | str = 0) -> None:
    at, offset = address(e, start, index, value.type.size), 0
    for kind, slot in zip(value.type.slots, value.slots, strict=True):
        e.do(f"store {kind} {slot}, ptr {address(e, at, offset, 1)}, align 8")
        offset += slot_size(kind)


def copy(e: Emitter, target: str, source: str, count: int | str, size: int) -> None:
    amount = e.op(f"mul i64 {count}, {size}")
    e.do(f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 {amount}, i1 false)")


def repeat(e: Emitter, count: int | str, body: Callable[[str], None]) -> None:
    """A loop whose body touches no variable."""
    counter = e.local(8)
    e.do(f"store i64 0, ptr {counter}")
    e.go(head := e.new_block())
    index = e.op(f"load i64, ptr {counter}")
    e.block, after = e.fork(e.op(f"icmp slt i64 {index}, {count}"))
    e.do(f"store i64 {e.op(f'add i64 {index}, 1')}, ptr {counter}")
    with e.within(once=-1):
        body(index)
    e.go(head)
    e.block = after


def zeros(kind: Type) -> list[str]:
    return [{"ptr": "null", "double": "0.0"}.get(slot, "0") for slot in kind.slots]


def place_in(e: Emitter, union: Union, kind: Type) -> int:
    """That of the member which holds a type."""
    opened = e.facts.opened(kind)
    for place, member in enumerate(union.members):
        if isinstance(member, Choice):
            if isinstance(opened, Choice) and opened.places.keys() <= member.places.keys():
                return place
        elif member.cls is opened.cls and e.facts.join(member, opened) == member:
            return place
    raise Refusal("The types of the values that meet here do not settle.")


def constant(e: Emitter, value: Any, kind: Type) -> list[str]:
    """The slots of a constant, as a type that holds it."""
    if isinstance(kind, Int):
        return [str(int(value))]
    if isinstance(kind, Const | Unknown):
        return []
    if isinstance(kind, Float):
        return [f"0x{struct.pack('>d', value).hex()}"]
    if isinstance(kind, Choice):
        return [str(kind.places[key_of(value)])]
    if isinstance(kind, Union):
        place = place_in(e, kind, Const(value))
        each = [
            constant(e, value, m) if at == place else zeros(m) for at, m in enumerate(kind.parts)
        ]
        return [str(place), *(slot for slots in each for slot in slots)]
    if isinstance(kind, Record):
        opened: Any = e.facts.opened(Const(value))
        items = value if isinstance(value, tuple) else [item.value for item in opened.items]
        pairs = zip(items, kind.items, strict=True)
        return [slot for item, part in pairs for slot in constant(e, item, part)]
    assert isinstance(kind, Seq | List)
    if isinstance(kind, Seq) and kind.mask:
        return [str(sum(1 << rank(item, kind.item) for item in value))]
    if (key := (id(value), kind)) not in e.constants:
        items = sorted(value, key=repr) if isinstance(value, frozenset) else value
        e.constants[key] = value, _sequence(e, items, kind)
    return list(e.constants[key][1])


def _in_words(kind: str, slot: str) -> list[tuple[str, str]]:
    """LLVM would pad an `i192` to 32 bytes, even in a packed struct."""
    if kind[0] != "i":
        return [(kind, slot)]
    data = (int(slot) % 2 ** int(kind[1:])).to_bytes(slot_size(kind), "little")
    return [("i64", str(word)) for (word,) in struct.iter_unpack("<q", data)]


def _sequence(e: Emitter, items: Any, kind: Seq | List) -> list[str]:
    item = kind.item
    slots = [pair for one in items for pair in zip(item.slots, constant(e, one, item), strict=True)]
    slots = [word for slot in slots for word in _in_words(*slot)]
    kinds, listed = [kind for kind, _ in slots], ", ".join(map(" ".join, slots))
    if len(set(kinds)) == 1:
        start = e.data(f"[{len(kinds)} x {kinds[0]}] [{listed}]")
    else:
        start = e.data(f"<{{{', '.join(kinds)}}}> <{{{listed}}}>")
    if isinstance(kind, Seq):
        return [start, str(len(items))]
    room = -len(e.globals)  # none, and unlike that of an equal list, which `is` tells apart
    return [e.data(f"{{ptr, i64, i64}} {{ptr {start}, i64 {len(items)}, i64 {room}}}")]


def rank(value: Any, kind: Type) -> int:
    """The number of a constant among the values of a type: see `domains`."""
    if isinstance(kind, Int):
        return int(value) - kind.low
    if isinstance(kind, Choice):
        return kind.places[key_of(value)]
    number = 0
    if isinstance(kind, Record):
        items = value if isinstance(value, tuple) else _fields(value)
        for item, part in zip(items, kind.items, strict=True):
            number = number * (part.count or 0) + rank(item, part)
    return number


def _fields(value: Any) -> list[Any]:
    return [getattr(value, name) for name in field_names(type(value))]


def look_up(e: Emitter, index: str, values: Sequence[Any], kind: Type | None = None) -> Value:
    """One of some constants."""
    kind = kind or e.facts.common(values)
    columns = zip(*(constant(e, value, kind) for value in values), strict=True)
    return Value(kind, *(column(e, index, *pair) for pair in zip(kind.slots, columns, strict=True)))


def column(e: Emitter, index: str, slot: str, entries: Sequence[str]) -> str:
    """One of some LLVM constants, by arithmetic if that is possible."""
    if len(set(entries)) == 1:
        return entries[0]
    if len(entries) == 2 and slot != "i64":
        first = e.op(f"icmp eq i64 {index}, 0")
        return e.op(f"select i1 {first}, {slot} {entries[0]}, {slot} {entries[1]}")
    kept = slot
    if slot == "i64":
        numbers = list(map(int, entries))
        low, step = min(numbers), numbers[1] - numbers[0]
        bits = (max(numbers) - low).bit_length()
        if bits < 63 and all(n == numbers[0] + step * at for at, n in enumerate(numbers)):
            scaled = index if step == 1 else e.op(f"mul i64 {index}, {step}")
            return e.op(f"add i64 {scaled}, {numbers[0]}") if numbers[0] else scaled
        if bits * len(numbers) < 64:
            packed = sum(number - low << bits * at for at, number in enumerate(numbers))
            shifted = e.op(f"lshr i64 {packed}, {e.op(f'mul i64 {index}, {bits}')}")
            return e.op(f"add i64 {e.op(f'and i64 {shifted}, {2**bits - 1}')}, {low}")
        kept = "i8" if low >= -128 and max(numbers) < 128 else slot
    table = e.data(f"[{len(entries)} x {kept}] [{', '.join(f'{kept} {n}' for n in entries)}]")
    at = e.op(f"getelementptr {kept}, ptr {table}, i64 {index}")
    found = e.op(f"load {kept}, ptr {at}, align {1 if kept == 'i8' else 8}")
    return found if kept == slot else e.op(f"sext i8 {found} to i64")


def resized(e: Emitter, slot: str, source: str, target: str) -> str:
    """An int in a slot of another width."""
    if source == target:
        return slot
    if slot[0] != "%":
        half = 2 ** (int(target[1:]) - 1)
        return str((int(slot) + half) % (2 * half) - half)
    wider = int(target[1:]) > int(source[1:])
    return e.op(f"{'sext' if wider else 'trunc'} {source} {slot} to {target}")
