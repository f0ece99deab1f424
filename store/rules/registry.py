"""From what a user calls a game to its `Rules`. A game's module is imported when it is needed."""

import importlib
import operator
import os
import pickle
import re
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ..errors import Error, InputError
from ..values import MAX_VALUE
from . import options, user_code
from .checks import digest
from .checks.users import is_users
from .compiled.decorator import is_compiled
from .identity import EXTERNAL, Identity
from .interface import Rules
from .kernels.game import CompiledGame, TunedGame
from .listing import ALIASES, BUILT_IN, FROM_FILES, SUFFIXES, catalog, installed
from .zobrist import checked_seed

_GAMES = "negastore.games."
_SUFFIX = re.compile(rf"\.({'|'.join(SUFFIXES)}|py)(?=:|$)", re.IGNORECASE)


class Game(NamedTuple):
    identity: Identity
    rules: Rules | None
    """None if the game has none, or if loading them would run code that is not installed."""

    def required_rules(self) -> Rules:
        if self.rules is None:
            raise self.identity.rules_needed()
        return self.rules


def find(game: object, seed: int = 0) -> Game:
    """The game that is given as text, a path, a user's class or instance, or `Rules`."""
    seed = checked_seed(seed)
    if isinstance(game, Rules):
        return _game(game if game.identity.seed == seed else game.with_seed(seed))
    if isinstance(game, str | os.PathLike):
        return _from_text(os.fsdecode(game), seed)
    if isinstance(game, type):
        return _from_class(_name_of(game), game, {}, seed)
    _check_is_game(type(game).__name__, game)
    written = options.of_instance(game)
    # A built-in game's name promises that its options are enough to load it again.
    hidden = any(text.startswith(options.DIGEST) for text in written.values())
    name = (user_code.class_name if hidden else _name_of)(type(game))
    return _adapt(name, game, written, options.defaults(type(game)), seed)


@runtime_checkable
class Judged(Protocol):
    """Rules whose reading of a file takes judgement, which a store keeps. See `Rules.read_as`."""

    def for_new_store(self) -> Rules:
        """The reading once it has been checked, which may take seconds."""


def for_new_store(game: object) -> Game:
    found = find(game)
    if isinstance(found.rules, Judged) and not isinstance(game, Rules):
        return _game(found.rules.for_new_store())
    return found


def load(game: object, seed: int = 0) -> Rules:
    return find(game, seed).required_rules()


def matching(stored: Identity, game: object = None) -> Game:
    """A store's game: `game` if that is the same, or else loaded by its name where that is safe."""
    if game is not None:
        found = find(game, stored.seed)
        found = _game(found.rules.read_as(stored)) if found.rules else found
    elif stored.name in FROM_FILES:
        found = _game(_module(FROM_FILES[stored.name]).restore(stored))
    elif stored.name in BUILT_IN or stored.name in installed():
        found = _from_name(stored.name, stored.options, stored.seed)
    else:
        return Game(stored, None)
    check_same(stored, found.identity)
    return Game(stored, found.rules and found.rules.keyed_as(stored))


def parcel(rules: Rules) -> bytes:
    """Rules for another process. A game that goes by name finds its kernels in the cache there."""
    game = rules if ":" in rules.identity.name else rules.identity
    return pickle.dumps((game, rules.digests if is_users(rules) else {}))


def from_parcel(data: bytes) -> Rules:
    """Refuses installed code that differs from the sender's, as it may in an old process."""
    game, sent = pickle.loads(data)
    rules = game if isinstance(game, Rules) else matching(game).rules
    if rules is None:
        raise InputError(f"The game {game} is not installed on a worker. Install it there.")
    # Code that was sent has no source here, without which a cache cannot be told from data.
    own = rules.digests if is_users(rules) else {}
    comparable = {name for name in sent.keys() & own.keys() if sent[name][0]}
    if changed := [name for name in digest.changes(sent, own) if name in comparable]:
        raise InputError(
            f"A worker has other code or data for {rules.identity.name} than this process: "
            f"{digest.listed(changed)}. Install the same on every machine, and restart the workers."
        )
    return rules


