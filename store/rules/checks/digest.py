"""Digests of the code and data that a game's rules use.

From the rules' methods, every name is followed that their code mentions: globals, and attributes of
the game and of users' classes and modules. Each is a *part*, and has two digests. The strict one is
of bytecode, and of items in their order. The loose one is of syntax, and forgives an order that may
come from the hash seed. A part is unchanged if either is.
"""

import ast
import contextlib
import copyreg
import dataclasses
import enum
import functools
import hashlib
import importlib
import json
import random
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ...errors import InputError
from . import syntax
from .files import Files

Digests = dict[str, list[str]]
"""Each part's strict and loose digest. Data that the rules write to has no strict one."""

NOT_RULES = {
    "start", "estimate", "bounds", "tier", "board", "move_name", "format", "parse", "draw", "after",
    "playout_moves", "_negastore_compiled",
}  # fmt: skip
"""The game's methods that count only if its rules call them."""

NAMED_CHANGES = 5

_TRUSTED = {*sys.stdlib_module_names, "numpy", "numba", __name__.partition(".")[0]}
_REFLECTION = {"getattr", "vars", "globals", "eval", "__dict__", "attrgetter", "methodcaller"}
_FOR_TEXT = {"__repr__", "__str__", "__format__"}
_WRAPPED = "__wrapped__", "py_func", "fget", "__func__"
_DATA = dict, list, set, deque, bytearray, np.ndarray, tuple, int, float, str, type(None)
_UNSTEADY = Iterator, random.Random, np.random.Generator, np.random.RandomState


def digests_of(game: object, roots: Iterable[str], classes: Iterable[type] = ()) -> Digests:
    """Of all that is reached from some attributes of a game, whose positions have these classes."""
    walk = _Walk(game, set(roots), classes)
    return {name: walk.digests(name) for name in sorted(walk.parts)}


