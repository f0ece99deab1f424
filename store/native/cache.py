"""Kernels on disk, kept only for as long as all the sources that they are made of.

Numba stamps a kernel with its own file alone, though helpers and constants from other files are
compiled into it. Here the stamp covers every file that the kernel's module imports, however
indirectly.
"""

import ast
import functools
import glob
import hashlib
import importlib.util
import logging
import os
import pickle
import re
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_RELATIVE_IMPORT = re.compile(rb"^from \.[\w.]* import (?:\([^)]*\)|.*)", re.MULTILINE)


def keep_on_disk(dispatcher: Any) -> None:
    try:
        if stamp := _stamp(dispatcher.py_func.__module__):
            dispatcher._cache = _Cache(dispatcher.py_func, stamp)
    except RuntimeError:  # there is no folder that this user can write
        _advise()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any, stamp: str) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, which takes a quarter of a second."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            _advise()


class _Files:
    """A file for each signature of a kernel, named after all that decides its content.

    Numba numbers its files in an index. Two processes that compile at once can take the same
    number, and leave one signature with the other's code.
    """

    def __init__(self, folder: Path, base: str, stamp: str) -> None:
        """`base` is like `module.function-LINE.py311`."""
        self._folder, self._base, self._stamp = folder, base, stamp

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._base}.{self._stamp}.{_digest(repr(key).encode())}.nbc"

    def load(self, key: object) -> Any:
        with suppress(Exception):  # it is missing, another user's, or torn by a power cut
            saved_key, data = pickle.loads(self._path(key).read_bytes())
            return data if saved_key == key else None
        return None

    def save(self, key: object, data: object) -> None:
        partial = self._folder / f"{self._base}.{self._stamp}.{uuid.uuid4().hex[:16]}.tmp"
        try:
            partial.write_bytes(dumps((key, data)))
            partial.replace(self._path(key))
        finally:
            partial.unlink(missing_ok=True)
        for path in self._folder.glob(re.sub(r"-\d+\.", "-*.", glob.escape(self._base)) + ".*"):
            if self._stamp not in path.name:
                with suppress(OSError):
                    path.unlink()


@functools.cache
def _advise() -> None:
    logging.getLogger(__name__).warning(
        "Compiled kernels cannot be kept, so every run compiles them again. To keep them, set "
        "NUMBA_CACHE_DIR to a folder that you can write, on a disk with room."
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _stamp(module: str) -> str | None:
    """None if a source has changed since the package was imported, and so may not be what runs."""
    try:
        names = sources(module)
        files = [os.stat(sys.modules[name].__file__ or "") for name in names]
    except OSError:
        return None
    imported_at = sys.modules["negastore"]._IMPORTED_AT
    if any(imported_at < max(file.st_mtime, file.st_ctime) <= time.time() for file in files):
        return None
    return _digest(b"".join([numba.__version__.encode(), *(_read(name)[0] for name in names)]))


def sources(module: str) -> list[str]:
    """A module, and all of this package's that it imports."""
    names = [module]
    for name in names:
        names += [other for other in _read(name)[1] if other not in names]
    return names


@functools.cache
def _read(name: str) -> tuple[bytes, list[str]]:
    """A module's source, and those of this package's modules that it imports at its top."""
    module = sys.modules[name]
    source, names = Path(module.__file__ or "").read_bytes(), []
    for found in _RELATIVE_IMPORT.findall(source):
        statement: Any = ast.parse(found).body[0]
        relative = "." * statement.level + (statement.module or "")
        parent = importlib.util.resolve_name(relative, module.__package__)
        members = [f"{parent}.{alias.name}" for alias in statement.names]
        names += [member if member in sys.modules else parent for member in members]
    return source, list(dict.fromkeys(names))
