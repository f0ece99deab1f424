"""What compiles of Python's and NumPy's own functions."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

LIBRARY: dict[Any, Any] = {}
"""For such a function, its equal in code that compiles. That may return `NotImplemented`."""
STATIC: set[Any] = set()
"""Helpers of the library that run while compiling."""


def implements(*originals: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        LIBRARY.update(dict.fromkeys(originals, function))
        return function

    return register


def static(function: Function) -> Function:
    STATIC.add(function)
    return function


class Primitive:
    """A function for the library that emits code itself. It takes the emitter and `Value`s."""

    def __init__(self, emit: Callable[..., Any], *, splits: bool = True) -> None:
        self.emit, self.splits = emit, splits

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.emit.__name__} exists only in compiled code")
