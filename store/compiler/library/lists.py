"""What all sequences can do, and the methods of lists."""

import copy
import dataclasses
import enum
import functools
import operator as op
from typing import Any

import numpy as np

from ..primitives import (
    any_order,
    assume,
    concatenated,
    fields,
    filled,
    is_shuffled,
    known,
    need_order,
    peek,
    poke,
    position_in,
    refuse,
    retyped,
    shuffled,
    truncate,
    unrolled,
    view,
)  # fmt: skip
from ..ranking import order_word, ranks, room_for_words
from ..registry import LIBRARY, implements, static
from ..runtime import MOST_RANKED
from ..types import is_data
from .iterators import SEQUENCES, sliced
from .numbers import NUMBERS

LIBRARY_CODE = True
RUN = 32
"""So many items are sorted by insertion, and such runs are then merged."""


@static
def family(cls: Any) -> Any:
    """Only values of one family can be equal. It is None where that is not known."""
    if cls in (list, str, bytes, frozenset, slice, set, dict, range) or is_data(cls):
        return tuple if issubclass(cls, tuple) else cls
    if issubclass(cls, NUMBERS):
        return float
    return object if cls.__eq__ is object.__eq__ or cls is type(None) else None


def like(model: Any, items: Any) -> Any:
    """A sequence of a model's kind."""
    if isinstance(model, list):
        return list(items)
    return (
        retyped(tuple(items), family(type(model)))
        if isinstance(model, str | bytes)
        else tuple(items)
    )


@implements(op.getitem)
def _slice(items: Any, part: Any) -> Any:
    if not (isinstance(items, SEQUENCES) and isinstance(part, slice)):
        return NotImplemented
    start, count, step = sliced(part, len(items))
    if known(step) and step == 1:
        found = view(items, start, count)
        return list(found) if isinstance(items, list) else found
    return like(items, (peek(items, start + at * step) for at in range(count)))


@implements(op.add)
def _add(a: Any, b: Any) -> Any:
    if not isinstance(a, SEQUENCES) or family(type(a)) is not family(type(b)):
        return NotImplemented
    if isinstance(a, list):
        return list(concatenated(tuple, a, b))
    return concatenated(family(type(a)), a, b)


@implements(op.mul)
def _multiply(a: Any, b: Any) -> Any:
    items, times = (a, b) if isinstance(a, SEQUENCES) else (b, a)
    if not (isinstance(items, SEQUENCES) and isinstance(times, int | np.integer)):
        return NotImplemented
    if known(len(items)) and len(items) == 1:
        found = filled(max(int(times), 0), peek(items, 0))
        return found if isinstance(items, list) else like(items, found)
    return like(items, (item for _ in range(times) for item in items))


@implements(op.eq)
def _equal(a: Any, b: Any) -> Any:
    kind = family(type(a))
    if kind is None or family(type(b)) is None:
        return NotImplemented
    if kind is not family(type(b)):
        return False
    if kind is object:
        return a is b
    if kind is frozenset:
        return len(a) == len(b) and a <= b
    if not isinstance(a, SEQUENCES):
        return fields(a) == fields(b)
    if len(a) != len(b):
        return False
    return _mismatch(a, b, len(a), lambda x, y: False, True)


def _mismatch(a: Any, b: Any, count: Any, judge: Any, otherwise: Any) -> Any:
    """What is made of the first items that differ."""
    need_order(a)
    need_order(b)
    for at in unrolled(count) if known(count) and count <= 4 else range(count):
        x, y = peek(a, at), peek(b, at)
        if not x == y:
            return judge(x, y)
    return otherwise


@implements(op.ne)
def _unequal(a: Any, b: Any) -> Any:
    return not a == b


@static
def _is_ordered(cls: Any) -> bool:
    return dataclasses.is_dataclass(cls) and bool(cls.__dataclass_params__.order)  # type: ignore[union-attr]


