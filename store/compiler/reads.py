"""A record of all that translations learn of the live program, so that their results can be kept.

The translator comes by every object through a *read*: of an attribute, of a name that a function
mentions, or of a function's code. `snapshot` turns the reads into steps that a later run repeats.
"""

import abc
import builtins
import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from .registry import STATIC

_DATA = {int, float, bool, str, bytes, tuple, list, dict, set, frozenset, range, type(None)}
_SPELLING = str, repr, ascii, format, operator.mod, str.format, str.format_map
_WITHOUT_ORDER = {
    len, bool, frozenset, isinstance, type, operator.contains, operator.getitem, dict.get,
    operator.or_, operator.and_, operator.sub, operator.xor, operator.not_, operator.eq,
    operator.ne, operator.lt, operator.le, operator.gt, operator.ge, operator.is_, all, any,
}  # fmt: skip


class Failed(NamedTuple):
    """The result of a read that raised."""

    error: type[Exception]


def name_in(function: FunctionType, name: str) -> Any:
    """What a name that is not local means in a function."""
    if name in (free := function.__code__.co_freevars):
        return (function.__closure__ or ())[free.index(name)].cell_contents
    return (function.__globals__ if name in function.__globals__ else vars(builtins))[name]


def code_of(function: FunctionType, _: str) -> Any:
    return function.__code__, function.__defaults__, function.__kwdefaults__


Way = Callable[[Any, str], Any]
WAYS: tuple[Way, ...] = getattr, name_in, code_of


class Read(NamedTuple):
    way: Way
    owner: Any
    name: str
    result: Any


def attempt(way: Way, owner: Any, name: str) -> Any:
    try:
        return way(owner, name)
    except Exception as error:
        return Failed(type(error))


class Reads:
    def __init__(self) -> None:
        self.made: dict[tuple[Way, int, str], Read] = {}
        self.complete = True
        """False once a result may hang on something that no read shows."""

    def read(self, way: Way, owner: Any, name: str = "") -> Any:
        """Each is made once, so that a property gives the same objects throughout."""
        if type(owner) in _DATA:
            return way(owner, name)
        if (key := (way, id(owner), name)) not in self.made:
            self.made[key] = Read(way, owner, name, attempt(way, owner, name))
        if type(result := self.made[key].result) is Failed:
            raise AttributeError if issubclass(result.error, AttributeError) else LookupError
        return result

    def attribute(self, owner: Any, name: str, *default: Any) -> Any:
        try:
            return self.read(getattr, owner, name)
        except AttributeError:
            if not default:
                raise
            return default[0]

    def has_attribute(self, owner: Any, name: str) -> bool:
        return self.attribute(owner, name, self) is not self

    def running(self, operation: Any, operands: Sequence[Any]) -> None:
        """Note an operation that is run while compiling."""
        if operation in _SPELLING:  # which may call a class's own code, or show an address
            self.complete &= all(map(_is_plain, operands))
        elif operation in (isinstance, issubclass):  # anyone can register a subclass
            self.complete &= not any(map(_is_abstract, operands[1:]))
        elif operation in (min, max) and any(map(callable, operands)):  # a key reads what it likes
            self.complete = False
        elif any(type(one) in (set, frozenset) for one in operands):  # whose order is no part
            of_sets = getattr(operation, "__objclass__", None) is frozenset
            self.complete &= of_sets or operation in _WITHOUT_ORDER or operation in STATIC


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return type(value) in (int, float, bool, str, bytes, type(None)) or isinstance(value, np.number)


def _is_abstract(classes: Any) -> bool:
    inner = classes if type(classes) is tuple else getattr(classes, "__args__", ())
    return isinstance(classes, abc.ABCMeta) or any(map(_is_abstract, inner))
