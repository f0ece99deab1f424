"""The bases of games that are written as Numba functions over packed positions."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...values import Array
from ..boards import KINDS
from ..example import Example
from ..interface import Kernel, Tiers


class CompiledGame:
    """The base of a game whose rules are `numba.njit` functions, set with `staticmethod`.

    The constructor's keyword arguments are the game's options. A position is packed into `words`
    unsigned 64-bit words, its *state*. Every kernel gets `params` first.
    """

    words: int = 1
    max_moves: int
    """No position has more legal moves."""
    features: int
    """The number of entries in the Zobrist table."""
    params: Array = np.zeros(1, np.uint64)
    """Whatever the kernels need to know, such as the board's size, as `uint64`s."""
    max_value: int | None = None
    loops: bool = True
    max_plies: int | None = None
    """No game lasts longer. With this and no loops, a search need not look out for loops."""
    version: int | str = 1

    moves: Kernel
    """`(params, state, out) -> count`: write the legal moves, as `int32`s from 0, best first."""
    play: Kernel
    """`(params, state, move, child) -> bool`: fill `child`; true if the mover moves again."""
    value: Kernel
    """`(params, state) -> int`: a terminal position's value for the mover, or else `ONGOING`."""
    key: Kernel
    """`(params, table, state) -> uint64`: the Zobrist key. With symmetries it is the least over
    all orientations, and `state` is turned in place into the orientation that has it."""

    playout_moves: Kernel | None = None
    """Like `moves`: those that a random playout chooses from."""
    estimate: Kernel | None = None
    """`(params, state) -> float`: a guess in [-1, 1] at how the mover stands."""

    _image_counts: Callable[[Array], Array] | None = None
    """For a built-in game that folds symmetries: see `Rules.image_counts`."""

    def start(self) -> str:
        """The text of the position that a game starts in."""
        return ""

    def parse(self, text: str) -> Array:
        """The state that a text means. Raise `ValueError` with the cause if it means none."""
        raise NotImplementedError(f"{type(self).__name__} needs a parse method")

    def format(self, state: Array) -> str:
        """One line of text that `parse` reads as this state."""
        raise NotImplementedError(f"{type(self).__name__} needs a format method")

    def move_name(self, move: int) -> str:
        return str(move)

    def after(self, text: str, move: int, child: Array) -> str:
        """The text of `child`, to which `move` leads from the position written as `text`."""
        return self.format(child)

    def draw(self, state: Array) -> str:
        """The position as lines of plain text, for people."""
        return self.format(state)

    def board(self, state: Array) -> dict[str, Any] | None:
        """The position as data for the explorer to draw, if it is of a kind that it knows."""
        return None

    def _example(self) -> Example | None:
        return None

    def _objects(self, states: Array) -> Sequence[Any] | Array:
        """See `Rules.as_objects`. A board of stones is an array of rows, with 1 for the mover's
        and -1 for the opponent's. Any other position is its state."""
        boards = []
        for state in states:
            board = self.board(state)
            if board is None or board.get("kind") in KINDS or board["to_play"] not in ("x", "o"):
                return states.copy()
            signs = dict(zip("xo" if board["to_play"] == "x" else "ox", (1, -1), strict=True))
            boards.append([[signs.get(mark, 0) for mark in row] for row in board["rows"]])
        return np.array(boards, np.int8)


def lazy_kernels(module: str) -> list[Any]:
    """Attributes that import their kernels, and with them Numba, only when they are read."""

    def lazy(name: str) -> property:
        return property(lambda game: getattr(importlib.import_module(module), name))

    return [lazy(name) for name in ("moves", "play", "value", "key")]


class TunedGame(CompiledGame, ABC):
    """A built-in game that can answer for one position in plain Python, as its kernels would.

    Loading the first kernel takes far longer than a query's few positions do this way.
    """

    _interpreted_rows: int
    """For more positions than this, loading the kernels pays."""

    # See the members of `Rules` and `Kernels` that have these names.
    _tiers: Tiers | None = None
    _tabled: Callable[[Array], Array] | None = None
    _children: Callable[[Array, int], tuple[Array, Array, Array, Array]] | None = None

    @property
    @abstractmethod
    def branch(self) -> Kernel | None:
        """See `branching`."""

    @abstractmethod
    def _interpret_value(self, state: Array) -> int: ...

    @abstractmethod
    def _interpret_key(self, table: Array, state: Array) -> tuple[int, Array]:
        """The key, and the state in the orientation that has it."""

    @abstractmethod
    def _interpret_moves(self, state: Array) -> dict[int, Array]:
        """Each move's child. No move may give an extra turn."""
