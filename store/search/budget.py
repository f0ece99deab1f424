"""A run's limits and progress, and the question "may I go on?"."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

from ..errors import StoppedError
from ..limits import Limits

RESERVE = 16 << 20
"""Memory for what does not shrink with the rest: a wave's arrays, and the allocator's slack."""
PROGRESS_SECONDS = 0.1

Stopped: TypeAlias = Literal["done", "limit", "signal"]
Watcher: TypeAlias = Callable[["Budget"], bool]
"""Is shown a run several times a second, and says whether it may go on."""


Shares: TypeAlias = tuple[float, float, float]
FOR_GRAPH: Shares = (0.45, 0.3, 0.05)
FOR_BOTH: Shares = (0.4, 0.15, 0.25)
FOR_PROBES: Shares = (0.1, 0.05, 0.8)
FOR_COUNTING: Shares = (0.2, 0.1, 0.55)
FOR_TWO_TABLES: Shares = (0.1, 0.05, 0.4)
"""For a game whose probes count plies in a second table, of the same size."""


def for_tablebase(*, processes: bool) -> Shares:
    """It takes the rest itself. The probes' share pays for worker processes."""
    return 0.02, 0.02, 0.15 if processes else 0


class Memory(NamedTuple):
    """How a run's memory is shared out. The rest is for the copies of a batch being written."""

    working_set: int
    cache: int
    table: int

    @classmethod
    def divide(cls, total: int, shares: Shares) -> "Memory":
        usable = total - min(total // 6, RESERVE)
        return cls(*(int(usable * share) for share in shares))

    @classmethod
    def rest(cls, total: int, shares: Shares) -> int:
        return cls.divide(total, (1 - sum(shares), 0, 0)).working_set

    @staticmethod
    def option(rest: float, shares: Shares) -> str:
        """The option that leaves so many bytes beside some shares."""
        usable = rest / (1 - sum(shares))
        return f"--memory {int(min(usable * 6 / 5, usable + RESERVE)) // 10**6 + 2}MB"


class Activity(NamedTuple):
    """What a run is doing, if that is not plain searching."""

    phase: str | None = None
    """A few fixed words, for programs."""
    note: str | None = None
    """The same for people, with how far it has got."""


class Standing(NamedTuple):
    """How far the work on a root has got."""

    note: str | None = None
    seconds_left: float | None = None


COMPILING = Activity("compiling", "compiling, which can take a minute")


class TurnOverError(StoppedError):
    """Unwinds the search from one root of a list, which will go on in the next round."""


class Budget:
    def __init__(self, limits: Limits, extreme: int, watcher: Watcher) -> None:
        self.limits = limits
        self.expanded = self.playouts = self.probed = self.batches = self.roots_done = 0
        self.roots = self.nodes = self.entries = self.bytes = 0
        self.place = 0
        """That of the root in hand, among the run's."""
        self.turn_ends: float | None = None
        self.bounds = (-extreme, extreme)
        self.activity, self.standing = Activity(), Standing()
        self.compiling = False
        self.log_activity: Callable[[], None] = lambda: None
        """Shows it to the store's readers, for whom no batch will come for a while."""
        self._deferred: Exception | None = None
        self.refresh: Callable[[], None] = lambda: None
        """Brings the figures up to date, before they are shown."""
        self.signalled = False
        self._watcher = watcher
        self._began = self._next_report = monotonic()

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    def doing(self, phase: str | None, note: str | None = None) -> None:
        self.activity = Activity(phase, phase and (note or phase))

    @property
    def shown(self) -> Activity:
        if self.compiling:
            return COMPILING
        return self.activity if self.activity.phase else Activity(None, self.standing.note)

    @property
    def seconds_left(self) -> float | None:
        """Of the whole run, so not while other roots wait."""
        return self.standing.seconds_left if self.roots - self.roots_done <= 1 else None

    def report(self) -> bool:
        """Show the figures as they are, and say whether the run has been told to stop."""
        self.raise_deferred()
        if self.compiling:
            self.log_activity()
        if not self._watcher(self):  # `|=` would undo a Ctrl-C that came during the call
            self.signalled = True
        self._next_report = monotonic() + PROGRESS_SECONDS
        return self.signalled

    def report_aside(self) -> None:
        """Report from inside a library, which would take an error for one of its own."""
        try:
            self.report()
        except Exception as error:
            self._deferred = error
            self.report_soon()

    def raise_deferred(self) -> None:
        error, self._deferred = self._deferred, None
        if error is not None:
            raise error

    def report_soon(self) -> None:
        self._next_report = monotonic()

    def poll(self) -> bool:
        """Like `report`, for calling often."""
        if monotonic() >= self._next_report:
            self.refresh()
            self.report()
        return self.signalled

    @property
    def remaining(self) -> float:
        return self.limits.max_time - self.seconds

    def check(self, grace: float = 0) -> None:
        """Raise `StoppedError` unless the run may go on, if need be for so long past its time."""
        if self.poll() or self.remaining <= -grace:
            raise StoppedError

    def check_turn(self) -> None:
        """Like `check`, where the search can also give way to another root's."""
        self.check()
        if self.turn_ends is not None and self.seconds >= self.turn_ends:
            raise TurnOverError

    @contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        """Unless the caller handles Ctrl-C, commit first and raise `KeyboardInterrupt` after."""
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return

        def interrupt(*_: object) -> None:
            self.signalled = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            pressed = signal.signal(signal.SIGINT, signal.default_int_handler) is not interrupt
        if pressed:
            raise KeyboardInterrupt
