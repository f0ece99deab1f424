"""A game's options: read from text, given to a constructor, and written in one canonical way."""

import ast
import contextlib
import enum
import hashlib
import inspect
import math
import re
import sys
import types
import typing
from collections.abc import Collection, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import InputError

DIGEST = "#"
"""Begins the text that stands in for an option whose value cannot be seen."""

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "on or off", int: "a whole number", float: "a number", type(None): "none"}
_NEXT_OPTION = re.compile(r"\s*[\w-]+\s*=")
_EMPTY = inspect.Parameter.empty
_UNIONS = typing.Union, types.UnionType


def split(text: str) -> dict[str, str]:
    """Read `name=value,...`. A comma stays in a value inside brackets, or if no `name=` follows."""
    pieces, start, depth = [], 0, 0
    for mark in re.finditer(r"[][(),]", text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "," and depth <= 0 and _NEXT_OPTION.match(text, mark.end()):
            pieces.append(text[start : mark.start()])
            start = mark.end()
    pieces.append(text[start:].strip().removesuffix(","))
    options: dict[str, str] = {}
    for piece in filter(None, pieces):
        if not _NEXT_OPTION.match(piece):
            raise InputError(f"Cannot read the option {piece!r}. Write options as name=value,...")
        name, _, value = map(str.strip, piece.partition("="))
        name = name.replace("-", "_")
        if name in options:
            raise InputError(f"The option {name} is given twice.")
        options[name] = value
    return options


def check_known(game: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            listing = f"Its options are {', '.join(known)}." if known else "It takes none."
            raise InputError(f"The game {game} has no option {name!r}. {listing}")


def arguments(
    game: str, factory: Any, given: Mapping[str, str], also: Collection[str] = ()
) -> dict[str, Any]:
    """All of a constructor's arguments, defaults included. The options in `also` are left out."""
    parameters = _parameters(factory)
    check_known(game, given, [*parameters, *(name for name in also if name not in parameters)])
    values = {}
    for name, parameter in parameters.items():
        if name not in given and parameter.default is _EMPTY:
            raise InputError(f"The game {game} needs the option {name}. Add {name}=... to it.")
        if name not in given or given[name] == written(parameter.default):
            values[name] = parameter.default
        else:
            values[name] = read(name, given[name], _kind(factory, parameter))
    return values


def defaults(factory: Any) -> dict[str, str]:
    given = {name: parameter.default for name, parameter in _parameters(factory).items()}
    return {name: written(value) for name, value in given.items() if value is not _EMPTY}


def read(name: str, text: str, kind: Any) -> Any:
    """The value of an option whose annotation is `kind`."""
    try:
        return _convert(text, kind)
    except ValueError:
        raise InputError(f"The option {name} must be {_expected(kind)}, not {text!r}.") from None


def written(value: Any) -> str:
    """The canonical text of an option's value."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, int | float | str | PurePath):
        return str(value)
    if isinstance(value, tuple | list | set | frozenset | dict):
        return _written_collection(value)
    # An address would differ from run to run.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def of_instance(game: object) -> dict[str, str]:
    """The options that a game was made with, from its attributes of the same names.

    Where one is missing, a digest of the attributes stands in, so that different games differ.
    """
    parameters = _parameters(type(game))
    found = {name: getattr(game, name, getattr(game, f"_{name}", _EMPTY)) for name in parameters}
    missing = {name for name, value in found.items() if value is _EMPTY or inspect.ismethod(value)}
    if missing or any(type(found[name]) is not type(parameters[name].default) for name in found):
        with contextlib.suppress(Exception):
            if _digest(type(game)()) == _digest(game):
                return defaults(type(game))
    return {name: _digest(game) if name in missing else written(found[name]) for name in found}


def _digest(game: object) -> str:
    slots = {name: getattr(game, name, None) for name in getattr(game, "__slots__", ())}
    attributes = written(getattr(game, "__dict__", {}) | slots)
    return DIGEST + hashlib.sha256(attributes.encode(errors="replace")).hexdigest()[:12]


def _written_collection(value: Collection[Any]) -> str:
    def inner(item: Any) -> str:
        nested = isinstance(item, tuple | list | set | frozenset | dict)
        return f"[{written(item)}]" if nested else written(item)

    if isinstance(value, dict):
        return ",".join(sorted(f"{inner(key)}:{inner(item)}" for key, item in value.items()))
    items = [inner(item) for item in value]
    return ",".join(sorted(items) if isinstance(value, set | frozenset) else items)


def _parameters(factory: Any) -> dict[str, inspect.Parameter]:
    return {
        name: parameter
        for name, parameter in inspect.signature(factory).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _kind(factory: Any, parameter: inspect.Parameter) -> Any:
    kind = parameter.annotation
    if isinstance(kind, str):
        holder = types.SimpleNamespace(__annotations__={"option": kind})
        try:
            kind = typing.get_type_hints(holder, vars(sys.modules[factory.__module__]))["option"]
        except Exception:  # such as a name that is imported only for type checkers
            kind = _EMPTY
    if kind is _EMPTY and parameter.default not in (_EMPTY, None):
        return type(parameter.default)
    return kind


def _convert(text: str, kind: Any) -> Any:
    origin, members = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in _UNIONS:
        if type(None) in members and text.lower() == "none":
            return None
        for member in members:
            with contextlib.suppress(ValueError):
                return _convert(text, member)
        raise ValueError(text)
    if choices := _choices(kind):
        for name, choice in choices.items():
            if name == text or (text not in choices and name.lower() == text.lower()):
                return choice
        raise ValueError(text)
    if origin in (tuple, list, set, frozenset):
        return origin(_items(text, members))
    if kind is type(None) or (kind is float and not math.isfinite(float(text))):
        raise ValueError(text)
    if kind in (int, float, str) or (isinstance(kind, type) and issubclass(kind, PurePath)):
        return kind(text)
    return _guess(text)


def _items(text: str, members: tuple[Any, ...]) -> list[Any]:
    if re.search(r".[][()].", text):
        nested = _guess(f"[{text}]")
        if not isinstance(nested, list):
            raise ValueError(text)
        return [_frozen(item) for item in nested]
    kind = members[0] if len(set(members) - {...}) == 1 else _EMPTY
    return [_convert(item, kind) for item in re.findall(r"[^][(),;\s]+", text)]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _guess(text: str) -> Any:
    words = {"on": True, "off": False, "none": None}
    try:
        return words[text] if text in words else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def _choices(kind: Any) -> Mapping[str, Any]:
    if kind is bool:
        return _SWITCH
    if typing.get_origin(kind) is typing.Literal:
        return {written(choice): choice for choice in typing.get_args(kind)}
    return kind.__members__ if isinstance(kind, enum.EnumType) else {}


def _expected(kind: Any) -> str:
    if typing.get_origin(kind) in _UNIONS:
        return " or ".join(map(_expected, typing.get_args(kind)))
    return _EXPECTED.get(kind) or " or ".join(_choices(kind)) or "a list such as 3,4,5"
