"""How values and packed positions are held in arrays, for every layer alike."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NewType, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A node goes by three numbers, which the type checker keeps apart.
Keys: TypeAlias = NDArray[np.uint64]
"""Zobrist keys, which the game gives."""
Id = NewType("Id", int)
_Id = NewType("_Id", np.int64)
Ids: TypeAlias = NDArray[_Id]
"""Nodes' numbers in one store, for good."""
_Slot = NewType("_Slot", np.int64)
Slots: TypeAlias = NDArray[_Slot]
"""Nodes' places in memory, which last only until the graph next makes room."""

INFINITY = 2**31 - 1
"""An infinite bound. Values lie strictly between this and its negation."""

MAX_VALUE = INFINITY - 1
"""The greatest value that a position can have."""

ONGOING = -(2**31)
"""Stands in for the value of a position that is not terminal."""


def seen_by_parent(low: Any, high: Any, same_player: Any) -> tuple[Any, Any]:
    """A child's interval as the player who moves to it sees it: for numbers, or arrays of them."""
    other = 1 - same_player
    return same_player * low - other * high, same_player * high - other * low


def as_mean(value: Any, extreme: int) -> Any:
    """A value, or an array of them, on the scale of means: [-1, 1]."""
    return np.sign(value) * 1.0 if extreme == INFINITY else value / extreme


class Asked(NamedTuple):
    """A position as somebody wrote it."""

    text: str
    state: Array


# A packed position, or *state*, is a row of unsigned 64-bit words. Zero words at the end carry no
# meaning, so rows of different widths can be padded to one, and the database holds the
# little-endian bytes without the zeros at their end.


def states_from_bytes(blobs: list[bytes], words: int = 1) -> Array:
    """One row for each byte string, at least `words` wide."""
    words = max(words, (max(map(len, blobs), default=0) + 7) // 8)
    return np.array(blobs, dtype=f"S{8 * words}").view("<u8").reshape(len(blobs), words)


def states_to_bytes(states: Array) -> list[bytes]:
    """Each row's bytes, without the zeros at their end."""
    rows = np.ascontiguousarray(states, dtype="<u8")
    blobs: list[bytes] = rows.view(f"S{8 * rows.shape[1]}").ravel().tolist()
    return blobs


def widen(states: Array, words: int) -> Array:
    """The same states in contiguous rows of at least `words` words."""
    if states.shape[1] >= words:
        return np.ascontiguousarray(states)
    wide = np.zeros((len(states), words), np.uint64)
    wide[:, : states.shape[1]] = states
    return wide


def trimmed(states: Array) -> Array:
    """The same states in contiguous rows of as few words as hold them."""
    words = states.shape[1]
    while words > 1 and not states[:, words - 1].any():
        words -= 1
    return np.ascontiguousarray(states[:, :words])


def swapped(words: Array) -> Array:
    """Each with its bytes reversed. This is several times as fast as `byteswap`."""
    return words.astype(">u8").view("<u8")


def groups(values: Array) -> Iterator[tuple[int, Array]]:
    """Each of some ints once, in order, with the places that have it."""
    if len(different := distinct(values).tolist()) <= 8:
        return ((value, np.flatnonzero(values == value)) for value in different)
    order = np.argsort(values, kind="stable")
    return zip(
        different, np.split(order, np.searchsorted(values[order], different[1:])), strict=True
    )


def distinct(values: Array) -> Array:
    """The values in order, once each. Sorting is several times faster here than `np.unique`."""
    if len(values) < 2:
        return values.copy()
    ordered = np.sort(values)
    kept = np.ones(len(ordered), np.bool_)
    kept[1:] = ordered[1:] != ordered[:-1]
    return ordered[kept]


def stack_states(states: list[Array]) -> Array:
    """One array of single states, whatever their widths."""
    rows = np.zeros((len(states), max(map(len, states), default=1)), np.uint64)
    for row, state in zip(rows, states, strict=True):
        row[: len(state)] = state
    return rows


def stack_rows(parts: Sequence[Array]) -> Array:
    """One array of several arrays of states, whatever their widths."""
    words = max(part.shape[1] for part in parts)
    return np.concatenate([widen(part, words) for part in parts])
