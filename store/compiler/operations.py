"""Operators and built-in functions. Each is a table, a rule here, or a call of the library."""

import enum
import functools
import itertools
import math
import operator as op
from collections.abc import Callable, Hashable, Iterator
from types import FunctionType, GeneratorType
from typing import Any

import numpy as np

from . import arithmetic, flow, iteration, masks, sequences
from .arithmetic import boolean
from .conversion import convert, opened
from .emitter import Emitter
from .errors import Refusal
from .facts import List
from .objects import attribute, method_of, refuse
from .registry import LIBRARY, STATIC
from .tables import tabulate
from .types import (
    NONE,
    Choice,
    Code,
    Const,
    Float,
    Generator,
    Int,
    Record,
    Seq,
    Union,
    Unknown,
    Value,
    const,
    describe,
    is_class,
    is_data,
    is_tuple,
    parts_of,
    python_class,
    record,
)  # fmt: skip

_MIRRORED = {op.eq: op.eq, op.ne: op.ne, op.lt: op.gt, op.gt: op.lt, op.le: op.ge, op.ge: op.le}
_UNARY = op.neg, op.pos, op.invert, abs
_PURE = {
    *arithmetic.BINARY, *_MIRRORED, *_UNARY, op.getitem, op.contains, op.index, op.matmul, op.not_,
    all, any, ascii, bin, bool, bytes, callable, chr, divmod, float, format, frozenset, getattr,
    hasattr, hex, int, issubclass, len, max, min, oct, ord, pow, range, repr, round, slice, str,
    sum, tuple, op.itemgetter, op.attrgetter, dict.get,
    str.maketrans, np.dtype, np.iinfo,
    *(function for function in vars(math).values() if callable(function)),
}  # fmt: skip
_LAZY = {itertools.product, itertools.permutations, itertools.combinations}
_SELECTORS = op.getitem, getattr, dict.get, min, max
_MUTABLE = list, set, dict, bytearray, np.ndarray, Iterator
_ADVICE = {
    "print": "Remove it, or debug without the decorator.",
    "hash": "Compare the values themselves.",
}

Rule = Callable[..., Value | None]


def is_pure(function: Any) -> bool:
    owner = getattr(function, "__objclass__", None)
    return (
        function in _PURE
        or owner in (str, bytes, int, float, tuple, frozenset)
        or is_class(function, enum.Enum | np.number | np.bool_)
        or function in STATIC
    )


def is_known(function: Any) -> bool:
    return function in LIBRARY or function in _RULES or is_pure(function)


