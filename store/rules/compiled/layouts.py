"""Where the parts of a position or a move lie among a row's bits, in the order of its packing.

`read`, `write`, `pack`, `unpack` and `precedes` are compiled, with `self` a constant. They take a
row and the bit `at` which the value begins. Bits that are not in use are 0, so equal values have
equal rows. `write` tells whether the value fits. `pack` and `unpack` also take a place in some
bytes and give the next, or -1 for bytes that do not fit; they must agree with `plain.packing`.
"""

import dataclasses
import enum
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...compiler.domains import built
from ...compiler.library.arrays import over
from ...compiler.primitives import (
    any_order,
    assembled,
    assume,
    bits_at,
    fields,
    from_mask,
    is_few,
    known,
    lowest_bit,
    mask_of,
    need_order,
    peek,
    poke,
    retyped,
    set_bits,
    split,
    unrolled,
    view,
    wrapped,
)  # fmt: skip
from ...compiler.registry import static
from ...compiler.types import key_of
from ..plain.packing import FIRST_SMALL, FROZENSET, INT, STR, ZERO, head

LIBRARY_CODE = True
SHIFT_BITS = 7
SMALL = range(FIRST_SMALL - ZERO, 256 - ZERO)
"""The ints that pack into one byte."""


class Layout:
    """A *digit* is a part that has no parts. A `plain` one orders as its packing does."""

    plain = True

    @cached_property
    def bits(self) -> int:
        raise NotImplementedError

    @cached_property
    def longest(self) -> int:
        """The most bytes that its packing takes."""
        raise NotImplementedError

    def digits(self) -> Iterator[tuple[int, Any]]:
        """The bits of each, and its layout unless it is plain."""
        yield self.bits, None if self.plain else self

    def __repr__(self) -> str:
        """Is the same in every process, and differs for layouts that differ."""
        shown = [getattr(self, field.name) for field in dataclasses.fields(self) if field.repr]  # type: ignore[arg-type]
        return f"{type(self).__name__}{[getattr(one, '__name__', one) for one in shown]}"

    def decode(self, row: int) -> Any:
        """`read`, in Python, from the low bits of an int."""
        raise NotImplementedError


def _low(row: int, bits: int) -> int:
    return row & (1 << bits) - 1


def _bits_for(count: int) -> int:
    return max(count - 1, 0).bit_length()


def _put(text: Any, out: Any, place: int) -> Any:
    for at in range(len(text)):
        poke(out, place + at, peek(text, at))
    return _after(place, len(text))


def _after(place: int, count: int) -> Any:
    return assume(place, 0, 2**40) + count


def _skip(text: Any, data: Any, place: int) -> Any:
    for at in range(len(text)):
        if peek(data, _after(place, at)) & 255 != peek(text, at):
            return -1
    return _after(place, len(text))


def _find(texts: Any, data: Any, place: int) -> Any:
    """Which of some texts comes next, and the place after it."""
    at = 0
    while at < len(texts):
        if (end := _skip(peek(texts, at), data, place)) >= 0:
            return assume(at, 0, len(texts) - 1), end
        at += 1
    return 0, -1


def _byte_count(number: int) -> int:
    return 0 if number in SMALL else number.bit_length() // 8 + 1


