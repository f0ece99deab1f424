"""NumPy's arrays: views of a list, or of a tuple if they are read-only."""

import itertools
import math
import operator as op
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arithmetic import BINARY
from ..errors import Cause
from ..facts import STAND_INS
from ..primitives import (
    example,
    filled,
    known,
    leaf_classes,
    nesting,
    peek,
    poke,
    position_in,
    refuse,
    stop,
    unrolled,
)  # fmt: skip
from ..registry import static
from ..sequences import CONSTANT
from .iterators import sliced
from .numbers import NUMBERS, SCALARS, checked, converted, python_number, result_class

LIBRARY_CODE = True


def product(sizes: Any) -> Any:
    found = 1
    for at in unrolled(len(sizes)):
        found *= sizes[at]
    return found


def _steps(shape: Any) -> Any:
    return tuple(product(shape[at + 1 :]) for at in unrolled(len(shape)))


def over(cells: Any, cls: Any, shape: Any) -> Any:
    if len(shape) > 4:
        refuse("An array may have up to 4 dimensions.")
    return Array((cls, len(shape)), cells, 0, shape, _steps(shape), False)


def make(cls: Any, shape: Any, items: Any) -> Any:
    cells, at = filled(product(shape), cls(0)), 0
    for item in items:
        poke(cells, at, item)
        at += 1
    return over(cells, cls, shape)


def places(start: Any, shape: Any, steps: Any) -> Any:
    if len(shape) == 0:
        yield start
    else:
        for at in range(shape[0]):
            yield from places(start + at * steps[0], shape[1:], steps[1:])


def _place_rows(starts: Any, shape: Any, steps: Any) -> Any:
    """`places`, for several arrays at once."""
    if len(shape) == 0:
        yield starts
    else:
        count = len(starts)
        for at in range(shape[0]):
            moved = tuple(starts[one] + at * steps[one][-len(shape)] for one in unrolled(count))
            yield from _place_rows(moved, shape[1:], steps)


@static
def scalar_class(dtype: Any) -> Any:
    cls = np.dtype(dtype).type
    return cls if cls in SCALARS else None


def class_of(dtype: Any) -> Any:
    if not known(dtype) or scalar_class(dtype) is None:
        refuse("An array's dtype must be a constant: a kind of int, bool or float64.")
    return scalar_class(dtype)


@static
def promoted(*classes: Any) -> Any:
    return np.result_type(*classes).type


@static
def _wraps(cls: Any, given: Any) -> bool:
    """Whether NumPy wraps one of its own ints that an array cannot hold, or raises."""
    try:
        np.zeros(1, cls)[0] = given(
            np.iinfo(given).min if np.iinfo(given).min < np.iinfo(cls).min else np.iinfo(given).max
        )
    except OverflowError:
        return False
    return True


def cast(cls: Any, number: Any) -> Any:
    """A number as an array's item."""
    if (
        isinstance(number, np.integer)
        and issubclass(cls, np.integer)
        and not _wraps(cls, type(number))
    ):
        return checked(cls, int(number))
    if not isinstance(number, NUMBERS):
        if number is None and issubclass(cls, np.integer):
            raise TypeError
        refuse("An array's items must be numbers.")
    return converted(cls, number)


def _sizes(given: Any, depth: int) -> Any:
    if depth <= 1:
        return (len(given),) if depth else ()
    if len(given) == 0:
        stop(Cause.SHAPELESS)
    return len(given), *_sizes(given[0], depth - 1)


def _leaves(given: Any, shape: Any) -> Any:
    if len(shape) == 0:
        if isinstance(given, tuple | list | np.ndarray):
            raise ValueError
        yield given
    elif len(given) != shape[0]:
        raise ValueError
    else:
        for at in range(shape[0]):
            yield from _leaves(given[at], shape[1:])


def from_nested(given: Any, cls: Any) -> Any:
    if isinstance(given, np.ndarray):
        return given.astype(given.dtype if cls is None else cls)
    shape = _sizes(given, nesting(given))
    if cls is None:
        classes = leaf_classes(given)
        cls = class_of(promoted(*classes) if classes else float)
        if classes and product(shape) == 0:
            stop(Cause.SHAPELESS)
    return make(cls, shape, (cast(cls, leaf) for leaf in _leaves(given, shape)))