def decode(record: str) -> Digests:
    try:
        return {name: [strict, loose] for name, (strict, loose) in json.loads(record).items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError("The store is damaged: the record of its rules cannot be read.") from None


def changes(old: Digests, new: Digests) -> list[str]:
    """The names of the parts that differ."""

    def same(name: str) -> bool:
        return any(a and a == b for a, b in zip(old[name], new[name], strict=True))

    return [name for name in sorted(old | new) if not (name in old and name in new and same(name))]


def listed(parts: list[str]) -> str:
    names = ", ".join(part.lstrip(".") for part in parts[:NAMED_CHANGES])
    return names + (" and more" if len(parts) > NAMED_CHANGES else "")


class _Walk:
    def __init__(self, game: object, roots: set[str], classes: Iterable[type]) -> None:
        self.parts: dict[str, dict[int, list[Any]]] = defaultdict(dict, {n: {} for n in roots})
        """The values that go by each name, by the place where they were found."""
        self._game, self._own = game, set(roots)
        self._attributes: set[str] = set()
        self._globals: set[str] = set()
        self._owners: dict[int, Any] = {}
        self._sources: dict[FunctionType, syntax.Source | None] = {}
        self._caches: dict[str, syntax.Source] = {}
        self._path: list[int] = []
        self._files = Files()
        self._loose = self._reordered = False
        self._files_with_sets: list[str] = []
        self._hashed = 0
        """Counts the values that were met whose hash differs from process to process."""
        for kind in classes:
            self._text(kind)
        done: set[Any] = set()
        while True:
            self._find_members()
            values = {(n, place): v for n in self.parts for place, v in self.parts[n].items()}
            if not (new := values.keys() - done):
                break
            done |= new
            for name, place in new:
                if not self._is_cache(name):
                    self._text(values[name, place])
        for name, content in self._files.digests().items():
            self.parts[name] = {0: [content]}
        files = {id(source.file): source for source in self._sources.values() if source}
        self._files_with_sets = sorted(
            _hash(syntax.written(source.file, NOT_RULES))
            for source in files.values()
            if source.has_sets()
        )

    def digests(self, name: str) -> list[str]:
        if self._is_cache(name):
            return ["", _hash(self._caches[name].assignments(name))]
        found = []
        for self._loose in (False, True):
            self._reordered = False
            places = list(self.parts[name].values())
            # A set, since each function that is sent to a worker may get globals of its own.
            texts = sorted({",".join(map(self._text, values)) for values in places})
            if self._reordered:  # the code that gave the order stands in for it
                texts += self._files_with_sets
            found.append(_hash(",".join(texts)))
        return found

    def _is_cache(self, name: str) -> bool:
        """Whether the rules write to it. Then what counts is the code that first fills it."""
        values = (value for values in self.parts[name].values() for value in values)
        return name in self._caches and all(isinstance(value, _DATA) for value in values)

    def _find_members(self) -> None:
        reflects = bool(_REFLECTION & (self._globals | self._attributes))
        for owner in (self._game, *self._owners.values()):
            members = _members(owner)
            wanted = self._attributes | (set(members) if reflects else set())
            if owner is self._game:
                methods = {name for name in NOT_RULES if name not in _own_data(owner)}
                wanted, prefix = (wanted - methods) | self._own, ""
            else:
                prefix = f"{owner.__name__}." if isinstance(owner, type) else "."
            for name in wanted & members.keys():
                if not _is_special(name):
                    self.parts[prefix + name][id(owner)] = members[name]
            if isinstance(owner, type):
                unwanted = set() if self._globals & {"str", "repr", "format"} else _FOR_TEXT
                special = {n for n in members if _is_special(n) and _is_written(members[n][0])}
                for name in special - unwanted:
                    self.parts[prefix + name][id(owner)] = members[name]

    def _text(self, value: Any) -> str:
        """Also notes what the value leads to."""
        kind = type(value)
        if kind in (int, float, bool, complex):
            return hex(value) if kind is int else repr(value)
        self._files.note_value(value)
        if value is None or kind in (str, bytes):
            self._hashed += 1
            return ascii(value)
        if value is self._game:
            return "game"
        if id(value) in self._path:
            return f"^{self._path.index(id(value))}"
        self._path.append(id(value))
        text = self._compound(value)
        self._path.pop()
        return text if len(text) < 100 else _hash(text)

    def _compound(self, value: Any) -> str:
        kind = type(value)
        if kind in (tuple, list, dict, set, frozenset):
            return f"{kind.__name__}({self._items(value)})"
        if isinstance(value, np.ndarray | np.generic):
            items = self._text(value.tolist()) if value.dtype.hasobject else _hash(value.tobytes())
            return f"array({value.dtype},{value.shape},{items})"
        if isinstance(value, ModuleType):
            if _is_trusted(value.__name__):
                return value.__name__
            self._owners[id(value)] = value
            self._files.note_module(value)
            return "module"
        if callable(value) and not _is_trusted(home := getattr(value, "__module__", None)):
            for holder in (getattr(value, "__self__", None), home, sys.modules.get(str(home))):
                self._files.note_module(holder)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, FunctionType) and _is_written(value):
            return self._function(value)
        if isinstance(value, MethodType):
            return self._text((value.__func__, value.__self__))
        if isinstance(value, functools.cached_property):
            return self._text(value.func)
        if _is_trusted(kind.__module__):
            for name in _WRAPPED:
                if callable(wrapped := getattr(value, name, None)):
                    return self._text((wrapped, list(getattr(value, "registry", {}).values())))
        if isinstance(value, FunctionType | BuiltinFunctionType | np.ufunc):
            holder = getattr(value, "__self__", None)
            return value.__name__ + ("" if isinstance(holder, ModuleType) else self._text(holder))
        return self._instance(value)

    def _items(self, items: Any) -> str:
        before = self._hashed
        texts = list(map(self._text, list(items.items() if type(items) is dict else items)))
        by_chance = self._loose and self._hashed > before and self._files_with_sets
        if isinstance(items, set | frozenset):
            texts.sort()
        elif by_chance and len(texts) > 1:
            self._reordered = True
            texts.sort()
        return ",".join(texts)

    def _class(self, kind: type) -> str:
        if _is_trusted(kind.__module__) or kind is type(self._game):
            return kind.__name__
        self._owners[id(kind)] = kind
        shape: Any = getattr(kind, "_fields", None), getattr(kind, "_field_defaults", None)
        if dataclasses.is_dataclass(kind):
            shape = [
                (field.name, field.default, field.default_factory, field.compare)
                for field in dataclasses.fields(kind)
            ]
        elif issubclass(kind, enum.Enum):
            shape = [(name, member.value) for name, member in kind.__members__.items()]
        self.parts[kind.__name__][id(kind)] = [shape, kind.__bases__]
        return kind.__name__

    def _instance(self, value: Any) -> str:
        """By what would be pickled of it, less what its class works out on demand."""
        name = self._class(type(value))
        self._hashed += 1
        if isinstance(value, enum.Enum):
            return f"{name}.{value.name}"
        if isinstance(value, set | frozenset):
            return f"{name}({self._items(value)})"
        if isinstance(value, _UNSTEADY):
            return name
        try:
            reduce: Any = copyreg.dispatch_table.get(type(value), lambda _: value.__reduce_ex__(4))
            _, arguments, *rest = reduce(value)
        except Exception:  # such as a lock or a file
            return name
        if rest and isinstance(rest[0], dict):
            rest[0] = {
                key: item
                for key, item in rest[0].items()
                if not isinstance(getattr(type(value), str(key), None), functools.cached_property)
            }
        parts = [list(part) if isinstance(part, Iterator) else part for part in rest]
        return name + "".join(self._text(part) for part in (arguments, *parts) if part is not None)

    def _function(self, function: FunctionType) -> str:
        if function not in self._sources:
            self._sources[function] = syntax.source_of(function.__code__)
            self._follow(function)
        source, code = self._sources[function], function.__code__
        given = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        written = {ast.unparse(target) for target in source.writes()} if source else set()
        given += [_contents(cell) for name, cell in cells if name not in written]
        said = source.text() if source and self._loose else syntax.bytecode(code)
        return said + ",".join(map(self._text, given))

    def _follow(self, function: FunctionType) -> None:
        code, source, space = function.__code__, self._sources[function], function.__globals__
        names = syntax.names_in(code)
        self._files.note_code(code)
        self._attributes |= names.attributes
        self._globals |= names.globals
        # Whether a nested function's annotations are evaluated depends on Python's version.
        said = source.text() if source else ascii(names.globals)
        for name in names.globals & space.keys():
            if ascii(name) in said and not _is_special(name):
                self.parts[name][id(space)] = [space[name]]
        for name in names.modules:
            for full in (name, f"{space.get('__package__')}.{name}".rstrip(".")):
                with contextlib.suppress(Exception):
                    self._text(importlib.import_module(full))
        kinds = {kind.__qualname__ for kind in type(self._game).__mro__}
        is_method = code.co_qualname.rpartition(".")[0] in kinds and code.co_argcount > 0
        if is_method:
            self._own |= names.own
        for target in source.writes() if source else ():
            holder, _, name = ast.unparse(target).rpartition(".")
            mine = is_method and holder == code.co_varnames[0]
            if source and (mine or (not holder and name in space and name in code.co_names)):
                self._caches.setdefault(name, source)
                self.parts.setdefault(name, {})