@dataclass(frozen=True, eq=False, repr=False)
class Number(Layout):
    classes: tuple[Any, ...]
    """The one that is read, and any others that are written."""
    low: int
    high: int
    large: bool = False
    """Whether it leaves the `SMALL` ones to another member of an `Either`."""

    plain = property(lambda self: self.low in SMALL and self.high in SMALL)

    @cached_property
    def bits(self) -> int:
        return _bits_for(self.high - self.low + 1)

    @cached_property
    def longest(self) -> int:
        return 1 if self.plain else 2 + max(map(_byte_count, (self.low, self.high)))

    def decode(self, row: int) -> Any:
        return self.classes[0](self.low + _low(row, self.bits))

    def _number(self, row: Any, at: int) -> Any:
        return assume(bits_at(row, at, self.bits), 0, self.high - self.low) + self.low

    def read(self, row: Any, at: int) -> Any:
        number = self._number(row, at)
        return number if self.classes[0] is int else wrapped(number, self.classes[0])

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, self.classes) or isinstance(value, bool | enum.Enum):
            return False
        number = int(value)
        if not self.low <= number <= self.high or (self.large and number in SMALL):
            return False
        set_bits(row, at, self.bits, assume(number, self.low, self.high) - self.low)
        return True

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        number = self._number(row, at)
        if number in SMALL:
            poke(out, place, number + ZERO)
            return _after(place, 1)
        poke(out, place, INT)
        poke(out, _after(place, 1), count := _byte_count(number))
        for byte in range(count):
            poke(out, _after(place, 2 + byte), number >> 8 * byte)
        return _after(place, 2 + count)

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        tag = peek(data, place) & 255
        if tag >= FIRST_SMALL:
            return _after(place, 1) if self.write(tag - ZERO, row, at) else -1
        count = peek(data, _after(place, 1))
        if self.plain or tag != INT or not 1 <= count <= self.longest - 2:
            return -1
        number = peek(data, _after(place, 1 + count))
        for byte in range(count - 1, 0, -1):
            if not self.low >> 8 <= number <= self.high >> 8:
                return -1
            number = assume(number, self.low >> 8, self.high >> 8) << 8
            number |= peek(data, _after(place, 1 + byte)) & 255
        return _after(place, 2 + count) if self.write(number, row, at) else -1

    def precedes(self, first: Any, second: Any, at: int) -> Any:
        a, b = self._number(first, at), self._number(second, at)
        a_count, b_count = _byte_count(a), _byte_count(b)
        if a_count != b_count:
            return a_count != 0 and (b_count == 0 or a_count < b_count)
        shift = lowest_bit(a ^ b) & ~7
        return a >> shift & 255 < b >> shift & 255 if a_count else a < b


@dataclass(frozen=True, eq=False, repr=False)
class Shifted(Layout):
    """A move that is a few cells of a bitboard: how far up they lie, and then their bits."""

    high: int
    width: int

    @cached_property
    def bits(self) -> int:
        return SHIFT_BITS + self.width

    def decode(self, row: int) -> Any:
        return _low(row >> SHIFT_BITS, self.width) << _low(row, SHIFT_BITS)

    def read(self, row: Any, at: int) -> Any:
        shift = assume(bits_at(row, at, SHIFT_BITS), 0, self.high.bit_length() - 1)
        return assume(bits_at(row, at + SHIFT_BITS, self.width) << shift, 0, self.high)

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, int) or isinstance(value, bool | enum.Enum):
            return False
        shift = lowest_bit(value) if value else 0
        if not 0 <= value <= self.high or value >> shift >> self.width:
            return False
        set_bits(row, at, SHIFT_BITS, shift)
        set_bits(row, at + SHIFT_BITS, self.width, value >> shift)
        return True


@static
def _place_among(options: tuple[Any, ...], value: Any) -> int:
    keys = list(map(key_of, options))
    return keys.index(key) if (key := key_of(value)) in keys else -1


@dataclass(frozen=True, eq=False, repr=False)
class Options(Layout):
    """One of some constants, such as strs, enums, bools and `None`."""

    options: tuple[Any, ...] = dataclasses.field(repr=False)
    packings: tuple[bytes, ...]
    stored: bool
    """Whether NumPy's scalars stand for Python's, as in a position."""

    @cached_property
    def bits(self) -> int:
        return _bits_for(len(self.options))

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.packings))

    def decode(self, row: int) -> Any:
        return self.options[_low(row, self.bits)]

    def place(self, row: Any, at: int) -> Any:
        return assume(bits_at(row, at, self.bits), 0, len(self.options) - 1)

    def read(self, row: Any, at: int) -> Any:
        return peek(self.options, self.place(row, at))

    def _place_of(self, value: Any) -> Any:
        if self.stored and isinstance(value, np.generic):
            value = value.item()
        if is_few(value):
            return _place_among(self.options, value)
        if isinstance(value, str | bytes | float):
            for one, option in enumerate(self.options):
                if type(value) is type(option) and value == option:
                    return one
        return -1

    def write(self, value: Any, row: Any, at: int) -> Any:
        place = split(value, lambda member: self._place_of(member))
        if place >= 0:
            set_bits(row, at, self.bits, place)
        return place >= 0

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        return _put(peek(self.packings, self.place(row, at)), out, place)

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        found, end = _find(self.packings, data, place)
        set_bits(row, at, self.bits, found)
        return end


