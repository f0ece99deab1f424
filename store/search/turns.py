"""Sharing a run's time among its roots, so that a hard one does not hold up those after it."""

import math
from collections.abc import Callable

from .budget import Budget, TurnOverError

GROWTH = 3
SHORTEST_TURN, LONGEST_FIRST_TURN = 0.02, 10.0


def take_turns(budget: Budget, search: Callable[[int], None], *, shared: bool) -> None:
    """Search from each root, by its place in the list, in rounds until all are done.

    A turn ends as a run does at its limit, and the next resumes from there. If no root is done in
    them, the first two rounds use up the run's time. Unless that is `shared`, a turn has no end.
    """
    waiting, budget.roots_done = list(range(budget.roots)), 0
    turn = math.inf
    if shared and len(waiting) > 1:
        share = budget.remaining / (1 + GROWTH) / len(waiting)
        turn = min(max(share, SHORTEST_TURN), LONGEST_FIRST_TURN)
    while waiting:
        places, waiting = waiting, []
        for place in places:
            budget.place = place
            alone = turn == math.inf or budget.roots_done == budget.roots - 1
            budget.turn_ends = None if alone else budget.seconds + turn
            try:
                search(place)
                budget.roots_done += 1
            except TurnOverError:
                waiting.append(place)
            finally:
                budget.turn_ends = None
        turn *= GROWTH
