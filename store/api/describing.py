"""Gathering what a game needs to describe a result in its own words."""

from ..db import lookup
from ..db.database import Database
from ..rules.interface import Outcome
from .results import Line, Position

LINE_SECONDS = 5
"""A line that is not stored is worked out for at most so long."""


def of_line(line: Line) -> Outcome:
    return Outcome(line.position or "", [move.move for move in line.moves])


def of_position(database: Database, position: Position, line: Line) -> Outcome:
    """`position` has a distance."""
    outcome, distance = of_line(line)._replace(distance=position.distance), position.distance
    if not distance or position.low <= 0:
        return outcome
    quickest = tuple(m.move for m in position.moves if m.low > 0 and m.distance == distance)
    hopeful = [m for m in position.moves if (m.low if m.final else m.high) > 0]
    doubtful = [m.key for m in hopeful if m.distance is None]
    lasting = lookup.endurances(database, doubtful)
    complete = all(lasting.get(key, 1) >= distance for key in doubtful)
    return outcome._replace(quickest=quickest, complete=complete)
