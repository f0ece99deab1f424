"""The part of `verify` that concerns tablebases, and the nodes that rest on them."""

from collections.abc import Iterator
from contextlib import closing

from ..errors import Error
from ..evidence import Source
from ..graph.graph import Graph
from ..limits import cores
from ..parallel.local import local_pool
from ..rules.compiled.widening import widening
from ..rules.interface import Rules
from ..search.budget import Memory, for_tablebase
from ..tablebase.build.runner import CrampedError, Pacer, temporary_runner
from ..tablebase.reading import Tablebases
from .heartbeat import Heartbeat
from .tablebase_entries import TablebaseCheck
from .whole_graph import GraphCheck


def entry_faults(
    tablebases: Tablebases, rules: Rules, memory: int, heartbeat: Heartbeat
) -> list[str]:
    return widening(rules, lambda: list(_entry_faults(tablebases, rules, memory, heartbeat)))


def _entry_faults(
    tablebases: Tablebases, rules: Rules, memory: int, heartbeat: Heartbeat
) -> Iterator[str]:
    shares = for_tablebase(processes=rules.objects is not None)
    table = Memory.divide(memory, shares).table
    rest, pacer = Memory.rest(memory, shares), Pacer(heartbeat, heartbeat.note)
    with (
        closing(local_pool(rules, cores(), table)) as pool,
        temporary_runner(pool, rest, cores(), pacer) as runner,
    ):
        for record in tablebases.records:
            try:
                yield from TablebaseCheck(tablebases, record, runner).faults()
            except CrampedError as error:
                raise Error(str(error).format(Memory.option(error.memory, shares))) from None


def node_faults(graph: Graph, tablebases: Tablebases) -> Iterator[str]:
    check = GraphCheck(graph)
    for slots, claimed in check.evidence(Source.TABLEBASE):
        found = tablebases.find(graph.states(slots))
        yield from check.faults(slots[found["held"] == 0], "has evidence that no tablebase holds")
        wrong = (found["low"] != claimed.low) | (found["high"] != claimed.high)
        wrong &= found["held"] == 1
        yield from check.faults(slots[wrong], "has other bounds than its tablebase")
        distances = graph.nodes(slots).distance
        wrong = (distances > 0) & (distances != found["distance"])
        yield from check.faults(slots[wrong], "has another distance than its tablebase")
