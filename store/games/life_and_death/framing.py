"""Deciding what a diagram asks: whose group is at stake, and where the fight is."""

import itertools
import json
import re
from dataclasses import dataclass, replace

from ...errors import InputError
from ..go.points import MAX_POINTS
from .board import COLOUR_NAMES, Board, Point, rectangle
from .enclosure import Enclosure, Siege

MAX_EMPTY = 40
"""A fight with more empty points is taken on only if the user names its region."""
OPEN_EMPTY = 26
"""With more, the group must also have less room than its attacker."""
RIVAL_SHARE = 3
"""A group with less than a third of the stones of the largest is a stray, not another problem."""
BY_HAND = (
    "To solve it as a race or a tesuji, give --target a stone to capture or save, and a --region, "
    "as in A1-G5, that holds each weak chain and all around it. Stones outside it are safe."
)


@dataclass(frozen=True)
class Frame:
    """A problem with nothing left to guess."""

    board: Board
    to_play: str
    defender: str
    target: set[Point]
    """The stones at stake. The defender needs to save only one of them."""
    region: set[Point]
    """Where both sides may play. The stones outside it stay on the board."""
    named: frozenset[Point] = frozenset()
    """The stones that the file or the user singled out. A store does not record them."""
    unsettled: frozenset[Point] | None = None
    """The openings of the wall that trials have left in doubt. None if it has had no trials."""

    def staked(self, named: frozenset[Point]) -> set[Point]:
        """The chains of those of the defender's stones in the region, or else all of them."""
        group = self.board.of(self.defender) & self.region
        return self.board.flood(named & group, group) or group

    def haven(self) -> set[Point]:
        """The defender's stones that touch the region from outside, and so count as alive."""
        return self.board.beside(self.region) & self.board.of(self.defender) - self.region

    def gaps(self) -> set[Point]:
        """The liberties through which the group could push out towards the centre."""
        board = self.board
        liberties = board.liberties(board.of(self.defender) & self.region) & self.region
        return {
            point
            for point in liberties
            if any(board.line(way) > 2 for way in board.liberties([point]) - self.region)
        }

    def to_json(self) -> str:
        board = self.board
        sets = {
            "B": board.of("B"),
            "W": board.of("W"),
            "target": self.target,
            "region": self.region,
        }
        if self.unsettled is not None:
            sets["unsettled"] = set(self.unsettled)
        return json.dumps(
            {"size": [board.width, board.height], "to_play": self.to_play}
            | {name: " ".join(board.names(points)) for name, points in sets.items()}
        )

    @classmethod
    def from_json(cls, text: str) -> "Frame":
        fields = json.loads(text)
        board = Board(fields["size"][0], fields["size"][1], {})
        black, white, target, region = (
            set(map(board.point, fields[name].split())) for name in ("B", "W", "target", "region")
        )
        board.stones.update(dict.fromkeys(black, "B") | dict.fromkeys(white, "W"))
        framed = cls(board, fields["to_play"], board.stones[min(target)], target, region)
        if "unsettled" not in fields:
            return framed
        return replace(framed, unsettled=frozenset(map(board.point, fields["unsettled"].split())))


def read_region(board: Board, text: str) -> set[Point]:
    """The points of `A1-G5`, or of several such rectangles and single points joined by `+`."""
    area: set[Point] = set()
    for part in text.split("+"):
        corners = re.split("[-:]", part)
        if len(corners) > 2 or not all(corner.strip() for corner in corners):
            raise InputError(f"Write a region as two opposite corners, like A1-G5, not {text!r}.")
        area.update(itertools.product(*rectangle(map(board.point, corners))))
    return area


def frame(
    board: Board, to_play: str, marked: set[Point], target: Point | None, area: set[Point] | None
) -> Frame:
    if target is not None and target not in board.stones:
        raise InputError(f"There is no stone at {board.name(target)}. Give --target a stone.")
    if area is not None:
        fight = _fight_within(board, area, marked, target)
    elif target is not None:
        fight = _checked(board, Siege(board, board.stones[target]).around(target))
    else:
        fight = _only_fight(board, marked)
    if not fits(board, fight.region):
        columns, rows = rectangle(fight.region | board.beside(fight.region))
        raise InputError(
            f"The fight and its border span {len(columns)}x{len(rows)} points, and at most "
            f"{MAX_POINTS} fit. Give a smaller --region."
        )
    named = {target} if target is not None else marked & fight.group
    stake = board.flood(named, fight.group) if named else fight.group
    return Frame(board, to_play, fight.defender, stake, fight.region, frozenset(named))


def fits(board: Board, region: set[Point]) -> bool:
    columns, rows = rectangle(region | board.beside(region))
    return len(columns) * len(rows) <= MAX_POINTS


