"""Rules for a `CompiledGame` that may be faulty: errors name the position and the cause."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from ...errors import Error, GameError, InputError
from ...values import ONGOING, Array, states_to_bytes
from ..checks.derived import Derived
from ..checks.digest import Digests, digests_of
from ..checks.users import UserRules
from ..drawing import as_text
from ..identity import Identity
from ..interface import Expansion, Successor
from ..user_code import failure, own_traceback
from .adapter import CompiledRules
from .game import CompiledGame

Result = TypeVar("Result")

_KERNELS = ("moves", "play", "value", "key")
_SIZES = ("words", "max_moves", "features")


class GuardedRules(CompiledRules, UserRules):
    def __init__(self, game: CompiledGame, identity: Identity) -> None:
        for name in _KERNELS:
            if not is_jitted(getattr(game, name, None)):
                raise InputError(
                    f"{identity.name} needs a kernel {name!r}: "
                    "a numba.njit function, set with staticmethod."
                )
        for name in _SIZES:
            size = getattr(game, name, None)
            if not isinstance(size, int | np.integer) or size < 1:
                raise InputError(f"{identity.name} needs {name!r}, a whole number from 1.")
        super().__init__(game, identity)

    def _digests(self) -> Digests:
        return digests_of(self.game, (*_KERNELS, "params", "words"))

    def derive(self, state: Array) -> Derived:
        value, children = int(self.values(state[None])[0]), []
        if value == ONGOING:
            _, _, same_player, states = self._on_rows(self._children, state[None])
            self.values(states)
            children = list(zip(states_to_bytes(states), same_player.tolist(), strict=True))
        return Derived(value, children, states_to_bytes(self.identify(state[None])[1]))

    def identify(self, states: Array) -> tuple[Array, Array]:
        return self._on_rows(super().identify, states)

    def values(self, states: Array) -> Array:
        return self._on_rows(super().values, states)

    def expand(self, states: Array) -> Expansion:
        return self._on_rows(super().expand, states)

    def playouts(self, states: Array, seeds: Array) -> Array:
        return self._on_rows(super().playouts, states, seeds)

    def estimates(self, states: Array) -> Array:
        return self._on_rows(super().estimates, states)

    def successors(self, state: Array, text: str) -> list[Successor]:
        successors = super().successors
        return self._on_rows(lambda states: successors(states[0], text), state[None])

    def draw(self, state: Array) -> str:
        draw = super().draw
        return self._on_rows(lambda states: as_text(draw(states[0])), state[None])

    def format(self, state: Array) -> str:
        try:
            return super().format(state)
        except Error:
            raise
        except Exception as error:
            raise failure(error, str(state.tolist())) from error

    def parse(self, text: str) -> Array:
        try:
            return super().parse(text)
        except Error:
            raise
        except ValueError as error:
            raise InputError(f"Cannot read the position {text!r}: {error}") from error
        except Exception as error:
            raise failure(error, repr(text)) from error

    def _on_rows(self, method: Callable[..., Result], states: Array, *more: Array) -> Result:
        """Call a method for many positions. If it fails, halve them to find the one at fault."""
        try:
            return method(states, *more)
        except (Error, MemoryError):
            raise
        except Exception as error:
            # A kernel that is compiled as another's argument fails with a plain TypeError.
            if isinstance(error, NumbaError) or "nopython mode" in str(error):
                raise GameError(f"The game's kernels do not compile:\n{error}") from error
            if len(states) == 1:
                raise failure(error, repr(self.format(states[0]))) from error
            unplaced = error
        half = len(states) // 2
        for rows in (slice(half), slice(half, None)) if half else ():
            self._on_rows(method, states[rows], *(array[rows] for array in more))
        raise GameError(f"The game's code failed:\n{own_traceback(unplaced)}") from unplaced
