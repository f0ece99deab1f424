"""Games in users' own Python: running their files, reporting their errors, sending them away."""

import contextlib
import functools
import pickle
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from ..errors import GameError, InputError

UNSAVED = "__main__.py"
"""Stands for the file of a class that has none, as in a notebook."""

_MODULE_PREFIX = "_negastore_game_"
_OWN_PACKAGE = __name__.partition(".")[0]
_pickling = threading.Lock()


def load_module(path: Path) -> ModuleType:
    """Run a file as a module, with its neighbours importable."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    path = path.resolve()
    module = ModuleType(_MODULE_PREFIX + path.stem.replace(".", "_"))
    module.__file__ = str(path)
    # Dataclasses and Numba's cache look a module up by its name.
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise InputError(f"Cannot load {path}:\n{own_traceback(error)}") from error
    return module


def load_class(path: Path, name: str) -> Any:
    module = load_module(path)
    found = vars(module).get(name)
    if not isinstance(found, type):
        games = [
            f"{path.name}:{known}"
            for known, value in vars(module).items()
            if isinstance(value, type) and hasattr(value, "moves") and hasattr(value, "play")
        ]
        problem = f"{path.name} has no class {name!r}" if name else "The game's class is not named"
        raise InputError(f"{problem}. Write {' or '.join(games) or f'{path.name}:Class'}.")
    return found


def class_name(kind: type) -> str:
    """`FILE.py:Class`, without a folder, however the class was imported."""
    return f"{file_name(kind)}:{kind.__name__}"


def file_name(code: Any) -> str:
    """That of a class or a function, without a folder."""
    file = _file(sys.modules.get(getattr(code, "__module__", "")))
    if file is None:
        return UNSAVED
    return f"{file.parent.name if file.stem == '__init__' else file.stem}.py"


def own_traceback(error: BaseException) -> str:
    """An exception as Python prints it, without the frames that led to the user's code."""
    frames = error.__traceback__
    while frames and _is_own(frames):
        frames = frames.tb_next
    # A search that meets a fault has the rules meet it again, while it handles the first.
    later = error
    while (earlier := later.__context__) and not _is_own(earlier.__traceback__):
        later = earlier
    later.__context__ = None
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _is_own(frames: TracebackType | None) -> bool:
    module = frames.tb_frame.f_globals.get("__name__", "") if frames else ""
    return bool(module.startswith(f"{_OWN_PACKAGE}."))


def failure(error: Exception, position: str) -> GameError:
    return GameError(f"The game's code failed at position {position}:\n{own_traceback(error)}")


def reduce_rules(rules: Any) -> tuple[Any, ...]:
    """`__reduce__` for rules made from a `game` and an `identity`.

    A pickle normally only names a class. This one carries the user's code, since the process
    that reads it may be on a machine without the file.
    """
    import cloudpickle

    with _pickling, _by_value(cloudpickle, _modules(type(rules.game))):
        return _rebuild, (cloudpickle.dumps((type(rules), rules.game, rules.identity)),)


@functools.lru_cache(maxsize=4)
def _rebuild(data: bytes) -> Any:
    kind, game, identity = pickle.loads(data)
    return kind(game, identity)


@contextlib.contextmanager
def _by_value(cloudpickle: Any, modules: list[ModuleType]) -> Iterator[None]:
    before = cloudpickle.list_registry_pickle_by_value()
    added = {module for module in modules if module.__name__ not in before}
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _modules(kind: type) -> list[ModuleType]:
    """A class's own package or module, and those beside it unless they are installed ones."""
    name = kind.__module__.partition(".")[0]
    if name == _OWN_PACKAGE:
        return []
    folder = _folder(sys.modules.get(name))
    alone = folder is None or folder.name in ("site-packages", "dist-packages")
    return [
        module
        for other, module in sys.modules.copy().items()
        if "." not in other and other != _OWN_PACKAGE and getattr(module, "__name__", "") == other
        if other == name or (not alone and _folder(module) == folder)
    ]


def _file(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file) if isinstance(file, str) and not file.startswith("<") else None


def _folder(module: ModuleType | None) -> Path | None:
    """The folder from which a top-level module or package was imported."""
    file = _file(module)
    if file is None:
        return None
    return file.parent.parent if file.stem == "__init__" else file.parent