def as_array(given: Any) -> Any:
    return given if isinstance(given, np.ndarray) else from_nested(given, None)


def _broadcast_shape(a: Any, b: Any) -> Any:
    if len(a) == 0 or len(b) == 0:
        return a + b
    x, y = a[-1], b[-1]
    if x != y and x != 1 and y != 1:
        raise ValueError
    return (*_broadcast_shape(a[:-1], b[:-1]), y if x == 1 else x)


def _stretched(a: Any, count: int) -> Any:
    own = tuple(0 if a.shape[at] == 1 else a.steps[at] for at in unrolled(len(a.shape)))
    return (0,) * (count - len(own)) + own


def _operand(given: Any) -> Any:
    """A number stays as it is, as an array of no dimensions, since Python's own have no dtype."""
    if isinstance(given, NUMBERS):
        return Array((type(given), 0), (given,), 0, (), (), False)
    return as_array(given)


def _example(a: Any, given: Any) -> Any:
    return example(given) if isinstance(given, NUMBERS) else a.form[0](1)


def elementwise(function: Any, *given: Any, cls: Any = None) -> Any:
    count, shape = len(given), ()
    parts = tuple(_operand(given[at]) for at in unrolled(count))
    for at in unrolled(count):
        shape = _broadcast_shape(shape, parts[at].shape)
    if cls is None:
        cls = result_class(function, *(_example(parts[at], given[at]) for at in unrolled(count)))
    starts = tuple(parts[at].start for at in unrolled(count))
    steps = tuple(_stretched(parts[at], len(shape)) for at in unrolled(count))
    found = make(class_of(cls), shape, (
        function(*(peek(parts[at].cells, row[at]) for at in unrolled(count)))
        for row in _place_rows(starts, shape, steps)
    ))  # fmt: skip
    return found if len(shape) else peek(found.cells, 0)


def _operator(function: Any, a: Any, b: Any) -> Any:
    for given in (a, b):
        if not isinstance(given, (*NUMBERS, np.ndarray, tuple, list)):
            return NotImplemented
    return elementwise(function, a, b)


@static
def _can_hold(cls: Any, result: Any) -> bool:
    return bool(np.can_cast(result, cls, "same_kind"))


def _in_place(function: Any, a: Any, b: Any) -> Any:
    found = function(a, b)
    if found.shape != a.shape or not _can_hold(a.form[0], found.form[0]):
        raise ValueError
    a[...] = found
    return a


def _is_advanced(part: Any) -> bool:
    return isinstance(part, np.ndarray | list | tuple | range)


def _basic(a: Any, parts: Any) -> Any:
    """The view for an index of ints, slices, `None` and `...`."""
    shape: Any = ()
    start, steps, axis, taken = a.start, shape, 0, 0
    for at in unrolled(len(parts)):
        taken += parts[at] is not None and parts[at] is not ...
    if taken > a.ndim:
        raise IndexError
    for at in unrolled(len(parts)):
        part = parts[at]
        if part is None:
            if not known(parts[at]):
                refuse("This index may be None, which adds a dimension. Test it first.")
            shape, steps = (*shape, 1), (*steps, 0)
        elif part is ...:
            end = axis + a.ndim - taken
            shape, steps, axis = shape + a.shape[axis:end], steps + a.steps[axis:end], end
        elif isinstance(part, slice):
            first, count, step = sliced(part, a.shape[axis])
            start, shape = start + first * a.steps[axis], (*shape, count)
            steps, axis = (*steps, step * a.steps[axis]), axis + 1
        elif isinstance(part, bool | np.bool_):
            refuse("A bool as an array's index adds a dimension. Put int() around it.")
        else:
            start, axis = start + position_in(part, a.shape[axis]) * a.steps[axis], axis + 1
    return a.viewed(start, shape + a.shape[axis:], steps + a.steps[axis:])


def _indices(part: Any) -> Any:
    found: Any = (
        part
        if isinstance(part, np.ndarray)
        else from_nested(part, promoted(*leaf_classes(part) or (int,)))
    )
    if found.form[0] is np.float64:
        raise IndexError
    return found


