"""What building and checking have to work with: memory and threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

BUFFER_SHARE, MOST_BUFFER_BYTES = 0.2, 256 << 20


class CrampedError(Exception):
    """There is too little memory. The message goes before the amount that would do."""

    def __init__(self, message: str, room: float) -> None:
        super().__init__(message)
        self.memory = min(room / (1 - BUFFER_SHARE), room + MOST_BUFFER_BYTES)


class Resources:
    def __init__(
        self, memory: int, threads: int, tick: Callable[[], None] = lambda: None,
        doing: Callable[[str, str], None] = lambda *_: None,
    ) -> None:  # fmt: skip
        self.buffers = buffer_bytes(memory)
        """The bytes for all that is on its way: to and from workers, and to the database."""
        self.room = memory - self.buffers
        """The bytes for arrays that have a row for each position or move."""
        self.threads = threads
        self.tick = tick
        """Is called often, and may raise to give the work up."""
        self._doing = doing
        self._pool = ThreadPoolExecutor(threads, "negastore-tablebase")

    def note(self, phase: str, how_far: str = "") -> None:
        self._doing(phase, f"{phase}: {how_far}" if how_far else phase)

    def need(self, room: float, message: str) -> None:
        if room > self.room:
            raise CrampedError(message, room)

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, on threads. The items are drawn by the caller's, only as they are needed."""
        under_way: deque[Future[Result]] = deque()
        for item in items:
            self.tick()
            if self.threads == 1:
                yield work(item)
                continue
            under_way.append(self._pool.submit(work, item))
            if len(under_way) > self.threads:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def buffer_bytes(memory: int) -> int:
    return min(int(BUFFER_SHARE * memory), MOST_BUFFER_BYTES)


def percent(done: int, whole: int) -> str:
    return f"{100 * done // max(whole, 1)}%"
