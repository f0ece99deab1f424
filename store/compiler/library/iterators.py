"""The built-in functions that make and consume iterators, and `itertools`."""

import dataclasses
import functools
import itertools
import operator as op
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..facts import STAND_INS
from ..primitives import (
    any_order,
    assembled,
    assume,
    fields,
    is_shuffled,
    known,
    need_order,
    peek,
    refuse,
    unless_shuffled,
    unrolled,
)  # fmt: skip
from ..registry import implements, static
from ..types import field_names
from .numbers import NUMBERS

LIBRARY_CODE = True
SEQUENCES = tuple, list, str, bytes
INDEXED = *SEQUENCES, range, np.ndarray
NOTHING = object()
_PARTLY_ORDERED = set, frozenset
_COMPENSATES = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)


@dataclass(frozen=True, eq=False)
class Range:
    stands_for = range
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        return max(
            (self.stop - self.start + self.step - (1 if self.step > 0 else -1)) // self.step, 0
        )

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            start, count, step = sliced(index, len(self))
            first, stride = self.start + start * self.step, step * self.step
            return range(first, first + count * stride, stride)
        at = op.index(index) + (len(self) if index < 0 else 0)
        if not 0 <= at < len(self):
            raise IndexError
        return self.start + at * self.step

    def __contains__(self, item: Any) -> Any:
        if not isinstance(item, NUMBERS):
            return False
        x = item if isinstance(item, float) else int(item)
        inside = self.start <= x < self.stop if self.step > 0 else self.stop < x <= self.start
        return inside and (x - self.start) % self.step == 0

    def __reversed__(self) -> Any:
        return iter(self[::-1])

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, range) and list(self) == list(other)  # type: ignore[call-overload]


STAND_INS[range] = lambda given: Range(given.start, given.stop, given.step)


@implements(range)
def _range(first: Any, second: Any = NOTHING, step: Any = 1) -> Any:
    if op.index(step) == 0:
        raise ValueError
    start, stop = (0, first) if second is NOTHING else (first, second)
    return Range(op.index(start), op.index(stop), op.index(step))


def _clamped(bound: Any, default: Any, count: Any, low: Any) -> Any:
    if bound is None:
        return default
    at = op.index(bound)
    return assume(max(at + count, low) if at < 0 else min(at, count + low), -1, 2**28)


def sliced(part: Any, count: Any) -> Any:
    """The first index, the number of items and the step of a slice of so many."""
    step = 1 if part.step is None else op.index(part.step)
    if step == 0:
        raise ValueError
    if step > 0:
        start, stop = _clamped(part.start, 0, count, 0), _clamped(part.stop, count, count, 0)
        return start, (max(stop - start, 0) + step - 1) // step, step
    start, stop = _clamped(part.start, count - 1, count, -1), _clamped(part.stop, -1, count, -1)
    return start, (max(start - stop, 0) - step - 1) // -step, step


@implements(iter)
def _iter(items: Any) -> Any:
    yield from items


@implements(next)
def _next(items: Any, default: Any = NOTHING) -> Any:
    if not isinstance(items, Iterator):
        raise TypeError
    for item in items:
        return item
    if default is NOTHING:
        raise StopIteration
    return default


@implements((next, None))
def _next_is_none(items: Any) -> Any:
    if not isinstance(items, Iterator):
        raise TypeError
    for item in items:
        return item is None
    return True


@implements(enumerate)
def _enumerate(items: Any, start: Any = 0) -> Any:
    at = op.index(start)
    if isinstance(items, tuple | str | bytes) and not is_shuffled(items):
        for index in range(len(items)):
            yield at + index, peek(items, index)
    else:
        for item in items:
            yield at, item
            at += 1


@implements(reversed)
def _reversed(items: Any) -> Any:
    if not isinstance(items, SEQUENCES):
        return NotImplemented
    need_order(items)
    return _backwards(items, len(items))


def _backwards(items: Any, count: int) -> Any:
    for index in range(count - 1, -1, -1):
        if isinstance(items, list) and index >= len(items):
            return
        yield peek(items, index)


def _indexed(items: Any) -> Any:
    if isinstance(items, Iterator):
        refuse("zip() compiles with at most one generator. Make the others lists.")
    return items if isinstance(items, INDEXED) else tuple(items)


