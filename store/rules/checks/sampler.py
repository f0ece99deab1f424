"""Testing what a user's rules declare, on seeded games and on a sample of what searches meet.

Whoever meets positions offers them before giving out a result, so that a fault stops the run before
that work commits. The first few thousand are checked, and then as many as a share of the time
allows.
"""

import random
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from time import perf_counter, thread_time
from typing import Any

from ...errors import FalseRulesError, GameError, InputError
from ...values import ONGOING, Array, states_from_bytes, states_to_bytes
from ..interface import PLAYOUT_PLIES, Rules
from ..seeded import SplitMix
from .bounds import check_bounds
from .derived import Derived

SHARE = 0.01
"""Of the time, once the first positions have been checked."""
MOST_SAVED_SECONDS = 0.05
OPENING, FIRST = 2000, 4000
"""So many positions, children included, are checked in seeded games, and then of those offered."""
FIRST_SECONDS = 0.1
"""Of processor time for each of the two, in a slow game."""
GAME_SECONDS = 1.0
FRUITLESS_GAMES, FRUITLESS_PLIES = 8, 200
REMEMBERED = 20_000
HELD_BYTES = 1 << 20
"""For each list of positions that wait to be checked."""
FIRST_REPEATED, REPEATED_SHARE = 64, 0.1
"""So many positions, and then this share of them, are derived a second time, a little later."""
COMPARED = 300
"""Two positions whose children differ are compared to the depth that has about so many."""


