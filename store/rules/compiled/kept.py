"""Programs on disk, so that a later run neither plays its sample nor translates.

A file has the steps of a `Snapshot`, their digest, and the program. It serves only if the steps
give that digest again. Its name is a digest of everything else that went into it.
"""

import enum
import functools
import hashlib
import io
import pickle
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba.core import event

from ...compiler.disk import prune, read, write
from ...compiler.domains import built
from ...compiler.machine import host, object_code
from ...compiler.reads import WAYS, code_of
from ...compiler.snapshot import Snapshot, UnsureError, public_name
from ...compiler.source import Sources
from ...compiler.types import field_names, is_frozen, is_tuple
from ..plain.interpreter import Interpreter
from .program import Program, cache_folder, translated
from .widening import COMPILING, Growth

Built = tuple[Program, dict[str, bytes]]
"""With each entry's object code. The program may lack its texts."""


def obtained(plain: Interpreter, options: Any, growth: Growth, sources: Sources) -> Built:
    """Raises `UncompilableError`."""
    roots = {name: value for name, value in vars(plain).items() if name != "packer"}
    path = None
    with suppress(Exception):  # whatever cannot be digested or loaded is compiled
        snapshot = Snapshot(roots)
        facts = repr((_environment(), snapshot.digest(), options, growth))
        path = cache_folder() / f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.program"
        return _loaded(read(path) or b"", snapshot, sources)
    with event.trigger_event(COMPILING, data=plain):
        program = translated(plain, growth, sources)
        codes = {name: object_code(text, cache_folder()) for name, text in program.texts.items()}
    if path:
        with suppress(Exception):
            snapshot, file = Snapshot(roots), io.BytesIO()
            pickle.dump((snapshot.record(sources.reads), snapshot.digest()), file)
            _Pickler(file, snapshot).dump((program._replace(texts={}), codes))
            write(path, file.getvalue())
    prune(cache_folder())
    return program, codes


def _loaded(data: bytes, snapshot: Snapshot, sources: Sources) -> Built:
    steps, digest = pickle.load(file := io.BytesIO(data))
    snapshot.repeat(steps)
    if snapshot.digest() != digest:
        raise UnsureError
    for way, number, _ in steps:
        if WAYS[way] is code_of:  # for workers, which may lack the files
            sources.load(snapshot.objects[number])
    found: Built = _Unpickler(file, snapshot).load()
    return found


class _Pickler(pickle.Pickler):
    """It gives the game's own objects by their numbers."""

    def __init__(self, file: io.BytesIO, snapshot: Snapshot) -> None:
        super().__init__(file)
        self._numbers = snapshot.numbers

    def persistent_id(self, value: Any) -> int | None:
        return self._numbers.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        cls = type(value)
        if public_name(value) or (public_name(cls) and not isinstance(value, type | FunctionType)):
            return NotImplemented
        if isinstance(value, enum.Flag):
            return cls, (value.value,)
        if is_tuple(cls) or is_frozen(cls):
            return built, (cls, [getattr(value, name) for name in field_names(cls)])
        raise UnsureError


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, snapshot: Snapshot) -> None:
        super().__init__(file)
        self._objects = snapshot.objects

    def persistent_load(self, number: int) -> Any:
        return self._objects[number]


@functools.cache
def _environment() -> str:
    """Raises if one of our files has changed since it may have been imported."""
    package = sys.modules[__name__.partition(".")[0]]
    folder, digest = Path(package.__file__ or "").parent, hashlib.sha256()
    parts = folder.glob("*.py"), *((folder / name).rglob("*.py") for name in ("compiler", "rules"))
    for path in (path for part in parts for path in sorted(part)):
        digest.update(path.read_bytes())
        if package._IMPORTED_AT < max(path.stat().st_mtime, path.stat().st_ctime) <= time.time():
            raise UnsureError
    return repr((digest.hexdigest(), sys.version, sys.flags.optimize, np.__version__, host()))
