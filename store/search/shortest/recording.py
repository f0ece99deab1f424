"""Writing shortest wins into the graph, from the shortest up, so that it may stop at any step.

A node that is written gets its distance, and with it a best move that counts down. Where the winner
is to move at a leaf, evidence with the exact plies will do. But play must not meet an expanded node
that has only an older best move, which may lead back; so the writing goes on through all of those.
"""

from typing import NamedTuple

import numpy as np

from ...evidence import Evidence, Source
from ...graph.graph import NO_NODE
from ...values import ONGOING, Array, Id, Keys, Slots, stack_states
from ..expansion import store_positions
from ..job import Job
from ..probes import Shortest
from ..proving.claims import TooHardError, contradiction
from ..proving.writing import SEARCH_A_NODE


class Wins(NamedTuple):
    """Positions in their stored orientation that are not terminal, with their exact distances."""

    states: Array
    attacks: Array
    """Whether the winner is to move."""
    plies: Array
    best_key: Keys
    """The winner's move. The loser's is found from the children."""


class Win(NamedTuple):
    plies: int
    key: int
    attacks: bool
    best_key: int
    state: Array


def question(attacks: Array, within: Array) -> Shortest:
    thresholds = attacks.astype(np.int64)
    return Shortest(thresholds - 1, thresholds, within)


def _listed(job: Job, wins: Wins) -> list[Win]:
    keys = job.rules.identify(wins.states)[0]
    columns = (column.tolist() for column in (wins.plies, keys, wins.attacks, wins.best_key))
    return list(map(Win, *columns, wins.states))


def record(job: Job, wins: Wins) -> None:
    """Take in what probes have found."""
    _write(job, *_walk(job, _listed(job, wins)))


def record_line(job: Job, node: Id) -> None:
    """Give each node on a shortest win's line its distance, and so its move."""
    graph, within = job.graph, 0
    while not (found := graph.node(node)).terminal:
        if not found.distance:
            states, attacks = graph.states(graph.load(node)), np.array([found.low > 0])
            wins = _probed(job, states, attacks, np.array([within]))
            _write(job, *_walk(job, wins, through=int(found.key)))
        within = int(graph.node(node).distance) - 1
        node = Id(graph.measured_children(np.array([node], "i8"))[node])
        if node == NO_NODE:  # the rest is in a tablebase
            return


def record_proof(job: Job, root: Id, most: int) -> bool:
    """Store all of a shortest win, against any defence. False if it has more than `most` nodes."""
    graph, node = job.graph, job.graph.node(root)
    if graph.proof_nodes(root) >= most:
        return True
    states, attacks = graph.states(graph.load(root)), np.array([node.low > 0])
    try:
        wins = _probed(job, states, attacks, np.array([node.distance]), SEARCH_A_NODE * most)
        inner, _ = _walk(job, wins, most=most)
    except TooHardError:
        graph.set_proof_nodes(root, most)
        return False
    job.budget.doing("storing the proof")
    _write(job, inner, [])
    job.budget.doing(None)
    graph.set_proof_nodes(root, most)
    return True


def _probed(
    job: Job, states: Array, attacks: Array, within: Array, max_nodes: int | None = None
) -> list[Win]:
    """Positions that are known to be won within so many plies, by one of the sides given."""
    if len(states) == 0:
        return []
    found = job.probe_here(states, question(attacks, within), max_nodes).evidence
    tried = _listed(job, Wins(states, attacks, found.plies, found.best_key))
    wins = [win for win in tried if win.plies]
    if len(wins) < len({win.key for win in tried}):
        if max_nodes is not None:
            raise TooHardError
        won = {win.key for win in wins}
        state = next(win.state for win in tried if win.key not in won)
        raise contradiction(job, state, "a new probe refutes a distance")
    return wins


