"""The syntax trees of live functions."""

import ast
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .errors import Refusal
from .reads import Reads, code_of

COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Sources:
    """`texts` has each file that was read, and lets a machine without the files compile."""

    def __init__(self, texts: dict[str, str] | None = None) -> None:
        self.texts = dict(texts or {})
        self.reads = Reads()
        self._trees: dict[tuple[str, CodeType], tuple[str, Any] | None] = {}

    def line(self, file: str, number: int) -> str:
        return "".join(self.texts.get(file, "").split("\n")[number - 1 : number]).strip()

    def load(self, function: FunctionType) -> None:
        if (file := function.__code__.co_filename) not in self.texts:
            linecache.checkcache(file)
            self.texts[file] = "".join(linecache.getlines(file, function.__globals__))

    def find(self, function: FunctionType) -> tuple[str, Any]:
        """Its file and its tree. Only text that compiles to its own bytecode is believed."""
        code, file = function.__code__, function.__code__.co_filename
        self.reads.read(code_of, function)
        if (file, code) not in self._trees:
            self.load(function)
            # A function that has been pickled by value has lost the name of its file.
            trees = ((name, _find(self.texts[name], code)) for name in (file, *self.texts))
            self._trees[file, code] = next((found for found in trees if found[1]), None)
        if (found := self._trees[file, code]) is None:
            raise Refusal(
                f"The source of {function.__qualname__} is in no file, or has changed since it ran."
            )
        return found


def _find(text: str, code: CodeType) -> Any:
    module = _parsed(text)
    for top in module.body:
        if _first_line(top) <= code.co_firstlineno <= (top.end_lineno or 0):
            # A notebook compiles each statement of a cell alone, which gives other bytecode.
            known = code in _codes(text, None) or code in _codes(text, top)
            found = [node for node in _functions(top) if known and _is_of(node, code)]
            if found:
                return found[-1]
    return None


@functools.lru_cache(maxsize=64)
def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


@functools.lru_cache(maxsize=64)
def _codes(text: str, only: ast.stmt | None) -> set[CodeType]:
    module = _parsed(text) if only is None else ast.Module([only], [])
    with warnings.catch_warnings(action="ignore"):
        codes = [compile(module, "", "exec", dont_inherit=True)]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return set(codes)


@functools.lru_cache(maxsize=1024)
def _functions(top: ast.stmt) -> list[Any]:
    """Outer ones first. Each learns its `owner`, the class whose private names it uses."""
    found: list[Any] = []
    todo: list[tuple[Any, str]] = [(top, "")]
    for node, owner in todo:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            vars(node)["owner"] = owner
            found.append(node)
        inside = node.name if isinstance(node, ast.ClassDef) else owner
        todo += [(child, inside) for child in ast.iter_child_nodes(node)]
    return found


def _first_line(node: Any) -> int:
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def _is_of(node: Any, code: CodeType) -> bool:
    if _first_line(node) != code.co_firstlineno:
        return False
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name
    body = node.body
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if d and (a, c) != (b, d)]
    whole = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    inside = [first <= start and end <= last for start, end in spans if (start, end) != whole]
    return code.co_name == "<lambda>" and bool(inside) and all(inside)


@functools.lru_cache(maxsize=4096)
def _own_nodes(node: Any) -> list[Any]:
    """Those that run in a function's own scope."""
    found = list(ast.iter_child_nodes(node))
    for part in found:
        if isinstance(part, ast.comprehension):
            found += part.iter, *part.ifs
        elif not isinstance(part, ast.FunctionDef | ast.Lambda | ast.ClassDef | ast.Name):
            found += ast.iter_child_nodes(part)
    return found


@functools.lru_cache(maxsize=4096)
def assigned(node: Any) -> frozenset[str]:
    """The names that are bound within a node."""
    names = set()
    for part in _own_nodes(node):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, ast.alias):
            names.add((part.asname or part.name).partition(".")[0])
        elif name := getattr(part, "name", None):
            names.add(name)
    return frozenset(names)


@functools.lru_cache(maxsize=4096)
def local_names(node: Any) -> frozenset[str]:
    if isinstance(node, COMPREHENSIONS):
        parts = [part for loop in node.generators for part in ast.walk(loop.target)]
        return frozenset(part.id for part in parts if isinstance(part, ast.Name))
    outer = [part.names for part in _own_nodes(node) if isinstance(part, ast.Nonlocal | ast.Global)]
    return assigned(node).difference(*outer)


@functools.lru_cache(maxsize=4096)
def is_generator(node: Any) -> bool:
    return any(isinstance(part, ast.Yield | ast.YieldFrom) for part in _own_nodes(node))


def asks_for_next(test: ast.Compare) -> bool:
    """Whether it is like `next(items, None) is None`, which does not ask for the first item."""
    match test:
        case ast.Compare(
            ast.Call(ast.Name(), [items, ast.Constant(None)], []),
            [ast.Is() | ast.IsNot()],
            [ast.Constant(None)],
        ):
            return not isinstance(items, ast.Starred)
    return False


class Visit(NamedTuple):
    """`if x not in seen: seen.add(x); ...`, or its like with `continue`.

    It does the same whichever turn of a loop meets `x` first, if its `names` stay as they are.
    """

    test: ast.Compare
    names: frozenset[str]
    """Those that its statements read, other than in `x`."""


@functools.lru_cache(maxsize=4096)
def visits(function: Any) -> dict[ast.AST, Visit]:
    """For the test and for the `add` of each."""
    found: dict[ast.AST, Visit] = {}
    for test, body, leaving in _guarded(function):
        item, seen = ast.unparse(test.left), ast.unparse(test.comparators[0])
        parts = list(body)
        for part in parts:
            if not (isinstance(part, ast.expr) and ast.unparse(part) == item):
                parts += ast.iter_child_nodes(part)
        adds = [p for p in parts if type(p) is ast.Call and ast.unparse(p) == f"{seen}.add({item})"]
        names = {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Load)}
        own = {p.id for p in getattr(test.left, "elts", [test.left]) if isinstance(p, ast.Name)}
        changed = assigned(ast.Module(body, [])) & {getattr(p, "id", "") for p in ast.walk(test)}
        if adds and not changed and not any(isinstance(part, leaving) for part in parts):
            found |= dict.fromkeys([test, *adds], Visit(test, frozenset(names - own)))
    return found


def _guarded(function: Any) -> Iterator[tuple[ast.Compare, list[Any], Any]]:
    """Tests of membership, what runs only for a stranger, and the ways out that it may not take."""
    leaving = ast.Break, ast.Return, ast.Yield, ast.YieldFrom
    for node in _own_nodes(function):
        if isinstance(node, ast.If) and not node.orelse:
            for test in _memberships(node.test, ast.And, ast.NotIn):
                yield test, node.body, (*leaving, ast.Continue)
        for at, first in enumerate(node.body) if isinstance(node, ast.For | ast.While) else ():
            if isinstance(first, ast.If) and list(map(type, first.body)) == [ast.Continue]:
                for test in _memberships(first.test, ast.Or, ast.In):
                    yield test, first.orelse + node.body[at + 1 :], leaving


def _memberships(test: Any, joint: type, kind: type) -> list[ast.Compare]:
    parts = test.values if isinstance(test, ast.BoolOp) and type(test.op) is joint else [test]
    return [p for p in parts if isinstance(p, ast.Compare) and list(map(type, p.ops)) == [kind]]
