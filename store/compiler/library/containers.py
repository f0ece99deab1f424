"""Dicts, sets and deques, and the frozensets that are no masks."""

import collections
import collections.abc
import enum
import functools
import math
import operator as op
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..facts import STAND_INS
from ..primitives import (
    any_order,
    filled,
    peek,
    poke,
    refuse,
    retyped,
    shuffled,
    truncate,
    unrolled,
)  # fmt: skip
from ..registry import LIBRARY, implements, static
from ..types import is_data
from .iterators import NOTHING, names_of
from .lists import remove_at

LIBRARY_CODE = True
FIRST_HEADS = 32
_LOW = 2**30 - 1
_is_data: Any = static(is_data)


def _mixed(digest: int, more: int) -> int:
    return (digest * 1_000_003 + more) & _LOW


def digest(key: Any) -> Any:
    """From 0 to `_LOW`, and the same for equal keys. This also runs as Python."""
    if isinstance(key, float):
        return digest(int(key)) if abs(key) < math.inf else 0
    if isinstance(key, int | np.integer | np.bool_):
        number = int(key)
        return (number ^ number >> 21 ^ number >> 42) & _LOW
    if isinstance(key, enum.Enum) and not isinstance(key, str):
        return digest(key.name or "")
    found = 0
    if isinstance(key, str):
        for letter in key:
            found = _mixed(found, ord(letter))
    elif isinstance(key, tuple | bytes):
        for item in key:
            found = _mixed(found, digest(item))
    elif isinstance(key, frozenset):
        found = sum(_mixed(digest(item), 1) ^ digest(item) >> 3 for item in key) & _LOW
    elif isinstance(key, list | set | dict | np.ndarray):
        raise TypeError
    elif _is_data(type(key)):
        found = digest(tuple(getattr(key, name) for name in names_of(type(key))))
    return found


@dataclass(frozen=True, eq=False)
class Index:
    """Keys in their order, with chains of those whose digests are alike. -1 ends a chain."""

    keys: Any
    links: Any
    heads: Any

    def _head(self, key: Any) -> Any:
        found = digest(key)
        return (found ^ found >> 11) & len(self.heads) - 1

    def find(self, key: Any) -> Any:
        at = peek(self.heads, self._head(key))
        while at >= 0 and not peek(self.keys, at) == key:
            at = peek(self.links, at)
        return at

    def add(self, key: Any) -> None:
        any_order()
        self.keys.append(key)
        self.links.append(-1)
        first = len(self.keys) - 1
        if first > 2 * len(self.heads):
            for _ in range(3 * len(self.heads)):
                self.heads.append(-1)
            first = self._unlink()
        self._link(first)

    def _unlink(self) -> int:
        any_order()
        for at in range(len(self.heads)):
            poke(self.heads, at, -1)
        return 0

    def _link(self, first: Any) -> None:
        any_order()
        for at in range(first, len(self.keys)):
            head = self._head(peek(self.keys, at))
            poke(self.links, at, peek(self.heads, head))
            poke(self.heads, head, at)

    def remove(self, at: Any) -> None:
        remove_at(self.keys, at)
        truncate(self.links, len(self.keys))
        self._link(self._unlink())

    def clear(self) -> None:
        truncate(self.keys, 0)
        truncate(self.links, 0)
        self._unlink()

    def places(self) -> Any:
        """The keys, each with its place, for as long as their number stays."""
        any_order()
        count, at = len(self.keys), 0
        for key in self.keys:
            yield at, key
            at += 1
            if len(self.keys) != count:
                raise RuntimeError


def _new_index() -> Index:
    return Index([], [], filled(FIRST_HEADS, -1))


def _index_of(keys: list[Any]) -> Index:
    index = Index(keys, [], [-1] * 2 ** len(keys).bit_length())
    for at, key in enumerate(keys):
        index.links.append(index.heads[head := index._head(key)])
        index.heads[head] = at
    return index


def _lookup(items: Any) -> Any:
    return items if isinstance(items, set | frozenset) else set(items)


def _union(a: Any, b: Any) -> Any:
    found = set(a)
    found.update(b)
    return found


def _intersection(a: Any, b: Any) -> Any:
    if len(b) > len(a):  # Python keeps the items of the smaller
        return {item for item in a if item in b}
    return {item for item in b if item in a}


def _difference(a: Any, b: Any) -> Any:
    return {item for item in a if item not in b}


def _either(a: Any, b: Any) -> Any:
    return _union(_difference(a, b), _difference(b, a))


def _operator(method: Any, a: Any, b: Any) -> Any:
    if not (isinstance(a, set | frozenset) and isinstance(b, set | frozenset)):
        return NotImplemented
    return method(a, b) if isinstance(a, set) else frozenset(method(a, b))


def _ordered(order: Any, a: Any, b: Any) -> Any:
    if not isinstance(b, set | frozenset):
        return NotImplemented
    small, large = (b, a) if order in (op.gt, op.ge) else (a, b)
    return order(len(a), len(b)) and all(item in large for item in small)


