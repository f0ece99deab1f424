"""Dicts that remember work on positions, within a shared allowance of memory."""

from collections.abc import Callable
from typing import Any

ROOM = 2**25
ENTRY_BYTES = 160
OBJECT_BYTES = 24
"""About what Python's objects take for each byte of their packing."""


class Memos:
    """Named dicts, which are all forgotten when they hold about `ROOM` bytes together.

    So an entry must depend on its key alone. Whoever adds one calls `charge`.
    """

    def __init__(self) -> None:
        self._named: dict[Any, dict[Any, Any]] = {}
        self._room = ROOM

    def get(self, name: Any, new: Callable[[], dict[Any, Any]] = dict) -> dict[Any, Any]:
        """Keep it only for the work at hand, so that it can be forgotten."""
        found = self._named.get(name)
        if found is None:
            found = self._named[name] = new()
            self.charge(1, 0)
        return found

    def charge(self, entries: int, size: int) -> None:
        self._room -= ENTRY_BYTES * entries + size
        if self._room < 0:
            self._named, self._room = {}, ROOM


class Packings(dict[Any, bytes]):
    """A memo that packs what it lacks."""

    def __init__(self, pack: Callable[[Any], bytes], memos: Memos) -> None:
        self._pack, self._charge = pack, memos.charge

    def __missing__(self, value: Any) -> bytes:
        packing = self[value] = self._pack(value)
        self._charge(1, OBJECT_BYTES * len(packing))
        return packing
