"""UCT on the stored graph.

Playouts go in waves, which descend together a level at a time under virtual loss. A wave's size
depends only on the root's visits and the batch size, and a playout's random numbers only on the
seed and its number. So the statistics do not depend on kills, memory or workers.
"""

import math
from typing import Any

import numpy as np

from ...db.schema import EXPANDED, UNEXPANDED
from ...graph.graph import Graph, StoppedError
from ...graph.layout import LINKED, NONE, Arrays, is_final, seen
from ...graph.tallies import DESCENT, STEP, Descents, back_up, clamped_mean
from ...native.jit import inline, lean_kernel
from ...rules.zobrist import splitmix
from ...values import Array, as_mean
from ..expansion import expand
from ..run import Run

WAVE_SHARE = 32
"""A wave is at most this fraction of the root's visits, so virtual loss distorts little."""
MOVES_A_WAVE = 16_384
"""Bounds a wave's size times the root's moves, and so the memory that one level can need."""
MIN_WAVE_LIMIT, MAX_WAVE_LIMIT, PYTHON_WAVE_LIMIT = 16, 2048, 64

# A node is expanded once it has had a third as many visits as the root has moves, within these.
MIN_VISITS_TO_EXPAND, MAX_VISITS_TO_EXPAND = 8, 32

UNWARY_PLIES = 64
"""In a game without loops, descents look for one only beyond this mean length."""

FIRST_PASS = 1024
"""In a game with loops, finality is worked out at this many visits, and at each doubling."""


@inline
def _select(g: Arrays, slot: int, exploration: float, extreme: int) -> int:
    """The edge with the best UCB1 score, or the first that is untried."""
    nodes, edges, tallies, edge_tallies = g.nodes, g.edges, g.tallies, g.edge_tallies
    node, tally = nodes[slot], tallies[slot]
    spread = exploration * math.sqrt(math.log(max(1, tally["visits"] + tally["in_flight"])))
    best, best_score = node["first"], -math.inf
    for place in range(node["first"], node["first"] + node["count"]):
        edge, counts = edges[place], edge_tallies[place]
        child = nodes[edge["child"]]
        _, high = seen(child["low"], child["high"], edge["same_player"])
        if high < node["low"] or high == -extreme:
            continue
        visits = counts["visits"] + counts["in_flight"]
        if visits == 0:
            return place
        mean = clamped_mean(child, tallies[edge["child"]], extreme)
        total = (counts["visits"] - counts["loops"]) * (mean if edge["same_player"] else -mean)
        score = (total - counts["in_flight"]) / visits + spread / math.sqrt(visits)
        if score > best_score:
            best, best_score = place, score
    return best  # type: ignore[no-any-return]


@inline
def _meets_its_path(edges: Array, steps: Array, head: Any) -> bool:
    step = head["step"]
    while step != NONE and edges[steps[step]["edge"]]["parent"] != head["slot"]:
        step = steps[step]["previous"]
    return bool(step != NONE)


@lean_kernel
def _descend(
    g: Arrays, heads: Array, steps: Array, used: int, exploration: float, extreme: int, loops: bool
) -> int:
    """Take all descents down, until they end or lack edges or room. Returns the steps used."""
    nodes, edges, tallies = g.nodes, g.edges, g.tallies
    while True:
        going, blocked = 0, False
        for row in range(len(heads)):
            head = heads[row]
            node = nodes[head["slot"]]
            if head["step"] != NONE and not head["ended"]:
                new = node["kind"] != EXPANDED or tallies[head["slot"]]["visits"] == 0
                head["ended"] = new or node["low"] == node["high"]
            if not head["ended"]:
                going += 1
                blocked |= node["flags"] & LINKED == 0
        if going == 0 or blocked or used + going > len(steps):
            return used
        # A game that wrongly says it has no loops must not hang a descent either.
        wary = loops or used > UNWARY_PLIES * len(heads)
        for row in range(len(heads)):
            head = heads[row]
            if head["ended"]:
                continue
            edge = _select(g, int(head["slot"]), exploration, extreme)
            tallies[head["slot"]]["in_flight"] += 1
            g.edge_tallies[edge]["in_flight"] += 1
            step = steps[used]
            step["edge"], step["previous"] = edge, head["step"]
            head["slot"], head["step"] = edges[edge]["child"], used
            looped = wary and _meets_its_path(edges, steps, head)
            head["ended"] = head["looped"] = step["looped"] = looped
            used += 1


