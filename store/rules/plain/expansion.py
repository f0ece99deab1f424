"""A plain class's moves, keys and states for many positions at a time."""

import contextlib
import gc
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, repeat
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ...values import Array, states_from_bytes, states_to_bytes
from ..interface import Expansion
from ..seeded import byte_keys
from ..user_code import failure
from .bulk import BulkPacker
from .interpreter import Interpreter
from .memos import Memos
from .naming import default_name, default_names, natural_order
from .orientation import TooLongError, stored_packings
from .packing import CLOSING, MAX_BYTES, UnsupportedError

PARENTS = 32
CHILDREN = 384
"""So many positions are worked on at a time: enough to spread the cost, and few enough to stay in
the processor's cache."""
STATE_BYTES = 512
"""Of larger positions, fewer in proportion."""
KEYED_BYTES = 1 << 17
"""Working out keys takes dozens of bytes for each byte of the states."""


class _Moves(NamedTuple):
    """An `Expansion` in the making."""

    counts: list[int]
    names: list[str]
    same_player: list[bool]
    packings: list[bytes]
    values: dict[bytes, int] | None


class Expander:
    """Gives what the `Interpreter` would give for each position."""

    def __init__(self, interpreter: Interpreter, seed: int) -> None:
        self._one, self._seed = interpreter, seed
        self._memos = Memos()
        self._bulk = BulkPacker(interpreter.packer, self._memos)

    def identify(self, states: Array) -> tuple[Array, Array]:
        if not self._one.symmetric:
            blobs = states_to_bytes(states)
            return self._with_keys(blobs)
        return self._keyed([p for some in self.chunks(states) for p in self._all_stored(some)])

    def expand(self, states: Array, values: dict[bytes, int] | None = None) -> Expansion:
        """`values` gets the children's, by their packings less the closing byte."""
        found = _Moves([], [], [], [], values)
        for positions in self.chunks(states):
            with _collector_paused():
                self._expand_some(positions, found)
        counts, again = np.array(found.counts, np.int32), np.array(found.same_player, np.bool_)
        keys, children = self._keyed(found.packings)
        moves = np.arange(len(found.names))
        return self.by_name(states, Expansion(counts, moves, again, keys, children, found.names))

    def by_name(self, states: Array, found: Expansion) -> Expansion:
        """With each name once, and each position's moves in the order of their names."""
        assert found.names is not None
        names = sorted(set(found.names), key=natural_order)
        places = dict(zip(names, count()))
        moves = np.array(list(map(places.__getitem__, found.names)), np.int32)[found.moves]
        parents = np.repeat(np.arange(len(states)), found.counts)
        labels = parents * len(names) + moves
        order = np.argsort(labels)
        if len(twice := np.flatnonzero(np.diff(labels[order]) == 0)):
            [position] = self._one.unpack(states[parents[twice[:1]]])
            name = names[moves[order[twice[0]]]]
            raise self._one.breach(position, f"two moves have the name {name!r}")
        arrays = moves, found.same_player, found.keys, found.states
        moves, same_player, keys, children = (array.take(order, axis=0) for array in arrays)
        return Expansion(found.counts, moves, same_player, keys, children, names)

    def names(self, moves: list[Any], parents: Iterable[Any]) -> list[str]:
        """Those of moves from several positions. An error is that of the first one at fault."""
        try:
            if self._one.move_name is default_name:
                names = default_names(moves, self._one.packer, self._memos)
            else:
                names = list(map(self._one.move_name, moves))
            if not (all(names) and "".join(names).isprintable()):
                raise ValueError("a move's name must be a line of text")
        except Exception as error:
            self._blame(error, list(parents), self._one.moves)
        return names

    def _blame(
        self, error: Exception, positions: list[Any], step: Callable[[Any], Any]
    ) -> NoReturn:
        """Find the position at which work on many has failed, by taking them one at a time."""
        for position in positions:
            step(position)
        raise failure(error, f"{self._one.describe(positions[0])}, or one near it") from error

    def chunks(self, states: Array) -> Iterator[list[Any]]:
        """The positions, a few at a time, since their objects take far more room than states."""
        count = max(PARENTS * STATE_BYTES // max(states[:1].nbytes, STATE_BYTES), 1)
        for first in range(0, len(states), count):
            yield self._one.unpack(states[first : first + count])

    def _expand_some(self, positions: list[Any], found: _Moves) -> None:
        legal = list(map(self._one.legal, positions))
        found.counts.extend(map(len, legal))
        found.names.extend(self.names(list(chain.from_iterable(legal)), positions))
        children: list[Any] = []
        for position, moves in zip(positions, legal, strict=True):
            self._play_all(position, moves, children, found.same_player)
        for first in range(0, len(children), CHILDREN):
            some = children[first : first + CHILDREN]
            found.packings.extend(packings := self._all_stored(some))
            if (values := found.values) is not None:
                for packing, child in zip(packings, some, strict=True):
                    if packing not in values:
                        values[packing] = self._one.value(child)

    def _play_all(
        self, position: Any, moves: list[Any], children: list[Any], same_player: list[bool]
    ) -> None:
        """`Interpreter.play` for each move, adding to the lists."""
        if self._one.same_player is not None:
            for move in moves:
                child, again = self._one.play(position, move)
                children.append(child)
                same_player.append(again)
            return
        play = self._one.game.play
        for move in moves:
            try:
                child = play(position, move)
            except Exception as error:
                raise failure(error, f"{self._one.describe(position)}, move {move!r}") from error
            if child is None:
                raise self._one.no_child(position, move)
            children.append(child)
        same_player += repeat(False, len(moves))

    def _keyed(self, packings: list[bytes]) -> tuple[Array, Array]:
        """The keys and states for packings without their closing byte."""
        places = dict(zip(dict.fromkeys(packings), count()))
        rows = np.fromiter(map(places.__getitem__, packings), np.int64, len(packings))
        blobs = [packing + CLOSING for packing in places]
        keys, states = self._with_keys(blobs)
        return keys[rows], states.take(rows, axis=0)

    def _with_keys(self, blobs: list[bytes]) -> tuple[Array, Array]:
        states, keys = states_from_bytes(blobs), np.empty(len(blobs), np.uint64)
        count = max(KEYED_BYTES // (8 * states.shape[1]), 1)
        for first in range(0, len(blobs), count):
            keys[first : first + count] = byte_keys(blobs[first : first + count], self._seed)
        return keys, states

    def _all_stored(self, positions: list[Any]) -> list[bytes]:
        """`Interpreter.stored` for each, less the closing byte."""
        try:
            if self._one.symmetric:
                return stored_packings(
                    positions, self._pack_all, self._one.game.symmetries, self._memos
                )
            return self._pack_all(positions)
        except (TooLongError, UnsupportedError):
            return [self._one.stored(position)[:-1] for position in positions]
        except Exception as error:
            self._blame(error, positions, self._one.stored)

    def _pack_all(self, positions: list[Any]) -> list[bytes]:
        packings = self._bulk.pack(positions)
        if max(map(len, packings), default=0) >= MAX_BYTES:
            raise UnsupportedError("one is too long")
        return packings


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
