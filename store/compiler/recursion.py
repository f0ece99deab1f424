"""A function that calls itself, which becomes a function of LLVM's.

It is passed its arguments and the variables that it can see, and gives back its result and those
variables that it changes. It is emitted again until the types of all these settle.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from . import flow, memory, order
from .conversion import convert
from .emitter import Dead, Emitter, Function, Variable
from .errors import Cause, Refusal
from .facts import lasting
from .runtime import MOST_DEPTH
from .types import NEVER, Code, Record, Type, Value, parts_of, record

_RESULT = "return"
_UNSETTLED = "The types that this function passes to itself do not settle."


@dataclass
class _Outline:
    code: Code
    name: str
    seen: list[Variable]
    types: dict[Hashable, Type]
    """For each argument, seen variable and the result."""
    changed: list[Variable]
    born: int
    rounds: int = 0
    shuffled: bool = False
    """Whether it calls itself in a loop over a set, which then cannot see what the call changes."""
    settled: bool = True

    def takes(self, e: Emitter, name: Hashable, value: Value) -> Value:
        old = self.types.get(name, NEVER)
        if (new := e.facts.join(old, value.type)) != old:
            if new.codes and old is not NEVER:
                new = lasting(new)
            self.types[name], self.settled = e.facts.widen(old, new, self.rounds), False
        return convert(e, value, self.types[name])

    @property
    def gives(self) -> Record:
        return Record(list, tuple(self.types.get(name, NEVER) for name in (_RESULT, *self.changed)))


def is_running(e: Emitter, code: Code) -> bool:
    scope = e.scope
    while scope is not None and scope.node is not code.node:
        scope = scope.caller
    return scope is not None


def recurs(e: Emitter, code: Code) -> bool:
    if ("recursive", code.node) in e.facts.at:
        return True
    if is_running(e, code):
        e.facts.at["recursive", code.node] = e.facts.spoiled = True
        e.stop()
    return False


def call(e: Emitter, code: Code, given: dict[str, Value], inline: Callable[..., Value]) -> Value:
    if (outline := e.outlined.get(code.node)) is not None:
        if (outline.code.scope, outline.code.function) != (code.scope, code.function):
            raise Refusal(_UNSETTLED)
        return _call(e, outline, given)
    outline = _Outline(code, f"recursive{e.fresh()}", _seen(e, code, given), {}, [], e.fresh())
    undo = e.checkpoint()
    for outline.rounds in range(flow.MOST_ROUNDS):
        _arguments(e, outline, given)
        outline.settled = True
        _define(e, outline, list(given), inline)
        if outline.settled:
            return _call(e, outline, given)
        e.facts.rounds += 1
        undo()
    raise Refusal(_UNSETTLED)


def _seen(e: Emitter, code: Code, given: dict[str, Value]) -> list[Variable]:
    seen = {name: None for outline in e.outlined.values() for name in outline.seen}
    codes, scopes = (
        [code, *(inner for value in given.values() for inner in value.type.codes)],
        set(),
    )
    for inner in codes:
        scope = inner.scope
        while scope is not None and scope not in scopes:
            scopes.add(scope)
            own = {name: value for name, value in e.variables.items() if name[0] is scope}
            seen |= dict.fromkeys(own)
            codes += [more for value in own.values() for more in value.type.codes]
            scope = scope.parent
    return list(seen)


def _arguments(e: Emitter, outline: _Outline, given: dict[str, Value]) -> list[Value]:
    values: dict[Any, Value] = {**given, **{name: e.variables[name] for name in outline.seen}}
    return [outline.takes(e, name, value) for name, value in values.items()]


def _listed(values: list[Value]) -> str:
    return "".join(f", {k} {s}" for v in values for k, s in zip(v.type.slots, v.slots, strict=True))


def _call(e: Emitter, outline: _Outline, given: dict[str, Value]) -> Value:
    outline.shuffled |= any(loop.born > outline.born for loop in order.shuffles(e))
    arguments, out = _listed(_arguments(e, outline, given)), e.local(outline.gives.size)
    depth = e.op("add i64 %depth, 1") if e.function.recursive else "0"
    e.require(e.op(f"icmp slt i64 {depth}, {MOST_DEPTH}"), Cause.DEPTH)
    e.function.allocates = True
    status = e.op(f"call i64 @{outline.name}(ptr %arena, i64 {depth}, ptr {out}{arguments})")
    e.do(f"store i64 {status}, ptr %status")
    rest = e.new_block()
    e.do(f"br i1 {e.op(f'icmp eq i64 {status}, 0')}, label %{rest.name}, label %leave, !prof !0")
    e.block = rest
    if _RESULT not in outline.types:
        e.stop()
    result, *changed = parts_of(memory.load(e, outline.gives, out))
    e.variables.update(zip(outline.changed, changed, strict=True))
    return result


def _define(e: Emitter, outline: _Outline, names: list[str], inline: Callable[..., Value]) -> None:
    kinds = {name: outline.types[name] for name in (*names, *outline.seen)}
    values = {n: Value(kind, *(f"%v{e.fresh()}" for _ in kind.slots)) for n, kind in kinds.items()}
    with e.within(
        function=(function := Function(recursive=True)), block=e.block,
        variables={name: values[name] for name in outline.seen},
        outlined=e.outlined | {outline.code.node: outline},
    ):  # fmt: skip
        e.block = e.new_block()
        born = e.fresh()
        try:
            result = inline(outline.code, {name: values[name] for name in names})
        except Dead:
            pass
        else:
            for name, value in e.variables.items():
                if name[0].number < born and name not in outline.changed:
                    if name not in values:
                        raise Refusal(f"Give {name[1]} a value before this call.")
                    if (value.type, value.slots) != (values[name].type, values[name].slots):
                        outline.changed.append(name)
                        outline.settled = False
            result = Value(lasting(result.type)) if result.type.codes else result
            found = [outline.takes(e, _RESULT, result)]
            found += [outline.takes(e, name, e.variables[name]) for name in outline.changed]
            memory.store(e, record(list, found), "%out")
            e.give("0")
        parameters = _listed(list(values.values()))
        e.define(f"internal i64 @{outline.name}(ptr %arena, i64 %depth, ptr %out{parameters})")
    e.function.changed += function.changed
    if outline.shuffled and outline.settled:
        lists = (kind for kind in order.kinds_in(e, kinds.values()) if kind in function.changed)
        if outline.changed or any(lists):
            raise Refusal(flow.ORDER)
