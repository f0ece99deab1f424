"""Where probes and playouts run."""

from collections.abc import Callable

from ...rules.interface import Rules
from ..probes import Prober
from .threads import Workers

PROCESS_BYTES = 96 << 20
"""What a process takes before it has a table."""


def local_workers(
    rules: Rules, count: int, memory: int, prober: Callable[[int], Prober]
) -> Workers:
    """`prober` gives this process's, with a table of so many bytes out of the `memory` for all."""
    if rules.objects is None:
        return Workers(rules, count, lambda: prober(memory))
    from .processes import Processes

    processes = min(count, 1 + memory // (2 * PROCESS_BYTES))
    table = (memory - (processes - 1) * PROCESS_BYTES) // processes
    return Processes(rules, count, processes - 1, table, lambda: prober(table))
