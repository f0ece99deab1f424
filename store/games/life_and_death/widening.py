"""Widening a frame for as long as an answer depends on its edge.

The edge helps the attacker: the group cannot pass it, and stones that reach it are safe. So what
the attacker achieves after each first move is a *claim*, which is tried again at each of the wall's
openings. If one fails, the points that the new proof needs join the fight. Where the attacker
achieves nothing, it gets the same chance. An opening at which a claim is left undecided stays with
the frame, as an assumption.

Every search here has one thread and a budget of nodes, so a diagram always gets the same
frame.
"""

import heapq
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...values import Array
from ..go.points import Points, only
from .board import Point
from .framing import Frame
from .game import LifeAndDeath
from .openings import Opening, openings
from .solver import FightSolver
from .solver.nodes import ALL, DIES, LIVES, OPEN, STRICT

LADDER = ALL, 1, 0, -1, -ALL, STRICT
"""Odds, from those at which the attacker's win is worth most."""
NOTHING = STRICT - 1
"""Below the ladder: the group gets two eyes at any odds."""
STEPS, STEPS_IF_FUTILE = 2, 3
"""How far a trial's frame reaches into an opening."""
NODES, NODES_IF_FUTILE = 750_000, 1_200_000
"""For all of a problem's frames together."""
CLAIM_COST = 2
"""A claim that is hard to prove is harder still to try in a wider frame, and the trial is likely to
settle nothing. So the claims' nodes count so many times."""
CLAIM_NODES = 300_000
"""For the start, and again for all first moves. The solution needs that work anyway."""
SLICE = 5_000
MOST_BIAS = 4.0
"""A claim that looks like failing gets up to so many times its share, and a safe one less."""
NEAR = 3
SPARE_MEMORY = 64 << 20


class _Claim(NamedTuple):
    move: str
    """Empty for the start."""
    odds: int
    verdict: int
    weight: float


class _Claims(NamedTuple):
    claims: list[_Claim]
    nodes: int
    whole: bool
    """Whether those of all first moves are known."""
    futile: bool
    """Whether a pass is as good as any move."""


class Finding(NamedTuple):
    needed: set[Point]
    """Points that the frame lacks."""
    unsettled: frozenset[Point] = frozenset()
    spent: int = 0


def widened(frame: Frame, memory: int) -> tuple[Frame, FightSolver]:
    """The final frame, and a solver of it that knows what has been found there so far."""
    found = Finding(set())
    while True:
        solver = FightSolver(LifeAndDeath(frame), memory)
        found = tried(solver, memory, found.spent)
        if not found.needed:
            return replace(frame, unsettled=found.unsettled), solver
        frame = replace(frame, region=frame.region | found.needed)


def tried(solver: FightSolver, memory: int, spent: int = 0) -> Finding:
    """What trials show of a solver's frame."""
    frame = solver.game.frame
    if not openings(frame, STEPS):
        return Finding(set())
    claims, nodes, whole, futile = _claims(solver)
    budget, spent = NODES_IF_FUTILE if futile else NODES, spent + CLAIM_COST * nodes
    for steps in range(STEPS, (STEPS_IF_FUTILE if futile else STEPS) + 1):
        places = openings(frame, steps)
        found = _try(frame, places, claims, budget - spent, memory)
        spent += found.spent
        if found.needed or found.unsettled:
            break
    untried = [place.points for place in places if not (whole and place.complete)]
    return Finding(found.needed, found.unsettled.union(*untried), spent)


def _claims(solver: FightSolver) -> _Claims:
    game = solver.game
    defending = game.frame.to_play == game.frame.defender
    best, spent = _level(solver, game.first, CLAIM_NODES)
    if best is None:
        return _Claims([], spent, whole=False, futile=False)
    if best == NOTHING and not defending:
        return _Claims([_Claim("", -ALL, LIVES, 1.0)], spent, whole=True, futile=True)
    waiting = {game.names[move]: game.played(game.first, move) for move in game.legal(game.first)}
    levels, left, max_nodes = dict[str, int](), CLAIM_NODES, SLICE
    while waiting and left > 0:
        for move, state in list(waiting.items()):
            level, nodes = _level(solver, state, max(min(max_nodes, left), 0))
            left -= nodes
            if level is not None:
                levels[move] = level
                del waiting[move]
        max_nodes *= 2
    # A wrong move of the attacker's stays wrong if the defender does better still.
    claims = [
        _Claim(move, level, DIES, 1.0 if defending or level == best else 1 / MOST_BIAS)
        for move, level in levels.items()
        if level != NOTHING
    ]
    if defending and best != NOTHING:
        # It repeats the others, but its search chooses among them as the solver would.
        claims.insert(0, _Claim("", best, DIES, MOST_BIAS))
    futile = levels.get("pass") == best or (defending and best == ALL)
    return _Claims(claims, spent + CLAIM_NODES - left, not waiting, futile)


