"""Runs this folder's kernels on a game's own, and finds them the room that they ask for."""

from abc import abstractmethod
from collections import deque
from functools import cached_property
from time import thread_time

import numpy as np

from ....native.jit import kernel as compiled
from ....rules.checks.users import sample, wants_sample
from ....rules.interface import Kernel, Rules
from ....rules.kernels.children import turn
from ....rules.prober import UNLIMITED
from ....rules.results import VALUES, Results, joined
from ....steps import Steps
from ....values import INFINITY, ONGOING, Array, Keys
from .. import hard
from ..endless import EndlessError
from ..growing import GrowingTable
from ..hard import HARD_NODES, Logs
from ..null_window import NullWindowProber, Tested, Tests
from . import calls, frames, values, win_frames, win_moves, wins
from .calls import BOUND, ENDED, MAX_NODES, SPENT, Work
from .habits import Habits
from .look_ahead import new_levels
from .tablebase_cache import NOTHING, Cached

FIRST_PLIES = 128
MAX_PLIES = 2**22
MOVES_A_PLY = 16
SAMPLED = 512
LONG_NODES, TIMED_NODES, TIMED_WORDS = 20_000, 1000, 8192
FIRST_TURNED_SIZE, TURNING_SHARE = 16, 0.015
"""A position is turned for the table if that adds no more than this share to its search."""
EXPERIENCE = 8
"""What is learnt of good moves orders a test only after so many times its nodes. So the first line
of a proof, on which the size of all the rest depends, follows the game's own order."""
PROBE_SECONDS, LEAST_NODES, FIRST_SPEED = 1.0, 10_000, 250_000
"""A slow game's probes get fewer nodes, so that its run commits as often."""
FORCING_NODES = 125_000
"""For a probe in which the game searches the last plies itself, which takes longer."""


@compiled
def _as_it_is(params: Array, row: Array) -> None:
    pass


@compiled
def _no_guess(params: Array, row: Array) -> float:
    return 0.0


@compiled
def _no_bounds(params: Array, row: Array, out: Array) -> None:
    pass


@compiled
def _no_knowledge(params: Array, row: Array, plies: int, out: Array) -> int:
    return 0


@compiled
def _no_tier(params: Array, row: Array) -> int:
    return 0


@compiled
def _no_key(params: Array, zobrist: Array, row: Array) -> np.uint64:
    return np.uint64(0)


class _CompiledProber(NullWindowProber):
    """Any number of threads may probe at once, and share the table."""

    quick_nodes = 500
    _table: GrowingTable

    def __init__(self, rules: Rules, memory: int, *, counting: bool) -> None:
        super().__init__(rules, counting=counting)
        assert rules.kernels is not None
        game = self._game = rules.kernels
        self._memory, self._logs = memory, Logs(game.words, game.stored, memory)
        self._speeds = deque([FIRST_SPEED], 3)
        """The nodes a second of the latest long calls. One may have spent its time compiling."""
        self._kernels = (
            game.moves, game.play, game.value, game.canonical or _as_it_is,
            game.estimate or _no_guess,
        )  # fmt: skip

    @property
    def max_nodes(self) -> int:
        return min(
            super().max_nodes, max(int(PROBE_SECONDS * max(self._speeds.copy())), LEAST_NODES)
        )

    @property
    def room(self) -> int:
        return self._table.room

    def news(self) -> Results | None:
        return self._logs.news()

    def _load(self, states: Array) -> Array:
        return self._game.fit(states)

    def _turned(self, rows: Array) -> Array:
        rows = rows.copy()
        if self._game.canonical is not None:
            try:
                turn(self._game.canonical, self._game.params, rows)
            except Exception as error:
                raise self.rules.blame(error, self._game.stored(rows[:1])[0]) from error
        return rows

    @abstractmethod
    def _work_on(self, work: Work) -> int:
        """For a while. Gives the number of tasks that need no more."""

    def _run(self, positions: Array, tests: Tests, stop: Array) -> Steps[Tested]:
        yield from ()
        game, rows, done = self._game, positions[tests.rows], 0
        tasks, children = np.zeros((len(rows), SPENT + 1), np.int64), np.empty_like(rows)
        tasks[:, : MAX_NODES + 1] = np.column_stack(tests[1:])
        sample(self.rules, rows, game.stored)
        log = self._logs.new()
        while done < len(rows) and not stop[0]:
            max_nodes = self._table.grow(int(tasks[done, SPENT]), stop)
            met = np.zeros((1 + SAMPLED * wants_sample(self.rules), game.words), np.uint64)
            left = rows[done:], tasks[done:], children[done:]
            began, before = thread_time(), tasks[:, SPENT].sum()
            done += self._work_on(Work(*left, max_nodes, stop, met, log))
            if (nodes := tasks[:, SPENT].sum() - before) >= TIMED_NODES:
                self._speeds.append(int(nodes / max(thread_time() - began, 1e-9)))
            sample(self.rules, met[1 : 1 + int(met[0, 0])], game.stored)
            self._logs.take(log)
        ended, bounds = tasks[:, ENDED] != 0, tasks[:, BOUND]
        passed = ended & (bounds >= tests.targets) & ((tests.targets < 0) | (not self.loops))
        return Tested(ended, bounds, tasks[:, SPENT], game.stored(children[passed]))

    def _children(self, row: Array, codes: Array) -> tuple[Keys, Array, Array]:
        """Their keys, their states, and 1 for those in which the mover moves again, or else -1."""
        game, rows = self._game, np.empty((len(codes), self._game.words), np.uint64)
        try:
            turns = [
                game.play(game.params, row, int(c), r) for c, r in zip(codes, rows, strict=True)
            ]
        except Exception as error:
            raise self.rules.blame(error, game.stored(row[None])[0]) from error
        return *self.rules.identify(game.stored(rows)), np.where(turns, 1, -1)


