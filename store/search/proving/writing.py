"""Writing what probes have proved into the graph, where ordinary propagation derives it again.

With loops, this is what makes best moves end the game. A move that merely equals a node's evidence
may rest on that very evidence, and lead back to it. So evidence goes only on leaves, and only where
the winner is to move, which leaves no best move there. Should such a node be expanded, its best
move comes from a probe's proof, whose plies count down; and so do those of all the expanded nodes
that this proof passes through, in one batch. Play that enters them ends, or meets a leaf with
fewer plies. Where probes count no plies, `best_moves` does this instead.
"""

from functools import partial

import numpy as np

from ...graph.graph import NO_NODE
from ...proof.choosing import Probe, TooHardError
from ...proof.claims import CLAIM, claims_on, names, wins_on
from ...proof.guides import Played, Stored
from ...proof.walk import Moves, Step, walk
from ...values import Array, Id, Ids, Slots, seen_by_parent
from ..expansion import store_positions
from ..job import Job
from ..probes import EndlessError
from ..walking import Growing, Paced, plainly_larger, probes_of, size
from .best_moves import choose_defences, derive

Best = dict[tuple[int, int], int | None]
"""For each claim's name, the child that it rests on, if it holds."""


def write_win(job: Job, node: Id, threshold: int, plies: int) -> None:
    """Take in a win that a probe has found, for either player, in a game with loops."""
    write(job, claims_on(node, threshold, threshold > 0, plies))


def name_moves(job: Job, ids: Ids) -> None:
    """With loops, give best moves to those of the nodes that are won by evidence alone.

    Of several nodes, only those that are expanded get them.
    """
    graph, found = job.graph, [np.empty(0, CLAIM)]
    for slots in graph.waves(ids):
        nodes = graph.nodes(slots)
        unnamed = (nodes.low > 0) & (nodes.best == NO_NODE) & ~nodes.terminal
        found.append(_own_claims(job, slots[unnamed & (nodes.expanded | (len(ids) == 1))], True))
    write(job, np.concatenate(found))


def write_value(job: Job, root: Id, value: int, most: int) -> bool:
    """Store the whole proof of a value that a probe has found, if it has at most so many nodes."""
    claims, extreme = claims_on([root, root], [value, value + 1], [True, False]), job.graph.extreme
    return _write_if_small(job, claims[[value > -extreme, value < extreme]], most)


def complete(job: Job, root: Id, most: int) -> bool:
    """Store the rest of a solved root's proof. False if this finds it to have over `most` nodes."""
    graph = job.graph
    if len(graph.evidence.ids(1)) == 0 or graph.metadata.proof_nodes(root) >= most:
        return True
    gaps, stored = _gaps(job, root, most)
    whole = stored <= most and _write_if_small(job, gaps, most - stored)
    graph.metadata.set_proof_nodes(root, most)
    return whole


def write(job: Job, claims: Array, *, whole: bool = False, probe: Probe | None = None) -> None:
    """Follow the proofs of some claims down the graph: as far as leaves, or to their ends.

    `probe` takes the place of the run's own.
    """
    graph, starts, best = job.graph, claims["node"], Best()
    probes = probes_of(job)._replace(probe=probe or job.probe_here)

    def follow(claims: Array) -> Array:
        claims = _not_in_tablebase(job, claims)
        if whole:
            return claims
        slots = graph.load(claims["node"])
        leaves = graph.nodes(slots).leaf & claims["holds"] & ~np.isin(claims["node"], starts)
        _leave_evidence(job, slots[leaves], claims[leaves])
        inner: Array = claims[~leaves]
        return inner

    for step in walk(claims, Growing(job), probes.choose, follow):
        _note_moves(best, step)
    _ground(job, best)


def _note_moves(best: Best, step: Step) -> Step:
    moves = step.moves.nodes[step.slowest].tolist()
    chosen = zip(moves, step.claims["holds"].tolist(), strict=True)
    best.update(zip(names(step.claims), (m if holds else None for m, holds in chosen), strict=True))
    return step


def _ground(job: Job, best: Best) -> None:
    graph = job.graph
    job.settle()
    rows = [(*name, NO_NODE if child is None else child) for name, child in best.items()]
    proof: Array = np.array(rows, np.int64).reshape(-1, 3)
    if job.rules.identity.loops and not job.rules.counts_plies:
        derive(job, ids := proof[:, 0].copy())
        choose_defences(job, ids)
        return
    for start in range(0, len(proof), wave := graph.wave):
        graph.make_room()
        ids, thresholds, children = proof[start : start + wave].T
        graph.ground(graph.load(ids), thresholds, children)


