"""Branches, loops and variables. A variable has a type of its own at each place in the code.

A set's order is an accident, which compiled code does not copy. So in a *shuffled* loop, a
variable that lasts from turn to turn may only be folded into, as by `+=`; and all ways out of the
loop must give the same constant. Anything else becomes `Unknown`, and to use it is refused. `order`
has the rules for lists.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from .conversion import convert
from .emitter import Block, Dead, Emitter, Function, Scope, Variable, Variables
from .errors import Refusal
from .facts import lasting
from .memory import address, column
from .types import NONE, UNBOUND, Choice, Type, Union, Unknown, Value, const, parts_of

ORDER = "This depends on the order of a set, which is an accident. Loop over sorted(the set)."
_ORDERED = Value(Unknown(ORDER))
REFUSED = Value(Unknown())
"""What a refused statement assigns. As a fact, it would hide that refusal from the next pass."""
_ASSIGNED, _LOGGED = "assigned", "logged"
MOST_ROUNDS = 30

Emit = Callable[[], Value | None]


class Label:
    """A place that paths jump to. They stay open until all are known."""

    def __init__(self, e: Emitter) -> None:
        self.edges: list[tuple[Block, Variables, Value]] = []
        self.born, self.depth = e.fresh(), len(e.loops)
        self.any_order = e.scope is not None and e.scope.any_order


class Alias(NamedTuple):
    """A list's type, and when it was made if that is known."""

    kind: Type
    born: int | None = None

    def may_be(self, other: "Alias") -> bool:
        return self.kind == other.kind and len({self.born, other.born} - {None}) < 2


@dataclass(eq=False)
class Loop:
    born: int
    place: int
    shuffled: bool
    uses: dict[Hashable, Hashable]
    """How a shuffled loop changes each variable."""
    function: Function
    log: str
    """The address of its last write to a cell, and then of the last before this turn."""
    head: Variables = field(default_factory=dict)
    settled: bool = True
    exits: set[Hashable] = field(default_factory=set)
    changed: set[tuple[Alias, Hashable]] = field(default_factory=set)
    """The lists from before it that it changes, each with a manner, and those it looks into."""
    seen: set[Alias] = field(default_factory=set)

    @property
    def shows_order(self) -> bool:
        uses = [*self.changed, *((alias, _ORDERED) for alias in self.seen)]
        mixed = any(a.may_be(b) and x != y for a, x in self.changed for b, y in uses)
        return mixed or len(self.exits) + bool(self.changed) > 1


def log_of(loop: Loop) -> str:
    """If it has none yet, it is emitted again with one."""
    loop.uses[_LOGGED], loop.settled = True, loop.settled and bool(loop.log)
    return loop.log


def _name(variable: Variable) -> Hashable:
    return variable[0].path, variable[1]


def _shuffles(e: Emitter, scope: Scope) -> list[Loop]:
    return [loop for loop in e.loops if loop.shuffled and scope.number < loop.born]


def assign(e: Emitter, variable: Variable, value: Value, fold: Hashable = None) -> None:
    """`fold` names an operation, whose order does not matter, that made it from the old value."""
    e.variables[variable] = value
    if e.loops and not variable[0].any_order:
        for loop in _shuffles(e, variable[0]):
            _use(loop, variable, fold or (value.type if value.known else _ASSIGNED))


def _use(loop: Loop, variable: Variable, use: Hashable) -> None:
    old = loop.uses.get(_name(variable))
    if old not in (use, _ASSIGNED):
        loop.uses[_name(variable)] = use if old is None else _ASSIGNED
        loop.settled = False


def read(e: Emitter, variable: Variable, *, folding: bool = False) -> Value:
    if e.loops and not folding:
        for loop in _shuffles(e, variable[0]):
            if _name(variable) in loop.uses:
                _use(loop, variable, _ASSIGNED)
    value = e.variables.get(variable)
    if value is None:  # most variables that only some paths set are never read, and are dropped
        e.facts.spoiled |= not _is_kept(e, variable)
        e.facts.at["kept", variable[0].node, variable[1]] = True
        e.stop()
    kind = value.type
    if isinstance(kind, Unknown):
        raise Refusal(kind.reason)
    if kind is UNBOUND or (isinstance(kind, Union) and UNBOUND in kind.members):
        return split(e, value, lambda member: e.stop() if member.type == UNBOUND else member)
    return value


def _is_kept(e: Emitter, variable: Variable) -> bool:
    return ("kept", variable[0].node, variable[1]) in e.facts.at


def leave(e: Emitter, label: Label, value: Value | None = None, *, ending: bool = False) -> None:
    """End this path at a label. It is `ending` if the innermost loop has run out."""
    value, variables = value or NONE, dict(e.variables)
    for loop in e.loops[label.depth : len(e.loops) - ending]:
        if loop.shuffled and not label.any_order:
            if not value.known:
                raise Refusal(ORDER)
            flags = []
            for variable, held in variables.items():
                if variable[0].number < label.born and (use := loop.uses.get(_name(variable))):
                    flags += [variable] if use == held.type else []
                    variables[variable] = held if use == held.type else _ORDERED
            loop.exits.add((label, value.type, *flags))
    label.edges.append((e.block, variables, value))


