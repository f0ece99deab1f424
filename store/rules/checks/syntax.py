"""What a function says, whatever its comments and layout, and which names it uses.

Its source is believed only if that compiles to the code that is loaded, since a file may have been
edited after it was imported.
"""

import ast
import dis
import functools
import linecache
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import NamedTuple

Definition = ast.FunctionDef | ast.Lambda

_IGNORED = {"annotation", "returns", "type_params", "type_comment", "ctx", "kind", "simple"}
_MUTATORS = {
    "add",
    "append",
    "clear",
    "discard",
    "extend",
    "pop",
    "popitem",
    "setdefault",
    "update",
}


class Names(NamedTuple):
    globals: set[str]
    attributes: set[str]
    own: set[str]
    """The attributes of the first parameter."""
    modules: set[str]
    """Those that the function imports."""


class Source(NamedTuple):
    file: ast.Module
    definitions: list[Definition]
    """The function's; or those of all lambdas on its line."""

    def text(self) -> str:
        """Less the decorators and defaults, which have been evaluated."""
        return "".join(
            written([[arg.arg for arg in ast.walk(one.args) if isinstance(arg, ast.arg)], one.body])
            for one in self.definitions
        )

    def writes(self) -> Iterator[ast.expr]:
        """What the function assigns to or changes in place, as `X` in `X[key] = 1`."""
        for node in (node for one in self.definitions for node in ast.walk(one)):
            if isinstance(node, ast.Global):
                yield from map(ast.Name, node.names)
            elif isinstance(node, ast.Subscript | ast.Attribute):
                if not isinstance(node.ctx, ast.Load):
                    while isinstance(node, ast.Subscript):
                        node = node.value
                    yield node
                elif isinstance(node, ast.Attribute) and node.attr in _MUTATORS:
                    yield node.value

    def assignments(self, name: str) -> str:
        """All that the file assigns to a variable or an attribute of this name."""
        return written([
            node.value
            for node in ast.walk(self.file)
            if isinstance(node, ast.Assign | ast.AnnAssign)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if name in (getattr(target, "id", None), getattr(target, "attr", None))
        ])  # fmt: skip

    def has_sets(self) -> bool:
        return any(
            isinstance(node, ast.Set | ast.SetComp)
            or (isinstance(node, ast.Name) and node.id in ("set", "frozenset"))
            for node in ast.walk(self.file)
        )


def source_of(code: CodeType) -> Source | None:
    name = code.co_filename
    saved = os.path.isfile(name)
    text = Path(name).read_bytes() if saved else "".join(linecache.getlines(name))
    try:
        file, by_line, lines = _parsed(text)
    except (SyntaxError, ValueError):
        return None
    # A notebook's cell never changes, but is compiled statement by statement, to other bytecode.
    line = lines.get(bytecode(code)) if saved else code.co_firstlineno
    return Source(file, found) if (found := by_line.get((line, code.co_name))) else None


@functools.lru_cache(maxsize=32)
def _parsed(
    text: str | bytes,
) -> tuple[ast.Module, dict[tuple[int | None, str], list[Definition]], dict[str, int]]:
    """A file's tree, its definitions by their first line and name, and lines by their bytecode."""
    with warnings.catch_warnings(action="ignore"):
        file, code = ast.parse(text), compile(text, "", "exec", dont_inherit=True)
    by_line: dict[tuple[int | None, str], list[Definition]] = defaultdict(list)
    for node in ast.walk(file):
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            by_line[first, node.name].append(node)
        elif isinstance(node, ast.Lambda):
            by_line[node.lineno, "<lambda>"].append(node)
    return file, by_line, {bytecode(one): one.co_firstlineno for one in _nested(code)}


def written(node: object, omitted: Collection[str] = ()) -> str:
    """Like `ast.dump`, but the same in every version of Python. It leaves out docstrings, types,
    classes' decorators, and any functions that have `omitted` names, with plain imports."""
    if isinstance(node, list):
        return f"[{','.join(filter(None, (written(item, omitted) for item in node)))}]"
    if isinstance(node, ast.ClassDef):
        return written([node.name, node.bases, node.body], omitted)
    if omitted and (isinstance(node, ast.Import) or getattr(node, "name", None) in omitted):
        return ""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return ""
    if isinstance(node, ast.AnnAssign):
        return written(ast.Assign([node.target], node.value)) if node.value else ""
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = sorted((name, value) for name, value in ast.iter_fields(node) if name not in _IGNORED)
    inside = (
        f"{name}={written(value, omitted)}" for name, value in fields if value not in (None, [])
    )
    return f"{type(node).__name__}({','.join(inside)})"


def bytecode(code: object) -> str:
    """All that decides what a code object does, in this version of Python."""
    if isinstance(code, frozenset):
        return ascii(sorted(map(bytecode, code)))
    if not isinstance(code, CodeType):
        return ascii(code)
    constants = ",".join(map(bytecode, code.co_consts))
    parts = code.co_name, code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames
    return f"{sys.implementation.cache_tag}{parts!a}{code.co_freevars!a}({constants})"


def names_in(code: CodeType) -> Names:
    found, first = Names(set(), set(), set(), set()), code.co_varnames[: min(1, code.co_argcount)]
    for inner in _nested(code):
        for before, step in pairwise(dis.get_instructions(inner)):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                found.globals.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                found.modules.add(step.argval)
            elif step.opcode in dis.hasname and step.opname.startswith(("LOAD", "IMPORT")):
                found.attributes.add(step.argval)
                # One instruction may load two variables.
                if before.argrepr.split(", ")[-1] in first:
                    found.own.add(step.argval)
    return found


def strings_in(code: CodeType) -> set[str]:
    return {item for inner in _nested(code) for item in inner.co_consts if isinstance(item, str)}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
