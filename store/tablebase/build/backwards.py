"""Solving a tier from those below it, as steps that each resume.

The children of its pieces are numbered, piece after piece. A task takes a range of one lower tier,
and writes the *answers* for the children in that range, as a run of their numbers. So each piece
finds its own answers in a range of those runs, and nothing is looked up at random on disk.

An answer is a code. But where a tier has moves inside it, it is a number: that of one of the
tier's positions, or after those an *exit*, which is a value that ends the game or else a code.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from ...errors import Error
from ...native.jit import lean_kernel
from ...rules.interface import Rules
from ...values import Array
from ..outcomes import NO_DISTANCE, as_rows, from_rows, terminal
from . import retrograde, runs, sorting
from .children import Purpose
from .expanding import Expander, Moves
from .index import ABSENT, Index
from .runner import Runner
from .runs import Runs, RunWriter, Slices
from .scratch import File, Scratch, narrowed
from .state import Piece, State, Tier
from .tasks import Call, Place

CHILD_WEIGHT = 0.2
"""Children only stream by the positions that they are looked up in."""


class MissingError(Error):
    """Its argument is the keys of children that no tablebase has."""


def answer(
    rules: Rules, scratch: Scratch, children: Slices, held: Slices, offset: int
) -> tuple[list[File], list[File]]:
    """The answers; and the children that are not held, each after its number."""
    index, marks = Index(rules.identifying_words), np.zeros(held.rows + 1, np.int64)
    index.reserve(held.rows, held.words)
    for keys, some in runs.read(scratch, held):
        marks[index.add(keys)] = some + offset
    answers, missing = RunWriter(scratch), RunWriter(scratch)
    for keys, numbers in runs.read(scratch, children):
        places, column = index.find(keys), numbers.view(np.uint64)[:, None]
        if (absent := places == ABSENT).any():
            missing.add(np.hstack([column[absent], keys[absent]]))
            places, column = places[~absent], column[~absent]
        answers.add(column, marks.take(places))
    return answers.runs(), missing.runs()


def _answers(scratch: Scratch, slices: Slices, piece: Piece) -> Array:
    answers = np.empty(piece.children, np.int64)
    for numbers, marks in runs.read(scratch, slices):
        answers[(numbers[:, 0] - slices.low[0]).view(np.int64)] = marks
    return answers


def derive(
    rules: Rules, scratch: Scratch, slices: Slices, piece: Piece, palette: Array
) -> tuple[File, Array]:
    """Each position's outcome, from its children's."""
    found, moves = np.empty((piece.count, 4), np.int32), Moves.load(scratch, piece)
    outcomes = palette.copy().view(np.int32).reshape(-1, 4)
    _derive(*moves, _answers(scratch, slices, piece), outcomes, found)
    different, places = sorting.coded(found.view(np.uint64))
    return save_codes(scratch, places, from_rows(different))


def save_codes(scratch: Scratch, places: Array, outcomes: Array) -> tuple[File, Array]:
    return scratch.save(narrowed(places), as_rows(outcomes)), outcomes


def load_codes(scratch: Scratch, file: File) -> tuple[Array, Array]:
    """Places in a palette of the file's own, and that."""
    places, rows = scratch.load(file)
    return places, from_rows(rows)


@lean_kernel
def _derive(
    counts: Array, ends: Array, edges: Array, codes: Array, palette: Array, found: Array
) -> None:
    first = 0
    for row in range(len(counts)):
        low = high = np.int64(ends[row])
        quickest = slowest = 0
        for move in range(first, first + counts[row]):
            code, passes = np.uint64(codes[edges[move] >> 1]), edges[move] & 1
            least = -palette[code, 1] if passes else palette[code, 0]
            most = -palette[code, 0] if passes else palette[code, 1]
            plies = palette[code, 2]
            better = (least > low) | (least == low) & (plies < quickest)
            low, quickest = max(low, least), plies if better else quickest
            better = (most > high) | (most == high) & (plies > slowest)
            high, slowest = max(high, most), plies if better else slowest
        found[row, 0], found[row, 1], found[row, 3] = low, high, 1
        found[row, 2] = 1 + quickest if low > 0 else 1 + slowest if high < 0 else NO_DISTANCE
        first += counts[row]


def link(
    rules: Rules, scratch: Scratch, slices: Slices, piece: Piece, size: int, ends: Array
) -> tuple[list[File], File]:
    return retrograde.link(
        scratch, piece.first, Moves.load(scratch, piece), _answers(scratch, slices, piece), size,
        ends,
    )  # fmt: skip


def solved_codes(
    rules: Rules, scratch: Scratch, solution: retrograde.Solution, piece: Piece
) -> tuple[File, Array]:
    return save_codes(scratch, *solution.outcomes(piece.first, piece.count))


