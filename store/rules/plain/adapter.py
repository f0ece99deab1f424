"""The rules of a game written as a plain Python class. `docs/writing-a-game.md` has the protocol.

A state is the packed position (see `packing`), and a key is the Zobrist key of its bytes.
"""

import json
import reprlib
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ...errors import GameError, InputError
from ...values import ONGOING, Array, states_from_bytes, states_to_bytes
from .. import boards
from ..checks.derived import Derived
from ..checks.digest import Digests, digests_of
from ..checks.users import UserRules
from ..drawing import as_text
from ..identity import Identity
from ..interface import PLAYOUT_PLIES, Expansion, Objects, Ply, Successor, Tiers
from ..seeded import SplitMix
from ..user_code import failure
from . import int_rows
from .expansion import Expander
from .interpreter import Interpreter
from .kinds import Kinds
from .notation import Notation, literal
from .objects import objects_of
from .packing import MAX_DEPTH, UnsupportedError, classes_within

RULES = "moves", "play", "value", "same_player"


class PlainRules(UserRules):
    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        self.interpreter = Interpreter(game, identity)
        self._expander = Expander(self.interpreter, identity.seed)
        self._notation = Notation(self.interpreter.packer, self.interpreter.start)
        self.has_bounds = self.interpreter.has_bounds
        self._kinds = Kinds()
        self._objects: dict[bool, Objects] = {}

    def _digests(self) -> Digests:
        plain, _ = self.interpreter, self.tiers  # whose digest is due now too
        methods = (*RULES, "symmetries") if plain.symmetric else RULES
        return digests_of(self.game, methods, classes_within(plain.start, MAX_DEPTH))

    @cached_property
    def tiers(self) -> Tiers | None:
        if not self.interpreter.has_tier:
            return None
        return Tiers(json.dumps(digests_of(self.game, ["tier"])), self._tiers_of)

    def _tiers_of(self, states: Array) -> Array:
        positions = chain.from_iterable(self._expander.chunks(states))
        return np.fromiter(map(self.interpreter.tier, positions), np.int64, len(states))

    def image_counts(self, states: Array) -> Array | None:
        return None if self.interpreter.symmetric else super().image_counts(states)

    @property
    def objects(self) -> Objects | None:
        """They are replaced, once, if the sample shows that `==` cannot tell positions apart."""
        if (exact := self._kinds.mixed) not in self._objects:
            self._objects[exact] = objects_of(self.interpreter, exact=exact)
        return self._objects[exact]

    def derive(self, state: Array) -> Derived:
        plain = self.interpreter
        [position] = plain.unpack(state[None])
        value, children = plain.value(position), []
        self._kinds.note(position)
        for move in plain.legal(position) if value == ONGOING else ():
            child, again = plain.play(position, move)
            plain.value(child)
            children.append((plain.pack(child), again))
        bounds = plain.bounds(position) if children and self.has_bounds else None
        return Derived(value, children, list(map(plain.pack, plain.images(position))), bounds)

    def random_playout(self, state: Array, rng: SplitMix) -> Iterator[Ply]:
        plain = self.interpreter
        [position] = plain.unpack(state[None])
        while (value := plain.value(position)) == ONGOING:
            names, moves = zip(*plain.moves(position), strict=True)
            position, again = plain.play(position, moves[rng.below(len(moves))])
            yield Ply(value, names, again, plain.pack(position))
        yield Ply(value)

    def identify(self, states: Array) -> tuple[Array, Array]:
        return self._expander.identify(states)

    def values(self, states: Array) -> Array:
        positions = chain.from_iterable(self._expander.chunks(states))
        return np.fromiter(map(self.interpreter.value, positions), np.int32, len(states))

    def expand(self, states: Array) -> Expansion:
        return self._expander.expand(states)

    def expand_with_values(self, states: Array) -> tuple[Expansion, Array]:
        if self.compiled:
            return super().expand_with_values(states)
        values: dict[bytes, int] = {}
        found = self._expander.expand(states, values)
        return found, np.array([values[b[:-1]] for b in states_to_bytes(found.states)], np.int32)

    def playouts(self, states: Array, seeds: Array) -> Array:
        rng = map(SplitMix, seeds.tolist())
        return np.array(list(map(self._playout, self.interpreter.unpack(states), rng)), np.int32)

    def estimates(self, states: Array) -> Array:
        if self.interpreter.estimate is None:
            return super().estimates(states)
        positions = chain.from_iterable(self._expander.chunks(states))
        return np.fromiter(map(self.interpreter.guess, positions), np.float32, len(states))

    def bounds(self, states: Array) -> Array:
        if not self.has_bounds:
            return super().bounds(states)
        positions = chain.from_iterable(self._expander.chunks(states))
        return np.fromiter(map(self.interpreter.bounds, positions), (np.int32, 2), len(states))

    def start(self) -> str:
        return self.format(self.interpreter.state(self.interpreter.start))

    def parse(self, text: str) -> Array:
        if not self.interpreter.has_text:
            return self._parse_notation(text)
        try:
            position = self.game.parse(text)
        except ValueError as error:
            raise InputError(f"Cannot read the position {text!r}: {error}") from error
        except Exception as error:
            raise failure(error, repr(text)) from error
        return self.interpreter.state(position)

    def format(self, state: Array) -> str:
        return self._text(*self.interpreter.unpack(state[None]))

    def texts(self, states: Array) -> list[str]:
        by_repr = not self.interpreter.has_text and not self._notation.bare
        if by_repr and (positions := int_rows.unpacked(states)) is not None:
            return [*map(repr, positions)]
        return [*map(self._text, self.interpreter.unpack(states))]

    def _text(self, position: Any) -> str:
        if not self.interpreter.has_text:
            return self._notation.format(position)
        text = self.interpreter.call(self.game.format, position)
        if not isinstance(text, str) or not text.isprintable():
            raise self.interpreter.breach(
                position, f"format must return one line of text, not {text!r}"
            )
        # Otherwise a question about this text would be answered for another position.
        again = self.interpreter.call(lambda _: self.game.parse(text), position)
        if not self.interpreter.packer.alike(again, position):
            raise GameError(
                f"The game's format writes {literal(position)} as {text!r}, "
                f"which its parse reads as {again!r}. They must agree."
            )
        return text

    def as_objects(self, states: Array) -> list[Any]:
        return self.interpreter.unpack(states)

    def text_of(self, position: object) -> str | None:
        plain = self.interpreter
        if type(position) is int and type(plain.start) is not int and plain.has_text:
            return None  # it stands for its digits
        try:
            state = states_from_bytes([plain.packer.pack(position)])[0]
            if not self._understands(*plain.unpack(state[None])):
                raise UnsupportedError("the game fails on it")
        except UnsupportedError as error:
            raise InputError(
                f"{reprlib.repr(position)} is not a position: {error}. "
                f"The start is {reprlib.repr(plain.start)}."
            ) from None
        return self.format(state)

    def successors(self, state: Array, text: str) -> list[Successor]:
        [position] = self.interpreter.unpack(state[None])
        found = []
        for name, move in self.interpreter.moves(position):
            child, again = self.interpreter.play(position, move)
            packed = self.interpreter.state(child)
            found.append(Successor(name, self.format(packed), packed, again))
        return found

    def draw(self, state: Array) -> str:
        if not hasattr(self.game, "draw"):
            return boards.as_lines(board) if (board := self.board(state)) else self.format(state)
        [position] = self.interpreter.unpack(state[None])
        return str(self.interpreter.call(lambda at: as_text(self.game.draw(at)), position))

    def board(self, state: Array) -> dict[str, Any] | None:
        """A method of that name which the rules themselves call is a helper of theirs."""
        if not callable(getattr(self.game, "board", None)) or "board" in self.digests:
            return None
        plain = self.interpreter
        [position] = plain.unpack(state[None])

        def checked(position: Any) -> dict[str, Any] | boards.BoardError | None:
            try:
                board = self.game.board(position)
                return None if board is None else boards.checked(board, plain.move_name)
            except boards.BoardError as error:
                return error

        found: dict[str, Any] | boards.BoardError | None = plain.call(checked, position)
        if isinstance(found, boards.BoardError):
            raise plain.breach(position, f"board {found}")
        return found

    def _playout(self, position: Any, rng: SplitMix) -> int:
        sign = 1
        for _ in range(PLAYOUT_PLIES):
            if (value := self.interpreter.value(position)) != ONGOING:
                return sign * value
            moves = self.interpreter.moves(position)
            position, again = self.interpreter.play(position, moves[rng.below(len(moves))][1])
            sign = sign if again else -sign
        return 0

    def _parse_notation(self, text: str) -> Array:
        try:
            position = self._notation.parse(text)
            packed = self.interpreter.packer.pack(position)
            if type(position) is not type(self.interpreter.start) and not self._understands(
                position
            ):
                raise ValueError("the game fails on it")
        except (ValueError, UnsupportedError) as error:
            raise InputError(
                f"Cannot read the position {reprlib.repr(text)}: {error}. "
                f"The start is written {self.start()}"
            ) from error
        state: Array = states_from_bytes([packed])[0]
        return state

    def _understands(self, position: Any) -> bool:
        try:
            return self.interpreter.value(position) != ONGOING or bool(
                self.interpreter.moves(position)
            )
        except GameError:
            return False
