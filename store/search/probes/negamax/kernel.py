"""Tests, compiled. `null_window` says what a test and a score are, and `interpreted` does the same.

A frame is a header, then its position's row, then the threshold that the position is tested for.
The last two are its tag in the table. Frames' moves lie one after another in `codes`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from ....native.atomics import load
from ....native.jit import driver, inline
from ....native.pointers import advance, pointer_to, recast
from ....rules.interface import FINISH_PLIES
from ....rules.kernels.drivers import (
    CANONICAL,
    ESTIMATE,
    FORCING,
    INTEGERS,
    MOVES,
    PLAY,
    STATES,
    VALUE,
    WORDS,
)
from ....values import INFINITY, MAX_VALUE, ONGOING, Array
from ..null_window import NEVER
from ..table import SHAPE, Shape, hash_of, look_up, record, work_of

# A frame's header. It has COUNT moves from FIRST on, and tries the one at the place HINT first.
# KILLER outlasts the frame: it is the move that last passed a test at this depth.
GOAL, TARGET, BEST, FIRST, COUNT, HINT, TRIED, SAME, NODES, HASH, KILLER = range(11)
HEADER = 11

# The columns of a task.
THRESHOLD, ASKED, MAX_NODES, ENDED, BOUND, SPENT = range(6)

DONE, INTERRUPTED, NEEDS_FRAMES, NEEDS_CODES, NONSENSE = range(5)
"""After NONSENSE, the first frame holds the position in or after which the game gave it."""

HINT_BITS = 10
"""Where scores leave room, a table's `low` ends in the place of the move that gave it."""


class Setup(NamedTuple):
    words: int
    max_moves: int
    extreme: int
    loops: int
    hint_bits: int
    symmetric: int
    estimated: int
    forcing: int


SETUP = types.NamedUniTuple(types.int64, len(Setup._fields), Setup)


@inline
def _row(frame: Any, setup: Setup) -> Any:
    return carray(recast(advance(frame, HEADER), np.uint64), setup.words)


@inline
def _seen(bound: int, same: int, setup: Setup) -> int:
    """A child's score as its parent's mover sees it."""
    bound = bound if same else -bound
    if setup.loops and -NEVER < bound < NEVER:
        return bound + 1 if bound > 0 else bound - 1
    return bound


@inline
def _ending(result: int, threshold: int, setup: Setup) -> int:
    if not setup.loops:
        return result
    if threshold > 0:
        return -1 if result >= threshold else -NEVER
    return 1 if result < threshold else NEVER


@inline
def _blank(goal: int, setup: Setup) -> tuple[int, int]:
    if not setup.loops:
        return -setup.extreme, setup.extreme
    return (-NEVER, -2) if goal < 0 else (2 + setup.forcing, NEVER)  # no win in an odd ply


@inline
def _recall(slots: Any, shape: Shape, frame: Any, goal: int, setup: Setup) -> tuple[int, int]:
    """What is known of a frame's score. Sets its goal, its first target and its hint."""
    tag = advance(frame, HEADER)
    frame[HASH] = hash_of(tag, setup.words + setup.loops)
    low, high = look_up(slots, shape, frame[HASH], tag)
    frame[HINT] = 0 if low == -INFINITY else low & (1 << setup.hint_bits) - 1
    least, most = _blank(goal, setup)
    high = min(high, most)
    frame[GOAL], frame[TARGET] = goal, high if setup.loops and goal < 0 else goal
    return max(low >> setup.hint_bits, least), high


@inline
def _place(frame: Any, turn: int) -> Any:
    """The place among its moves of the one that a frame tries at some turn."""
    return frame[HINT] if turn == 0 else turn - (turn <= frame[HINT])


@inline
def _remember(slots: Any, shape: Shape, frame: Any, nodes: int, setup: Setup) -> None:
    low, high = -INFINITY, frame[BEST]
    if frame[BEST] >= frame[TARGET]:
        place = _place(frame, frame[TRIED] - 1)
        hint = place if place < 1 << setup.hint_bits else 0
        low, high = (frame[BEST] << setup.hint_bits) + hint, INFINITY
    work = work_of(nodes - frame[NODES])
    record(slots, shape, frame[HASH], advance(frame, HEADER), low, high, work)