class WinProber(_CompiledProber):
    def __init__(self, rules: Rules, memory: int, tablebases: Cached = NOTHING) -> None:
        """It takes a position that is in `tablebases` for the end of the game."""
        super().__init__(rules, memory, counting=True)
        self._look_up: tuple[Cached, Kernel, Kernel] = tablebases, _no_tier, _no_key
        if tablebases is not NOTHING:  # a game's forcing moves lead only to its own ends
            self._game = self._game._replace(forcing=None)
            self._look_up = tablebases, self._game.tier or _no_tier, self._game.key or _no_key
        game = self._game
        abilities = (
            ability is not None for ability in (game.canonical, game.estimate, game.forcing)
        )
        self._setup = win_frames.Setup(
            game.words, game.max_moves, int(game.entries), self.extreme, *map(int, abilities)
        )
        self._table = GrowingTable(memory, game.words + 1, INFINITY)
        self._plies, self._codes = FIRST_PLIES, FIRST_PLIES * MOVES_A_PLY + 2 * game.max_moves

    @property
    def max_nodes(self) -> int:
        return min(super().max_nodes, FORCING_NODES if self._game.forcing else UNLIMITED)

    def hear(self, news: Results) -> None:
        news = news.where(news.facts["threshold"] != VALUES)
        rows = self._turned(self._game.fit(news.states)).view(np.int64)
        lows, highs = news.intervals(INFINITY)
        lows = np.where(news.facts["at_least"], lows << win_moves.HINT_BITS, lows)
        self._table.enter(np.column_stack([rows, news.facts["threshold"]]), lows, highs, news.nodes)

    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        game, [row] = self._game, self._turned(self._game.fit(state[None]))
        try:
            codes = np.empty(game.max_moves, np.int32)
            if (count := game.moves(game.params, row, codes)) > len(codes):
                game.moves(game.params, row, codes := np.empty(count, np.int32))
        except Exception as error:
            raise self.rules.blame(error, state) from error
        keys, states, signs = self._children(row, codes[:count])
        if game.estimate is None:
            return keys
        ends = self.rules.values(states)
        guesses = 2.0 * np.sign(ends)
        guesses[ends == ONGOING] = self.rules.estimates(states[ends == ONGOING])
        return keys[np.argsort(-signs * guesses, kind="stable")]

    def _work_on(self, work: Work) -> int:
        game = self._game
        stack = np.zeros((self._plies, win_frames.HEADER + game.words + 1), np.int64)
        room = win_frames.Room(stack, np.empty(self._codes, np.int32), np.empty(self._codes))
        try:
            outcome, finished = wins.run_tests(
                *self._kernels, game.forcing or _no_knowledge, game.params, *self._look_up,
                self._setup, self._table.table, room, work,
            )  # fmt: skip
        except Exception as error:
            raise self.rules.blame(error, game.stored(work.rows[:1])[0]) from error
        if outcome == calls.NONSENSE:
            self.rules.refuse(game.stored(stack[:1, win_frames.HEADER : -1].astype(np.uint64))[0])
        elif outcome == calls.NEEDS_CODES:
            self._codes = 2 * len(room.codes)
        elif outcome == calls.NEEDS_FRAMES:
            self._plies = 2 * len(stack)
            _allow_depth(work.tasks[finished], self._plies)
        return finished