@dataclass(frozen=True, eq=False, repr=False)
class Product(Layout):
    """A short tuple, a record or a list, whose items have layouts of their own."""

    cls: Any
    head: bytes
    parts: tuple[Any, ...]

    @cached_property
    def starts(self) -> tuple[int, ...]:
        return tuple(sum(part.bits for part in self.parts[:at]) for at in range(len(self.parts)))

    @cached_property
    def bits(self) -> int:
        return sum(part.bits for part in self.parts)

    @cached_property
    def longest(self) -> int:
        return len(self.head) + sum(part.longest for part in self.parts)

    def digits(self) -> Iterator[tuple[int, Any]]:
        for part in self.parts:
            yield from part.digits()

    def decode(self, row: int) -> Any:
        items = [part.decode(row >> at) for part, at in zip(self.parts, self.starts, strict=True)]
        return items if self.cls is list else built(self.cls, items)

    def read(self, row: Any, at: int) -> Any:
        items: Any = ()
        for one in unrolled(len(self.parts)):
            items = assembled(tuple, *items, self.parts[one].read(row, at + self.starts[one]))
        return list(items) if self.cls is list else assembled(self.cls, *items)

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, self.cls) or type(value) is not self.cls:
            return False
        items = value if isinstance(value, tuple | list) else fields(value)
        if len(items) != len(self.parts):
            return False
        for one in unrolled(len(self.parts)):
            if not self.parts[one].write(items[one], row, at + self.starts[one]):
                return False
        return True

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        place = _put(self.head, out, place)
        for one in unrolled(len(self.parts)):
            place = self.parts[one].pack(row, at + self.starts[one], out, place)
        return place

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        place = _skip(self.head, data, place)
        for one in unrolled(len(self.parts)):
            if place < 0:
                return -1
            place = self.parts[one].unpack(data, place, row, at + self.starts[one])
        return place


@dataclass(frozen=True, eq=False, repr=False)
class Run(Layout):
    """A tuple, list, str or bytes whose items are alike. It begins with its length less `least`."""

    cls: Any
    least: int
    heads: tuple[bytes, ...]
    """For each length."""
    item: Any

    @cached_property
    def start(self) -> int:
        return _bits_for(len(self.heads))

    @cached_property
    def most(self) -> int:
        return self.least + len(self.heads) - 1

    @cached_property
    def bits(self) -> int:
        return int(self.start + self.most * self.item.bits)

    @cached_property
    def longest(self) -> int:
        return int(len(self.heads[-1]) + self.most * self.item.longest)

    def digits(self) -> Iterator[tuple[int, Any]]:
        yield self.start, None
        yield from list(self.item.digits()) * self.most

    def decode(self, row: int) -> Any:
        places = range(self.least + _low(row, self.start))
        items = [self.item.decode(row >> self.start + one * self.item.bits) for one in places]
        return "".join(items) if self.cls is str else self.cls(items)

    def _extra(self, row: Any, at: int) -> Any:
        return assume(bits_at(row, at, self.start), 0, len(self.heads) - 1)

    def _at(self, at: int, one: int) -> Any:
        return at + self.start + assume(one, 0, self.most - 1) * self.item.bits

    def read(self, row: Any, at: int) -> Any:
        count = self.least + self._extra(row, at)
        items = tuple(self.item.read(row, self._at(at, one)) for one in range(count))
        if known(count) and not known(len(items)):
            items = view(items, 0, count)
        return retyped(items, self.cls) if self.cls in (str, bytes) else self.cls(items)

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, self.cls) or type(value) is not self.cls:
            return False
        if not self.least <= len(value) <= self.most:
            return False
        need_order(value)
        set_bits(row, at, self.start, len(value) - self.least)
        for one in range(assume(len(value), self.least, self.most)):
            if not self.item.write(peek(value, one), row, self._at(at, one)):
                return False
        return True

    def _head(self, row: Any, at: int) -> Any:
        return peek(self.heads, self._extra(row, at))

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        extra, one = self._extra(row, at), 0
        place = _put(self._head(row, at), out, place)
        while one < self.least + extra:
            place, one = self.item.pack(row, self._at(at, one), out, place), one + 1
        return place

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        (extra, place), one = _find(self.heads, data, place), 0
        set_bits(row, at, self.start, extra)
        while one < self.least + extra and place >= 0:
            place, one = self.item.unpack(data, place, row, self._at(at, one)), one + 1
        return place


