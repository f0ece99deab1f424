"""The rules of a life-and-death fight, compiled. `docs/go.md` gives them in words.

    state   words 0-1  the defender's stones in play
            words 2-3  the attacker's
            word  4    the `Turn`, a byte for each field

The Zobrist table has two entries for each point, for a defending and an attacking stone, and then
one for each value of each byte of the turn.
"""

from typing import NamedTuple

import numpy as np

from ...native.jit import kernel
from ...values import ONGOING, Array
from ..go.points import MAX_POINTS, Points, first, only
from ..go.stones import NO_KO, list_points, read, write
from .fight import ATTACKING, DEFENDING, START, Fight, legal, place, read_fight
from .heuristic import life_estimate
from .life import is_alive, is_dead
from .pruning import forcing, not_losing, relevant, winning

TURN, STATE_WORDS = 4, 5
PASS, SETTLE = MAX_POINTS, MAX_POINTS + 1
"""Moves. `SETTLE` accepts, against a side that has used a ko threat, that the result is a ko."""
DEAD, KO, SEKI, ALIVE = -2, -1, 0, 2
"""The defender's values. Endless play is worth 0, and captures the group no more than seki does."""

NOBODY, DEFENDER, ATTACKER = range(3)
EVEN, MAX_THREATS = 16, 9
"""A `Turn.master` of `EVEN + n` gives the defender just n ko threats, or the attacker -n, and the
other side none. Then a ko is fought to its end, and a seki counts as life."""
ENDED, SETTLED = 2, 3
"""Values of `Turn.passes` at which the game is over."""
MAX_DELAYS = 2
TURN_FIELDS, BYTE = 7, 256
FEATURES = 2 * MAX_POINTS + TURN_FIELDS * BYTE


class Turn(NamedTuple):
    attacker_moves: int
    passes: int
    ko: int
    master: int
    """Who has used a ko threat. That side has as many as it likes, and the other has none."""
    quiet: int
    """1 once both sides have passed, which leaves them time to remove every ko threat."""
    mover_delays: int
    """Ko threats and uncounted passes since the last stone that took no ko. Their limit is what
    ends a double ko."""
    other_delays: int


@kernel
def read_turn(state: Array) -> Turn:
    return unpack_turn(np.int64(state[TURN]).item())


@kernel
def unpack_turn(word: int) -> Turn:
    return Turn(
        word & 255, word >> 8 & 255, (word >> 16 & 255) - 1, word >> 24 & 255, word >> 32 & 255,
        word >> 40 & 255, word >> 48 & 255,
    )  # fmt: skip


@kernel
def pack_turn(turn: Turn) -> int:
    return (
        turn.attacker_moves | turn.passes << 8 | turn.ko + 1 << 16 | turn.master << 24
        | turn.quiet << 32 | turn.mover_delays << 40 | turn.other_delays << 48
    )  # fmt: skip


@kernel
def _is_start(params: Array, state: Array) -> bool:
    different = np.uint64(0)
    for word in range(STATE_WORDS):
        different |= state[word] ^ params[START + word]
    return not different


@kernel
def _has_threat(turn: Turn) -> bool:
    if turn.master > ATTACKER:
        return turn.master < EVEN if turn.attacker_moves else turn.master > EVEN
    return turn.master in (NOBODY, DEFENDER + turn.attacker_moves)


@kernel
def _legal(fight: Fight, turn: Turn, choices: Points) -> Points:
    may_retake = _has_threat(turn) and not turn.quiet and turn.mover_delays < MAX_DELAYS
    if turn.ko != NO_KO and not may_retake:
        choices &= ~only(turn.ko)
    return legal(fight, turn.attacker_moves, choices)


@kernel
def _list(points: Points, turn: Turn, out: Array) -> int:
    count = list_points(points, out, 0)
    out[count] = PASS
    if turn.master == ATTACKER - turn.attacker_moves:
        count += 1
        out[count] = SETTLE
    return count + 1


