"""Calls. Every function is inlined, except that one which calls itself is `recursion`'s."""

import ast
import dataclasses
import functools
import operator
from abc import abstractmethod
from collections.abc import Callable, Hashable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from . import flow, iteration, operations, recursion, source
from .emitter import Emitter, Scope
from .errors import Refusal
from .objects import Bound, attribute, construct, is_foreign, method_of, refuse
from .registry import LIBRARY, Primitive
from .types import (
    NONE,
    Choice,
    Code,
    Generator,
    Union,
    Unknown,
    Value,
    const,
    is_class,
    is_frozen,
    is_tuple,
    parts_of,
    record,
)  # fmt: skip

LIBRARY_MARK = "LIBRARY_CODE"
"""A module with this global may recurse on types, and its lines are never shown."""
_CACHED = type(functools.cache(len))


class Calls(Emitter):
    @abstractmethod
    def run_body(self, node: Any) -> Value | None:
        """Emit a function's statements, a lambda's expression, or a generator expression."""

    def invoke(self, function: Value, arguments: list[Value], named: dict[str, Value]) -> Value:
        kind = function.type
        if isinstance(kind, Union | Choice):
            each = flow.split if isinstance(kind, Union) else flow.each_option
            return each(self, function, lambda one: self.invoke(one, arguments, named))
        if kind.cls is Bound:
            unbound, owner = parts_of(function)
            if isinstance(owner.type, Union):
                return flow.split(
                    self, owner, lambda o: self.invoke(unbound, [o, *arguments], named)
                )
            return self.invoke(unbound, [owner, *arguments], named)
        if type(kind.cls) is Code:
            return self._enter(kind.cls, parts_of(function), arguments, named)
        if function.known:
            return self._call_constant(function.constant, arguments, named)
        if method := method_of(self, function, "__call__"):
            return self.invoke(method, arguments, named)
        if isinstance(kind, Unknown):
            raise Refusal(kind.reason)
        return refuse(self, operator.call, [function], "A call")

    def _call_constant(self, callee: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
        if isinstance(callee, Primitive):
            return self._primitive(callee, arguments)
        if isinstance(callee, MethodType):
            return self.invoke(const(callee.__func__), [const(callee.__self__), *arguments], named)
        if isinstance(callee, functools.partial):
            keywords = {name: const(value) for name, value in callee.keywords.items()} | named
            return self.invoke(const(callee.func), [*map(const, callee.args), *arguments], keywords)
        if isinstance(callee, Hashable) and operations.is_known(callee):
            return operations.apply(self, callee, arguments, named)
        if isinstance(callee, _CACHED):
            return self.invoke(const(callee.__wrapped__), arguments, named)
        if type(callee).__module__.startswith("numba."):
            raise Refusal(
                f"{getattr(callee, '__name__', 'This')}() has Numba's meaning, in which ints wrap. "
                "Take Numba's decorator off it, and it is compiled with the class."
            )
        if not is_foreign(callee):
            node = self.sources.find(callee)[1]
            more = [callee.__kwdefaults__[one.arg] for one in _defaulted(node.args)]
            defaults = list(map(const, (*(callee.__defaults__ or ()), *more)))
            return self._enter(Code(node, callee, None), defaults, arguments, named)
        if is_class(callee, object) and (is_tuple(callee) or is_frozen(callee)):
            return construct(self, callee, arguments, named)
        if isinstance(callee, operator.itemgetter | operator.attrgetter):
            return self.call(LIBRARY[type(callee).__call__], const(callee), *arguments)
        if isinstance(callee, FunctionType) and callee.__qualname__.endswith("._replace"):
            return self.invoke(const(dataclasses.replace), arguments, named)
        if isinstance(callee, FunctionType) and callee.__qualname__.endswith("._make"):
            return construct(self, arguments[0].constant, iteration.spread(self, arguments[1]), {})
        owner = getattr(callee, "__self__", None)
        if isinstance(callee, BuiltinMethodType) and not isinstance(
            owner, ModuleType | type | None
        ):
            return self.invoke(attribute(self, const(owner), callee.__name__), arguments, named)
        if method := method_of(self, const(callee), "__call__"):
            return self.invoke(method, arguments, named)
        if not callable(callee):
            self.stop()
        if isinstance(callee, type) and callee.__module__ not in ("builtins", "itertools"):
            raise Refusal(
                f"An object of class {callee.__name__} cannot be made. Use a named tuple or a "
                "frozen dataclass."
            )
        return operations.apply(self, callee, arguments, named)

    def _primitive(self, primitive: Primitive, arguments: list[Value]) -> Value:
        if primitive.splits and arguments and isinstance(arguments[0].type, Union):
            rest = arguments[1:]
            return flow.split(
                self, arguments[0], lambda one: self._primitive(primitive, [one, *rest])
            )
        return primitive.emit(self, *arguments) or NONE

    def _enter(
        self, code: Code, defaults: list[Value], arguments: list[Value], named: dict[str, Value]
    ) -> Value:
        given = self._bind(code, defaults, arguments, dict(named))
        if source.is_generator(code.node):
            made = Generator(code.node, code.function, code.scope, tuple(given), self.loops)
            return record(made, list(given.values()))
        if LIBRARY_MARK not in code.function.__globals__ and recursion.recurs(self, code):
            return recursion.call(self, code, given, self.inline)
        return self.inline(code, given)

    def _bind(
        self, code: Code, defaults: list[Value], arguments: list[Value], named: dict[str, Value]
    ) -> dict[str, Value]:
        takes = code.node.args
        names = [one.arg for one in takes.posonlyargs + takes.args]
        by_place = {one.arg for one in takes.posonlyargs}
        given = dict(zip(names, arguments, strict=False))
        if takes.vararg:
            given[takes.vararg.arg] = record(tuple, arguments[len(names) :])
        optional = names[len(names) - len(takes.defaults) :] + [a.arg for a in _defaulted(takes)]
        fallback = dict(zip(optional, defaults, strict=False))
        missing = False
        for name in names[len(arguments) :] + [one.arg for one in takes.kwonlyargs]:
            value = (None if name in by_place else named.pop(name, None)) or fallback.get(name)
            given[name], missing = value or NONE, missing or value is None
        library = LIBRARY_MARK in code.function.__globals__
        if takes.kwarg and not named.keys() & set(names) - by_place:
            given[takes.kwarg.arg], named = self._keywords(named, library), {}
        if missing or named or (len(arguments) > len(names) and not takes.vararg):
            if library:
                name = code.function.__name__.strip("_")
                raise Refusal(f"{name}() does not compile with these arguments.")
            self.stop()
        return given

    def _keywords(self, named: dict[str, Value], library: bool) -> Value:
        """The library takes them as pairs."""
        if library:
            return record(tuple, [record(tuple, [const(n), value]) for n, value in named.items()])
        return self.call(LIBRARY["**"], const(tuple(named)), record(tuple, list(named.values())))

    def inline(
        self, code: Code, given: dict[str, Value], consumer: Callable[[Value], None] | None = None
    ) -> Value:
        returned, before = flow.Label(self), (self.scope, self.path, self.node, self.place)
        library = LIBRARY_MARK in code.function.__globals__
        self.path = self.here(code.node)
        self.scope = scope = Scope(
            code.node, code.function, source.local_names(code.node), code.scope, self.scope,
            self.fresh(), self.path, library, returned=returned, consumer=consumer,
        )  # fmt: skip
        scope.file = "" if library else self.sources.find(code.function)[0]
        scope.any_order = bool(code.scope and code.scope.any_order)
        try:
            for name, value in given.items():
                self.variables[scope, name] = value
            with self.within(manner=self.manner if library else None):
                flow.run(self, returned, lambda: self.run_body(code.node))
        except Refusal as refusal:
            refusal.line = refusal.line or self.line
            raise
        finally:
            self.scope, self.path, self.node, self.place = before
        return flow.land(self, returned)

    def resume(self, generator: Value, consumer: Callable[[Value], None]) -> None:
        code, scope, place = generator.type.cls, self.scope, self.place
        spent = any(not block.dropped and self.follows(block) for block in code.begun)
        if spent or self.loops != code.loops[: len(self.loops)]:
            raise Refusal("A generator may be read more than once here. Make it a list.")
        if LIBRARY_MARK not in code.function.__globals__ and recursion.is_running(self, code):
            raise Refusal("A generator calls itself. Have it return a list.")

        def consume(item: Value) -> None:
            with self.within(scope=scope, place=place, node=self.node):
                consumer(item)

        self.go(self.new_block())
        code.begun.append(self.block)
        self.inline(code, dict(zip(code.names, parts_of(generator), strict=True)), consume)


def _defaulted(takes: ast.arguments) -> list[ast.arg]:
    return [
        one for one, default in zip(takes.kwonlyargs, takes.kw_defaults, strict=True) if default
    ]