def apply(e: Emitter, function: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
    operands = [*arguments, *named.values()]
    for value in operands:
        if isinstance(value.type, Unknown):
            raise Refusal(value.type.reason)
    if all(value.known for value in operands) and (found := _folded(e, function, arguments, named)):
        return found
    if function not in _WHOLE and (found := _split(e, function, arguments, named, Union)):
        return found
    for attempt in (_by_method, _by_rule):
        if not named and (found := attempt(e, function, arguments)):
            return found
    by_table = any(isinstance(value.type, Choice) for value in operands) or (
        bool(operands) and operands[0].known and operands[0].type.cls in (str, dict)
    )
    if by_table and (found := _folded(e, function, arguments, named)):
        return found
    if function not in _WHOLE and (found := _split(e, function, arguments, named, Choice)):
        return found
    if function in LIBRARY:
        undo = e.checkpoint()
        found = e.invoke(const(LIBRARY[function]), arguments, named)
        if found.type != Const(NotImplemented):
            return found
        undo()
    if is_pure(function) and (found := tabulate(e, function, arguments, named)):
        return found
    if is_class(function, enum.Enum) and len(operands) == 1:
        found = e.call(LIBRARY[enum.Enum], const(function), *operands)
        if found.type != Const(NotImplemented):
            return found
    name = getattr(function, "__qualname__", None) or repr(function)
    name = f"np.{name}" if getattr(function, "__module__", "") == "numpy" else name
    if function in (
        *arithmetic.BINARY,
        *_MIRRORED,
        *_UNARY,
        op.getitem,
        op.contains,
        len,
        int,
        float,
    ):
        if function is not op.mod or arguments[0].type.cls is not str:
            refuse(e, function, arguments, f"The operation {name.strip('_')}")
    elif any(value.type == NONE.type for value in arguments) and is_pure(function):
        refuse(e, function, arguments, f"{name}()")
    kinds = " and ".join(describe(value.type) for value in operands)
    detail = f" for {kinds}" if kinds and is_known(function) else ""
    raise Refusal(f"{name}() does not compile{detail}. {_ADVICE.get(name, '')}".strip())


def _folded(
    e: Emitter, function: Any, arguments: list[Value], named: dict[str, Value]
) -> Value | None:
    """A new list or array is no constant, since it may be changed. A part of a constant is."""
    if function in _LAZY and all(value.known for value in (*arguments, *named.values())):
        listed = functools.partial(_listed, function)
        found = tabulate(e, listed, arguments, named, lambda items: len(items) <= 2**16)
        return found and e.call(iter, found)
    if not is_pure(function):
        return None
    selects = function in _SELECTORS and not any(
        value.type.cls in (slice, list, np.ndarray) for value in arguments[1:]
    )
    return tabulate(e, function, arguments, named, lambda r: selects or not isinstance(r, _MUTABLE))


def _listed(function: Any, *arguments: Any, **named: Any) -> tuple[Any, ...]:
    return tuple(itertools.islice(function(*arguments, **named), 2**16 + 1))


def _split(
    e: Emitter, function: Any, arguments: list[Value], named: dict[str, Value], family: type
) -> Value | None:
    kept = _KEPT.get(function, len(arguments))
    for at, value in enumerate(arguments[:kept]):
        if flow.is_mixed(value.type) and type(value.type) is family:

            def emit(member: Value, at: int = at) -> Value:
                return apply(e, function, [*arguments[:at], member, *arguments[at + 1 :]], named)

            return flow.split(e, value, emit)
    return None


def _by_method(e: Emitter, function: Any, arguments: list[Value]) -> Value | None:
    """An operator that a class defines in Python."""
    if function not in _DUNDERS or not arguments:
        return None
    name = function.__name__.strip("_")
    tries = [(name, arguments)]
    if function in _MIRRORED:
        tries.append((_MIRRORED[function].__name__, arguments[::-1]))
    elif function in (*arithmetic.BINARY, op.matmul):
        tries.append((f"r{name}", arguments[::-1]))
    for dunder, (owner, *others) in tries:
        looks_up = owner.known and owner.type.cls is dict and function in (op.getitem, op.contains)
        if looks_up and (found := _folded(e, function, arguments, {})):
            return found
        if owner.known and function is op.contains and (found := masks.contains(e, *arguments)):
            return found
        if method := method_of(e, owner, f"__{dunder}__"):
            found = e.along(dunder, e.invoke, method, others, {})
            if found.type != Const(NotImplemented):
                return found
    if function is op.ne and any(method_of(e, value, "__eq__") for value in arguments):
        return boolean(e, e.negated(truth(e, apply(e, op.eq, arguments, {}))))
    return None


def _by_rule(e: Emitter, function: Any, arguments: list[Value]) -> Value | None:
    rule, count = _RULES.get(function, (None, -1))
    return rule(e, *arguments) if rule and count == len(arguments) else None


def truth(e: Emitter, value: Value) -> str:
    kind = value.type
    if isinstance(kind, Int | Float):
        return arithmetic.nonzero(e, value)
    if isinstance(kind, Unknown):
        raise Refusal(kind.reason)
    if isinstance(kind, Const):
        try:
            return "true" if kind.value else "false"
        except Exception:
            e.stop()
    if isinstance(kind, Choice):
        return truth(e, tabulate(e, bool, [value], {}) or NONE)
    if isinstance(kind, Union):
        return truth(e, flow.split(e, value, lambda member: boolean(e, truth(e, member))))
    if isinstance(kind, Seq) and kind.mask:
        return e.op(f"icmp ne {kind.slots[0]} {value.slots[0]}, 0")
    if method := method_of(e, value, "__bool__") or method_of(e, value, "__len__"):
        return truth(e, e.invoke(method, [], {}))
    if isinstance(kind, Seq | List) or is_tuple(kind.cls):
        return truth(e, sequences.length(e, value))
    return "true"


def _binary(function: Any, e: Emitter, a: Value, b: Value) -> Value | None:
    if found := arithmetic.binary(e, function, a, b):
        return found
    if function in masks.OPERATIONS and (found := masks.binary(e, function, a, b)):
        return found
    if function in _MIRRORED:
        return _compare_choices(e, function, a, b) or _compare_records(e, function, a, b)
    if function is op.add and is_tuple(a.type.cls) and is_tuple(b.type.cls):
        return sequences.concatenated(e, tuple, [a, b])
    return None


def _compare_choices(e: Emitter, function: Any, a: Value, b: Value) -> Value | None:
    a, b = (b, a) if a.known else (a, b)
    if function not in (op.eq, op.ne) or not isinstance(a.type, Choice):
        return None
    kind = e.facts.join(a.type, b.type) if isinstance(b.type, Choice) else a.type
    if not (isinstance(kind, Choice) and kind.distinct):
        return None
    if isinstance(b.type, Choice):
        x, y = (convert(e, one, kind).slots[0] for one in (a, b))
    elif b.known and b.type.key in kind.places:
        x, y = a.slots[0], str(kind.places[b.type.key])
    else:
        return None
    return boolean(e, e.op(f"icmp {function.__name__} i64 {x}, {y}"))


def _compare_records(e: Emitter, function: Any, a: Value, b: Value) -> Value | None:
    """Without a branch, if their items are ints, choices or such records."""
    first, second = (
        e.facts.opened(one.type) if is_data(one.type.cls) else one.type for one in (a, b)
    )
    if not (isinstance(first, Record) and isinstance(second, Record)):
        return None
    tuples = is_tuple(first.cls) and is_tuple(second.cls)
    ordering = function not in (op.eq, op.ne)
    if not (tuples or (first.cls is second.cls and not ordering)) or len(first.items) != len(
        second.items
    ):
        return None
    if not all(_is_flat(e, kind, ordering) for kind in (first, second)) or (
        ordering and _shape(e, first) != _shape(e, second)
    ):
        return None
    pairs = list(zip(parts_of(opened(e, a)), parts_of(opened(e, b)), strict=True))
    strict = {op.le: op.lt, op.ge: op.gt}.get(function, function)
    found = "true" if function in (op.eq, op.ne, op.le, op.ge) else "false"
    for pair in reversed(pairs):
        found = e.both(truth(e, apply(e, op.eq, list(pair), {})), found)
        if ordering:
            found = e.either(truth(e, apply(e, strict, list(pair), {})), found)
    return boolean(e, e.negated(found) if function is op.ne else found)


def _is_flat(e: Emitter, kind: Any, ordering: bool) -> bool:
    kind = e.facts.opened(kind)
    if isinstance(kind, Record):
        plain = kind.cls is tuple if ordering else is_data(kind.cls)
        return plain and all(_is_flat(e, item, ordering) for item in kind.items)
    return isinstance(kind, Int | Float) or (isinstance(kind, Choice) and not ordering)


def _shape(e: Emitter, kind: Any) -> Hashable:
    kind = e.facts.opened(kind)
    return tuple(_shape(e, item) for item in kind.items) if isinstance(kind, Record) else None


def _is(e: Emitter, a: Value, b: Value) -> Value:
    a, b = (b, a) if a.known else (a, b)
    kinds = [e.facts.opened(one.type) if one.type.cls is list else one.type for one in (a, b)]
    if all(isinstance(kind, List) for kind in kinds):
        x, y = (convert(e, one, e.facts.join(*kinds)).slots[0] for one in (a, b))
        return boolean(e, e.op(f"icmp eq ptr {x}, {y}"))
    classes = [{python_class(o) for o in getattr(k, "options", [k])} for k in kinds]
    shared = classes[0] & classes[1]
    if not shared:
        return const(False)
    if shared == {bool}:
        return apply(e, op.eq, [a, b], {})
    alone = all(cls is type(None) or is_class(cls, enum.Enum | type) for cls in shared)
    values = int, float, str, bytes, tuple, frozenset, np.ndarray
    lasting = alone or not any(is_class(cls, values) for cls in shared)
    if lasting and isinstance(a.type, Const | Choice) and isinstance(b.type, Const | Choice):
        found = tabulate(e, op.is_, [a, b], {})
        return found or apply(e, op.eq, [a, b], {})
    raise Refusal(f"`is` does not compile for {describe(a.type)}. Write ==.")


def _isinstance(e: Emitter, value: Value, classes: Value) -> Value | None:
    if not classes.known:
        return None
    if isinstance(value.type, Choice):
        return tabulate(e, isinstance, [value, classes], {})
    if not e.scope.library:
        e.sources.reads.running(isinstance, (None, classes.constant))
    cls = python_class(value.type)
    if isinstance(cls, Code):
        cls = GeneratorType if isinstance(cls, Generator) else FunctionType
    return const(issubclass(cls, classes.constant))


def _type(e: Emitter, value: Value) -> Value | None:
    if isinstance(value.type, Choice):
        return tabulate(e, type, [value], {})
    return const(cls) if isinstance(cls := python_class(value.type), type) else None


def _getattr(e: Emitter, owner: Value, name: Value) -> Value | None:
    if isinstance(name.type, Choice) and name.type.cls is str:
        return flow.each_option(e, name, lambda one: attribute(e, owner, one.constant))
    return attribute(e, owner, name.constant) if name.known else None


def _length(e: Emitter, value: Value) -> Value | None:
    sized = sequences.is_sequence(value.type) or value.type.cls is frozenset
    return sequences.length(e, value) if sized else None


def _contains(e: Emitter, container: Value, item: Value) -> Value | None:
    listed = container.constant if container.known and container.type.cls in (tuple, list) else ()
    if len(listed) > 2 and set(map(type, listed)) == {int} and isinstance(item.type, Int):
        container = const(frozenset(listed))
    return masks.contains(e, container, item)


def _set_item(e: Emitter, container: Value, index: Value, value: Value) -> Value | None:
    if container.type.cls is not list or (at := arithmetic.index_of(e, index)) is None:
        return None
    sequences.need_order(e, container)
    sequences.put(
        e, container, sequences.checked_index(e, at, sequences.length(e, container)), value
    )
    return NONE


def _of_number(rule: Callable[[Emitter, Value], Value | None]) -> Rule:
    return lambda e, value: (number := arithmetic.number(e, value)) and rule(e, number)


def _extreme(which: Any, e: Emitter, a: Value, b: Value) -> Value | None:
    if not (a.type.cls is b.type.cls and isinstance(e.facts.opened(a.type), Int)):
        return None
    found = arithmetic.extreme(e, which, opened(e, a), opened(e, b))
    return const(a.type.cls(found.type.low)) if found.type.count == 1 else found


_RULES: dict[Any, tuple[Rule, int]] = {
    **{f: (functools.partial(_binary, f), 2) for f in (*arithmetic.BINARY, *_MIRRORED)},
    **{f: (functools.partial(lambda f, e, a: arithmetic.unary(e, f, a), f), 1) for f in _UNARY},
    **{f: (functools.partial(_extreme, f), 2) for f in (min, max)},
    int.bit_count: (_of_number(lambda e, a: arithmetic.count_bits(e, int.bit_count, a)), 1),
    int.bit_length: (_of_number(lambda e, a: arithmetic.count_bits(e, int.bit_length, a)), 1),
    int: (_of_number(arithmetic.to_int), 1),
    op.index: (lambda e, a: arithmetic.to_int(e, arithmetic.index_of(e, a) or e.stop()), 1),
    float: (_of_number(lambda e, a: Value(Float(), arithmetic.to_float(e, a))), 1),
    bool: (lambda e, a: boolean(e, truth(e, a)), 1),
    op.not_: (lambda e, a: boolean(e, e.negated(truth(e, a))), 1),
    op.is_: (_is, 2),
    op.getitem: (sequences.subscript, 2),
    op.setitem: (_set_item, 3),
    op.contains: (_contains, 2),
    len: (_length, 1),
    isinstance: (_isinstance, 2),
    type: (_type, 1),
    getattr: (_getattr, 2),
    slice: (lambda e, *parts: record(slice, list(parts)), 3),
    tuple: (iteration.to_tuple, 1),
    list: (iteration.to_list, 1),
    frozenset: (masks.make, 1),
    list.append: (sequences.append, 2),
}
_DUNDERS = {
    *arithmetic.BINARY, *_MIRRORED, *_UNARY, op.matmul, op.getitem, op.setitem, op.delitem,
    op.contains, len, int, float, reversed,
}  # fmt: skip
_WHOLE = {bool, op.not_, slice}
_KEPT = {dict.get: 2, list.append: 1, op.setitem: 2, list.insert: 2}
"""Only so many of their arguments are looked into. The others are just stored."""
