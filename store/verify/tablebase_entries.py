"""Deriving every entry of a tablebase again from the rules.

Each must follow from its children's. That alone would pass bounds that only support each other
round a loop. But a win or a loss also has a distance, which falls with each move, and so rests on
an ending. Any other bound is *doubtful*, and those are solved afresh.
"""

import pickle
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np

from ..db.tablebases import Record
from ..native.jit import lean_kernel
from ..rules.children import ChildRows, rows_of, states_of
from ..rules.interface import Rules
from ..tablebase import retrograde
from ..tablebase.blocks import Block, as_text, code_type
from ..tablebase.feed import Feed
from ..tablebase.index import ABSENT, Index
from ..tablebase.links import Links, links
from ..tablebase.outcomes import NO_DISTANCE, as_rows, outcomes
from ..tablebase.reading import Tablebases
from ..tablebase.resources import Resources, percent
from ..values import ONGOING, Array, states_from_bytes

SKIPPED = -1
SHOWN = 3
ROWS_A_PAGE = 1 << 16


class TablebaseCheck:
    """Each method yields a sentence for a few faults."""

    def __init__(
        self, tablebases: Tablebases, record: Record, rules: Rules, resources: Resources
    ) -> None:
        self._tablebases, self._record, self._rules, self._resources = (
            tablebases,
            record,
            rules,
            resources,
        )
        self._extreme = extreme = rules.identity.extreme
        self._directory = tablebases.directory(record.number)
        self._palette = palette = self._directory.palette
        self._count = int(self._directory.counts.sum())
        low, high = palette["low"], palette["high"]
        self._doubtful = (-extreme < low) & (low <= 0) | (high >= 0) & (high < extreme)
        self._afresh = self._doubtful.any() and (rules.identity.loops or not rules.vouched)
        self._index = Index(rules.identifying_words)
        self._codes = np.zeros(0, code_type(len(palette)))
        self._sizes = retrograde.Sizes(self._count, 0, 0)

    def faults(self, feed: Feed) -> Iterator[str]:
        if unfit := [*self._load()]:
            yield from unfit[:SHOWN]
            return
        yield from self._census_faults()
        with tempfile.TemporaryFile() as spool:
            wrong = False
            for fault in self._entry_faults(feed, spool):
                yield fault
                wrong = True
            if self._afresh and not wrong:
                yield from self._ungrounded(spool)

    def _fault(self, what: str) -> str:
        return f"Tablebase {self._record.number} {what}."

    def _at(self, states: Array, what: str) -> Iterator[str]:
        for state in states[:SHOWN]:
            yield self._fault(f"has, for the position {self._rules.format(state)!r}, {what}")

    def _load(self) -> Iterator[str]:
        palette, index, resources = self._palette, self._index, self._resources
        sane = outcomes(palette["low"], palette["high"], np.maximum(palette["distance"], 1))
        if (sane != palette).any() or (palette["low"] > palette["high"]).any():
            yield self._fault("has an outcome that no position can have")
        if self._count != self._record.positions:
            yield self._fault(f"has {self._count:,} positions, not {self._record.positions:,}")
        words = index.words_with(rows_of(self._rules, self._directory.firsts))
        room = self._count * (Index.bytes_a_row(words) + self._codes.itemsize)
        resources.need(room, f"To check {self._count:,} positions of a tablebase, `verify` needs")
        index.reserve(self._count, words)
        self._codes, last = np.empty(self._count, self._codes.dtype), None
        for ends, rows, codes, fault in resources.each(
            self._unpacked, self._tablebases.blocks(self._record.number)
        ):
            if fault or (last is not None and ends[0] <= last):
                yield self._fault(fault or "has blocks that are out of order")
                return
            self._codes[index.count : index.count + len(codes)], last = codes, ends[1]
            index.add(rows)
            resources.note(
                f"loading tablebase {self._record.number}", percent(index.count, self._count)
            )

    def _unpacked(self, decoded: Callable[[], Block]) -> tuple[Array, Array, Array, str | None]:
        (states, codes), fault = decoded(), None
        text = as_text(states, self._rules.identifying_words)
        if (text[1:] <= text[:-1]).any():
            fault = "has positions that are out of order"
        elif (self._rules.values(states) != ONGOING).any():
            fault = "holds a position that the rules call terminal"
        return text[[0, -1]], rows_of(self._rules, states), codes, fault

    def _census_faults(self) -> Iterator[str]:
        census = self._tablebases.reader.census(self._record.number)
        claimed = [
            (row.low, row.high, NO_DISTANCE if row.distance is None else row.distance, 1)
            for row in census
        ]
        left: Counter[tuple[int, ...]] = Counter()
        for first in range(0, self._count, page := ROWS_A_PAGE * 16):
            counts = np.bincount(self._codes[first : first + page])
            for code in np.flatnonzero(counts).tolist():
                left[self._palette[code].item()] += int(counts[code])
        for outcome, row in zip(claimed, census, strict=True):
            left[outcome] -= row.positions
        examples = rows_of(self._rules, states_from_bytes([row.state for row in census]))
        numbers = self._index.find(examples)
        shown = self._palette[self._codes[numbers]].tolist()
        if any(left.values()) or (numbers == ABSENT).any() or shown != claimed:
            yield self._fault("has a census that does not match its entries")

    def _entry_faults(self, feed: Feed, spool: IO[bytes]) -> Iterator[str]:
        rows, sent, under_way = self._index.rows, 0, deque[int]()
        while sent < len(rows) or under_way:
            while sent < len(rows) and (wanted := feed.wanted):
                under_way.append(sent)
                feed.put(rows[sent : (sent := sent + wanted)].copy())
            first = under_way.popleft()
            self._resources.note(
                f"checking tablebase {self._record.number}", percent(first, len(rows))
            )
            self._resources.tick()
            yield from self._chunk_faults(first, feed.get(), spool)

    def _chunk_faults(self, first: int, found: ChildRows, spool: IO[bytes]) -> Iterator[str]:
        numbers, palette = self._index.find(found.rows), self._palette
        codes = self._codes.take(numbers).astype(np.int32)
        if len(foreign := np.flatnonzero(numbers == ABSENT)):
            known = self._tablebases.find(states := states_of(self._rules, found.rows[foreign]))
            if not known["held"].all():
                yield from self._at(
                    states[known["held"] == 0], "no entry, though a move leads there"
                )
                return
            codes[foreign] = len(palette) + np.arange(len(foreign))
            palette = np.concatenate([palette, known])
        own = self._codes[first : first + len(found.counts)]
        wrong = (as_rows(_derived(found, codes, palette)) != as_rows(palette[own])).any(axis=1)
        if wrong.any():
            states = states_of(self._rules, self._index.rows[first + np.flatnonzero(wrong)[:SHOWN]])
            yield from self._at(states, "an entry that its moves do not give")
        elif self._afresh:
            self._spool(first, found, numbers, codes, palette, spool)

    def _spool(
        self, first: int, found: ChildRows, numbers: Array, codes: Array, palette: Array,
        spool: IO[bytes],
    ) -> None:  # fmt: skip
        """Keep the moves between doubtful positions. All others are ways out."""
        parents = self._doubtful[self._codes[first : first + len(found.counts)]]
        rows = np.repeat(np.arange(len(parents)), found.counts)
        inner = parents[rows] & (numbers != ABSENT) & self._doubtful.take(codes, mode="clip")
        worth = _derived(found, np.where(inner, SKIPPED, codes), palette)
        exits = np.flatnonzero(parents & (worth["low"] != ONGOING))
        edges = 2 * numbers[inner].view(np.uint32) + ~found.same_player[inner]
        counts = np.bincount(rows[inner], minlength=len(parents))
        pickle.dump(links(first, counts, edges, exits, worth[exits]), spool)
        count, edge_count, exit_count = self._sizes
        self._sizes = retrograde.Sizes(count, edge_count + len(edges), exit_count + len(exits))

    def _ungrounded(self, spool: IO[bytes]) -> Iterator[str]:
        end, self._index = spool.tell(), Index()

        def read() -> Iterator[Links]:
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)

        solution, first = retrograde.solve(read, self._sizes, self._extreme, self._resources), 0
        for decoded, count in zip(
            self._tablebases.blocks(self._record.number),
            self._directory.counts.tolist(),
            strict=True,
        ):
            codes, labels = (a[first : first + count] for a in (self._codes, solution.labels))
            fresh, stored, first = solution.outcomes(labels), self._palette[codes], first + count
            wrong = (fresh["low"] != stored["low"]) | (fresh["high"] != stored["high"])
            if (wrong := wrong & self._doubtful[codes]).any():
                yield from self._at(decoded().states[wrong], "bounds that rest only on a loop")


def _derived(found: ChildRows, codes: Array, palette: Array) -> Array:
    """The parents' outcomes, from their children's places in a palette."""
    low, high, distance = results = np.empty((3, len(found.counts)), np.int32)
    _derive(found.counts, found.ends, found.same_player, codes, palette, results)
    return outcomes(low, high, distance)


@lean_kernel
def _derive(
    counts: Array, ends: Array, same_player: Array, codes: Array, palette: Array, results: Array
) -> None:
    first = 0
    for row in range(len(counts)):
        low = high = ends[row]
        quickest = slowest = 0
        for move in range(first, first + counts[row]):
            if codes[move] == SKIPPED:
                continue
            child = palette[codes[move]]
            least = child["low"] if same_player[move] else -child["high"]
            most = child["high"] if same_player[move] else -child["low"]
            if least > low or (least == low and child["distance"] < quickest):
                low, quickest = least, child["distance"]
            if most > high or (most == high and child["distance"] > slowest):
                high, slowest = most, child["distance"]
        results[0, row], results[1, row] = low, high
        results[2, row] = 1 + (quickest if low > 0 else slowest)
        first += counts[row]