@dataclass(frozen=True, eq=False, repr=False)
class Text(Run):
    """A str that is not ASCII. Its packing begins with the count of its bytes, not its letters."""

    @cached_property
    def byte_heads(self) -> tuple[bytes, ...]:
        return tuple(head(STR, count) for count in range(self.most * self.item.longest + 1))

    @cached_property
    def longest(self) -> int:
        return len(self.byte_heads[-1]) + len(self.byte_heads) - 1

    def digits(self) -> Iterator[tuple[int, Any]]:
        yield self.bits, self

    def _head(self, row: Any, at: int) -> Any:
        count, one = 0, 0
        while one < self.least + self._extra(row, at):
            letter = peek(self.item.packings, self.item.place(row, self._at(at, one)))
            count, one = _after(count, len(letter)), one + 1
        return peek(self.byte_heads, assume(count, 0, len(self.byte_heads) - 1))

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        (count, place), one = _find(self.byte_heads, data, place), 0
        end = _after(max(place, 0), count)
        while one < self.most and 0 <= place < end:
            place, one = self.item.unpack(data, place, row, self._at(at, one)), one + 1
        if place != end or one < self.least:
            return -1
        set_bits(row, at, self.start, one - self.least)
        return place

    def precedes(self, first: Any, second: Any, at: int) -> Any:
        if (a := self._head(first, at)) != (b := self._head(second, at)):
            return a < b
        one = 0
        while one < self.most:
            x, y = (self.item.place(row, self._at(at, one)) for row in (first, second))
            if x != y:
                return x < y
            one += 1
        return False


