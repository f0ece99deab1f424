"""The operators that are not single instructions, and `math`."""

import enum
import math
import operator as op
from typing import Any

import numpy as np

from ..errors import Cause
from ..primitives import assume, example, known, libm, stop, wrapped
from ..registry import LIBRARY, implements, static
from ..types import bounds

LIBRARY_CODE = True
INTS = int, np.integer, np.bool_
NUMBERS = *INTS, float
INFINITY = math.inf


@static
def result_class(operation: Any, *examples: Any) -> Any:
    return type(operation(*examples))


@static
def limits(cls: Any) -> tuple[int, int]:
    return bounds(cls)


def checked(cls: Any, number: Any) -> Any:
    """A Python int as one of NumPy's, which must hold it."""
    low, high = limits(cls)
    if not low <= number <= high:
        raise OverflowError
    return wrapped(assume(number, low, high), cls)


def converted(cls: Any, number: Any) -> Any:
    """`cls(number)`, for a class of NumPy's."""
    if not isinstance(number, NUMBERS):
        return NotImplemented
    if cls is np.bool_:
        return wrapped(bool(number), cls)
    if cls is np.float64 or isinstance(number, np.integer | np.bool_):
        return wrapped(number, cls)
    return checked(cls, int(number))


SCALARS: Any = np.bool_, np.float64, *dict.fromkeys(np.dtype(code).type for code in "bBhHiIlLqQ")
LIBRARY.update({cls: lambda number, cls=cls: converted(cls, number) for cls in SCALARS})


def floats_divided(a: Any, b: Any) -> Any:
    cls, x, y = result_class(op.mod, example(a), example(b)), float(a), float(b)
    if y == 0:
        if cls is float:
            raise ZeroDivisionError
        return wrapped(x, cls) / y, wrapped(math.nan, cls)
    rest = libm("fmod", x, y)
    quotient = (x - rest) / y
    if rest == 0:
        rest = libm("copysign", 0.0, y)
    elif (y < 0) != (rest < 0):
        rest, quotient = rest + y, quotient - 1.0
    whole = libm("floor", quotient)
    if quotient == 0:
        whole = libm("copysign", 0.0, x / y)
    elif quotient - whole > 0.5:
        whole += 1.0
    return wrapped(whole, cls), wrapped(rest, cls)


def are_numbers(a: Any, b: Any) -> bool:
    return isinstance(a, NUMBERS) and isinstance(b, NUMBERS)


@implements(op.floordiv)
def floor_division(a: Any, b: Any) -> Any:
    return floats_divided(a, b)[0] if are_numbers(a, b) else NotImplemented


@implements(op.mod)
def remainder(a: Any, b: Any) -> Any:
    return floats_divided(a, b)[1] if are_numbers(a, b) else NotImplemented


@implements(divmod)
def _divmod(a: Any, b: Any) -> Any:
    return a // b, a % b


@implements(op.pow, pow)
def power(base: Any, exponent: Any) -> Any:
    if not are_numbers(base, exponent):
        return NotImplemented
    cls = result_class(op.pow, example(base), example(exponent))
    if cls is np.float64:
        return wrapped(libm("pow", base, exponent), cls)
    if cls is float and not isinstance(exponent, int) and base < 0 and exponent % 1 != 0:
        stop(Cause.COMPLEX)
    if cls is float or (cls is int and exponent < 0):
        return _math_pow(base, exponent)
    if exponent < 0:
        raise ValueError
    left = assume(exponent, 0, 2**191)
    if cls is not int:
        base, left = converted(cls, base), int(converted(cls, left))
    elif known(base) and base in (2, -1):
        return 1 << left if base == 2 else 1 - 2 * (left & 1)
    if known(left) and left == 2:
        return base * base
    found = cls(1)
    while left:
        found, left = found * base if left & 1 else found, left >> 1
        base = base * base if left else base
    return found


@implements(math.pow)
def _math_pow(base: Any, exponent: Any) -> Any:
    found = libm("pow", _real(base), _real(exponent))
    if not math.isfinite(found) and math.isfinite(base) and math.isfinite(exponent):
        raise OverflowError
    return found


def _real(number: Any) -> float:
    if not isinstance(number, NUMBERS):
        raise TypeError
    return float(number)


def _of_libm(name: str, number: Any) -> Any:
    found = libm(name, _real(number))
    if (found != found and number == number) or (abs(found) == INFINITY != abs(float(number))):
        raise ValueError
    return found


_OF_LIBM = "sqrt", "exp", "log", "log2", "log10", "tanh", "atan"
LIBRARY.update({getattr(math, n): lambda x, n=n: _of_libm(n, x) for n in _OF_LIBM})


@implements(math.isfinite)
def _isfinite(number: Any) -> bool:
    return abs(_real(number)) < INFINITY


@implements(math.isinf)
def _isinf(number: Any) -> bool:
    return abs(_real(number)) == INFINITY


@implements(math.copysign)
def _copysign(size: Any, sign: Any) -> Any:
    return libm("copysign", _real(size), _real(sign))


@implements(math.fabs)
def _fabs(number: Any) -> float:
    return abs(_real(number))


@implements(math.floor)
def _floor(number: Any) -> int:
    return int(number if isinstance(number, int | np.integer) else libm("floor", _real(number)))


@implements(math.ceil)
def _ceil(number: Any) -> int:
    return int(number if isinstance(number, int | np.integer) else libm("ceil", _real(number)))


@implements(round)
def _round(number: Any) -> Any:
    if isinstance(number, int | np.integer):
        return int(number)
    return int(libm("rint", number)) if isinstance(number, float) else NotImplemented


@implements(math.gcd)
def _gcd(first: Any, second: Any) -> int:
    a, b = abs(op.index(first)), abs(op.index(second))
    while b:
        a, b = b, a % b
    return a


@implements(math.isqrt)
def _isqrt(number: Any) -> int:
    square = op.index(number)
    if square < 0:
        raise ValueError
    root = 1 << (square.bit_length() + 1) // 2
    while square and (better := (root + square // root) // 2) < root:
        root = better
    return root if square else 0


@implements(math.prod)
def _prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@implements(np.generic.item, np.generic.tolist)
def python_number(number: Any) -> Any:
    if isinstance(number, np.bool_):
        return bool(number)
    return float(number) if isinstance(number, float) else int(number)


LIBRARY.update({cls.bit_count: lambda x: int(x).bit_count() for cls in SCALARS[2:]})


@static
def _members(cls: Any) -> Any:
    return None if issubclass(cls, enum.Flag) else {member.value: member for member in cls}


@implements(enum.Enum)
def member_of(cls: Any, value: Any) -> Any:
    """`cls(value)`, for a value that is one of too many for a table."""
    members = _members(cls)
    return NotImplemented if members is None else members[value]
