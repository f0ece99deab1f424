"""Unpacking many positions at once, where they are ints or tuples of ints, as bitboards are."""

from typing import Any

import numpy as np

from ...values import Array, widen
from .packing import END, FIRST_SMALL, INT, TUPLE, ZERO

LEAST_ROWS, MOST_ITEMS = 64, 16


def unpacked(states: Array) -> list[Any] | None:
    """None unless the positions are many, of one shape, and of ints that fit a word."""
    if len(states) < LEAST_ROWS:
        return None
    rows = widen(states, states.shape[1] + 2).view(np.uint8)
    data, (tag, count) = rows.ravel(), rows[0, :2].tolist()
    words: Array = np.ndarray(len(data) - 7, "<i8", data.data, strides=(1,))
    at, columns = np.arange(len(rows)) * rows.shape[1], []
    if tag == TUPLE:
        if not 0 < count <= MOST_ITEMS or (rows[:, :2] != rows[0, :2]).any():
            return None
        at += 2
    for _ in range(count if tag == TUPLE else 1):
        tags, lengths = data.take(at).astype(np.int64), data.take(at + 1).astype(np.int64)
        small, spare = tags >= FIRST_SMALL, 64 - 8 * lengths
        if not (small | (tags == INT) & (lengths > 0) & (lengths <= 8)).all():
            return None
        columns.append(np.where(small, tags - ZERO, words[at + 2] << spare >> spare).tolist())
        at += np.where(small, 1, 2 + lengths)
    if (data.take(at) != END).any():
        return None
    return [*zip(*columns, strict=True)] if tag == TUPLE else columns[0]
