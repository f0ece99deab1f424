"""What a probe needs to know of a Connect Four position, for boards of one word.

See `branching` for the contract. Each lane holds the position after one column's move.
"""

from typing import Any, NamedTuple

from ...native.bits import popcount
from ...native.jit import inline, kernel
from ...native.lanes import LANES, lane_numbers, popcounts, read, where, write
from ...rules.kernels.branching import HIGH, LOW, MOVE, RANK, SAME, STATE, TAG, capacity
from ...values import INFINITY
from . import layout
from .patterns import Board, above, count_lines, count_pairs, lines, threats

LATE_CELLS = 20
"""A position with no more empty cells takes only a few nodes to search."""

STANDARD = Board(7, 6, *(layout.rows_mask(7, 6, rows) for rows in ([0], range(6), range(1, 6, 2))))

# What a move's rank gains from each of these. They were tuned on random openings.
PER_PLACE_FROM_CENTRE = -12
PER_THREAT = 120
PER_THREAT_ON_OWN_ROW = 80
PER_PAIR = 55
PER_REPLY = -60
PER_OPPONENTS_LINE = -20
ON_OWN_ROW = 30
UNDER_OWN_THREAT = -150
BASE_RANK = 2**16


class Parent(NamedTuple):
    mine: int
    theirs: int
    empty: int
    playable: int
    left: int
    """The number of empty cells."""
    my_threats: int
    their_threats: int


class Children(NamedTuple):
    """In lanes. `mine` still means the stones of the parent's mover."""

    move: Any
    mine: Any
    empty: Any
    playable: Any
    my_threats: Any
    replies: Any
    """The opponent's moves that do not let me win at once."""


@inline
def _parent(params: Any, board: Board, state: int) -> Parent:
    smeared = state
    for smear in range(layout.SMEARS):
        if 1 << smear <= board.height:
            smeared |= (smeared >> (1 << smear)) & params[layout.BELOW + smear]
    taken = (smeared >> 1) & board.cells
    mine = taken & (~state if popcount(taken) & 1 else state)
    theirs, empty = taken ^ mine, taken ^ board.cells
    playable = (taken << 1 | board.bottom) & empty
    return Parent(
        mine, theirs, empty, playable, popcount(empty),
        threats(board, mine, empty), threats(board, theirs, empty),
    )  # fmt: skip


@inline
def _children(board: Board, parent: Parent, columns: Any) -> Children:
    move = columns & parent.playable
    mine, empty = move | parent.mine, move ^ parent.empty
    playable = (move + parent.playable) & board.cells
    my_threats = threats(board, mine, empty)
    forced = my_threats & playable
    replies = where(forced == 0, playable, forced) & ~(my_threats >> 1)
    return Children(move, mine, empty, playable, my_threats, replies & (forced & (forced - 1) == 0))


@inline
def _win(params: Any, left: int) -> int:
    """The value of a win by a move among so many empty cells, or 0 if there are none."""
    return int(min(max(left + 1, 0) >> 1, params[layout.MAX_VALUE]))


@inline
def _tactics(params: Any, parent: Parent, after: Children) -> tuple[Any, Any]:
    """A mask of the moves that are illegal or end the game within three plies, and their values."""
    illegal = after.move == 0
    wins = after.move & parent.my_threats != 0
    loses = after.playable & parent.their_threats != 0
    value = where(loses, -_win(params, parent.left - 1), _win(params, parent.left - 2))
    value = where(illegal, -INFINITY, where(wins, _win(params, parent.left), value))
    return illegal | wins | loses | (after.replies == 0), value


@inline
def _claims(board: Board, parent: Parent, after: Children) -> Any:
    """The empty cells that I am sure to get if from now on I only answer the opponent's moves.

    Pair the empty cells of each column from the top down. I answer a move on the lower cell of a
    pair with the upper one, and so get the even rows. A column may have its playable cell left
    over. The opponent may get any of those, and I answer with another, so there must be an even
    number of them.

    A column in which I have a threat on an odd row, not yet playable, may be paired from that
    threat down instead. I then get its odd rows, and play never goes above the threat. Each such
    column changes the number of cells left over by one. Without one, an odd number of empty cells
    leaves me no claims.
    """
    odd_threats = after.my_threats & ~after.playable & ~board.even
    tops = (odd_threats + board.cells) & ~board.cells
    one_left_over = (popcounts(tops) + (parent.left - 1)) & 1
    pairs_up = (one_left_over == 0) | (tops != 0)
    tops = tops & (tops - one_left_over)
    rows = (tops - (tops >> board.height)) ^ board.even
    return after.empty & rows & ~after.playable & pairs_up


