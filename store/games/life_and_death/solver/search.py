"""Depth-first proof-number search, for a forced end to the fight in either side's favour.

With loops, one side is the *prover* in each *round*, and loses if play repeats. A verdict that
rests on that may depend on the path, so it is marked, lasts only for its round, and never leaves
the solver. All others are finite proofs, which hold on every path.

A marked verdict at the root is still true, "the prover cannot force an end", if every position that
play came back to was lost by the prover too: the other side can then stay among lost positions for
ever. Otherwise the round is *spoilt*. A *strict* round stays at such a position until it is
decided, so that it is spoilt only by a new proof, and that cannot go on for ever.
"""

from typing import Any

import numpy as np

from ....native.jit import inline, lean_kernel
from ....values import Array
from ...go.points import join, only
from ...go.stones import write
from ..fight import Fight
from ..kernels import ENDED, PASS, unpack_turn
from ..life import is_dead, living
from . import zones
from .killing import sure_kill
from .network import guess
from .nodes import ALL, DIES, LIVES, NO_MOVE, OPEN, STRICT, hash_of, is_same, look_up, remember
from .stack import BUSY_PLACES, MAX_DEPTH, Search, expand, fight_at, lose, must_play, win, win_for

HUGE = 1e30
UNLIMITED = np.inf
SLACK = 1.0001
"""Keeps a child's limits above its numbers, despite rounding."""
PASS_WINS = 20.0
"""Added to the disproof number of a node that is known to win by a pass."""


@inline
def _is_over(node: Any, fight: Fight, odds: int) -> bool:
    """Give a position its verdict if the fight ends there, or the attacker can end it at will."""
    turn, zone = unpack_turn(node.turn), living(fight)
    if zone:
        node.verdict, node.odds, zone = LIVES, STRICT, zones.closed(fight, zone)
    elif is_dead(fight):
        node.verdict, node.odds, zone = DIES, ALL, zones.of_death(fight, zone)
    elif turn.passes == ENDED:
        node.verdict, node.odds = (DIES, STRICT) if odds == STRICT else (LIVES, -ALL)
        zone = ~zone
    else:
        if turn.attacker_moves or not turn.passes:  # or else a pass may end the game first
            zone = sure_kill(fight, turn.attacker_moves)
        if not zone:
            return False
        node.verdict, node.odds, zone = DIES, ALL, zones.of_death(fight, zone)
    node.move = NO_MOVE
    write(node.zone, 0, zone)
    return True


@inline
def _earlier(search: Search, depth: int, at: int) -> int:
    """The depth at which a child's position is on the path already, or -1."""
    edge = search.edges[at]
    for above in range(depth - 1, -1, -2):
        place = search.frames[above].node
        other = search.edges[place]
        alike = other.hash == edge.hash and other.odds == edge.odds
        if alike and is_same(search.nodes[place], search.nodes[at]):
            return above
    return -1


@inline
def _needs_passes(child: Any) -> bool:
    """Whether a win is by seki, where a pass is as good as any move."""
    return bool(child.odds == (-ALL if child.verdict == LIVES else STRICT) and not child.round)