def _write_if_small(job: Job, claims: Array, most: int) -> bool:
    """The proof is found in memory, so that nothing is stored of one that is too large."""
    graph, claims, best = job.graph, claims.copy(), Best()
    guide = Played(job.rules, every_value=True)
    nodes = [guide.add(graph.nodes(s).key, graph.states(s)) for s in graph.waves(claims["node"])]
    claims["node"] = np.concatenate(nodes) if nodes else 0
    if plainly_larger(job, guide.states(claims["node"]), claims, most):
        return False
    choose = probes_of(job, most).choose

    def follow(claims: Array) -> Array:
        if not job.lookup.tablebases:
            return claims
        outside: Array = claims[~job.lookup.holds_positions(guide.states(claims["node"]))]
        return outside

    steps = (_note_moves(best, step) for step in walk(claims, Paced(job, guide), choose, follow))
    try:
        if size(job, steps, most) > most:
            return False
    except (TooHardError, EndlessError):
        return False
    job.budget.doing("storing the proof" if best else None)
    ids = _expand(job, guide, list(dict.fromkeys(key for key, _ in best)))
    stored = {(ids[key], t): None if to is None else ids[to] for (key, t), to in best.items()}
    _ground(job, stored)
    job.budget.doing(None)
    return True


def _expand(job: Job, guide: Played, positions: list[int]) -> dict[int, int]:
    """Each comes after a parent, so no batch leaves one without. Gives their children's ids too."""
    graph, ids, done = job.graph, dict[int, int](), 0
    while done < len(positions):
        job.settle()
        wave = np.array(positions[done : done + job.allow(graph.wave)], np.int64)
        slots = store_positions(graph, job.rules, wave.view(np.uint64), guide.states(wave))
        job.expand(slots, known=guide.values)
        family = graph.nodes(np.concatenate([slots, graph.edges(slots).children]))
        ids.update(zip(family.key.view(np.int64).tolist(), family.id.tolist(), strict=True))
        done += len(wave)
    return ids


def _gaps(job: Job, root: Id, most: int) -> tuple[Array, int]:
    """Where each player's best moves, against any of the other's, end in evidence; and the number
    of nodes above that, if it is at most so many."""
    graph, node, gaps = job.graph, job.graph.node(root), [np.empty(0, CLAIM)]

    def choose(claims: Array, moves: Moves, _: Array) -> Array:
        slots, ours, rows = graph.load(claims["node"]), claims["holds"], moves.rows
        nodes, children = graph.nodes(slots), graph.nodes(graph.load(moves.nodes))
        low, high = seen_by_parent(children.low, children.high, moves.same_player)
        derived = nodes.expanded | nodes.terminal
        derived[rows[high > nodes.high[rows]]] = False
        unnamed = (nodes.choice == NO_NODE) & ~nodes.terminal & (nodes.low > -graph.extreme)
        gaps.append(_own_claims(job, slots[ours & unnamed], True))
        gaps.append(_own_claims(job, slots[~ours & ~derived & (nodes.high < graph.extreme)], False))
        enough = (low >= nodes.low[rows]) | nodes.holding[rows]
        chosen = (children.id == nodes.choice[rows]) & enough
        needed: Array = np.where(ours[rows], chosen, derived[rows])
        return needed

    sides = wins_on([root, root], [True, False])
    sides = sides[[node.high > -graph.extreme, node.low < graph.extreme]]
    steps = walk(sides, Stored(graph, job.budget.check), choose, partial(_not_in_tablebase, job))
    stored = 1 + size(job, steps, most)
    return np.concatenate(gaps), stored


def _not_in_tablebase(job: Job, claims: Array) -> Array:
    outside: Array = claims[~job.holds(job.graph.load(claims["node"]))]
    return outside


def _own_claims(job: Job, slots: Slots, holds: bool) -> Array:
    """What nodes' own bounds claim: their lows, or else their highs."""
    nodes = job.graph.nodes(slots)
    claims = claims_on(nodes.id, nodes.low if holds else nodes.high + 1, holds)
    if job.rules.identity.loops and len(slots):
        known = job.graph.evidence.of(nodes.id)
        claims["within"] = [known[node].plies if node in known else 0 for node in nodes.id.tolist()]
    return claims


def _leave_evidence(job: Job, slots: Slots, claims: Array) -> None:
    weaker = job.graph.nodes(slots).low <= claims["threshold"]
    slots, firsts = np.unique(slots[weaker], return_index=True)
    if len(slots):
        found = probes_of(job).evidence(job.graph.states(slots), claims[weaker][firsts])
        job.graph.tighten(slots, found)
