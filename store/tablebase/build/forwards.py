"""Finding every position: tier after tier, and within a tier ply after ply."""

import heapq
from collections.abc import Callable

import numpy as np

from ...rules.children import row_tiers
from ...rules.interface import Rules
from ...values import Array
from . import runs, sorting
from .children import Purpose, keys_of
from .expanding import Expander
from .index import Index
from .runner import Runner
from .runs import Runs, RunWriter, Slices
from .scratch import File, Scratch
from .state import Layer, Piece, State, Tier, Waiting

SEEN_WEIGHT = 0.1
"""Positions that were seen before only stream by."""
MOST_SMALL_RUNS = 16


def merge(rules: Rules, scratch: Scratch, children: Slices, seen: Slices) -> list[File]:
    """The distinct children that are new."""
    words = rules.identifying_words
    keys = sorting.distinct(runs.gather(scratch, children, marked=False)[0], words)
    if seen.files and len(keys):
        index, new = Index(words), np.ones(len(keys), np.bool_)
        index.reserve(len(keys), keys.shape[1])
        index.add(keys)
        for old, _ in runs.read(scratch, runs.near(scratch, seen, keys, words), marked=False):
            new[index.among(old)] = False
        keys = keys.compress(new, axis=0)
    return runs.write(scratch, keys)


class Forwards:
    def __init__(
        self, state: State, runner: Runner, expander: Expander,
        earlier: Callable[[Array], Array] | None, found: Callable[[Tier, int, int], None],
    ) -> None:  # fmt: skip
        """`earlier` gives the outcomes of keys in the store's other tablebases, which it stops at.

        `found` is told each step's tier and ply, and how many positions it has expanded.
        """
        self._state, self._runner, self._expander = state, runner, expander
        self._earlier, self._found = earlier, found
        tiers = state.tiers.values()
        self._finished = min((tier.number for tier in tiers if tier.index), default=None)
        """Where scratch was lost, this tier and those after it need not be found again."""
        self._todo = sorted(tier.number for tier in tiers if not tier.index)

    def run(self, root: Array) -> None:
        """`root` is a row in an array of its own."""
        if not self._todo:
            [number] = row_tiers(self._runner.rules, root).tolist()
            [run] = runs.write(self._runner.scratch, keys_of(root))
            self._add(number, number, Waiting(0, run, shared=False))
        while self._todo:
            tier = self._state.tiers[heapq.heappop(self._todo)]
            while tier.waiting or tier.expanded < tier.count:
                if self._state.stage.cursor is None and tier.expanded < tier.count:
                    self._expand(tier)
                else:
                    self._merge(tier)
            self._forget(tier, tier.seen.copy())

    def _add(self, number: int, above: int, waiting: Waiting) -> None:
        state = self._state
        if self._finished is not None and number >= self._finished:
            state.drop([] if waiting.shared else [waiting.run])
            return
        if number not in state.tiers:
            state.tiers[number] = Tier(number, above)
            heapq.heappush(self._todo, number)
        state.tiers[number].waiting.append(waiting)
        state.changed.add(number)

    def _expand(self, tier: Tier) -> None:
        for piece in self._expander.pieces(tier, [(tier.expanded, tier.count)], Purpose.FIND):
            self._take(tier, piece)

    def _take(self, tier: Tier, piece: Piece) -> None:
        ply, kept = tier.layer(piece.first).ply, piece.moves is not None
        for number, run in zip(piece.tiers, piece.runs, strict=True):
            self._add(number, tier.number, Waiting(ply + 1, run, kept))
        tier.pieces += [piece] * kept
        tier.expanded += piece.count
        tier.inner |= tier.number in piece.tiers
        self._state.changed.add(tier.number)
        self._found(tier, ply, piece.count)

    def _merge(self, tier: Tier) -> None:
        state, words = self._state, self._runner.rules.identifying_words
        ply = min(waiting.ply for waiting in tier.waiting)
        due = [waiting for waiting in tier.waiting if waiting.ply == ply]
        sources = Runs([waiting.run for waiting in due]), Runs(tier.seen.copy(), None, SEEN_WEIGHT)
        for new in self._runner.sweep(state.stage, merge, sources, words=words):
            for run in self._unknown(*new) if new and self._earlier else new:
                tier.layers.append(Layer(ply, tier.count, run))
                tier.seen.append(run)
                tier.count += run.count
            state.changed.add(tier.number)
            self._found(tier, ply, 0)
        tier.waiting = [waiting for waiting in tier.waiting if waiting.ply != ply]
        state.drop([waiting.run for waiting in due if not waiting.shared])
        state.changed.add(tier.number)
        self._compact(tier)

    def _unknown(self, run: File) -> list[File]:
        """Without the positions that an earlier tablebase holds."""
        assert self._earlier is not None
        writer = RunWriter(scratch := self._runner.scratch)
        for start in range(0, run.count, size := scratch.rows(run.words) // 4):
            keys = runs.span(scratch, run, start, min(size, run.count - start))[0]
            writer.add(keys[self._earlier(keys)["held"] == 0])
        self._state.drop([run])
        return writer.runs()

    def _compact(self, tier: Tier) -> None:
        """Merge small runs, of which a long game would otherwise read thousands at each ply."""
        scratch = self._runner.scratch
        most = min(scratch.rows(max((run.words for run in tier.seen), default=1)), 1 << 20)
        small = [run for run in tier.seen if run.count < most // MOST_SMALL_RUNS]
        if len(small) > MOST_SMALL_RUNS:
            small = sorted(small, key=lambda run: run.count)[: MOST_SMALL_RUNS * 3 // 4]
            keys = runs.gather(scratch, runs.whole(Runs(small)), marked=False)[0]
            tier.seen += runs.write(scratch, sorting.distinct(keys, None))
            self._forget(tier, small)

    def _forget(self, tier: Tier, seen: list[File]) -> None:
        if names := {run.name for run in seen}:
            layers = {layer.run.name for layer in tier.layers}
            tier.seen = [run for run in tier.seen if run.name not in names]
            self._state.drop([run for run in seen if run.name not in layers])
            self._state.changed.add(tier.number)
