"""The search's path, a frame for each position: its moves, and what their results add up to."""

import math
from typing import Any, NamedTuple

import numpy as np

from ....native.atomics import prefetch
from ....native.jit import inline, lean_kernel
from ....native.pointers import advance, pointer_to
from ....values import Array
from ...go.points import Points, first, join, low_word, only
from ...go.stones import NO_KO, Grid, flood, read, read_grid, write
from ..fight import ATTACKING, DEFENDING, HAVEN, REGION, RIM, STAKE, Fight, legal, place
from ..kernels import MAX_DELAYS, PASS, Turn, after_pass, after_stone, pack_turn, unpack_turn
from ..pruning import relevant
from . import zones
from .network import Network, guess
from .nodes import ALL, DIES, LIVES, NODE, OPEN, STRICT, ProofTable, bucket_of, hash_of, look_up

MAX_DEPTH = 1024
GUESS_STEP, PENALTY_STEP, PENALTY_BITS = 0.125, 0.6, 4
MAX_PENALTY = (1 << PENALTY_BITS) - 1
"""An open node keeps the network's logs in such steps: its own, and the odds against each move."""
BUSY_PLACES = 1 << 14
FRAME = np.dtype(
    [
        ("node", "i8"),  # its place among the nodes, where its children lie from `start` to `stop`
        ("start", "i8"),
        ("stop", "i8"),
        ("child", "i8"),  # the one that is being searched
        ("began", "i8"),  # the count of expansions when it was entered
        ("repeated", "i8"),  # whether play has come back to it
        ("refused", "i8"),  # whether its ko may not be retaken
        ("proof", "f8"),  # it is left once either of its numbers has reached these
        ("disproof", "f8"),
    ]
)
EDGE = np.dtype([("hash", "i8"), ("move", "i4"), ("odds", "i2"), ("idle", "i2")])
"""The way to a node. A move may be `idle` if it captures nothing, and so can stand for others."""


class Tuning(NamedTuple):
    """How the network's logs become a new child's numbers. Found on random problems."""

    logit: float = 0.25
    """The weight of the odds that the mover wins."""
    cost: float = 0.7
    """The weight of the work that it expects."""
    penalty_in_proof: float = 0.45
    """The weight of the odds against a move, for winning by it."""
    penalty_in_disproof: float = 0.15
    """The same for refuting it, which they make easier."""
    disproof_share: float = 0.5
    max_logit: float = 8.0
    floor: float = 0.5
    """What is left of a proof's work, however sure the network is."""
    patience: float = 1.5
    """A move is pursued until it looks so many times as hard as the next."""
    crowding: float = 3.0
    """A move looks so many times as hard while another thread is searching it."""


class Search(NamedTuple):
    params: Array
    table: ProofTable
    busy: Array
    """By a few bits of its hash, whether a position is on some thread's path."""
    network: Network
    frames: Array
    nodes: Array
    edges: Array
    tuning: Tuning


def new_path() -> tuple[Array, Array, Array]:
    room = MAX_DEPTH * (PASS + 1) + 2
    return np.empty(MAX_DEPTH, FRAME), np.empty(room, NODE), np.empty(room, EDGE)


@inline
def fight_at(params: Array, node: Any) -> Fight:
    width, everywhere, has_left, has_right = read_grid(params)
    grid, region = Grid(width & 63, everywhere, has_left, has_right), read(params, REGION)
    defending, attacking = read(node.stones, DEFENDING), read(node.stones, ATTACKING)
    empty = (region | read(params, RIM)) & ~(defending | attacking)
    outside = everywhere & ~region
    safe = flood(grid, outside, outside | attacking)
    stake, haven = read(params, STAKE), read(params, HAVEN)
    return Fight(grid, region, stake, defending, attacking, empty, safe, haven)


@inline
def win_for(attacker: int) -> int:
    return DIES if attacker else LIVES


