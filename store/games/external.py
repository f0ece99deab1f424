"""The game of a store whose caller has the engine: there are keys, and no rules."""

from dataclasses import dataclass


@dataclass
class External:
    max_value: int | None = None
    loops: bool = True
