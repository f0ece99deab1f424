"""Runs `negamax`, with pauses in which it minds the clock, the memory and the game's word."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, NoReturn

import numpy as np

from ....errors import Error
from ....rules.checks.users import is_users, sample
from ....rules.interface import Objects, Rules
from ....rules.results import Results
from ....steps import Steps
from ....values import ONGOING, Array, Keys
from ..endless import EndlessError
from ..null_window import NullWindowProber, Tested, Tests
from .entries import Entries, Entry
from .negamax import Call, ForValue, ForWin, Negamax
from .ordering import Ordering

PROBE_SECONDS = 0.2
FIRST_MAX_NODES = 1000
PAUSE_SECONDS = 0.004
NODES_A_LOOK = 16
"""The clock is read after so many, unless the game is slow."""
DEEP = 512
"""A search that gets this deep is checked for a loop, and is allowed the nodes to come back."""
MAX_DEPTH = 2**22


@dataclass
class _Speed:
    nodes: int = 0
    seconds: float = 0.0


class InterpretedProber(NullWindowProber):
    threaded = False
    quick_nodes = 20

    def __init__(self, rules: Rules, memory: int, *, counting: bool = False) -> None:
        super().__init__(rules, counting=counting)
        assert rules.objects is not None
        self.entries = Entries(rules.objects, memory, self.extreme)
        self._met: list[Any] = []
        self._ordering = Ordering(rules, self.entries)
        self._speed = _Speed()

    @property
    def game(self) -> Objects:
        return self.entries.objects

    @property
    def max_nodes(self) -> int:
        """Python's speed differs a thousandfold from game to game, so this follows it."""
        if self._speed.nodes < FIRST_MAX_NODES and self._speed.seconds < PROBE_SECONDS:
            return FIRST_MAX_NODES
        return max(self.quick_nodes, int(self._speed.nodes * PROBE_SECONDS / self._speed.seconds))

    @cached_property
    def counting(self) -> "InterpretedProber":
        if self.loops:
            return self
        twin = InterpretedProber(self.rules, 0, counting=True)
        twin.entries, twin._ordering, twin._speed = self.entries, self._ordering, self._speed
        return twin

    @property
    def room(self) -> int:
        return self.entries.room(self.game.load(self.rules.parse(self.rules.start())[None])[0])

    def news(self) -> Results | None:
        return self.entries.news()

    def hear(self, news: Results) -> None:
        self.entries.learn(news)

    def gossip(self, listeners: int) -> bytes | None:
        return self.entries.gossip(listeners)

    def overhear(self, gossip: bytes) -> None:
        self.entries.overhear(gossip)

    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        [position] = self.game.load(state[None])
        try:
            if nodes and not self.loops:
                moves, _ = self._ordering.ranked(position, threshold, 0, nodes)
            else:
                moves = list(self._ordering.moves(position))
            children = [self.game.play(position, move) for move in moves]
        except (Error, MemoryError):
            raise
        except Exception as error:
            self._refuse(error, position)
        return self.rules.identify(self.game.stored(children))[0]

    def _load(self, states: Array) -> list[Any]:
        return self.game.load(states)

    def _run(self, positions: list[Any], tests: Tests, stop: Array) -> Steps[Tested]:
        self._met += positions
        self._sample()
        while True:
            game = self.game
            tested = yield from self._run_once(positions, tests, stop)
            self._sample()
            if self.game is game:
                return tested

    def _sample(self) -> None:
        """If that gives the game other keys, the table has mixed up positions, and starts anew."""
        met, self._met = self._met, []
        sample(self.rules, met, self.game.stored)
        if is_users(self.rules) and (game := self.rules.objects) and game is not self.game:
            self.entries.restart(game)

    def _run_once(self, positions: list[Any], tests: Tests, stop: Array) -> Steps[Tested]:
        results, children = [], []
        pause = perf_counter() + PAUSE_SECONDS
        for row, threshold, target, max_nodes in np.column_stack(tests).tolist():
            negamax = self._negamax(threshold)
            entry = yield from self._test(negamax, positions[row], target, max_nodes, stop)
            passed = entry is not None and entry[0] >= target
            results.append((entry is not None, entry[not passed] if entry else 0, negamax.nodes))
            if entry is not None and passed and (target < 0 or not self.loops):
                children.append(entry[2])
            if perf_counter() >= pause:
                yield
                pause = perf_counter() + PAUSE_SECONDS
        ended, bounds, counts = np.array(results, np.int64).T
        return Tested(ended != 0, bounds, counts, self.game.stored(children))

    def _negamax(self, threshold: int) -> Negamax:
        parts = self.rules, self.entries, self._ordering
        return ForWin(*parts, max(threshold, 1 - threshold)) if self.loops else ForValue(*parts)

    def _test(
        self, negamax: Negamax, position: Any, goal: int, max_nodes: int, stop: Array
    ) -> Steps[Entry | None]:
        """The position's entry once it answers the test, if it comes to that."""
        key_of, search, look, deep, began = self.game.key, negamax.search, 0, DEEP, perf_counter()
        stride = NODES_A_LOOK if self.max_nodes > FIRST_MAX_NODES else 1
        path: list[Call] = []
        searches: list[Iterator[Call]] = []
        try:
            key = key_of(position) if key_of else position
            entry = negamax.entry(key, goal)
            if entry[1] < goal or (entry[0] >= goal and entry[2] is not None):
                return entry
            call: Call | None = position, key, entry, goal, 0
            while True:
                if call is None:
                    del path[-1], searches[-1]
                    if not path:
                        return negamax.found
                else:
                    path.append(call)
                    searches.append(search(*call))
                    if (nodes := negamax.nodes) >= look:
                        self._met.append(call[0])
                        if len(path) > deep:
                            self._check_ends(path)
                            deep, max_nodes = 2 * deep, max(max_nodes, nodes + 8 * deep)
                        if (seconds := perf_counter() - began) >= PAUSE_SECONDS:
                            yield from self._pause(call[0], seconds)
                            began = perf_counter()
                        if nodes >= max_nodes or stop[0] or self.game.key is not key_of:
                            return None
                        look = min(nodes + stride, max_nodes)
                call = next(searches[-1], None)
        except (Error, MemoryError):
            raise
        except Exception as error:
            self._refuse(error, path[-1][0] if path else position)
        finally:
            self._speed.nodes += negamax.nodes
            self._speed.seconds += min(perf_counter() - began, 10 * PAUSE_SECONDS)

    def _pause(self, position: Any, seconds: float) -> Steps[None]:
        self._speed.seconds += seconds
        self._sample()
        yield from self.entries.keep_within_memory(position)
        yield

    def _check_ends(self, path: list[Call]) -> None:
        if not self.loops and (
            len({call[1] for call in path}) < len(path) or len(path) > MAX_DEPTH
        ):
            raise EndlessError.at(self.rules, self.game.stored([path[-1][0]])[0])

    def _refuse(self, error: Exception, position: Any) -> NoReturn:
        """Have the rules, which check all that the game does, meet the fault and explain it."""
        state = self.game.stored([position])
        children = self.rules.expand(state).states
        self.rules.estimates(children[self.rules.values(children) == ONGOING])
        raise self.rules.blame(error, state[0]) from error
