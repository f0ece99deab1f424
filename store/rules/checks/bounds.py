"""Testing a game's `bounds` of a position, against its children and by a small search."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...errors import FalseBoundsError
from ...values import ONGOING
from .derived import Derived

SEARCHED, MOVES = 60, 300
"""For each claim, so many positions are searched, unless they have so many moves between them."""


class _Claim(NamedTuple):
    """That one player can force at least so much."""

    for_mover: bool
    least: int

    def after(self, same_player: bool) -> "_Claim":
        return self._replace(for_mover=self.for_mover == same_player)

    def fits(self, low: int, high: int) -> bool:
        return (high if self.for_mover else -low) >= self.least


def check_bounds(
    position: bytes, derive: Callable[[bytes], Derived], text: Callable[[bytes], str], floor: int
) -> None:
    """A claim to no more than `floor` is not used, and so not tested."""
    derive = cache(derive)
    if (bounds := derive(position).bounds) is None:
        return
    said = f"The game's bounds of position {text(position)} are {bounds}"
    for claim in (_Claim(True, bounds[0]), _Claim(False, -bounds[1])):
        if claim.least <= floor:
            continue
        if not _Search(derive).may_hold(position, claim):
            raise FalseBoundsError.because(f"{said}, which a search refutes. Mend them.")
        if denial := _denial(position, claim, derive):
            theirs = f"{text(denial)} are {derive(denial).bounds}"
            raise FalseBoundsError.because(
                f"{said}, but those after its moves deny that: those of {theirs}. Mend them."
            )


def _denial(position: bytes, claim: _Claim, derive: Callable[[bytes], Derived]) -> bytes | None:
    """A child whose bounds deny the claim. All must, if the claimant is to move."""
    children = derive(position).children
    most = len(children) if claim.for_mover else 1 + MOVES // len(children)
    for child, same_player in sorted(children, key=hash)[:most]:
        theirs = derive(child).bounds
        denies = theirs is not None and not claim.after(same_player).fits(*theirs)
        if denies != claim.for_mover:
            return child if denies else None
    return children[0][0] if claim.for_mover else None


class _Search:
    def __init__(self, derive: Callable[[bytes], Derived]) -> None:
        self._derive, self._left, self._path = derive, SEARCHED, set[tuple[bytes, bool]]()

    def may_hold(self, position: bytes, claim: _Claim) -> bool:
        """False only if the claim is. Whoever can force an end can do so without repeating."""
        if (place := (position, claim.for_mover)) in self._path:
            return False
        if self._left <= 0:
            return True
        value, children, *_ = self._derive(position)
        self._left -= max(1, len(children) * SEARCHED // MOVES)
        if value != ONGOING:
            return claim.fits(value, value)
        self._path.add(place)
        below = (self.may_hold(child, claim.after(same)) for child, same in children)
        holds = any(below) if claim.for_mover else all(below)
        self._path.remove(place)
        return holds
