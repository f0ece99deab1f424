"""Attributes and methods, and what to do about an operation that has no rule."""

import dataclasses
import inspect
import sys
from collections.abc import Callable
from types import FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any, NoReturn

from . import flow
from .conversion import opened
from .domains import built, values_of
from .emitter import Emitter
from .errors import Refusal
from .facts import STAND_INS, List
from .tables import tabulate
from .types import (
    Choice,
    Code,
    Const,
    Float,
    Int,
    Record,
    Seq,
    Type,
    Union,
    Value,
    const,
    describe,
    field_names,
    is_generated,
    parts_of,
    python_class,
    record,
)  # fmt: skip

_MISSING = object()
_METHODS = FunctionType, MethodDescriptorType, WrapperDescriptorType


class Bound:
    """The class of a method: its items are the function and `self`."""


def bound(function: Any, owner: Value) -> Value:
    return record(Bound, [const(function), owner])


def is_foreign(function: Any) -> bool:
    """Whether its code is Python's or NumPy's own, which compiles only by the library."""
    if not isinstance(function, FunctionType) or is_generated(function):
        return True
    package = function.__globals__.get("__name__", "").partition(".")[0]
    return package in sys.stdlib_module_names or package == "numpy"


def _class_attribute(cls: Any, name: str) -> Any:
    return next((vars(c)[name] for c in getattr(cls, "__mro__", ()) if name in vars(c)), _MISSING)


def _stood_in(e: Emitter, value: Value) -> Value:
    return opened(e, value) if value.known and value.type.cls in STAND_INS else value


def method_of(e: Emitter, value: Value, name: str) -> Value | None:
    """One that is written in Python, by the user or in the library."""
    if not isinstance(value.type, Const | Choice | Record):
        return None
    value = _stood_in(e, value)
    function = _class_attribute(value.type.cls, name)
    return None if is_foreign(function) else bound(function, value)


def attribute(e: Emitter, value: Value, name: str) -> Value:
    kind = value.type
    if flow.is_mixed(kind):
        return flow.split(e, value, lambda member: attribute(e, member, name))
    found = _class_attribute(python_class(kind), name)
    if value.known and found is dict.get:  # which may be a table
        return bound(found, value)
    value = _stood_in(e, value)
    if value.known and isinstance(found, _METHODS[1:]) and not isinstance(value.constant, type):
        return bound(found, value)
    if value.known or (isinstance(value.type, Choice) and not isinstance(found, _METHODS)):
        if not (got := tabulate(e, getattr, [value, const(name)], {})):
            raise Refusal(f"This may be any of too many objects to look up its {name}.")
        return got
    if isinstance(value.type, Record) and name in (names := field_names(value.type.cls)):
        return parts_of(value)[names.index(name)]
    own = _class_attribute(value.type.cls, name)
    if isinstance(own, _METHODS):
        return bound(own, value)
    if isinstance(own, property):
        return e.call(own.fget, value)
    if isinstance(own, staticmethod | classmethod) or not (
        own is _MISSING or hasattr(own, "__get__")
    ):
        return const(e.sources.reads.attribute(value.type.cls, name))
    if name == "__class__":
        return const(python_class(kind))
    if found is _MISSING and isinstance(kind.cls, type) and not dataclasses.is_dataclass(kind.cls):
        e.stop()
    raise Refusal(f"The attribute {name} of {describe(kind)} does not compile.")


def construct(e: Emitter, cls: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
    """A named tuple or a frozen dataclass."""
    names, maker = field_names(cls), cls.__new__ if issubclass(cls, tuple) else cls.__init__
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    if not is_generated(maker) or list(inspect.signature(maker).parameters)[1:] != list(names):
        raise Refusal(f"{cls.__name__} has a constructor of its own. Use a function to make it.")
    if named or len(arguments) != len(names) or any(field.kw_only for field in fields):
        try:
            given = inspect.signature(maker).bind(None, *arguments, **named).arguments
        except TypeError:
            e.stop()
        defaults = dict(getattr(cls, "_field_defaults", {})) | {f.name: f.default for f in fields}
        factories = {f.name: f.default_factory for f in fields if callable(f.default_factory)}
        arguments = [
            given.get(name)
            or (
                e.along(name, e.call, factories[name])
                if name in factories
                else const(defaults[name])
            )
            for name in names
        ]
    made = record(cls, arguments)
    if check := method_of(e, made, "__post_init__"):
        e.invoke(check, [], {})
    return made


def example(kind: Type) -> Any:
    if isinstance(kind, Const | Choice):
        return values_of(kind)[0]
    if isinstance(kind, Int | Float):
        return kind.cls(1)
    if isinstance(kind, Seq | List) or python_class(kind) in (dict, set):
        return python_class(kind)()
    if (
        isinstance(kind, Record)
        and not isinstance(kind.cls, Code)
        and python_class(kind) is kind.cls
    ):
        return built(kind.cls, list(map(example, kind.items)))
    if isinstance(kind, Union):
        return example(kind.members[0])
    raise LookupError


def refuse(e: Emitter, operation: Callable[..., Any], values: list[Value], name: str) -> NoReturn:
    """Stop if Python has no such operation either, as on the path where a value is `None`."""
    try:
        examples = [example(value.type) for value in values]
    except (LookupError, TypeError):
        pass
    else:
        try:
            operation(*examples)
        except TypeError:
            e.stop()
        except Exception:
            pass
    kinds = " and ".join(describe(value.type) for value in values)
    raise Refusal(f"{name} does not compile{f' for {kinds}' if kinds else ''}.")