@lean_kernel
def _choose(search: Search, depth: int, insist: bool) -> bool:
    """Bring a frame's node up to date. If the search stays there, set up the frame below."""
    frame, nodes, edges, tuning = search.frames[depth], search.nodes, search.edges, search.tuning
    node = nodes[frame.node]
    won = win_for(node.turn & 1)
    needed = must_play(search, frame, LIVES + DIES - won)
    pruned = bool(~needed)
    best, fallback, least, second, proof, disproof = -1, -1, UNLIMITED, UNLIMITED, UNLIMITED, 0.0
    for at in range(frame.start, frame.stop):
        child, move = nodes[at], edges[at].move
        if child.verdict == won:
            # A win by a pass or a repetition has no zone, so a better one is worth looking for.
            if _needs_passes(child) if move == PASS else not child.round:
                win(search, depth, at)
                return False
            if fallback < 0 or child.round == 0:
                fallback = at
        elif child.verdict == OPEN and (
            not (pruned and edges[at].idle != 0) if move == PASS else bool(needed & only(move))
        ):
            crowded = search.busy[edges[at].hash % BUSY_PLACES]
            cost = child.disproof * (tuning.crowding if crowded else 1.0)
            proof, disproof = min(proof, child.disproof), disproof + child.proof
            if cost < least:
                best, least, second = at, cost, least
            elif cost < second:
                second = cost
    if fallback >= 0 and (best < 0 or nodes[fallback].round):
        win(search, depth, fallback)
        return False
    if best < 0:
        lose(search, depth)
        return False
    disproof += PASS_WINS * (fallback >= 0)
    node.proof, node.disproof = min(proof, HUGE), min(disproof, HUGE)
    if not insist and (node.proof >= frame.proof or node.disproof >= frame.disproof):
        return False

    below = search.frames[depth + 1]
    below.proof = (nodes[best].proof + frame.disproof - node.disproof) * SLACK
    below.disproof = min(frame.proof, second * tuning.patience) * SLACK
    below.node, below.start = best, frame.stop
    return True


@lean_kernel
def run(
    search: Search, prover: int, this_round: int, strict: bool, max_nodes: int, stop: Array,
    shared: bool,
) -> tuple[int, bool]:  # fmt: skip
    """Search the first node, at its edge's odds. Gives the expansions, and whether it is spoilt."""
    frames, nodes, edges, table = search.frames, search.nodes, search.edges, search.table
    root = frames[0]
    root.node, root.start, root.proof, root.disproof = 0, 1, UNLIMITED, UNLIMITED
    depth, count, spoilt, entering = 0, 0, False, True
    while depth >= 0:
        frame = frames[depth]
        node, edge = nodes[frame.node], edges[frame.node]
        insist = False
        if entering:
            entering = False
            look_up(table, nodes, frame.node, edge.hash, edge.odds, this_round)
            if node.verdict != OPEN or count >= max_nodes:
                depth -= 1
                continue
            above = _earlier(search, depth - 1, frame.node)
            if above >= 0 or depth == MAX_DEPTH - 2:
                node.verdict, node.round = win_for(1 - prover), this_round
                write(node.zone, 0, ~join(0, 0))
                frames[max(above, 0)].repeated = True
                if strict and above >= 0:
                    frames[above].proof = frames[above].disproof = UNLIMITED
                depth -= 1
                continue
            fight = fight_at(search.params, node)
            if depth and not node.work and _is_over(node, fight, edge.odds):
                remember(table, node, edge.hash, edge.odds)
                depth -= 1
                continue
            frame.began, frame.repeated = count, False
            count += 1
            search.busy[edge.hash % BUSY_PLACES] = shared
            expand(search, depth, fight, this_round)
            # Numbers can feed each other round a loop, so every return must reach something new.
            insist = node.work > 0
        if _choose(search, depth, insist) and count < max_nodes and not stop[0]:
            depth, entering = depth + 1, True
        else:
            node.work += count - frame.began
            search.busy[edge.hash % BUSY_PLACES] = False
            remember(table, node, edge.hash, edge.odds)
            spoilt |= frame.repeated and node.verdict != win_for(1 - prover)
            depth -= 1
    return count, spoilt


@lean_kernel
def recall(search: Search, stones: Array, turn: int, odds: int) -> None:
    """Make a position the first node, as the table has it."""
    node, edge = search.nodes[0], search.edges[0]
    for word in range(len(stones)):
        node.stones[word] = stones[word]
    node.turn, node.verdict, node.odds, node.round, node.work = turn, OPEN, odds, 0, 0
    edge.hash, edge.odds = hash_of(node), odds
    look_up(search.table, search.nodes, 0, edge.hash, odds, 0)


@lean_kernel
def record(search: Search) -> None:
    remember(search.table, search.nodes[0], search.edges[0].hash, search.edges[0].odds)


@lean_kernel
def rate_moves(search: Search) -> None:
    node = search.nodes[0]
    guess(search.network, fight_at(search.params, node), unpack_turn(node.turn), False)