class ValueProber(_CompiledProber):
    def __init__(self, rules: Rules, memory: int) -> None:
        super().__init__(rules, memory, counting=False)
        game = self._game
        symmetric, estimated, bounded = (
            int(ability is not None) for ability in (game.canonical, game.estimate, game.bounds)
        )
        self._setup = frames.Setup(
            game.words, game.max_moves, int(game.entries), self.extreme, symmetric, estimated,
            bounded, FIRST_TURNED_SIZE,
        )  # fmt: skip
        self._nodes, self._next_timing = 0, LONG_NODES if symmetric else UNLIMITED
        self._table = GrowingTable(memory, game.words, self.extreme)
        self._stack_words = FIRST_PLIES * MOVES_A_PLY * frames.record_words(self._setup)
        self._idle: deque[Habits] = deque()
        self._wisest = Habits.new()
        """Those of the latest long probe."""

    @cached_property
    def counting(self) -> WinProber:
        return WinProber(self.rules, self._memory)

    def news(self) -> Results | None:
        return joined([super().news(), self.counting.news() if "counting" in vars(self) else None])

    def hear(self, news: Results) -> None:
        """A search looks a small position up as it is, and a large one turned."""
        if (counted := news.facts["threshold"] != VALUES).any():
            self.counting.hear(news)
        news = news.where(~counted)
        rows, facts = self._game.fit(news.states), (*news.intervals(self.extreme), news.nodes)
        self._table.enter(rows.view(np.int64), *facts)
        if self._game.canonical is not None:
            differ = ((turned := self._turned(rows)) != rows).any(axis=1)
            self._table.enter(turned[differ].view(np.int64), *(part[differ] for part in facts))

    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        rows, tasks = self._game.fit(state[None]), np.zeros((1, SPENT + 1), np.int64)
        tasks[0, : MAX_NODES + 1] = threshold, values.LISTING, max(nodes, self.quick_nodes)
        unused = np.zeros(1, np.uint8), np.zeros_like(rows), self._logs.new()
        work = Work(rows, tasks, rows.copy(), 1, *unused)
        habits = self._wisest.copy()
        if self._nodes < EXPERIENCE * nodes:
            habits.forget_codes()
        while not self._call(work, habits, stack := np.empty(self._stack_words, np.int64)):
            pass
        codes, places = frames.queued(stack, self._setup)
        keys, states, signs = self._children(rows[0], codes)
        ranks, ends = np.zeros(len(codes)), self.rules.values(states)
        ranks[places] = np.arange(len(places))
        over = ends != ONGOING
        ranks[over] = np.where(signs * ends > 0, -1, len(codes))[over]
        return keys[np.lexsort((-signs * ends.astype(np.int64) * over, ranks))]

    def _work_on(self, work: Work) -> int:
        try:
            habits = self._idle.pop()
        except IndexError:
            habits = self._wisest.copy()
        began, before = thread_time(), work.tasks[:, SPENT].sum()
        finished = self._call(work, habits, np.empty(self._stack_words, np.int64))
        if (nodes := work.tasks[:, SPENT].sum() - before) > LONG_NODES:
            self._wisest = habits
            self._nodes += nodes
            rows = work.hard[1 : 1 + work.hard[0, 0], hard.ROW :]
            if self._nodes >= self._next_timing and len(rows):
                self._time_turning(rows.astype(np.uint64), (thread_time() - began) / nodes)
        self._idle.append(habits)
        return finished

    def _time_turning(self, rows: Array, node_seconds: float) -> None:
        """Symmetries take a tenth of a node in one class, and ten nodes in another.

        They are timed ever more seldom, since a first probe's time may include loading kernels.
        """
        self._next_timing = 2 * self._nodes
        rows = np.resize(rows, (1 + TIMED_WORDS // rows.shape[1], rows.shape[1]))
        self._turned(rows[:1])
        began = thread_time()
        self._turned(rows)
        cost = (thread_time() - began) / len(rows) / max(node_seconds, 1e-9)
        self._setup = self._setup._replace(turned_size=int(min(cost / TURNING_SHARE, HARD_NODES)))

    def _call(self, work: Work, habits: Habits, stack: Array) -> int:
        game = self._game
        try:
            outcome, finished, last = values.run_tests(
                *self._kernels, game.bounds or _no_bounds, game.params, self._setup,
                self._table.table, habits, new_levels(self._setup), stack, work,
            )  # fmt: skip
        except Exception as error:
            raise self.rules.blame(error, game.stored(work.rows[:1])[0]) from error
        if outcome in (calls.NONSENSE, calls.NEEDS_FRAMES):
            path = frames.path(stack, last, game.words)
            [state] = game.stored(path[-1:])
            if outcome == calls.NONSENSE:
                self.rules.refuse(state)
            if len(np.unique(path, axis=0)) < len(path) or len(path) > MAX_PLIES:
                raise EndlessError.at(self.rules, state)
            self._stack_words = 2 * len(stack)
            _allow_depth(work.tasks[finished], 2 * len(path))
        return finished


def _allow_depth(task: Array, plies: int) -> None:
    """A deep search needs the nodes to come back."""
    task[MAX_NODES] = max(task[MAX_NODES], task[SPENT] + 16 * plies)
