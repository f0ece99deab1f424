"""Keys and random choices for the games that are not `CompiledGame`s."""

import numpy as np

from ..values import Array
from .zobrist import FIRST_MULTIPLIER, GAMMA, SECOND_MULTIPLIER, splitmix

_ROWS_AT_ONCE = 4096
_WORD = 2**64 - 1
_GAMMA, _FIRST, _SECOND = int(GAMMA), int(FIRST_MULTIPLIER), int(SECOND_MULTIPLIER)


def byte_keys(blobs: list[bytes], seed: int) -> Array:
    """The Zobrist keys of byte strings that are not empty. A feature is a byte at a place."""
    keys = np.empty(len(blobs), np.uint64)
    for first in range(0, len(blobs), _ROWS_AT_ONCE):
        some = blobs[first : first + _ROWS_AT_ONCE]
        lengths = np.fromiter(map(len, some), np.int64, len(some))
        starts = np.cumsum(lengths) - lengths
        data = np.frombuffer(b"".join(some), np.uint8)
        places = np.arange(len(data)) - np.repeat(starts, lengths)
        entries = splitmix(seed, 256 * places + data)
        keys[first : first + len(some)] = np.bitwise_xor.reduceat(entries, starts)
    return keys


class SplitMix:
    """The choices that a compiled playout makes from a seed. Python's integers are quicker than
    NumPy's for one number at a time."""

    def __init__(self, seed: int) -> None:
        self._state = seed

    def below(self, count: int) -> int:
        z = self._state = (self._state + _GAMMA) & _WORD
        z = (z ^ (z >> 30)) * _FIRST & _WORD
        z = (z ^ (z >> 27)) * _SECOND & _WORD
        return ((z ^ (z >> 31)) >> 32) * count >> 32