@dataclass(frozen=True, eq=False, repr=False)
class Grid(Run):
    """An array, which is read as a read-only one."""

    scalar: Any
    shape: tuple[int, ...]

    def decode(self, row: int) -> Any:
        items = [self.item.decode(row >> one * self.item.bits) for one in range(self.most)]
        return np.array(items, self.scalar).reshape(self.shape)

    def read(self, row: Any, at: int) -> Any:
        cells = (
            wrapped(self.item.read(row, self._at(at, one)), self.scalar) for one in range(self.most)
        )
        return over(view(tuple(cells), 0, self.most), self.scalar, self.shape)

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, np.ndarray):
            return False
        if value.dtype != self.scalar or value.shape != self.shape:
            return False
        for one, item in enumerate(value.flat):
            if not self.item.write(item.item(), row, self._at(at, one)):
                return False
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Handful(Run):
    """A move's frozenset of a few items out of many, as a list of them."""

    def read(self, row: Any, at: int) -> Any:
        count = self.least + self._extra(row, at)
        return frozenset(self.item.read(row, self._at(at, one)) for one in range(count))

    def write(self, value: Any, row: Any, at: int) -> Any:
        any_order()
        if not isinstance(value, frozenset) or not self.least <= len(value) <= self.most:
            return False
        set_bits(row, at, self.start, len(value) - self.least)
        one = 0
        for item in value:
            if not self.item.write(item, row, self._at(at, one)):
                return False
            one = assume(one, 0, self.most - 1) + 1
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Members(Layout):
    """A frozenset, with a bit for each item that it may have."""

    members: tuple[Any, ...] = dataclasses.field(repr=False)
    packings: tuple[bytes, ...]
    whole: Any = dataclasses.field(repr=False)
    """The set of them all, if these are the very bits of the compiler's mask for that."""

    plain = False

    @cached_property
    def bits(self) -> int:
        return len(self.members)

    @cached_property
    def longest(self) -> int:
        return 3 + sum(map(len, self.packings))

    @cached_property
    def places(self) -> dict[Any, int]:
        return {member: place for place, member in enumerate(self.members)}

    @cached_property
    def heads(self) -> tuple[bytes, ...]:
        return tuple(head(FROZENSET, count) for count in range(self.bits + 1))

    def decode(self, row: int) -> Any:
        return frozenset(member for at, member in enumerate(self.members) if row >> at & 1)

    def _places(self, row: Any, at: int) -> Any:
        for first in range(0, self.bits, 62):
            left = bits_at(row, at + first, 62) & (1 << min(self.bits - first, 62)) - 1
            while left:
                yield assume(first + lowest_bit(left), 0, self.bits - 1)
                left &= left - 1

    def read(self, row: Any, at: int) -> Any:
        if self.whole is not None:
            return from_mask(self.whole, bits_at(row, at, self.bits))
        return frozenset(peek(self.members, place) for place in self._places(row, at))

    def write(self, value: Any, row: Any, at: int) -> Any:
        if not isinstance(value, frozenset):
            return False
        if self.whole is not None and (mask := mask_of(value, self.whole)) is not None:
            set_bits(row, at, self.bits, mask)
            return mask >= 0
        for item in value:
            if (place := self.places.get(item, -1)) < 0:
                return False
            if type(item) is not type(peek(self.members, place)) and not isinstance(
                item, np.generic
            ):
                return False
            set_bits(row, at + place, 1, 1)
        return True

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        place = _put(peek(self.heads, bits_at(row, at, self.bits).bit_count()), out, place)
        for one in self._places(row, at):
            place = _put(peek(self.packings, one), out, place)
        return place

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        count, place = _find(self.heads, data, place)
        while count > 0 and place >= 0:
            one, place = _find(self.packings, data, place)
            set_bits(row, at + one, 1, 1)
            count -= 1
        return place

    def precedes(self, first: Any, second: Any, at: int) -> Any:
        a, b = bits_at(first, at, self.bits), bits_at(second, at, self.bits)
        i, j = a.bit_count(), b.bit_count()
        if self.bits > 127:  # the low seven bits of a count are packed first
            i, j = (n if n < 128 else 128 + (n & 127) * 512 + (n >> 7) for n in (i, j))
        return i < j if i != j else lowest_bit(a & ~b) < lowest_bit(b & ~a)


@dataclass(frozen=True, eq=False, repr=False)
class Either(Product):
    """The place of one of its parts, and then all of them. Their packings begin differently."""

    @cached_property
    def starts(self) -> tuple[int, ...]:
        sizes = [_bits_for(len(self.parts)), *(part.bits for part in self.parts)]
        return tuple(itertools.accumulate(sizes))

    @cached_property
    def bits(self) -> int:
        return self.starts[-1]

    def digits(self) -> Iterator[tuple[int, Any]]:
        yield self.starts[0], None
        yield from super().digits()

    def decode(self, row: int) -> Any:
        one = _low(row, self.starts[0])
        return self.parts[one].decode(row >> self.starts[one])

    def _chosen(self, row: Any, at: int, use: Any) -> Any:
        for one in unrolled(len(self.parts)):
            if one == len(self.parts) - 1 or bits_at(row, at, self.starts[0]) == one:
                return use(self.parts[one], at + self.starts[one])
        raise AssertionError

    def read(self, row: Any, at: int) -> Any:
        return self._chosen(row, at, lambda part, start: part.read(row, start))

    def pack(self, row: Any, at: int, out: Any, place: int) -> Any:
        return self._chosen(row, at, lambda part, start: part.pack(row, start, out, place))

    def write(self, value: Any, row: Any, at: int) -> Any:
        for one in unrolled(len(self.parts)):
            if self.parts[one].write(value, row, at + self.starts[one]):
                set_bits(row, at, self.starts[0], one)
                return True
        return False

    def unpack(self, data: Any, place: int, row: Any, at: int) -> Any:
        for one in unrolled(len(self.parts)):
            if (end := self.parts[one].unpack(data, place, row, at + self.starts[one])) >= 0:
                set_bits(row, at, self.starts[0], one)
                return end
        return -1
