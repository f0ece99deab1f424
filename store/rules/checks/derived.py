"""What a user's rules say of one position, worked out in Python."""

from typing import NamedTuple


class Derived(NamedTuple):
    """Each position is the bytes of its state."""

    value: int
    children: list[tuple[bytes, bool]]
    """Each with whether its mover moves again."""
    images: list[bytes]
    """Those that are said to play like it."""
    bounds: tuple[int, int] | None = None
