"""Running tasks on whatever workers can reach the scratch files, and taking results in order."""

import secrets
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...limits import ENDLESS
from ...parallel.pool import Pool
from ...parallel.task import Task
from ...parallel.threads import Threads
from ...values import stack_rows
from . import runs
from .runs import Runs
from .scratch import DamagedError, Scratch, ScratchError
from .state import Stage
from .tasks import Call, Place, perform

TASKS_SHARE = 0.7
"""Of the memory. The rest is for results on their way, and for what the allocator keeps."""
LEAST_TASK_BYTES = 8 << 20
"""Every range reads a slice of every run, so that cost grows fourfold as tasks halve."""
SMALL_ROWS = 1 << 14
"""Fewer are not worth handing over."""


class Pacer:
    """Where work may pause. This one never does."""

    most = ENDLESS
    """The work in a batch."""

    def __init__(
        self, tick: Callable[[], None] = lambda: None,
        doing: Callable[[str, str], None] = lambda *_: None,
    ) -> None:  # fmt: skip
        self.tick, self.doing = tick, doing
        """`tick` is called often, and may raise `StoppedError`."""

    @property
    def due(self) -> bool:
        """Whether `allow` would commit."""
        return False

    def allow(self) -> None:
        self.tick()

    def did(self, work: int) -> None:
        pass


class CrampedError(Exception):
    """There is too little memory. The message has `{}` for the option that would do."""

    def __init__(self, message: str, memory: float) -> None:
        super().__init__(message)
        self.memory = memory


class Runner:
    def __init__(self, pool: Pool, folder: Path, memory: int, threads: int, pacer: Pacer) -> None:
        self.rules, self.memory, self.pacer = pool.worker.rules, memory, pacer
        share = int(TASKS_SHARE * memory) // (threads + 1)
        self.scratch = Scratch(folder, max(share, LEAST_TASK_BYTES))
        self.threads, self._pool = Threads(pool.worker, threads), pool
        self.shared = pool.remote
        """Whether a cluster is still thought to see the files. If not, it gets only the rules."""
        self._sign = self.scratch.path(secrets.randbits(62))

    @property
    def expands_files(self) -> bool:
        """Whether the rules run well where the files are."""
        return self.shared if self._pool.remote else self.rules.objects is None

    def width(self, place: Place = Place.FILES) -> int:
        return self._pool_for(place).width

    def _pool_for(self, place: Place) -> Pool:
        far = place is Place.RULES or (place is Place.FILES and self.shared)
        return self._pool if far else self.threads

    def each(self, calls: Iterable[Call]) -> Iterator[tuple[Call, Any]]:
        """It pauses only while a result is still to come, so a loop over it ends unpaused."""
        under_way: deque[tuple[Call, Pool, Task[Any] | None]] = deque()
        todo, depth = iter(calls), 1
        try:
            while True:
                while len(under_way) < depth and (call := next(todo, None)):
                    pool = self._pool_for(call.place)
                    under_way.append((call, pool, self._start(call, pool)))
                    depth = 2 * pool.width + 1
                if not under_way:
                    return
                self.pacer.allow()
                call, pool, task = under_way.popleft()
                if task is None:
                    result = call.function(self.rules, self.scratch, *call.arguments)
                else:
                    result = pool.result(task, self.pacer.tick)
                self.pacer.did(max(call.rows, 1))
                yield call, result
        finally:
            for _, _, task in under_way:
                if task is not None:
                    task.cancel()

    def _start(self, call: Call, pool: Pool) -> Task[Any] | None:
        if call.rows < SMALL_ROWS if call.small is None else call.small:
            return None
        scratch = None if call.place is Place.RULES else self.scratch
        if sign := self._sign if pool.remote and scratch else None:
            with self.scratch.explained():
                sign.parent.mkdir(parents=True, exist_ok=True)
                sign.touch()
        return pool.submit(perform, scratch, sign, call._replace(tag=None))

    def sweep(
        self, stage: Stage, function: Callable[..., Any], sources: Sequence[Runs], *arguments: Any,
        words: int | None = None,
    ) -> Iterator[Any]:  # fmt: skip
        """From the cursor on, call a function with each range's slices of some sources.

        A range in which the first source has nothing is left out. Keys that share their first
        `words` are in one range.
        """
        total = sum(source.weight * file.count for source in sources for file in source.files)
        widest = max((file.words for source in sources for file in source.files), default=1)
        size = min(0.8 * self.scratch.rows(widest), max(total / (2 * self.width()), 2 * SMALL_ROWS))
        low = np.array(stage.cursor or [0], np.uint64)
        cuts = runs.beyond(runs.cuts(self.scratch, sources, max(size, 1), words), low)
        calls = (
            Call(function, (*slices, *arguments), sum(some.rows for some in slices))
            for slices in runs.ranges(self.scratch, sources, stack_rows([low[None], cuts]))
            if slices[0].files
        )
        for call, result in self.each(calls):
            high = call.arguments[0].high
            stage.cursor = None if high is None else high.tolist()
            yield result
        stage.cursor = None

    def together(self, work: Callable[[], None]) -> None:
        """Call it on every thread, and wait for all."""
        call = Call(lambda *_: work(), (), 0)
        count = self.threads.width
        wait(
            tasks := [self.threads.submit(perform, self.scratch, None, call) for _ in range(count)]
        )
        for task in tasks:
            task.result()

    def close(self) -> None:
        self.threads.close()
        with suppress(OSError):
            self._sign.unlink()


@contextmanager
def temporary_runner(pool: Pool, memory: int, threads: int, pacer: Pacer) -> Iterator[Runner]:
    """For work that does not resume. Its scratch is in the system's temporary folder."""
    with (
        tempfile.TemporaryDirectory(prefix="negastore-") as folder,
        closing(Runner(pool, Path(folder), memory, threads, pacer)) as runner,
    ):
        try:
            yield runner
        except DamagedError:
            raise ScratchError(f"A temporary file in {folder} was lost. Try again.") from None
        except ScratchError as error:
            raise ScratchError(f"{error} To use another disk, set TMPDIR.") from None
