"""Probes in Python, on a game's own objects. `null_window` says what a test and a score are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from types import GeneratorType
from typing import Any, NoReturn

import numpy as np

from ....errors import Error
from ....rules.checks.users import is_users, sample
from ....rules.interface import Objects, Rules
from ....steps import Steps
from ....values import INFINITY, ONGOING, Array, Keys
from ..endless import EndlessError
from ..null_window import NEVER, NullWindowProber, Tested, Tests
from .entries import HARD_NODES, VALUES, Entries, Entry, News

PROBE_SECONDS = 0.2
FIRST_MAX_NODES = 1000
PAUSE_SECONDS = 0.004
NODES_A_LOOK = 16
"""The clock is read after so many, unless the game is slow."""
DEEP = 512
"""A search that gets this deep is checked for a loop, and is allowed the nodes to come back."""
MAX_DEPTH = 2**22

SCANNED_PLIES = 64
FIRST_CREDIT, MAX_CREDIT, CREDIT_A_NODE = 100.0, 2000.0, 0.05

HINT = object()
"""Stands for the move to the child in a position's entry."""

# What is known of a position that is not terminal, with loops: of a defender's, and an attacker's.
UNKNOWN: tuple[Entry, Entry] = ((2, NEVER, None, None), (-NEVER, -2, None, None))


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
        self.entries = Entries(rules.objects, memory)
        self._met: list[Any] = []
        self._endings: dict[tuple[Any, type], Entry] = {}
        self._speed = _Speed()
        # For each ply: what scanning has saved, less its cost; and the nodes below a position.
        self._credits, self._sizes = [FIRST_CREDIT] * SCANNED_PLIES, [0.0] * (SCANNED_PLIES + 1)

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
        twin.entries, twin._speed = self.entries, self._speed
        return twin

    def news(self) -> News | None:
        return news if (news := self.entries.news()).facts else None

    def hear(self, news: News) -> None:
        self.entries.learn(news)

    def order(self, state: Array) -> Keys:
        [position] = self.game.load(state[None])
        try:
            children = [self.game.play(position, move) for move in self._moves(position)]
        except Exception as error:
            self.refuse(error, position)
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
            entry, nodes = yield from self.test(positions[row], threshold, target, max_nodes, stop)
            passed = entry is not None and entry[0] >= target
            results.append((entry is not None, entry[not passed] if entry else 0, nodes))
            if entry is not None and passed and (target < 0 or not self.loops):
                children.append(entry[2])
            if perf_counter() >= pause:
                yield
                pause = perf_counter() + PAUSE_SECONDS
        ended, bounds, counts = np.array(results, np.int64).T
        return Tested(ended != 0, bounds, counts, self.game.stored(children))

    def test(
        self, position: Any, threshold: int, goal: int, max_nodes: int, stop: Array
    ) -> Steps[tuple[Entry | None, int]]:
        """The position's entry once it answers the test, if it comes to that; and the nodes met.

        This is negamax with a list for its stack. It is one function, since calls cost much here.
        """
        _, play, value, same_player, _, key_of, *_ = self.game
        loops, moves_of, ending = self.loops, self._moves, self._ending
        win = max(threshold, 1 - threshold)
        numbers = (1 - win, win) if loops else (VALUES, VALUES)
        tables = [self.entries.tables[number] for number in numbers]
        table, blank = tables[0], (-self.extreme, self.extreme, None, None)
        stack: list[Any] = []
        credits, sizes = self._credits, self._sizes
        nodes, look, deep, began = 0, 0, DEEP, perf_counter()
        stride = NODES_A_LOOK if self.max_nodes > FIRST_MAX_NODES else 1
        child = same = None
        try:
            key = key_of(position) if key_of else position
            entry = tables[goal < 0].get(key) or (UNKNOWN[goal < 0] if loops else blank)
            if entry[1] < goal or (entry[0] >= goal and entry[2] is not None):
                return entry, 0
            while True:
                target = entry[1] if loops and goal < 0 else goal
                moves = moves_of(position) if entry[2] is None else self._hinted(position)
                if not stack and entry[0] >= goal:  # another process found that, but not how
                    moves = self._known_first(position, tables)
                best, first = -INFINITY, nodes
                if not loops and (ply := len(stack)) < SCANNED_PLIES:
                    if credits[ply] > 0 and entry[2] is None:
                        moves, scanned = self._scanned(position, moves, target, ply)
                        nodes += scanned
                    else:
                        credits[ply] += CREDIT_A_NODE

                if nodes >= look:
                    self._met.append(position)
                    if len(stack) >= deep:
                        self._check_ends(stack)
                        deep, max_nodes = 2 * deep, max(max_nodes, nodes + 8 * deep)
                    if (seconds := perf_counter() - began) >= PAUSE_SECONDS:
                        self._speed.seconds += seconds
                        self._sample()
                        if self.game.key is not key_of:
                            return None, nodes
                        yield from self.entries.keep_within_memory(position)
                        yield
                        began = perf_counter()
                    if nodes >= max_nodes or stop[0]:
                        return None, nodes
                    look = min(nodes + stride, max_nodes)

                while True:
                    found = None
                    for move in moves if best < target else ():
                        nodes += 1
                        if move is HINT:
                            child, same = entry[2], entry[3]
                        else:
                            child = play(position, move)
                            same = same_player and same_player(position, move, child)
                        wanted = target if same else 1 - target
                        if not loops:
                            child_key = key_of(child) if key_of else child
                            if (known := table.get(child_key)) is None:
                                if (result := value(child)) is None:
                                    found = blank
                                    break
                                known = table[child_key] = ending(result, child)
                        else:
                            wanted += 1 if wanted < 0 else -1
                            if (result := value(child)) is not None:
                                known = _decided(ending(result, child)[0], win, wanted < 0)
                            elif -2 < wanted < 3:  # at the horizon
                                known = UNKNOWN[wanted < 0]
                            else:
                                child_key = key_of(child) if key_of else child
                                known = tables[wanted < 0].get(child_key) or UNKNOWN[wanted < 0]
                        if known[0] < wanted <= known[1]:
                            found = known
                            break
                        bound = known[known[0] < wanted]
                        bound = bound if same else -bound
                        if loops and -NEVER < bound < NEVER:
                            bound += 1 if bound > 0 else -1
                        if bound > best and (best := bound) >= target:
                            break
                    if found is not None:
                        stack.append((position, key, entry, goal, target, moves, best, first, same))
                        position, key, entry, goal = child, child_key, found, wanted
                        break

                    if best >= target:
                        entry = (best, entry[1], child, same)
                    elif best > -INFINITY:
                        entry = (entry[0], best, entry[2], entry[3])
                    else:
                        self.rules.refuse(self.game.stored([position])[0])
                    tables[goal < 0][key] = entry
                    if (ply := len(stack)) < SCANNED_PLIES:
                        sizes[ply] += (nodes - first - sizes[ply]) / 8
                    if nodes - first >= HARD_NODES:
                        self.entries.note_hard(numbers[goal < 0], key, position, entry)
                    if goal <= best < target:  # the attacker tries again, with more plies
                        break
                    if not stack:
                        return entry, nodes
                    child, bound = position, best
                    position, key, entry, goal, target, moves, best, first, same = stack.pop()
                    bound = bound if same else -bound
                    if loops and -NEVER < bound < NEVER:
                        bound += 1 if bound > 0 else -1
                    if bound > best:
                        best = bound
        except (Error, MemoryError):
            raise
        except Exception as error:
            self.refuse(error, position)
        finally:
            self._speed.nodes += nodes
            self._speed.seconds += min(perf_counter() - began, 10 * PAUSE_SECONDS)

    def _moves(self, position: Any) -> Iterator[Any]:
        """A generator yields only as many as are needed. A list is copied, in case it is reused."""
        moves = self.game.moves(position)
        if self.game.estimate is not None:
            return iter(sorted(moves, key=lambda move: -self._promise(position, move)))
        return moves if type(moves) is GeneratorType else iter(list(moves))

    def _scanned(
        self, position: Any, moves: Iterator[Any], target: int, ply: int
    ) -> tuple[Iterator[Any], int]:
        """Look for a move that passes a test with no search. Also says how many that played.

        In tactical games this saves nearly everything, and in others it is mostly waste. So each
        ply keeps accounts, and scans only while that pays, and now and then to find out.
        """
        _, play, value, same_player, _, key_of, *_ = self.game
        table, seen, spared = self.entries.tables[VALUES], [], 0
        for move in moves:
            seen.append(move)
            child = play(position, move)
            same = same_player and same_player(position, move, child)
            known = table.get(key_of(child) if key_of else child)
            if known is None and (result := value(child)) is not None:
                known = self._ending(result, child)
            if known is None:
                spared += 1
            elif (known[0] if same else -known[1]) >= target:
                gain = min(spared, 2) * max(self._sizes[ply + 1], len(seen)) - 1
                self._credits[ply] = min(self._credits[ply] + gain, MAX_CREDIT)
                return iter([move]), len(seen)
        self._credits[ply] -= len(seen)
        return iter(seen), len(seen)

    def _hinted(self, position: Any) -> Iterator[Any]:
        yield HINT
        yield from self._moves(position)

    def _known_first(self, position: Any, tables: Iterable[dict[Any, Entry]]) -> Iterator[Any]:
        def is_new(move: Any) -> bool:
            child = self.game.play(position, move)
            key = self.game.key(child) if self.game.key else child
            return not any(key in table for table in tables)

        return iter(sorted(self._moves(position), key=is_new))

    def _promise(self, position: Any, move: Any) -> float:
        game = self.game
        assert game.estimate is not None
        child = game.play(position, move)
        result = game.value(child)
        guess = (
            game.estimate(child) if result is None else 2 * np.sign(self._ending(result, child)[0])
        )
        return guess if game.same_player and game.same_player(position, move, child) else -guess

    def _ending(self, result: Any, position: Any) -> Entry:
        """The entry of a terminal position. The rules check each kind of value once."""
        if (entry := self._endings.get((result, type(result)))) is None:
            value = int(self.rules.values(self.game.stored([position]))[0])
            entry = self._endings[result, type(result)] = (value, value, None, None)
        return entry

    def _check_ends(self, stack: list[Any]) -> None:
        if not self.loops and (
            len({frame[1] for frame in stack}) < len(stack) or len(stack) > MAX_DEPTH
        ):
            raise EndlessError.at(self.rules, self.game.stored([stack[-1][0]])[0])

    def refuse(self, error: Exception, position: Any) -> NoReturn:
        """Have the rules, which check all that the game does, meet the fault and explain it."""
        state = self.game.stored([position])
        children = self.rules.expand(state).states
        self.rules.estimates(children[self.rules.values(children) == ONGOING])
        raise self.rules.blame(error, state[0]) from error


def _decided(value: int, win: int, attacking: bool) -> Entry:
    """A terminal position's entry, in a game with loops."""
    if attacking:
        return (-1, -1, None, None) if value >= win else (-NEVER, -NEVER, None, None)
    return (1, 1, None, None) if -value >= win else (NEVER, NEVER, None, None)
