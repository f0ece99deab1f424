"""Frozensets as masks of bits. Each function gives None for what is left to the library."""

import operator as op
from typing import Any

from . import iteration
from .arithmetic import boolean
from .conversion import convert, opened
from .domains import bit, find, mask_in, number_of
from .emitter import Emitter
from .facts import PATIENCE, lasting
from .memory import resized
from .types import NEVER, Seq, Type, Value, const

OPERATIONS = op.or_, op.and_, op.sub, op.xor, op.eq, op.ne, op.le, op.ge, op.lt, op.gt


def _masked(e: Emitter, value: Value) -> Value | None:
    if value.known and value.type.cls is set:
        value = const(frozenset(value.constant))
    if value.type.cls is not frozenset:
        return None
    kind: Any = e.facts.opened(value.type)
    return opened(e, value) if kind.mask else None


def make(e: Emitter, items: Value) -> Value | None:
    if items.type.cls is frozenset:
        return items
    key = "mask", e.here()
    undo, rounds = e.checkpoint(), 0
    while (kind := Seq(frozenset, e.facts.at.get(key, NEVER))).mask:
        [slot], total, met = kind.slots, e.local(kind.size), [kind.item]
        e.do(f"store {slot} 0, ptr {total}, align 8")

        def add(item: Value, slot: str = slot, total: str = total, met: list[Type] = met) -> None:
            met.append(e.facts.join(met[-1], lasting(item.type)))
            if met[-1] == met[0]:
                one = bit(e, slot, "true", number_of(e, convert(e, item, met[0])))
                both = e.op(f"or {slot} {e.op(f'load {slot}, ptr {total}, align 8')}, {one}")
                e.do(f"store {slot} {both}, ptr {total}, align 8")

        iteration.iterate(e, items, add)
        if met[-1] == kind.item:
            return Value(kind, e.op(f"load {slot}, ptr {total}, align 8"))
        rounds += 1
        e.facts.at[key] = e.facts.widen(kind.item, met[-1], rounds - PATIENCE)
        undo()
    return None


def contains(e: Emitter, container: Value, item: Value) -> Value | None:
    if (masked := _masked(e, container)) is None or not (found := find(e, item, masked.type.item)):
        return None
    [slot], (inside, number) = masked.type.slots, found
    if inside == "false":
        return const(False)
    shifted = e.op(f"lshr {slot} {masked.slots[0]}, {resized(e, number, 'i64', slot)}")
    there = e.op(f"trunc {slot} {shifted} to i1")
    return boolean(e, e.op(f"select i1 {inside}, i1 {there}, i1 false"))


def binary(e: Emitter, operation: Any, left: Value, right: Value) -> Value | None:
    if left.type.cls is not frozenset or not ((a := _masked(e, left)) and (b := _masked(e, right))):
        return None
    kind: Any = e.facts.join(a.type, b.type)
    if kind.item.count is None or (operation not in (op.sub, op.and_) and not kind.mask):
        return None
    if operation in (op.sub, op.and_):
        kind = a.type
    [slot] = kind.slots
    x, y = (_as(e, given, masked, kind) for given, masked in ((left, a), (right, b)))
    if operation in (op.or_, op.and_, op.xor, op.sub):
        y = e.op(f"xor {slot} {y}, -1") if operation is op.sub else y
        name = {op.or_: "or", op.xor: "xor"}.get(operation, "and")
        return Value(kind, e.op(f"{name} {slot} {x}, {y}"))
    if operation in (op.eq, op.ne):
        return boolean(e, e.op(f"icmp {operation.__name__} {slot} {x}, {y}"))
    x, y = (x, y) if operation in (op.le, op.lt) else (y, x)
    within = e.op(f"icmp eq {slot} {e.op(f'and {slot} {x}, {y}')}, {x}")
    proper = e.op(f"icmp ne {slot} {x}, {y}") if operation in (op.lt, op.gt) else "true"
    return boolean(e, e.both(within, proper))


def _as(e: Emitter, given: Value, masked: Value, kind: Any) -> str:
    if not given.known:
        return mask_in(e, masked, kind)
    found = [find(e, const(item), kind.item) for item in given.constant]
    return str(sum(1 << int(one[1]) for one in found if one and one[0] == "true"))
