"""Lines and threats on a board of one word.

Sets of cells are bits as in `layout`, either in an `int64` or, for all moves at once, in lanes.
"""

from typing import Any, NamedTuple

from ...native.jit import inline
from ...native.lanes import popcounts


class Board(NamedTuple):
    width: int
    height: int
    bottom: int
    cells: int
    even: int
    """Every other row, from the top one down. The others are *odd*, whatever the height."""


@inline
def _gaps(stones: Any, step: int) -> Any:
    before = (stones << step) & (stones << 2 * step)
    after = (stones >> step) & (stones >> 2 * step)
    return (before & (stones << 3 * step | stones >> step)) | (
        after & (stones >> 3 * step | stones << step)
    )


@inline
def threats(board: Board, stones: Any, empty: Any) -> Any:
    """The empty cells that would complete a line of these stones."""
    upright = (stones << 1) & (stones << 2) & (stones << 3)
    slanted = _gaps(stones, board.height) | _gaps(stones, board.height + 2)
    return empty & (upright | slanted | _gaps(stones, board.height + 1))


@inline
def _fours(cells: Any, step: int) -> Any:
    pairs = cells & (cells >> step)
    return pairs & (pairs >> 2 * step)


@inline
def lines(board: Board, cells: Any) -> Any:
    """The first cell of each line that lies within these."""
    slanted = _fours(cells, board.height) | _fours(cells, board.height + 2)
    return _fours(cells, 1) | slanted | _fours(cells, board.height + 1)


@inline
def count_lines(board: Board, cells: Any) -> Any:
    """The number of lines within these cells, but for upright ones, which are easily blocked."""
    slanted = popcounts(_fours(cells, board.height)) + popcounts(_fours(cells, board.height + 2))
    return slanted + popcounts(_fours(cells, board.height + 1))


@inline
def _count_pairs(stones: Any, room: Any, step: int) -> Any:
    either, both = stones | (stones >> step), stones & (stones >> step)
    two = both | (both >> 2 * step) | (either & (either >> 2 * step))
    return popcounts(two & _fours(room, step))


@inline
def count_pairs(board: Board, stones: Any, room: Any) -> Any:
    """Like `count_lines` within `room`, for the lines that have two or more of these stones."""
    return (
        _count_pairs(stones, room, board.height)
        + _count_pairs(stones, room, board.height + 1)
        + _count_pairs(stones, room, board.height + 2)
    )


@inline
def above(board: Board, cells: Any) -> Any:
    """The cells that lie above any of these."""
    stops = cells | (board.bottom << board.height)
    return ~(stops ^ (stops - board.bottom)) & board.cells
