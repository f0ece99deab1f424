"""Iterative deepening whose top is stored, and whose leaves are probed on workers.

An *aim* asks whether a side's win takes at most so many plies. A node is probed for it; if that
runs out of nodes, it is *hard*, and the aim passes down to its children. An attacker always tries
the least number that has not been ruled out, so each win that is found has its exact distance.
All that is learnt goes into the store, as horizons and distances, and so may be forgotten here.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ...graph.graph import Horizon, Side
from ...values import Array, Slots
from ..job import Job
from ..probes import Probed, Shortest
from ..probes.null_window import NEVER
from ..scheduler import Scheduler, Subgoals
from .recording import Wins, question, record

HOPELESS = NEVER - 1
"""The plies of a win that cannot be forced."""
FIRST_QUICK_PROBES = 50
MEMORY_SHARE, SIDE_BYTES = 0.02, 256
"""Of the run's memory, for the sides that are remembered as Python objects."""


class Aim(NamedTuple):
    side: Side
    within: int


Path = tuple[Aim, ...]


class _Hard(NamedTuple):
    children: list[Side]
    """In the order that a probe would take."""
    probed_quickly: set[int]
    """The `within` of each aim for which the easy ones have been."""


class Deepening:
    """A `scheduler.Tree`."""

    def __init__(self, job: Job, max_nodes: int | None) -> None:
        self._job, self._graph = job, job.graph
        self._scheduler = Scheduler[Aim](job, self, max_nodes)
        self._horizons: dict[Side, Horizon] = {}
        self._hard: dict[Side, _Hard] = {}
        self._walked: set[Side] = set()
        """The hard ones that the last choice of probes went through."""
        self._listed = 0
        """How many children the hard ones have."""

    def close(self) -> None:
        self._scheduler.close()

    def horizon(self, side: Side) -> Horizon:
        self._make_room()
        self._look_up([side])
        return self._horizons[side]

    def is_open(self, aim: Aim) -> bool:
        self.horizon(aim.side)
        return self._undecided(aim)

    def probe_here(self, side: Side) -> None:
        """Most wins are easy, and a short probe that has no horizon saves many aims."""
        if self.is_open(aim := Aim(side, HOPELESS - 1)) and not self._known(side).hard:
            self._probe_quickly([aim], FIRST_QUICK_PROBES)

    def step(self, aims: list[Aim]) -> None:
        """Do a little towards some open aims, the first before the others."""
        if not self._scheduler.absorb():
            self._make_room()
            self._walked.clear()
            self._scheduler.feed(aims)

    # What is known

    def _make_room(self) -> None:
        """The line in hand stays, or its quick probes could be repeated for ever."""
        size = SIDE_BYTES * (len(self._horizons) + self._listed)
        if size > MEMORY_SHARE * self._job.budget.limits.memory:
            self._hard = {side: self._hard[side] for side in self._walked}
            children = [child for hard in self._hard.values() for child in hard.children]
            kept = self._horizons.keys() & {*self._hard, *children}
            self._horizons = {side: self._horizons[side] for side in kept}
            self._listed = len(children)

    def _known(self, side: Side) -> Horizon:
        if side not in self._horizons:
            self._look_up([side])
        return self._horizons[side]

    def _undecided(self, aim: Aim) -> bool:
        known = self._known(aim.side)
        return not known.exact and known.plies <= aim.within

    def _look_up(self, sides: list[Side]) -> None:
        """Bring horizons into memory, and up to date with what their nodes themselves show."""
        graph, horizons = self._graph, self._horizons
        if missing := [side for side in sides if side not in horizons]:
            found = graph.distances.horizons(np.array([side.node for side in missing], "i8"))
            horizons.update({side: found.get(side, Horizon()) for side in missing})
        nodes = graph.nodes(self._slots(sides))
        ceiling, floor = nodes.reach
        possible = np.where([side.attacks for side in sides], ceiling > 0, floor < 0)
        for row in np.flatnonzero(~possible | nodes.terminal | (nodes.distance > 0)).tolist():
            plies = int(nodes.distance[row]) if possible[row] else HOPELESS
            horizons[sides[row]] = Horizon(plies, exact=bool(possible[row]))

    def _learn(self, news: dict[Side, Horizon]) -> None:
        self._horizons.update(news)
        self._graph.distances.set_horizons(news)

    def _slots(self, sides: list[Side]) -> Slots:
        return self._graph.load(np.array([side.node for side in sides], "i8"))

    def _below(self, side: Side) -> list[Side]:
        """A hard node's children, whose horizons are then in memory."""
        if side not in self._hard:
            graph, slots = self._graph, self._slots([side])
            fan = graph.edges(slots)
            nodes = graph.nodes(fan.children)
            rows = np.argsort(self._job.workers.prober.ranks(graph.states(slots)[0], nodes.key))
            attacks = (fan.same_player == side.attacks)[rows].tolist()
            self._look_up(children := list(map(Side, nodes.id[rows].tolist(), attacks)))
            self._hard[side] = _Hard(children, set())
            self._listed += len(children)
        self._walked.add(side)
        return self._hard[side].children

    def _derive(self, side: Side) -> bool:
        """Bring a hard node up to date with its children, and say whether that has changed it."""
        own, children = self._horizons[side], self._below(side)
        below = [self._horizons[child] for child in children]
        if side.attacks:
            row = min(range(len(below)), key=lambda r: (below[r].plies, not below[r].exact))
        else:
            row = max(range(len(below)), key=lambda r: below[r].plies)
        plies = min(below[row].plies + 1, HOPELESS)
        if side.attacks:  # its own probe may have ruled out what its children's have not
            ends = [r for r, h in enumerate(below) if h.exact and h.plies < max(plies, own.plies)]
            row, exact = (ends[0], True) if ends else (row, False)
        else:
            exact = all(horizon.exact for horizon in below)
        if exact:
            self._job.settle()
            plies, best = below[row].plies + 1, np.array([children[row].node], "i8")
            self._graph.distances.record(self._slots([side]), np.array([plies]), best)
            self._horizons[side] = Horizon(plies, exact=True)
        elif plies > own.plies:
            self._learn({side: own._replace(plies=plies)})
        return exact or plies > own.plies

    # What to probe

    def subgoals(self, aim: Aim, expects_all: bool | None) -> Subgoals[Aim] | None:
        if not (own := self._known(aim.side)).hard:
            return None
        within = own.plies if aim.side.attacks else aim.within
        children = [Aim(child, within - 1) for child in self._below(aim.side)]
        won = sum(self._horizons[child.side].exact for child in children)
        children = list(filter(self._undecided, children))
        stale = self._derive(aim.side) or self._probe_children(Aim(aim.side, within), children)
        if not aim.side.attacks:  # the reply that has held out longest is likely to again
            children.sort(key=lambda child: -self._horizons[child.side].plies)
        return Subgoals(children, aim.side.attacks or won > len(children), stale)

    def asked(self, aim: Aim, max_nodes: int) -> tuple[Array, Shortest, int]:
        return *self._asked([aim]), max_nodes

    def obsolete(self, paths: Collection[Path]) -> list[Path]:
        return [path for path in paths if not all(map(self._undecided, path))]

    def _probe_children(self, aim: Aim, children: list[Aim]) -> bool:
        """Settle the easy ones among a node's children together, once for each aim."""
        easy = [child for child in children if not self._horizons[child.side].hard]
        if aim.within in (probed := self._hard[aim.side].probed_quickly) or not easy:
            return False
        probed.add(aim.within)
        self._probe_quickly(easy, 1)
        return True

    def _probe_quickly(self, aims: list[Aim], multiple: int) -> None:
        nodes = multiple * self._job.workers.prober.quick_nodes
        self._take(aims, self._scheduler.probe_here(*self._asked(aims), nodes))

    def _asked(self, aims: list[Aim]) -> tuple[Array, Shortest]:
        attacks, within = np.array([(aim.side.attacks, aim.within) for aim in aims]).T
        states = self._graph.states(self._slots([aim.side for aim in aims]))
        return states, question(attacks, within)

    # What probes have found

    def record(self, aim: Aim, probed: Probed) -> bool:
        self._take([aim], probed)
        return self._undecided(aim)

    def expand(self, aim: Aim) -> None:
        self._job.expand(self._slots([aim.side]))
        self._learn({aim.side: self._known(aim.side)._replace(hard=True)})

    def _take(self, aims: list[Aim], probed: Probed) -> None:
        assert probed.least is not None
        sides, found = [aim.side for aim in aims], probed.evidence
        news, won = {}, []
        for row, (side, least) in enumerate(zip(sides, probed.least.tolist(), strict=True)):
            if (own := self._known(side)).exact:
                continue
            if found.plies[row]:
                won.append(row)
            if found.plies[row] or least > own.plies:
                news[side] = own._replace(plies=least, exact=bool(found.plies[row]))
        if won:
            states = self._graph.states(self._slots(sides)[won])
            attacks = np.array([side.attacks for side in sides])[won]
            record(self._job, Wins(states, attacks, found.plies[won], found.best_key[won]))
        self._learn(news)
