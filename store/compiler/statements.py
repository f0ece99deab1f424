"""Statements. One that does not compile is noted, and the pass goes on to find the others."""

import ast
import operator as op
from collections import deque
from collections.abc import Hashable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from . import flow, iteration, order, sequences, source
from .emitter import Dead
from .errors import Obstacle, Refusal
from .expressions import OPERATORS, Expressions
from .objects import attribute, method_of
from .operations import apply, truth
from .registry import LIBRARY
from .types import NONE, UNBOUND, Value, const, is_class, python_class

_FOLDS = {op.add: "+", op.sub: "+", op.mul: "*", op.or_: "|", op.and_: "&", op.xor: "^"}
_OF_SETS = _FOLDS | {op.or_: order.ADD, op.sub: order.REMOVE}
_ADVICE = {
    ast.Try: "`try` does not compile. Test for the case with `if`.",
    ast.With: "`with` does not compile.",
    ast.Global: sequences.CONSTANT,
    ast.ClassDef: "Define this class at the top of the file.",
    ast.Import: "Import this at the top of the file.",
    ast.ImportFrom: "Import this at the top of the file.",
}


class Statements(Expressions):
    def run_body(self, node: Any) -> Value | None:
        if isinstance(node, ast.Lambda):
            return self.evaluate(node.body)
        if isinstance(node, source.COMPREHENSIONS):
            self.comprehend(node)
        else:
            self.execute(node.body)
        return None

    def execute(self, statements: list[ast.stmt]) -> None:
        scope = self.scope
        for node in statements:
            self.node = node
            if scope.library:
                getattr(self, f"_{type(node).__name__}")(node)
                continue
            self.place = scope.file, node.lineno
            variables, path = dict(self.variables), self.path
            try:
                if (method := getattr(self, f"_{type(node).__name__}", None)) is None:
                    raise Refusal(_ADVICE.get(type(node), "This statement does not compile."))
                method(node)
            except Refusal as refusal:
                self.note(refusal)
                self.variables, self.path, self.block = variables, path, self.new_block()
                self._skip(node)

    def note(self, refusal: Refusal) -> None:
        self.obstacles.append(Obstacle(refusal.line or self.line, refusal.reason))

    def _skip(self, node: Any) -> None:
        """Look for more obstacles within and after a statement. No code will be made of this."""
        for name in source.assigned(node) | {getattr(node, "name", "")}:
            if scope := self.scope_of(name):
                self.variables[scope, name] = flow.REFUSED
        if isinstance(node, ast.Return):
            flow.leave(self, self.scope.returned, flow.REFUSED)
            raise Dead
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            variables, label = dict(self.variables), flow.Label(self)
            self.scope.loops.append((label, label))
            for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                for name in ("body", "orelse", "finalbody"):
                    flow.run(self, label, partial(self.execute, getattr(part, name, [])))
                    self.variables, self.block = dict(variables), self.new_block()
            self.scope.loops.pop()

    def assign(self, target: ast.expr, value: Value) -> None:
        self.node = target
        if isinstance(target, ast.Name):
            self._bind_name(target.id, value)
        elif isinstance(target, ast.Subscript):
            place = [self.evaluate(target.value), self.evaluate(target.slice)]
            order.reading(self, [place[1], value])
            with self._changing_cell(order.WRITE):
                apply(self, op.setitem, [*place, value], {})
        elif isinstance(target, ast.Tuple | ast.List):
            targets = [
                getattr(t, "value", t) if isinstance(t, ast.Starred) else t for t in target.elts
            ]
            for one, item in zip(targets, self._unpacked(target.elts, value), strict=True):
                self.assign(one, item)
        else:
            raise Refusal(sequences.CONSTANT)

    def _changing_cell(self, manner: Hashable) -> AbstractContextManager[None]:
        """A dict's `update` adds nothing itself, but goes by its cells."""
        return self.within(manner=manner if self.manner in (None, order.ADD) else self.manner)

    def _commutes(self, kind: Any) -> bool:
        classes = int, float, np.number, np.bool_, frozenset
        members = getattr(kind, "members", [kind])
        return all(is_class(one.cls, classes) for one in members) and not order.is_rounded(
            self, kind
        )

    def _bind_name(self, name: str, value: Value, fold: Hashable = None) -> None:
        if (scope := self.scope_of(name)) is None:
            raise Refusal(sequences.CONSTANT)
        flow.assign(self, (scope, name), value, fold)

    def _unpacked(self, targets: list[Any], value: Value) -> list[Value]:
        stars = [
            at for at, one in enumerate(targets) if isinstance(one, ast.Starred | ast.MatchStar)
        ]
        if stars:
            value = self.call(
                LIBRARY["*"], value, const(stars[0]), const(len(targets) - stars[0] - 1)
            )
        return iteration.unpack(self, value, len(targets))

    def _Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _Pass(self, node: ast.stmt) -> None:
        pass

    _Nonlocal = _Pass

    def _Assign(self, node: ast.Assign) -> None:
        [first, *others], value = node.targets, node.value
        if self.loops and isinstance(first, ast.Name) and not others:
            if isinstance(value, ast.BinOp) and getattr(value.left, "id", "") == first.id:
                return self._fold(first, value.op, value.right, in_place=False)
            if isinstance(value, ast.Call) and len(value.args) == 2 and not value.keywords:
                own, name = (
                    getattr(value.args[0], "id", "") == first.id,
                    getattr(value.func, "id", ""),
                )
                if own and name in ("min", "max") and not isinstance(value.args[1], ast.Starred):
                    function, old = self.evaluate(value.func), self._folding(first)
                    found = self.invoke(function, [old, self.evaluate(value.args[1])], {})
                    folds = function.known and function.constant in (min, max)
                    folds = folds and not order.holds(self, found.type, set | frozenset)
                    return self._bind_name(first.id, found, function.type if folds else None)
        found = self.evaluate(value)
        for target in node.targets:
            self.assign(target, found)
        return None

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _folding(self, target: ast.Name) -> Value:
        scope = self.scope_of(target.id)
        return flow.read(self, (scope, target.id), folding=True) if scope else self.evaluate(target)

    def _fold(
        self, target: ast.Name, kind: ast.operator, other: ast.expr, *, in_place: bool
    ) -> None:
        old = self._folding(target)
        right = self.operand(other, old)
        operation = OPERATORS[type(kind)]
        new = (
            self._in_place(operation, old, right)
            if in_place
            else apply(self, operation, [old, right], {})
        )
        if new is not old:
            fold = _FOLDS.get(operation) if self._commutes(new.type) else None
            self._bind_name(target.id, new, fold)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Name):
            return self._fold(target, node.op, node.value, in_place=True)
        if not isinstance(target, ast.Subscript):
            raise Refusal(sequences.CONSTANT)
        place = [self.evaluate(target.value), self.evaluate(target.slice)]
        fold = _FOLDS.get(operation := OPERATORS[type(node.op)])
        with self._changing_cell(fold):
            old = self.along("get", apply, self, op.getitem, place, {})
        new = self._in_place(operation, old, self.operand(node.value, old))
        order.reading(self, place[1:] if self._commutes(new.type) else place)
        with self._changing_cell(fold):
            self.along("set", apply, self, op.setitem, [*place, new], {})
        return None

    def _in_place(self, operation: Any, old: Value, right: Value) -> Value:
        if flow.is_mixed(old.type):
            return flow.split(self, old, lambda member: self._in_place(operation, member, right))
        name = f"__i{operation.__name__.strip('_')}__"
        if old.type.cls is list and hasattr(list, name):
            self.call(getattr(list, name), old, right)
            return old
        if method := method_of(self, old, name):
            manners = _FOLDS if python_class(old.type) is np.ndarray else _OF_SETS
            rounded = manners is _FOLDS and order.is_rounded(self, old.type)
            order.reading(self, [right, old] if rounded else [right])
            with self.within(manner=self.manner or manners.get(operation)):
                found = flow.split(self, right, lambda member: self.invoke(method, [member], {}))
            return old if (found.type, found.slots) == (old.type, old.slots) else found
        return apply(self, operation, [old, right], {})

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Name):
                self.evaluate(target)
                self._bind_name(target.id, Value(UNBOUND))
            elif isinstance(target, ast.Subscript):
                place = [self.evaluate(target.value), self.evaluate(target.slice)]
                self.along(target, apply, self, op.delitem, place, {})
            else:
                raise Refusal(sequences.CONSTANT)

    def _FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Refusal("A decorator on an inner function does not compile.")
        self._bind_name(node.name, self._Lambda(node))

    def _Return(self, node: ast.Return) -> None:
        value = self.evaluate(node.value) if node.value else NONE
        flow.leave(self, self.scope.returned, NONE if self.scope.consumer else value)
        raise Dead

    def _Raise(self, node: ast.Raise) -> None:
        self.stop()

    def _Assert(self, node: ast.Assert) -> None:
        if __debug__:
            self.choose(node.test, lambda: None, self.stop)

    def _If(self, node: ast.If) -> None:
        self.choose(node.test, lambda: self.execute(node.body), lambda: self.execute(node.orelse))

    def _Break(self, node: ast.Break) -> None:
        flow.leave(self, self.scope.loops[-1][0])
        raise Dead

    def _Continue(self, node: ast.Continue) -> None:
        flow.leave(self, self.scope.loops[-1][1])
        raise Dead

    def _turn(self, node: ast.For | ast.While, broken: flow.Label) -> None:
        scope, again = self.scope, flow.Label(self)
        scope.loops.append((broken, again))
        try:
            flow.run(self, again, lambda: self.execute(node.body))
        finally:
            scope.loops.pop()
        flow.land(self, again)

    def _For(self, node: ast.For) -> None:
        items, broken = self.evaluate(node.iter), flow.Label(self)

        def turn(item: Value) -> None:
            self.assign(node.target, item)
            self._turn(node, broken)

        def whole() -> None:
            iteration.iterate(self, items, turn)
            self.execute(node.orelse)

        flow.run(self, broken, whole)
        flow.land(self, broken)

    def _While(self, node: ast.While) -> None:
        broken, done = flow.Label(self), flow.Label(self)

        def turn() -> None:
            self.test(node.test, going := flow.Label(self), done)
            flow.land(self, going)
            self._turn(node, broken)

        def whole() -> None:
            flow.loop(self, turn)
            flow.land(self, done)
            self.execute(node.orelse)

        flow.run(self, broken, whole)
        flow.land(self, broken)

    def _Match(self, node: ast.Match) -> None:
        subject, after = self.evaluate(node.subject), flow.Label(self)

        def attempt(case: ast.match_case, failed: flow.Label) -> None:
            self._match(case.pattern, subject, failed)
            if case.guard:
                self.test(case.guard, passed := flow.Label(self), failed)
                flow.land(self, passed)
            self.execute(case.body)

        def every_case() -> None:
            for case in node.cases:
                flow.run(self, after, partial(attempt, case, failed := flow.Label(self)))
                flow.land(self, failed)

        flow.run(self, after, every_case)
        flow.land(self, after)

    def _match(self, pattern: Any, value: Value, failed: flow.Label) -> None:
        def require(operation: Any, *operands: Value) -> None:
            flow.proceed_if(self, truth(self, apply(self, operation, list(operands), {})), failed)

        self.node = pattern
        if isinstance(pattern, ast.MatchValue):
            require(op.eq, value, self.evaluate(pattern.value))
        elif isinstance(pattern, ast.MatchSingleton):
            require(op.is_, value, const(pattern.value))
        elif isinstance(pattern, ast.MatchAs | ast.MatchStar):
            if inner := getattr(pattern, "pattern", None):
                self._match(inner, value, failed)
            if pattern.name:
                self._bind_name(pattern.name, value)
        elif isinstance(pattern, ast.MatchOr):
            matched = flow.Label(self)

            def every_way() -> None:
                for way in pattern.patterns[:-1]:
                    flow.run(
                        self, matched, partial(self._match, way, value, more := flow.Label(self))
                    )
                    flow.land(self, more)
                self._match(pattern.patterns[-1], value, failed)

            flow.run(self, matched, every_way)
            flow.land(self, matched)
        elif flow.is_mixed(value.type):
            flow.split(self, value, lambda member: self._match(pattern, member, failed))
        elif isinstance(pattern, ast.MatchSequence):
            require(isinstance, value, const((tuple, list, range, deque)))
            stars = sum(isinstance(part, ast.MatchStar) for part in pattern.patterns)
            count = const(len(pattern.patterns) - stars)
            require(op.ge if stars else op.eq, apply(self, len, [value], {}), count)
            for part, item in zip(
                pattern.patterns, self._unpacked(pattern.patterns, value), strict=True
            ):
                self._match(part, item, failed)
        elif isinstance(pattern, ast.MatchClass):
            require(isinstance, value, cls := self.evaluate(pattern.cls))
            names = getattr(cls.constant, "__match_args__", [None])[: len(pattern.patterns)]
            parts = [*pattern.patterns, *pattern.kwd_patterns]
            for name, part in zip([*names, *pattern.kwd_attrs], parts, strict=False):
                self._match(part, attribute(self, value, name) if name else value, failed)
        else:
            raise Refusal("A pattern for a dict does not compile.")
