"""Counting the images of positions whose symmetries only move bits."""

import numpy as np

from ...native.bits import ONE, lowest_bit_index
from ...native.jit import lean_kernel
from ...values import Array


def image_counts(rows: Array, symmetries: Array) -> Array:
    """`symmetries` are a group, the identity first. Each says where it takes each bit of a row."""
    counts = np.empty(len(rows), np.int64)
    _count(np.ascontiguousarray(rows), np.array(symmetries, np.int64, order="C"), counts)
    return counts


@lean_kernel
def _count(rows: Array, symmetries: Array, counts: Array) -> None:
    for row in range(len(rows)):
        keeping = 1
        for symmetry in range(1, len(symmetries)):
            kept = ONE
            for word in range(rows.shape[1]):
                bits = rows[row, word]
                while bits and kept:
                    image = symmetries[symmetry, 64 * word + lowest_bit_index(bits)]
                    kept &= rows[row, image >> 6] >> np.uint64(image & 63)
                    bits &= bits - ONE
            keeping += kept != 0
        counts[row] = len(symmetries) if keeping == 1 else len(symmetries) // keeping
