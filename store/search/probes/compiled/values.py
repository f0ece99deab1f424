"""Null-window alpha-beta for a game without loops. `null_window` says what a test is.

It is this, with a stack of `frames` in place of the recursion:

    def test(position, target):
        best = the greatest bound of the children that need no search
        for child in the others, by rank:
            if best >= target: break
            best = max(best, -test(child, 1 - target))
        return best

How much care a position gets depends on how large those at its ply have lately been. A small one
plays its moves one by one, and its children skip the table. A larger one is *eager*: it first looks
all its children up, and ranks the rest by what follows them. A test starts again now and then, so
that the positions on its first line get the care that they have turned out to need.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....native.atomics import load, prefetch
from ....native.jit import driver, inline
from ....native.pointers import advance, pointer_to, recast
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....rules.kernels.drivers import BOUNDS, CANONICAL, ESTIMATE, MOVES, PLAY, VALUE, WORDS
from ....rules.results import VALUES
from ....values import INFINITY, ONGOING, Array
from .. import hard
from ..ranking import MOBILITY_WEIGHT, PASSED_BEFORE, plies_ahead
from ..table import WAYS, TranspositionTable, bucket_of, hash_of, look_up, record, work_of
from . import calls, frames, habits
from .calls import (
    ASKED,
    BOUND,
    DONE,
    ENDED,
    INTERRUPTED,
    MAX_NODES,
    NEEDS_FRAMES,
    NONSENSE,
    SPENT,
    THRESHOLD,
    Work,
    copy_words,
    row_at,
)
from .frames import (
    ABOVE,
    BEST,
    COUNT,
    EAGER,
    HASH,
    HEADER,
    NODES,
    OWN,
    QUEUED,
    ROW,
    SAME,
    SIDE,
    TAGGED,
    TARGET,
    TRIED,
    Setup,
)
from .habits import Habits
from .look_ahead import codes_in, look_ahead

# The least sizes at which a position is looked up, is recorded though it was not, is eager beside
# half its moves, and has its children ranked by what follows them.
TABLE_SIZE, RECORDED_SIZE, EAGER_SIZE, RANKED_SIZE = 4, 32, 2, 10
FIRST_ROUND, ROUND_GROWTH = 256, 4

OPEN, BAD_VALUE = -(2**40), -(2**41)
"""In place of a child's bound."""
LISTING = 2**40
"""A test for this only ranks the root's moves, as if it were to take `MAX_NODES`."""

inline(plies_ahead)


class Search(NamedTuple):
    game: Game
    setup: Setup
    table: TranspositionTable
    habits: Habits
    levels: Array


@inline
def _answer(low: int, high: int, same: int, target: int) -> int:
    """What a child's bounds say of its parent's test."""
    low, high = (low, high) if same else (-high, -low)
    return low if low >= target else high if high < target else OPEN


@inline
def _tag(search: Search, child: Any, size: float) -> None:
    setup, (slots, shape) = search.setup, search.table
    tag = frames.tag_of(child, setup)
    if setup.symmetric:
        copy_words(tag, advance(child, ROW), setup.words)
        if size >= setup.turned_size:
            search.game.canonical(search.game.params, row_at(tag, setup.words))
    child[TAGGED], child[HASH] = True, hash_of(tag, setup.words)
    bucket = bucket_of(pointer_to(slots), shape, child[HASH])
    prefetch(bucket)
    prefetch(advance(bucket, WAYS * shape.entry_words - 1))


@inline
def _recall(search: Search, child: Any) -> tuple[int, int]:
    (slots, shape), setup = search.table, search.setup
    if not child[TAGGED]:
        return -setup.extreme, setup.extreme
    return look_up(pointer_to(slots), shape, child[HASH], frames.tag_of(child, setup))


