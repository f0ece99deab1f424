"""The geometry of a fight: which stones are the outer wall, and which points lie inside it."""

from collections.abc import Iterator
from typing import NamedTuple

from .board import OPPONENT, STEPS, Board, Point

SKIRT = 2
"""A stone closes the side below it if at most this many points lie between it and the edge."""
OPEN_SPACE = 12
"""An area with this many points that no defending stone bears on is outside the fight."""
SUPPORT = 3
"""A stone this near to a gap, and further than this from the group, stops a run through it."""
RACE = 4
"""A chain that is attacked from both sides, with no more liberties than this, is not safe."""
POCKET = 4
"""A nook of up to this many points that opens only into the fight is part of it."""


class Enclosure(NamedTuple):
    defender: str
    group: set[Point]
    region: set[Point]
    """Where both sides may play. The stones on these points can be captured."""
    wall: set[Point]
    """The attacker's stones that cannot."""
    exits: set[Point]
    """Points within the group's reach at which it would be out in the open."""


class Siege:
    """A board, seen with one colour as the defender."""

    def __init__(self, board: Board, defender: str) -> None:
        self.board = board
        self.defender = defender
        self.defending = board.of(defender)
        self.attacking = board.of(OPPONENT[defender])
        self.wall = self._outer_stones()
        self.inside = board.points() - self.wall - self._shadow(self.wall)

    def _shadow(self, stones: set[Point]) -> set[Point]:
        """The empty points that stones bear on: their liberties, and their way to a near edge."""
        board = self.board
        shadow = board.liberties(stones)
        for x, y in stones:
            for dx, dy in STEPS:
                ray = [(x + dx * step, y + dy * step) for step in range(1, SKIRT + 2)]
                if ray[-1] not in board and not any(point in board.stones for point in ray):
                    shadow.update(point for point in ray if point in board)
        return shadow

    def _outer_stones(self) -> set[Point]:
        """The attacker's stones that stand in open space."""
        board = self.board
        clear = board.points() - self.defending - self._shadow(self.defending)
        areas = [(len(board.empty(area)), area) for area in board.parts(clear)]
        enough = max(1, min(OPEN_SPACE, max((room for room, _ in areas), default=0)))
        return {point for room, area in areas if room >= enough for point in area} & self.attacking

    def enclosures(self) -> Iterator[Enclosure]:
        """Every group of the defender's, however open."""
        for core in self.board.split(self.defending, self._core):
            yield self._enclose(core)

    def around(self, stone: Point) -> Enclosure:
        return self._enclose(self._core(stone))

    def _core(self, stone: Point) -> set[Point]:
        """What a group reaches before the wall could block it, and the stones near that."""
        board = self.board
        loose = board.stones.keys() - self.wall
        core, seeds = set(), {stone}
        while seeds:
            core |= board.flood(seeds, self.inside)
            fringe = board.liberties(core)
            friends = board.beside(board.liberties(fringe)) & self.defending
            seeds = (board.beside(fringe) & loose | friends) - core
        return core

    def _enclose(self, core: set[Point]) -> Enclosure:
        board = self.board
        group = core & self.defending
        region = core | board.liberties(core)
        exits = {point for point in board.liberties(group) if self._is_exit(point, region)}
        reach = board.liberties(group) | board.liberties(board.liberties(group))
        exits |= {point for point in reach - region if self._is_open(point, group)}
        # Under a wall that stops on the third line, the group can slide one point further.
        region |= board.liberties((reach & region) - core - board.beside(self.wall))
        region |= self._crawl(group, region)
        region |= exits | board.liberties(exits) if len(exits) == 1 else set()
        wall = set(self.wall)
        while more := self._weak_stones(core, region, wall) or self._pockets(region, wall):
            region |= more
            wall -= more
        wall -= self._cut_off(region, wall)
        region |= self.wall - wall
        if besieged := self._besieged(group, wall):
            region |= besieged | board.liberties(besieged)
        return Enclosure(self.defender, group, region, wall - besieged, exits)

    def _crawl(self, group: set[Point], region: set[Point]) -> set[Point]:
        """Room for a second push along an open second line, so that the first needs a block."""
        board = self.board
        pushes = {point for point in board.liberties(group) if board.line(point) == 2}
        ahead = {point for point in board.liberties(pushes) - region if board.line(point) == 2}
        below = {point for point in board.liberties(ahead) if board.line(point) == 1}
        return ahead | below | {point for point in board.liberties(below) if board.line(point) == 1}

    def _is_exit(self, liberty: Point, region: set[Point]) -> bool:
        """Whether a stone here would have more ways out than one move can block."""
        ways = self.board.liberties([liberty]) - region
        return len(ways) > 1 and bool(ways - self.board.beside(self.wall))

    def _is_open(self, jump: Point, group: set[Point]) -> bool:
        """Whether a jump to here passes the wall, with no stone waiting beyond it."""
        if self.board.line(jump) == 1 or self.board.beside([jump]) & self.wall:
            return False
        corners = {(jump[0] + dx, jump[1] + dy) for dx in (-1, 1) for dy in (-1, 1)}
        return len(corners & self.wall) < 2 and not any(
            _distance(stone, jump) <= SUPPORT < min(_distance(stone, point) for point in group)
            for stone in self.wall
        )

    def _besieged(self, group: set[Point], wall: set[Point]) -> set[Point]:
        """Chains of the wall that are short of liberties between the group and its friends."""
        board = self.board
        inner, outer = board.beside(group), board.beside(self.defending - group)
        chains = [chain for chain in board.parts(wall) if chain & inner and chain & outer]
        return {p for chain in chains if len(board.liberties(chain)) <= RACE for p in chain}

    def _weak_stones(self, core: set[Point], region: set[Point], wall: set[Point]) -> set[Point]:
        """Chains of the wall with at most one liberty outside the fight, and that liberty."""
        board = self.board
        weak: set[Point] = set()
        touching = board.beside(core | board.liberties(core & self.defending))
        for chain in board.parts(wall):
            outer = board.liberties(chain) - region
            if len(outer) <= 1 and chain & touching:
                weak |= chain | outer
        return weak

    def _cut_off(self, region: set[Point], wall: set[Point]) -> set[Point]:
        board = self.board
        chains = [chain for chain in board.parts(wall) if chain & board.beside(region)]
        return {point for chain in chains if board.liberties(chain) <= region for point in chain}

    def _pockets(self, region: set[Point], wall: set[Point]) -> set[Point]:
        """Nooks beside the region in which an eye could be made."""
        board = self.board
        rest, guarded = board.empty(board.points() - region), board.beside(wall)
        nooks = board.split(board.beside(region) & rest, lambda seed: board.flood([seed], rest))
        return {point for nook in nooks if len(nook) <= POCKET and nook - guarded for point in nook}

    def within(self, area: set[Point], stones: set[Point]) -> Enclosure:
        """The fight for some stones in an area that the user chose."""
        board = self.board
        chains = list(board.parts(self.attacking))
        wall = {point for chain in chains if board.beside(chain) - area for point in chain}
        friends = board.flood(self.defending - area, self.defending) - stones
        area = area - friends
        # An area that is drawn generously holds the wall's outer liberties too.
        reach = board.flood(stones, area - wall - self.wall)
        wall |= {
            point
            for chain in chains
            if chain <= self.wall
            and len(board.liberties(chain) - reach) > 1
            and not board.beside(chain) & friends
            for point in chain
        }
        region = board.flood(stones, area - wall)
        return Enclosure(self.defender, region & self.defending, region, wall, set())


def _distance(a: Point, b: Point) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])
