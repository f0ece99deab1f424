"""Expressions, each of which gives a `Value`."""

import ast
import operator as op
from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import Any

from . import flow, iteration, order, sequences, source
from .arithmetic import boolean
from .calls import Calls
from .emitter import Dead, Scope
from .errors import Refusal
from .objects import attribute, bound
from .operations import apply, truth
from .reads import name_in
from .registry import LIBRARY
from .types import (
    BOOL,
    NONE,
    Choice,
    Code,
    Const,
    Generator,
    Union,
    Unknown,
    Value,
    const,
    parts_of,
    record,
)

OPERATORS: dict[type, Any] = {
    ast.Add: op.add, ast.Sub: op.sub, ast.Mult: op.mul, ast.Div: op.truediv,
    ast.FloorDiv: op.floordiv, ast.Mod: op.mod, ast.Pow: op.pow, ast.LShift: op.lshift,
    ast.RShift: op.rshift, ast.BitAnd: op.and_, ast.BitOr: op.or_, ast.BitXor: op.xor,
    ast.MatMult: op.matmul, ast.USub: op.neg, ast.UAdd: op.pos, ast.Invert: op.invert,
    ast.Not: op.not_, ast.Eq: op.eq, ast.NotEq: op.ne, ast.Lt: op.lt, ast.LtE: op.le,
    ast.Gt: op.gt, ast.GtE: op.ge, ast.Is: op.is_, ast.IsNot: op.is_,
}  # fmt: skip
_MANNERS = dict.fromkeys(("add", "update", "append", "extend"), order.ADD) | dict.fromkeys(
    ("discard", "remove"), order.REMOVE
)
_FIRST = "first iterable"
_UNNAMED = "The names after ** are not known here. Write out the dict in the call, or name each."


