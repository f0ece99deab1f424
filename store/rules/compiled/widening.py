"""Going on when a position outgrows the rows or the ints that its class was compiled for."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ...errors import Error

Result = TypeVar("Result")

COMPILING = "negastore:compile"
"""The kind of Numba event that lasts while a class is compiled."""


class Growth(NamedTuple):
    """What a class has turned out to need, beyond what random games show."""

    witnesses: tuple[bytes, ...] = ()
    """Packed positions that did not fit, or whose moves, children or images did not."""
    bits: int = 64
    """Those of its ints."""

    def plus(self, other: "Growth") -> "Growth":
        return Growth(
            tuple(dict.fromkeys(self.witnesses + other.witnesses)), max(self.bits, other.bits)
        )


class OutgrownError(Error):
    """Every row and table that was made with the rules' `kernels` has to be made again."""

    def __init__(self, growth: Growth) -> None:
        super().__init__(growth)
        self.growth = growth

    def __str__(self) -> str:
        return "The game's positions outgrew its compiled code. Run the same command again."


def widening(
    rules: Any, work: Callable[[], Result], forget: Callable[[], None] = lambda: None
) -> Result:
    """Do some work that uses `kernels`, and again after each time that they are outgrown."""
    while True:
        try:
            return work()
        except OutgrownError as error:
            rules.widen(error.growth)
            forget()
