"""Strs that are spelled out, as a board is. One that is a choice of a few needs only tables."""

import operator as op
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..primitives import assume, concatenated, is_few, known, peek, refuse, retyped, view
from ..registry import LIBRARY, implements, static
from .iterators import sliced
from .lists import count

LIBRARY_CODE = True


def _text(value: Any) -> Any:
    if not isinstance(value, str):
        raise TypeError
    return value


def _is_at(text: Any, part: Any, place: Any) -> bool:
    return all(peek(text, place + at) == peek(part, at) for at in range(len(part)))


def _span(text: Any, part: Any, start: Any, stop: Any) -> Any:
    """The places at which a part may begin."""
    first, size, _ = sliced(slice(start, stop, None), len(text))
    end = sliced(slice(None, stop, None), len(text))[1]
    beyond = (start is not None and start > len(text)) or first > end
    return range(first, first if beyond else first + size - len(_text(part)) + 1)


@implements(str.find)
def _find(text: Any, part: Any, start: Any = None, stop: Any = None) -> Any:
    return next((at for at in _span(text, part, start, stop) if _is_at(text, part, at)), -1)


@implements(str.rfind)
def _rfind(text: Any, part: Any, start: Any = None, stop: Any = None) -> Any:
    return next((at for at in _span(text, part, start, stop)[::-1] if _is_at(text, part, at)), -1)


def _found(place: int) -> Any:
    if place < 0:
        raise ValueError
    return assume(place, 0, 2**28)


@implements(str.index)
def _index(text: Any, part: Any, start: Any = None, stop: Any = None) -> Any:
    return _found(text.find(part, start, stop))


@implements(str.rindex)
def _rindex(text: Any, part: Any, start: Any = None, stop: Any = None) -> Any:
    return _found(text.rfind(part, start, stop))


def _occurrences(text: Any, part: Any) -> Any:
    at = 0
    while at + len(part) <= len(text):
        found = _is_at(text, part, at)
        if found:
            yield at
        at += max(len(part), 1) if found else 1


@implements(str.count)
def _count(text: Any, part: Any) -> Any:
    if len(_text(part)) == 1:
        return count(text, peek(part, 0))
    return sum(1 for _ in _occurrences(text, part))


@implements(bytes.count)
def _count_bytes(data: Any, byte: Any) -> Any:
    return count(data, _byte(byte)) if isinstance(byte, int) else NotImplemented


@implements(bytes.index)
def _index_bytes(data: Any, byte: Any) -> Any:
    return tuple(data).index(_byte(byte)) if isinstance(byte, int) else NotImplemented


@implements(str.startswith)
def _startswith(text: Any, part: Any) -> Any:
    if isinstance(part, tuple):
        return any(text.startswith(one) for one in part)
    return len(_text(part)) <= len(text) and _is_at(text, part, 0)


@implements(str.endswith)
def _endswith(text: Any, part: Any) -> Any:
    if isinstance(part, tuple):
        return any(text.endswith(one) for one in part)
    return len(_text(part)) <= len(text) and _is_at(text, part, len(text) - len(part))


@implements(str.join)
def _join(glue: Any, given: Any) -> Any:
    if known(glue) and not glue:
        return retyped(tuple(letter for part in given for letter in _text(part)), str)
    letters: Any = []
    for at, part in enumerate(given):
        if at:
            letters.extend(glue)
        letters.extend(_text(part))
    return retyped(letters, str)


def _pieces(text: Any, glue: Any, most: Any) -> Any:
    start = cuts = 0
    for at in _occurrences(text, _text(glue)):
        if cuts == most:
            break
        yield view(text, start, at - start)
        start, cuts = at + len(glue), cuts + 1
    yield view(text, start, len(text) - start)


def _words(text: Any, most: Any) -> Any:
    start = cuts = 0
    while start < len(text):
        end = start
        if not peek(text, start).isspace():
            while end < len(text) and (cuts == most or not peek(text, end).isspace()):
                end += 1
            yield view(text, start, end - start)
            cuts += 1
        start = end + 1


@implements(str.split)
def _split(text: Any, sep: Any = None, maxsplit: int = -1) -> Any:
    if sep is None:
        return list(_words(text, maxsplit))
    if not sep:
        raise ValueError
    return list(_pieces(text, sep, maxsplit))


@implements(str.replace)
def _replace(text: Any, old: Any, new: Any, most: int = -1) -> Any:
    if known(most) and most < 0 and len(_text(old)) == 1:
        return "".join(new if letter == old else letter for letter in text)
    return _text(new).join(_pieces(text, old, most))


def _stripped(text: Any, letters: Any, left: bool, right: bool) -> Any:
    def goes(letter: Any) -> Any:
        return letter.isspace() if letters is None else letter in _text(letters)

    start, end = 0, len(text)
    while left and start < end and goes(peek(text, start)):
        start += 1
    while right and start < end and goes(peek(text, end - 1)):
        end -= 1
    return view(text, start, end - start)


