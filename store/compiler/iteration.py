"""Loops over anything. The body is emitted where each item is made, so no iterator exists."""

import enum
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import arithmetic, flow, sequences
from .conversion import opened
from .domains import numbered, take_lowest
from .emitter import Emitter
from .errors import Refusal
from .facts import List
from .objects import method_of, refuse
from .types import (
    Choice,
    Generator,
    Int,
    Seq,
    Union,
    Unknown,
    Value,
    const,
    integer,
    is_class,
    parts_of,
    record,
)

MOST_UNROLLED = 128
BUDGET, ARRAY_BUDGET = 2000, 300
"""A loop is unrolled if that takes no more instructions. NumPy's code has a loop for each step."""

Body = Callable[[Value], Any]


class Unrolled:
    """The class of a constant range that is unrolled whatever that costs."""


def iterate(e: Emitter, value: Value, body: Body) -> None:
    kind = value.type
    if flow.is_mixed(kind) or isinstance(kind, Union):
        flow.split(e, value, lambda member: iterate(e, member, body))
    elif isinstance(kind.cls, Generator):
        e.resume(value, body)
    elif kind.cls is Unrolled:
        for index in range(parts_of(value)[0].constant):
            e.along(index, body, const(index))
    elif getattr(kind.cls, "stands_for", kind.cls) is range:
        _over_range(e, value, body)
    elif kind.cls is frozenset or (value.known and kind.cls is set):
        _over_set(e, opened(e, const(frozenset(value.constant))) if value.known else value, body)
    elif method := method_of(e, value, "__iter__"):
        e.along("iter", iterate, e, e.invoke(method, [], {}), body)
    elif sequences.is_sequence(kind):
        _over_sequence(e, value, body)
    elif value.known and is_class(value.constant, enum.Enum):
        _over_sequence(e, const(tuple(value.constant)), body)
    elif isinstance(kind, Unknown):
        raise Refusal(kind.reason)
    else:
        refuse(e, iter, [value], "A loop")


def _unrolled(e: Emitter, count: Value, item: Callable[[int], Value], body: Body) -> bool:
    key = "rolled", e.here()
    if not count.known or count.constant > MOST_UNROLLED or key in e.facts.at:
        return False
    undo, before, total = e.checkpoint(), e.size, count.constant
    budget = ARRAY_BUDGET if e.scope.library and "arrays" in e.scope.function.__module__ else BUDGET
    for index in range(total):
        e.along(index, body, item(index))
        e.size += 1
        if index + 1 < total and (e.size - before) * total > budget * (index + 1):
            e.facts.at[key] = True
            undo()
            return False
    return True


def _rolled(
    e: Emitter, slot: str, first: str, test: Callable[[str], str], step: Callable[[str], Value],
    body: Body, state: str, *, shuffled: bool = False,
) -> None:  # fmt: skip
    """`test` and `step` are given what is in `state`, and `step` stores the next."""
    e.do(f"store {slot} {first}, ptr {state}, align 8")
    done = flow.Label(e)

    def turn() -> None:
        now = e.op(f"load {slot}, ptr {state}, align 8")
        flow.proceed_if(e, test(now), done, ending=True)
        body(step(now))

    flow.loop(e, turn, shuffled=shuffled)
    flow.land(e, done)


def _over_sequence(e: Emitter, value: Value, body: Body) -> None:
    value = sequences.as_seq(e, value) if isinstance(value.type, Choice) else value
    shuffled = isinstance(value.type, Seq | List) and (
        value.type.shuffled or value.type.cls is frozenset
    )
    count, state = sequences.length(e, value), e.local(8)
    if not shuffled and _unrolled(e, count, lambda at: sequences.item(e, value, const(at)), body):
        return

    def test(index: str) -> str:  # a list may change meanwhile
        return e.op(f"icmp slt i64 {index}, {opened(e, sequences.length(e, value)).slots[0]}")

    def step(index: str) -> Value:
        e.do(f"store i64 {e.op(f'add nuw nsw i64 {index}, 1')}, ptr {state}")
        return sequences.item(e, value, Value(Int(int, 0, opened(e, count).type.high), index))

    _rolled(e, "i64", "0", test, step, body, state, shuffled=shuffled)


def _over_set(e: Emitter, value: Value, body: Body) -> None:
    kind = value.type
    if not kind.mask:
        _over_sequence(e, value, body)
    elif kind.item.count:
        [slot], state = kind.slots, e.local(kind.size)
        _rolled(
            e, slot, value.slots[0], lambda left: e.op(f"icmp ne {slot} {left}, 0"),
            lambda left: numbered(e, take_lowest(e, state, slot, left), kind.item), body, state,
            shuffled=True,
        )  # fmt: skip


