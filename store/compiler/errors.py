"""Why code does not compile, and why compiled code stops."""

from enum import Enum
from typing import NamedTuple


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def __str__(self) -> str:
        return f'  File "{self.file}", line {self.number}\n    {self.text}'


class Obstacle(NamedTuple):
    line: Line | None
    reason: str

    def __str__(self) -> str:
        return f"{self.line}\n  {self.reason}" if self.line else f"  {self.reason}"


class UncompilableError(Exception):
    def __init__(self, obstacles: list[Obstacle]) -> None:
        super().__init__(obstacles)
        self.obstacles = obstacles

    def __str__(self) -> str:
        return "\n".join(map(str, self.obstacles))


class Refusal(Exception):
    """The statement in hand does not compile. It has no reason if an earlier one is the cause."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.line: Line | None = None


class Cause(Enum):
    ERROR = "Python raises an exception here."
    """Compiled code makes no exceptions. To learn which, make the same call in Python."""
    NARROW = "An int needs more bits."
    """A program with more `bits` goes further."""
    OVERFLOW = "An int overflows the 192 bits that compiled code has."
    PRECISION = "Compiled code divides only ints of up to 53 bits with /. Use //, or float()."
    COMPLEX = "A power is a complex number, which compiled code lacks."
    SHAPELESS = "An array is made of an empty list, which hides its dtype or shape. Test for that."
    MEMORY = "One call has allocated more than 256 MB. Does a loop never end?"
    DEPTH = "Calls are nested more than 1,000 deep. Does the recursion never end?"
    ORDER = "Two items of a set write to one cell, in an order that is an accident. Sort the set."
    MISFIT = "A value does not fit its layout."


class Fault(NamedTuple):
    cause: Cause
    line: Line | None

    def __str__(self) -> str:
        return str(Obstacle(self.line, self.cause.value))
