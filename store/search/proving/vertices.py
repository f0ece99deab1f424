"""Proof numbers and estimates by slot, kept in step with the working set.

When room is made, the numbers that were counted go to the store. Stubs get theirs back from there,
in this run or in a later one.
"""

import numpy as np

from ...graph.graph import Graph
from ...rules.interface import Rules
from ...values import Array
from .numbers import COUNTED, RECALLED, VERTEX, Round

NUMBERS = "proof", "disproof"


class Vertices:
    def __init__(self, graph: Graph, rules: Rules) -> None:
        self._graph, self._rules = graph, rules
        self._rounds = 0
        self._begin(None)

    def _begin(self, era: object) -> None:
        self._era, self._count = era, 0
        self._ids, self._estimates = np.zeros(0, np.int64), np.zeros(0, np.float32)
        self._tables: dict[int, tuple[Array, int]] = {}
        """For each threshold, the vertices, and the slots that they have caught up with."""

    def keep(self, thresholds: set[int]) -> None:
        """No others will be asked about again."""
        self._tables = {t: table for t, table in self._tables.items() if t in thresholds}

    def round(self, root: int, threshold: int) -> Round:
        """A new one, for all that is in memory now."""
        era, count = self._graph.loaded
        if era is not self._era:
            self._save()
            self._begin(era)
        if count > self._count:
            self._admit(count)
        vertices, known = self._tables.get(threshold, (np.zeros(0, VERTEX), 0))
        if count > known:
            vertices = _with_room(vertices, 2 * known, 2 * count)
            new = np.arange(known, count, dtype="i8")
            slots, found = self._graph.proof_numbers.of_unlinked(new, threshold)
            places = 2 * slots + found["role"]
            for name in NUMBERS:
                vertices[name][places] = found[name]
            vertices["origin"][places] = RECALLED
            self._tables[threshold] = vertices, count
        self._rounds += 1
        return Round(self._rounds, root, threshold, vertices, self._estimates)

    def _admit(self, count: int) -> None:
        graph, known = self._graph, self._count
        self._ids = _with_room(self._ids, known, count)
        self._estimates = _with_room(self._estimates, known, count)
        slots = np.arange(known, count, dtype="i8")
        self._ids[known:count], self._count = graph.ids(slots), count
        if len(new := graph.leaves(slots)):
            visits, means = graph.statistics.visits(new)
            guesses = self._rules.estimates(graph.states(new))
            self._estimates[new] = np.where(visits > 0, means, guesses)

    def _save(self) -> None:
        for threshold, (vertices, count) in self._tables.items():
            if len(places := np.flatnonzero(vertices["origin"][: 2 * count] == COUNTED)):
                places = places[np.argsort(self._ids[places >> 1])]
                columns = {
                    "id": self._ids[places >> 1],
                    "role": (places & 1).astype(np.int16),
                    "threshold": np.full(len(places), threshold, np.int32),
                    **{name: vertices[name][places].astype(np.float64) for name in NUMBERS},
                }
                self._graph.proof_numbers.record(columns)


def _with_room(array: Array, used: int, needed: int) -> Array:
    if len(array) >= needed:
        return array
    larger = np.zeros(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger
