"""The `Rules` of a `CompiledGame`."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...errors import FalseRulesError, GameError
from ...values import ONGOING, Array, widen
from .. import boards
from ..checks.users import is_users
from ..example import Example
from ..identity import Identity
from ..interface import Expansion, Kernels, Rules, Successor, Tiers
from ..zobrist import zobrist_table
from .game import CompiledGame, TunedGame


def _drivers() -> Any:
    """Imported at the first use, since that brings in Numba."""
    return importlib.import_module(".drivers", __package__)


class CompiledRules(Rules):
    """Runs a `CompiledGame`'s kernels over many positions."""

    compiled = True
    game: CompiledGame

    def __init__(self, game: CompiledGame, identity: Identity) -> None:
        super().__init__(game, identity)
        self.params = np.ascontiguousarray(game.params, np.uint64)
        self.table = zobrist_table(game.features, identity.seed)
        self._tuned = game if isinstance(game, TunedGame) else None
        self._rows_to_interpret = self._tuned._interpreted_rows if self._tuned else -1
        self.vouched = self._tuned is not None
        self.stores_proofs = identity.loops or game.max_plies is None

    @property
    def kernels(self) -> Kernels:
        game, branch = self.game, self._tuned.branch if self._tuned else None
        return Kernels(
            self.params, game.words, game.max_moves, game.max_plies, game.moves, game.play,
            game.value, branch, fit=self.fit, stored=self.fit, canonical=None,
            estimate=game.estimate, children=self._tuned._children if self._tuned else None,
            key=game.key, zobrist=self.table,
        )  # fmt: skip

    @property
    def tiers(self) -> Tiers | None:
        return self._tuned._tiers if self._tuned else None

    @property
    def tabled(self) -> Callable[[Array], Array] | None:
        return self._tuned._tabled if self._tuned else None

    def image_counts(self, states: Array) -> Array | None:
        if is_users(self):  # whose `key` may or may not fold images
            return None
        return (self.game._image_counts or super().image_counts)(self.fit(states))

    def _interpreter(self, rows: int) -> TunedGame | None:
        """The game, for as long as it is quicker to leave its kernels unloaded."""
        self._rows_to_interpret -= rows
        return self._tuned if self._rows_to_interpret >= 0 else None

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

    def orient(self, rows: Array) -> Array:
        if self._tuned is not None and self.identity.options.get("symmetry") == "off":
            return rows
        kernels = self.kernels
        return kernels.fit(self.identify(kernels.stored(rows))[1])

    def values(self, states: Array) -> Array:
        if game := self._interpreter(len(states)):
            return np.array([game._interpret_value(state) for state in self.fit(states)], np.int32)
        values = np.empty(len(states), np.int64)
        _drivers().evaluate(self.game.value, self.params, self.fit(states), values)
        limit = self.identity.max_value or -ONGOING - 2
        if (wrong := (values != ONGOING) & (np.abs(values) > limit)).any():
            row = wrong.argmax()
            raise FalseRulesError.because(
                f"The value {values[row]} of position {self.format(states[row])!r} "
                f"is not between {-limit} and {limit}. Mend it, or max_value."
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
        counts, moves, same_player, children = _drivers().children(
            game.moves, game.play, self.params, game.max_moves, self.fit(states)
        )
        if not counts.all():
            stuck = self.format(states[counts.argmin()])
            raise GameError(f"Position {stuck!r} has neither moves nor a value.")
        return counts, moves, same_player, children

    def playouts(self, states: Array, seeds: Array) -> Array:
        game = self.game
        results, ends = np.empty(len(states), np.int32), self.fit(states).copy()
        _drivers().playouts(
            game.playout_moves or game.moves, game.play, game.value, self.params, game.max_moves,
            ends, np.ascontiguousarray(seeds, np.uint64), results,
        )  # fmt: skip
        if (wrong := np.abs(results.astype(np.int64)) > self.identity.extreme).any():
            self.refuse(ends[wrong.argmax()])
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

    def as_objects(self, states: Array) -> Sequence[Any] | Array:
        return self.game._objects(self.fit(states))

    def example(self) -> Example | None:
        return self.game._example()

    def successors(self, state: Array, text: str) -> list[Successor]:
        if game := self._interpreter(self.game.max_moves):
            children = game._interpret_moves(self._fit_one(state))
            edges = [(move, False, child) for move, child in children.items()]
        else:
            _, moves, same_player, states = self._children(state[None])
            edges = list(zip(moves.tolist(), same_player.tolist(), states, strict=True))
        return [
            Successor(self.move_name(move), self.game.after(text, move, child), child, again)
            for move, again, child in sorted(edges, key=lambda edge: edge[0])
        ]

    def move_name(self, move: int) -> str:
        return self.game.move_name(move)

    def draw(self, state: Array) -> str:
        return self.game.draw(self._fit_one(state))

    def board(self, state: Array) -> dict[str, Any] | None:
        board = self.game.board(self._fit_one(state))
        if board is None or board.get("kind") not in boards.KINDS:
            return board
        try:
            return boards.checked(board, self.move_name)
        except boards.BoardError as error:
            raise GameError(f"At position {self.format(state)!r}, board {error}.") from None