class Sampler:
    """Any number of threads may offer positions.

    An error that is no `FalseRulesError` is left for the search, which may never need that
    position: it cannot make a bound wrong.
    """

    def __init__(self, rules: Rules, derive: Callable[[Array], Derived]) -> None:
        self._rules, self._derive_state = rules, derive
        self._lock = threading.Lock()
        self._fault: FalseRulesError | None = None
        self.renew()

    def renew(self) -> None:
        """Be as thorough as at the start."""
        self._random = random.Random(self._rules.identity.seed)
        self._seen: dict[int, int | None] = {}
        """By the hash of each position that has been checked, its value if that was found."""
        self._opened = False
        self._latest: tuple[bytes, Derived] | None = None
        self._derived = self._played = 0
        self._first_seconds = FIRST_SECONDS
        self._due_at = 0.0

    @property
    def due(self) -> bool:
        return perf_counter() >= self._due_at

    def offer(self, met: Any, as_states: Callable[[Any], Array] = lambda states: states) -> None:
        """`met` is a sequence of positions in any orientation. `as_states` takes slices of it."""
        if not (self.due and len(met)):
            return
        with self._lock:
            if self._fault is not None:  # another sample might miss it
                raise self._fault
            try:
                self._sample(self._shuffled(met, as_states))
            except FalseRulesError as error:
                self._fault, self._due_at = error, 0.0
                raise

    def _shuffled(self, met: Any, as_states: Callable[[Any], Array]) -> Iterator[bytes]:
        for place in self._random.sample(range(len(met)), min(len(met), FIRST)):
            try:
                yield states_to_bytes(as_states(met[place : place + 1]))[0]
            except GameError:
                continue

    def _sample(self, positions: Iterator[bytes]) -> None:
        while self.due:
            began = thread_time()
            if (position := next(positions, None)) is None:
                return
            if not self._opened:
                self._open(position)
                began = thread_time()
            # Where only a normal form is stored, it takes a child to have an image.
            if children := self._check(position):
                self._check(self._random.choice(children))
                if 2 * self._played < self._derived:
                    self._play_out(position)
            self._derived += 1
            self._pay(thread_time() - began)

    def _pay(self, seconds: float) -> None:
        self._first_seconds -= seconds
        if self._derived >= FIRST or self._first_seconds <= 0:
            earliest = perf_counter() - MOST_SAVED_SECONDS / SHARE
            self._due_at = max(self._due_at or perf_counter(), earliest) + seconds / SHARE

    def _open(self, position: bytes) -> None:
        """Play seeded games to their ends. A small game then has all its positions checked."""
        roots = [position]
        with suppress(GameError, InputError):
            roots += states_to_bytes(self._rules.parse(self._rules.start())[None])
        todo = _bounded(position)
        for root in roots:
            todo += self._check(root)  # which may compile
        until, fruitless = thread_time() + FIRST_SECONDS, 0
        while self._derived < OPENING and fruitless < FRUITLESS_GAMES:
            before = len(self._seen)
            for root in dict.fromkeys(roots):
                todo += self._play_out(root)
            fruitless += len(self._seen) == before
            if thread_time() >= until:
                break
        while todo and self._derived < 2 * OPENING and thread_time() < until:
            todo += self._check(todo.pop())
        self._opened, self._derived, self._played = True, 0, 0

    def _play_out(self, position: bytes) -> list[bytes]:
        """Check a random game's end and a few of its other positions, and give their children."""
        rules, path, before = self._rules, {hash(position): 0}, self._derived
        (met := _bounded(position)).append(position)
        plies = rules.random_playout(_state(position), SplitMix(self._random.getrandbits(64)))
        until, newest = perf_counter() + GAME_SECONDS, 0
        try:
            for number, ply in enumerate(islice(plies, PLAYOUT_PLIES), 1):
                if self._seen.get(hash(position)) not in (None, ply.value):
                    raise self._unsteady(position, "another value")
                position = ply.child
                if ply.value != ONGOING or perf_counter() >= until:
                    break
                if hash(position) not in path:
                    path[hash(position)] = newest = number
                    met.append(position)
                elif not rules.identity.loops:
                    raise self._recurs(position, number - path[hash(position)])
                elif number - newest > FRUITLESS_PLIES:
                    break
        except FalseRulesError:
            raise
        except GameError:
            pass
        chosen = list(met)[-2:] + self._random.sample(met, min(len(met), 2))
        children = [child for one in chosen for child in self._check(one)]
        self._derived += len(path)
        self._played += self._derived - before
        return children

    def _check(self, position: bytes) -> list[bytes]:
        """Gives its children, unless it has been checked before."""
        if (mark := hash(position)) in self._seen:
            return []
        if len(self._seen) < REMEMBERED:
            self._seen[mark] = None
        try:
            derived = self._derive(position)
            if mark in self._seen:
                self._seen[mark] = derived.value
            children = [child for child, _ in derived.children]
            if position in children and not self._rules.identity.loops:
                raise self._recurs(position, 1)
            if images := [image for image in derived.images if image != position]:
                self._compare(position, derived, self._random.choice(images))
            if derived.bounds:
                floor = 0 if self._rules.identity.loops else -self._rules.identity.extreme
                check_bounds(position, self._derive, self._text, floor)
            earlier, self._latest = self._latest, (position, derived)
            if earlier and (
                len(self._seen) <= FIRST_REPEATED or self._random.random() < REPEATED_SHARE
            ):
                self._repeat(*earlier)
        except FalseRulesError:
            raise
        except GameError:
            return []
        return children

    def _derive(self, position: bytes) -> Derived:
        derived = self._derive_state(_state(position))
        self._derived += 1 + len(derived.children)
        return derived

    def _repeat(self, position: bytes, first: Derived) -> None:
        second = self._derive_state(_state(position))
        if first.value != second.value:
            raise self._unsteady(position, "another value")
        if set(first.children) != set(second.children):
            raise self._unsteady(position, "other moves")

    def _unsteady(self, position: bytes, what: str) -> FalseRulesError:
        return FalseRulesError.because(
            f"The game gave {what} when it was asked again about position {self._text(position)}. "
            "Take any random numbers out of its rules, and keep all state in the position."
        )

    def _compare(self, position: bytes, own: Derived, image: bytes) -> None:
        other = self._derive(image)
        if own.value != other.value:
            values = ["None" if one.value == ONGOING else one.value for one in (own, other)]
            reason = "their values are {} and {}".format(*values)
        elif self._nodes(own) != self._nodes(other) and self._play_apart(position, image):
            reason = "their moves lead to different positions"
        else:
            return
        raise FalseRulesError.because(
            f"The game says that position {self._text(position)} plays like {self._text(image)}, "
            f"but {reason}. Mend its symmetries."
        )

    def _nodes(self, derived: Derived) -> set[tuple[int, bool]]:
        if not derived.children:
            return set()
        children, turns = zip(*derived.children, strict=True)
        keys = self._rules.identify(states_from_bytes(list(children)))[0]
        return set(zip(keys.tolist(), turns, strict=True))

    def _play_apart(self, first: bytes, second: bytes) -> bool:
        """Whether the trees below them differ in shape or values. Their children may well have
        other keys and yet play alike, since a game need not list all its symmetries."""
        known: dict[bytes, Derived] = {}
        layer, depth = {first, second}, 0
        while layer and (depth < 2 or len(known) + len(layer) <= COMPARED):
            known |= {position: self._derive(position) for position in layer}
            layer = {child for one in layer for child, _ in known[one].children} - known.keys()
            depth += 1
        # Doubled, since -1 and -2 have one hash.
        shapes = {one: hash((2 * value, len(below))) for one, (value, below, *_) in known.items()}
        for _ in range(depth - bool(layer)):
            shapes = {
                position: hash((shapes[position], *sorted((shapes.get(c, 0), t) for c, t in below)))
                for position, (_, below, *_) in known.items()
            }
        return shapes[first] != shapes[second]

    def _recurs(self, position: bytes, plies: int) -> FalseRulesError:
        return FalseRulesError.because(
            f"The game says that it has no loops, but play goes on for ever from "
            f"{self._text(position)}, which recurs after {plies} plies. Declare the game's loops."
        )

    def _text(self, position: bytes) -> str:
        return repr(self._rules.format(_state(position)))


def _bounded(like: bytes) -> deque[bytes]:
    return deque(maxlen=max(2, HELD_BYTES // sys.getsizeof(like)))


def _state(position: bytes) -> Array:
    state: Array = states_from_bytes([position])[0]
    return state
