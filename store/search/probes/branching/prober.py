"""Runs `kernel`."""

import itertools
import threading
from functools import cached_property

import numpy as np

from ....evidence import Evidence, Source
from ....rules.interface import Rules
from ....rules.kernels import branching
from ....rules.prober import Probed, Prober, Question, most_nodes
from ....rules.results import VALUES, Results, joined
from ....steps import Steps
from ....values import INFINITY, Array, Keys
from ..growing import GrowingTable
from ..hard import Logs
from ..table import aligned
from . import frames, kernel, recent
from .kernel import ALPHA, BETA, PROVEN_HIGH, PROVEN_LOW, SPENT

MEMORY_PER_RECENT = 2**22
MAX_RECENTS = 256


class BranchingProber(Prober):
    """Any number of threads may probe at once, and share the table."""

    bounded = True

    def __init__(self, rules: Rules, memory: int) -> None:
        assert rules.kernels is not None
        game = self._game = rules.kernels
        assert game.max_plies is not None
        self._rules, self._memory = rules, memory
        self._extreme = rules.identity.extreme
        self._capacity = branching.capacity(game.max_moves)
        self._stack_words = (game.max_plies + 1) * frames.frame_words(self._capacity)
        self._logs, entries = Logs(1, game.stored, memory), recent.ENTRIES
        tables = min(max(1, memory // MEMORY_PER_RECENT), MAX_RECENTS)
        self._recents = itertools.cycle(np.zeros(entries, np.int64) for _ in range(tables))
        self._thread = threading.local()
        self._table = GrowingTable(memory - 8 * entries * tables, game.words, self._extreme)
        self._lock = threading.Lock()

    @cached_property
    def counting(self) -> Prober:
        from ..compiled.prober import WinProber

        return WinProber(self._rules, self._memory)

    @property
    def room(self) -> int:
        return self._table.room

    def news(self) -> Results | None:
        twin = self.counting.news() if "counting" in vars(self) else None
        return joined([self._logs.news(), twin])

    def hear(self, news: Results) -> None:
        if (counted := news.facts["threshold"] != VALUES).any():
            self.counting.hear(news)
        news = news.where(~counted)
        tags = self._game.fit(news.states).view(np.int64)
        self._table.enter(tags, *news.intervals(self._extreme), news.nodes)

    def steps(
        self, states: Array, question: Question, max_nodes: int | None, stop: Array
    ) -> Steps[Probed]:
        yield from ()
        states = self._game.fit(states)
        each = most_nodes(max_nodes)
        tasks = self._tasks(len(states), question.alpha, question.beta)
        stack = self._stack()
        done = 0
        while done < len(states) and not stop[0]:
            max_nodes = self._table.grow(int(tasks[done, SPENT]), stop)
            done += self._run(stack, states[done:], tasks[done:], each, max_nodes, stop)
        evidence = Evidence(Source.PROBE, tasks[:, PROVEN_LOW], tasks[:, PROVEN_HIGH])
        return Probed(evidence, tasks[:, SPENT].copy())

    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        states = self._game.fit(state[None])
        children = self._rules.expand(states)
        # No move reaches this target, so a test of one node lists them all and searches none.
        tasks = self._tasks(1, self._extreme, self._extreme + 1)
        tasks[:, PROVEN_HIGH] = self._extreme + 1
        stack = self._stack()
        self._run(stack, states, tasks, 1, 1, np.zeros(1, np.uint8))
        listed = frames.listed(stack, self._capacity)
        floor = max(low for low, *_ in listed)
        merits = {
            move: (low == floor == high or high > floor, high if low == high else INFINITY, rank)
            for low, high, rank, move in listed
        }
        rows = sorted(
            range(len(children.moves)),
            key=lambda row: merits.get(int(children.moves[row]), (False, -INFINITY, 0)),
            reverse=True,
        )
        return children.keys[rows]

    def _tasks(self, count: int, alphas: Array | int, betas: Array | int) -> Array:
        tasks = np.zeros((count, SPENT + 1), np.int64)
        tasks[:, ALPHA], tasks[:, BETA] = alphas, betas
        tasks[:, PROVEN_LOW], tasks[:, PROVEN_HIGH] = -self._extreme, self._extreme
        return tasks

    def _stack(self) -> Array:
        return aligned(self._stack_words, np.empty)

    def _recent(self) -> Array:
        """This thread's table of recent results. Threads share them only if memory is short."""
        if not hasattr(self._thread, "recent"):
            with self._lock:
                self._thread.recent = next(self._recents)
        table: Array = self._thread.recent
        return table

    def _run(
        self, stack: Array, states: Array, tasks: Array, each: int, max_nodes: int, stop: Array
    ) -> int:
        """Search on, and return the number of tasks that are finished."""
        game, log = self._game, self._logs.new()
        finished = kernel.narrow(
            game.branch, game.params, self._capacity, *self._table.table, self._recent(), log,
            stack, states[:, 0].astype(np.int64), tasks, each, max_nodes, stop,
        )  # fmt: skip
        self._logs.take(log)
        return finished
