"""Best moves that end the game, from a prober that counts no plies.

Its moves are right, but two of them may lead to each other. So none is stored. Once a node's
children bear its evidence out, that is withdrawn, and ordinary propagation derives both the bound
and the move, which then makes progress. A bound that does not come back gets its evidence again.
"""

import numpy as np

from ...evidence import Evidence, Source
from ...values import Ids, seen_by_parent
from ..job import Job


def derive(job: Job, ids: Ids) -> None:
    graph = job.graph
    known = graph.evidence(ids)
    for slots in graph.waves(np.array(list(known), np.int64)):
        slots = slots[graph.nodes(slots).expanded]
        if len(slots) == 0:
            continue
        nodes, fan = graph.nodes(slots), graph.edges(slots)
        children = graph.nodes(fan.children)
        low, _ = seen_by_parent(children.low, children.high, fan.same_player)
        borne_out = fan.greatest(low) >= nodes.low
        withdrawn, lows = nodes.id[borne_out], nodes.low[borne_out]
        graph.retract(withdrawn)
        while graph.pending:  # within the batch, so that no stored bound is ever seen to fall
            graph.propagate()
        slots = graph.load(withdrawn)
        if (lost := graph.nodes(slots).low < lows).any():
            highs = np.full(lost.sum(), graph.extreme)
            graph.tighten(slots[lost], Evidence(Source.PROBE, lows[lost], highs))