def _level(solver: FightSolver, state: Array, max_nodes: int) -> tuple[int | None, int]:
    """The best odds at which the defender cannot force a win, if they are found; and the nodes."""
    spent = 0
    # If the attacker is not to move, most first moves have failed, and one proof shows that.
    hopeful = solver.game.mover(state) == solver.game.frame.defender
    for odds in (-ALL, *LADDER) if hopeful else LADDER:
        outcome = solver.contest(state, odds, max_nodes - spent)
        spent += outcome.nodes
        if outcome.verdict == OPEN and spent >= max_nodes:
            return None, spent
        if outcome.verdict != LIVES and not hopeful:
            return odds, spent
        hopeful = False
    return NOTHING, spent


@dataclass(order=True)
class _Trial:
    """Of one claim at one opening. The least is the next to be searched."""

    rank: float
    opening: Opening = field(compare=False)
    solver: FightSolver = field(compare=False)
    claim: _Claim = field(compare=False)
    weight: float = field(compare=False)
    nodes: int = field(compare=False, default=0)


def _try(
    frame: Frame, places: list[Opening], claims: list[_Claim], max_nodes: int, memory: int
) -> Finding:
    """Search a slice at a time, wherever a claim looks likeliest to fail for least work."""
    memory, queue = min(memory // (len(places) + 1), SPARE_MEMORY), list[_Trial]()
    for place in places:
        if place.region != frame.region and claims:
            solver = FightSolver(LifeAndDeath(replace(frame, region=place.region)), memory)
            weight = 1 / MOST_BIAS if _joins(place, places) else 1.0
            queue += [
                _Trial(0, place, solver, claim, weight * _weight(frame, claim, place))
                for claim in claims
            ]
    spent = 0
    while queue and spent < max_nodes:
        trial = heapq.heappop(queue)
        claim, solver = trial.claim, trial.solver
        state = solver.game.parse(claim.move)
        found = solver.contest(state, claim.odds, SLICE)
        spent += found.nodes
        trial.nodes += found.nodes
        if found.verdict not in (OPEN, claim.verdict):
            return Finding(_needed(frame, solver.game, found.zone), spent=spent)
        if found.verdict == OPEN and found.nodes >= SLICE:  # or else neither can force an end
            bias = solver.odds_against(state, claim.odds, LIVES + DIES - claim.verdict)
            trial.rank = trial.nodes * min(max(bias, 1 / MOST_BIAS), MOST_BIAS) / trial.weight
            heapq.heappush(queue, trial)
    undecided = [place for place in places if any(trial.opening is place for trial in queue)]
    doubtful = [place.points for place in undecided if not _joins(place, undecided)]
    return Finding(set(), frozenset().union(*doubtful), spent)


def _weight(frame: Frame, claim: _Claim, place: Opening) -> float:
    """The defender is likeliest to use an opening by starting near it."""
    if frame.to_play != frame.defender or claim.move in ("", "pass"):
        return claim.weight
    x, y = frame.board.point(claim.move)
    near = any(abs(x - a) + abs(y - b) <= NEAR for a, b in place.points)
    return claim.weight * (MOST_BIAS if near else 1)


def _joins(place: Opening, places: list[Opening]) -> bool:
    return any(other.points < place.points for other in places)


def _needed(frame: Frame, wider: LifeAndDeath, zone: Points) -> set[Point]:
    """The new points of a proof in a wider frame."""
    used = {point for point in wider.frame.region if zone & only(wider.numbers[point])}
    attached = frame.board.flood(frame.region, used) - frame.region
    return attached or wider.frame.region - frame.region
