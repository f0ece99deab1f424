"""Iterative deepening for forced wins. `null_window` says what a test and a score are.

A frame is opened only while what is known of its score has `low < GOAL <= high`. When it closes:

    BEST >= GOAL   means   score >= BEST
    BEST <  GOAL   means   score <= BEST
"""

from typing import Any

import numpy as np
from numba import types

from ....native.atomics import load
from ....native.jit import driver, inline
from ....native.pointers import advance, pointer_to, recast
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....rules.kernels.drivers import (
    CANONICAL,
    ESTIMATE,
    FORCING,
    MOVES,
    PLAY,
    VALUE,
    WORDS,
)
from ....values import INFINITY, ONGOING, Array
from .. import hard
from ..null_window import NEVER
from ..table import TranspositionTable, hash_of, look_up, record, work_of
from .calls import (
    ASKED,
    BOUND,
    DONE,
    ENDED,
    INTERRUPTED,
    MAX_NODES,
    NEEDS_CODES,
    NEEDS_FRAMES,
    NONSENSE,
    SPENT,
    TABLE,
    THRESHOLD,
    WORK,
    Work,
    copy_words,
    is_value,
    note_met,
)
from .tablebase_cache import LOOK_UP, Cached, LookUp, held
from .win_frames import (
    BEST,
    COUNT,
    FIRST,
    GOAL,
    HASH,
    HEADER,
    HINT,
    KILLER,
    NODES,
    ROOM,
    SAME,
    SETUP,
    TARGET,
    TRIED,
    Room,
    Setup,
    row_of,
)
from .win_moves import HINT_BITS, finishing, hint_of, list_moves, sort_moves, wants_sorting

# What trying a move finds of its child.
KNOWN, OPEN, BAD_VALUE = range(3)


@inline
def _seen(bound: int, same: int) -> int:
    """A child's score as its parent's mover sees it."""
    bound = bound if same else -bound
    if -NEVER < bound < NEVER:
        return bound + 1 if bound > 0 else bound - 1
    return bound


@inline
def _ending(result: int, threshold: int) -> int:
    if threshold > 0:
        return -1 if result >= threshold else -NEVER
    return 1 if result < threshold else NEVER


@inline
def _blank(goal: int, setup: Setup) -> tuple[int, int]:
    return (-NEVER, -2) if goal < 0 else (2 + setup.forcing, NEVER)  # no win in an odd ply


@inline
def _recall(table: TranspositionTable, frame: Any, goal: int, setup: Setup) -> tuple[int, int]:
    """What is known of a frame's score. Sets its goal, its first target and its hint."""
    tag = advance(frame, HEADER)
    frame[HASH] = hash_of(tag, setup.words + 1)
    low, high = look_up(pointer_to(table.slots), table.shape, frame[HASH], tag)
    frame[HINT] = 0 if low == -INFINITY else low & (1 << HINT_BITS) - 1
    least, most = _blank(goal, setup)
    high = min(high, most)
    frame[GOAL], frame[TARGET] = goal, high if goal < 0 else goal
    return max(low >> HINT_BITS, least), high


@inline
def _remember(table: TranspositionTable, frame: Any, nodes: int, log: Array, setup: Setup) -> None:
    low, high = -INFINITY, frame[BEST]
    if frame[BEST] >= frame[TARGET]:
        low, high = (frame[BEST] << HINT_BITS) + hint_of(frame[KILLER]), INFINITY
    tag, work = advance(frame, HEADER), work_of(nodes - frame[NODES])
    record(pointer_to(table.slots), table.shape, frame[HASH], tag, low, high, work)
    hard.note(log, tag, tag[setup.words], frame[BEST], high == INFINITY, nodes - frame[NODES])


@inline
def _try_move(
    game: Game,
    tablebases: LookUp,
    table: TranspositionTable,
    frame: Any,
    child: Any,
    code: int,
    setup: Setup,
) -> int:
    """Play a move into the next frame, and take in its score if that is known well enough."""
    same = calling.play(game, row_of(frame, setup), code, row_of(child, setup))
    frame[TRIED], frame[SAME] = frame[TRIED] + 1, same
    threshold = frame[HEADER + setup.words] if same else 1 - frame[HEADER + setup.words]
    wanted = frame[TARGET] if same else 1 - frame[TARGET]
    wanted += 1 if wanted < 0 else -1
    low, high = _blank(wanted, setup)
    result = calling.value(game, row_of(child, setup))
    if result != ONGOING and not is_value(result, setup.extreme):
        return BAD_VALUE
    if result == ONGOING and len(tablebases.cached.tiers):
        least, most = held(game, tablebases, row_of(child, setup))
        result = least if threshold > 0 else most
    if result != ONGOING:
        low = high = _ending(result, threshold)
    elif low < wanted <= high:
        if setup.symmetric:
            game.canonical(game.params, row_of(child, setup))
        child[HEADER + setup.words] = threshold
        low, high = _recall(table, child, wanted, setup)
    if low < wanted <= high:
        return OPEN
    frame[BEST] = max(frame[BEST], _seen(low if low >= wanted else high, same))
    return KNOWN


