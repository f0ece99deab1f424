"""Positions for another process, whose game has copies of this one's classes.

A pickle names a class by its module. To import that would fail there, or make a further copy, whose
enums the game would not know for its own.
"""

import io
import pickle
import sys
from collections.abc import Mapping
from typing import Any

SHARED_PACKAGES = {*sys.stdlib_module_names, "numpy"}


def own_class(name: str) -> type:
    """Stands in a pickle for a look-up among the reader's classes."""
    raise pickle.UnpicklingError(name)


def dumps(value: object, classes: Mapping[str, type]) -> bytes:
    """Raises `PicklingError` if it holds a user's class that is none of these."""
    names = {id(kind): name for name, kind in classes.items()}

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if id(part) in names:
                return own_class, (names[id(part)],)
            if isinstance(part, type) and part.__module__.split(".")[0] not in SHARED_PACKAGES:
                raise pickle.PicklingError(part.__name__)
            return NotImplemented

    Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


def loads(data: bytes, classes: Mapping[str, type]) -> Any:
    """Raises `KeyError` if it holds a class that is none of these."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found = super().find_class(module, name)
            return classes.__getitem__ if found is own_class else found

    return Unpickler(io.BytesIO(data)).load()