class Backwards:
    def __init__(
        self, state: State, runner: Runner, expander: Expander, load: Callable[[Tier], None],
        earlier: Callable[[Array], Array] | None, note: Callable[[str], None],
    ) -> None:  # fmt: skip
        """`load` fills a lower tier's `solved`, and `earlier` gives the outcomes of other keys."""
        self._state, self._runner, self._expander = state, runner, expander
        self._load, self._earlier, self._note = load, earlier, note

    def steps(self, tier: Tier) -> list[Callable[[Tier], None]]:
        """They end with the stage's `codes`, which has a file for each of its `pieces`."""
        solving = [self.link, self.reverse, self.settle] if tier.inner else [self.derive]
        return [self.make_moves, self.look_up, *solving]

    def make_moves(self, tier: Tier, purpose: Purpose = Purpose.SOLVE) -> None:
        """Those that were not kept."""
        stage = self._state.stage
        if tier.pieces:
            stage.pieces, tier.pieces = tier.pieces, []
            self._state.changed.add(tier.number)
        starts = sorted(piece.first for piece in stage.pieces)
        ends = sorted(piece.first + piece.count for piece in stage.pieces)
        gaps = zip([0, *ends], [*starts, tier.count], strict=True)
        for piece in self._expander.pieces(tier, gaps, purpose):
            stage.pieces.append(piece)
            self._note(f"making moves, {percent(piece.first + piece.count, tier.count)}")
        stage.pieces.sort(key=lambda piece: piece.first)

    def look_up(self, tier: Tier) -> None:
        state, stage, number = self._state, self._state.stage, 0
        asked: dict[int, tuple[list[File], list[int]]] = defaultdict(lambda: ([], []))
        for piece in stage.pieces:
            for below, run in zip(piece.tiers, piece.runs, strict=True):
                asked[below][0].append(run)
                asked[below][1].append(number)
                number += run.count
        first_code = tier.count + len(self._ends()) if tier.inner else 0
        done = sum(run.count for run in stage.answers)
        for below in sorted(asked)[stage.done :]:
            sources = Runs(*asked[below], CHILD_WEIGHT), self._runs_of(tier, below)
            for answers, missing in self._runner.sweep(
                stage, answer, sources, 0 if sources[1].numbers else first_code,
                words=self._runner.rules.identifying_words,
            ):  # fmt: skip
                answers += [run for file in missing for run in self._borrow(file, first_code)]
                stage.answers += answers
                done += sum(run.count for run in answers)
                self._note(f"looking up, {percent(done, number)}")
            stage.done += 1
        state.drop([run for piece in stage.pieces for run in piece.runs])
        stage.pieces = [replace(piece, tiers=[], runs=[]) for piece in stage.pieces]

    def _runs_of(self, tier: Tier, below: int) -> Runs:
        if below == tier.number and tier.inner:
            return Runs([one.run for one in tier.layers], [one.first for one in tier.layers])
        if (lower := self._state.tiers.get(below)) is None:
            return Runs([])
        self._load(lower)
        return Runs(lower.solved)

    def _borrow(self, missing: File, first_code: int) -> list[File]:
        writer = RunWriter(scratch := self._runner.scratch)
        for start in range(0, missing.count, size := scratch.rows(missing.words) // 4):
            rows = runs.span(scratch, missing, start, min(size, missing.count - start))[0]
            keys = np.ascontiguousarray(rows[:, 1:])
            if self._earlier is None or not (found := self._earlier(keys))["held"].all():
                raise MissingError(keys[found["held"] == 0] if self._earlier else keys)
            different, places = sorting.coded(as_rows(found))
            codes = self._state.palette.add(from_rows(different))
            writer.add(rows[:, :1], first_code + codes[places])
        self._state.drop([missing])
        return writer.runs()

    def _ends(self) -> Array:
        ends = {end for piece in self._state.stage.pieces for end in piece.ends}
        return np.array(sorted(ends), np.int32)

    def _with_answers(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """Call it for each piece that is left, which then needs its moves no more."""
        state, stage = self._state, self._state.stage
        firsts = [0, *accumulate(piece.children for piece in stage.pieces)]
        lows, left = np.array(firsts[stage.done :], np.uint64)[:, None], stage.pieces[stage.done :]
        ranges = runs.ranges(self._runner.scratch, [Runs(stage.answers)], lows[: len(left)])
        calls = (
            Call(function, (slices, piece, *arguments), piece.count + piece.children, tag=piece)
            for piece, [slices] in zip(left, ranges, strict=False)
        )
        for call, result in self._runner.each(calls):
            state.drop([call.tag.moves])
            stage.pieces[stage.done] = replace(call.tag, moves=None)
            stage.done += 1
            self._note(f"using the answers, {percent(stage.done, len(stage.pieces))}")
            yield result
        state.drop(stage.answers)

    def derive(self, tier: Tier) -> None:
        state = self._state
        for codes, outcomes in self._with_answers(derive, state.palette.outcomes):
            state.stage.codes.append(codes)
            state.palette.add(outcomes)

    def link(self, tier: Tier) -> None:
        stage = self._state.stage
        for edges, waits in self._with_answers(link, tier.count, self._ends()):
            stage.edges += edges
            stage.waits.append(waits)

    def reverse(self, tier: Tier) -> None:
        stage, sources = self._state.stage, [Runs(self._state.stage.edges)]
        for parents, exits in self._runner.sweep(stage, retrograde.reverse, sources, tier.count):
            stage.parents += parents
            stage.exits += exits
            done = stage.parents[-1].last if stage.parents else 0
            self._note(f"reversing moves, {percent(min(done, tier.count), tier.count)}")
        self._state.drop(stage.edges)

    def settle(self, tier: Tier) -> None:
        state, stage = self._state, self._state.stage
        exits = np.concatenate([terminal(self._ends()), state.palette.outcomes])
        with retrograde.solved(state, self._runner, tier.count, exits, self._note) as solution:
            left = stage.pieces[len(stage.codes) :]
            calls = (Call(solved_codes, (solution, one), one.count, Place.PROCESS) for one in left)
            for _, (codes, outcomes) in self._runner.each(calls):
                stage.codes.append(codes)
                state.palette.add(outcomes)
        state.drop([parents.file for parents in stage.parents], stage.waits, stage.labels)
        stage.parents = []


def percent(done: int, whole: int) -> str:
    return f"{100 * done // max(whole, 1)}%"
