"""Widening a frame for as long as the answer depends on its edge.

The edge helps the attacker: the group cannot pass it, and stones that reach it are safe. So what
the attacker achieves is tried again in larger frames. If the defender does better in one, the
points that its proof needs join the fight. Where the attacker achieves nothing, it gets the same
chance.

Every search here has one thread and an allowance of nodes, so a diagram always gets the same
frame.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice

from ...values import Array
from ..go.points import only
from .board import OPPONENT, Point
from .framing import Frame, fits
from .game import LifeAndDeath
from .kernels import PASS
from .solver import FightSolver
from .solver.nodes import ALL, DIES, LIVES, OPEN, STRICT, Outcome

LADDER = ALL, 1, 0, -1, -ALL, STRICT
"""Odds, from those at which the attacker's win is worth most."""
STEPS, STEPS_IF_FUTILE = 2, 3
TRIAL_NODES, OWN_NODES, ALL_NODES = 30_000, 300_000, 1_500_000
SPARE_MEMORY = 64 << 20


def widened(frame: Frame, memory: int, threads: int) -> FightSolver:
    """A solver of the final frame, which knows what has been found in that so far."""
    trials = _Trials(min(memory // STEPS_IF_FUTILE, SPARE_MEMORY), threads)
    while True:
        solver = FightSolver(LifeAndDeath(frame), memory)
        more = trials.missing_points(solver) if solver.game.rim else set()
        if not more:
            return solver
        frame = replace(frame, region=frame.region | more)


class _Trials:
    def __init__(self, memory: int, threads: int) -> None:
        self._memory, self._threads, self._left = memory, threads, ALL_NODES

    def _contest(self, solver: FightSolver, move: Point | None, odds: int, most: int) -> Outcome:
        outcome = solver.contest(_after(solver.game, move), odds, min(most, self._left))
        self._left -= outcome.nodes
        return outcome

    def missing_points(self, solver: FightSolver) -> set[Point]:
        game, frame = solver.game, solver.game.frame
        for odds in LADDER:
            verdict = self._contest(solver, None, odds, OWN_NODES).verdict
            if verdict != LIVES:
                break
        defending = frame.to_play == frame.defender
        if verdict == OPEN or (verdict == LIVES and defending):
            return set()
        firsts: list[Point | None] = [None]
        if verdict == LIVES:
            odds = -ALL
        elif not defending:
            moves = set(game.legal(game.first)) - {PASS}
            tried = sorted(point for point, move in game.numbers.items() if move in moves)
            # Most fail outright, which is the proof that the solution needs anyway.
            for level in sorted({min(odds, -ALL), odds}):
                tried = [
                    p for p in tried if self._contest(solver, p, level, TRIAL_NODES).verdict == DIES
                ]
            firsts = list(tried)
        futile = verdict == LIVES or (defending and odds == ALL)
        frames = list(islice(_wider(frame), STEPS_IF_FUTILE if futile else STEPS))
        share = self._left // max(len(frames) * len(firsts), 1)
        most = min(OWN_NODES if futile else TRIAL_NODES, share)
        with ThreadPoolExecutor(self._threads, "negastore-framing") as pool:
            trials = list(pool.map(partial(self._trial, firsts, odds, verdict, most), frames))
        self._left -= sum(nodes for _, nodes in trials)
        for wider, (needed, _) in zip(frames, trials, strict=True):
            if needed is not None:
                return _attached(frame, needed) or wider.region - frame.region
        return set()

    def _trial(
        self, firsts: list[Point | None], odds: int, verdict: int, most: int, frame: Frame
    ) -> tuple[set[Point] | None, int]:
        """The points that a proof of the other verdict needs, if one is found; and the nodes."""
        game, spent = LifeAndDeath(frame), 0
        solver = FightSolver(game, self._memory)
        for first in firsts:
            found = solver.contest(_after(game, first), odds, most)
            spent += found.nodes
            if found.verdict not in (OPEN, verdict):
                return {p for p in frame.region if found.zone & only(game.numbers[p])}, spent
        return None, spent


def _after(game: LifeAndDeath, move: Point | None) -> Array:
    return game.first if move is None else game.played(game.first, game.numbers[move])


def _attached(frame: Frame, points: set[Point]) -> set[Point]:
    """Those that are new, if the fight can take them in without touching another group."""
    board = frame.board
    more = board.flood(frame.region, points) - frame.region
    return set() if board.beside(more) & board.of(frame.defender) - frame.region else more


def _wider(frame: Frame) -> Iterator[Frame]:
    """Each takes in the empty points around the last, and the chains that they leave short."""
    board, region = frame.board, frame.region
    friends = board.of(frame.defender) - region
    wall = list(board.parts(board.of(OPPONENT[frame.defender])))
    while True:
        more = board.liberties(region) - region - board.beside(friends)
        region = region | more
        for chain in wall:
            outer = board.liberties(chain) - region
            if len(outer) <= 1 and not board.beside(chain | outer) & friends:
                region |= chain | outer if board.beside(chain) & region else set()
        if not more or not fits(board, region):
            return
        yield replace(frame, region=region)
