"""The game of a store whose caller has the engine: there are keys, and no rules."""

from typing import NoReturn

from ..errors import InputError
from ..values import Array
from .rules import Identity, Rules


class External:
    def __init__(self, max_value: int | None = None, loops: bool = True) -> None:
        self.max_value = max_value
        self.loops = loops


class ExternalRules(Rules):
    fixed_keys = True

    def __init__(self, game: External, identity: Identity) -> None:
        self.game = game
        self.identity = identity

    def identify(self, states: Array) -> NoReturn:
        _refuse()

    def values(self, states: Array) -> NoReturn:
        _refuse()

    def expand(self, states: Array) -> NoReturn:
        _refuse()

    def playouts(self, states: Array, seeds: Array) -> NoReturn:
        _refuse()

    def start(self) -> NoReturn:
        _refuse()

    def parse(self, text: str) -> NoReturn:
        _refuse()

    def format(self, state: Array) -> NoReturn:
        _refuse()

    def successors(self, state: Array, text: str) -> NoReturn:
        _refuse()


def _refuse() -> NoReturn:
    raise InputError(
        "An external store has keys only, without rules or text for positions. "
        "Ask by key (--key, or get in Python), and add to it with batch."
    )