@inline
def _finishing(frame: Any, setup: Setup) -> bool:
    """Whether the frame's moves are only those that meet its present target."""
    return setup.forcing != 0 and -FINISH_PLIES - 1 <= frame[TARGET] < 0


@inline
def _list_forcing(forcing: Any, params: Array, frame: Any, codes: Array, setup: Setup) -> None:
    plies = -frame[TARGET] - 1 if frame[TARGET] < 0 else frame[TARGET] - 2 & -2
    frame[COUNT] = forcing(params, _row(frame, setup), plies, codes)
    if _finishing(frame, setup):
        frame[BEST] = frame[TARGET] - 2  # what the other moves may be worth
    if frame[HINT] == 0:
        for place in range(frame[COUNT]):
            frame[HINT] = place if codes[place] == frame[KILLER] else frame[HINT]


@inline
def _sort_moves(
    play: Any, value: Any, estimate: Any, params: Array, row: Array, child: Array, codes: Array,
    promises: Array,
) -> None:  # fmt: skip
    """The most promising first, and otherwise in the game's order."""
    for place in range(len(codes)):
        code = codes[place]
        same = play(params, row, np.int64(code), child)
        result = value(params, child)
        guess = estimate(params, child) if result == ONGOING else 2.0 * np.sign(result)
        promise, gap = guess if same else -guess, place
        while gap > 0 and promises[gap - 1] < promise:
            codes[gap], promises[gap] = codes[gap - 1], promises[gap - 1]
            gap -= 1
        codes[gap], promises[gap] = code, promise


@inline
def _note(met: Array, row: Array) -> None:
    """Keep a row for the sample, in a ring whose first word counts them."""
    place = 1 + np.int64(met[0, 0]) % (len(met) - 1)
    met[0, 0] += np.uint64(1)
    for word in range(len(row)):
        met[place, word] = row[word]


@inline
def _test(
    legal: Any, play: Any, value: Any, canonical: Any, estimate: Any, forcing: Any, params: Array,
    setup: Setup, slots: Any, shape: Shape, frames: Array, codes: Array, promises: Array,
    met: Array, max_nodes: int, stop: Any,
) -> tuple[int, int]:  # fmt: skip
    """Test the first frame. Returns how that ended, and the number of positions that it met."""
    width, words, limit = frames.shape[1], setup.words, min(setup.extreme, MAX_VALUE)
    root = pointer_to(frames)
    frame, ply, nodes, next_met = root, 0, 0, 0 if len(met) > 1 else max_nodes + 1
    frame[FIRST], frame[COUNT] = 0, 0
    while nodes < max_nodes and not load(stop, 0):
        child = advance(frame, width)
        if frame[COUNT] == 0:
            if ply + 2 > len(frames):
                return NEEDS_FRAMES, nodes
            room = len(codes) - frame[FIRST]
            if room < setup.max_moves:
                return NEEDS_CODES, nodes
            own = carray(_from(codes, frame[FIRST]), room)
            frame[BEST], frame[TRIED], frame[NODES] = -INFINITY, 0, nodes
            if setup.forcing:
                _list_forcing(forcing, params, frame, own, setup)
            else:
                frame[COUNT] = legal(params, _row(frame, setup), own)
            if frame[COUNT] > room:
                return NEEDS_CODES, nodes
            if setup.estimated:
                row, spare = _row(frame, setup), _row(child, setup)
                _sort_moves(
                    play, value, estimate, params, row, spare, own[: frame[COUNT]], promises
                )
            frame[HINT] = frame[HINT] if frame[HINT] < frame[COUNT] else 0

        sound = frame[COUNT] > 0 or _finishing(frame, setup)
        if sound and frame[BEST] < frame[TARGET] and frame[TRIED] < frame[COUNT]:
            code = codes[frame[FIRST] + _place(frame, frame[TRIED])]
            same = play(params, _row(frame, setup), np.int64(code), _row(child, setup))
            frame[TRIED], frame[SAME], nodes = frame[TRIED] + 1, same, nodes + 1
            if nodes >= next_met:
                _note(met, _row(child, setup))
                next_met = nodes + 1 + 2 * nodes // len(met)
            threshold = frame[HEADER + words] if same else 1 - frame[HEADER + words]
            wanted = frame[TARGET] if same else 1 - frame[TARGET]
            if setup.loops:
                wanted += 1 if wanted < 0 else -1
            low, high = _blank(wanted, setup)
            result = value(params, _row(child, setup))
            if result != ONGOING:
                sound = -limit <= result <= limit
                low = high = _ending(result, threshold, setup)
            elif low < wanted <= high:
                if setup.symmetric:
                    canonical(params, _row(child, setup))
                child[HEADER + words] = threshold
                low, high = _recall(slots, shape, child, wanted, setup)
            if low < wanted <= high:
                child[FIRST], child[COUNT] = (frame[FIRST] + frame[COUNT] + 1) & -2, 0
                frame, ply = child, ply + 1
            else:
                frame[BEST] = max(frame[BEST], _seen(low if low >= wanted else high, same, setup))
        elif sound:
            _remember(slots, shape, frame, nodes, setup)
            if frame[BEST] >= frame[TARGET]:
                frame[KILLER] = codes[frame[FIRST] + _place(frame, frame[TRIED] - 1)]
            if frame[GOAL] <= frame[BEST] < frame[TARGET]:  # the attacker tries more plies
                frame[COUNT] = 0 if _finishing(frame, setup) else frame[COUNT]
                frame[TARGET], frame[BEST], frame[TRIED] = frame[BEST], -INFINITY, 0
            elif ply == 0:
                return DONE, nodes
            else:
                bound = frame[BEST]
                frame, ply = advance(frame, -width), ply - 1
                frame[BEST] = max(frame[BEST], _seen(bound, frame[SAME], setup))
        if not sound:
            for word in range(words):
                root[HEADER + word] = frame[HEADER + word]
            return NONSENSE, nodes
    return INTERRUPTED, nodes


