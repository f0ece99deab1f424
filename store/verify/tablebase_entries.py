"""Deriving every entry of a tablebase again from the rules, a tier at a time from the top.

Each must follow from its children's. That alone would pass bounds that only support each other
round a loop. But a win or a loss also has a distance, which falls with each move, and so rests on
an ending. Any other bound is *doubtful*, and a tier with those and inner moves is solved afresh.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..db.tablebases import Record
from ..rules.checks.users import has_tiers
from ..rules.children import row_tiers, rows_of, states_of
from ..rules.interface import Rules
from ..tablebase.blocks import as_text
from ..tablebase.build import packing, runs
from ..tablebase.build.backwards import Backwards, MissingError, load_codes, percent
from ..tablebase.build.building import looking_up
from ..tablebase.build.children import Purpose
from ..tablebase.build.expanding import Expander
from ..tablebase.build.runner import Runner
from ..tablebase.build.scratch import File, Scratch
from ..tablebase.build.state import Layer, Palette, Piece, Stage, State, Tier
from ..tablebase.build.tasks import Call
from ..tablebase.outcomes import NO_DISTANCE, as_rows, outcomes
from ..tablebase.reading import Packed, Tablebases
from ..values import ONGOING, Array, distinct, states_from_bytes, swapped

SHOWN = 3


class _UnfitError(Exception):
    """The blocks are such that no entry can be checked."""


class Loaded(NamedTuple):
    fault: str | None
    runs: list[File]
    ends: Array
    """The first and the last position, as text."""
    counts: Array
    unfolded: Array | None
    """Both by code."""


def load(
    rules: Rules, scratch: Scratch, packed: list[Packed], tier: int | None, first_format: bool
) -> Loaded:
    states, codes = packing.joined([one.block() for one in packed])
    text, fault = as_text(states, rules.identifying_words), None
    tabled = rules.tabled(states) if rules.tabled and first_format else states
    if (text[1:] <= text[:-1]).any():
        fault = "has positions that are out of order"
    elif (rules.values(states) != ONGOING).any():
        fault = "holds a position that the rules call terminal"
    elif tier is not None and (row_tiers(rules, rows_of(rules, tabled)) != tier).any():
        fault = "holds a position in another tier than its own"
    if fault:
        return Loaded(fault, [], text[:0], codes[:0], None)
    images, files = (
        rules.image_counts(states),
        packing.sorted_runs(scratch, rows_of(rules, tabled), codes),
    )
    unfolded = None if images is None else np.bincount(codes, images)
    return Loaded(None, files, text[[0, -1]], np.bincount(codes), unfolded)


def differing(
    rules: Rules, scratch: Scratch, layer: Layer, piece: Piece, file: File, palette: Array
) -> Array:
    """The first few keys whose entries are not those that were derived."""
    keys, codes = runs.span(scratch, layer.run, piece.first - layer.first, piece.count)
    places, derived = load_codes(scratch, file)
    own, stored = as_rows(derived).take(places, axis=0), as_rows(palette).take(codes, axis=0)
    wrong: Array = keys[distinct(np.flatnonzero(own != stored) // 2)[:SHOWN]]
    return wrong


class TablebaseCheck:
    def __init__(self, tablebases: Tablebases, record: Record, runner: Runner) -> None:
        self._tablebases, self._record, self._runner = tablebases, record, runner
        self._rules, self._state = runner.rules, State(runner.scratch)
        self._directory = directory = tablebases.directory(record.number)
        self._tiered = has_tiers(runner.rules, directory.tiering)
        """If the game's tiers are others now, all positions are taken for one."""
        self._state.palette = Palette(directory.palette.tolist())
        self._state.tiers = {n: Tier(n, n) for n in (directory.tiers if self._tiered else [0])}
        self._counts, self._unfolded = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
        self._doubtful: set[int] = set()
        self._doing = ""
        others = tablebases.without(record)
        self._backwards = Backwards(
            self._state, runner, Expander(runner, tiered=self._tiered), self._load,
            looking_up(others, runner.rules) if others else None, self._note,
        )  # fmt: skip

    def faults(self) -> Iterator[str]:
        """A sentence for each of a few."""
        palette, count = self._directory.palette, 0
        sane = outcomes(palette["low"], palette["high"], np.maximum(palette["distance"], 1))
        if (sane != palette).any() or (palette["low"] > palette["high"]).any():
            yield self._fault("has an outcome that no position can have")
            return
        for number in self._directory.tiers:
            count += int(self._tablebases.index(self._record.number, number).counts.sum())
        if count != self._record.positions:
            yield self._fault(f"has {count:,} positions, not {self._record.positions:,}")
            return
        try:
            for tier in self._state.tiers.values():
                yield from self._entry_faults(tier)
                self._state.drop(tier.solved)
                self._state.scratch.delete(self._state.dropped)
                self._state.dropped.clear()
        except _UnfitError as error:
            yield self._fault(str(error))
        except MissingError as error:
            yield from self._at(error.args[0], "no entry, though a move leads there")
        else:
            yield from self._census_faults()

    def _fault(self, what: str) -> str:
        return f"Tablebase {self._record.number} {what}."

    def _at(self, keys: Array, what: str) -> Iterator[str]:
        for state in states_of(self._rules, swapped(keys[:SHOWN])):
            yield self._fault(f"has, for the position {self._rules.format(state)!r}, {what}")

    def _note(self, text: str) -> None:
        self._runner.pacer.doing("checking", f"{self._doing}: {text}")

    def _load(self, tier: Tier) -> None:
        if tier.count:
            return
        tablebases, directory = self._tablebases, self._directory
        for number in [tier.number] if self._tiered else directory.tiers:
            index, ends = tablebases.index(self._record.number, number), []
            how = number if self._tiered else None, directory.first_format
            for call, loaded in packing.on_blocks(
                self._runner, load, index.each(tablebases.reader), *how
            ):
                if loaded.fault:
                    raise _UnfitError(loaded.fault)
                tier.solved += loaded.runs
                tier.count += call.rows
                ends.append(loaded.ends)
                self._count(tier, loaded)
                self._note(f"loading, {tier.count:,} positions")
            if any(after[0] <= before[1] for before, after in pairwise(ends)):
                raise _UnfitError("has blocks that are out of order")

    def _count(self, tier: Tier, loaded: Loaded) -> None:
        extreme = self._rules.identity.extreme
        for code in np.flatnonzero(loaded.counts).tolist():
            low, high, _, _ = outcome = self._directory.palette[code].item()
            self._counts[outcome] += int(loaded.counts[code])
            self._unfolded[outcome] += 0 if loaded.unfolded is None else int(loaded.unfolded[code])
            if -extreme < low <= 0 or 0 <= high < extreme:
                self._doubtful.add(tier.number)

    def _entry_faults(self, tier: Tier) -> Iterator[str]:
        state, backwards, tiers = self._state, self._backwards, self._rules.tiers
        self._doing = f"checking tablebase {self._record.number}"
        self._doing += f", tier {tiers.describe(tier.number)}" if tiers and self._tiered else ""
        self._load(tier)
        firsts = accumulate((run.count for run in tier.solved), initial=0)
        tier.layers = [
            Layer(0, first, run) for first, run in zip(firsts, tier.solved, strict=False)
        ]
        state.stage = Stage()
        backwards.make_moves(tier, Purpose.CHECK)
        pieces = state.stage.pieces.copy()
        faults = [*self._solve(tier, pieces, "an entry that its moves do not give")]
        yield from faults
        tier.inner = any(tier.number in piece.tiers for piece in pieces)
        may_loop = self._rules.identity.loops or not self._rules.vouched
        if not faults and tier.inner and may_loop and tier.number in self._doubtful:
            yield from self._solve(tier, pieces, "bounds that rest only on a loop")

    def _solve(self, tier: Tier, pieces: list[Piece], what: str) -> Iterator[str]:
        """Until the tier is known to have inner moves, those lead to its stored entries."""
        stage = self._state.stage = Stage(pieces=pieces.copy())
        for step in self._backwards.steps(tier):
            step(tier)
            stage.done = 0
        palette, shown = self._directory.palette, 0
        calls = (
            Call(differing, (tier.layer(piece.first), piece, file, palette), piece.count)
            for piece, file in zip(pieces, stage.codes, strict=True)
        )
        for done, (_, keys) in enumerate(self._runner.each(calls), 1):
            self._note(f"comparing, {percent(done, len(pieces))}")
            yield from self._at(keys[: max(SHOWN - shown, 0)], what) if len(keys) else ()
            shown += len(keys)
        self._state.drop(stage.codes)

    def _census_faults(self) -> Iterator[str]:
        census = self._tablebases.reader.census(self._record.number)
        claimed = [
            (row.low, row.high, NO_DISTANCE if row.distance is None else row.distance, 1)
            for row in census
        ]
        counts, unfolded = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
        for outcome, row in zip(claimed, census, strict=True):
            counts[outcome] += row.positions
            unfolded[outcome] += row.unfolded or 0
        examples = states_from_bytes([row.state for row in census])
        if (
            counts != self._counts
            or (unfolded.total() and self._unfolded.total() and unfolded != self._unfolded)
            or self._tablebases.find(examples).tolist() != claimed
        ):
            yield self._fault("has a census that does not match its entries")
