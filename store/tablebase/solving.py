"""The second phase: solving the stored links, and storing each position's code and the census.

Solving takes little longer than loading its links would, so nothing is stored until it has ended.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..db.tablebases import CensusRow
from ..values import Array, states_to_bytes
from . import retrograde
from .blocks import code_type
from .index import Index
from .links import Links
from .outcomes import NO_DISTANCE
from .packing import Sample
from .resources import Resources
from .work import Kind, Work

BORROWED = 2**64 - 1
"""In place of the labels of a position that an earlier tablebase holds. Its code is 0."""


def solve(
    work: Work, states_of: Callable[[Array], Array], extreme: int, resources: Resources
) -> None:
    progress = work.progress

    def read() -> Iterator[Links]:
        return map(Links._make, work.read(Kind.LINKS))

    sizes = retrograde.Sizes(progress.found, progress.edges, progress.exits)
    solution = retrograde.solve(read, sizes, extreme, resources)
    for (numbers,) in work.read(Kind.BORROWED):
        solution.labels[numbers] = BORROWED
    resources.note("counting")
    labels, census, sample = Index(), _Census(), Sample(progress.found, progress.words)
    labels.add(np.array([[BORROWED]], np.uint64))
    coded: list[Array] = []
    for rows, ply_ends in work.read(Kind.POSITIONS):
        resources.tick()
        codes = labels.add(solution.labels[census.count : census.count + len(rows), None])
        coded.append(codes.astype(code_type(labels.count)))
        census.add(rows, codes, ply_ends)
        sample.add(rows[codes != 0])

    palette = solution.outcomes(labels.rows[1:, 0])
    for codes in coded:
        work.add(Kind.CODES, codes)
    work.add(Kind.PLAN, palette, sample.cuts(states_of))
    counted = census.rows(palette, states_of)
    work.writer.add_census(work.record.number, counted)
    progress.phase = "packing"
    work.save(positions=sum(row.positions for row in counted))


class _Census:
    def __init__(self) -> None:
        self.count = 0
        self._ply_ends = np.zeros(0, np.int64)
        self._kinds = Index()
        """Each is a ply in the high half of a word, and a code in the low."""
        self._counts = np.zeros(0, np.int64)
        self._examples: list[Array] = []

    def add(self, rows: Array, codes: Array, ply_ends: Array) -> None:
        self._ply_ends = np.concatenate([self._ply_ends, ply_ends])
        plies = np.searchsorted(
            self._ply_ends, np.arange(self.count, self.count + len(rows)), "right"
        )
        before = self._kinds.count
        kinds = self._kinds.add((plies << 32 | codes).view(np.uint64)[:, None])
        counts = np.bincount(kinds, minlength=self._kinds.count)
        counts[:before] += self._counts
        self.count, self._counts = self.count + len(rows), counts
        if len(new := np.flatnonzero(kinds >= before)):
            self._examples.append(rows[new[np.unique(kinds[new], return_index=True)[1]]])

    def rows(self, palette: Array, states_of: Callable[[Array], Array]) -> list[CensusRow]:
        states = [state for rows in self._examples for state in states_to_bytes(states_of(rows))]
        found, results = [], palette.tolist()
        kinds = self._kinds.rows[:, 0].tolist()
        for kind, count, state in zip(kinds, self._counts.tolist(), states, strict=True):
            ply, code = divmod(kind, 2**32)
            if code:
                low, high, distance, _ = results[code - 1]
                known = None if distance == NO_DISTANCE else distance
                found.append(CensusRow(ply, low, high, known, count, state))
        return sorted(found, key=lambda row: (row.ply, row.low, row.high, row.distance or 0))
