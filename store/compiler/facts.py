"""Type inference: what has been learned of a program, and how types combine.

The code is emitted under the narrowest assumptions that no earlier pass has refuted. Where it
refutes one that it has relied on, the pass is `spoiled` and is made again. Facts only widen, so a
pass comes in which all of them hold.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .types import (
    NEVER,
    Choice,
    Const,
    Float,
    Int,
    Never,
    Record,
    Seq,
    Type,
    Union,
    Unknown,
    bounds,
    field_names,
    is_frozen,
    is_tuple,
    name_of,
    width,
)  # fmt: skip

SHORT = 4
"""A longer tuple whose items are alike is kept in memory, where an index can find them."""
PATIENCE = 2
"""A type that has grown so many times is widened, so that it stops."""
DEEPEST = 12
STAND_INS: dict[type, Callable[[Any], Any]] = {}
"""For a class such as `dict`, what makes the library's equal of a constant."""

_TRANSIENT = Unknown(
    "A generator or an inner function is kept in a list, or from one turn of a loop to the next. "
    "Make it where it is used."
)


class List(Type):
    """The address of a list's header. Lists that may meet in one variable share their facts."""

    cls = list
    slots = ("ptr",)

    def __init__(
        self, facts: "Facts", length: int | None, contents: Const | None = None,
        loops: Iterable[int] = (),
    ) -> None:  # fmt: skip
        self._facts, self._parent = facts, self
        self._known: dict[str, Any] = {
            "item": NEVER, "length": length, "shuffled": False, "constant": False,
            "contents": contents,
        }  # fmt: skip
        self._relied: dict[str, int] = {}
        self._grown: set[int] = set()
        self.loops = set(loops)
        """The places of those that were under way wherever it was made."""

    @property
    def root(self) -> "List":
        while self._parent._parent is not self._parent:
            self._parent = self._parent._parent
        return self._parent

    def __eq__(self, other: object) -> bool:
        return isinstance(other, List) and self.root is other.root

    def __hash__(self) -> int:
        return 0

    def _rely(self, name: str) -> Any:
        self.root._relied[name] = self._facts.passes
        return self.root._known[name]

    item = property(lambda self: self._rely("item"))
    length = property(lambda self: self._rely("length"))
    shuffled = property(lambda self: self._rely("shuffled"))
    constant = property(lambda self: self._rely("constant"))
    contents = property(lambda self: self._rely("contents"))
    """The constant tuple that it was made of, if it never changes."""

    def learn(self, name: str, fact: Any) -> None:
        root = self.root
        if root._known[name] != fact:
            root._known[name] = fact
            self._facts.spoiled |= root._relied.get(name) == self._facts.passes

    def may_have(self, length: int | None) -> None:
        if self.root._known["length"] != length:
            self.learn("length", None)

    def may_be(self, contents: Const | None) -> None:
        if self.root._known["contents"] != contents:
            self.learn("contents", None)

    def may_hold(self, kind: Type) -> None:
        old = self.root._known["item"]
        if (new := self._facts.join(old, lasting(kind))) != old:
            grown = self.root._grown
            grown.add(self._facts.rounds)
            self.learn("item", self._facts.widen(old, new, len(grown) - PATIENCE))

    def unite(self, other: "List") -> None:
        a, b = self.root, other.root
        if a is b:
            return
        b._parent, a.loops = a, a.loops & b.loops
        a._grown |= b._grown
        a.may_have(b._known["length"])
        a.may_be(b._known["contents"])
        a.learn("item", self._facts.join(a._known["item"], b._known["item"]))
        for name in ("shuffled", "constant"):
            a.learn(name, a.root._known[name] or b._known[name])
        for name, relied in b._relied.items():
            if relied == self._facts.passes:
                self._facts.spoiled |= b._known[name] != a._rely(name)


