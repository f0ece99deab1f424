"""How an m,n,k position is packed, and what its kernels are told about the board.

Points are numbered along the rows from a1, at the bottom left, and a move is its point's number.
A state has a bit for each point that x holds, followed directly by those for o.
"""

import numpy as np

from ...values import Array

MAX_SIZE = 26
"""There is a letter for each column."""
ONE_WORD_POINTS = 32
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))
WAYS = len(DIRECTIONS)
MAX_SYMMETRIES = 8

# Places in `params`.
POINTS, LINE, SYMMETRIES, LINE_COUNT, STEPS = range(5)
STARTS = STEPS + WAYS
"""For each word of a player's points and each direction, the points at which a line can start."""
LINES = STARTS + WAYS * -(-(MAX_SIZE**2) // 64)
"""On a board of one word, the points of each line."""
MOVE_BITS = LINES + WAYS * ONE_WORD_POINTS
"""On a board of one word, for each symmetry, the images of the points in `ORDER`, as bits."""
ORDER = MOVE_BITS + MAX_SYMMETRIES * ONE_WORD_POINTS
"""The points, those on most lines first."""
IMAGES = ORDER + MAX_SIZE**2
"""For each symmetry, where it takes each bit of a state."""


def symmetries(m: int, n: int) -> list[Array]:
    """Each is a permutation of the points. The first leaves them in place."""
    grid = np.arange(m * n).reshape(n, m)
    grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if m == n:
        grids += [flipped.T for flipped in grids]
    return [turned.ravel() for turned in grids]


def _lines(m: int, n: int, k: int, right: int, up: int) -> Array:
    """A row of points for each line in one direction."""
    rows, columns = np.divmod(np.arange(m * n), m)
    last_column = columns + (k - 1) * right
    starts = np.flatnonzero((last_column >= 0) & (last_column < m) & (rows + (k - 1) * up < n))
    return starts[:, None] + (up * m + right) * np.arange(k)


def parameters(m: int, n: int, k: int, symmetry: bool) -> Array:
    points = m * n
    turned = symmetries(m, n)[: None if symmetry else 1]
    images = np.concatenate([image + player * points for image in turned for player in (0, 1)])
    params = np.concatenate([np.zeros(IMAGES, np.uint64), images.astype(np.uint64)])
    by_way = [_lines(m, n, k, right, up) for right, up in DIRECTIONS]
    for way, (right, up) in enumerate(DIRECTIONS):
        params[STEPS + way] = up * m + right
        for start in by_way[way][:, 0].tolist():
            params[STARTS + WAYS * (start // 64) + way] |= np.uint64(1 << start % 64)
    lines = np.concatenate(by_way)
    rows, columns = np.divmod(np.arange(points), m)
    off_centre = (2 * rows + 1 - n) ** 2 + (2 * columns + 1 - m) ** 2
    order = np.lexsort((off_centre, -np.bincount(lines.ravel(), minlength=points)))
    params[:STEPS] = points, k, len(turned), len(lines)
    params[ORDER:][:points] = order
    if points <= ONE_WORD_POINTS:
        params[LINES:][: len(lines)] = (1 << lines).sum(axis=1)
        for number, image in enumerate(turned):
            params[MOVE_BITS + number * ONE_WORD_POINTS :][:points] = 1 << image[order]
    return params
