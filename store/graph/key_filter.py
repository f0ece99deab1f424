"""Which keys are surely not stored, so that a graph that has outgrown memory need not ask."""

import numpy as np

from ..values import Array, Keys
from .working_set import SPREAD


class KeyFilter:
    """A bit for each of some classes of keys. As it fills it saves less, but it is never wrong."""

    def __init__(self, size: int) -> None:
        self.bytes = min(max(size, 1), 2**29)
        self._bits = np.zeros(self.bytes, np.uint8)

    def _places(self, keys: Keys) -> tuple[Array, Array]:
        half = np.uint64(32)
        bits = (keys.astype(np.uint64) * SPREAD >> half) * np.uint64(8 * self.bytes) >> half
        return (bits >> np.uint64(3)).astype(np.intp), 1 << bits.astype(np.uint8) % 8

    def add(self, keys: Keys) -> None:
        np.bitwise_or.at(self._bits, *self._places(keys))

    def may_have(self, keys: Keys) -> Array:
        places, masks = self._places(keys)
        found: Array = self._bits[places] & masks != 0
        return found