def _walk(
    job: Job, todo: list[Win], *, through: int | None = None, most: int | None = None
) -> tuple[list[Win], list[Win]]:
    """The nodes to expand, with their best children; and the leaves to put evidence on.

    It goes `through` the node with that key in any case. With `most`, it goes through them all, to
    the end, unless they and their children are more than that.
    """
    graph, rules = job.graph, job.rules
    inner: list[Win] = []
    leaves: list[Win] = []
    plies = {win.key: win.plies for win in todo}
    met: set[int] = set()
    max_nodes = None if most is None else SEARCH_A_NODE * most
    limit = job.budget.probed + (max_nodes or 0)
    while todo:
        job.budget.check()
        graph.make_room()
        wave, todo = todo[-graph.wave :], todo[: -graph.wave]
        if most is None:
            wave = _unwritten(job, wave, leaves, through)
        if not wave:
            continue
        legal = rules.expand(stack_states([win.state for win in wave]))
        if most is not None:
            met.update(legal.keys.tolist())
            if len(met) > most or job.budget.probed > limit:
                raise TooHardError
        rows = np.repeat(np.arange(len(wave)), legal.counts)
        within = np.array([win.plies - 1 for win in wave])[rows]
        attacks = np.array([win.attacks for win in wave])[rows]
        named = legal.keys == np.array([win.best_key for win in wave], np.uint64)[rows]
        going = rules.values(legal.states) == ONGOING
        needed = np.flatnonzero((named | ~attacks) & going).tolist()
        keys, turns = legal.keys.tolist(), legal.same_player.tolist()
        # The winner's move is known by its child, to which another may lead with the other turn.
        sides = {(keys[m], turns[m] == attacks[m]): m for m in needed if keys[m] not in plies}
        new = list(sides.values())
        below = (attacks == legal.same_player)[new]
        found = _probed(job, legal.states[new], below, within[new], max_nodes)
        plies.update((win.key, win.plies) for win in found)
        todo += found
        for move in np.flatnonzero(~attacks)[::-1].tolist():
            if plies.get(keys[move], 0) == within[move]:
                wave[rows[move]] = wave[rows[move]]._replace(best_key=keys[move])
        inner += wave
    return inner, leaves


def _unwritten(job: Job, wave: list[Win], leaves: list[Win], through: int | None) -> list[Win]:
    """Those that are to be expanded. Adds to `leaves` those where evidence will do."""
    graph = job.graph
    slots = graph.find(np.array([win.key for win in wave], np.uint64))
    nodes = graph.nodes(np.maximum(slots, 0))
    kept: list[Win] = []
    for row, win in enumerate(wave):
        stored = slots[row] >= 0
        if not (stored and nodes.distance[row]):
            inner = not win.attacks or win.key == through or (stored and nodes.expanded[row])
            (kept if inner else leaves).append(win)
    return kept


def _write(job: Job, inner: list[Win], leaves: list[Win]) -> None:
    graph = job.graph
    while leaves:
        graph.make_room()
        wave, leaves = leaves[: graph.wave], leaves[graph.wave :]
        slots, plies, best = _stored(job, wave)
        won = np.ones(len(wave))
        graph.tighten(slots, Evidence(Source.PROBE, won, won, best, plies))
    inner.sort(key=lambda win: -win.plies)
    while inner:
        job.settle()
        count = job.allow(graph.wave)
        slots, plies, best = _stored(job, inner[-count:])
        del inner[-count:]
        ids = graph.nodes(slots).id
        job.expand(slots)
        job.settle()
        best = graph.nodes(graph.find(best)).id
        graph.measure(graph.load(ids), plies, best)
    job.settle()


def _stored(job: Job, wave: list[Win]) -> tuple[Slots, Array, Keys]:
    keys, best = np.array([(win.key, win.best_key) for win in wave], np.uint64).T.copy()
    slots = store_positions(job.graph, job.rules, keys, stack_states([win.state for win in wave]))
    return slots, np.array([win.plies for win in wave]), best
