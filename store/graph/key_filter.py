"""Which keys are surely not stored, so that a graph that is not all in memory need not ask."""

import numpy as np

from ..db import schema
from ..db.database import Database, signed
from ..values import Array, Keys
from .working_set import SPREAD

FIRST_KEY, PAST_ALL_KEYS = -(2**63), 2**63
"""In the order of the database's index."""
MAX_BYTES = 2**29
KEYS_A_MISS = 4
"""Reading so many keys in order costs about as much as looking for one in vain."""
LEAST_PAGE, PAGE = 256, 8192


class KeyFilter:
    """A bit for each of some classes of keys. As it fills it saves less, but it is never wrong.

    It must be given the keys of all nodes that leave memory. Those that were stored before it was
    made it reads in order, as look-ups in vain pay for that. So a short run reads few of them.
    """

    def __init__(self, size: int, *, older_keys: int) -> None:
        self.bytes = min(max(size, 1), MAX_BYTES)
        self._bits = np.zeros(self.bytes, np.uint8)
        self._unread = FIRST_KEY if older_keys else PAST_ALL_KEYS
        """It knows nothing of the keys from this one on."""
        self._worth_reading = older_keys <= 8 * self.bytes
        self._owed = 0

    def _places(self, keys: Keys) -> tuple[Array, Array]:
        half = np.uint64(32)
        bits = (keys.astype(np.uint64) * SPREAD >> half) * np.uint64(8 * self.bytes) >> half
        return (bits >> np.uint64(3)).astype(np.intp), 1 << bits.astype(np.uint8) % 8

    def add(self, keys: Keys) -> None:
        np.bitwise_or.at(self._bits, *self._places(keys))

    def may_have(self, keys: Keys) -> Array:
        places, masks = self._places(keys)
        found: Array = self._bits[places] & masks != 0
        if self._unread < PAST_ALL_KEYS:
            found |= signed(keys.astype(np.uint64)) >= self._unread
        return found

    def missed(self, count: int, database: Database) -> None:
        """So many keys have been looked for in vain."""
        self._owed += KEYS_A_MISS * count
        while self._worth_reading and self._unread < PAST_ALL_KEYS and self._owed >= LEAST_PAGE:
            page = min(self._owed, PAGE)
            self.add(keys := database.ascending(schema.node, "key", self._unread, page))
            self._unread = int(signed(keys)[-1]) + 1 if len(keys) == page else PAST_ALL_KEYS
            self._owed -= page
