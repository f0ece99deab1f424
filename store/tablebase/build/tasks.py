"""A build's tasks, as any worker runs them. A process that only runs the rules needs no Numba."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import Error
from ...parallel.task import Worker
from ...steps import Steps
from ...values import Array


class Place(Enum):
    PROCESS = "in this process"
    FILES = "wherever the scratch files are"
    RULES = "wherever the rules run best, without a `Scratch`"


class Call(NamedTuple):
    """Of `function(rules, scratch, *arguments)`."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    rows: int
    place: Place = Place.FILES
    small: bool | None = None
    """Whether it is not worth handing over. By default, that follows from the rows."""
    tag: Any = None
    """For the caller."""


class UnsharedError(Error):
    """A worker on another machine cannot see the scratch folder."""


def perform(worker: Worker, stop: Array, scratch: Any, sign: Path | None, call: Call) -> Steps[Any]:
    """`sign` is a file in the scratch folder."""
    yield from ()
    if sign is not None and not sign.exists():
        raise UnsharedError
    return call.function(worker.rules, scratch and scratch._replace(stop=stop), *call.arguments)