def descend(graph: Graph, root: int, count: int, exploration: float, loops: bool) -> Descents:
    heads = np.zeros(count, DESCENT)
    heads["slot"], heads["step"] = root, NONE
    steps, used = np.empty(32 * count, STEP), 0
    graph.ws.tallied = True
    while True:
        used = _descend(graph.ws.arrays, heads, steps, used, exploration, graph.extreme, loops)
        if heads["ended"].all():
            return Descents(heads, steps[:used])
        graph.load_children(heads["slot"][~heads["ended"]])
        if used + count > len(steps):
            steps = np.concatenate([steps, steps])


class Uct:
    def __init__(self, playouts: int, seed: int, exploration: float) -> None:
        self.playouts, self.seed, self.exploration = playouts, seed, exploration

    def __call__(self, run: Run, root: int) -> None:
        graph, rules, batch_size = run.graph, run.rules, run.limits.batch_size
        run.settle()
        if is_final(graph.record(root)) or self._visits(graph, root) >= self.playouts:
            return
        slots = np.array([graph.slot(root)])
        breadth = int(rules.expand(graph.ws.states[slots]).counts[0])
        widest = min(max(MOVES_A_WAVE // breadth, MIN_WAVE_LIMIT), MAX_WAVE_LIMIT)
        widest = widest if rules.compiled else min(widest, PYTHON_WAVE_LIMIT)
        ripe = min(max(breadth // 3, MIN_VISITS_TO_EXPAND), MAX_VISITS_TO_EXPAND)
        run.expanded += expand(graph, rules, slots)
        run.settle()
        while not is_final(graph.record(root)):
            visits = self._visits(graph, root)
            if visits < self.playouts:
                run.allow()
            doubled = visits >= FIRST_PASS and visits & (visits - 1) == 0
            if rules.identity.loops and (doubled or visits >= self.playouts):
                run.find_limits()
            if visits >= self.playouts or is_final(graph.record(root)):
                return
            ends = [self.playouts, 1 << visits.bit_length()]
            ends += [visits - visits % batch_size + batch_size] if batch_size else []
            end = min(visits + min(max(visits // WAVE_SHARE, 1), widest), *ends)
            self._wave(run, root, np.arange(visits, end), ripe)
            run.did(end - visits, ends_batch=bool(batch_size and end % batch_size == 0))
            run.settle()

    def _visits(self, graph: Graph, root: int) -> int:
        slot = graph.slot(root)
        return int(graph.ws.tallies["visits"][slot])

    def _wave(self, run: Run, root: int, numbers: Array, ripe: int) -> None:
        graph, ws = run.graph, run.graph.ws
        descents = descend(
            graph, graph.slot(root), len(numbers), self.exploration, run.rules.identity.loops
        )
        slots = descents.heads["slot"]
        values = ws.nodes["low"][slots]
        unknown = (values < ws.nodes["high"][slots]) & ~descents.heads["looped"]
        if unknown.any():
            played = run.workers.playouts(
                ws.states.take(slots[unknown], axis=0),
                splitmix(self.seed, numbers[unknown]),
                lambda: run.poll() or run.seconds >= run.limits.max_time,
            )
            if played is None:
                ws.tallies["in_flight"][: ws.count] = 0
                ws.edge_tallies["in_flight"][: ws.edge_count] = 0
                raise StoppedError("signal" if run.poll() else "limit")
            values[unknown] = played
        back_up(graph, descents, as_mean(values, graph.extreme))
        run.playouts += len(numbers)
        leaves = slots[unknown & (ws.nodes["kind"][slots] == UNEXPANDED)]
        run.expanded += expand(graph, run.rules, leaves[ws.tallies["visits"][leaves] >= ripe])
