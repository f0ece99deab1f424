"""Packing many values at once: what `Packer` gives, with few steps of Python for each.

Looking a value up in a dict is far quicker than packing it, but `1`, `1.0`, `True` and a member of
an `IntEnum` are one key and four packings. So the types of all the values are read first, level by
level, and each combination of types has a dict of its own, in which equal keys pack alike.
"""

import dataclasses
import enum
import functools
import operator
from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from .memos import Memos, Packings
from .packing import FROZENSET, MAX_DEPTH, STR, TUPLE, Packer, UnsupportedError, field_names, head

DEEPEST = 8
"""Values that lie deeper are packed one by one."""
SAMPLE = 48

_join = b"".join


class BulkPacker:
    """Its packings lack the closing byte, which does not change their order."""

    def __init__(self, packer: Packer, memos: Memos, *, for_names: bool = False) -> None:
        """`for_names` refuses types whose values can pack alike and yet print differently."""
        self._packer, self._memos, self._for_names = packer, memos, for_names

    def pack(self, values: Sequence[Any], depth: int = 0) -> list[bytes]:
        kinds = set(map(type, values))
        if len(kinds) == 1:
            return self._of_one_kind(kinds.pop(), values, depth)
        groups: dict[type, list[Any]] = {kind: [] for kind in kinds}
        for value in values:
            groups[type(value)].append(value)
        packed = {kind: iter(self._of_one_kind(kind, groups[kind], depth)) for kind in kinds}
        return list(map(next, map(packed.__getitem__, map(type, values))))

    def _of_one_kind(self, kind: Any, values: Sequence[Any], depth: int) -> list[bytes]:
        if kind is str and not self._for_names and all(map(str.isascii, values)):
            return list(map(operator.add, _heads(STR, values), map(str.encode, values)))
        if depth < DEEPEST:
            if depth and kind in (tuple, frozenset) and _mostly_shared(values):
                ids = list(map(id, values))
                objects = dict(zip(ids, values, strict=True))
                packed = self._of_one_kind(kind, list(objects.values()), depth)
                return list(map(dict(zip(objects, packed, strict=True)).__getitem__, ids))
            # Whole positions seldom recur, unlike their parts.
            whole = depth == 0 and self._is_container(kind)
            if not whole and (kinds := self._levels(kind, values, depth)) is not None:
                return list(map(self._packings(kinds).__getitem__, values))
            if kind is frozenset or (kind is tuple and len(set(map(len, values))) > 1):
                return self._of_any_lengths(kind, values, depth)
            if self._is_container(kind):
                return self._by_columns(values, zip(*values, strict=True), depth)
        if self._for_names:
            raise UnsupportedError(f"a {kind.__name__} does not name a move by its packing")
        if depth < DEEPEST and self._packer.knows(kind) and _is_dataclass(kind):
            columns = (list(map(operator.attrgetter(name), values)) for name in field_names(kind))
            return self._by_columns(values, columns, depth)
        if kind is np.ndarray:
            return [self._array(array, depth) for array in values]
        return [self._packer.part(value, MAX_DEPTH - depth) for value in values]

    def _by_columns(self, values: Sequence[Any], columns: Iterable[Any], depth: int) -> list[bytes]:
        heads = repeat(self._packer.head(values[0]), len(values))
        depth += 1 if type(values[0]) is tuple else 2
        return list(map(_join, zip(heads, *(self.pack(c, depth) for c in columns), strict=True)))

    def _of_any_lengths(self, kind: type, values: Sequence[Any], depth: int) -> list[bytes]:
        items = iter(self.pack(list(chain.from_iterable(values)), depth + 1))
        parts: Iterable[Iterable[bytes]] = map(islice, repeat(items), map(len, values))
        heads = _heads(TUPLE if kind is tuple else FROZENSET, values)
        parts = parts if kind is tuple else map(sorted, parts)
        return list(map(operator.add, heads, map(_join, parts)))

    def _array(self, array: Any, depth: int) -> bytes:
        if array.dtype.kind not in "iu" or not (array.ndim and array.size):
            return self._packer.part(array, MAX_DEPTH - depth)
        ints = self._packings((frozenset([int]),))
        return self._packer.head(array) + _join(map(ints.__getitem__, array.ravel().tolist()))

    def _levels(self, kind: Any, values: Sequence[Any], depth: int) -> tuple[Any, ...] | None:
        """The one type of container at each level, then the set of types at the last.

        None unless all values with these types that are equal also pack alike.
        """
        containers: list[type] = []
        kinds = {kind}
        while len(kinds) == 1 and self._is_container(kind := next(iter(kinds))):
            containers.append(kind)
            if depth + len(containers) > DEEPEST:
                return None
            values = functools.reduce(operator.iadd, values, [])
            kinds = set(map(type, values))
        families = {_family(kind) for kind in kinds}
        if None in families or len(families) < len(kinds):
            return None
        return *containers, frozenset(kinds)

    def _is_container(self, kind: Any) -> bool:
        """Whether it is equal to another of its type only if their items are."""
        return kind in (tuple, frozenset) or (
            issubclass(kind, tuple)
            and self._packer.knows(kind)
            and not issubclass(kind, enum.Enum)
            and (kind.__eq__, kind.__hash__, kind.__iter__) == _OF_A_TUPLE
        )

    def _packings(self, kinds: tuple[Any, ...]) -> dict[Any, bytes]:
        return self._memos.get(kinds, lambda: Packings(self._packing_of(kinds), self._memos))

    def _packing_of(self, kinds: tuple[Any, ...]) -> Any:
        if len(kinds) == 1:
            return self._packer.part
        item = self._packings(kinds[1:]).__getitem__
        if kinds[0] is frozenset:
            return lambda value: head(FROZENSET, len(value)) + _join(sorted(map(item, value)))
        if kinds[0] is tuple:
            return lambda value: head(TUPLE, len(value)) + _join(map(item, value))
        return lambda value: self._packer.head(value) + _join(map(item, value))


_OF_A_TUPLE = (tuple.__eq__, tuple.__hash__, tuple.__iter__)


def _mostly_shared(values: Sequence[Any]) -> bool:
    """Whether the same objects keep coming, as do the parts that a move leaves alone."""
    return len(values) > SAMPLE and 2 * len(set(map(id, values[:SAMPLE]))) < SAMPLE


def _is_dataclass(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) and not issubclass(kind, enum.Enum)


def _heads(tag: int, values: Sequence[Any]) -> Iterable[bytes]:
    return map(head, repeat(tag), map(len, values))


@functools.lru_cache(maxsize=256)
def _family(kind: Any) -> type | None:
    """Atoms of different families are never equal. None for a type that is not to be looked up."""
    if kind in (int, bool):
        return int
    if kind in (str, type(None)):
        return kind  # type: ignore[no-any-return]
    if issubclass(kind, enum.Enum) and kind.__hash__ and len(set(kind)) == len(kind):
        return {int.__eq__: int, str.__eq__: str, object.__eq__: kind}.get(kind.__eq__)
    return None