@inline
def _play(search: Search, frame: Any, place: int, size: float) -> int:
    """Fill a child's record, and give its bound if the game's own word is enough."""
    game, setup = search.game, search.setup
    child = advance(frame, frames.record_at(frame, place, setup))
    row, code = row_at(advance(child, ROW), setup.words), frames.codes_of(frame)[place]
    parent = row_at(advance(frame, ROW - frame[OWN]), setup.words)
    child[SAME], child[TAGGED] = calling.play(game, parent, code, row), False
    result = calling.value(game, row)
    if result != ONGOING:
        known = _answer(result, result, child[SAME], frame[TARGET])
        return known if calls.is_value(result, setup.extreme) else BAD_VALUE
    if setup.bounded and frame[TARGET] != LISTING:
        ends = pointer_to(search.levels)
        calling.bounds(game, row, row_at(ends, 2))
        known = _answer(ends[0], ends[1], child[SAME], frame[TARGET])
        if known != OPEN:
            return known
    if size >= TABLE_SIZE:
        _tag(search, child, size)
    return OPEN


@inline
def _rank(search: Search, frame: Any, ply: int, size: float, count: int) -> int:
    """Sort the first so many items of the queue, each of which is a place and a bit that says
    whether its move has passed a lower test. Returns the nodes that this took."""
    game, setup, queue = search.game, search.setup, frames.queue_of(frame)
    careful = frame[EAGER] and count > 1 and size >= RANKED_SIZE
    plies = plies_ahead(size, count) if careful and setup.estimated else 0
    nodes, sibling, least = 0, 0.0, -2.0
    for turn in range(count):
        place, rank = queue[turn] >> 1, PASSED_BEFORE * (queue[turn] & 1)
        child = advance(frame, frames.record_at(frame, place, setup))
        if not setup.estimated:
            rank += habits.learnt_rank(search.habits, frame, ply, place)
        elif careful:
            row, (low, high) = advance(child, ROW), (least, 2.0) if child[SAME] else (-2.0, -least)
            guess, spent = look_ahead(game, search.levels, row, plies, low, high, setup)
            guess, nodes = guess if child[SAME] else -guess, nodes + spent
            rank += habits.estimated_rank(search.habits, guess, sibling if turn else guess)
            sibling, least = guess, max(least, habits.hopeless_beside(search.habits, guess))
        if careful and not child[SAME]:
            codes = codes_in(search.levels, pointer_to(search.levels), setup)
            replies = calling.moves(game, row_at(advance(child, ROW), setup.words), codes)
            rank -= MOBILITY_WEIGHT * math.log(max(replies, 1))
        habits.enqueue(frame, place, rank)
    return nodes


@inline
def _sift(search: Search, frame: Any, count: int) -> int:
    """Look up the first so many places in the queue, and leave those that need a search."""
    queue, left = frames.queue_of(frame), 0
    for turn in range(count):
        child = advance(frame, frames.record_at(frame, queue[turn] >> 1, search.setup))
        low, high = _recall(search, child)
        known = _answer(low, high, child[SAME], frame[TARGET])
        if known == OPEN or frame[TARGET] == LISTING:
            queue[left] = queue[turn] | ((low if child[SAME] else -high) > -search.setup.extreme)
            left += 1
        elif known > frame[BEST]:
            frame[BEST] = known
            if known >= frame[TARGET]:
                _chosen(frame, queue[turn] >> 1)
                return 0
    return left


@inline
def _chosen(frame: Any, place: int) -> None:
    """Leave a frame as if it had tried only this move."""
    frames.queue_of(frame)[0] = place ^ frames.PLACE_MASK
    frame[QUEUED] = frame[TRIED] = 1