@kernel
def every_move(params: Array, state: Array, out: Array) -> int:
    fight, turn = read_fight(params, state), read_turn(state)
    return _list(_legal(fight, turn, fight.grid.everywhere), turn, out)


@kernel
def moves(params: Array, state: Array, out: Array) -> int:
    if _is_start(params, state):
        return every_move(params, state, out)
    fight, turn = read_fight(params, state), read_turn(state)
    choices = _legal(fight, turn, relevant(fight, turn.attacker_moves))
    wins = winning(fight, turn.attacker_moves, choices, turn.ko)
    if not wins:
        wins = forcing(fight, turn.attacker_moves, choices, turn.ko)
    if wins:
        out[0] = first(wins)
        return 1
    return _list(not_losing(fight, turn.attacker_moves, choices), turn, out)


@kernel
def after_pass(turn: Turn) -> Turn:
    mover = 1 - turn.attacker_moves
    mine, theirs = turn.mover_delays, turn.other_delays
    if turn.ko != NO_KO and mine < MAX_DELAYS:
        return Turn(mover, 0, NO_KO, turn.master, turn.quiet, theirs, mine + 1)
    if turn.passes and not turn.quiet:
        return Turn(mover, 0, NO_KO, turn.master, 1, 0, 0)
    return Turn(mover, turn.passes + 1, NO_KO, turn.master, turn.quiet, theirs, mine)


@kernel
def after_stone(turn: Turn, move: int, ko: int) -> Turn:
    mover = 1 - turn.attacker_moves
    if ko == NO_KO:
        return Turn(mover, 0, ko, turn.master, turn.quiet, 0, 0)
    retakes, master = move == turn.ko, turn.master
    if retakes and master > ATTACKER:
        master += 1 if turn.attacker_moves else -1
    elif retakes:
        master = DEFENDER + turn.attacker_moves
    return Turn(mover, 0, ko, master, turn.quiet, turn.other_delays, turn.mover_delays + retakes)


@kernel
def play(params: Array, state: Array, move: int, child: Array) -> bool:
    turn = read_turn(state)
    defending, attacking = read(state, DEFENDING), read(state, ATTACKING)
    if move == PASS:
        turn = after_pass(turn)
    elif move == SETTLE:
        turn = Turn(1 - turn.attacker_moves, SETTLED, NO_KO, turn.master, 0, 0, 0)
    else:
        fight, ko = place(read_fight(params, state), turn.attacker_moves, only(move))
        defending, attacking = fight.defending, fight.attacking
        turn = after_stone(turn, move, ko)
    write(child, DEFENDING, defending)
    write(child, ATTACKING, attacking)
    child[TURN] = pack_turn(turn)
    return False


@kernel
def value(params: Array, state: Array) -> int:
    if _is_start(params, state):
        return ONGOING
    fight, turn = read_fight(params, state), read_turn(state)
    if turn.passes == SETTLED:
        fate = KO
    elif is_dead(fight):
        fate = DEAD
    elif is_alive(fight):
        fate = ALIVE
    elif turn.passes == ENDED:
        fate = ALIVE if turn.master > ATTACKER else SEKI
    else:
        return ONGOING
    if turn.master == DEFENDER:
        fate = min(fate, KO)
    elif turn.master == ATTACKER:
        fate = max(fate, KO)
    return -fate if turn.attacker_moves else fate


@kernel
def estimate(params: Array, state: Array) -> float:
    turn = read_turn(state)
    guess = life_estimate(read_fight(params, state), turn.attacker_moves)
    return -guess if turn.attacker_moves else guess


@kernel
def key(params: Array, table: Array, state: Array) -> np.uint64:
    found = np.uint64(0)
    for side, at in enumerate((DEFENDING, ATTACKING)):
        stones = read(state, at)
        while stones:
            point = first(stones)
            stones ^= only(point)
            found ^= table[2 * point + side]
    turn = np.int64(state[TURN]).item()
    for field in range(TURN_FIELDS):
        found ^= table[2 * MAX_POINTS + field * BYTE + (turn >> 8 * field & 255)]
    return found
