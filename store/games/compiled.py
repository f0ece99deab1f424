"""Games written as Numba functions over packed positions, and their `Rules`."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import GameError
from ..values import ONGOING, Array, widen
from .rules import Expansion, Identity, Rules, Successor
from .zobrist import zobrist_table

Kernel = Callable[..., Any]


def _drivers() -> Any:
    """Imported at the first use, since that brings in Numba."""
    return importlib.import_module(".drivers", __package__)


class Interpretable(ABC):
    """A `CompiledGame` that can also answer for one position in plain Python, as its kernels would.

    Loading the first kernel takes far longer than a query's few positions do this way.
    """

    _interpreted_rows: int
    """For more positions than this, loading the kernels pays."""

    @abstractmethod
    def _interpret_value(self, state: Array) -> int: ...

    @abstractmethod
    def _interpret_key(self, table: Array, state: Array) -> tuple[int, Array]:
        """The key, and the state in the orientation that has it."""

    @abstractmethod
    def _interpret_moves(self, state: Array) -> dict[int, Array]:
        """Each move's child. No move may give an extra turn."""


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
    """No game lasts longer. A game that gives this and has no loops is searched with probes."""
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


class CompiledRules(Rules):
    """Runs a `CompiledGame`'s kernels over many positions."""

    compiled = True

    def __init__(self, game: CompiledGame, identity: Identity) -> None:
        self.game = game
        self.identity = identity
        self.params = np.ascontiguousarray(game.params, np.uint64)
        self.table = zobrist_table(game.features, identity.seed)
        self._rows_to_interpret = game._interpreted_rows if isinstance(game, Interpretable) else -1

    def _interpreter(self, rows: int) -> Interpretable | None:
        """The game, for as long as it is quicker to leave its kernels unloaded."""
        self._rows_to_interpret -= rows
        if self._rows_to_interpret >= 0 and isinstance(self.game, Interpretable):
            return self.game
        return None

    def fit(self, states: Array) -> Array:
        """The states in rows of exactly the game's width."""
        return np.ascontiguousarray(widen(states, self.game.words)[:, : self.game.words])

    def _fit_one(self, state: Array) -> Array:
        row: Array = self.fit(state[None])[0]
        return row

    def identify(self, states: Array) -> tuple[Array, Array]:
        stored = self.fit(states).copy()
        keys = np.empty(len(stored), np.uint64)
        if game := self._interpreter(len(stored)):
            for row, state in enumerate(stored):
                keys[row], stored[row] = game._interpret_key(self.table, state)
            return keys, stored
        _drivers().identify(self.game.key, self.params, self.table, stored, keys)
        return keys, stored

    def values(self, states: Array) -> Array:
        if game := self._interpreter(len(states)):
            return np.array([game._interpret_value(state) for state in self.fit(states)], np.int32)
        values = np.empty(len(states), np.int64)
        _drivers().evaluate(self.game.value, self.params, self.fit(states), values)
        limit = self.identity.max_value or -ONGOING - 2
        for row in np.flatnonzero((values != ONGOING) & (np.abs(values) > limit))[:1]:
            raise GameError(
                f"The value {values[row]} of position {self.format(states[row])!r} "
                f"is not between {-limit} and {limit}."
            )
        return values.astype(np.int32)

    def expand(self, states: Array) -> Expansion:
        counts, moves, same_player, children = self._children(states)
        keys = np.empty(len(children), np.uint64)
        _drivers().identify(self.game.key, self.params, self.table, children, keys)
        return Expansion(counts, moves, same_player, keys, children)

    def _children(self, states: Array) -> tuple[Array, Array, Array, Array]:
        self._rows_to_interpret = -1
        game = self.game
        counts = np.empty(len(states), np.int32)
        moves = np.empty(len(states) * game.max_moves, np.int32)
        same_player = np.empty(len(moves), np.bool_)
        children = np.empty((len(moves), game.words), np.uint64)
        total = _drivers().children(
            game.moves, game.play, self.params, self.fit(states), counts, moves, same_player,
            children,
        )  # fmt: skip
        for row in np.flatnonzero(counts == 0)[:1]:
            raise GameError(f"Position {self.format(states[row])!r} has neither moves nor a value.")
        return counts, moves[:total], same_player[:total], children[:total]

    def playouts(self, states: Array, seeds: Array) -> Array:
        game = self.game
        results = np.empty(len(states), np.int32)
        _drivers().playouts(
            game.playout_moves or game.moves, game.play, game.value, self.params, game.max_moves,
            self.fit(states), np.ascontiguousarray(seeds, np.uint64), results,
        )  # fmt: skip
        return results

    def estimates(self, states: Array) -> Array:
        guesses = np.zeros(len(states), np.float32)
        if self.game.estimate is not None:
            _drivers().estimate(self.game.estimate, self.params, self.fit(states), guesses)
        return guesses

    def start(self) -> str:
        return self.game.start()

    def parse(self, text: str) -> Array:
        return self._fit_one(np.atleast_1d(np.asarray(self.game.parse(text), np.uint64)))

    def format(self, state: Array) -> str:
        return self.game.format(self._fit_one(state))

    def successors(self, state: Array, text: str) -> list[Successor]:
        if game := self._interpreter(self.game.max_moves):
            name, after = self.game.move_name, self.game.after
            return [
                Successor(name(move), after(text, move, child), child, False)
                for move, child in sorted(game._interpret_moves(self._fit_one(state)).items())
            ]
        _, moves, same_player, children = self._children(state[None])
        return [
            Successor(
                self.game.move_name(int(moves[row])),
                self.game.after(text, int(moves[row]), children[row]),
                children[row],
                bool(same_player[row]),
            )
            for row in np.argsort(moves)
        ]

    def move_name(self, move: int) -> str:
        return self.game.move_name(move)

    def draw(self, state: Array) -> str:
        return self.game.draw(self._fit_one(state))

    def board(self, state: Array) -> dict[str, Any] | None:
        return self.game.board(self._fit_one(state))