LIBRARY[str.strip] = lambda text, letters=None: _stripped(text, letters, True, True)
LIBRARY[str.lstrip] = lambda text, letters=None: _stripped(text, letters, True, False)
LIBRARY[str.rstrip] = lambda text, letters=None: _stripped(text, letters, False, True)


def _each(method: Any, letter: Any) -> Any:
    if letter == "\N{GREEK CAPITAL LETTER SIGMA}":
        refuse("The small form of a sigma depends on its place. Use translate().")
    return method(letter)


for _method in (str.upper, str.lower, str.swapcase):
    LIBRARY[_method] = lambda text, method=_method: "".join(_each(method, one) for one in text)
for _test in (str.isdigit, str.isalpha, str.isspace):
    LIBRARY[_test] = lambda text, test=_test: len(text) > 0 and all(test(one) for one in text)


@implements(str.translate)
def _translate(text: Any, table: Any) -> Any:
    return "".join(letter.translate(table) for letter in text) if known(table) else NotImplemented


@implements(ord)
def _ord(text: Any) -> Any:
    if not isinstance(text, str | bytes) or len(text) != 1:
        raise TypeError
    return ord(peek(text, 0)) if isinstance(text, str) else peek(text, 0)


def _digits(number: Any, base: int, prefix: str) -> Any:
    found, left = [], abs(number)
    while True:
        found.append("0123456789"[left % base])
        if not (left := left // base):
            return concatenated(str, "-" if number < 0 else "", prefix, retyped(found, str)[::-1])


@implements(str)
def _str(value: Any = "") -> Any:
    if type(value) is str:
        return value
    return _digits(value, 10, "") if type(value) is int and not is_few(value) else NotImplemented


@static
def _padded_binary(spec: str) -> int:
    """The width of a format such as "09b", or else -1."""
    return int(spec[:-1] or 0) if re.fullmatch(r"(0[0-9]+)?b", spec) else -1


@implements(format)
def _format(value: Any, spec: Any = "") -> Any:
    if not known(spec) or type(value) not in (str, int) or is_few(value):
        return NotImplemented
    if type(value) is int and _padded_binary(spec) >= 0:
        return _digits(value, 2, "").zfill(_padded_binary(spec))
    return NotImplemented if spec else str(value)


@implements(str.zfill)
def _zfill(text: Any, width: Any) -> Any:
    sign = int(text[:1] in ("+", "-"))
    return concatenated(str, text[:sign], "0" * (width - len(text)), text[sign:])


def _padding(text: Any, width: Any, letter: Any) -> Any:
    if len(_text(letter)) != 1:
        raise TypeError
    return letter * (width - len(text))


LIBRARY[str.ljust] = lambda text, width, letter=" ": text + _padding(text, width, letter)
LIBRARY[str.rjust] = lambda text, width, letter=" ": _padding(text, width, letter) + text


@implements(int)
def _int(text: Any, base: Any = 10) -> Any:
    if not (isinstance(text, str) and known(base) and base in (2, 10)):
        return NotImplemented
    found, sign = 0, int(text[:1] == "-")
    for letter in text:
        if letter.isspace() or letter in "+_bB":
            refuse("int() compiles for a str that can hold only digits and a minus sign.")
    for letter in text[sign:]:
        found = found * base + int(letter, base)
    if len(text) == sign:
        raise ValueError
    return -found if sign else found


@implements(bin)
def _bin(number: Any) -> Any:
    return _digits(op.index(number), 2, "0b")


def _byte(number: Any) -> Any:
    if not 0 <= op.index(number) < 256:
        raise ValueError
    return assume(number, 0, 255)


@implements(bytes)
def _bytes(given: Any) -> Any:
    if isinstance(given, int):
        return b"\0" * given if given >= 0 else _byte(-1)
    if isinstance(given, tuple | list | bytes | bytearray | range | Iterator):
        return retyped(tuple(_byte(item) for item in given), bytes)
    return NotImplemented


@dataclass(frozen=True, eq=False)
class ByteArray:
    stands_for = bytearray
    held: Any

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Any:
        return iter(self.held)

    def __getitem__(self, index: Any) -> Any:
        return ByteArray(self.held[index]) if isinstance(index, slice) else self.held[index]

    def __setitem__(self, index: Any, given: Any) -> None:
        if not isinstance(index, slice):
            self.held[index] = _byte(given)
        elif isinstance(given, int):
            raise TypeError
        else:
            self.held[index] = bytes(given)

    def __contains__(self, byte: Any) -> Any:
        return byte in bytes(self)

    def append(self, byte: Any) -> None:
        self.held.append(_byte(byte))

    def count(self, byte: Any) -> Any:
        return bytes(self).count(byte)


@implements(bytearray)
def _bytearray(given: Any = ()) -> Any:
    return ByteArray(list(bytes(given)))