def run(e: Emitter, label: Label, emit: Emit) -> None:
    """Emit a path that goes on to a label, unless it ends."""
    try:
        value = emit()
    except Dead:
        return
    leave(e, label, value)


def _alive(label: Label, variables: Variables, value: Value) -> Variables:
    """Without those of calls that have returned, unless a closure still sees them."""
    kept = {name: held for name, held in variables.items() if name[0].number < label.born}
    if len(kept) < len(variables):
        todo, seen = [value, *kept.values()], set()
        for held in todo:
            for code in held.type.codes:
                scope = code.scope
                while scope and scope.number > label.born and scope not in seen:
                    seen.add(scope)
                    kept |= (more := {n: v for n, v in variables.items() if n[0] is scope})
                    todo += more.values()
                    scope = scope.parent
    return kept


def land(e: Emitter, label: Label) -> Value:
    """Go on from a label, with the value that its paths bring."""
    edges = [(b, _alive(label, names, v), v) for b, names, v in label.edges if not b.dropped]
    if not edges:
        raise Dead
    if len(edges) == 1:
        e.block, e.variables, value = edges[0]
        return value
    merged: dict[Any, Value] = {}
    columns: dict[Any, list[Value]] = {None: [value for *_, value in edges]}
    for name in {name: None for _, variables, _ in edges for name in variables}:
        held = [variables.get(name) for _, variables, _ in edges]
        if held.count(held[0]) == len(held):
            merged[name] = held[0] or NONE
        elif None not in held or _is_kept(e, name):
            columns[name] = [value or Value(UNBOUND) for value in held]
    kinds = {name: e.facts.join_all(v.type for v in held) for name, held in columns.items()}
    after, sources = e.new_block(), []
    for at, (e.block, *_) in enumerate(edges):
        for name, values in columns.items():
            values[at] = convert(e, values[at], kinds[name])
        sources.append(e.block.name)
        e.go(after)
    for name, values in columns.items():
        slots = zip(kinds[name].slots, *(value.slots for value in values), strict=True)
        merged[name] = Value(kinds[name], *(_phi(e, s[0], s[1:], sources) for s in slots))
    value, e.variables = merged.pop(None), merged
    return value


def _phi(e: Emitter, kind: str, slots: Sequence[str], sources: list[str]) -> str:
    if len(set(slots)) == 1:
        return slots[0]
    return e.op(f"phi {kind} {_incoming(slots, sources)}")


def _incoming(slots: Sequence[str], sources: list[str]) -> str:
    return ", ".join(f"[{slot}, %{source}]" for slot, source in zip(slots, sources, strict=True))


def decide(e: Emitter, condition: str, yes: Label, no: Label) -> None:
    if condition in ("true", "false"):
        leave(e, yes if condition == "true" else no)
        return
    for block, label in zip(e.fork(condition), (yes, no), strict=True):
        e.block = block
        leave(e, label)


def proceed_if(
    e: Emitter, condition: str, otherwise: Label, value: Value = NONE, *, ending: bool = False
) -> None:
    if condition == "false":
        leave(e, otherwise, value, ending=ending)
        raise Dead
    if condition != "true":
        rest, e.block = e.fork(condition)
        leave(e, otherwise, value, ending=ending)
        e.block = rest


def branch(e: Emitter, condition: str, then: Emit, otherwise: Emit) -> Value:
    if condition in ("true", "false"):
        return (then() if condition == "true" else otherwise()) or NONE
    return _cases(e, e.fork(condition), [then, otherwise])


def switch(e: Emitter, index: str, cases: Sequence[Emit]) -> Value:
    return _cases(e, e.switch(index, len(cases)), cases)


def _cases(e: Emitter, blocks: Sequence[Block], cases: Sequence[Emit]) -> Value:
    after, variables = Label(e), e.variables
    for e.block, emit in zip(blocks, cases, strict=True):
        e.variables = dict(variables)
        run(e, after, emit)
    return land(e, after)


def is_mixed(kind: Type) -> bool:
    return isinstance(kind, Union) or (isinstance(kind, Choice) and kind.cls is object)