class Facts:
    def __init__(self) -> None:
        self.passes = self.rounds = 0
        self.spoiled = False
        self.at: dict[Hashable, Any] = {}
        """What is known of each place in the code, for each way of reaching it."""
        self._opened: dict[int, tuple[Any, Type]] = {}
        self._met: dict[Hashable, int] = {}

    def opened(self, kind: Type) -> Type:
        """For a constant, the narrowest type that holds it in slots, but for its items."""
        if not isinstance(kind, Const):
            return kind
        value, cls = kind.value, kind.cls
        if cls in (int, bool) or isinstance(value, np.integer | np.bool_):
            return Int(cls, int(value), int(value))
        if cls in (float, np.float64):
            return Float(cls)
        if id(value) not in self._opened:
            self._opened[id(value)] = value, self._open(kind)
        return self._opened[id(value)][1]

    def _open(self, kind: Const) -> Type:
        value, cls = kind.value, kind.cls
        if cls is list:
            made = List(self, len(value))
            self._opened[id(value)] = value, made
            made.learn("constant", True)
            made.learn("item", self.common(value))
            return made
        if cls is frozenset:
            return Seq(frozenset, self.common(value))
        if cls is tuple and len(value) > SHORT:
            item = self.common(value)
            if len(value) > 4 * SHORT or not isinstance(item, Union):
                return Seq(tuple, item, len(value))
        if cls in STAND_INS and (equal := STAND_INS[cls](value)) is not None:
            value, cls = equal, type(equal)
        if is_tuple(cls):
            return Record(cls, tuple(map(Const, value)))
        if cls is slice or is_frozen(cls):
            return Record(cls, tuple(Const(getattr(value, name)) for name in field_names(cls)))
        return Choice((kind,))

    def common(self, values: Iterable[Any]) -> Type:
        """The type of any of some constants."""
        values = list(values)
        classes = set(map(type, values))
        if classes == {int} and min(values) < max(values):
            return Int(int, min(values), max(values))
        if classes == {str} and len(set(values)) > 1:
            return self.choice(map(Const, set(values)))
        return self.join_all(map(Const, values))

    def choice(self, options: Iterable[Const]) -> Choice:
        def order(option: Const) -> tuple[Any, ...]:
            name, met = name_of(option.value), self._met.setdefault(option, len(self._met))
            return option.value is not None, option.cls.__name__, len(name), name, met

        return Choice(tuple(sorted(dict.fromkeys(options), key=order)))

    def text(self, options: Iterable[Const]) -> Seq:
        """The type that spells out any of some strs, or of some bytes."""
        texts = [option.value for option in options]
        lengths = set(map(len, texts))
        items = self.common({item for text in texts for item in text})
        return Seq(type(texts[0]), items, lengths.pop() if len(lengths) == 1 else None)

    def join_all(self, kinds: Iterable[Type]) -> Type:
        found: Type = NEVER
        for kind in kinds:
            found = self.join(found, kind)
        return found

    def join(self, a: Type, b: Type) -> Type:
        """The narrowest type that holds the values of both."""
        if a is b or isinstance(b, Never) or a == b:
            return a
        if isinstance(a, Never):
            return b
        if isinstance(a, Unknown) or isinstance(b, Unknown):
            return a if isinstance(a, Unknown) else b
        members = list(members_of(self.opened(a)))
        for member in members_of(self.opened(b)):
            members = self._with(members, member)
        return members[0] if len(members) == 1 else Union(tuple(members))

    def _with(self, members: list[Type], new: Type) -> list[Type]:
        for place, old in enumerate(members):
            if (both := self._merged(old, new)) is not None:
                members[place] = both
                break
        else:
            members.append(new)
        spelled = {m.cls for m in members if isinstance(m, Seq) and m.cls in (str, bytes)}
        for place, old in enumerate(members):
            if isinstance(old, Choice) and (both_ways := spelled & {o.cls for o in old.options}):
                cls = both_ways.pop()
                rest = tuple(option for option in old.options if option.cls is not cls)
                members[place : place + 1] = [Choice(rest)] if rest else []
                return self._with(members, self.text(o for o in old.options if o.cls is cls))
        return sorted(members, key=lambda member: (type(member).__name__, _name(member)))

    def _merged(self, a: Type, b: Type) -> Type | None:
        """One member of a union for both, if they are of a family."""
        if a == b:
            return a
        if isinstance(a, Choice) and isinstance(b, Choice):
            within = b.places.keys() <= a.places.keys()
            return a if within else self.choice(a.options + b.options)
        if a.cls is not b.cls or isinstance(a, Choice) or isinstance(b, Choice):
            return None
        if isinstance(a, Int) and isinstance(b, Int):
            return Int(a.cls, min(a.low, b.low), max(a.high, b.high))
        if isinstance(a, List) and isinstance(b, List):
            a.unite(b)
            return a
        if isinstance(a, Record) and isinstance(b, Record):
            if len(a.items) == len(b.items) and not _are_unlike_arrays(a, b):
                return Record(a.cls, tuple(map(self.join, a.items, b.items)))
            if a.cls is not tuple:
                return None
        if not (isinstance(a, Record | Seq) and isinstance(b, Record | Seq)):
            return None
        a, b = self.spread(a), self.spread(b)
        length = a.length if a.length == b.length else None
        return Seq(a.cls, self.join(a.item, b.item), length, a.shuffled or b.shuffled)

    def spread(self, kind: Record | Seq) -> Seq:
        if isinstance(kind, Seq):
            return kind
        return Seq(tuple, self.join_all(kind.items), len(kind.items))

    def widen(self, old: Type, new: Type, force: int, depth: int = 0) -> Type:
        """What has grown from `old` to `new`, with room to spare if `force` is positive."""
        if force <= 0 or old == new or isinstance(old, Never):
            return new
        if depth > DEEPEST or _depth(new) > DEEPEST:
            return Unknown("A value is nested ever more deeply. Keep its parts in a flat list.")
        before = members_of(self.opened(old))
        if isinstance(new, Union):
            return self.join_all(self.widen(old, member, force, depth) for member in new.members)
        like: Any = next((m for m in before if type(m) is type(new) and m.cls is new.cls), None)
        if isinstance(new, Int) and like:
            most = 2 ** (width(new.low, new.high) - 1)
            low, high = (-most, most - 1) if new.cls is int else bounds(new.cls)
            low = new.low if new.low == like.low else 0 if new.low >= 0 else low
            return Int(new.cls, low, new.high if new.high == like.high else high)
        if isinstance(new, Record) and like and len(like.items) == len(new.items):
            pairs = zip(like.items, new.items, strict=True)
            return Record(new.cls, tuple(self.widen(a, b, force, depth + 1) for a, b in pairs))
        if isinstance(new, Seq) and like:
            return replace(new, item=self.widen(like.item, new.item, force, depth + 1))
        if isinstance(new, Choice) and force > PATIENCE and new not in before:
            texts = [o for o in new.options if o.cls is str and len(o.value) > 1]
            return self.join(new, self.text(texts)) if texts else new
        return new


def members_of(kind: Type) -> tuple[Type, ...]:
    return kind.members if isinstance(kind, Union) else (kind,)


def lasting(kind: Type) -> Type:
    """A type as a fact may hold it."""
    return _TRANSIENT if kind.codes else kind


def _name(kind: Type) -> str:
    return "" if isinstance(kind, Choice) else getattr(kind.cls, "__name__", "")


def _depth(kind: Type) -> int:
    return 1 + max(map(_depth, kind.parts), default=0)


def _are_unlike_arrays(a: Record, b: Record) -> bool:
    """The library's code for an array needs to know its first field, the dtype and dimensions."""
    return getattr(a.cls, "stands_for", None) is np.ndarray and a.items[0] != b.items[0]