@inline
def _open(search: Search, frame: Any, space: int, ply: int) -> tuple[int, int]:
    """List a frame's moves, and queue those that need trying. Also counts the nodes."""
    game, setup = search.game, search.setup
    if 2 * (space - HEADER) < setup.max_moves:
        return NEEDS_FRAMES, 0
    row = row_at(advance(frame, ROW - frame[OWN]), setup.words)
    codes = calls.codes_at(advance(frame, HEADER), 2 * (space - HEADER))
    count = calling.moves(game, row, codes)
    if count <= 0:
        return NONSENSE, 0
    size, below = habits.size_at(search.habits, ply), habits.size_at(search.habits, ply + 1)
    frame[BEST], frame[COUNT], frame[QUEUED], frame[TRIED] = -INFINITY, count, 0, 0
    frame[EAGER] = count > 1 and size >= EAGER_SIZE + count / 2
    if frames.frame_words(frame, setup) + HEADER > space:
        return NEEDS_FRAMES, 0
    queue, left = frames.queue_of(frame), 0
    for place in range(count):
        known = _play(search, frame, place, below) if frame[EAGER] else OPEN
        if known == BAD_VALUE:
            return NONSENSE, 0
        if known == OPEN:
            queue[left], left = place << 1, left + 1
        elif known > frame[BEST]:
            frame[BEST] = known
            if known >= frame[TARGET]:
                _chosen(frame, place)
                return DONE, place + 1
    if frame[EAGER]:
        left = _sift(search, frame, left)
    return DONE, count * frame[EAGER] + _rank(search, frame, ply, size, left)


@inline
def _try_next(search: Search, frame: Any, ply: int) -> int:
    """Take in the next move's bound, if that needs no search."""
    place = frames.place_in(frames.queue_of(frame)[frame[TRIED]])
    frame[TRIED] += 1
    known = OPEN
    if not frame[EAGER]:
        known = _play(search, frame, place, habits.size_at(search.habits, ply + 1))
    if known == OPEN and (frame[TRIED] > 1 or not frame[EAGER]):
        child = advance(frame, frames.record_at(frame, place, search.setup))
        low, high = _recall(search, child)
        known = _answer(low, high, child[SAME], frame[TARGET])
    frame[BEST] = max(frame[BEST], known)
    return known


@inline
def _close(search: Search, frame: Any, ply: int, nodes: int, log: Array) -> None:
    setup, (slots, shape) = search.setup, search.table
    own, passed = advance(frame, -frame[OWN]), frame[BEST] >= frame[TARGET]
    if passed and not setup.estimated:
        if frame[QUEUED] > 1 and habits.size_at(search.habits, ply) >= RANKED_SIZE:
            habits.learn(search.habits, frame, ply)
        habits.note_killer(search.habits, frame, ply)
    # Moves that were played only to be looked at would keep a ply eager for ever.
    unneeded = frame[QUEUED] - frame[TRIED] if frame[EAGER] else 0
    habits.note_size(search.habits, ply, nodes - unneeded)
    if own[TAGGED] or nodes >= RECORDED_SIZE:
        tag = frames.tag_of(own, setup) if own[TAGGED] else advance(own, ROW)
        hashed = own[HASH] if own[TAGGED] else hash_of(tag, setup.words)
        low, high = (frame[BEST], setup.extreme) if passed else (-setup.extreme, frame[BEST])
        record(pointer_to(slots), shape, hashed, tag, low, high, work_of(nodes))
        hard.note(log, tag, VALUES, frame[BEST], passed, nodes)


