"""NumPy's functions. Most are a method of `arrays.Array`, or a few of them."""

import itertools
import operator as op
from typing import Any

import numpy as np

from ..primitives import example, filled, known, position_in, refuse, split, unrolled, wrapped
from ..registry import LIBRARY, implements
from .arrays import (
    as_array,
    class_of,
    elementwise,
    from_nested,
    make,
    over,
    product,
    promoted,
)  # fmt: skip
from .numbers import NUMBERS, converted

LIBRARY_CODE = True


@implements(np.array)
def _array(given: Any, dtype: Any = None) -> Any:
    if isinstance(given, NUMBERS):
        refuse("An array must have a dimension.")
    return from_nested(given, None if dtype is None else class_of(dtype))


@implements(np.asarray)
def _asarray(given: Any, dtype: Any = None) -> Any:
    same = isinstance(given, np.ndarray) and (dtype is None or given.dtype == dtype)
    return given if same else np.array(given, dtype)


@implements(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    cls = class_of(promoted(example(fill_value)) if dtype is None else dtype)
    sizes = (
        tuple(op.index(size) for size in shape)
        if isinstance(shape, tuple | list)
        else (op.index(shape),)
    )
    if not known(len(sizes)):
        refuse("The length of a shape must be a constant.")
    if min(sizes) < 0:
        raise ValueError
    return over(filled(product(sizes), converted(cls, fill_value)), cls, sizes)


LIBRARY[np.zeros] = LIBRARY[np.empty] = lambda shape, dtype=float: _full(shape, 0, dtype)
LIBRARY[np.ones] = lambda shape, dtype=float: _full(shape, 1, dtype)


@implements(np.full_like)
def _full_like(model: Any, fill_value: Any, dtype: Any = None) -> Any:
    a = as_array(model)
    return _full(a.shape, fill_value, a.dtype if dtype is None else dtype)


LIBRARY[np.zeros_like] = LIBRARY[np.empty_like] = lambda a, dtype=None: _full_like(a, 0, dtype)
LIBRARY[np.ones_like] = lambda a, dtype=None: _full_like(a, 1, dtype)


@implements(np.arange)
def _arange(*bounds: Any, dtype: Any = int) -> Any:
    if not all(isinstance(bounds[at], int | np.integer) for at in unrolled(len(bounds))):
        refuse("arange() compiles for ints.")
    return np.array(range(*bounds), dtype)


for _name in ("sum", "prod", "any", "all", "min", "max", "argmin", "argmax"):
    LIBRARY[getattr(np, _name)] = lambda a, axis=None, name=_name: getattr(as_array(a), name)(axis)
for _name in (
    "copy",
    "mean",
    "swapaxes",
    "ravel",
    "transpose",
    "nonzero",
    "cumsum",
    "trace",
    "diagonal",
    "take",
    "dot",
    "reshape",
):
    LIBRARY[getattr(np, _name)] = lambda a, *more, name=_name: getattr(as_array(a), name)(*more)
LIBRARY[np.argsort] = lambda a, *, kind=None: as_array(a).argsort(kind=kind)
LIBRARY[np.abs] = lambda a: abs(_numpy(a))


def _numpy(given: Any) -> Any:
    return (
        converted(promoted(example(given)), given)
        if isinstance(given, NUMBERS)
        else as_array(given)
    )


@implements(np.sort)
def _sort(given: Any) -> Any:
    found = np.array(given)
    found.sort()
    return found


@implements(np.count_nonzero)
def _count_nonzero(given: Any, axis: Any = None) -> Any:
    a = as_array(given)
    return _COUNT(sum(bool(item) for item in a.flat)) if axis is None else (a != 0).sum(axis)


_COUNT = type(np.count_nonzero(np.zeros(1)))


@implements(np.flatnonzero)
def _flatnonzero(given: Any) -> Any:
    return np.array([at for at, item in enumerate(as_array(given).flat) if item], np.int64)


@implements(np.argwhere)
def _argwhere(given: Any) -> Any:
    axes = as_array(given).nonzero()
    count = len(axes[0])
    return make(np.int64, (count, len(axes)), (axis[at] for at in range(count) for axis in axes))


def _common(a: Any, b: Any) -> Any:
    return class_of(promoted(_weighed(a), _weighed(b)))


def _weighed(given: Any) -> Any:
    return example(given) if isinstance(given, NUMBERS) else as_array(given).dtype


@implements(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return as_array(condition).nonzero()
    yes, no = choices
    cls = _common(yes, no)
    return elementwise(
        lambda c, a, b: wrapped(a if c else b, cls), as_array(condition), yes, no, cls=cls
    )


def _extreme(which: Any, a: Any, b: Any) -> Any:
    cls = _common(a, b)
    return elementwise(lambda x, y: which(converted(cls, x), converted(cls, y)), a, b, cls=cls)


LIBRARY[np.minimum] = lambda a, b: _extreme(min, a, b)
LIBRARY[np.maximum] = lambda a, b: _extreme(max, a, b)
LIBRARY[np.logical_not] = lambda a: _numpy(a) == 0
LIBRARY[np.logical_and] = lambda a, b: (_numpy(a) != 0) & (_numpy(b) != 0)
LIBRARY[np.logical_or] = lambda a, b: (_numpy(a) != 0) | (_numpy(b) != 0)


@implements(np.sign)
def _sign(given: Any) -> Any:
    cls = _common(given, given)
    if cls is np.bool_:
        raise TypeError
    return elementwise(lambda x: cls(int(x > 0) - int(x < 0)), given, cls=cls)


@implements(np.array_equal)
def _array_equal(first: Any, second: Any) -> bool:
    a, b = as_array(first), as_array(second)
    return bool(a.shape == b.shape and (a == b).all())


def _along(a: Any, axis: Any, part: Any) -> Any:
    if not known(axis):
        refuse("An axis must be a constant.")
    return (slice(None),) * position_in(axis, a.ndim) + (part,)


@implements(np.concatenate)
def _concatenate(given: Any, axis: Any = 0) -> Any:
    if not known(len(given)):
        refuse("concatenate() compiles for a constant number of arrays.")
    return _with_forms(given, (), lambda parts: _joined(parts, axis))


def _with_forms(given: Any, found: Any, use: Any) -> Any:
    """Use some arrays, once for each dtype and number of dimensions that they may have."""
    if len(found) == len(given):
        return use(found)
    return split(as_array(given[len(found)]), lambda a: _with_forms(given, (*found, a), use))


def _joined(parts: Any, axis: Any) -> Any:
    count = len(parts)
    first, at = parts[0], position_in(axis, parts[0].ndim)
    cls = class_of(promoted(*(parts[one].dtype for one in unrolled(count))))
    total, done = sum(parts[one].shape[at] for one in unrolled(count)), 0
    found = np.zeros((*first.shape[:at], total, *first.shape[at + 1 :]), cls)
    for one in unrolled(count):
        target = found[_along(found, at, slice(done, done + parts[one].shape[at]))]
        if target.shape != parts[one].shape:
            raise ValueError
        target[...] = parts[one]
        done += parts[one].shape[at]
    return found


LIBRARY[np.hstack] = lambda parts: _concatenate(parts, min(as_array(parts[0]).ndim - 1, 1))
LIBRARY[np.vstack] = lambda parts: _concatenate(
    tuple(_as_rows(as_array(parts[at])) for at in unrolled(len(parts)))
)
LIBRARY[np.append] = lambda a, b: _concatenate((np.ravel(a), np.ravel([b])))


def _as_rows(a: Any) -> Any:
    return a[None] if a.ndim == 1 else a


@implements(np.roll)
def _roll(given: Any, shift: Any, axis: Any = None) -> Any:
    a = as_array(given)
    if axis is None:
        flat, size = a.flat, a.size
        return make(a.form[0], a.shape, (flat[(at - op.index(shift)) % size] for at in range(size)))
    size = a.shape[axis]
    return a[_along(a, axis, [(at - op.index(shift)) % size for at in range(size)])]


@implements(np.flip)
def _flip(given: Any, axis: Any = None) -> Any:
    a, backwards = as_array(given), slice(None, None, -1)
    return a[(backwards,) * a.ndim if axis is None else _along(a, axis, backwards)]


LIBRARY[np.flipud] = lambda a: _flip(a, 0)
LIBRARY[np.fliplr] = lambda a: _flip(a, 1)


@implements(np.rot90)
def _rot90(given: Any, k: Any = 1) -> Any:
    a, turns = as_array(given), k % 4
    if a.ndim != 2:
        refuse("rot90() compiles for two dimensions.")
    if turns & 1:
        return a[:, ::-1].T if turns == 1 else a.T[:, ::-1]
    return a[::-1, ::-1] if turns else a[:]


@implements(np.diag)
def _diag(given: Any, k: Any = 0) -> Any:
    return as_array(given).diagonal(k)


@implements(np.ndindex)
def _ndindex(*given: Any) -> Any:
    shape = given[0] if isinstance(given[0], tuple) else given
    return itertools.product(*(range(size) for size in shape))


@implements(np.ndenumerate)
def _ndenumerate(given: Any) -> Any:
    a = as_array(given)
    return ((index, a[index]) for index in np.ndindex(a.shape))


@implements(np.stack)
def _stack(parts: Any) -> Any:
    return _concatenate(tuple(as_array(parts[at])[None] for at in unrolled(len(parts))))


@implements(np.unique)
def _unique(given: Any) -> Any:
    a = np.sort(np.ravel(given))
    return a[[at for at in range(len(a)) if at == 0 or a[at] != a[at - 1]]]


@implements(np.isin)
def _isin(given: Any, among: Any) -> Any:
    if not isinstance(among, np.ndarray | list | tuple | range):
        refuse("isin() compiles for an array or a sequence to look in.")
    return elementwise(lambda x: np.bool_(x in among), as_array(given), cls=np.bool_)


LIBRARY[np.clip] = lambda a, low, high: np.minimum(np.maximum(_numpy(a), low), high)
LIBRARY[np.diff] = lambda given: _difference(as_array(given))


def _difference(a: Any) -> Any:
    return (op.ne if a.form[0] is np.bool_ else op.sub)(a[..., 1:], a[..., :-1])


@implements(np.delete)
def _delete(given: Any, index: Any) -> Any:
    a = np.ravel(given)
    kept = np.ones(len(a), bool)
    kept[list(index) if isinstance(index, tuple) else index] = False
    return a[kept]


@implements(np.repeat)
def _repeat(given: Any, times: Any) -> Any:
    a = np.ravel([given])
    if times < 0:
        raise ValueError
    return a[np.arange(len(a) * times) // max(times, 1)]


@implements(np.eye)
def _eye(size: Any, *, dtype: Any = float) -> Any:
    found = np.zeros((size, size), dtype)
    for at in range(size):
        found[at, at] = 1
    return found


@implements(np.unravel_index)
def _unravel_index(index: Any, shape: Any) -> Any:
    at = op.index(index)
    if not 0 <= at < product(shape):
        raise ValueError
    return tuple(
        np.int64(at // product(shape[one + 1 :]) % shape[one]) for one in unrolled(len(shape))
    )
