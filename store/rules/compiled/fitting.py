"""The layout that holds some values, and has a little room for others like them."""

import enum
import itertools
import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ...compiler.domains import built, values_of
from ...compiler.errors import Obstacle, UncompilableError
from ...compiler.facts import SHORT, Facts
from ...compiler.types import MASK_BITS, Seq, bounds, field_names, is_frozen, is_tuple, key_of
from ..plain.packing import BYTES, STR, TUPLE, Packer, head
from .layouts import (
    SMALL,
    Either,
    Grid,
    Handful,
    Layout,
    Members,
    Number,
    Options,
    Product,
    Run,
    Shifted,
    Text,
)  # fmt: skip

FEW_WORDS = 12
"""More strs than this in one place are boards, which are spelled out."""
FEW_MEMBERS = 10
"""A move has a bit for each item of a set that may have only so many."""
MOST_OPTIONS = 1024
MOST_VARYING = 127
"""Beyond this, the packings of lengths are not in their order."""
SPARE_BITS = 4
"""For a number that stands alone, such as a count of moves. One of many, as on a board, has 1."""


class Fitter:
    """Without a packer it is for moves, which are not stored, and keep NumPy's classes."""

    def __init__(self, packer: Packer | None) -> None:
        self._packer = packer
        self._pack: Callable[[Any], bytes] = packer.part if packer else lambda v: repr(v).encode()

    def layout(self, values: list[Any], spare: int = SPARE_BITS) -> Layout:
        families: dict[Hashable, list[Any]] = defaultdict(list)
        for value in values:
            families[_family(value)].append(value)
        for cls in (str, bytes):
            if len(words := set(families.get(cls, ()))) > FEW_WORDS and max(map(len, words)) > 1:
                families["text", cls] = families.pop(cls)
        if all(family in (None, bool, str, bytes, float, enum.Enum) for family in families):
            return self._options(values)
        lengths = [family for family in families if _is_sequence(family)]
        if len(lengths) > 1 and not _are_short(lengths):
            families["run"] = [value for family in lengths for value in families.pop(family)]
        if len(families) == 1:
            return self._member(*families.popitem(), spare)
        parts = {}
        numbers = families.pop(int, []) if self._packer else []
        if small := [number for number in numbers if number in SMALL]:
            low, high = _range(small, min(spare, 1))
            parts[self._pack(0)] = Number(
                (int, np.integer), max(low, SMALL[0]), min(high, SMALL[-1])
            )
        if large := [number for number in numbers if number not in SMALL]:
            parts[self._pack(large[0])] = Number((int, np.integer), *_range(large, spare), True)
        others = {
            min(map(self._pack, some[:1])): self._member(f, some, spare)
            for f, some in families.items()
        }
        ordered = sorted(
            (parts | others).items(), key=lambda pair: pair[0] if self._packer else repr(pair[1])
        )
        return Either(None, b"", tuple(layout for _, layout in ordered))

    def _member(self, family: Any, values: list[Any], spare: int) -> Layout:
        first = values[0]
        cls: Any = type(first)
        if cls is int or isinstance(first, np.integer):
            low, high = _range(list(map(int, values)), spare)
            if not self._packer and cls is int and low == 0:
                width = max((n // (n & -n) for n in values if n), default=0).bit_length()
                if (shifted := Shifted(high, width)).bits < high.bit_length():
                    return shifted
            least, most = (low, high) if cls is int else bounds(cls)
            return Number(
                (int, np.integer) if self._packer else (cls,), max(low, least), min(high, most)
            )
        if cls is frozenset:
            items = [item for value in values for item in value]
            members = self._set(items)
            if self._packer or members.bits <= FEW_MEMBERS:
                return members
            sizes = range(min(map(len, values)), max(map(len, values)) + 1)
            few = Handful(frozenset, sizes[0], (b"",) * len(sizes), self.layout(items, 0))
            return few if few.bits < members.bits else members
        if cls is np.ndarray:
            return self._array(values)
        if family in (("text", str), ("text", bytes)):
            return self._text(values)
        if family == "run":
            items = [item for value in values for item in value]
            return self._run(TUPLE, values, self.layout(items, min(spare, 1)))
        if cls is list or is_tuple(cls) or is_frozen(cls):
            return self._product(values, spare)
        return self._options(values)

    def _options(self, values: list[Any]) -> Options:
        if bool in set(map(type, values)):
            values = [*values, False, True]
        enums = {type(value) for value in values if isinstance(value, enum.Enum)}
        values = [*values, *(member for cls in enums for member in cls)]
        by_packing = {self._pack(one): one for one in {key_of(v): v for v in values}.values()}
        if len(by_packing) > MOST_OPTIONS or any(isinstance(v, set | dict) for v in values):
            raise _unfit(values[0], "Use ints, or tuples or frozensets of them.")
        packings = tuple(sorted(by_packing))
        return Options(tuple(map(by_packing.get, packings)), packings, self._packer is not None)

    def _product(self, values: list[Any], spare: int) -> Layout:
        """Items that look alike share a layout, since what one holds another may."""
        cls = type(values[0])
        columns = list(zip(*map(_items, values), strict=True))
        groups: list[tuple[set[Hashable], list[int]]] = []
        for at, column in enumerate(columns):
            looks = set(map(self._looks, column))
            met = [group for group in groups if group[0] & looks]
            groups = [group for group in groups if not group[0] & looks]
            groups.append(
                (looks.union(*(g[0] for g in met)), [at, *(i for g in met for i in g[1])])
            )
        parts: dict[int, Layout] = {}
        for _, places in groups:
            pooled = [item for at in sorted(places) for item in columns[at]]
            parts |= dict.fromkeys(
                places, self.layout(pooled, min(spare, 1) if len(places) > 2 else spare)
            )
        if cls in (tuple, list) and len(groups) == 1 and len(columns) > SHORT:
            return self._run(TUPLE, values, parts[0])
        start = self._packer.head(values[0]) if self._packer else b""
        return Product(cls, start, tuple(parts[at] for at in range(len(columns))))

    def _looks(self, value: Any) -> Any:
        if type(value) is int:
            return int, value in SMALL and value < 64
        if type(value) is frozenset and not self._packer:
            return frozenset, len(value)
        return (str, len(value) > 1) if type(value) is str else _family(value)

    def _run(self, tag: int, values: list[Any], item: Layout) -> Run:
        least, most = min(map(len, values)), max(map(len, values))
        if least + 1 < most:
            least, most = 0, max(most, min(most + most // 2, MOST_VARYING))
        if least < most > MOST_VARYING:
            raise _unfit(max(values, key=len), f"A length that varies may be up to {MOST_VARYING}.")
        heads = tuple(head(tag, count) for count in range(least, most + 1))
        return Run(type(values[0]), least, heads, item)

    def _text(self, values: list[Any]) -> Run:
        letters = sorted({letter for value in values for letter in value})
        if isinstance(values[0], bytes):
            letters = list(range(min(2 ** max(letters).bit_length(), 256)))
        packings = tuple(
            bytes([one]) if isinstance(one, int) else one.encode(errors="surrogatepass")
            for one in letters
        )
        item = Options(tuple(letters), packings, True)
        run = self._run(BYTES if isinstance(values[0], bytes) else STR, values, item)
        return run if item.longest == 1 else Text(str, run.least, run.heads, item)

    def _array(self, values: list[Any]) -> Grid:
        first, cells = values[0], np.array(values)
        if first.dtype.kind not in "iub" or not first.ndim:
            raise _unfit(first, "Use an array of ints.")
        item = Fitter(self._packer).layout([cells.min().item(), cells.max().item()], 1)
        start = self._packer.head(first) if self._packer else b""
        return Grid(np.ndarray, first.size, (start,), item, first.dtype.type, first.shape)

    def _set(self, met: list[Any]) -> Members:
        items: dict[Any, Any] = {}
        for item in met:
            first = items.setdefault(item, item)
            if self._packer and repr(first) != repr(item) and not self._packer.alike(first, item):
                raise _unfit(item, f"Elsewhere that set has {first!r}, which is equal to it.")
        for rounded in (True, False):
            if (grid := _grid(list(items), rounded)) and Seq(
                frozenset, kind := Facts().common(grid)
            ).mask:
                members = tuple(values_of(kind))
                packings = tuple(map(self._pack, members))
                if not self._packer or list(packings) == sorted(packings):
                    return Members(members, packings, frozenset(members))
        if len(items) > MOST_OPTIONS:
            raise _unfit(frozenset(items), f"Sets may have {MOST_OPTIONS} different items in all.")
        members = tuple(sorted(items, key=self._pack))
        return Members(members, tuple(map(self._pack, members)), None)


def _unfit(value: Any, advice: str) -> UncompilableError:
    reason = (
        f"A position or a move holds {reprlib.repr(value)}, which compiled code cannot. {advice}"
    )
    return UncompilableError([Obstacle(None, reason)])


def _family(value: Any) -> Any:
    """Values of one family begin their packings alike."""
    cls = type(value)
    if cls in (tuple, list):
        return cls, len(value)
    if cls is np.ndarray:
        return value.dtype.str, value.shape
    return None if value is None else enum.Enum if isinstance(value, enum.Enum) else cls


def _is_sequence(family: Any) -> bool:
    return isinstance(family, tuple) and family[0] is tuple


def _are_short(lengths: list[Any]) -> bool:
    return all(0 < count <= SHORT for _, count in lengths)


def _items(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return value
    return [getattr(value, name) for name in field_names(type(value))]


def _range(numbers: list[int], spare: int) -> tuple[int, int]:
    low, high = min(numbers), max(numbers)
    bits = max(max(high, ~low).bit_length() + (low < 0), 1)
    limits = [limit for limit in (63, 64, 127, 128) if limit >= bits]
    if not limits:
        raise _unfit(max(low, high, key=abs), "Split it into ints of up to 128 bits.")
    bits = min(bits + spare * (bits > 2), limits[0])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if low < 0 else (0, 2**bits - 1)


def _grid(items: list[Any], rounded: bool) -> list[Any]:
    """All items whose parts are like these, if there are not too many."""
    if len(set(map(_family, items))) != 1:
        return items if all(isinstance(one, str | enum.Enum | None) for one in items) else []
    cls = type(items[0])
    if cls is int:
        low, high = _range(items, 0) if rounded else (min(min(items), 0), max(items))
        return list(range(low, high + 1)) if high - low < MASK_BITS else []
    if not (is_tuple(cls) or is_frozen(cls)):
        return list(dict.fromkeys(items)) if cls is not frozenset else []
    axes = [_grid(list(column), rounded) for column in zip(*map(_items, items), strict=True)]
    few = math.prod(map(len, axes)) <= MASK_BITS
    return [built(cls, parts) for parts in itertools.product(*axes)] if few else []
