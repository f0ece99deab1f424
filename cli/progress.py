"""The progress line of a run, on standard error."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import negastore

from . import signals
from .describe import interval
from .output import CLEAR_LINE, harmless, size_parts, size_text, time_text, warn

# In a log, lines come at growing intervals, so that a month's run writes little.
FIRST_LOG_SECONDS, MAX_LOG_SECONDS = 1.0, 300.0
REPEAT_SECONDS = 60.0
"""A new phase is logged at once, but a long list goes through the same ones for each position."""


class ProgressLine:
    """A run's progress callback, which also stops the run once a signal has come."""

    def __init__(self) -> None:
        self.live = sys.stderr.isatty()
        self._next_log = FIRST_LOG_SECONDS
        self._phase: str | None = None
        self._announced: dict[str | None, float] = {}

    def __call__(self, progress: negastore.Progress) -> bool:
        signals.defer(True)
        phase = progress.phase
        if self.live:
            width = shutil.get_terminal_size().columns - 1
            sys.stderr.write(CLEAR_LINE + harmless(self._text(progress))[:width])
            sys.stderr.flush()
        elif progress.seconds >= self._next_log or self._is_news(phase, progress.seconds):
            self._next_log = progress.seconds + min(1 + progress.seconds / 2, MAX_LOG_SECONDS)
            warn(self._text(progress))
        self._phase = phase
        return not signals.exit_status()

    def _is_news(self, phase: str | None, seconds: float) -> bool:
        last = self._announced.get(phase, -REPEAT_SECONDS)
        if phase == self._phase or seconds < last + REPEAT_SECONDS:
            return False
        self._announced[phase] = seconds
        return True

    def _text(self, progress: negastore.Progress) -> str:
        seconds = max(progress.seconds, 1e-3)
        if signals.exit_status():
            rate = "committing (Ctrl-C again stops at once)"
        elif progress.note and progress.phase:
            rate = progress.note
        elif progress.playouts:
            rate = f"{progress.playouts / seconds:,.0f} playouts/s"
        elif progress.probed:
            rate = f"{progress.probed / seconds:,.0f} probed/s"
        else:
            rate = f"{progress.expanded / seconds:,.0f} expanded/s"
        parts = [f"{progress.roots_done:,}/{progress.roots:,} solved"] * (progress.roots > 1)
        parts += [
            f"bounds {interval(progress.low, progress.high)}",
            ", ".join(size_parts(progress.nodes, None, progress.entries)),
        ]
        if progress.note and not progress.phase:  # ahead of what a narrow terminal cuts off
            parts.insert(-1, progress.note)
        return "  ".join([time_text(progress.seconds), *parts, rate, size_text(progress.bytes)])


@contextmanager
def watching() -> Iterator[ProgressLine]:
    """Surrounds a run: gives its progress callback, and defers signals to that from its first call.

    Until then there is nothing to commit, and reading the input may take long.
    """
    line = ProgressLine()
    try:
        yield line
    finally:
        signals.defer(False)
        if line.live:
            sys.stderr.write(CLEAR_LINE)
            sys.stderr.flush()
