"""The rules of a game written as a plain Python class. `docs/writing-a-game.md` has the protocol.

A state is the packed position (see `packing`), and a key is the Zobrist key of its bytes.
"""

import contextlib
import gc
import numbers
import reprlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np

from ...errors import GameError, InputError
from ...values import MAX_VALUE, ONGOING, Array, states_from_bytes, states_to_bytes
from ..identity import Identity
from ..interface import PLAYOUT_PLIES, Expansion, Rules, Successor
from ..seeded import Dice, byte_keys
from ..user_code import failure, own_traceback, reduce_rules
from .bulk import BulkPacker
from .memos import Memos
from .naming import default_name, default_names, is_name, natural_order
from .notation import Notation, literal
from .orientation import stored_packings
from .packing import CLOSING, MAX_BYTES, Packer, UnsupportedError

LONGEST_ORBIT = 1000
PARENTS = 32
CHILDREN = 384
"""So many positions are worked on at a time: enough to spread the cost, and few enough to stay in
the processor's cache."""


class _Moves(NamedTuple):
    """An `Expansion` in the making."""

    counts: list[int]
    names: list[str]
    same_player: list[bool]
    packings: list[bytes]


class PlainRules(Rules):
    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        self._has_text = hasattr(game, "format")
        if self._has_text != hasattr(game, "parse"):
            raise InputError(f"The game {identity.name} needs both parse and format, or neither.")
        self._symmetric = hasattr(game, "symmetries") and identity.options["symmetry"] != "off"
        self._same_player = getattr(game, "same_player", None)
        self._estimate = getattr(game, "estimate", None)
        self._move_name = getattr(game, "move_name", default_name)
        try:
            self._start = game.start()
        except Exception as error:
            raise GameError(f"The game's start() failed:\n{own_traceback(error)}") from error
        self._packer = Packer(game, self._start)
        self._memos = Memos()
        self._bulk = BulkPacker(self._packer, self._memos)
        self._notation = Notation(self._packer, self._start)
        self._pack(self._start)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_rules(self)

    def identify(self, states: Array) -> tuple[Array, Array]:
        if not self._symmetric:
            blobs = states_to_bytes(states)
            return byte_keys(blobs, self.identity.seed), states_from_bytes(blobs)
        return self._keyed([p for some in self._chunks(states) for p in self._all_stored(some)])

    def values(self, states: Array) -> Array:
        values = [self._value(position) for some in self._chunks(states) for position in some]
        return np.array(values, np.int32)

    def expand(self, states: Array) -> Expansion:
        found = _Moves([], [], [], [])
        for positions in self._chunks(states):
            with _collector_paused():
                self._expand_some(positions, found)
        counts, moves = np.array(found.counts, np.int32), np.arange(len(found.names))
        same_player, (keys, children) = (
            np.array(found.same_player, np.bool_),
            self._keyed(found.packings),
        )
        return self._by_name(
            states, Expansion(counts, moves, same_player, keys, children, found.names)
        )

    def playouts(self, states: Array, seeds: Array) -> Array:
        dice = map(Dice, seeds.tolist())
        return np.array(list(map(self._playout, self._unpack(states), dice)), np.int32)

    def estimates(self, states: Array) -> Array:
        if self._estimate is None:
            return super().estimates(states)
        return np.array(list(map(self._guess, self._unpack(states))), np.float32)

    def start(self) -> str:
        return self.format(self._state(self._start))

    def parse(self, text: str) -> Array:
        if not self._has_text:
            return self._parse_notation(text)
        try:
            position = self.game.parse(text)
        except ValueError as error:
            raise InputError(f"Cannot read the position {text!r}: {error}") from error
        except Exception as error:
            raise failure(error, repr(text)) from error
        return self._state(position)

    def format(self, state: Array) -> str:
        [position] = self._unpack(state[None])
        if not self._has_text:
            return self._notation.format(position)
        text = self._call(self.game.format, position)
        if not isinstance(text, str) or not text.isprintable():
            raise self._breach(position, f"format must return one line of text, not {text!r}")
        # Otherwise a question about this text would be answered for another position.
        again = self._call(lambda _: self.game.parse(text), position)
        if not self._packer.alike(again, position):
            raise GameError(
                f"The game's format writes {literal(position)} as {text!r}, "
                f"which its parse reads as {again!r}. They must agree."
            )
        return text

    def successors(self, state: Array, text: str) -> list[Successor]:
        [position] = self._unpack(state[None])
        found = []
        for name, move in self._moves(position):
            child, again = self._play(position, move)
            packed = self._state(child)
            found.append(Successor(name, self.format(packed), packed, again))
        return found

    def draw(self, state: Array) -> str:
        if not hasattr(self.game, "draw"):
            return self.format(state)
        return str(self._call(self.game.draw, *self._unpack(state[None])))

    def _expand_some(self, positions: list[Any], found: _Moves) -> None:
        legal = list(map(self._legal, positions))
        found.counts.extend(map(len, legal))
        found.names.extend(self._names(list(chain.from_iterable(legal)), positions))
        children: list[Any] = []
        for position, moves in zip(positions, legal, strict=True):
            self._play_all(position, moves, children, found.same_player)
        for first in range(0, len(children), CHILDREN):
            found.packings.extend(self._all_stored(children[first : first + CHILDREN]))

    def _by_name(self, states: Array, found: Expansion) -> Expansion:
        """With each name once, and each position's moves in the order of their names."""
        assert found.names is not None
        names = sorted(set(found.names), key=natural_order)
        places = dict(zip(names, count()))
        moves = np.array(list(map(places.__getitem__, found.names)), np.int32)[found.moves]
        parents = np.repeat(np.arange(len(states)), found.counts)
        labels = parents * len(names) + moves
        order = np.argsort(labels)
        if len(twice := np.flatnonzero(np.diff(labels[order]) == 0)):
            [position] = self._unpack(states[parents[twice[:1]]])
            name = names[moves[order[twice[0]]]]
            raise self._breach(position, f"two moves have the name {name!r}")
        arrays = moves, found.same_player, found.keys, found.states
        moves, same_player, keys, children = (array.take(order, axis=0) for array in arrays)
        return Expansion(found.counts, moves, same_player, keys, children, names)

    def _keyed(self, packings: list[bytes]) -> tuple[Array, Array]:
        """The keys and states for packings without their closing byte."""
        places = dict(zip(dict.fromkeys(packings), count()))
        rows = np.fromiter(map(places.__getitem__, packings), np.int64, len(packings))
        blobs = [packing + CLOSING for packing in places]
        keys, states = byte_keys(blobs, self.identity.seed), states_from_bytes(blobs)
        return keys[rows], states.take(rows, axis=0)

    def _value(self, position: Any) -> int:
        value = self._call(self.game.value, position)
        if value is None:
            return ONGOING
        if type(value) is not int and not _is_whole(value):
            raise self._breach(position, f"value must return an int or None, not {value!r}")
        limit = self.identity.max_value or MAX_VALUE
        if abs(int(value)) > limit:
            raise self._breach(position, f"the value {value} is beyond max_value, which is {limit}")
        return int(value)

    def _guess(self, position: Any) -> float:
        guess = 0.0 if self._estimate is None else self._call(self._estimate, position)
        if not (isinstance(guess, numbers.Real) and -1 <= float(guess) <= 1):
            raise self._breach(position, f"estimate must return from -1 to 1, not {guess!r}")
        return float(guess)

    def _legal(self, position: Any) -> list[Any]:
        """In the game's own order."""
        try:
            moves = list(self.game.moves(position))
        except Exception as error:
            raise failure(error, self._describe(position)) from error
        if not moves:
            raise self._breach(position, "there are no moves, so value must not return None")
        return moves

    def _names(self, moves: list[Any], parents: Iterable[Any]) -> list[str]:
        """Those of moves from several positions. An error is that of the first one at fault."""
        with contextlib.suppress(Exception):
            if self._move_name is default_name:
                names = default_names(moves, self._packer, self._memos)
            else:
                names = list(map(self._move_name, moves))
            if all(names) and "".join(names).isprintable():
                return names
        for position in parents:
            self._moves(position)
        raise GameError("The game gave different moves, or names, when it was asked again.")

    def _moves(self, position: Any) -> list[tuple[str, Any]]:
        """Sorted by name: the order of a set's items differs from process to process."""
        moves = self._legal(position)
        names: list[str] = self._call(lambda _: list(map(self._move_name, moves)), position)
        for name in names:
            if not is_name(name):
                raise self._breach(position, f"a move's name must be a line of text, not {name!r}")
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise self._breach(position, f"two moves have the name {twice!r}")
        return sorted(zip(names, moves, strict=True), key=lambda pair: natural_order(pair[0]))

    def _play(self, position: Any, move: Any) -> tuple[Any, bool]:
        try:
            child = self.game.play(position, move)
            again = self._same_player is not None and bool(self._same_player(position, move, child))
        except Exception as error:
            raise failure(error, f"{self._describe(position)}, move {move!r}") from error
        if child is None:
            raise self._breach(position, f"play must return the position after {move!r}, not None")
        return child, again

    def _play_all(
        self, position: Any, moves: list[Any], children: list[Any], same_player: list[bool]
    ) -> None:
        """`_play` for each move, adding to the lists."""
        if self._same_player is not None:
            for move in moves:
                child, again = self._play(position, move)
                children.append(child)
                same_player.append(again)
            return
        play = self.game.play
        for move in moves:
            try:
                child = play(position, move)
            except Exception as error:
                raise failure(error, f"{self._describe(position)}, move {move!r}") from error
            children.append(self._play(position, move)[0] if child is None else child)
        same_player += repeat(False, len(moves))

    def _playout(self, position: Any, dice: Dice) -> int:
        sign = 1
        for _ in range(PLAYOUT_PLIES):
            if (value := self._value(position)) != ONGOING:
                return sign * value
            moves = self._moves(position)
            position, again = self._play(position, moves[dice.below(len(moves))][1])
            sign = sign if again else -sign
        return 0

    def _all_stored(self, positions: list[Any]) -> list[bytes]:
        """`_stored` for each, without the closing byte. That also explains what fails here."""
        with contextlib.suppress(Exception):
            if self._symmetric:
                return stored_packings(positions, self._pack_all, self.game.symmetries, self._memos)
            return self._pack_all(positions)
        return [self._stored(position)[:-1] for position in positions]

    def _pack_all(self, positions: list[Any]) -> list[bytes]:
        packings = self._bulk.pack(positions)
        if max(map(len, packings), default=0) >= MAX_BYTES:
            raise UnsupportedError("one is too long")
        return packings

    def _stored(self, position: Any) -> bytes:
        """The packing of a position's stored orientation.

        Step to the least of the listed orientations until one recurs, and take the least of that
        cycle. A stored position is then its own stored orientation, whether the game lists all
        its symmetries, some of them, or a normal form.
        """
        path = [self._pack(position)]
        while self._symmetric:
            others = self._call(lambda position: list(self.game.symmetries(position)), position)
            packings = [self._pack(other) for other in others]
            least = min(packings, default=path[-1])
            if least in path:
                return min(path[path.index(least) :])
            if len(path) > LONGEST_ORBIT:
                raise self._breach(position, "symmetries leads to ever more positions")
            path.append(least)
            position = others[packings.index(least)]
        return path[0]

    def _parse_notation(self, text: str) -> Array:
        try:
            position = self._notation.parse(text)
            packed = self._packer.pack(position)
            if type(position) is not type(self._start) and not self._understands(position):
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
            return self._value(position) != ONGOING or bool(self._moves(position))
        except GameError:
            return False

    def _state(self, position: Any) -> Array:
        state: Array = states_from_bytes([self._pack(position)])[0]
        return state

    def _pack(self, position: Any) -> bytes:
        try:
            return self._packer.pack(position)
        except UnsupportedError as error:
            raise GameError(f"{reprlib.repr(position)} cannot be a position: {error}.") from None

    def _chunks(self, states: Array) -> Iterator[list[Any]]:
        """The positions, a few at a time, since their objects take far more room than states."""
        for first in range(0, len(states), PARENTS):
            yield self._unpack(states[first : first + PARENTS])

    def _unpack(self, states: Array) -> list[Any]:
        try:
            return [self._packer.unpack(blob) for blob in states_to_bytes(states)]
        except Exception as error:
            raise GameError(
                f"The game cannot read a stored position ({error!r}). Have its classes changed? "
                "Go back to the old rules, or use a new store."
            ) from error

    def _call(self, method: Callable[[Any], Any], position: Any) -> Any:
        try:
            return method(position)
        except Exception as error:
            raise failure(error, self._describe(position)) from error

    def _breach(self, position: Any, problem: str) -> GameError:
        return GameError(f"At position {self._describe(position)}, {problem}.")

    def _describe(self, position: Any) -> str:
        """Text for an error message, even if the game's own is at fault."""
        try:
            return repr(self.game.format(position)) if self._has_text else literal(position)
        except Exception:
            return repr(position)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Children live long enough to count as old, and would cause ever more full collections."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _is_whole(value: Any) -> bool:
    # False is likelier to mean "not over" than a draw.
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