@inline
def _from(codes: Array, first: int) -> Any:
    """Frames' moves start at even places, so that this can count in words."""
    return recast(advance(pointer_to(codes), first // 2), np.int32)


@driver(
    types.UniTuple(types.int64, 2)(
        MOVES, PLAY, VALUE, CANONICAL, ESTIMATE, FORCING, WORDS, SETUP, types.int64[::1], SHAPE,
        types.int64[:, ::1], INTEGERS, types.float64[::1], STATES, types.int64[:, ::1], STATES,
        STATES, types.int64, types.uint8[::1],
    )
)  # fmt: skip
def run_tests(
    legal: Any, play: Any, value: Any, canonical: Any, estimate: Any, forcing: Any, params: Array,
    setup: Setup, slots: Array, shape: Shape, frames: Array, codes: Array, promises: Array,
    rows: Array, tasks: Array, children: Array, met: Array, max_nodes: int, stop: Array,
) -> tuple[int, int]:  # fmt: skip
    """Work on the tasks in turn, with an `max_nodes` for all. `children` get the passing moves.

    `met` gets positions at ever wider intervals, unless it has only its first row.

    Returns how the last test ended, and the number of tasks that need no more work.
    """
    root, table = pointer_to(frames), pointer_to(slots)
    for place in range(len(tasks)):
        task = tasks[place]
        for word in range(setup.words):
            root[HEADER + word] = rows[place, word]
        if setup.symmetric:
            canonical(params, _row(root, setup))
        root[HEADER + setup.words] = task[THRESHOLD]
        task[BOUND] = _recall(table, shape, root, task[ASKED], setup)[1]
        if task[BOUND] >= task[ASKED]:
            outcome, nodes = _test(
                legal, play, value, canonical, estimate, forcing, params, setup, table, shape,
                frames, codes, promises, met, min(task[MAX_NODES] - task[SPENT], max_nodes),
                recast(pointer_to(stop), np.uint8),
            )  # fmt: skip
            task[SPENT] += nodes
            max_nodes -= nodes
            if outcome == INTERRUPTED and task[SPENT] >= task[MAX_NODES]:
                continue
            if outcome != DONE:
                return outcome, place
            task[BOUND] = root[BEST]
            if root[BEST] >= root[TARGET]:
                play(params, _row(root, setup), root[KILLER], children[place])
        task[ENDED] = True
    return DONE, len(tasks)
