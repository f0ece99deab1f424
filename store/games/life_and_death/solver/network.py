"""A small network that guesses who wins, and how. It orders the search, and decides nothing.

Each empty point looks at the `SIGHT` around it. Then the points of each *group* exchange messages:
the liberties of a chain, the points of an eye, and all points together. Their sum is an overview,
which gives the odds of a win and the work of proving it, and says what kind of point is wanted.
`benchmarks/network.py` fits the weights, on random problems.
"""

import itertools
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....native.jit import inline, lean_kernel
from ....native.vectors import WIDTH, add, dot, load, positive, store, times
from ....values import Array
from ...go.points import MAX_POINTS, Points, first, only, size
from ...go.stones import NO_KO, beside, flood, read, write
from ..board import Board, Point
from ..fight import Fight
from ..heuristic import squeezed
from ..kernels import PASS, Turn
from ..life import eye_space
from .killing import linked

SIGHT = [step for step in itertools.product(range(-2, 3), repeat=2) if abs(step[0] * step[1]) < 4]
SEEN = len(SIGHT)
OFF_BOARD, SAFE, RIM, KO, NO_EYE, EYE, SURE_EYE, LINKED, DEFENDING = range(9)
ATTACKING, KINDS = DEFENDING + 4, DEFENDING + 7
"""What a point is. A stone's kind also tells its chain's liberties, up to 4 or 3."""

WHOLE, AT_STAKE, FRIEND, LINK, INTRUDER, SPACE, SURE_SPACE, SORTS = range(8)
"""What a group is. Each sort has `MEASURES` rows of weights for each of two measures."""
MEASURES, MAX_GROUPS, TURNS = 8, 24, 2
GROUP = np.dtype([("points", "u8", 2), ("rows", "i8", 2)])

# The rows of each mover's weights: first for a turn of messages, and then in all.
TO_GROUP, FROM_GROUP, OWN, MEASURED = range(0, 4 * WIDTH, WIDTH)
TURN_ROWS = MEASURED + SORTS * 2 * MEASURES
FIRST_TURN = SEEN * KINDS
FROM_POINTS = FIRST_TURN + TURNS * TURN_ROWS
FROM_GROUPS, TO_WANTED, OVERVIEW = range(FROM_POINTS + WIDTH, FROM_POINTS + 4 * WIDTH, WIDTH)
WANTED, WIN, PASSING, COST, ROWS = range(OVERVIEW + 1, OVERVIEW + 6)
POOLING = 0.25
FILE = Path(__file__).with_name("network.npy")


class Network(NamedTuple):
    weights: Array
    around: Array
    """For each point, where in `kinds` those in its sight are."""
    kinds: Array
    """Of each point, then of all that is off the board, and of the rest of the board."""
    groups: Array
    layers: Array
    """What each point knows, then what each is told, and then room for one more."""
    policy: Array
    """For each move: its log odds of winning, but for a constant."""


@cache
def weights() -> Array:
    found: Array = np.load(FILE).astype(np.float32).reshape(2 * ROWS, WIDTH)
    return found


def new_network(board: Board, numbers: dict[Point, int]) -> Network:
    around = np.zeros((MAX_POINTS, SEEN), np.uint8)
    for (x, y), number in numbers.items():
        near = [(x + dx, y + dy) for dx, dy in SIGHT]
        around[number] = [numbers.get(point, MAX_POINTS + (point in board)) for point in near]
    kinds = np.array([SAFE] * MAX_POINTS + [OFF_BOARD, SAFE], np.uint8)
    layers, policy = np.zeros((2 * MAX_POINTS + 1, WIDTH), "f4"), np.zeros(PASS + 1, "f4")
    return Network(weights(), around, kinds, np.zeros(MAX_GROUPS, GROUP), layers, policy)


@inline
def _mark(kinds: Array, points: Points, kind: int) -> None:
    while points:
        point = first(points)
        points ^= only(point)
        kinds[point] = kind


@inline
def _add_group(groups: Array, count: int, points: Points, sort: int, one: int, other: int) -> int:
    if count == MAX_GROUPS:
        return count
    write(groups[count].points, 0, points)
    groups[count].rows[0] = 2 * sort * MEASURES + min(one, MEASURES - 1)
    groups[count].rows[1] = (2 * sort + 1) * MEASURES + min(other, MEASURES - 1)
    return count + 1