def _over_range(e: Emitter, value: Value, body: Body) -> None:
    given = parts_of(opened(e, value))
    if all(part.known for part in given):
        numbers = range(*(part.constant for part in given))
        if _unrolled(
            e, const(len(numbers[: MOST_UNROLLED + 1])), lambda at: const(numbers[at]), body
        ):
            return
    start, stop, step = (opened(e, part) for part in given)
    up, down = step.type.high > 0, step.type.low < 0
    low = min(start.type.low, stop.type.low + 1) if down else start.type.low
    high = max(start.type.high, stop.type.high - 1) if up else start.type.high
    if not down:
        high = stop.type.high - 1
    elif not up:
        low = stop.type.low + 1
    if low > high:
        return
    ends = [
        start.type.low,
        start.type.high,
        low + min(step.type.low, 0),
        high + max(step.type.high, 0),
    ]
    counter = Int(int, min(ends), max(ends))
    [slot], state = counter.slots, e.local(counter.size)

    def test(now: str) -> str:
        rising = arithmetic.compare(e, operator.gt, step, arithmetic.whole(0))
        before, after = (
            arithmetic.compare(e, order, Value(counter, now), stop) if possible else "false"
            for order, possible in ((operator.lt, up), (operator.gt, down))
        )
        if not (up and down):
            return before if up else after
        return e.either(e.both(rising, before), e.both(e.negated(rising), after))

    def advance(now: str) -> Value:
        after = e.op(f"add nsw {slot} {now}, {arithmetic.in_slot(e, step, slot)}")
        e.do(f"store {slot} {after}, ptr {state}, align 8")
        narrow = Int(int, low, high).slots[0]
        return integer(int, low, high, arithmetic.in_slot(e, Value(counter, now), narrow))

    _rolled(e, slot, arithmetic.in_slot(e, start, slot), test, advance, body, state)


@dataclass(eq=False)
class _SoFar:
    """The items that a path has made. Where paths with different ones meet, it is no constant."""

    items: list[Value]


class _Uncountable(Exception):
    pass


def _counted(e: Emitter, value: Value) -> list[Value] | None:
    """The items, if all paths make the same number."""
    if (key := ("uncountable", e.here())) in e.facts.at:
        return None
    undo, loops, name = e.checkpoint(), len(e.loops), (e.scope, f"items {e.fresh()}")

    def so_far() -> list[Value]:
        held = e.variables[name]
        if not held.known or len(e.loops) > loops or len(held.constant.items) > 2 * MOST_UNROLLED:
            raise _Uncountable(name)
        return list(held.constant.items)

    e.variables[name] = const(_SoFar([]))
    try:
        iterate(e, value, lambda item: e.variables.update({name: const(_SoFar([*so_far(), item]))}))
        found = so_far()
    except _Uncountable as error:
        if error.args != (name,):
            raise
        e.facts.at[key] = True
        undo()
        return None
    del e.variables[name]
    return found


def _gathered(e: Emitter, value: Value) -> Value:
    found = sequences.empty_list(e, None)
    iterate(e, value, lambda item: sequences.append(e, found, item))
    return found


def to_tuple(e: Emitter, value: Value) -> Value:
    kind = value.type
    if flow.is_mixed(kind):
        return flow.split(e, value, lambda member: to_tuple(e, member))
    if kind.cls is tuple:
        return value
    if sequences.is_sequence(kind) and not method_of(e, value, "__iter__"):
        count = sequences.length(e, value)
        if isinstance(kind, Seq | List) and (
            kind.shuffled or not count.known or count.constant > 4
        ):
            return sequences.concatenated(e, tuple, [value])
    if (items := _counted(e, value)) is not None:
        return sequences.make_tuple(e, items)
    return sequences.as_seq(e, e.along("gathered", _gathered, e, value))


def to_list(e: Emitter, value: Value) -> Value:
    if sequences.is_sequence(value.type) and not method_of(e, value, "__iter__"):
        return sequences.make_list(e, value)
    if (items := _counted(e, value)) is not None:
        return sequences.make_list(e, record(tuple, items))
    found: Value = e.along("gathered", _gathered, e, value)
    return found


def unpack(e: Emitter, value: Value, count: int) -> list[Value]:
    def items(member: Value) -> Value:
        direct = sequences.is_sequence(member.type) and not method_of(e, member, "__iter__")
        member = member if direct else to_tuple(e, member)
        if count == 1 and isinstance(member.type, Seq):  # one item has no order
            member = Value(replace(member.type, shuffled=False), *member.slots)
        return record(tuple, sequences.unpacked(e, member, count))

    return sequences.static_items(flow.split(e, value, items)) or []


def is_counted(e: Emitter, items: Value) -> bool:
    return sequences.length(e, items).known


def spread(e: Emitter, value: Value) -> list[Value]:
    """The arguments that `*value` stands for."""
    if not is_counted(e, items := to_tuple(e, value)):
        raise Refusal("The number of arguments after * varies. Pass the sequence itself.")
    return sequences.unpacked(e, items, sequences.length(e, items).constant)
