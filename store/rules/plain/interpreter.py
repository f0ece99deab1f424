"""A plain class's methods on its own positions, one at a time, held to their contract."""

import numbers
import reprlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...errors import FalseRulesError, GameError, InputError
from ...values import MAX_VALUE, ONGOING, Array, states_from_bytes, states_to_bytes
from ..identity import Identity
from ..user_code import failure, own_traceback
from . import int_rows
from .naming import default_name, is_name, natural_order
from .notation import literal
from .packing import Packer, UnsupportedError

LONGEST_ORBIT = 1000
MAX_TIER = 10**18


class Interpreter:
    """Whatever goes wrong is a `GameError` that shows the position."""

    def __init__(self, game: Any, identity: Identity) -> None:
        self.game = game
        self.limit = identity.max_value or MAX_VALUE
        self.has_text = hasattr(game, "format")
        if self.has_text != hasattr(game, "parse"):
            raise InputError(f"The game {identity.name} needs both parse and format, or neither.")
        self.symmetric = hasattr(game, "symmetries") and identity.options["symmetry"] != "off"
        self.same_player = getattr(game, "same_player", None)
        self.estimate = game.estimate if callable(getattr(game, "estimate", None)) else None
        self.has_tier = callable(getattr(game, "tier", None))
        self.has_bounds = callable(getattr(game, "bounds", None))
        self.extreme = identity.extreme
        self.move_name = getattr(game, "move_name", default_name)
        try:
            start = game.start()
        except Exception as error:
            raise GameError(f"The game's start() failed:\n{own_traceback(error)}") from error
        self.packer = Packer(game, start)
        self.start = start
        self.pack(start)

    def value(self, position: Any) -> int:
        value = self.call(self.game.value, position)
        if value is None:
            return ONGOING
        if type(value) is not int and not _is_whole(value):
            raise self.breach(position, f"value must return an int or None, not {value!r}")
        if abs(int(value)) > self.limit:
            raise FalseRulesError.because(
                f"At position {self.describe(position)}, the value {value} is beyond max_value, "
                f"which is {self.limit}. Mend one of them."
            )
        return int(value)

    def guess(self, position: Any) -> float:
        guess = 0.0 if self.estimate is None else self.call(self.estimate, position)
        if not (isinstance(guess, numbers.Real) and -1 <= float(guess) <= 1):
            raise self.breach(position, f"estimate must return from -1 to 1, not {guess!r}")
        return float(guess)

    def tier(self, position: Any) -> int:
        tier = self.call(self.game.tier, position) if self.has_tier else 0
        if not (isinstance(tier, numbers.Integral) and abs(int(tier)) <= MAX_TIER):
            raise self.breach(position, f"tier must return an int within ±10^18, not {tier!r}")
        return int(tier)

    def bounds(self, position: Any) -> tuple[int, int]:
        """An end beyond the game's values, such as an infinity, says nothing."""
        found = self.call(self.game.bounds, position)
        with suppress(TypeError, ValueError):
            low, high = found
            low, high = max(low, -self.extreme), min(high, self.extreme)
            whole = type(low) is type(high) is int or (_is_whole(low) and _is_whole(high))
            if whole and low <= high and low <= self.limit and high >= -self.limit:
                return int(low), int(high)
        raise self.breach(
            position, f"bounds must return two ints, low and high, that a value fits, not {found!r}"
        )

    def legal(self, position: Any) -> list[Any]:
        """In the game's own order."""
        try:
            moves = list(self.game.moves(position))
        except Exception as error:
            raise failure(error, self.describe(position)) from error
        if not moves:
            raise self.breach(position, "there are no moves, so value must not return None")
        return moves

    def moves(self, position: Any) -> list[tuple[str, Any]]:
        """Sorted by name: the order of a set's items differs from process to process."""
        moves = self.legal(position)
        names: list[str] = self.call(lambda _: list(map(self.move_name, moves)), position)
        for name in names:
            if not is_name(name):
                raise self.breach(position, f"a move's name must be a line of text, not {name!r}")
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise self.breach(position, f"two moves have the name {twice!r}")
        return sorted(zip(names, moves, strict=True), key=lambda pair: natural_order(pair[0]))

    def play(self, position: Any, move: Any) -> tuple[Any, bool]:
        try:
            child = self.game.play(position, move)
            again = self.same_player is not None and bool(self.same_player(position, move, child))
        except Exception as error:
            raise failure(error, f"{self.describe(position)}, move {move!r}") from error
        if child is None:
            raise self.no_child(position, move)
        return child, again

    def no_child(self, position: Any, move: Any) -> GameError:
        return self.breach(position, f"play must return the position after {move!r}, not None")

    def images(self, position: Any) -> list[Any]:
        if not self.symmetric:
            return []
        images: list[Any] = self.call(lambda _: list(self.game.symmetries(position)), position)
        return images

    def stored(self, position: Any) -> bytes:
        """The packing of a position's stored orientation.

        Step to the least of the listed orientations until one recurs, and take the least of that
        cycle. A stored position is then its own stored orientation, whether the game lists all
        its symmetries, some of them, or a normal form.
        """
        path = [self.pack(position)]
        while self.symmetric:
            others = self.images(position)
            packings = [self.pack(other) for other in others]
            least = min(packings, default=path[-1])
            if least in path:
                return min(path[path.index(least) :])
            if len(path) > LONGEST_ORBIT:
                raise self.breach(position, "symmetries leads to ever more positions")
            path.append(least)
            position = others[packings.index(least)]
        return path[0]

    def pack(self, position: Any) -> bytes:
        try:
            return self.packer.pack(position)
        except UnsupportedError as error:
            raise GameError(f"{reprlib.repr(position)} cannot be a position: {error}.") from None

    def state(self, position: Any) -> Array:
        state: Array = states_from_bytes([self.pack(position)])[0]
        return state

    def unpack(self, states: Array) -> list[Any]:
        if (positions := int_rows.unpacked(states)) is not None:
            return positions
        try:
            return [self.packer.unpack(blob) for blob in states_to_bytes(states)]
        except Exception as error:
            raise GameError(
                f"The game cannot read a stored position ({error!r}). Have its classes changed? "
                "Go back to the old rules, or use a new store."
            ) from error

    def call(self, method: Callable[[Any], Any], position: Any) -> Any:
        try:
            return method(position)
        except Exception as error:
            raise failure(error, self.describe(position)) from error

    def breach(self, position: Any, problem: str) -> GameError:
        return GameError(f"At position {self.describe(position)}, {problem}.")

    def describe(self, position: Any) -> str:
        """Text for an error message, even if the game's own is at fault."""
        try:
            return repr(self.game.format(position)) if self.has_text else literal(position)
        except Exception:
            return repr(position)


def _is_whole(value: Any) -> bool:
    # False is likelier to mean "not over" than a draw.
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
