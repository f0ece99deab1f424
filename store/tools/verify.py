"""Checking a whole store, trusting none of its bounds."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import closing
from itertools import islice

import numpy as np

from ..db import records, schema
from ..db.database import DamageError, Database
from ..db.outbox import Outbox
from ..db.schema import EXPANDED, UNEXPANDED
from ..errors import GameError
from ..graph.graph import Graph
from ..graph.propagation import GROUNDED, GROUNDED_BY_BEST
from ..graph.scratch import Scratch
from ..limits import cores
from ..results import Verification
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.audit import bound_breaks, faults, given_bounds, rule_breaks, tally_breaks
from ..search.probes.compiled import Prober, can_probe
from ..search.run import Memory
from ..search.workers.threads import Workers
from ..values import Array

MAX_PROBLEMS = 20
FIRST_REPORT_SECONDS, MAX_REPORT_SECONDS = 5.0, 300.0

ATTACHED = {
    schema.limits: "a mark of finality",
    schema.tally: "visits",
    schema.edge_tally: "visits of moves",
    schema.evidence: "evidence",
    schema.root: "a root",
}
"""The tables whose rows each belong to a node, and what to call such a row."""


class Heartbeat:
    """Logs, at growing intervals, what a long check is doing."""

    def __init__(self) -> None:
        self.doing = ""
        self._began = time.monotonic()
        self._next = FIRST_REPORT_SECONDS

    def __call__(self) -> None:
        if (seconds := time.monotonic() - self._began) >= self._next:
            self._next = seconds + min(seconds, MAX_REPORT_SECONDS)
            logging.getLogger(__name__).info("%.0f s  %s", seconds, self.doing)


def verify(
    database: Database, identity: Identity, rules: Rules | None, memory: int, *, deep: bool
) -> Verification:
    """`rules` is None for a store whose caller has them."""
    shares = Memory.divide(memory, probes=False)
    database.set_cache(shares.cache)
    graph = Graph(Outbox(database), identity.extreme, shares.working_set)
    graph.tick = heartbeat = Heartbeat()
    problems: list[str] = []
    try:
        problems += islice(_local_problems(graph, rules, heartbeat), MAX_PROBLEMS)
        # Without loops the local checks are a proof, but only a built-in game is taken at its word.
        if not problems and (identity.loops or rules is None or not rules.vouched):
            heartbeat.doing = "deriving the bounds afresh"
            problems += _ungrounded(graph)
        if not problems and deep and rules is not None and can_probe(rules):
            heartbeat.doing = "searching the probed bounds again"
            graph.spill()
            shares = Memory.divide(memory, probes=True)
            database.set_cache(shares.cache)
            graph.memory = shares.working_set
            problems += islice(_wrong_probes(graph, rules, shares.table), MAX_PROBLEMS)
    except (DamageError, GameError) as error:
        problems.append(str(error))
    return Verification(not problems, graph.nodes, graph.edges, problems)


def _local_problems(graph: Graph, rules: Rules | None, heartbeat: Heartbeat) -> Iterator[str]:
    database = graph.outbox.database
    yield from (f"The file is damaged: {fault}." for fault in database.structural_faults())
    for table, count in ((schema.node, graph.nodes), (schema.edge, graph.edges)):
        if (found := records.count_rows(database, table)) != count:
            what = table.name.removeprefix("ns_")
            yield f"The store has {found} {what}s, but its batches added {count}."
    if records.count_rows(database, schema.batch) != graph.committed.batches:
        yield "The log of batches has gaps."
    # Evidence is taken on trust, so there must be none where nothing could have given any.
    if rules is not None and not can_probe(rules) and records.has_rows(database, schema.evidence):
        yield "The store has evidence, but its game cannot be probed."
    swept = list(records.swept_numbers(database))
    settled, edges = not graph.pending, 0
    unclaimed = {table: records.count_rows(database, table) for table in ATTACHED}
    for slots in graph.everything():
        if rules is not None:
            yield from rule_breaks(graph, rules, slots)
        yield from bound_breaks(graph, slots, settled=settled)
        nodes = graph.ws.records(slots)
        heartbeat.doing = f"checked {graph.nodes - nodes['id'][0] + 1:,} of {graph.nodes:,} nodes"
        edges += int(nodes["count"].sum())
        skipped = np.isin(nodes["sweep"], swept) & (nodes["kind"] == UNEXPANDED)
        yield from faults(graph, slots[skipped], "was left out of a full solve that has ended")
        if graph.ws.tallied:
            yield from tally_breaks(graph, slots)
        for table in ATTACHED:
            if unclaimed[table]:
                unclaimed[table] -= _attached_rows(database, table, nodes)
    if edges < graph.edges:
        yield f"{graph.edges - edges} edges are missing, or leave nodes that are not expanded."
    if not graph.ws.tallied and records.has_rows(database, schema.edge_tally):
        yield "Moves have visits, but no node has."
    for table, count in unclaimed.items():
        if count:
            yield f"The store has {ATTACHED[table]} for a node that is missing or can have none."


def _attached_rows(database: Database, table: schema.Table, nodes: Array) -> int:
    """The working set reads these rows for expanded nodes only, but the views read them all."""
    if table in (schema.limits, schema.edge_tally):
        nodes = nodes[nodes["kind"] == EXPANDED]
    by = table.primary_key.columns.keys()[0]
    return len(database.select(table, by, nodes["id"], by)[by])


def _ungrounded(graph: Graph) -> list[str]:
    """Bounds that only prop each other up round a loop, and best moves that never end the game."""
    stalled = _unreached(graph, GROUNDED_BY_BEST, "has a best move that goes round a loop for ever")
    if not stalled:
        return []
    what = "has bounds that rest on a loop, not on terminal values or evidence"
    return _unreached(graph, GROUNDED, what) or stalled


def _unreached(graph: Graph, mode: int, what: str) -> list[str]:
    """Propagate afresh from terminal values and evidence, and list nodes that claim more."""
    with Scratch(graph) as scratch:
        work = scratch.queue()
        for slots in graph.everything():
            low, high = given_bounds(graph, slots)
            scratch.mark(slots, low=low, high=high)
            work.push(graph.ws.nodes["id"][slots[graph.ws.nodes["kind"][slots] == EXPANDED]])
        scratch.propagate(work, mode)
        for slots in graph.everything():
            nodes, marks = graph.ws.records(slots), graph.ws.scratch.take(slots)
            short = (marks["low"] < nodes["low"]) | (marks["high"] > nodes["high"])
            if short.any():
                return list(faults(graph, slots[short], what))
    return []


def _wrong_probes(graph: Graph, rules: Rules, table: int) -> Iterator[str]:
    """Search every probed bound again, to the end."""
    database = graph.outbox.database
    prober, stop = Prober(rules, table), np.zeros(1, np.uint8)
    with closing(Workers(rules, cores(), lambda: prober)) as workers:
        try:
            # The newest are the deepest, whose results shorten the searches above them.
            for last in range(graph.nodes, 0, -(wave := graph.wave)):
                graph.make_room()
                evidence = database.scan(schema.evidence, "id", last - wave + 1, last)
                yield from _search_again(graph, workers, evidence, stop)
        finally:
            stop[0] = 1


def _search_again(
    graph: Graph, workers: Workers, evidence: dict[str, Array], stop: Array
) -> Iterator[str]:
    claims = []
    for slot, low, high in zip(
        graph.load(evidence["id"]), evidence["low"].tolist(), evidence["high"].tolist(), strict=True
    ):
        state = graph.ws.states[slot].copy()
        if low > -graph.extreme:
            claims.append(
                (slot, low, graph.extreme, workers.probe(state, low - 1, low, None, stop))
            )
        if high < graph.extreme:
            claims.append(
                (slot, -graph.extreme, high, workers.probe(state, high, high + 1, None, stop))
            )
    for slot, low, high, future in claims:
        while wait([future], 0.1).not_done:  # short waits let Ctrl-C through
            graph.tick()
        probed = future.result()
        if probed is None or probed.lows[0] < low or probed.highs[0] > high:
            yield from faults(
                graph, np.array([slot]), "has a probed bound that a new search refutes"
            )