def _combined(operation: Any, items: Any, others: Any) -> Any:
    """A method such as `union`, which takes any iterables."""
    items = set(items) if isinstance(items, set) and not others else items
    for place in unrolled(len(others)):
        other = others[place]
        items = operation(items, _lookup(other) if isinstance(items, set) else frozenset(other))
    return items


_OPERATORS = {op.or_: _union, op.and_: _intersection, op.sub: _difference, op.xor: _either}
LIBRARY.update({f: lambda a, b, m=m: _operator(m, a, b) for f, m in _OPERATORS.items()})


@dataclass(frozen=True, eq=False)
class Set:
    stands_for = set
    index: Index

    def __len__(self) -> int:
        return len(self.index.keys)

    def __iter__(self) -> Any:
        count = len(self)
        for key in shuffled(self.index.keys, True):
            yield key
            if len(self) != count:
                raise RuntimeError

    def __contains__(self, key: Any) -> Any:
        return self.index.find(frozenset(key) if isinstance(key, set) else key) >= 0

    def add(self, key: Any) -> None:
        if self.index.find(key) < 0:
            self.index.add(key)

    def update(self, *parts: Any) -> None:
        for place in unrolled(len(parts)):
            for key in parts[place]:
                self.add(key)

    def discard(self, key: Any) -> None:
        if (at := self.index.find(key)) >= 0:
            self.index.remove(at)

    def remove(self, key: Any) -> None:
        if key not in self:
            raise KeyError
        self.discard(key)

    def pop(self) -> None:
        refuse("Which item a set pops is an accident. Take min() of it, or keep a list.")

    def clear(self) -> None:
        self.index.clear()

    def copy(self) -> Any:
        return set(self)

    def _become(self, other: Any) -> Any:
        if other is NotImplemented:
            raise TypeError
        self.clear()
        self.update(other)
        return self

    def difference_update(self, other: Any) -> None:
        self._become(self.difference(other))

    def intersection_update(self, other: Any) -> None:
        self._become(self.intersection(other))

    def __ior__(self, other: Any) -> Any:
        if not isinstance(other, set | frozenset):
            raise TypeError
        self.update(other)
        return self

    def __iand__(self, other: Any) -> Any:
        return self._become(_operator(_intersection, self, other))

    def __isub__(self, other: Any) -> Any:
        return self._become(_operator(_difference, self, other))

    def __ixor__(self, other: Any) -> Any:
        return self._become(_operator(_either, self, other))

    def __eq__(self, other: Any) -> Any:
        return _ordered(op.eq, self, other)

    def __le__(self, other: Any) -> Any:
        return _ordered(op.le, self, other)

    def __lt__(self, other: Any) -> Any:
        return _ordered(op.lt, self, other)

    def __ge__(self, other: Any) -> Any:
        return _ordered(op.ge, self, other)

    def __gt__(self, other: Any) -> Any:
        return _ordered(op.gt, self, other)

    @implements(frozenset.union)
    def union(self, *others: Any) -> Any:
        return _combined(op.or_, self, others)

    @implements(frozenset.intersection)
    def intersection(self, *others: Any) -> Any:
        return _combined(op.and_, self, others)

    @implements(frozenset.difference)
    def difference(self, *others: Any) -> Any:
        return _combined(op.sub, self, others)

    @implements(frozenset.symmetric_difference)
    def symmetric_difference(self, other: Any) -> Any:
        return _combined(op.xor, self, (other,))

    @implements(frozenset.issubset)
    def issubset(self, other: Any) -> Any:
        return self <= _lookup(other)

    @implements(frozenset.issuperset)
    def issuperset(self, other: Any) -> Any:
        return self >= other if isinstance(other, frozenset) else all(key in self for key in other)

    @implements(frozenset.isdisjoint)
    def isdisjoint(self, other: Any) -> Any:
        if isinstance(self, frozenset) and isinstance(other, frozenset):
            return not self & other
        return not any(key in self for key in other)


@implements(set)
def _set(items: Any = ()) -> Any:
    found = Set(_new_index())
    found.update(items)
    return found


@implements(frozenset)
def _frozenset(items: Any) -> Any:
    return retyped(shuffled(_set(items).index.keys, False), frozenset)


@dataclass(frozen=True, eq=False)
class View:
    stands_for = collections.abc.ItemsView
    owner: Any
    part: str

    def __len__(self) -> int:
        return len(self.owner)

    def __iter__(self) -> Any:
        for at, key in self.owner.index.places():
            value = peek(self.owner.held, at)
            yield key if self.part == "keys" else value if self.part == "values" else (key, value)

    def __and__(self, other: Any) -> Any:
        return self._as_set() & set(other)

    def __or__(self, other: Any) -> Any:
        return self._as_set() | set(other)

    def __sub__(self, other: Any) -> Any:
        return self._as_set() - set(other)

    def _as_set(self) -> Any:
        if self.part == "values":
            raise TypeError
        return set(self)

    def __contains__(self, item: Any) -> Any:
        return item in self.owner if self.part == "keys" else any(one == item for one in self)