@inline
def _test(search: Search, stack: Array, work: Work, max_nodes: int) -> tuple[int, int, int]:
    """Test the first frame. Gives how that ended, its nodes, and where its last frame starts."""
    setup, stop = search.setup, recast(pointer_to(work.stop), np.uint8)
    at, ply, nodes, next_met = frames.record_words(setup), 0, 0, 0
    frame, opened = advance(pointer_to(stack), at), False
    while True:
        if not opened:
            if nodes >= max_nodes or load(stop, 0):
                break
            if nodes >= next_met:
                next_met = calls.note_met(work.met, advance(frame, ROW - frame[OWN]), nodes)
            outcome, spent = _open(search, frame, len(stack) - at, ply)
            if outcome != DONE or frame[TARGET] == LISTING:
                return outcome, nodes, at
            frame[NODES], nodes, opened = nodes, nodes + spent, True

        if frame[BEST] < frame[TARGET] and frame[TRIED] < frame[QUEUED]:
            known, nodes = _try_next(search, frame, ply), nodes + 1 - frame[EAGER]
            if known == BAD_VALUE:
                return NONSENSE, nodes, at
            if known == OPEN:
                place = frames.place_in(frames.queue_of(frame)[frame[TRIED] - 1])
                child, width = (
                    frames.record_at(frame, place, setup),
                    frames.frame_words(frame, setup),
                )
                same, below = frame[child + SAME], advance(frame, width)
                below[TARGET] = frame[TARGET] if same else 1 - frame[TARGET]
                below[SIDE], below[ABOVE], below[OWN] = frame[SIDE] ^ 1 ^ same, width, width - child
                frame, at, ply, opened = below, at + width, ply + 1, False
            continue

        _close(search, frame, ply, nodes - frame[NODES], work.hard)
        if ply == 0:
            return DONE, nodes, at
        bound = frame[BEST] if frame[SAME - frame[OWN]] else -frame[BEST]
        frame, at, ply = advance(frame, -frame[ABOVE]), at - frame[ABOVE], ply - 1
        frame[BEST] = max(frame[BEST], bound)

    while ply:
        frame, ply = advance(frame, -frame[ABOVE]), ply - 1
        habits.note_unfinished(search.habits, ply, nodes - frame[NODES])
    return INTERRUPTED, nodes, at


_KERNELS = MOVES, PLAY, VALUE, CANONICAL, ESTIMATE, BOUNDS, WORDS
_ROOM = habits.HABITS, calls.MATRIX, types.int64[::1]


@driver(
    types.UniTuple(types.int64, 3)(*_KERNELS, frames.SETUP, calls.TABLE, *_ROOM, calls.WORK),
    lean=True,
)
def run_tests(
    moves: Any, play: Any, value: Any, canonical: Any, estimate: Any, bounds: Any, params: Array,
    setup: Setup, table: TranspositionTable, own: Habits, levels: Array, stack: Array, work: Work,
) -> tuple[int, int, int]:  # fmt: skip
    """Gives how the last test ended, the number of tasks that need no more work, and where the
    last frame starts."""
    game = Game(params, setup.entries, moves, play, value, canonical, estimate, bounds, None)
    search, root, left = Search(game, setup, table, own, levels), pointer_to(stack), work.max_nodes
    frame = advance(root, frames.record_words(setup))
    for place in range(len(work.tasks)):
        task = work.tasks[place]
        copy_words(advance(root, ROW), pointer_to(work.rows[place]), setup.words)
        _tag(search, root, math.inf)
        frame[TARGET], frame[SIDE] = task[ASKED], task[THRESHOLD] > 0
        frame[ABOVE], frame[OWN] = 0, frames.record_words(setup)
        task[BOUND] = _recall(search, root)[1]
        task[ENDED] = task[BOUND] < task[ASKED] != LISTING
        habits.forget_plies(own)
        if task[ASKED] == LISTING:
            habits.note_unfinished(own, 0, task[MAX_NODES])
        round_nodes = max(FIRST_ROUND, task[SPENT] // ROUND_GROWTH**4)
        while not task[ENDED] and task[SPENT] < task[MAX_NODES]:
            max_nodes = min(round_nodes, task[MAX_NODES] - task[SPENT], left)
            outcome, nodes, last = _test(search, stack, work, max_nodes)
            task[SPENT], left = task[SPENT] + nodes, left - nodes
            if outcome == DONE:
                task[ENDED], task[BOUND] = True, frame[BEST]
                if frame[BEST] >= frame[TARGET]:
                    chosen = frames.place_in(frames.queue_of(frame)[frame[TRIED] - 1])
                    child = advance(frame, frames.record_at(frame, chosen, setup) + ROW)
                    copy_words(pointer_to(work.children[place]), child, setup.words)
            elif outcome != INTERRUPTED or left <= 0 or work.stop[0]:
                return outcome, place, last
            round_nodes *= ROUND_GROWTH
    return DONE, len(work.tasks), 0
