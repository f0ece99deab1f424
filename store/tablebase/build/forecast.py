"""How many positions, how much disk and how much time a build is likely to take."""

import logging
import math
import shutil
from collections import Counter
from itertools import accumulate
from time import monotonic

from .scratch import ScratchError
from .state import Tier
from .work import Work, files_in

INTERVAL = 1.0
BACKWARDS = 1.5
"""Solving and packing a position take about so many times as long as finding it."""
IN_HAND_BYTES, IN_HAND_FACTOR = 16, 2.5
"""Solving a tier takes so many more bytes for each position, or times those that it has."""
LEAST_FREE = 32 * 10**6
LONGEST_SERIES = 1000
FURTHEST = 300
"""A guess at more than so many times what has been found may be out by any factor."""


def continued(sizes: list[int]) -> list[float] | None:
    """How the sizes of plies or tiers go on, if their logarithms lie on a parabola.

    It looks at every other one, since the two players' often differ. None if they grow unchecked.
    """
    if len(sizes) < 5 or not all(sizes[-5:]):
        return None
    first, second, last = map(math.log, sizes[-5::2])
    bend, later = min((last - 2 * second + first) / 4, 0), list[float]()
    slope = (last - second) / 2 + bend / 2
    while last >= 0:
        last += (slope := slope + bend)
        if len(later) == LONGEST_SERIES or last > math.log(2**63):
            return None
        later.append(math.exp(last))
    return later


def most_disk(tiers: list[float], total: float, each: float) -> float:
    """Tiers are solved from the last. Those before the one in hand take `each` bytes of scratch
    for a position, and those after it one byte of the store."""
    in_hand = max(IN_HAND_BYTES, IN_HAND_FACTOR * each)
    peaks = (
        each * kept + (in_hand + 1) * size + max(total - kept, 0)
        for size, kept in zip(tiers, accumulate(tiers), strict=True)
    )
    return max(each * total, *peaks)


class Forecast:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.text = ""
        """To end a note with."""
        self.seconds_left: float | None = None
        self._in_hand: tuple[Tier, float] | None = None
        self._due, self._warned, self._free = monotonic() + INTERVAL, False, 0
        self._since: tuple[str, float, float] = "", 0, 0
        """The phase, and the time and the work when it was first seen."""

    def at(self, tier: Tier, solved: float) -> None:
        self._in_hand = tier, solved

    def update(self) -> None:
        """Raises `ScratchError` if the disk would be full before the next time."""
        if (began := monotonic()) < self._due or self._in_hand is None:
            return
        folder = self._work.scratch.folder
        with self._work.scratch.explained():
            free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
        last, self._free = self._free, free
        if free < max(LEAST_FREE, min(2 * (last - free), 100 * LEAST_FREE)):
            raise ScratchError(f"The disk of {folder} has only {_size(free)} left.")
        self._project(*self._in_hand)
        self._due = monotonic() + max(INTERVAL, 50 * (monotonic() - began)) * bool(INTERVAL)

    def _project(self, tier: Tier, solved: float) -> None:
        work, expanding = self._work, self._work.progress.phase == "expanding"
        tiers = work.tiers.values()
        found, finished = sum(t.count for t in tiers), sum(t.count for t in tiers if t.index)
        sizes = [work.tiers[n].count for n in sorted(work.tiers) if n < tier.number]
        if not (by_tier := len(sizes) >= 5):
            plies = Counter[int]()
            for layer in tier.layers:
                plies[layer.ply] += layer.run.count
            sizes = [*plies.values()][: -1 if work.stage.cursor else None]
        later = continued(sizes) if expanding else []
        if later is None or sum(later) > FURTHEST * found:
            self.text, self.seconds_left = "", None
            return
        more = max(sum(later) - (tier.count if by_tier else 0), 0)
        total = found + more
        done = sum(one.expanded for one in tiers) + BACKWARDS * (finished + solved * tier.count)
        self._time(done, total * (1 + BACKWARDS))
        if not expanding:
            self.text = f"; {(finished + solved * tier.count) / total:.0%} of {found:,} positions"
            return
        held = 8 * sum(file.size for file in files_in([[t.layers, t.pieces] for t in tiers]))
        each = held / max(sum(one.expanded for one in tiers), 1)
        if by_tier:
            whole = [*sizes, *later]
        else:
            whole = [work.tiers[n].count + more * (n == tier.number) for n in sorted(work.tiers)]
        disk = most_disk(whole, total, each)
        self.text = f"; about {float(f'{total:.2g}'):,.0f} in all, and {_size(disk)} of disk"
        if disk - held > self._free and not self._warned:
            self._warned = True
            logging.getLogger(__name__).warning(
                "This build is heading for about %s of scratch, and the disk of %s has %s free. It "
                "stops before that is full, and can go on with --work-dir on a larger disk.",
                _size(disk), work.scratch.folder, _size(self._free),
            )  # fmt: skip

    def _time(self, done: float, whole: float) -> None:
        phase, now = self._work.progress.phase, monotonic()
        if self._since[0] != phase:
            self._since = phase, now, done
        _, began, before = self._since
        if done > before:
            self.seconds_left = max(whole - done, 0) * (now - began) / (done - before)


def _size(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"
