"""The places at which a frame's wall may give way, and a wider frame for each.

A search grows steeply with its points, so each frame is wider in one place only, and as narrow
there as the fight allows: along the side that is two lines.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .board import COLOUR_NAMES, OPPONENT, Point
from .framing import Frame, fits

SIDE = 2
"""The lines on which a group crawls under a wall."""
WEAK = 2
"""A chain of the wall with no more liberties than this outside the region may be caught."""


class Opening(NamedTuple):
    points: frozenset[Point]
    """Just outside the frame, where the defender may not play."""
    region: set[Point]
    """The frame's, with room for a fight at those points."""
    complete: bool
    """False if another group, or the limit on a frame's size, is in the way."""


def openings(frame: Frame, steps: int) -> list[Opening]:
    """Each end of the wall on a side, each gap towards the centre, and each weak chain."""
    wall, board = _Wall(frame), frame.board
    rim = board.liberties(frame.region) - frame.region
    low = {point for point in rim if board.line(point) <= SIDE}
    found = [wall.opening(rim & _around(end), steps, SIDE) for end in _clusters(frame, low)]
    high = rim.difference(*(opening.points for opening in found))
    found += [wall.opening(gap, steps - 1) for gap in _clusters(frame, high)]
    if len(found) > 1:  # the defender may need two at once
        found.append(wall.opening(rim, steps - 1))
    for chain in wall.chains:
        outer = board.liberties(chain) - frame.region
        tried = any(chain <= opening.region for opening in found)
        if 0 < len(outer) <= WEAK and not tried:
            found.append(wall.opening(outer, steps - 1))
    return found


def assumptions(frame: Frame) -> tuple[str, ...]:
    """What answers in a frame rest on, as sentences."""
    board, defender, said = frame.board, COLOUR_NAMES[frame.defender], []
    if haven := board.names(frame.haven()):
        said.append(
            f"{defender}'s stones at {', '.join(haven)} count as alive, so the group lives if it "
            "joins them."
        )
    untried = frame.unsettled is None
    doubts = set().union(*(o.points for o in openings(frame, 2))) if untried else frame.unsettled
    if doubts:
        said.append(
            f"{defender} gains nothing by playing at {', '.join(board.names(doubts))} or beyond, "
            "to break out or to capture a part of the wall."
        )
    if not untried and (gaps := board.names(frame.gaps())):
        said.append(f"{defender} cannot run away where the wall is open at {', '.join(gaps)}.")
    return tuple(said)


class _Wall:
    def __init__(self, frame: Frame) -> None:
        self.board, self.region = board, region = frame.board, frame.region
        self.friends = board.of(frame.defender) - region
        self.attacking = list(board.parts(board.of(OPPONENT[frame.defender]) - region))
        self.chains = [chain for chain in self.attacking if board.beside(chain) & region]

    def opening(self, points: set[Point], steps: int, lines: int | None = None) -> Opening:
        board, barred = self.board, self.board.beside(self.friends)
        region, more, complete = self.region, points, True
        for _ in range(steps):
            complete &= not more & barred
            wider = self._with_short_chains(region | (more - barred))
            # A stone on the second line is answered from below, so the first line goes as far.
            second = {p for p in board.empty(wider - self.region) if board.line(p) == SIDE}
            below = {point for point in board.liberties(second) if board.line(point) == 1}
            wider = self._with_short_chains(wider | (below - barred))
            if not fits(board, wider):
                return Opening(frozenset(points), region, False)
            region, more = wider, board.liberties(wider - self.region) - wider
            if lines is not None:
                more = {point for point in more if board.line(point) <= lines}
        return Opening(frozenset(points), region, complete)

    def _with_short_chains(self, region: set[Point]) -> set[Point]:
        """A chain that is left with one liberty outside can be captured."""
        board = self.board
        for chain in self.attacking:
            outer = board.liberties(chain) - region
            touched = board.beside(chain) & (region - self.region)
            if len(outer) <= 1 and touched and not board.beside(chain | outer) & self.friends:
                region = region | chain | outer
        return region


def _around(points: set[Point]) -> set[Point]:
    return {(x + dx, y + dy) for x, y in points for dx in (-1, 0, 1) for dy in (-1, 0, 1)}


def _clusters(frame: Frame, points: set[Point]) -> Iterator[set[Point]]:
    """The parts of a set whose points touch, if only at a corner."""

    def grown(seed: Point) -> set[Point]:
        part = {seed}
        while more := (_around(part) & points) - part:
            part |= more
        return part

    return frame.board.split(points, grown)