class Expressions(Calls):
    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    def evaluate(self, node: ast.expr) -> Value:
        outer, self.node = self.node, node
        method = getattr(self, f"_{type(node).__name__}", None)
        if method is None:
            raise Refusal(f"An expression of the kind {type(node).__name__} does not compile.")
        if not self.scope.library:
            self.place = self.scope.file, node.lineno
        value: Value = method(node)
        self.node = outer
        return value

    def test(self, node: ast.expr, yes: flow.Label, no: flow.Label) -> None:
        """End this path at one label or the other."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            self.test(node.operand, no, yes)
        elif isinstance(node, ast.BoolOp):
            for part in node.values[:-1]:
                more = flow.Label(self)
                self.test(part, *((more, no) if isinstance(node.op, ast.And) else (yes, more)))
                if not flow.survives(lambda more=more: flow.land(self, more)):  # type: ignore[misc]
                    return
            self.test(node.values[-1], yes, no)
        else:
            flow.survives(lambda: self._narrowing(node, yes, no))

    def _narrowing(self, node: ast.expr, yes: flow.Label, no: flow.Label) -> None:
        """A variable is tested for each class, so that each outcome keeps only its own."""

        def decide() -> None:
            flow.decide(self, truth(self, self.evaluate(node)), yes, no)
            raise Dead

        subject: Any = node.args[0] if isinstance(node, ast.Call) and node.args else node
        subject = node.left if isinstance(node, ast.Compare) else subject
        scope = self.scope_of(subject.id) if isinstance(subject, ast.Name) else None
        held = self.variables.get((scope, subject.id)) if scope else None
        if isinstance(node, ast.Call):
            narrows = (
                getattr(node.func, "id", "") == "isinstance" and held and flow.is_mixed(held.type)
            )
        else:
            narrows = held and isinstance(held.type, Union)
        if not (scope and held and narrows):
            return decide()

        def decide_for(member: Value) -> None:
            self.variables[scope, subject.id] = member
            decide()

        flow.split(self, held, decide_for)
        return None

    def choose(self, node: ast.expr, then: flow.Emit, otherwise: flow.Emit) -> Value:
        yes, no, after = flow.Label(self), flow.Label(self), flow.Label(self)
        self.test(node, yes, no)
        for label, emit in ((yes, then), (no, otherwise)):
            if label.edges:
                flow.land(self, label)
                flow.run(self, after, emit)
        return flow.land(self, after)

    def scope_of(self, name: str) -> Scope | None:
        scope: Scope | None = self.scope
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def private(self, name: str) -> str:
        scope = self.scope
        while not hasattr(scope.node, "owner"):
            scope = scope.parent
        owner = scope.node.owner.lstrip("_")
        return f"_{owner}{name}" if owner and name[:2] == "__" != name[-2:] else name

    def _Constant(self, node: ast.Constant) -> Value:
        return const(node.value)

    def _Name(self, node: ast.Name) -> Value:
        if scope := self.scope_of(node.id):
            return flow.read(self, (scope, node.id))
        try:
            return const(self.sources.reads.read(name_in, self.scope.function, node.id))
        except LookupError:
            self.stop()

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, value := self.evaluate(node.value))
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        name, inner = self.private(node.attr), node.value
        if not (isinstance(inner, ast.Call) and getattr(inner.func, "id", "") == "super"):
            return attribute(self, self.evaluate(inner), name)
        scope = self.scope
        while scope.parent:
            scope = scope.parent
        parts = inner.args or [
            ast.Name("__class__", lineno=node.lineno),
            ast.Name(scope.node.args.args[0].arg, lineno=node.lineno),
        ]
        cls, owner = map(self.evaluate, parts)
        if not (cls.known and isinstance(owner.type.cls, type)):
            raise Refusal("This use of super() does not compile.")
        if owner.known:
            return attribute(self, const(super(cls.constant, owner.constant)), name)
        return bound(getattr(super(cls.constant, owner.type.cls), name), owner)

    def _Subscript(self, node: ast.Subscript) -> Value:
        return apply(self, op.getitem, [self.evaluate(node.value), self.evaluate(node.slice)], {})

    def _Slice(self, node: ast.Slice) -> Value:
        parts = [
            self.evaluate(part) if part else NONE for part in (node.lower, node.upper, node.step)
        ]
        return apply(self, slice, parts, {})

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        return apply(self, OPERATORS[type(node.op)], [self.evaluate(node.operand)], {})

    def _BinOp(self, node: ast.BinOp) -> Value:
        left = self.evaluate(node.left)
        return apply(self, OPERATORS[type(node.op)], [left, self.operand(node.right, left)], {})

    def operand(self, node: ast.expr, left: Value) -> Value:
        """A set on a frozenset's right is never seen again, and so may be frozen too."""
        if left.type.cls is frozenset and isinstance(node, ast.Set | ast.SetComp):
            items = self._GeneratorExp(node) if isinstance(node, ast.SetComp) else self._Tuple(node)
            with self.within(node=node):
                return apply(self, frozenset, [items], {})
        return self.evaluate(node)

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        after, goes_on = flow.Label(self), isinstance(node.op, ast.And)

        def unless_decided(value: Value) -> None:
            condition = truth(self, value)
            known = const(value.type.cls(not goes_on)) if value.type == BOOL else value
            flow.proceed_if(self, condition if goes_on else self.negated(condition), after, known)

        def last() -> Value:
            for part in node.values[:-1]:
                flow.split(self, self.evaluate(part), unless_decided)
            return self.evaluate(node.values[-1])

        flow.run(self, after, last)
        return flow.land(self, after)

    def _Compare(self, node: Any) -> Value:
        if source.asks_for_next(node) and self.evaluate(node.left.func).type == Const(next):
            empty = self.call(LIBRARY[next, None], self.evaluate(node.left.args[0]))
            return empty if type(node.ops[0]) is ast.Is else apply(self, op.not_, [empty], {})
        after = flow.Label(self)

        def last() -> Value:
            left = found = self.evaluate(node.left)
            for at, (kind, other) in enumerate(zip(node.ops, node.comparators, strict=True)):
                if at:
                    flow.proceed_if(self, truth(self, found), after, found)
                if isinstance(kind, ast.In | ast.NotIn):
                    listed = isinstance(other, ast.List) and other is node.comparators[-1]
                    right = (
                        self._Tuple(other) if listed else self.operand(other, const(frozenset()))
                    )
                    with self.within(manner=self.manner or self._visit(node, right)):
                        found = self.along(at, apply, self, op.contains, [right, left], {})
                    found = boolean(self, truth(self, found))
                else:
                    right = self.operand(other, left)
                    found = self.along(at, apply, self, OPERATORS[type(kind)], [left, right], {})
                if isinstance(kind, ast.NotIn | ast.IsNot):
                    found = boolean(self, self.negated(truth(self, found)))
                left = right
            return found

        if len(node.ops) == 1:
            return last()
        flow.run(self, after, last)
        return flow.land(self, after)

    def _visit(self, node: ast.expr, seen: Value | None = None) -> source.Visit | None:
        """The one whose test or `add` this is."""
        if self.scope.library or not (loops := order.shuffles(self)):
            return None
        if (visit := source.visits(self.scope.node).get(node)) and seen:
            names = [(scope, name) for name in visit.names if (scope := self.scope_of(name))]
            held = {name: self.variables[name] for name in names if name in self.variables}
            unsteady = [
                loop
                for loop in loops
                if any(v is not loop.head.get(name) or v.type.codes for name, v in held.items())
            ]
            order.reading(self, [seen], unsteady)
        return visit

    def _IfExp(self, node: ast.IfExp) -> Value:
        then, otherwise = node.body, node.orelse
        return self.choose(node.test, lambda: self.evaluate(then), lambda: self.evaluate(otherwise))

    def _Tuple(self, node: Any) -> Value:
        parts: list[Value] = []
        items: list[Value] = []
        for item in node.elts:
            if isinstance(item, ast.Starred):
                starred = self.along(item, iteration.to_tuple, self, self.evaluate(item.value))
                parts += [record(tuple, items), starred]
                items = []
            else:
                items.append(self.evaluate(item))
        last = record(tuple, items)
        return sequences.concatenated(self, tuple, [*parts, last]) if parts else last

    def _List(self, node: ast.List) -> Value:
        return sequences.make_list(self, self._Tuple(node))

    def _Set(self, node: ast.Set) -> Value:
        return apply(self, set, [self._Tuple(node)], {})

    def _Dict(self, node: ast.Dict) -> Value:
        made = apply(self, dict, [], {})
        for key, value in zip(node.keys, node.values, strict=True):
            parts = [self.evaluate(part) for part in (key, value) if part]
            method = attribute(self, made, "__setitem__" if key else "update")
            self.along(value, self.invoke, method, parts, {})
        return made

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        text = const("")
        for part in node.values:
            text = self.along(part, apply, self, op.add, [text, self.evaluate(part)], {})
        return text

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        if node.conversion >= 0:
            value = apply(
                self, {"s": str, "r": repr, "a": ascii}[chr(node.conversion)], [value], {}
            )
        spec = self.evaluate(node.format_spec) if node.format_spec else const("")
        return apply(self, format, [value, spec], {})

    def _Lambda(self, node: Any) -> Value:
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        return record(
            Code(node, self.scope.function, self.scope), list(map(self.evaluate, defaults))
        )

    def _GeneratorExp(self, node: Any) -> Value:
        first = self.evaluate(node.generators[0].iter)
        return record(
            Generator(node, self.scope.function, self.scope, (_FIRST,), self.loops), [first]
        )

    def _ListComp(self, node: ast.ListComp) -> Value:
        return iteration.to_list(self, self._GeneratorExp(node))

    def _SetComp(self, node: ast.SetComp) -> Value:
        return apply(self, set, [self._GeneratorExp(node)], {})

    def _DictComp(self, node: ast.DictComp) -> Value:
        return apply(self, dict, [self._GeneratorExp(node)], {})

    def comprehend(self, node: Any, level: int = 0) -> None:
        if level == len(node.generators):
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            made = list(map(self.evaluate, parts))
            self.node = node
            self.scope.consumer(record(tuple, made) if len(made) > 1 else made[0])
            return
        loop = node.generators[level]

        def passing(tests: list[ast.expr]) -> None:
            if tests:
                self.choose(tests[0], lambda: passing(tests[1:]), lambda: None)
            else:
                self.comprehend(node, level + 1)

        def turn(item: Value) -> None:
            self.assign(loop.target, item)
            passing(loop.ifs)

        items = self.evaluate(loop.iter) if level else self.variables[self.scope, _FIRST]
        self.node = loop
        iteration.iterate(self, items, turn)

    def _Yield(self, node: ast.Yield) -> Value:
        self.scope.consumer(self.evaluate(node.value) if node.value else NONE)
        return NONE

    def _YieldFrom(self, node: ast.YieldFrom) -> Value:
        iteration.iterate(self, self.evaluate(node.value), self.scope.consumer)
        return Value(Unknown("The result of `yield from` does not compile."))

    def _Call(self, node: ast.Call) -> Value:
        function = self.evaluate(node.func)
        of_numpy = function.known and getattr(function.constant, "__module__", "") == "numpy"
        arguments: list[Value] = []
        for argument in node.args:
            if not isinstance(argument, ast.Starred):
                frozen = of_numpy and isinstance(
                    argument, ast.List
                )  # so its items keep their types
                arguments.append(self._Tuple(argument) if frozen else self.evaluate(argument))
                continue
            items = self.along(argument, iteration.to_tuple, self, self.evaluate(argument.value))
            starred = (
                LIBRARY.get(("*", function.constant))
                if function.known and len(node.args) == 1
                else None
            )
            if starred and not iteration.is_counted(self, items):
                function = const(starred)
                arguments.append(items)
                continue
            arguments += iteration.spread(self, items)
        keywords = [(one, *pair) for one in node.keywords for pair in self._pairs(one)]
        if not self.scope.library:
            self.place = self.place[0], node.lineno
        manner: Hashable = _MANNERS.get(name := getattr(node.func, "attr", ""))
        if manner and name != "append":
            order.reading(self, arguments)
        with self.within(manner=self.manner or (manner and (self._visit(node) or manner))):
            return self._named(keywords, {}, lambda named: self.invoke(function, arguments, named))

    def _pairs(self, keyword: ast.keyword) -> list[tuple[Value, Value]]:
        """The names and the values that `name=value` or `**values` stands for."""
        given = keyword.value
        if keyword.arg:
            return [(const(keyword.arg), self.evaluate(given))]
        if isinstance(given, ast.Dict) and None not in given.keys:
            pairs = zip(given.keys, given.values, strict=True)
            return [(self.evaluate(key), self.evaluate(value)) for key, value in pairs if key]
        whole = self.evaluate(given)
        if whole.known and whole.type.cls is dict:
            return [(const(key), const(value)) for key, value in whole.constant.items()]
        if not hasattr(whole.type.cls, "of_keywords"):
            raise Refusal(_UNNAMED)
        _, values, names = parts_of(whole)
        return list(
            zip(map(const, names.constant), sequences.static_items(values) or [], strict=True)
        )

    def _named(
        self, keywords: list[tuple[ast.keyword, Value, Value]], met: dict[str, Any],
        call: Callable[[dict[str, Value]], Value],
    ) -> Value:  # fmt: skip
        """Emit a call for each choice of the keywords' names."""
        if not keywords:
            return call({name: value for name, (_, value) in met.items()})
        (node, name, value), *rest = keywords
        if isinstance(name.type, Choice):
            return flow.each_option(
                self, name, lambda one: self._named([(node, one, value), *rest], met, call)
            )
        if not name.known:
            raise Refusal(_UNNAMED)
        if not isinstance(name.constant, str) or met.get(name.constant, [node])[0] is not node:
            self.stop()
        return self._named(rest, met | {name.constant: (node, value)}, call)