def check_same(stored: Identity, given: Identity) -> None:
    """Raise an `InputError` that names the difference, unless these are one game."""
    cure = "Give the store's game, or use a new store."
    if not _same_name(stored.name, given.name):
        raise InputError(f"The store holds the game {stored}, not {given}. {cure}")
    if stored.source != given.source:
        raise InputError(f"The file's game differs from the one that the store holds. {cure}")
    for name in stored.options | given.options:
        old = stored.options.get(name, given.defaults.get(name, "(absent)"))
        new = given.options.get(name, given.defaults.get(name, "(absent)"))
        if old != new:
            raise InputError(f"The store's game is {stored}: {name} is {old}, not {new}. {cure}")
    for name in ("version", "max_value", "loops"):
        old, new = options.written(getattr(stored, name)), options.written(getattr(given, name))
        if old != new:
            raise InputError(
                f"The rules of {stored.name} have changed: {name} was {old} and is now {new}. "
                "Go back to the old rules, or use a new store."
            )


def _game(rules: Rules) -> Game:
    return Game(rules.identity, rules)


def _from_text(text: str, seed: int) -> Game:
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
    module = _module(FROM_FILES[SUFFIXES[suffix[1].lower()]])
    return _game(module.load(path, options.split(rest), seed))


def _path(text: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} cannot be the name of a file.")
    return os.path.expanduser(text)


def _from_name(name: str, given: dict[str, str], seed: int) -> Game:
    if name in BUILT_IN:
        module, _, member = BUILT_IN[name].partition(":")
        maker = getattr(_module(module), member)
        is_class = isinstance(maker, type)
        return _from_class(name, maker, given, seed) if is_class else _game(maker(given, seed))
    try:
        kind = installed()[name].load()
    except Exception as error:
        raise InputError(
            f"Cannot load the installed game {name}:\n{user_code.own_traceback(error)}"
        ) from error
    return _from_class(name, kind, given, seed)


def _from_class(name: str, kind: Any, given: dict[str, str], seed: int) -> Game:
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
    written = {key: options.written(value) for key, value in arguments.items()}
    return _adapt(name, game, written, options.defaults(kind), seed)


def _adapt(
    name: str, game: Any, written: dict[str, str], defaults: dict[str, str], seed: int
) -> Game:
    version, loops = str(getattr(game, "version", 1)), getattr(game, "loops", True)
    if loops not in (True, False):
        raise InputError(f"In the game {name}, loops must be True or False, not {loops!r}.")
    if hasattr(game, "symmetries") and not isinstance(game, CompiledGame):
        written.setdefault("symmetry", "on")
        defaults["symmetry"] = "off"  # a store from before the class had symmetries merged none
    identity = Identity(
        name, written, version, _max_value(game), bool(loops), seed, defaults=defaults
    )
    if name == EXTERNAL:
        return Game(identity, None)
    _check_is_game(name, game)
    return _game(_adapter(game)(game, identity))


def _adapter(game: object) -> type[Rules]:
    """Each is imported only for its own games, since guards bring in Numba."""
    if isinstance(game, TunedGame):
        from .kernels.adapter import CompiledRules

        return CompiledRules
    if isinstance(game, CompiledGame):
        from .kernels.guarded import GuardedRules

        return GuardedRules
    if is_compiled(game):
        from .compiled.adapter import CompiledClassRules

        return CompiledClassRules
    from .plain.adapter import PlainRules

    return PlainRules


def _max_value(game: object) -> int | None:
    value = getattr(game, "max_value", None)
    if value is not None and not (hasattr(value, "__index__") and 1 <= value <= MAX_VALUE):
        raise InputError(f"max_value must be a whole number from 1 to {MAX_VALUE}, not {value!r}.")
    return None if value is None else operator.index(value)


def _check_is_game(name: str, game: object) -> None:
    needed = () if isinstance(game, CompiledGame) else ("start", "moves", "play", "value")
    if lacking := [method for method in needed if not callable(getattr(game, method, None))]:
        raise InputError(
            f"{name} is not a game: it has no method {', '.join(lacking)}. A game has "
            "start(), moves(position), play(position, move) and value(position)."
        )


def _name_of(kind: type) -> str:
    name = kind.__module__.removeprefix(_GAMES).partition(".")[0]
    if kind.__module__.startswith(_GAMES) and name in BUILT_IN:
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
    return importlib.import_module(_GAMES + name)
