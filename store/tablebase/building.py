"""A build, as steps between which it may be committed, stopped and resumed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from ..rules.children import rows_of, states_of
from ..rules.interface import Rules
from ..values import Array
from . import packing, solving
from .blocks import DIRECTORY, code_type
from .expanding import Expander
from .feed import Feed
from .index import Index
from .reading import Tablebases
from .resources import Resources, percent
from .work import Kind, Work


class Pacer(Protocol):
    def allow(self) -> int:
        """May end the batch or the run. Returns how many positions the next step may expand."""

    def did(self, work: int, *, expanded: bool) -> None: ...


class Build:
    def __init__(self, work: Work, rules: Rules, resources: Resources, pacer: Pacer) -> None:
        self._work, self._rules, self._resources, self._pacer = work, rules, resources, pacer
        self._states_of: Callable[[Array], Array] = partial(states_of, rules)

    def finish(self, root: Array, feed: Feed, earlier: Tablebases) -> None:
        """Go on until the tablebase is whole. `root` is a state in a row of its own."""
        progress = self._work.progress
        if progress.phase == "expanding":
            self._expand(root, feed, earlier)
        if progress.phase == "solving":
            self._pacer.allow()
            solving.solve(
                self._work, self._states_of, self._rules.identity.extreme, self._resources
            )
            self._pacer.did(1, expanded=False)
        if progress.phase == "packing":
            self._pack()

    def _expand(self, root: Array, feed: Feed, earlier: Tablebases) -> None:
        rules, progress = self._rules, self._work.progress
        known = (lambda rows: earlier.find(self._states_of(rows))) if earlier else None
        index = Index(rules.identifying_words)
        expander = Expander(self._work, index, feed, self._resources, rules.identity.extreme, known)
        expander.start(rows_of(rules, root))
        while progress.phase == "expanding":
            self._pacer.did(expander.step(self._pacer.allow()), expanded=True)

    def _pack(self) -> None:
        work, progress, resources = self._work, self._work.progress, self._resources
        self._pacer.allow()
        [(palette, cuts)] = work.read(Kind.PLAN)
        packer = packing.Packer(cuts, self._states_of, resources)
        if parts := range(progress.stored[Kind.PACKED], packer.parts):
            packer.load(self._coded(len(palette)), progress.found, progress.words)
        for part, packed in zip(parts, resources.each(packer.pack, parts), strict=True):
            work.add_blocks(progress.blocks + 1, packed.blocks)
            work.add(Kind.PACKED, packed.firsts, packed.counts)
            progress.blocks += len(packed.blocks)
            work.save()
            resources.note("packing", percent(part + 1, packer.parts))
            self._pacer.did(int(packed.counts.sum()), expanded=False)
            self._pacer.allow()
        work.add_blocks(DIRECTORY, [packing.directory(list(work.read(Kind.PACKED)), palette)])
        work.writer.drop_work(work.record.number)
        progress.phase = "applying"
        work.save(whole=True)

    def _coded(self, palette: int) -> Iterator[tuple[Array, Array]]:
        """The tablebase's own rows, and their places in the palette."""
        pairs = zip(self._work.read(Kind.POSITIONS), self._work.read(Kind.CODES), strict=True)
        for (rows, _), (codes,) in pairs:
            own = np.flatnonzero(codes)
            yield rows.take(own, axis=0), (codes[own] - 1).astype(code_type(palette))