@dataclass(frozen=True, eq=False)
class Dict:
    stands_for: ClassVar[Any] = dict
    index: Index
    held: Any

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Any:
        return View(self, "keys")

    def __contains__(self, key: Any) -> Any:
        return self.index.find(key) >= 0

    def __getitem__(self, key: Any) -> Any:
        at = self.index.find(key)
        return peek(self.held, at) if at >= 0 else self._missing(key)

    def _missing(self, key: Any) -> Any:
        raise KeyError

    def __setitem__(self, key: Any, value: Any) -> None:
        if (at := self.index.find(key)) >= 0:
            poke(self.held, at, value)
        else:
            self.index.add(key)
            self.held.append(value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    @implements(dict.get)
    def get(self, key: Any, default: Any = None) -> Any:
        at = self.index.find(key)
        return peek(self.held, at) if at >= 0 else default

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = NOTHING) -> Any:
        if (at := self.index.find(key)) >= 0:
            self.index.remove(at)
            return remove_at(self.held, at)
        if default is NOTHING:
            raise KeyError
        return default

    def keys(self) -> Any:
        return View(self, "keys")

    def values(self) -> Any:
        return View(self, "values")

    def items(self) -> Any:
        return View(self, "items")

    def update(self, other: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value

    def clear(self) -> None:
        self.index.clear()
        truncate(self.held, 0)

    def copy(self) -> Any:
        return dict(self._plain())

    def _plain(self) -> Any:
        if self.stands_for is not dict:
            refuse("This compiles only for a plain dict.")
        return self

    def __or__(self, other: Any) -> Any:
        return self.copy().__ior__(other) if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        self._plain().update(other)
        return self

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self._plain()) == len(other) and all(
            key in other and other[key] == value for key, value in self.items()
        )


@implements(dict)
def _dict(items: Any = (), /, **more: Any) -> Any:
    found = Dict(_new_index(), [])
    found.update(items)
    found.update(more)
    return found


@dataclass(frozen=True, eq=False)
class Keywords(Dict):
    """What `**kwargs` is given. It cannot be changed, so that its names stay known."""

    of_keywords = True
    names: Any


_index_of_names: Any = static(functools.lru_cache(maxsize=256)(lambda n: _index_of(list(n))))


@implements("**")
def _keywords(names: Any, values: Any) -> Any:
    return Keywords(_index_of_names(names), values, names)


@implements(dict.fromkeys)
def _fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@dataclass(frozen=True, eq=False)
class DefaultDict(Dict):
    stands_for = collections.defaultdict
    default_factory: Any

    def _missing(self, key: Any) -> Any:
        self[key] = value = self.default_factory()
        return value


@implements(collections.defaultdict)
def _defaultdict(factory: Any) -> Any:
    return DefaultDict(_new_index(), [], factory)


@dataclass(frozen=True, eq=False)
class Counter(Dict):
    stands_for = collections.Counter

    def _missing(self, key: Any) -> Any:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, 0)

    def update(self, other: Any) -> None:
        if isinstance(other, dict):
            refuse("A Counter compiles with items to count, and not with a dict.")
        for key in other:
            self[key] += 1

    def most_common(self, n: Any = None) -> Any:
        found = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return found if n is None else found[: max(n, 0)]


@implements(collections.Counter)
def _counter(items: Any = ()) -> Any:
    found = Counter(_new_index(), [])
    found.update(items)
    return found


@dataclass(frozen=True, eq=False)
class Deque:
    stands_for = collections.deque
    held: Any

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Any:
        count = len(self.held)
        for item in self.held:
            yield item
            if len(self.held) != count:
                raise RuntimeError

    def __getitem__(self, index: Any) -> Any:
        return self.held[op.index(index)]

    def append(self, item: Any) -> None:
        self.held.append(item)

    def appendleft(self, item: Any) -> None:
        self.held.insert(0, item)

    def extend(self, items: Any) -> None:
        self.held.extend(items)

    def pop(self) -> Any:
        return self.held.pop()

    def rotate(self, by: Any = 1) -> None:
        cut = -by % max(len(self.held), 1)
        self.held[:] = self.held[cut:] + self.held[:cut]

    def popleft(self) -> Any:
        return self.held.pop(0)


@implements(collections.deque)
def _deque(items: Any = ()) -> Any:
    return Deque(list(items))


def _constant_dict(given: Any) -> Any:
    parts = _index_of(list(given)), list(given.values())
    if type(given) is collections.defaultdict:
        return ConstantDefaultDict(*parts, given.default_factory)
    return Counter(*parts) if type(given) is collections.Counter else Dict(*parts)


@dataclass(frozen=True, eq=False)
class ConstantDefaultDict(DefaultDict):
    def _missing(self, key: Any) -> Any:
        return self.default_factory()


STAND_INS[set] = lambda given: Set(_index_of(sorted(given, key=repr)))
STAND_INS.update(
    dict.fromkeys((dict, collections.defaultdict, collections.Counter), _constant_dict)
)