@inline
def _test(
    game: Game,
    tablebases: LookUp,
    table: TranspositionTable,
    room: Room,
    work: Work,
    max_nodes: int,
    setup: Setup,
) -> tuple[int, int]:
    """Test the first frame. Returns how that ended, and the number of positions that it met."""
    width, codes, root = room.frames.shape[1], room.codes, pointer_to(room.frames)
    frame, ply, nodes, next_met = root, 0, 0, 0
    stop = recast(pointer_to(work.stop), np.uint8)
    frame[FIRST], frame[COUNT] = 0, 0
    while nodes < max_nodes and not load(stop, 0):
        child = advance(frame, width)
        if frame[COUNT] == 0:
            if ply + 3 > len(room.frames):
                return NEEDS_FRAMES, nodes
            frame[BEST], frame[TRIED], frame[NODES] = -INFINITY, 0, nodes
            if not list_moves(game, room, frame, setup):
                return NEEDS_CODES, nodes
            if frame[COUNT] <= 0 and not finishing(frame, setup):
                return _nonsense(root, frame, setup), nodes

        if frame[BEST] < frame[TARGET] and frame[TRIED] < frame[COUNT]:
            if wants_sorting(frame, setup):
                nodes += sort_moves(game, tablebases, room, frame, setup)
            code = codes[frame[FIRST] + frame[TRIED]]
            found, nodes = _try_move(game, tablebases, table, frame, child, code, setup), nodes + 1
            if nodes >= next_met:
                next_met = note_met(work.met, advance(child, HEADER), nodes)
            if found == BAD_VALUE:
                return _nonsense(root, frame, setup), nodes
            if found == OPEN:
                child[FIRST], child[COUNT] = (frame[FIRST] + frame[COUNT] + 1) & -2, 0
                frame, ply = child, ply + 1
            continue

        if frame[BEST] >= frame[TARGET]:
            frame[KILLER] = codes[frame[FIRST] + frame[TRIED] - 1]
        _remember(table, frame, nodes, work.hard, setup)
        if frame[GOAL] <= frame[BEST] < frame[TARGET]:  # the attacker tries more plies
            frame[COUNT] = 0 if finishing(frame, setup) else frame[COUNT]
            frame[TARGET], frame[BEST], frame[TRIED] = frame[BEST], -INFINITY, 0
        elif ply == 0:
            return DONE, nodes
        else:
            bound = frame[BEST]
            frame, ply = advance(frame, -width), ply - 1
            frame[BEST] = max(frame[BEST], _seen(bound, frame[SAME]))
    return INTERRUPTED, nodes


@inline
def _nonsense(root: Any, frame: Any, setup: Setup) -> int:
    """Leaves the position in the first frame."""
    copy_words(advance(root, HEADER), advance(frame, HEADER), setup.words)
    return NONSENSE


_KERNELS = MOVES, PLAY, VALUE, CANONICAL, ESTIMATE, FORCING, WORDS, *LOOK_UP


@driver(types.UniTuple(types.int64, 2)(*_KERNELS, SETUP, TABLE, ROOM, WORK), lean=True)
def run_tests(
    moves: Any, play: Any, value: Any, canonical: Any, estimate: Any, forcing: Any, params: Array,
    cached: Cached, tier: Any, key: Any, setup: Setup, table: TranspositionTable, room: Room,
    work: Work,
) -> tuple[int, int]:  # fmt: skip
    """Returns how the last test ended, and the number of tasks that need no more work."""
    game = Game(params, setup.entries, moves, play, value, canonical, estimate, None, forcing)
    tablebases, root, left = LookUp(cached, tier, key), pointer_to(room.frames), work.max_nodes
    for place in range(len(work.tasks)):
        task = work.tasks[place]
        copy_words(advance(root, HEADER), pointer_to(work.rows[place]), setup.words)
        if setup.symmetric:
            canonical(params, row_of(root, setup))
        root[HEADER + setup.words] = task[THRESHOLD]
        task[BOUND] = _recall(table, root, task[ASKED], setup)[1]
        if task[BOUND] >= task[ASKED]:
            max_nodes = min(task[MAX_NODES] - task[SPENT], left)
            outcome, nodes = _test(game, tablebases, table, room, work, max_nodes, setup)
            task[SPENT] += nodes
            left -= nodes
            if outcome == INTERRUPTED and task[SPENT] >= task[MAX_NODES]:
                continue
            if outcome != DONE:
                return outcome, place
            task[BOUND] = root[BEST]
            if root[BEST] >= root[TARGET]:
                play(params, row_of(root, setup), root[KILLER], work.children[place])
        task[ENDED] = True
    return DONE, len(work.tasks)