@implements(zip)
def _zip(*parts: Any, strict: bool = False) -> Any:
    """It loops over the generator, if there is one, and indexes the others."""
    lead = 0
    for place in unrolled(len(parts)):
        lead = place if isinstance(parts[place], Iterator) else lead
    if not parts:
        return
    others: Any = ()
    for place in unrolled(len(parts)):
        others += () if place == lead else (_indexed(parts[place]),)
    at = 0
    for item in parts[lead]:
        row: Any = ()
        for place in unrolled(len(others)):
            if at >= len(others[place]):
                if strict:
                    raise ValueError
                return
            row += (others[place][at],)
        yield (*row[:lead], item, *row[lead:])
        at += 1
    if strict and any(len(other) > at for other in others):
        raise ValueError


@implements(("*", zip))
def _transposed(rows: Any, *, strict: bool = False) -> Any:
    for at in range(count := min((len(row) for row in rows), default=0)):
        yield tuple(row[at] for row in rows)
    if strict and any(len(row) > count for row in rows):
        raise ValueError


@implements("*")
def _with_rest(items: Any, before: int, after: int) -> Any:
    """The values for targets of which one has a star."""
    given = tuple(items)
    count = len(given)
    if count < before + after:
        raise ValueError
    found: Any = ()
    for at in unrolled(before):
        found = assembled(tuple, *found, given[at])
    found = assembled(tuple, *found, list(given[before : count - after]))
    for at in unrolled(after):
        found = assembled(tuple, *found, given[count - after + at])
    return found


@implements(map)
def _map(function: Any, *parts: Any) -> Any:
    if len(parts) == 1:
        return (function(item) for item in parts[0])
    return (function(*row) for row in zip(*parts, strict=False))


