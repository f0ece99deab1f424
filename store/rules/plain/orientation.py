"""The stored orientations of many positions at once. `Interpreter.stored` states the rule."""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

from .memos import Memos

LONGEST_PATH = 16
"""Longer paths are left to the caller."""


class TooLongError(Exception):
    pass


def stored_packings(
    positions: list[Any],
    pack: Callable[[list[Any]], list[bytes]],
    symmetries: Callable[[Any], Iterable[Any]],
    memos: Memos,
) -> list[bytes]:
    """Asks for the symmetries of each position only once, for as long as the memos last.

    Nothing is assumed of an image that no path leads through: a game may list only some.
    """
    known, packings = memos.get("stored"), pack(positions)
    by_packing = dict(zip(packings, positions, strict=True))
    frontier = {packing: by_packing[packing] for packing in by_packing if packing not in known}
    steps: dict[bytes, bytes] = {}
    for _ in range(LONGEST_PATH):
        if not frontier:
            break
        images = list(map(list, map(symmetries, frontier.values())))
        others = list(chain.from_iterable(images))
        packed = pack(others)
        remaining, by_packing = iter(packed), dict(zip(packed, others, strict=True))
        least = {
            packing: min(islice(remaining, len(some)), default=packing)
            for packing, some in zip(frontier, images, strict=True)
        }
        steps |= least
        frontier = {
            step: by_packing[step]
            for step in least.values()
            if step not in steps and step not in known
        }
    if frontier:
        raise TooLongError
    for packing, step in steps.items():
        path = [packing]
        while step not in known and step not in path:
            path.append(step)
            step = steps[step]
        known[packing] = known.get(step) or min(path[path.index(step) :])
    memos.charge(len(steps), 2 * sum(map(len, steps)))
    return list(map(known.__getitem__, packings))