def split(e: Emitter, value: Value, emit: Callable[[Value], Value | None]) -> Value:
    """Emit code once for each member of a union, or for each class of a choice."""
    kind = value.type
    if isinstance(kind, Union):
        members, index = parts_of(value), value.slots[0]
    elif (
        isinstance(kind, Choice)
        and len(classes := list(dict.fromkeys(o.cls for o in kind.options))) > 1
    ):
        groups = [tuple(o for o in kind.options if o.cls is cls) for cls in classes]
        places = [classes.index(option.cls) for option in kind.options]
        index = column(e, value.slots[0], "i64", list(map(str, places)))
        inner = [str(groups[at].index(o)) for at, o in zip(places, kind.options, strict=True)]
        within = column(e, value.slots[0], "i64", inner)
        members = [Value(Choice(group), within) for group in groups]
    else:
        return emit(value) or NONE
    members = [_single(member) for member in members]
    steps: list[Any] = [
        (type(member.type), member.type.cls if not member.type.codes else at)
        for at, member in enumerate(members)
    ]
    return switch(
        e, index, [partial(e.along, s, emit, m) for s, m in zip(steps, members, strict=True)]
    )


def _single(value: Value) -> Value:
    kind = value.type
    return Value(kind.options[0]) if isinstance(kind, Choice) and kind.count == 1 else value


def each_option(e: Emitter, choice: Value, emit: Callable[[Value], Value | None]) -> Value:
    options = enumerate(choice.type.options)
    cases = [partial(e.along, at, emit, const(option.value)) for at, option in options]
    return switch(e, choice.slots[0], cases)


def loop(e: Emitter, turn: Callable[[], None], *, shuffled: bool = False) -> None:
    """Repeat a turn, which leaves by labels. It is emitted until the types at its head settle."""
    carried, uses = e.facts.at.setdefault(("loop", place := e.here()), ({}, {}))
    undo, outer, rounds = e.checkpoint(), e.loops, 0
    unset: dict[Variable, Value] = {}
    while True:
        if log := e.local(16) if _LOGGED in uses else "":
            e.do(f"store ptr null, ptr {log}")
        state = Loop(e.fresh(), place, shuffled, uses, e.function, log)
        e.variables |= unset
        entering, head = _enter(e, state, carried), e.new_block()
        source, variables = e.block.name, dict(e.variables)
        e.go(head)
        e.go(e.new_block())
        state.head = variables
        if log:
            e.do(f"store ptr {e.op(f'load ptr, ptr {log}')}, ptr {address(e, log, 1, 8)}")
        with e.within(loops=(*outer, state)):
            try:
                turn()
            except Dead:
                ends = None
            else:
                ends = e.variables
                rounds += 1
                for name in ends.keys() - variables.keys():
                    if name[0].number < state.born and _is_kept(e, name):
                        unset[name], state.settled = Value(UNBOUND), False
                _learn(e, state, carried, variables, ends, rounds)
            if state.settled:
                _close(e, head, source, entering, variables, ends)
                break
        if rounds > MOST_ROUNDS:
            raise Refusal("The types of this loop's variables do not settle.")
        e.facts.rounds += 1
        undo()
    if state.shows_order:
        raise Refusal(ORDER)


def _enter(e: Emitter, state: Loop, carried: dict[Hashable, Type]) -> Variables:
    """Give new slots to the variables that change, and return their values from before."""
    entering = {}
    for variable, value in list(e.variables.items()):
        name = _name(variable)
        if state.shuffled and state.uses.get(name) == _ASSIGNED:
            e.variables[variable] = _ORDERED
        elif name in carried and value.type != REFUSED.type:
            kind = carried[name] = e.facts.join(carried[name], lasting(value.type))
            entering[variable] = convert(e, value, kind)
            e.variables[variable] = Value(kind, *(f"%v{e.fresh()}" for _ in kind.slots))
    return entering


def _learn(
    e: Emitter, state: Loop, carried: dict[Hashable, Type], head: Variables, ends: Variables,
    rounds: int,
) -> None:  # fmt: skip
    for variable, before in head.items():
        after, name = ends.get(variable) or Value(UNBOUND), _name(variable)
        if REFUSED.type in (before.type, after.type):
            ends[variable] = after = before
        if before is _ORDERED or (after.slots == before.slots and after.type == before.type):
            continue
        kind = e.facts.join(lasting(before.type), lasting(after.type))
        if name not in carried or kind != before.type:
            wider = e.facts.widen(before.type, kind, rounds)
            carried[name], state.settled = e.facts.join(carried.get(name, wider), wider), False


def _close(
    e: Emitter, head: Block, source: str, entering: Variables, variables: Variables,
    ends: Variables | None,
) -> None:  # fmt: skip
    paths, sources = [entering], [source]
    if ends is not None:
        unbound = Value(UNBOUND)
        paths.append({n: convert(e, ends.get(n, unbound), variables[n].type) for n in entering})
        sources.append(e.block.name)
        e.go(head)
    for name in entering:
        value = variables[name]
        for at, (kind, slot) in enumerate(zip(value.type.slots, value.slots, strict=True)):
            incoming = _incoming([path[name].slots[at] for path in paths], sources)
            head.lines.insert(0, f"{slot} = phi {kind} {incoming}")


def survives(emit: Callable[[], Any]) -> bool:
    with suppress(Dead):
        emit()
        return True
    return False
