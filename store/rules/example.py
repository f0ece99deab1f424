"""A built-in game's plain class in `examples/`, on which its certificates are checked."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..values import Array


class Example(NamedTuple):
    name: str
    """`FILE.py:Class`."""
    options: dict[str, Any]
    """The arguments of its constructor."""
    positions: Callable[[Array], list[str]]
    """Gives its positions for some states."""
    least: Callable[[Array], list[str]] | None = None
    """If it has `symmetries`: gives the least image of each."""
