"""How far an alpha-beta proof has got, in the game's words, and how long the rest may take."""

from time import monotonic
from typing import NamedTuple

from ...values import Keys, stack_states
from ..budget import Standing
from ..job import Job
from ..probes.thresholds import LOPSIDED
from .forecast import Level, OtherTests, nodes_left

MOST_NAMED = 4
LEAST_PROBES = 8
"""Before so many probes' worth of nodes, it is too early to tell."""
WIDEST_RANGE = 300
UNITS = ("s", 1), ("min", 60), ("h", 3600), ("days", 86_400), ("years", 31_557_600)


class Line(NamedTuple):
    """From the root down."""

    threshold: int
    levels: list[Level]
    keys: Keys
    """Of the child in hand, at each level."""
    tests: OtherTests


class Gauge:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._since: tuple[float, int] | None = None
        """The time and the nodes at the first reading, which comes after compiling and loading."""

    def standing(self, line: Line, probe_nodes: int) -> Standing:
        job, now = self._job, monotonic()
        began, before = self._since = self._since or (now, job.budget.probed)
        words, spent = self._words(line), sum(line.levels[0].failed + line.levels[0].open)
        root = job.graph.node(job.root)
        # Tests far from the value say nothing of what those next to it will take.
        ranging = abs(line.threshold) >= LOPSIDED - 1 and root.high - root.low > 2 * LOPSIDED
        ranging &= job.workers.prober.bounded
        early = spent + sum(line.tests.costs) < LEAST_PROBES * probe_nodes
        if not (ranging or early or job.budget.probed == before):
            each = (now - began) / (job.budget.probed - before)
            low, middle, high = (each * nodes_left(line.levels, line.tests, probe_nodes)).tolist()
            if high < WIDEST_RANGE * max(low, 1):
                left = f"about {rough(middle)} left ({rough(low)} to {rough(high)})"
                return Standing(f"{words}; {left}", round(middle, 1))
        return Standing(f"{words}; too early to tell how long")

    def _words(self, line: Line) -> str:
        """At the first level where a hard move has been refuted."""
        levels = line.levels[: MOST_NAMED + 1]
        depth = next((at for at, level in enumerate(levels) if any(level.failed)), len(levels) - 1)
        names = self._names(line.keys[:depth])
        failed, going, _ = levels[len(names)]
        count = f"{len(failed)} of {len(failed) + len(going)}"
        words = f"after {' '.join(names)}, {count} replies" if names else f"{count} moves"
        asked = f"at least {line.threshold}? " * (self._job.rules.identity.extreme > 1)
        return f"{asked}{words} refuted"

    def _names(self, keys: Keys) -> list[str]:
        """As seen from the position that was asked about. Stored ones may be turned."""
        rules, (text, state), names = self._job.rules, self._job.asked, []
        for key in keys:
            moves = rules.successors(state, text)
            theirs = rules.identify(stack_states([move.state for move in moves]))[0]
            if not (same := theirs == key).any():  # a game need not list all its symmetries
                break
            name, text, state, _ = moves[int(same.argmax())]
            names.append(name)
        return names


def rough(seconds: float) -> str:
    name, size = next((unit for unit in reversed(UNITS) if seconds >= 2 * unit[1]), UNITS[0])
    return f"{float(f'{max(seconds / size, 1):.2g}'):,.0f} {name}"