@implements(filter)
def _filter(function: Any, items: Any) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@implements(any)
def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@implements(all)
def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@implements(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    if isinstance(start, str | bytes):
        raise TypeError
    if isinstance(start, NUMBERS):
        any_order()
    total, lost = start, 0.0
    for item in items:
        if _COMPENSATES and isinstance(total, float) and type(total) is float:
            if type(item) is float or (_COMPENSATES_INTS and isinstance(item, int)):
                x, rounded = float(item), total + item
                lost += (total - rounded) + x if abs(total) >= abs(x) else (x - rounded) + total
            elif not isinstance(item, int):
                total, lost = _compensated(total, lost), 0.0
        total = total + item
        unless_shuffled(total, float)
    return _compensated(total, lost)


def _compensated(total: Any, lost: float) -> Any:
    return total + lost if lost and isinstance(total, float) and lost - lost == 0 else total


def _best(given: Any, key: Any, default: Any, which: Any, better: Any) -> Any:
    if len(given) == 2 and key is None:
        return given[1] if better(given[1], given[0]) else given[0]
    if key is None:
        any_order()
    best: Any = None
    for item in given[0] if len(given) == 1 else given:
        if key is None:
            unless_shuffled(item, _PARTLY_ORDERED)
            best = (item,) if best is None else (which(best[0], item),)
        else:
            score = key(item)
            if best is None or better(score, best[1]):
                best = item, score
    if best is not None:
        return best[0]
    if default is NOTHING:
        raise ValueError
    return default


@implements(min)
def _min(*given: Any, key: Any = None, default: Any = NOTHING) -> Any:
    return _best(given, key, default, min, op.lt)


@implements(max)
def _max(*given: Any, key: Any = None, default: Any = NOTHING) -> Any:
    return _best(given, key, default, max, op.gt)


@implements(functools.reduce)
def _reduce(function: Any, items: Any, initial: Any = NOTHING) -> Any:
    if known(function) and function in (op.or_, op.and_, op.xor):
        any_order()
    for item in items:
        unless_shuffled(item, dict)
        initial = item if initial is NOTHING else function(initial, item)
    if initial is NOTHING:
        raise TypeError
    return initial


@implements(itertools.chain)
def _chain(*parts: Any) -> Any:
    for place in unrolled(len(parts)):
        yield from parts[place]


@implements(itertools.chain.from_iterable, ("*", itertools.chain))
def _flattened(parts: Any) -> Any:
    for part in parts:
        yield from part


@implements(itertools.product)
def _product(*parts: Any, repeat: int = 1) -> Any:
    pools: Any = ()
    for place in unrolled(len(parts)):
        pools = assembled(
            tuple, *pools, parts[place] if isinstance(parts[place], range) else tuple(parts[place])
        )
    return _extended((), pools, len(parts) * _constant(repeat))


def _extended(head: Any, pools: Any, count: int) -> Any:
    if len(head) == count:
        yield head
    else:
        for item in pools[len(head) % len(pools)]:
            yield from _extended((*head, item), pools, count)


def _constant(count: Any) -> Any:
    if not known(count):
        refuse("The length of each result must be a constant.")
    if count < 0:
        raise ValueError
    return count


def _places(head: Any, count: int, size: int, rising: bool) -> Any:
    if len(head) == size:
        yield head
    else:
        for place in range(head[-1] + 1 if rising and head else 0, count):
            if rising or place not in head:
                yield from _places((*head, place), count, size, rising)


def _arranged(pool: Any, size: int, rising: bool) -> Any:
    return (tuple(pool[at] for at in places) for places in _places((), len(pool), size, rising))


@implements(itertools.combinations)
def _combinations(items: Any, r: int) -> Any:
    return _arranged(tuple(items), _constant(r), True)


@implements(itertools.permutations)
def _permutations(items: Any, r: Any = None) -> Any:
    pool = tuple(items)
    return _arranged(pool, _constant(len(pool) if r is None else r), False)


@implements(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Any:
    while True:
        yield start
        start = start + step


@implements(itertools.repeat)
def _repeat(item: Any, times: Any = None) -> Any:
    return (item for _ in (itertools.count() if times is None else range(times)))


@implements(itertools.islice)
def _islice(items: Any, first: Any, second: Any = NOTHING, step: Any = 1) -> Any:
    start, stop = (0, first) if second is NOTHING else (first or 0, second)
    if start < 0 or (stop is not None and stop < 0) or step < 1:
        raise ValueError
    return _between(items, start, stop, step)


def _between(items: Any, start: int, stop: Any, step: int) -> Any:
    if stop == 0:
        return
    for at, item in enumerate(items):
        if at >= start and (at - start) % step == 0:
            yield item
        if at + 1 == stop:
            return


@implements(itertools.takewhile)
def _takewhile(test: Any, items: Any) -> Any:
    for item in items:
        if not test(item):
            return
        yield item


@implements(itertools.dropwhile)
def _dropwhile(test: Any, items: Any) -> Any:
    begun = False
    for item in items:
        if begun := begun or not test(item):
            yield item


@implements(itertools.starmap)
def _starmap(function: Any, rows: Any) -> Any:
    return (function(*row) for row in rows)


@implements(itertools.compress)
def _compress(items: Any, selectors: Any) -> Any:
    return (item for item, chosen in zip(items, selectors, strict=False) if chosen)


@implements(itertools.zip_longest)
def _zip_longest(first: Any, second: Any, *, fillvalue: Any = None) -> Any:
    a, b = _indexed(first), _indexed(second)
    for at in range(max(len(a), len(b))):
        yield a[at] if at < len(a) else fillvalue, b[at] if at < len(b) else fillvalue


@implements(functools.partial)
def _partial(function: Any, *first: Any) -> Any:
    return lambda *rest: function(*first, *rest)


@implements(itertools.pairwise)
def _pairwise(items: Any) -> Any:
    last: Any = None
    for item in items:
        if last is not None:
            yield last[0], item
        last = (item,)


@implements(itertools.accumulate)
def _accumulate(items: Any, func: Any = op.add, *, initial: Any = None) -> Any:
    total: Any = None if initial is None else (initial,)
    if total is not None:
        yield initial
    for item in items:
        total = (item if total is None else func(total[0], item),)
        yield total[0]


@implements(itertools.groupby)
def _groupby(items: Any, key: Any = None) -> Any:
    """Each group is read before it is given out, so the items must be a sequence."""
    pool = tuple(items) if isinstance(items, INDEXED) else refuse("groupby() needs a sequence.")
    keys, start = pool if key is None else [key(item) for item in pool], 0
    for end in range(1, len(pool) + 1):
        if end == len(pool) or keys[start] != keys[end]:
            yield keys[start], iter(pool[start:end])
            start = end


@static
def _wanted(getter: Any) -> Any:
    return getter.__reduce__()[1]


@implements(op.itemgetter.__call__)
def _get_items(getter: Any, owner: Any) -> Any:
    found = tuple(owner[key] for key in _wanted(getter))
    return found if len(found) > 1 else found[0]


@implements(op.attrgetter.__call__)
def _get_attribute(getter: Any, owner: Any) -> Any:
    names = _wanted(getter)
    if len(names) > 1 or "." in names[0]:
        refuse("attrgetter() compiles with one plain name. Write a lambda.")
    return getattr(owner, names[0])


names_of = static(field_names)


@implements(dataclasses.replace)
def _replace(old: Any, /, **changes: Any) -> Any:
    names, items = names_of(type(old)), fields(old)
    for place in unrolled(len(changes)):
        name, value = changes[place]
        at = names.index(name)
        items = assembled(tuple, *items[:at], value, *items[at + 1 :])
    return assembled(type(old), *items) if isinstance(old, tuple) else type(old)(*items)
