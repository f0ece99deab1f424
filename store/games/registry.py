"""From what a user calls a game to its `Rules`. A game's module is imported when it is needed."""

import dataclasses
import importlib
import operator
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import Error, InputError
from ..values import MAX_VALUE
from . import options, user_code
from .listing import ALIASES, BUILT_IN, catalog, installed
from .rules import Identity, Rules
from .zobrist import checked_seed

__all__ = ["catalog", "check_same", "load", "restore"]

_SUFFIX = re.compile(r"\.(json|sgf|py)(?=:|$)", re.IGNORECASE)
_FILE_GAMES = {"json": "graph", "sgf": "tsumego"}


def load(game: object, seed: int = 0) -> Rules:
    """The rules of a game given as text, a path, a user's class or instance, or `Rules`."""
    seed = checked_seed(seed)
    if isinstance(game, Rules):
        return _reseeded(game, seed)
    if isinstance(game, str | os.PathLike):
        return _from_text(os.fsdecode(game), seed)
    if isinstance(game, type):
        return _from_class(_name_of(game), game, {}, seed)
    _check_is_game(type(game).__name__, game)
    written = options.of_instance(game)
    # A built-in game's name promises that its options are enough to load it again.
    hidden = any(text.startswith(options.DIGEST) for text in written.values())
    return _rules((user_code.class_name if hidden else _name_of)(type(game)), game, written, seed)


def restore(identity: Identity) -> Rules | None:
    """The rules of a stored game, or None if that would run code that is not installed."""
    if identity.name in _FILE_GAMES.values():
        rules: Rules = _module(identity.name).restore(identity)
        return rules
    if identity.name in BUILT_IN or identity.name in installed():
        return _from_name(identity.name, identity.options, identity.seed)
    return None


def check_same(stored: Identity, given: Identity) -> None:
    """Raise an `InputError` that names the difference, unless these are one game."""
    cure = "Give the store's game, or use a new store."
    if not _same_name(stored.name, given.name):
        raise InputError(f"The store holds the game {stored}, not {given}. {cure}")
    if stored.source != given.source:
        raise InputError(f"The file's game differs from the one that the store holds. {cure}")
    for name in stored.options | given.options:
        old, new = stored.options.get(name, "(absent)"), given.options.get(name, "(absent)")
        if old != new:
            raise InputError(f"The store's game is {stored}: {name} is {old}, not {new}. {cure}")
    for name in ("version", "max_value", "loops"):
        old, new = options.written(getattr(stored, name)), options.written(getattr(given, name))
        if old != new:
            raise InputError(
                f"The rules of {stored.name} have changed: {name} was {old} and is now {new}. "
                "Go back to the old rules, or use a new store."
            )


def _from_text(text: str, seed: int) -> Rules:
    name, _, rest = map(str.strip, text.partition(":"))
    suffixes = list(_SUFFIX.finditer(text))
    # A path may hold colons and an option may name a file, so see which file there is.
    files = [suffix for suffix in suffixes if os.path.isfile(_path(text[: suffix.end()]))]
    if not files:
        name = ALIASES.get(name.lower(), name.lower() if name.lower() in BUILT_IN else name)
        if name in BUILT_IN or name in installed():
            return _from_name(name, options.split(rest), seed)
        if not suffixes:
            known = ", ".join(game["name"] for game in catalog())
            raise InputError(f"There is no game {name!r}. The games are {known}.")
    suffix = (files or suffixes)[0]
    path, rest = _path(text[: suffix.end()]), text[suffix.end() + 1 :]
    if suffix[1].lower() == "py":
        name, _, rest = rest.partition(":")
        given = options.split(rest)
        kind = user_code.load_class(Path(path), name.strip())
        return _from_class(user_code.class_name(kind), kind, given, seed)
    rules: Rules = _module(_FILE_GAMES[suffix[1].lower()]).load(path, options.split(rest), seed)
    return rules


def _path(text: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} cannot be the name of a file.")
    return os.path.expanduser(text)


def _from_name(name: str, given: dict[str, str], seed: int) -> Rules:
    if name == "openspiel":
        rules: Rules = _module(name).load(given, seed)
        return rules
    if name in BUILT_IN:
        return _from_class(name, getattr(_module(name), BUILT_IN[name]), given, seed)
    try:
        kind = installed()[name].load()
    except Exception as error:
        raise InputError(
            f"Cannot load the installed game {name}:\n{user_code.own_traceback(error)}"
        ) from error
    return _from_class(name, kind, given, seed)