def _advanced(a: Any, parts: Any) -> Any:
    """An array of the places that an index with arrays in it picks."""
    first = 0
    for at in unrolled(len(parts)):
        first += first == at and isinstance(parts[at], slice)
    offsets: Any = 0
    rest, axis, slices = parts[first:], first, parts[:first]
    for at in unrolled(len(rest)):
        part = rest[at]
        if isinstance(part, slice):
            slices += (part,)
            continue
        if len(slices) > axis or part is None or part is ...:
            refuse("The arrays in an index must stand side by side.")
        chosen: Any = (_indices(part),) if _is_advanced(part) else (op.index(part),)
        if _is_advanced(part) and chosen[0].form[0] is np.bool_:
            if chosen[0].size and chosen[0].shape != a.shape[axis : axis + chosen[0].ndim]:
                raise IndexError
            chosen = chosen[0].nonzero()
        for one in unrolled(len(chosen)):
            size, stride = a.shape[axis], a.steps[axis]
            offsets = elementwise(
                lambda so_far, index: np.int64(so_far + position_in(index, size) * stride),  # noqa: B023
                offsets, chosen[one], cls=np.int64,
            )  # fmt: skip
            axis, slices = axis + 1, (*slices, slice(None))
    view = _basic(a, slices)
    return make(np.int64, view.shape[:first] + offsets.shape + view.shape[axis:], (
        np.int64(place)
        for outer in places(view.start, view.shape[:first], view.steps[:first])
        for offset in offsets.flat
        for place in places(outer + int(offset), view.shape[axis:], view.steps[axis:])
    ))  # fmt: skip


def _picks(parts: Any) -> bool:
    return any(_is_advanced(parts[at]) for at in unrolled(len(parts)))


def _reduced(a: Any, axis: Any, cls: Any, reduce: Any) -> Any:
    if axis is None or (a.ndim == 1 and axis in (0, -1)):
        return reduce(a.flat)
    if not known(axis):
        refuse("An axis must be a constant.")
    at = position_in(axis, a.ndim)
    shape, steps = a.shape[:at] + a.shape[at + 1 :], a.steps[:at] + a.steps[at + 1 :]
    lines = (
        a.viewed(start, (a.shape[at],), (a.steps[at],)) for start in places(a.start, shape, steps)
    )
    return make(cls, shape, (reduce(line.flat) for line in lines))


@static
def total_class(cls: Any) -> Any:
    return type(np.zeros(1, cls).sum())


def _total(items: Any, cls: Any) -> Any:
    found = cls(0)
    for item in items:
        found += cls(item)
    return found


def _eightfold(a: Any) -> Any:
    """The sum of up to 128 floats, rounded as NumPy rounds it."""
    whole = len(a) // 8 * 8
    s = [_total(a[at:whole:8], np.float64) for at in range(8)]
    found = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    for item in a[whole:]:
        found += item
    return found


def _place_of(which: Any, items: Any) -> Any:
    return np.int64(which(enumerate(items), key=lambda pair: pair[1])[0])


