"""The positions of the plain classes for games on a grid: rows with / between them, and a tail."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from ..rules.example import Example
from ..values import Array

Grids = Callable[[Array], tuple[Array, Array]]
"""Gives, for some states, bytes: their rows from the top, and the text that follows those."""


def grid_example(name: str, options: dict[str, Any], grids: Grids, *, gravity: bool) -> Example:
    def least(states: Array) -> list[str]:
        boards, tails = grids(states)
        images = [boards, boards[:, :, ::-1]]
        if not gravity:
            images += [image[:, ::-1] for image in images]
            if boards.shape[1] == boards.shape[2]:
                images += [image.swapaxes(1, 2) for image in images]
        texts = map(partial(_texts, tails=tails), images)
        return _decoded(reduce(lambda a, b: np.where(b < a, b, a), texts))

    return Example(name, options, lambda states: _decoded(_texts(*grids(states))), least)


def letters(alphabet: str, places: Array) -> Array:
    found: Array = np.frombuffer(alphabet.encode(), np.uint8)[places]
    return found


def _texts(boards: Array, tails: Array) -> Array:
    count, height, width = boards.shape
    rows = np.full((count, height, width + 1), ord("/"), np.uint8)
    rows[:, :, :width], rows[:, -1, width] = boards, ord(" ")
    texts = np.hstack([rows.reshape(count, -1), tails])
    return texts.view(f"S{texts.shape[1]}").ravel()


def _decoded(texts: Array) -> list[str]:
    return list(map(bytes.decode, texts.tolist()))