def _from_class(name: str, kind: Any, given: dict[str, str], seed: int) -> Rules:
    if not callable(kind):
        raise InputError(f"The game {name} must be a class.")
    also = ["symmetry"] if hasattr(kind, "symmetries") else []
    arguments = options.arguments(name, kind, given, also)
    try:
        game = kind(**arguments)
    except Error:
        raise
    except ValueError as error:
        raise InputError(f"Cannot set up the game {name}: {error}") from error
    except Exception as error:
        raise InputError(
            f"Cannot set up the game {name}:\n{user_code.own_traceback(error)}"
        ) from error
    if "symmetry" in given and "symmetry" not in arguments:
        arguments["symmetry"] = options.read("symmetry", given["symmetry"], bool)
    return _rules(name, game, {key: options.written(arguments[key]) for key in arguments}, seed)


def _rules(name: str, game: Any, written: dict[str, str], seed: int) -> Rules:
    if name in ("chess", "external"):
        kind = getattr(_module(name), f"{BUILT_IN[name]}Rules")
    elif _is_compiled(game):
        # Guards import Numba, which a query can do without if the game answers in plain Python.
        trusted = isinstance(game, _module("compiled").Interpretable)
        kind = _module("compiled").CompiledRules if trusted else _module("guarded").GuardedRules
    else:
        _check_is_game(name, game)
        kind = _module("plain").PlainRules
        if hasattr(game, "symmetries"):
            written.setdefault("symmetry", "on")
    version, loops = str(getattr(game, "version", 1)), getattr(game, "loops", True)
    if loops not in (True, False):
        raise InputError(f"In the game {name}, loops must be True or False, not {loops!r}.")
    rules: Rules = kind(game, Identity(name, written, version, _max_value(game), bool(loops), seed))
    return rules


def _max_value(game: object) -> int | None:
    value = getattr(game, "max_value", None)
    if value is not None and not (hasattr(value, "__index__") and 1 <= value <= MAX_VALUE):
        raise InputError(f"max_value must be a whole number from 1 to {MAX_VALUE}, not {value!r}.")
    return None if value is None else operator.index(value)


def _is_compiled(game: object) -> bool:
    # No game can derive from a class that has not been imported, and importing it costs Numba.
    module = sys.modules.get(f"{__package__}.compiled")
    return module is not None and isinstance(game, module.CompiledGame)


def _check_is_game(name: str, game: object) -> None:
    needed = () if _is_compiled(game) else ("start", "moves", "play", "value")
    if lacking := [method for method in needed if not callable(getattr(game, method, None))]:
        raise InputError(
            f"{name} is not a game: it has no method {', '.join(lacking)}. A game has "
            "start(), moves(position), play(position, move) and value(position)."
        )


def _reseeded(rules: Any, seed: int) -> Rules:
    identity = dataclasses.replace(rules.identity, seed=seed)
    if identity != rules.identity and identity.source is not None:
        rules = _module(identity.name).restore(identity)
    elif identity != rules.identity:
        rules = type(rules)(rules.game, identity)
    reseeded: Rules = rules
    return reseeded


def _name_of(kind: type) -> str:
    name = kind.__module__.removeprefix(f"{__package__}.").partition(".")[0]
    if kind.__module__.startswith(f"{__package__}.") and name in BUILT_IN:
        return name
    return user_code.class_name(kind)


def _same_name(first: str, second: str) -> bool:
    """A user's class is one game, whether it came from a file, an instance or an entry point."""
    if first == second:
        return True
    (file, kind), (other_file, other_kind) = _origin(first), _origin(second)
    return kind == other_kind and (file == other_file or user_code.UNSAVED in (file, other_file))


def _origin(name: str) -> tuple[str, str]:
    if name not in BUILT_IN and (entry := installed().get(name)):
        return f"{entry.module.rpartition('.')[2]}.py", entry.attr
    file, _, kind = name.rpartition(":")
    return file, kind


def _module(name: str) -> ModuleType:
    return importlib.import_module(f".{name}", __package__)
