"""Results in and out of a store's blocks.

A block is zlib's compression of the words in a state, as 4 bytes, and then of its rows: each a
state and a `FACT`, little-endian. The rows are sorted, and all their first bytes come first.
"""

import logging
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ...db.kept import Block, KeptBlocks
from ...rules.results import FACT, Results, joined
from ...values import distinct

MOST_BYTES = 48 << 20
"""About four million results in a game of two words, which take a second or two to load."""
FULL_SHARE = 0.95
BLOCK_BYTES, SMALL_BYTES = 1 << 19, 1 << 13
"""Before compression; and after it, for a block that takes in the next results of its level."""
EFFORT_A_LEVEL = 2


def _packed(results: Results) -> bytes:
    count, words = results.states.shape
    order = np.argsort(results.states[:, 0])
    parts = results.states[order].astype("<u8"), results.facts[order]
    rows = np.hstack([part.view(np.uint8).reshape(count, -1) for part in parts])
    return zlib.compress(words.to_bytes(4, "little") + rows.T.tobytes(), 1)


def _unpacked(data: bytes) -> Results | None:
    """None if they are damaged."""
    with suppress(zlib.error, ValueError):
        data = zlib.decompress(data)
        state_bytes = 8 * int.from_bytes(data[:4], "little")
        rows = np.frombuffer(data[4:], np.uint8).reshape(state_bytes + FACT.itemsize, -1).T
        states, facts = (part.copy() for part in np.hsplit(rows, [state_bytes]))
        return Results(states.view("<u8"), facts.view(FACT)[:, 0])
    return None


def read(kept: KeptBlocks, block: Block, *, skip_damage: bool = True) -> Results | None:
    """None if it has gone since it was listed. A search can find damaged results again."""
    if (data := kept.read(block)) is None:
        return None
    if (results := _unpacked(data)) is None:
        if not skip_damage:
            raise kept.damage()
        logging.getLogger(__name__).warning("%s The run goes on without them.", kept.damage())
    return results


def hardest_first(kept: KeptBlocks, room: int) -> Iterator[Block]:
    """As many as have about so many results."""
    for block in reversed(kept.listed() if room else []):
        yield block
        if (room := room - block.results) <= 0:
            return


def add(kept: KeptBlocks, results: Results) -> None:
    """Then drop the cheapest blocks, for as long as all take too much room."""
    blocks, levels = kept.listed(), results.facts["effort"] // EFFORT_A_LEVEL
    full = sum(block.bytes for block in blocks) > FULL_SHARE * MOST_BYTES
    floor, newest = blocks[0].level if full else 0, {block.level: block for block in blocks}
    for level in distinct(levels[levels >= floor]).tolist():
        new, last = results.where(levels == level), newest.get(level)
        number = last.number + 1 if last else 0
        if last and last.bytes < SMALL_BYTES:
            new = joined([read(kept, last), new]) or new
            kept.drop([last])
            blocks.remove(last)
        step = 1 + BLOCK_BYTES // (new.states[0].nbytes + FACT.itemsize)
        for at, first in enumerate(range(0, len(new.facts), step), number):
            part = new.where(slice(first, first + step))
            blocks.append(kept.write(level, at, len(part.facts), _packed(part)))
    blocks.sort()
    harder_bytes = np.cumsum([block.bytes for block in reversed(blocks)])
    kept.drop(blocks[: np.count_nonzero(harder_bytes > MOST_BYTES)])