@inline
def _add_child(search: Search, at: int, fight: Fight, turn: Turn, move: int, odds: int) -> None:
    child, edge = search.nodes[at], search.edges[at]
    write(child.stones, DEFENDING, fight.defending)
    write(child.stones, ATTACKING, fight.attacking)
    child.turn = pack_turn(Turn(turn[0], turn[1], turn[2], 0, turn[4], turn[5], turn[6]))
    edge.hash, edge.move, edge.odds = hash_of(child), move, odds
    prefetch(advance(pointer_to(search.table.slots), bucket_of(search.table, edge.hash)))


@lean_kernel
def expand(search: Search, depth: int, fight: Fight, this_round: int) -> None:
    """List a frame's children, the pass first, each as the table has it or else as guessed."""
    frame, tuning = search.frames[depth], search.tuning
    node, odds = search.nodes[frame.node], search.edges[frame.node].odds
    turn = unpack_turn(node.turn)
    mover = turn.attacker_moves
    points = legal(fight, mover, relevant(fight, mover))
    has_threat = odds < 0 if mover else odds > 0
    frame.refused = False
    if turn.ko != NO_KO and not (has_threat and not turn.quiet and turn.mover_delays < MAX_DELAYS):
        frame.refused = bool(points & only(turn.ko))
        points &= ~only(turn.ko)
    at = frame.start
    _add_child(search, at, fight, after_pass(turn), PASS, odds)
    search.edges[at].idle = not turn.passes
    while points:
        point = first(points)
        points ^= only(point)
        after, ko = place(fight, mover, only(point))
        spent = (-1 if mover else 1) * (point == turn.ko and abs(odds) < ALL)
        at += 1
        _add_child(search, at, after, after_stone(turn, point, ko), point, odds - spent)
        search.edges[at].idle = not after.empty & ~fight.empty and not turn.other_delays
    frame.stop = at + 1

    if not node.work:
        _keep_guess(search, frame, *guess(search.network, fight, turn, has_threat))
    logit = min(max(node.logit * GUESS_STEP, -tuning.max_logit), tuning.max_logit)
    logit = math.exp(np.float32(tuning.logit * logit))
    cost = math.exp(np.float32(tuning.cost * node.cost * GUESS_STEP))
    proof = cost * (tuning.floor + 1 / logit)
    disproof = cost * (tuning.floor + logit) * tuning.disproof_share
    penalties = read(node.zone, 0)
    for at in range(frame.start, frame.stop):
        child, edge = search.nodes[at], search.edges[at]
        if not look_up(search.table, search.nodes, at, edge.hash, edge.odds, this_round):
            child.verdict, child.odds, child.round, child.work = OPEN, edge.odds, 0, 0
            penalty = PENALTY_STEP * (low_word(penalties) & np.uint64(MAX_PENALTY))
            child.proof = disproof * math.exp(np.float32(-tuning.penalty_in_disproof * penalty))
            child.disproof = proof * math.exp(np.float32(tuning.penalty_in_proof * penalty))
        penalties = penalties >> PENALTY_BITS


@inline
def _keep_guess(search: Search, frame: Any, logit: float, cost: float) -> None:
    """There is room for 32 penalties, and any further moves get none."""
    node, policy, best = search.nodes[frame.node], search.network.policy, -np.inf
    for at in range(frame.start, frame.stop):
        best = max(best, policy[search.edges[at].move])
    penalties = join(0, 0)
    for at in range(frame.stop - 1, frame.start - 1, -1):
        steps = (best - policy[search.edges[at].move]) / PENALTY_STEP
        penalties = penalties << PENALTY_BITS | join(int(min(steps + 0.5, MAX_PENALTY)), 0)
    write(node.zone, 0, penalties)
    node.cost = min(max(cost / GUESS_STEP, 0), 127)
    node.logit = min(max(logit / GUESS_STEP, -127), 127)


@inline
def _is_idle(search: Search, node: Any, at: int) -> bool:
    """Whether a refuted move leaves its refutation's zone as it was, and so speaks for others."""
    child, zone = search.nodes[at], read(search.nodes[at].zone, 0)
    changed = read(child.stones, DEFENDING) ^ read(node.stones, DEFENDING)
    changed |= read(child.stones, ATTACKING) ^ read(node.stones, ATTACKING)
    return search.edges[at].idle != 0 and bool(~zone) and not changed & zone


