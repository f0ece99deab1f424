"""The full solve: expand everything that can be reached from a root.

Nodes that the solve has reached carry its root's number, and those whose children it has yet to
reach wait on a stack in the store. Going deep first lets most nodes be written once, finished.
"""

from functools import partial

import numpy as np

from ..db import records
from ..db.schema import TERMINAL
from ..graph.layout import NEW_ROW, is_final
from ..values import Array, distinct
from .run import Run

FIRST_PASS = 4096
PASS_GROWTH = 4
"""Finality is worked out whenever the graph has grown by this factor."""


class FullSolve:
    def __init__(self) -> None:
        self._swept: set[int] | None = None
        self._graph: object = None

    def __call__(self, run: Run, root: int) -> None:
        graph = run.graph
        database = graph.outbox.database
        if self._swept is None or self._graph is not graph:
            self._swept, self._graph = records.swept_numbers(database), graph
        number = records.root_number(database, root)
        if number in self._swept:
            return
        self._sweep(run, root, number, np.array([number, *self._swept], np.int32))
        run.settle()
        if run.rules.identity.loops or not is_final(graph.record(root)):
            run.find_limits(everywhere=True)
        graph.outbox.add(partial(records.mark_swept, root=root))
        graph.forget_queue(number)
        self._swept.add(number)

    def _sweep(self, run: Run, root: int, number: int, reached: Array) -> None:
        graph = run.graph
        agenda = graph.queue(number)

        def reach(slots: Array) -> None:
            nodes = graph.ws.nodes
            new = (nodes["kind"][slots] != TERMINAL) & ~np.isin(nodes["sweep"][slots], reached)
            slots = distinct(slots[new])
            nodes["sweep"][slots] = number
            graph.ws.touch(slots, NEW_ROW)
            agenda.push(nodes["id"][slots])

        if not agenda:
            reach(np.array([graph.slot(root)]))
        next_pass = max(FIRST_PASS, graph.nodes * PASS_GROWTH)
        while agenda:
            if run.rules.identity.loops and graph.nodes >= next_pass:
                run.find_limits()
                next_pass = graph.nodes * PASS_GROWTH
            count = run.allow(graph.wave)
            slots = graph.load(agenda.pop(count))
            graph.load_children(slots)
            run.expand(slots)
            reach(graph.ws.fan(slots).children)
            run.settle()
