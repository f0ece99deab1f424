"""Zobrist tables and other seeded numbers, from SplitMix64: the same on every platform."""

import math
import operator
from contextlib import suppress

import numpy as np

from ..errors import InputError
from ..limits import whole
from ..values import Array

GAMMA = np.uint64(0x9E3779B97F4A7C15)
FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


def scramble(z: Array) -> Array:
    """SplitMix64's output function, a bijection. Numba can compile it for one number, too."""
    z = (z ^ (z >> np.uint64(30))) * FIRST_MULTIPLIER
    z = (z ^ (z >> np.uint64(27))) * SECOND_MULTIPLIER
    scrambled: Array = z ^ (z >> np.uint64(31))
    return scrambled


def splitmix(seed: int, places: Array) -> Array:
    """The numbers at these places, counted from 0, in the sequence of a seed."""
    return scramble(np.uint64(seed) + (places.astype(np.uint64) + np.uint64(1)) * GAMMA)


def checked_seed(seed: int) -> int:
    with suppress(TypeError):
        if 0 <= operator.index(seed) < 2**64:
            return operator.index(seed)
    raise InputError(f"A seed is a whole number from 0 to 2^64-1, and {seed!r} is not.")


def zobrist_table(shape: int | tuple[int, ...], seed: int = 0) -> Array:
    """An array of random `uint64`s, one for each feature that a position can have.

    A position's key is the XOR of its features' entries. The entries are SplitMix64's sequence
    for the seed, in row order, so they are the same on every platform and in every release.
    """
    sides = shape if np.iterable(shape) and not isinstance(shape, str | bytes) else [shape]
    sizes = [whole(side, "Each size in shape", 0) for side in sides]
    try:
        places = np.arange(math.prod(sizes)).reshape(sizes)
    except (ValueError, MemoryError):
        raise InputError(f"A table of shape {shape!r:.60} is too large.") from None
    return splitmix(checked_seed(seed), places.ravel()).reshape(sizes)
