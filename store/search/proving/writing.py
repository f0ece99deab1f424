"""Writing what probes have proved into the graph, where ordinary propagation derives it again.

With loops, this is what makes best moves end the game. A move that merely equals a node's evidence
may rest on that very evidence, and lead back to it. So evidence goes only on leaves, and only where
the winner is to move, which leaves no best move there. Should such a node be expanded, its best
move comes from a probe's proof, whose plies count down; and so do those of all the expanded nodes
that this proof passes through, in one batch. Play that enters them ends, or meets a leaf with
fewer plies. Where probes count no plies, `deriving` does this instead.
"""

from contextlib import suppress

import numpy as np

from ...graph.graph import NO_NODE
from ...steps import finished
from ...values import ONGOING, Array, Id, Ids, Slots, seen_by_parent, stack_states
from ..job import Job
from ..probes import EndlessError
from .claims import CLAIM, Children, TooHardError, evidence_for, needed
from .deriving import derive, resist

SEARCH_A_NODE = 50
"""For each node that a proof may have, so many may be searched to find it again."""


def graft(job: Job, node: Id, threshold: int, plies: int) -> None:
    """Take in a win that a probe has found, for either player, in a game with loops."""
    _write(job, np.array([(node, threshold, threshold > 0, plies)], CLAIM), whole=False)


def write_claims(job: Job, claims: Array) -> None:
    """Take in what probes that count no plies have proved."""
    _write(job, claims, whole=False)


def name_moves(job: Job, ids: Ids) -> None:
    """With loops, give best moves to those of the nodes that are won by evidence alone.

    Of several nodes, only those that are expanded get them.
    """
    graph, found = job.graph, [np.empty(0, CLAIM)]
    for slots in graph.waves(ids):
        nodes = graph.nodes(slots)
        unnamed = (nodes.low > 0) & (nodes.best == NO_NODE) & ~nodes.terminal
        found.append(_own_claims(job, slots[unnamed & (nodes.expanded | (len(ids) == 1))], True))
    _write(job, np.concatenate(found), whole=False)


def write_value(job: Job, root: Id, value: int, most: int) -> bool:
    """Store the whole proof of a value that a probe has found, if it has at most so many nodes."""
    extreme = job.graph.extreme
    claims = [(root, value, True, 0)] * (value > -extreme)
    claims += [(root, value + 1, False, 0)] * (value < extreme)
    return _write_if_small(job, np.array(claims, CLAIM), most)


def complete(job: Job, root: Id, most: int) -> bool:
    """Store the rest of a solved root's proof. False if this finds it to have over `most` nodes."""
    graph = job.graph
    if len(graph.with_evidence(1)) == 0 or graph.proof_nodes(root) >= most:
        return True
    gaps, size = _gaps(job, root, most)
    whole = size <= most and _write_if_small(job, gaps, most - size)
    graph.set_proof_nodes(root, most)
    return whole


def _write_if_small(job: Job, claims: Array, most: int) -> bool:
    with suppress(TooHardError, EndlessError):
        if len(claims) == 0 or _fits(job, claims, most):
            job.budget.doing("storing the proof" if len(claims) else None)
            _write(job, claims, whole=True)
            job.budget.doing(None)
            return True
    return False


def _own_claims(job: Job, slots: Slots, holds: bool) -> Array:
    """What nodes' own bounds claim: their lows, or else their highs."""
    nodes, claims = job.graph.nodes(slots), np.zeros(len(slots), CLAIM)
    claims["id"], claims["holds"] = nodes.id, holds
    claims["threshold"] = nodes.low if holds else nodes.high + 1
    if job.rules.identity.loops and len(slots):
        known = job.graph.evidence(nodes.id)
        claims["within"] = [known[node].plies if node in known else 0 for node in nodes.id.tolist()]
    return claims


def _gaps(job: Job, root: Id, most: int) -> tuple[Array, int]:
    """Where each player's best moves, against any of the other's, end in evidence; and the number
    of nodes above that, if it is at most so many."""
    graph, node, gaps = job.graph, job.graph.node(root), [np.empty(0, CLAIM)]
    # A stop on the way is twice its node's id, plus 1 if the player who is being followed moves.
    todo = [2 * root + 1] * bool(node.high > -graph.extreme) + [2 * root] * bool(
        node.low < graph.extreme
    )
    seen, stored = set(todo), {int(root)}
    while todo and len(stored) <= most:
        job.budget.check()
        graph.make_room()
        stops, todo = np.array(todo[-graph.wave :]), todo[: -graph.wave]
        stops = stops[~job.holds(graph.load(stops >> 1))]  # a tablebase has all the rest
        slots, ours = graph.load(stops >> 1), stops & 1 == 1
        nodes, fan = graph.nodes(slots), graph.edges(slots)
        children = graph.nodes(fan.children)
        stored.update(children.id.tolist())
        low, high = seen_by_parent(children.low, children.high, fan.same_player)
        derived = nodes.expanded | nodes.terminal
        derived[fan.rows[high > nodes.high[fan.rows]]] = False
        unnamed = (nodes.choice == NO_NODE) & ~nodes.terminal & (nodes.low > -graph.extreme)
        gaps.append(_own_claims(job, slots[ours & unnamed], True))
        gaps.append(_own_claims(job, slots[~ours & ~derived & (nodes.high < graph.extreme)], False))
        enough = (low >= nodes.low[fan.rows]) | nodes.holding[fan.rows]
        chosen = (children.id == nodes.choice[fan.rows]) & enough
        followed = np.where(ours[fan.rows], chosen, derived[fan.rows]) & ~children.terminal
        new = set((2 * children.id + (ours[fan.rows] == fan.same_player))[followed].tolist()) - seen
        seen |= new
        todo += sorted(new)
    return np.concatenate(gaps), len(stored)


