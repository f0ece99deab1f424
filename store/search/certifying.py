"""Making a certificate as a run: solve the root, and then walk each player's strategy."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from ..errors import Error
from ..evidence import Evidence, Source
from ..graph.bounds import result
from ..graph.graph import NO_NODE
from ..proof.certificate.choosing import STORED, Chooser
from ..proof.certificate.knowledge import FACTS, Knowledge
from ..proof.certificate.layers import Layers
from ..proof.certificate.subject import Subject
from ..proof.certificate.transcript import Transcript, transcript
from ..proof.choosing import Probes
from ..proof.claims import claims_on
from ..proof.walk import walk
from ..rules.interface import Expansion
from ..rules.mobility import move_counts
from ..rules.prober import Probed, Question
from ..values import Array, Id, Keys, stack_rows
from .budget import Memory, Shares, Standing
from .engine import Strategy
from .expansion import store_positions
from .job import Job
from .pace import Pace
from .proving.search import Prover

WITHOUT_LOOPS: Shares = (0.05, 0.05, 0.35)
WITH_LOOPS: Shares = (0.25, 0.1, 0.2)
"""The strategies get the rest."""
TASKS_A_WORKER = 4
SPARE_PROBES, SPARE_SHARE = 4000, 0.5
"""A wave may spend so many quick probes on a smaller proof, or this share of the solve."""


class Certifier:
    def __init__(self, subject: Subject, root: Array) -> None:
        self._subject, self._root = subject, root
        self._shares = WITH_LOOPS if subject.rules.identity.loops else WITHOUT_LOOPS
        self.transcript: Transcript | None = None
        """Of both strategies, once they are whole."""

    @property
    def strategy(self) -> Strategy:
        return Strategy("certify", self._search, self._shares, takes_turns=False)

    def _search(self, job: Job, root: Id) -> None:
        Prover(None, 0)(job, root)
        node = job.graph.node(root)
        value = int(result(node.low, node.high))
        sides = [side for side in ((True, value), (False, -value)) if side[1] > -job.graph.extreme]
        store = _Store(job, self._subject)
        parts = [
            self._walk(job, store, *side, place, len(sides)) for place, side in enumerate(sides, 1)
        ]
        numbers, positions = zip(*parts, strict=True)
        self.transcript = Transcript(np.concatenate(numbers), sum(positions))

    def _walk(
        self, job: Job, store: "_Store", ours: bool, target: int, place: int, of: int
    ) -> Transcript:
        subject, rules, began = self._subject, self._subject.rules, job.budget.seconds
        title, job.budget.standing = f"strategy {place} of {of}: " * (of > 1), Standing()
        memory = Memory.rest(job.budget.limits.memory, self._shares)
        counting = rules.identity.loops and target > 0
        layers = Layers(subject, store.expand, memory, counting=counting)
        choose = Chooser(subject, store, layers.nodes, target)
        keys, states = rules.identify(self._root[None])
        claim = claims_on(keys.view(np.int64), target if ours else 1 - target, ours, STORED)
        if not choose.settled(states, rules.values(states), claim)[0]:
            layers.put(claim, states)
        job.budget.doing("certifying")
        for step in walk(layers, layers, choose):
            layers.record(step)
            count, expected = layers.nodes.count, layers.expected
            size = f" of about {float(f'{expected:.2g}'):,.0f}" if expected else ""
            job.budget.doing("certifying", f"certifying {title}{count:,}{size} positions")
            if expected and place == of:
                left = (job.budget.seconds - began) * (expected / max(count - len(layers), 1) - 1)
                job.budget.standing = Standing(None, left)
            if not layers.fits:
                raise self._too_large(count, expected, memory)
        if (found := transcript(layers.nodes, must_end=target > 0)) is None:
            raise store.probes.contradiction(states[0], "the winner's moves go round a loop")
        return found

    def _too_large(self, count: int, expected: int | None, memory: int) -> Error:
        option = Memory.option(memory * max(2, (expected or 0) / count), self._shares)
        return Error(
            f"The proof has more than {count:,} positions, which is all that fit in memory. No "
            f"file was written. Try {option}, or a smaller proof by --trust."
        )


class _Store(Knowledge):
    def __init__(self, job: Job, subject: Subject) -> None:
        self._job, self._rules = job, subject.rules
        self._paces: dict[object, Pace] = {}
        self.probes = Probes(job.rules, self._probe, job.graph.damage)
        self.has_tablebases = bool(job.lookup.tablebases)
        self._count_moves, self._solving_nodes = partial(move_counts, job.rules), job.budget.probed

    @property
    def quick_nodes(self) -> int:
        return self._job.workers.prober.quick_nodes

    @property
    def spare_nodes(self) -> int:
        return max(SPARE_PROBES * self.quick_nodes, int(SPARE_SHARE * self._solving_nodes))

    def move_counts(self, states: Array) -> Array:
        return self.paced(self._count_moves, states)

    def _parts(self, work: object, count: int) -> Iterator[slice]:
        """Rows in parts that are short enough for the run's limits to be heeded."""
        pace, done = self._paces.setdefault(work, Pace(None, timed_steps=True)), 0
        while done < count:
            self._job.allow()
            size = pace.step(count - done, stride=True)
            yield slice(done, done := done + size)
            pace.did(size, ends_batch=False)

    def paced(self, work: Callable[..., Array], *columns: Array) -> Array:
        parts = self._parts(work, len(columns[0]))
        found = [work(*(column[rows] for column in columns)) for rows in parts]
        return np.concatenate(found) if found else np.empty(0, np.int64)

    def expand(self, states: Array) -> tuple[Expansion, Array]:
        rows = self._parts("expand", len(states))
        parts, values = zip(*(self._rules.expand_with_values(states[r]) for r in rows), strict=True)
        *columns, children, _ = zip(*parts, strict=True)
        counts, moves, same_player, keys = map(np.concatenate, columns)
        return Expansion(counts, moves, same_player, keys, stack_rows(children)), np.hstack(values)

    def identify(self, keys: Keys, states: Array) -> tuple[Keys, Array]:
        if self._rules is self._job.rules or len(keys) == 0:
            return keys, states
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        parts = self._parts("identify", len(firsts))
        found = [self._job.rules.identify(states[firsts[rows]]) for rows in parts]
        all_keys, all_states = zip(*found, strict=True)
        return np.concatenate(all_keys)[places], stack_rows(all_states)[places]

    def facts(self, keys: Keys, states: Array, stored: Array) -> Array:
        graph, facts = self._job.graph, np.zeros(len(keys), FACTS)
        facts["low"] = facts["floor"] = -graph.extreme
        facts["high"] = facts["ceiling"] = graph.extreme
        if self.has_tablebases and len(keys):
            entries = self._job.lookup.tablebases.find(states)
            facts["held"] = held = entries["held"] == 1
            for name in "low", "high", "distance":
                facts[name][held] = entries[name][held]
            facts["ceiling"][held], facts["floor"][held] = facts["low"][held], facts["high"][held]
        wanted = np.flatnonzero(stored & ~facts["held"])
        for first in range(0, len(wanted), wave := graph.wave):
            self._job.allow()
            slots = graph.find(keys[rows := wanted[first : first + wave]])
            rows, nodes = rows[slots >= 0], graph.nodes(slots[slots >= 0])
            for name in "low", "high", "expanded":
                facts[name][rows] = getattr(nodes, name)
            facts["ceiling"][rows], facts["floor"][rows] = nodes.reach
            if self._rules.identity.loops:
                named = nodes.best != NO_NODE
                facts["best"][rows[named]] = graph.nodes(graph.load(nodes.best[named])).key
        return facts

    def solve(self, keys: Keys, states: Array) -> None:
        job, graph = self._job, self._job.graph
        keys, states = self.identify(keys, states)
        for row in range(len(keys)):
            job.allow()
            slots = store_positions(graph, job.rules, keys[[row]], states[[row]])
            with job.focused(node := Id(int(graph.nodes(slots).id[0]))):
                Prover(None, 0)(job, node)

    def _probe(self, states: Array, question: Question, max_nodes: int | None) -> Probed:
        """On all workers."""
        job, workers = self._job, self._job.workers
        columns = [np.broadcast_to(part, len(states)) for part in question]
        count = min(len(states), TASKS_A_WORKER * workers.pool.width)
        found = []
        with ExitStack() as started:
            tasks = []
            for rows in np.array_split(np.arange(len(states)), count):
                asked = Question(*(column[rows] for column in columns))
                tasks.append(task := workers.probe(states[rows], asked, max_nodes))
                started.callback(task.cancel)
            for task in tasks:
                found.append(probed := workers.pool.result(task, job.budget.check))
                job.budget.probed += int(probed.nodes.sum())
        names = "low", "high", "best_key", "plies"
        low, high, best, plies = (
            np.concatenate([getattr(part.evidence, name) for part in found]) for name in names
        )
        nodes = np.concatenate([part.nodes for part in found])
        return Probed(Evidence(Source.PROBE, low, high, best, plies), nodes)