@dataclass(frozen=True, eq=False)
class Flat:
    stands_for = np.flatiter
    base: Any

    def __len__(self) -> Any:
        return self.base.size

    def __iter__(self) -> Any:
        a = self.base
        return (peek(a.cells, place) for place in places(a.start, a.shape, a.steps))

    def _place(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            refuse("`flat` compiles with an int for its index. Use ravel().")
        a = self.base
        left, place = position_in(index, a.size), a.start
        for back in unrolled(a.ndim):
            left, at = divmod(left, a.shape[~back])
            place += at * a.steps[~back]
        return place

    def __getitem__(self, index: Any) -> Any:
        return peek(self.base.cells, self._place(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        self.base.put_at(self._place(index), cast(self.base.form[0], value))


@dataclass(frozen=True, eq=False)
class Array:
    stands_for = np.ndarray
    form: Any
    """The class of its items, and its dimensions."""
    cells: Any
    start: Any
    shape: Any
    steps: Any
    constant: Any

    def viewed(self, start: Any, shape: Any, steps: Any) -> Any:
        return Array((self.form[0], len(shape)), self.cells, start, shape, steps, self.constant)

    def put_at(self, place: Any, item: Any) -> None:
        cells = self.cells
        if isinstance(cells, list):
            poke(cells, place, item)
        elif self.constant:
            refuse(CONSTANT)
        else:
            raise ValueError

    ndim = property(lambda self: self.form[1])
    dtype = property(lambda self: np.dtype(self.form[0]))
    size = property(lambda self: product(self.shape))
    flat = property(lambda self: Flat(self))
    T = property(lambda self: self.viewed(self.start, self.shape[::-1], self.steps[::-1]))

    def __len__(self) -> Any:
        return self.shape[0]

    def __iter__(self) -> Any:
        for start in places(self.start, self.shape[:1], self.steps[:1]):
            row = self.viewed(start, self.shape[1:], self.steps[1:])
            yield row if self.ndim > 1 else peek(self.cells, start)

    def __reversed__(self) -> Any:
        return iter(self[::-1])

    def __bool__(self) -> bool:
        return bool(self.item())

    def __contains__(self, value: Any) -> Any:
        return (self == value).any()

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if not known(len(parts)):
            refuse("The length of an array's index must be a constant.")
        if _picks(parts):
            picked = _advanced(self, parts)
            return make(self.form[0], picked.shape, (peek(self.cells, at) for at in picked.flat))
        view = _basic(self, parts)
        return view if view.ndim else peek(self.cells, view.start)

    def __setitem__(self, index: Any, value: Any) -> None:
        parts, cls = index if isinstance(index, tuple) else (index,), self.form[0]
        if not known(len(parts)):
            refuse("The length of an array's index must be a constant.")
        target = _advanced(self, parts) if _picks(parts) else _basic(self, parts)
        if isinstance(value, np.ndarray | list | tuple | range):
            source = from_nested(value, cls)  # a copy, since the two may overlap
            if (
                source.ndim > target.ndim
                or _broadcast_shape(target.shape, source.shape) != target.shape
            ):
                raise ValueError
        else:
            source = _operand(cast(cls, value))
        steps = target.steps, _stretched(source, target.ndim)
        for at, origin in _place_rows((target.start, source.start), target.shape, steps):
            self.put_at(peek(target.cells, at) if _picks(parts) else at, peek(source.cells, origin))

    def __neg__(self) -> Any:
        return elementwise(op.neg, self)

    def __invert__(self) -> Any:
        return elementwise(op.invert, self)

    def __abs__(self) -> Any:
        return elementwise(abs, self)

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError
        return python_number(peek(self.cells, self.start))

    def tolist(self) -> Any:
        return [one.tolist() for one in self]

    def copy(self) -> Any:
        return make(self.form[0], self.shape, self.flat)

    def astype(self, dtype: Any) -> Any:
        cls = class_of(dtype)
        return make(cls, self.shape, (converted(cls, item) for item in self.flat))

    def fill(self, value: Any) -> None:
        self[...] = cast(self.form[0], value)

    def flatten(self) -> Any:
        return make(self.form[0], (self.size,), self.flat)

    def ravel(self) -> Any:
        return self.reshape(-1) if self._is_contiguous() else self.flatten()

    def _is_contiguous(self) -> bool:
        wanted = _steps(self.shape)
        return all(
            self.shape[at] == 1 or self.steps[at] == wanted[at] for at in unrolled(self.ndim)
        )

    def reshape(self, *given: Any) -> Any:
        sizes = tuple(given[0]) if isinstance(given[0], tuple | list) else given
        rest = product(tuple(1 if size == -1 else op.index(size) for size in sizes))
        shape = tuple(self.size // rest if size == -1 else op.index(size) for size in sizes)
        if product(shape) != self.size or sizes.count(-1) > 1 or min(sizes) < -1:
            raise ValueError
        if self._is_contiguous():
            return self.viewed(self.start, shape, _steps(shape))
        # NumPy gives a view here if it can find strides for one, so nothing may change this.
        return Array((self.form[0], len(shape)), tuple(self.flat), 0, shape, _steps(shape), True)

    def transpose(self) -> Any:
        return self.T

    def diagonal(self, offset: Any = 0) -> Any:
        if self.ndim != 2:
            refuse("diagonal() compiles for two dimensions.")
        part = self[max(-offset, 0) :, max(offset, 0) :]
        return self.viewed(part.start, (min(part.shape),), (sum(self.steps),))

    def trace(self, offset: Any = 0) -> Any:
        return self.diagonal(offset).sum()

    def take(self, indices: Any) -> Any:
        return self.ravel()[list(indices) if isinstance(indices, tuple) else indices]

    def nonzero(self) -> Any:
        found, steps = [at for at, item in enumerate(self.flat) if item], _steps(self.shape)
        return tuple(
            make(
                np.int64,
                (len(found),),
                (np.int64(at // steps[axis] % self.shape[axis]) for at in found),
            )
            for axis in unrolled(self.ndim)
        )

    def sum(self, axis: Any = None) -> Any:
        cls = total_class(self.form[0])
        if cls is np.float64 and not (known(self.size) and self.size < 3):
            if (
                axis is not None
                or not known(self.size)
                or self.size > 128
                or not self._is_contiguous()
            ):
                refuse("NumPy adds these floats in an order of its own. Use the built-in sum().")
            return _eightfold(self.ravel())
        return _reduced(self, axis, cls, lambda items: _total(items, cls))

    def prod(self, axis: Any = None) -> Any:
        cls = total_class(self.form[0])
        return _reduced(self, axis, cls, lambda items: math.prod(items, start=cls(1)))

    def mean(self) -> Any:
        return self.astype(float).sum() / self.size

    def swapaxes(self, first: int, second: int) -> Any:
        a, b = position_in(first, self.ndim), position_in(second, self.ndim)
        order = tuple(b if at == a else a if at == b else at for at in unrolled(self.ndim))
        shape, steps = (tuple(part[at] for at in order) for part in (self.shape, self.steps))
        return self.viewed(self.start, shape, steps)

    def cumsum(self) -> Any:
        cls = total_class(self.form[0])
        return make(cls, (self.size,), itertools.accumulate(cls(item) for item in self.flat))

    def dot(self, other: Any) -> Any:
        b = as_array(other)
        cls = promoted(self.form[0], b.form[0])
        if b.ndim != 1 or not issubclass(cls, np.integer):
            refuse("dot() compiles for ints, with one dimension on its right.")
        if self.shape[-1] != b.shape[0]:
            raise ValueError
        return _reduced(self * b, -1, cls, lambda items: _total(items, cls))

    __matmul__ = dot

    def any(self, axis: Any = None) -> Any:
        return _reduced(self, axis, np.bool_, lambda items: np.bool_(any(items)))

    def all(self, axis: Any = None) -> Any:
        return _reduced(self, axis, np.bool_, lambda items: np.bool_(all(items)))

    def min(self, axis: Any = None) -> Any:
        return _reduced(self, axis, self.form[0], min)

    def max(self, axis: Any = None) -> Any:
        return _reduced(self, axis, self.form[0], max)

    def argmin(self, axis: Any = None) -> Any:
        return _reduced(self, axis, np.int64, lambda items: _place_of(min, items))

    def argmax(self, axis: Any = None) -> Any:
        return _reduced(self, axis, np.int64, lambda items: _place_of(max, items))

    def sort(self) -> None:
        for start in places(self.start, self.shape[:-1], self.steps[:-1]):
            line = self.viewed(start, self.shape[-1:], self.steps[-1:])
            line[:] = make(self.form[0], line.shape, sorted(line))

    def argsort(self, *, kind: Any = None) -> Any:
        if kind not in ("stable", "mergesort") or self.ndim != 1:
            refuse('argsort() compiles for one dimension, with kind="stable".')
        return np.array(sorted(range(len(self)), key=lambda at: self[at]), np.int64)


for _function in (op.eq, op.ne, op.lt, op.le, op.gt, op.ge):
    setattr(Array, f"__{_function.__name__}__", lambda a, b, f=_function: _operator(f, a, b))
for _function in BINARY:
    _name = _function.__name__.strip("_")
    setattr(Array, f"__{_name}__", lambda a, b, f=_function: _operator(f, a, b))
    setattr(Array, f"__r{_name}__", lambda a, b, f=_function: _operator(f, b, a))
    setattr(Array, f"__i{_name}__", lambda a, b, f=_function: _in_place(f, a, b))


def _constant(given: Any) -> Any:
    if given.dtype.type not in SCALARS or not 1 <= given.ndim <= 4:
        return None
    steps = tuple(math.prod(given.shape[at + 1 :]) for at in range(given.ndim))
    return Array((given.dtype.type, given.ndim), tuple(given.flat), 0, given.shape, steps, True)


STAND_INS[np.ndarray] = _constant
