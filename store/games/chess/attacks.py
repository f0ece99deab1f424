"""Which squares a piece attacks. A set of squares is an `int64`, with a1 in bit 0."""

from collections.abc import Iterable

import numpy as np

from ...native.bits import leading_zeros
from ...native.jit import inline
from ...values import Array

_LINES = ((1, 0), (0, 1), (1, 1), (-1, 1))
"""A step towards the higher squares along a rank, a file and each diagonal."""
_DIRECTIONS = (*_LINES, *((-file, -rank) for file, rank in _LINES))
_JUMPS = [(file, rank) for file in range(-2, 3) for rank in range(-2, 3) if abs(file * rank) == 2]

TOP = -(2**63)
FILE_A = 0x0101010101010101
FILE_H = ~(0x7F * FILE_A)
LAST_RANKS = ~0x00FFFFFFFFFFFF00
LIGHT = 0x55AA55AA55AA55AA


def _ray(square: int, step: tuple[int, int], length: int = 7) -> list[int]:
    points = [(square % 8 + n * step[0], square // 8 + n * step[1]) for n in range(1, length + 1)]
    return [file + 8 * rank for file, rank in points if 0 <= file < 8 and 0 <= rank < 8]


def _set(squares: Iterable[int]) -> int:
    return sum(1 << square for square in squares)


def _table(sets: list[int]) -> Array:
    return np.array(sets, np.uint64).view(np.int64)


def _steps(steps: Iterable[tuple[int, int]]) -> Array:
    return _table([sum(_set(_ray(square, step, 1)) for step in steps) for square in range(64)])


def _pairs() -> tuple[Array, Array]:
    between, onward = [0] * 4096, [0] * 4096
    for square in range(64):
        for step in _DIRECTIONS:
            for place, other in enumerate(ray := _ray(square, step)):
                between[64 * square + other] = _set(ray[:place])
                onward[64 * square + other] = _set(ray)
    return _table(between), _table(onward)


_RAYS = _table([_set(_ray(square, step)) for square in range(64) for step in _DIRECTIONS])
_KNIGHT, _KING = _steps(_JUMPS), _steps(_DIRECTIONS)
_BETWEEN, _ONWARD = _pairs()


@inline
def down(bits: int, places: int) -> int:
    """`>>`, with zeros coming in at the top."""
    return int(np.int64(np.uint64(bits) >> np.uint64(places)))


@inline
def _slide(square: int, occupied: int, line: int) -> int:
    """Subtracting the nearest piece below from those above flips all from one to the next."""
    above: int = _RAYS[8 * (square & 63) + line]
    below: int = _RAYS[8 * (square & 63) + line + 4]
    nearest = down(TOP, leading_zeros(below & occupied | 1))
    return (above | below) & (above & occupied ^ (above & occupied) - nearest)


@inline
def rook_attacks(square: int, occupied: int) -> int:
    return _slide(square, occupied, 0) | _slide(square, occupied, 1)


@inline
def bishop_attacks(square: int, occupied: int) -> int:
    return _slide(square, occupied, 2) | _slide(square, occupied, 3)


@inline
def knight_attacks(square: int) -> int:
    return int(_KNIGHT[square & 63])


@inline
def king_attacks(square: int) -> int:
    return int(_KING[square & 63])


@inline
def ahead(squares: int, white: int) -> int:
    return squares << 8 if white else down(squares, 8)


@inline
def beside(squares: int) -> int:
    return (squares & ~FILE_H) << 1 | down(squares & ~FILE_A, 1)


@inline
def pawn_attacks(pawns: int, white: int) -> int:
    """Unlike the others, this takes a set."""
    return beside(ahead(pawns, white))


@inline
def between(square: int, other: int) -> int:
    """Nothing, unless they are in line."""
    return int(_BETWEEN[64 * (square & 63) + (other & 63)])


@inline
def onward(square: int, other: int) -> int:
    """From one square through another to the edge, without the first."""
    return int(_ONWARD[64 * (square & 63) + (other & 63)])
