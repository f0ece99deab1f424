"""The moves of some positions, once the rules have had their say: all that solving needs."""

from typing import NamedTuple

import numpy as np

from ..native.jit import lean_kernel
from ..rules.children import ChildRows
from ..values import ONGOING, Array
from .index import Index
from .outcomes import as_rows, from_rows


class Links(NamedTuple):
    """Positions go by their numbers in an `Index`."""

    parents: Array
    """The first, and how many follow on from it, as two int64s."""
    counts: Array
    """How many edges each has."""
    edges: Array
    """uint32: twice a child's number, plus 1 if the turn passes."""
    exits: Array
    """int32: those parents that also have a way out, to an outcome that is known."""
    codes: Array
    """For each of those, a place in the palette."""
    palette: Array
    """What the ways out are worth to the parents, with the parents' own distances."""


def links(first: int, counts: Array, edges: Array, exits: Array, worth: Array) -> Links:
    """`exits` count from `first`, and `worth` has an outcome for each."""
    different = Index(words=2)
    codes = different.add(as_rows(worth))
    return Links(
        np.array([first, len(counts)]), _small(counts), edges, (first + exits).astype(np.int32),
        _small(codes), from_rows(different.rows),
    )  # fmt: skip


def _small(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def pruned(found: ChildRows, numbers: Array, extreme: int) -> tuple[Array, Array, Array]:
    """Counts, edges and `ends`, without the moves that cannot matter.

    Those are all others beside one that wins at once, and one that loses at once beside any other.
    """
    counts, ends = found.counts.copy(), found.ends.copy()
    edges = np.empty(len(numbers), np.uint32)
    total = _prune(counts, ends, numbers, found.same_player, extreme, edges)
    return counts, edges[:total], ends


@lean_kernel
def _prune(
    counts: Array, ends: Array, numbers: Array, same_player: Array, extreme: int, edges: Array
) -> int:
    move = total = 0
    for row in range(len(counts)):
        count = counts[row]
        if ends[row] == extreme:
            counts[row] = 0
        elif ends[row] == -extreme and count:
            ends[row] = ONGOING
        for place in range(move, move + counts[row]):
            edges[total] = 2 * numbers[place] + (not same_player[place])
            total += 1
        move += count
    return total
