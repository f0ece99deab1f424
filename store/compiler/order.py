"""Keeping the order of a set out of lists, and so out of dicts, sets and arrays.

`flow` does so for variables. A shuffled loop may change a list from before it in one *manner* only,
such as by adding items, and may not look into it otherwise. Whether two turns write different
values to one cell is found out as the code runs.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from . import flow, memory
from .emitter import Emitter
from .errors import Cause
from .facts import List
from .types import Choice, Const, Float, Type, Value, is_class, python_class

ADD, REMOVE, WRITE = "add", "remove", "write"


def shuffles(e: Emitter) -> list[flow.Loop]:
    return [loop for loop in e.loops if loop.shuffled]


def _alias(e: Emitter, a_list: Value) -> flow.Alias:
    return flow.Alias(a_list.type, e.births.get("".join(a_list.slots)))


def since(e: Emitter, a_list: Value) -> list[flow.Loop]:
    """The shuffled loops whose turns may share a list."""
    if not isinstance(kind := a_list.type, List):
        return []
    if born := _alias(e, a_list).born:
        return [loop for loop in shuffles(e) if loop.born > born]
    return [loop for loop in shuffles(e) if loop.place not in kind.root.loops]


def kinds_in(e: Emitter, kinds: Iterable[Type]) -> Iterator[Type]:
    """These, and those of all their parts."""
    todo = list(kinds)
    for kind in todo:
        if not (isinstance(kind, Const) and kind.cls is not tuple):
            kind = e.facts.opened(kind)
        yield kind
        parts = [kind.item] if isinstance(kind, List) else getattr(kind, "options", kind.parts)
        todo += [part for part in parts if part not in todo]


def holds(e: Emitter, kind: Type, classes: Any) -> bool:
    found = (one for one in kinds_in(e, [kind]) if not isinstance(one, Choice))
    return any(is_class(python_class(one), classes) for one in found)


def is_rounded(e: Emitter, kind: Type) -> bool:
    """Whether the last digit of such a sum hangs on its order, and matters."""
    return not e.rough and bool(shuffles(e)) and holds(e, kind, float)


def changing(e: Emitter, a_list: Value) -> None:
    e.function.changed.append(a_list.type)
    for loop in since(e, a_list):
        loop.changed.add((_alias(e, a_list), e.manner))


def looking(e: Emitter, value: Value, *, always: bool = False) -> None:
    """A look that is part of a change counts only if `always`."""
    for loop in since(e, value) if always or not e.manner else ():
        loop.seen.add(_alias(e, value))


def reading(e: Emitter, values: Iterable[Value], loops: list[flow.Loop] | None = None) -> None:
    """Note a look into all the lists of some values, in all shuffled loops or in some."""
    if not e.manner and (loops := shuffles(e) if loops is None else loops):
        for kind in kinds_in(e, (value.type for value in values)):
            for loop in since(e, Value(kind)):
                if loop in loops:
                    loop.seen.add(flow.Alias(kind))


def writing(e: Emitter, a_list: Value, index: str, new: Value, *, fresh: bool = False) -> None:
    """Stop if an earlier turn has put another value into a cell, unless that is `fresh`."""
    [header] = a_list.slots
    for loop in since(e, a_list) if e.manner == WRITE and not e.scope.any_order else ():
        if loop.function is not e.function:
            loop.seen.add(_alias(e, a_list))
        elif log := flow.log_of(loop):
            if not fresh:
                old = memory.load(e, new.type, e.op(f"load ptr, ptr {header}"), index)
                earlier = e.op(f"load ptr, ptr {memory.address(e, log, 1, 8)}")
                written = e.op(f"call i1 @is_logged(ptr {earlier}, ptr {header}, i64 {index})")
                e.require(e.either(_same(e, old, new), e.negated(written)), Cause.ORDER)
            with e.within(once=-1):
                entry = memory.allocate(e, 3, 8)
            last = e.op(f"load ptr, ptr {log}")
            for place, text in enumerate((f"ptr {last}", f"ptr {header}", f"i64 {index}")):
                e.do(f"store {text}, ptr {memory.address(e, entry, place, 8)}")
            e.do(f"store ptr {entry}, ptr {log}")


def _same(e: Emitter, a: Value, b: Value) -> str:
    found = "true"
    for slot, x, y in zip(a.type.slots, a.slots, b.slots, strict=True):
        test = "fcmp oeq" if slot in Float.slots else "icmp eq"
        found = e.both(found, e.op(f"{test} {slot} {x}, {y}"))
    return found