def _fights(board: Board) -> list[Enclosure]:
    """Both colours' groups, the largest first."""
    fights = [fight for colour in "BW" for fight in Siege(board, colour).enclosures()]
    return sorted(fights, key=lambda fight: -len(fight.group))


def _is_inside(board: Board, fight: Enclosure) -> bool:
    """Whether a wall surrounds the group, rather than the group the wall."""
    room = len(board.empty(fight.region))
    return bool(fight.wall) and room < len(board.empty(board.points())) - room


def _only_fight(board: Board, marked: set[Point]) -> Enclosure:
    fights = _fights(board)
    inside = [fight for fight in fights if _is_inside(board, fight)]
    inside = [fight for fight in inside if fight.group & marked] or _without_strays(inside, fights)
    inside = inside or _without_loners(board)
    if not inside:
        raise InputError(
            "No group in it is enclosed, so it is not a life-and-death problem as it stands. "
            f"{BY_HAND}"
        )
    if len(inside) > 1:
        groups = ", ".join(_describe(board, fight) for fight in inside[:6])
        raise InputError(
            f"{len(inside)} groups could be the one at stake: {groups}. Choose with --target POINT."
        )
    return _checked(board, inside[0])


def _without_loners(board: Board) -> list[Enclosure]:
    """Groups that are enclosed but for one friend beyond the wall, which they may yet join."""
    found = []
    for stone, colour in sorted(board.stones.items()):
        if not board.beside([stone]) & board.stones.keys():
            rest = replace(board, stones={p: c for p, c in board.stones.items() if p != stone})
            fights = _fights(rest)
            inside = _without_strays([f for f in fights if _is_inside(rest, f)], fights)
            found += [
                fight._replace(region=fight.region - {stone})
                for fight in inside
                if fight.defender == colour
                and not fight.exits
                and rest.beside(fight.region) & rest.of(colour) <= fight.region
            ]
    return found


def _without_strays(inside: list[Enclosure], fights: list[Enclosure]) -> list[Enclosure]:
    """Leave out the odd stones that lie dead in a corner of some larger fight."""
    return [
        fight
        for fight in inside
        if RIVAL_SHARE * len(fight.group) >= len(inside[0].group)
        and not any(fight.group <= other.region for other in inside if _holds(other, fight))
        and (
            RIVAL_SHARE * len(fight.group)
            >= sum(len(other.group) for other in fights if other.defender == fight.defender)
            or len(fight.group) > RIVAL_SHARE
        )
    ]


def _holds(outer: Enclosure, inner: Enclosure) -> bool:
    return outer.defender != inner.defender and not outer.group <= inner.region


def _describe(board: Board, fight: Enclosure) -> str:
    chain = max(board.parts(fight.group), key=len)
    return f"{COLOUR_NAMES[fight.defender]}'s at {board.names(chain)[0]}"


def _checked(board: Board, fight: Enclosure) -> Enclosure:
    room = len(board.empty(fight.region))
    if not fight.wall or (room > OPEN_EMPTY and not _is_inside(board, fight)):
        cause = "is not enclosed"
    elif len(fight.exits) > 1:
        cause = f"is not enclosed: it can run out at {board.names(fight.exits)[0]}"
    elif room > MAX_EMPTY:
        cause = f"has {room} empty points to fight over, and more than {MAX_EMPTY} take too long"
    else:
        return fight
    raise InputError(f"The group at stake, {_describe(board, fight)}, {cause}. {BY_HAND}")


def _fight_within(
    board: Board, area: set[Point], marked: set[Point], target: Point | None
) -> Enclosure:
    if target is not None and target not in area:
        raise InputError(f"The target, {board.name(target)}, lies outside --region.")
    stones = {target} if target is not None else _group_within(board, area, marked)
    fight = Siege(board, board.stones[min(stones)]).within(area, stones)
    if cut := board.flood(stones, board.of(fight.defender)) - area:
        stone = board.names(cut & board.beside(area))[0]
        raise InputError(
            f"The defender's stone at {stone} touches the fight but lies outside "
            "--region. Widen the region."
        )
    if not board.beside(fight.region) & fight.wall:
        raise InputError(
            "No attacking stone reaches out of --region, so there is no outer wall. "
            "Narrow the region, or name the other side's group with --target."
        )
    return fight


def _group_within(board: Board, area: set[Point], marked: set[Point]) -> set[Point]:
    """The stones of the enclosed group in an area, or else of the colour that stays inside it."""
    fights = [f for f in _fights(board) if f.group & area and _is_inside(board, f)]
    fights = [fight for fight in fights if fight.group & marked] or _without_strays(fights, fights)
    if len(fights) == 1:
        return fights[0].group & area
    held = [
        stones
        for colour in "BW"
        if (stones := board.of(colour) & area) and not board.beside(stones) - area
    ]
    if len(held) != 1:
        raise InputError("It is unclear whose group is at stake. Name it with --target POINT.")
    return held[0]
