"""Loops in a game that has not declared them."""

from ...errors import GameError
from ...rules.interface import Rules
from ...values import Array


class EndlessError(GameError):
    """Play goes on for ever in a game that says it has no loops, so probes may not end."""

    @classmethod
    def at(cls, rules: Rules, state: Array) -> "EndlessError":
        return cls(f"Play goes on for ever from {rules.format(state)!r}. Declare the game's loops.")
