"""When a batch is over, and how much work one step may take on."""

from time import monotonic

BATCH_SECONDS = 2.0
FIRST_BATCH_SECONDS = 0.25
"""The first batches are short, so that readers soon see a run, and writing starts early."""

# Computing is far faster than writing, so most batches end on their rows, not on the clock. Every
# commit rewrites much of the index of keys, however few its rows, and so they have a minimum.
FIRST_BATCH_ROWS = 20_000
MIN_BATCH_ROWS = 500_000
WRITE_SECONDS = 1.5
LAST_BATCH_SHARE = 0.15

STEP_SECONDS = 0.3
FIRST_STEP = 8


class Pace:
    def __init__(self, batch_size: int | None, *, timed_steps: bool) -> None:
        """`timed_steps` keeps steps short for rules in Python, which may be of any speed."""
        self._batch_size = batch_size
        self._seconds = FIRST_BATCH_SECONDS
        self._rows = FIRST_BATCH_ROWS
        self._next_rows = MIN_BATCH_ROWS
        self._stride = FIRST_STEP if timed_steps else None
        self._began = self._step_began = monotonic()
        self._work = 0
        self._ended = False

    def restart(self) -> None:
        self._seconds, self._rows = BATCH_SECONDS, min(2 * self._rows, self._next_rows)
        self._began, self._work, self._ended = monotonic(), 0, False

    def wrote(self, rows: int, seconds: float) -> None:
        self._next_rows = max(MIN_BATCH_ROWS, int(rows * WRITE_SECONDS / max(seconds, 0.1)))

    def overdue(self) -> bool:
        return monotonic() - self._began >= BATCH_SECONDS

    def due(self, rows: int, remaining: float) -> bool:
        """Batches shrink as a run's time runs out, so that the last two are soon written."""
        if self._batch_size is not None:
            return self._ended or self._work >= self._batch_size
        elapsed = monotonic() - self._began
        share = min(1, LAST_BATCH_SHARE + remaining / (3 * WRITE_SECONDS))
        return rows >= min(self._rows, share * self._next_rows) or elapsed >= (
            self._seconds if self._work else BATCH_SECONDS
        )

    def step(self, most: int, *, stride: bool) -> int:
        self._step_began = monotonic()
        if self._batch_size is not None:
            most = min(most, self._batch_size - self._work)
        return min(most, self._stride) if stride and self._stride else most

    def did(self, work: int, *, ends_batch: bool) -> None:
        self._work += work
        self._ended |= ends_batch
        if self._stride is not None and work:
            affordable = work * STEP_SECONDS / max(monotonic() - self._step_began, 1e-6)
            self._stride = max(1, min(2 * self._stride, int(affordable)))