def _compare(order: Any, a: Any, b: Any) -> Any:
    if isinstance(a, frozenset) and isinstance(b, frozenset):
        small, large = (a, b) if order in (op.lt, op.le) else (b, a)
        return order(len(a), len(b)) and all(item in large for item in small)
    if type(a) is type(b) and _is_ordered(type(a)):
        return order(fields(a), fields(b))
    if not isinstance(a, SEQUENCES) or family(type(a)) is not family(type(b)):
        return NotImplemented
    if isinstance(a, str):
        return _mismatch(
            a, b, min(len(a), len(b)), lambda x, y: order(ord(x), ord(y)), order(len(a), len(b))
        )
    return _mismatch(a, b, min(len(a), len(b)), order, order(len(a), len(b)))


LIBRARY.update({f: lambda a, b, f=f: _compare(f, a, b) for f in (op.lt, op.le, op.gt, op.ge)})


@implements(op.contains)
def _contains(items: Any, wanted: Any) -> Any:
    if isinstance(items, str):
        return items.find(wanted) >= 0
    if isinstance(items, bytes):
        return items.count(wanted) > 0
    if known(items) and isinstance(items, frozenset) and len(items) > 8:
        return wanted in _as_keys(items)[0]
    return any(item == wanted for item in items)


@static
@functools.lru_cache(maxsize=256)
def _as_keys(items: frozenset[Any]) -> Any:
    return (dict.fromkeys(sorted(items, key=repr)),)


@implements(tuple.count, list.count)
def count(items: Any, wanted: Any) -> int:
    any_order()
    found = 0
    for item in items:
        found += bool(item == wanted)
    return int(assume(found, 0, 2**28))


@implements(tuple.index, list.index)
def _index(items: Any, wanted: Any, start: Any = 0, stop: Any = 2**28) -> Any:
    need_order(items)
    first, size, _ = sliced(slice(start, stop, None), len(items))
    for at in range(first, first + size):
        if peek(items, at) == wanted:
            return at
    raise ValueError


@implements(list.extend, list.__iadd__)
def _extend(items: Any, more: Any) -> None:
    for item in tuple(more) if isinstance(more, list) else more:
        items.append(item)


@implements(list.__imul__)
def _repeat(items: Any, times: Any) -> None:
    items[:] = items * times


@implements(list.insert)
def _insert(items: Any, index: Any, item: Any) -> None:
    need_order(items)
    size = len(items)
    place = sliced(slice(op.index(index), None, None), size)[0]
    items.append(item)
    for at in range(size, place, -1):
        poke(items, at, peek(items, at - 1))
    poke(items, place, item)


def remove_at(items: Any, place: Any) -> Any:
    item, last = peek(items, place), len(items) - 1
    for at in range(place, last):
        poke(items, at, peek(items, at + 1))
    truncate(items, last)
    return item


@implements(list.pop)
def _pop(items: Any, index: Any = -1) -> Any:
    need_order(items)
    if known(index) and index == -1:
        item = items[-1]
        truncate(items, len(items) - 1)
        return item
    return remove_at(items, position_in(index, len(items)))


@implements(list.remove)
def _remove(items: Any, wanted: Any) -> None:
    for at in range(len(items)):
        if peek(items, at) == wanted:
            remove_at(items, at)
            return
    raise ValueError


@implements(list.clear)
def _clear(items: Any) -> None:
    truncate(items, 0)


