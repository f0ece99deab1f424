"""A small table of the latest results near the end of a game, where most of a search's nodes lie.

A look-up in the main table waits longer for memory than such a position takes to search. This one
fits a core's own cache. Multiplying a tag by an odd number is a bijection; the product's top bits
are the entry's place, and the entry, one word, holds all the others:

    | product, 48 bits | LIMIT - high | low + LIMIT |
"""

from typing import Any

from ....native.atomics import load, store
from ....native.jit import inline
from ....native.lanes import gather

VALUE_BITS = 8
VALUE_MASK = 2**VALUE_BITS - 1
LIMIT = VALUE_MASK // 2
"""No value may be further from 0."""
INDEX_BITS = 2 * VALUE_BITS
ENTRIES = 2**INDEX_BITS
MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64


@inline
def look_up_recent(recent: Any, tags: Any, wanted: Any) -> tuple[Any, Any]:
    """Lanes of lows and highs, which mean something only where the mask `wanted` is set."""
    hashed = tags * MULTIPLIER
    entries = gather(recent, hashed >> 64 - INDEX_BITS & wanted) ^ hashed << INDEX_BITS
    bounds = entries & (entries >> INDEX_BITS == 0)
    return (bounds & VALUE_MASK) - LIMIT, LIMIT - (bounds >> VALUE_BITS)


@inline
def record_recent(recent: Any, tag: int, low: int, high: int) -> None:
    hashed = tag * MULTIPLIER
    place, check = hashed >> 64 - INDEX_BITS & ENTRIES - 1, hashed << INDEX_BITS
    entry = load(recent, place) ^ check
    known = entry if entry >> INDEX_BITS == 0 else 0
    raised = max(low + LIMIT, known & VALUE_MASK)
    lowered = max(LIMIT - high, known >> VALUE_BITS)
    store(recent, place, check | lowered << VALUE_BITS | raised)
