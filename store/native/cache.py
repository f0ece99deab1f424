"""Kernels on disk, kept only for as long as all the sources that they are made of.

Numba stamps a kernel with its own file alone, though helpers and constants from other files are
compiled into it. Here the stamp covers every file that the kernel's module imports, however
indirectly.
"""

import ast
import functools
import hashlib
import importlib.util
import logging
import re
import sys
from pathlib import Path
from typing import Any

_RELATIVE_IMPORT = re.compile(rb"^from \.[\w.]* import (?:\([^)]*\)|.*)", re.MULTILINE)


def keep_on_disk(dispatcher: Any) -> None:
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # there is no folder that this user can write
        _advise()
        return
    stamp, files = _stamp(dispatcher.py_func.__module__), dispatcher._cache._cache_file
    # Numba compares the version before it unpickles anything, and writes an index before its data.
    files._version += stamp
    files._data_name_pattern = files._data_name_pattern.replace("{", stamp + ".{")


@functools.cache
def _advise() -> None:
    logging.getLogger(__name__).warning(
        "Compiled kernels cannot be kept, so every run compiles them again. To keep them, set "
        "NUMBA_CACHE_DIR to a folder that you can write."
    )


@functools.cache
def _stamp(module: str) -> str:
    names, digest = [module], hashlib.sha256()
    for name in names:
        source, imported = _read(name)
        digest.update(source)
        names += [other for other in imported if other not in names]
    return digest.hexdigest()[:16]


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