@lean_kernel
def observe(kinds: Array, groups: Array, fight: Fight, turn: Turn, has_threats: bool) -> int:
    """Say what each point is, and list the groups. The first has every point that can be played."""
    grid, exposed = fight.grid, fight.attacking & ~fight.safe
    space, sure = eye_space(fight) & ~fight.defending, eye_space(squeezed(fight)) & ~fight.defending
    inside, links = fight.empty & fight.region, linked(fight, exposed)[0]
    _mark(kinds, fight.attacking & fight.safe, SAFE)
    _mark(kinds, fight.empty ^ inside, RIM)
    _mark(kinds, inside & ~space, NO_EYE)
    _mark(kinds, inside & space & ~sure, EYE)
    _mark(kinds, inside & space & sure, SURE_EYE)
    if turn.ko != NO_KO:
        kinds[turn.ko] = KO

    playable = inside | fight.empty & beside(grid, fight.defending)
    state = turn.passes + 2 * turn.quiet + 4 * has_threats
    count = _add_group(groups, 0, playable, WHOLE, state, size(space) // 2)
    waiting = fight.defending | exposed
    while waiting:
        stone = only(first(waiting))
        chain = flood(grid, stone, exposed if stone & exposed else fight.defending)
        waiting ^= chain
        liberties = beside(grid, chain) & fight.empty
        breath = max(size(liberties) - 1, 0)
        if not stone & exposed:
            kind, sort = DEFENDING + min(breath, 3), AT_STAKE if chain & fight.stake else FRIEND
        elif stone & links:
            kind, sort = LINKED, LINK
        else:
            kind, sort = ATTACKING + min(breath, 2), INTRUDER
        _mark(kinds, chain, kind)
        count = _add_group(groups, count, liberties, sort, breath, size(chain) - 1)
    for sort in (SPACE, SURE_SPACE):
        waiting = space if sort == SPACE else sure
        while waiting:
            eye = flood(grid, only(first(waiting)), waiting)
            waiting ^= eye
            count = _add_group(
                groups, count, eye & inside, sort, size(eye) - 1, size(eye & exposed)
            )
    return count


@inline
def _through(network: Network, start: int, vector: Any, total: Any) -> Any:
    """The total, plus a vector times the matrix that starts at a row."""
    spare = 2 * MAX_POINTS
    store(network.layers, spare, vector)
    other = times(total, 0.0)  # two sums, so that neither waits for each addition
    for unit in range(0, WIDTH, 2):
        total = add(total, times(load(network.weights, start + unit), network.layers[spare, unit]))
        other = add(
            other, times(load(network.weights, start + unit + 1), network.layers[spare, unit + 1])
        )
    return add(total, other)


@inline
def _pooled(network: Network, points: Points, total: Any) -> Any:
    while points:
        point = first(points)
        points ^= only(point)
        total = add(total, load(network.layers, point))
    return times(total, POOLING)


@inline
def _pass_messages(network: Network, base: int, groups: int, nothing: Any) -> Any:
    """Update what each point knows, and give the sum of what the groups do."""
    table, layers, total = network.weights, network.layers, nothing
    for row in range(groups):
        group = network.groups[row]
        points, start = read(group.points, 0), base + MEASURED
        known = add(load(table, start + group.rows[0]), load(table, start + group.rows[1]))
        known = positive(
            _through(network, base + TO_GROUP, _pooled(network, points, nothing), known)
        )
        total, told = add(total, known), _through(network, base + FROM_GROUP, known, nothing)
        while points:
            point = first(points)
            points ^= only(point)
            before = load(layers, MAX_POINTS + point if row else point)
            store(layers, MAX_POINTS + point, add(before, told))
    points = read(network.groups[0].points, 0)
    while points:
        point = first(points)
        points ^= only(point)
        known = _through(network, base + OWN, load(layers, point), load(layers, MAX_POINTS + point))
        store(layers, point, positive(known))
    return total


@lean_kernel
def guess(network: Network, fight: Fight, turn: Turn, has_threats: bool) -> tuple[float, float]:
    """The log odds that the mover wins, and the log of the nodes that it takes to find out.

    It also rates a pass, and the points that can be played.
    """
    groups = observe(network.kinds, network.groups, fight, turn, has_threats)
    table, base = network.weights, turn.attacker_moves * ROWS
    nothing = of_groups = times(load(table, 0), 0.0)
    points = waiting = read(network.groups[0].points, 0)
    while waiting:
        point = first(waiting)
        waiting ^= only(point)
        seen = nothing
        for step in range(SEEN):
            kind = network.kinds[network.around[point, step]]
            seen = add(seen, load(table, base + step * KINDS + kind))
        store(network.layers, point, positive(seen))
    for count in range(TURNS):
        of_groups = _pass_messages(network, base + FIRST_TURN + count * TURN_ROWS, groups, nothing)
    overview = load(table, base + OVERVIEW)
    overview = _through(network, base + FROM_POINTS, _pooled(network, points, nothing), overview)
    overview = positive(_through(network, base + FROM_GROUPS, times(of_groups, POOLING), overview))
    wanted = _through(network, base + TO_WANTED, overview, load(table, base + WANTED))
    while points:
        point = first(points)
        points ^= only(point)
        network.policy[point] = dot(wanted, load(network.layers, point))
    network.policy[PASS] = dot(overview, load(table, base + PASSING))
    return dot(overview, load(table, base + WIN)), dot(overview, load(table, base + COST))
