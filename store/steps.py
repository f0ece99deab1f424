"""Work that can be paused, as a generator."""

from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")
Steps: TypeAlias = Generator[None, None, Result]
"""Work that pauses many times a second, so that its caller can attend to other things."""


def finished(steps: Steps[Result], tick: Callable[[], None] = lambda: None) -> Result:
    """`tick` is called at each pause, and may raise to give the work up."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: Result = end.value
            return result
        tick()