@implements(list.reverse)
def _reverse(items: Any) -> None:
    last = len(items) - 1
    for at in range(len(items) // 2):
        first = peek(items, at)
        poke(items, at, peek(items, last - at))
        poke(items, last - at, first)


@implements(list.copy)
def _copy(items: Any) -> Any:
    return list(items)


@implements(list)
def _empty() -> Any:
    return []


@implements(op.setitem)
def _set_slice(items: Any, part: Any, given: Any) -> Any:
    if not (isinstance(items, list) and isinstance(part, slice)):
        raise TypeError
    need_order(items)
    new = tuple(given)
    start, size, step = sliced(part, len(items))
    if step == 1 and size != len(new):
        rest = concatenated(tuple, view(items, start + size, len(items) - start - size))
        truncate(items, start)
        items.extend(new + rest)
    elif size == len(new):
        for at in range(size):
            poke(items, start + at * step, new[at])
    else:
        raise ValueError


@implements(op.delitem)
def _delete(items: Any, index: Any) -> Any:
    if not isinstance(items, list):
        raise TypeError
    if isinstance(index, slice):
        start, size, step = sliced(index, len(items))
        gone = range(start, start + size * step, step)
        items[:] = [item for at, item in enumerate(items) if at not in gone]
    else:
        items.pop(index)


def _need_total_order(key: Any) -> None:
    if isinstance(key, frozenset | set):
        refuse("Sets have no order to sort by. Sort by sorted(the set).")
    if isinstance(key, tuple) and known(len(key)) and len(key) <= 4:
        for at in unrolled(len(key)):
            _need_total_order(key[at])


def _sort(items: Any, before: Any) -> None:
    size, done = len(items), 1
    while done < size:
        item, at = peek(items, done), done
        while at & RUN - 1 and before(item, other := peek(items, at - 1)):
            poke(items, at, other)
            at = assume(at, 1, 2**28) - 1
        poke(items, at, item)
        done = assume(done, 0, 2**28) + 1
    width = RUN
    while width < size:
        old, left, right, middle, end = concatenated(tuple, items), 0, 0, 0, 0
        for at in range(assume(size, RUN, 2**28)):
            if at == end:
                left, middle, end = at, min(at + width, size), min(at + 2 * width, size)
                right = middle
            if left == middle or (right < end and before(peek(old, right), peek(old, left))):
                poke(items, at, peek(old, right))
                right += 1
            else:
                poke(items, at, peek(old, left))
                left += 1
        width *= 2


def _before(a: Any, b: Any, reverse: Any) -> Any:
    _need_total_order(a)
    first, second = (b, a) if reverse else (a, b)
    return first < second


def _sort_by_rank(items: Any, old: Any, keys: Any, reverse: Any) -> bool:
    """Whether that was possible. `old` is a copy of the items."""
    size, words, at = len(old), room_for_words(), 0
    if size > MOST_RANKED:
        return False
    while at < size:
        found = order_word(peek(keys, at))
        if found is None or not found[0]:
            return False
        poke(words, at, ~found[1] if reverse else found[1])
        at = assume(at, 0, MOST_RANKED) + 1
    places, at = ranks(words, size), 0
    while at < size:
        poke(items, peek(places, at), peek(old, at))
        at = assume(at, 0, MOST_RANKED) + 1
    return True


@implements(list.sort)
def _sort_in_place(items: Any, *, key: Any = None, reverse: Any = False) -> None:
    old = concatenated(tuple, shuffled(items, False))
    keys = old if key is None else [key(item) for item in old]
    if len(old) < 2 or _sort_by_rank(items, old, keys, reverse):
        return
    order = list(range(len(old)))
    _sort(order, lambda a, b: _before(peek(keys, a), peek(keys, b), reverse))
    for at, place in enumerate(order):
        poke(items, at, peek(old, place))


@implements(sorted)
def _sorted(given: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(given)
    items.sort(key=key, reverse=reverse)
    return list(shuffled(items, False)) if key is None and is_shuffled(items) else items


@implements(copy.copy)
def _shallow_copy(value: Any) -> Any:
    return value.copy() if isinstance(value, list | set | dict | np.ndarray) else _immutable(value)


def _immutable(value: Any) -> Any:
    if not isinstance(value, (*NUMBERS, tuple, str, bytes, frozenset, enum.Enum, type(None))):
        refuse("copy() does not compile for this value.")
    return value


@implements(copy.deepcopy)
def _deep_copy(value: Any) -> Any:
    """Of up to two levels of lists. A row that occurs twice is copied once, as in Python."""
    if not isinstance(value, list):
        return value.copy() if isinstance(value, np.ndarray) else _atom(value)
    found: Any = []
    for row in value:
        if isinstance(row, list):
            first = next(at for at, other in enumerate(value) if other is row)
            found.append(found[first] if first < len(found) else [_atom(item) for item in row])
        else:
            found.append(_atom(row))
    return found


def _atom(value: Any) -> Any:
    if isinstance(value, tuple):
        for item in value:
            _atom(item)
    return _immutable(value)