def _fits(job: Job, claims: Array, most: int) -> bool:
    graph, rules, max_nodes = job.graph, job.rules, SEARCH_A_NODE * most
    states = stack_states([state for s in graph.waves(claims["id"]) for state in graph.states(s)])
    if counting := job.workers.prober.proof_fits(states, claims, most, max_nodes):
        return finished(counting, job.budget.check)
    todo, limit = [(states, claims)], job.budget.probed + max_nodes
    stored: set[int] = set()
    seen: set[tuple[int, int]] = set()
    while todo and len(stored) <= most and job.budget.probed <= limit:
        states, claims = todo.pop()
        if len(claims) > graph.wave:
            todo.append((states[graph.wave :], claims[graph.wave :]))
            states, claims = states[: graph.wave], claims[: graph.wave]
        legal = rules.expand(states)
        stored.update(legal.keys.tolist())
        rows, values = np.repeat(np.arange(len(claims)), legal.counts), rules.values(legal.states)
        children = Children(rows, legal.keys, legal.states, legal.same_player, values)
        moves, below = needed(job, states, claims, children, max_nodes)
        names = zip(legal.keys[moves].tolist(), below["threshold"].tolist(), strict=True)
        new = {name: row for row, name in enumerate(names) if name not in seen}
        seen.update(new)
        kept = np.array(list(new.values()), np.int64)
        if len(kept := kept[values[moves[kept]] == ONGOING]):
            todo.append((legal.states[moves[kept]], below[kept]))
    return not todo and len(stored) <= most


def _write(job: Job, todo: Array, *, whole: bool) -> None:
    """Follow the proofs of some claims down the graph: to their ends, or only as far as leaves."""
    graph, starts = job.graph, todo["id"].copy()
    # For each node and threshold: the plies that it was written for, and its best child or 0.
    written: dict[tuple[int, int], tuple[int, int]] = {}
    while len(todo):
        count = job.allow(graph.wave)
        claims, todo = todo[-count:], todo[:-count]
        # The same claim with fewer plies is written again, so that they always count down.
        claims = np.sort(claims, order="within")[::-1]
        rows = {(node, t): row for row, (node, t, _, plies) in enumerate(claims.tolist())
                if plies < written.get((node, t), (plies + 1,))[0]}  # fmt: skip
        claims = claims[list(rows.values())]
        claims = claims[~job.holds(graph.load(claims["id"]))]
        slots = graph.load(claims["id"])
        if not whole:
            leaves = graph.nodes(slots).leaf & claims["holds"] & ~np.isin(claims["id"], starts)
            _leave_evidence(job, slots[leaves], claims[leaves])
            slots, claims = slots[~leaves], claims[~leaves]
        job.expand(slots)
        fan = graph.edges(slots)
        nodes = graph.nodes(fan.children)
        values = np.where(nodes.terminal, nodes.low, ONGOING)
        children = Children(
            fan.rows, nodes.key, graph.states(fan.children), fan.same_player, values
        )
        moves, below = needed(job, graph.states(slots), claims, children, None)
        below["id"], best = nodes.id[moves], np.zeros(len(claims), np.int64)
        best[fan.rows[moves]] = below["id"] * claims["holds"][fan.rows[moves]]
        for (node, threshold, _, plies), child in zip(claims.tolist(), best.tolist(), strict=True):
            written[node, threshold] = plies, child
        todo = np.concatenate([todo, below[~nodes.terminal[moves]]])
        job.settle()
    proof = np.array([(*name, child) for name, (_, child) in written.items()], np.int64)
    if job.rules.identity.loops and not job.rules.counts_plies:
        ids = np.array([node for node, _ in written], "i8")
        derive(job, ids)
        resist(job, ids)
        return
    for start in range(0, len(proof), wave := graph.wave):
        graph.make_room()
        ids, thresholds, best = proof[start : start + wave].T
        graph.ground(graph.load(ids), thresholds, best)


def _leave_evidence(job: Job, slots: Slots, claims: Array) -> None:
    weaker = job.graph.nodes(slots).low <= claims["threshold"]
    slots, firsts = np.unique(slots[weaker], return_index=True)
    if len(slots):
        found = evidence_for(job, job.graph.states(slots), claims[weaker][firsts], None)
        job.graph.tighten(slots, found)