@inline
def must_play(search: Search, frame: Any, lost: int) -> Points:
    """The points at which a stone has not been refuted by way of an idle move."""
    node, points = search.nodes[frame.node], ~join(0, 0)
    for at in range(frame.start, frame.stop):
        if search.nodes[at].verdict == lost and _is_idle(search, node, at):
            points &= read(search.nodes[at].zone, 0)
    return points


@inline
def _odds_before(turn: Turn, move: int, child: Any) -> int:
    """The worst odds at which the winner's proof holds, before a move."""
    odds: int = child.odds
    if move != turn.ko:
        return odds
    side = 1 if child.verdict == LIVES else -1
    if child.verdict == win_for(turn.attacker_moves):  # it takes a threat more
        return odds if abs(odds) >= ALL and side * odds > 0 else side * (max(side * odds, 0) + 1)
    return odds if abs(odds) >= ALL else side * max(side * odds - 1, 1 - ALL)


@inline
def _conclude(
    search: Search, frame: Any, verdict: int, odds: int, zone: Points, looped: int
) -> None:
    node = search.nodes[frame.node]
    node.verdict, node.round = verdict, looped
    node.odds = search.edges[frame.node].odds if looped else odds
    write(node.zone, 0, zone)


@inline
def _zone_before(fight: Fight, mover: int, move: int, child: Any) -> Points:
    zone = read(child.zone, 0)
    if move == PASS or not ~zone:
        return zone
    after, ko = place(fight, mover, only(move))
    return zones.before(fight, after, only(move), zone, ko != NO_KO)


@lean_kernel
def win(search: Search, depth: int, at: int) -> None:
    frame = search.frames[depth]
    node, child, move = search.nodes[frame.node], search.nodes[at], search.edges[at].move
    turn, zone = unpack_turn(node.turn), ~join(0, 0)
    if move != PASS:
        fight = fight_at(search.params, node)
        zone = zones.closed(fight, _zone_before(fight, turn.attacker_moves, move, child))
    node.move = move
    _conclude(search, frame, child.verdict, _odds_before(turn, move, child), zone, child.round)


@lean_kernel
def lose(search: Search, depth: int) -> None:
    """Every move is refuted, by its own proof or by an idle move's."""
    frame = search.frames[depth]
    node = search.nodes[frame.node]
    fight, turn = fight_at(search.params, node), unpack_turn(node.turn)
    mover = turn.attacker_moves
    lost = win_for(1 - mover)
    needed, left = must_play(search, frame, lost), ~join(0, 0)
    zone = join(0, 0) if ~needed and not turn.passes else left
    odds, looped, barred = STRICT if mover else ALL, 0, needed & fight.empty
    for at in range(frame.start, frame.stop):
        child, move = search.nodes[at], search.edges[at].move
        if child.verdict != lost:
            continue
        if _is_idle(search, node, at):
            if not left & ~read(child.zone, 0) & fight.empty and bool(~left):
                continue
            left &= read(child.zone, 0)
            zone |= read(child.zone, 0)
        elif move == PASS:
            if ~needed and not turn.passes:
                continue
        elif needed & only(move):
            barred ^= only(move)
            if ~zone:
                zone |= _zone_before(fight, mover, move, child)
        else:
            continue
        before = _odds_before(turn, move, child)
        odds, looped = max(odds, before) if mover else min(odds, before), looped | child.round
    if frame.refused and needed & only(turn.ko):
        barred ^= only(turn.ko)
        if turn.mover_delays >= MAX_DELAYS:  # a stone elsewhere would start the count again
            zone = ~join(0, 0)
        elif not turn.quiet:
            odds = max(odds, 0) if mover else min(odds, 0)
    left_out = barred & ~relevant(fight, mover)
    if mover and left_out and ~zone:
        zone |= zones.of_alike(fight, left_out)
    barred &= fight.region & ~left_out
    while barred and ~zone:
        stone = only(first(barred))
        barred ^= stone
        zone = zones.of_suicide(fight, mover, stone, zone)
    _conclude(search, frame, lost, odds, zones.closed(fight, zone), looped)
