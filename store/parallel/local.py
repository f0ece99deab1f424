"""The pool that suits a game on this machine."""

from collections.abc import Callable

from ..rules.interface import Rules
from .pool import Pool
from .task import Worker
from .threads import Threads

PROCESS_BYTES = 96 << 20
"""What a process takes before it has a table."""


def local_pool(
    rules: Rules, count: int, memory: int, worker: Callable[[Rules, int], Worker] = Worker
) -> Pool:
    """`worker` gives this process's, with its share of the `memory` that is for all."""
    if rules.objects is None:
        return Threads(worker(rules, memory), count)
    from .processes import Processes

    count = min(count, 1 + memory // (2 * PROCESS_BYTES))
    return Processes(worker(rules, (memory - (count - 1) * PROCESS_BYTES) // count), count - 1)