@inline
def _follow_up(params: Any, board: Board, parent: Parent, after: Children) -> tuple[Any, Any]:
    """What I get at least, for moves that `_tactics` leaves; and the cells the opponent may get."""
    claims = _claims(board, parent, after)
    unreached = above(board, after.my_threats & claims)
    conceded = ((after.empty ^ claims) & ~unreached) | parent.theirs
    win = min((popcounts(unreached) >> 1) + 1, params[layout.MAX_VALUE])
    assured = win & (lines(board, after.mine | claims) != 0)
    return where(lines(board, conceded) == 0, assured, -_win(params, parent.left - 3)), conceded


@inline
def _ranks(board: Board, parent: Parent, after: Children, conceded: Any, places: Any) -> Any:
    own_rows = board.even if parent.left & 1 else ~board.even
    standing = after.my_threats & ~after.playable
    merit = (
        popcounts(standing) * PER_THREAT
        + popcounts(standing & own_rows) * PER_THREAT_ON_OWN_ROW
        + count_pairs(board, after.mine, parent.mine | parent.empty) * PER_PAIR
        + popcounts(after.replies) * PER_REPLY
        + count_lines(board, conceded) * PER_OPPONENTS_LINE
        + ((after.move & own_rows != 0) & ON_OWN_ROW)
        + ((after.move & (parent.my_threats >> 1) != 0) & UNDER_OWN_THREAT)
    )
    return merit + places * PER_PLACE_FROM_CENTRE + BASE_RANK


@inline
def _mirror_image(board: Board, state: int) -> int:
    step, image = board.height + 1, 0
    for column in range(board.width):
        image = (image << step) | ((state >> column * step) & ((1 << step) - 1))
    return image


@inline
def _successors(
    params: Any, board: Board, parent: Parent, after: Children, state: int, first: int
) -> tuple[Any, Any, Any]:
    """A mask of the states in which I am to move again, the states, and their tags."""
    # As in `kernels.play`, adding a cell to the state puts an o on it, and adding it twice an x.
    x_to_move = ~popcount(parent.mine | parent.theirs) & 1
    tags = states = (after.move << x_to_move) + state
    late = parent.left <= LATE_CELLS
    # An only reply is played at once. By then, mirror images seldom meet.
    answered = (after.replies & (after.replies - 1) == 0) & (-1 if late else 0)
    if late:
        tags = states = states + ((after.replies & answered) << (1 - x_to_move))
    elif params[layout.SYMMETRY]:
        on_left = after.move >> read(params, layout.MOVE_SHIFT + first)
        image = on_left << read(params, layout.MIRROR_SHIFT + first)
        tags = min(states, (image << x_to_move) + _mirror_image(board, state))
    return answered, states, tags


@inline
def _branch(params: Any, board: Board, state: int, target: int, children: Any) -> bool:
    parent = _parent(params, board, state)
    room = capacity(board.width)
    for first in range(0, room, LANES):
        after = _children(board, parent, read(params, layout.MOVE_CELLS + first))
        settled, value = _tactics(params, parent, after)
        low, conceded = _follow_up(params, board, parent, after)
        write(children, LOW * room + first, where(settled, value, low))
        write(children, HIGH * room + first, where(settled, value, _win(params, parent.left - 4)))
        ranks = _ranks(board, parent, after, conceded, lane_numbers() + first)
        write(children, RANK * room + first, ranks)
        write(children, MOVE * room + first, read(params, layout.ORDER + first))
        same, states, tags = _successors(params, board, parent, after, state, first)
        write(children, SAME * room + first, same & 1)
        write(children, STATE * room + first, states)
        write(children, TAG * room + first, tags)
    return parent.left <= LATE_CELLS


@kernel
def branch(params: Any, state: int, target: int, children: Any) -> bool:
    width, height = params[layout.WIDTH], params[layout.HEIGHT]
    if width == STANDARD.width and height == STANDARD.height:
        # The same code, compiled with constants.
        return _branch(params, STANDARD, state, target, children)
    board = Board(width, height, params[layout.BOTTOM], params[layout.BOARD], params[layout.EVEN])
    return _branch(params, board, state, target, children)