def _members(owner: Any) -> dict[str, list[Any]]:
    """What each attribute is: in an instance, and in each of users' classes that it belongs to."""
    if isinstance(owner, ModuleType):
        return {name: [value] for name, value in vars(owner).items()}
    found: dict[str, list[Any]] = defaultdict(list)
    for kind in (owner if isinstance(owner, type) else type(owner)).__mro__:
        for name, value in vars(kind).items() if not _is_trusted(kind.__module__) else ():
            found[name].append(value)
    for name, value in {} if isinstance(owner, type) else _own_data(owner).items():
        if not any(isinstance(other, functools.cached_property) for other in found[name]):
            found[name] = [value]
    return dict(found)


def _own_data(instance: object) -> dict[str, Any]:
    state = object.__getstate__(instance)
    parts = state if isinstance(state, tuple) else [state]
    return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}


def _is_special(name: str) -> bool:
    return (name.startswith("__") and name.endswith("__")) or name in ("_abc_impl", "_fields")


def _is_trusted(module: object) -> bool:
    """Whether a module's code counts only by its name."""
    return str(module).partition(".")[0] in _TRUSTED


def _is_written(function: Any) -> bool:
    """Whether this is a user's function, and not one that a library has made for a class."""
    if not isinstance(function, FunctionType) or "__create_fn__" in function.__code__.co_qualname:
        return False
    module = str(function.__globals__.get("__name__"))
    generated = module.startswith("namedtuple_") or function.__name__.startswith("__annotate")
    return not (generated or _is_trusted(module))


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _hash(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:16]
