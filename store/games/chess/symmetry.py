"""The stored orientation with `symmetry=on`, as `layout` defines it.

An image is a number: 4 swaps files with ranks, then 2 reverses the ranks, and 1 the files.
"""

import numpy as np

from ...native.bits import lowest_bit_index
from ...native.jit import inline
from .attacks import down
from .layout import BLACK_RIGHTS, EN_PASSANT_SHIFT, PAWN, RIGHTS, WHITE, WHITE_RIGHTS, WORTH
from .packed import Packed, Pieces, first, kind_of, place_of, rest, words

FILES, RANKS, DIAGONAL = 1, 2, 4

_LEAD = np.array([WORTH[(piece + 1) // 2 % 7] * (-1) ** piece for piece in range(16)])
"""What each piece adds to White's lead."""


@inline
def _exchange(bits: int, lower: int, distance: int) -> int:
    """Swap the bits in `lower` with those so far above them."""
    differing = (bits ^ down(bits, distance)) & lower
    return bits ^ differing ^ differing << distance


@inline
def _reverse_files(bits: int) -> int:
    bits = _exchange(_exchange(bits, 0x5555555555555555, 1), 0x3333333333333333, 2)
    return _exchange(bits, 0x0F0F0F0F0F0F0F0F, 4)


@inline
def _reverse_ranks(bits: int) -> int:
    bits = _exchange(_exchange(bits, 0x00FF00FF00FF00FF, 8), 0x0000FFFF0000FFFF, 16)
    return _exchange(bits, 0x00000000FFFFFFFF, 32)


@inline
def _transpose(bits: int) -> int:
    bits = _exchange(_exchange(bits, 0x00AA00AA00AA00AA, 7), 0x0000CCCC0000CCCC, 14)
    return _exchange(bits, 0x00000000F0F0F0F0, 28)


@inline
def _four_images(bits: int) -> tuple[int, int, int, int]:
    mirrored = _reverse_files(bits)
    return bits, mirrored, _reverse_ranks(bits), _reverse_ranks(mirrored)


@inline
def _turned(packed: Packed, image: int, occupied: int, swap: bool) -> Packed:
    """`occupied` is the image's. `swap` changes the colours."""
    flips = (7 if image & FILES else 0) | (56 if image & RANKS else 0)
    left, pieces, low, high = packed.occupied, packed.pieces, 0, 0
    while left:
        square = lowest_bit_index(left)
        square = (square >> 3 | square << 3) & 63 if image & DIAGONAL else square
        place = place_of(occupied, square ^ flips)
        piece = ((first(pieces) - 1 ^ swap) + 1) << (place & 63)
        low, high = (low | piece, high) if place < 64 else (low, high | piece)
        left, pieces = left & left - 1, rest(pieces)
    flags, file = packed.flags & (WHITE | RIGHTS), packed.flags >> EN_PASSANT_SHIFT
    if swap:
        flags = ~flags & WHITE | (flags & WHITE_RIGHTS) << 2 | (flags & BLACK_RIGHTS) >> 2
    file = 9 - file if file and image & FILES else file
    return Packed(occupied, flags | file << EN_PASSANT_SHIFT, Pieces(low, high))


@inline
def oriented(packed: Packed) -> Packed:
    lead, pawns, pieces = 0, False, packed.pieces
    while pieces.low:
        lead += _LEAD[first(pieces)]
        pawns |= kind_of(first(pieces)) == PAWN
        pieces = rest(pieces)
    swap = lead < 0 or (lead == 0 and not packed.flags & WHITE)
    allowed = (1 if packed.flags & RIGHTS else 3) << RANKS * swap  # a bit for each image
    allowed = allowed if pawns or packed.flags & RIGHTS else 255

    # The occupied squares nearly always decide, so only one image's pieces are put in order.
    images = _four_images(packed.occupied) + _four_images(_transpose(packed.occupied))
    least, tied = ~np.uint64(0), 0
    for image in range(8):
        least = min(least, np.uint64(images[image] if allowed >> image & 1 else -1))
    for image in range(8):
        tied |= (np.uint64(images[image]) == least) << image
    tied &= allowed
    if tied == 1 and not swap:
        return packed
    best = _turned(packed, lowest_bit_index(tied), int(np.int64(least)), swap)
    while tied & tied - 1:
        tied &= tied - 1
        other = _turned(packed, lowest_bit_index(tied), best.occupied, swap)
        best = other if words(other) < words(best) else best
    return best
