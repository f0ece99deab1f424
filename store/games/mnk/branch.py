"""What a probe needs to know of an m,n,k position, for boards of one word.

See `branching` for the contract. Each lane holds one move.

A line that the opponent has not blocked weighs 2^stones for its owner, so a complete one weighs
2^k. By Erdős and Selfridge's theorem, a player who moves now, and always on the point that bears
most of the opponent's weight, never lets the total rise. If it is below 2^k, the opponent cannot
win.
"""

from typing import Any

from ...native.bits import lowest_bit_index, popcount
from ...native.jit import inline, kernel
from ...native.lanes import LANES, read, where, write
from ...rules.kernels.branching import HIGH, LOW, MOVE, RANK, SAME, STATE, TAG, capacity
from ...values import INFINITY
from . import layout

EARLY_STONES = 10
"""With more stones than this, symmetric positions seldom meet."""
LATE_POINTS = 10
"""A position with no more empty points takes only a few nodes to search."""


@inline
def _weight(line: int, stones: int, blockers: int) -> int:
    return 0 if line & blockers else 1 << popcount(line & stones)


@inline
def _survey(params: Any, stones: int, blockers: int) -> tuple[int, int]:
    """A player's total weight, and the points that would complete one of their lines."""
    total = winning = 0
    for number in range(params[layout.LINE_COUNT]):
        line = params[layout.LINES + number]
        weight = _weight(line, stones, blockers)
        total += weight
        winning |= line if 2 * weight == 1 << params[layout.LINE] else 0
    return total, winning & ~stones


@inline
def _weights_on(params: Any, moves: Any, mine: int, theirs: int) -> tuple[Any, Any]:
    """The weight that each move's point bears, for me and for the opponent."""
    gained = blocked = moves & 0
    for number in range(params[layout.LINE_COUNT]):
        line = params[layout.LINES + number]
        on_line = moves & line != 0
        gained = gained + (on_line & _weight(line, mine, theirs))
        blocked = blocked + (on_line & _weight(line, theirs, mine))
    return gained, blocked


@inline
def _least_images(params: Any, state: int, states: Any, offset: int, first: int) -> Any:
    """The least of each child's orientations. `offset` is the mover's first bit in a state."""
    for symmetry in range(1, params[layout.SYMMETRIES]):
        image, bits = 0, state
        while bits:
            bit = lowest_bit_index(bits)
            image |= 1 << params[layout.IMAGES + 2 * params[layout.POINTS] * symmetry + bit]
            bits ^= 1 << bit
        moves = read(params, layout.MOVE_BITS + symmetry * layout.ONE_WORD_POINTS + first)
        states = min(states, moves << offset | image)
    return states


@kernel
def branch(params: Any, state: int, target: int, children: Any) -> bool:
    points, complete, stones = params[layout.POINTS], 1 << params[layout.LINE], popcount(state)
    board, offset = (1 << points) - 1, points if stones & 1 else 0
    mine, theirs = (state >> offset) & board, (state >> (points - offset)) & board
    my_weight, wins = _survey(params, mine, theirs)
    their_weight, dangers = _survey(params, theirs, mine)
    room = capacity(points)
    for first in range(0, room, LANES):
        moves = read(params, layout.MOVE_BITS + first) & ~(mine | theirs)
        gained, blocked = _weights_on(params, moves, mine, theirs)
        # The opponent moves next: as the blocker at once, or to add at most as much weight again.
        high = ((gained + my_weight) >= complete) & 1
        low = (their_weight - blocked) * 2 >= complete
        # A stone on no open line is a pass, which is no better than any other move.
        idle = (gained + blocked == 0) & (-1 if my_weight + their_weight else 0)
        illegal, won, lost = (moves == 0) | idle, moves & wins != 0, ~moves & dangers != 0
        value, settled = where(illegal, -INFINITY, where(won, 1, -1)), illegal | won | lost
        write(children, LOW * room + first, where(settled, value, low))
        write(children, HIGH * room + first, where(settled, value, high))
        ranks = gained * 2 + blocked if target > 0 else gained + blocked * 2
        write(children, RANK * room + first, ranks)
        write(children, SAME * room + first, 0)
        write(children, MOVE * room + first, read(params, layout.ORDER + first))
        tags = states = moves << offset | state
        if stones < EARLY_STONES:
            tags = _least_images(params, state, states, offset, first)
        write(children, STATE * room + first, states)
        write(children, TAG * room + first, tags)
    return bool(points - stones <= LATE_POINTS)
