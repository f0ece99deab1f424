"""Null-window alpha-beta search, compiled, for any game without loops.

A *test* asks whether a position's value is at least a target, and returns a bound:

    bound >= target   means   value >= bound
    bound <  target   means   value <= bound

The search keeps its own stack, with a frame for each ply: a header, then the position's children
as `games.branching` lays them out, then each child's hash, then the queue of those still to try.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from ..games.bits import inline
from ..games.branching import BRANCH, HIGH, LOW, MOVE, RANK, SAME, STATE
from ..games.drivers import MOVES, PLAY, STATES, VALUE, WORDS
from ..games.pointers import advance, pointer_to, recast
from ..jit import driver
from ..values import INFINITY, ONGOING, Array
from .atomics import load, prefetch
from .table import SHAPE, Shape, bucket_of, hash_of, look_up, record, work_of

# A frame's header. It is as long as a cache line.
TARGET, BEST, WAITING, CHILD, NODES, COUNT = range(6)
HEADER = 8

PLACE_BITS = 24
"""An item of the queue is a child's rank, and below it the child's place."""

# How a test ended. After a fault, the stack begins with the position at fault.
DONE, INTERRUPTED, NO_MOVES, TOO_LONG, BAD_VALUE = 1, 0, -1, -2, -3

# The columns of a task, which is what is asked and known about one position.
ALPHA, BETA, PROVEN_LOW, PROVEN_HIGH, SPENT = range(5)


class Sizes(NamedTuple):
    words: int
    capacity: int
    plies: int
    frame: int


def sizes_for(words: int, capacity: int, plies: int) -> Sizes:
    return Sizes(words, capacity, plies, HEADER + (STATE + 2 * words + 2) * capacity)


@inline
def next_threshold(low: int, high: int) -> int:
    """The `t` with `low < t <= high` for which "is the value at least `t`?" is best asked next."""
    if low <= 0 < high:
        return (
            1 if low == 0 or high == INFINITY or low == -INFINITY or high == 1 else (high + 1) // 2
        )
    if high == INFINITY:
        return min(2 * low + 1, high)
    if low == -INFINITY:
        return max(2 * high, low + 1)
    return (low + high + 1) // 2


@inline
def _field(frame: Any, sizes: Sizes, field: int) -> Any:
    return advance(frame, HEADER + field * sizes.capacity)


@inline
def _state(frame: Any, sizes: Sizes, child: int) -> Any:
    return advance(_field(frame, sizes, STATE), child * sizes.words)


@inline
def _tag(frame: Any, sizes: Sizes, child: int) -> Any:
    return advance(_field(frame, sizes, STATE + sizes.words), child * sizes.words)


@inline
def _hashes(frame: Any, sizes: Sizes) -> Any:
    return _field(frame, sizes, STATE + 2 * sizes.words)


@inline
def _queue(frame: Any, sizes: Sizes) -> Any:
    return _field(frame, sizes, STATE + 2 * sizes.words + 1)


@inline
def _plain_branch(
    legal: Any,
    play: Any,
    value: Any,
    params: Array,
    sizes: Sizes,
    extreme: int,
    state: Any,
    target: int,
    frame: Any,
) -> int:
    """Do a `_branch` kernel's work with a game's `moves`, `play` and `value`."""
    parent = carray(recast(state, np.uint64), sizes.words)
    moves = carray(recast(_queue(frame, sizes), np.int32), 2 * sizes.capacity)
    count: int = legal(params, parent, moves)
    for child in range(count):
        after = carray(recast(_state(frame, sizes, child), np.uint64), sizes.words)
        same = play(params, parent, np.int64(moves[child]), after)
        low, high = -extreme, extreme
        result = value(params, after)
        if result != ONGOING:
            if not -min(extreme, INFINITY - 1) <= result <= min(extreme, INFINITY - 1):
                return BAD_VALUE
            low = high = result if same else -result
        _field(frame, sizes, LOW)[child] = low
        _field(frame, sizes, HIGH)[child] = high
        _field(frame, sizes, RANK)[child] = count - child
        _field(frame, sizes, SAME)[child] = same
        _field(frame, sizes, MOVE)[child] = moves[child]
        for word in range(sizes.words):
            _tag(frame, sizes, child)[word] = after[word]
        if low >= target:
            return child + 1
    return count if count > 0 else NO_MOVES


@inline
def _recall(slots: Any, shape: Shape, frame: Any, sizes: Sizes, child: int) -> tuple[int, int]:
    """What the table says that a move is worth."""
    low, high = look_up(slots, shape, _hashes(frame, sizes)[child], _tag(frame, sizes, child))
    same = _field(frame, sizes, SAME)[child]
    return low if same else -high, high if same else -low


@inline
def _sift(slots: Any, shape: Shape, frame: Any, sizes: Sizes, count: int, target: int) -> int:
    """Queue the children that need a search, and return the best bound among the others.

    Which those are cannot be predicted, so the loops choose values rather than branch.
    """
    queue = _queue(frame, sizes)
    best_low = best = -INFINITY
    unsettled = 0
    for child in range(count):
        high = _field(frame, sizes, HIGH)[child]
        best_low = max(best_low, _field(frame, sizes, LOW)[child])
        best = max(best, high if high < target else -INFINITY)
        queue[unsettled] = child
        unsettled += high >= target
    if best_low >= target:
        return best_low
    for place in range(unsettled):
        hashed = hash_of(_tag(frame, sizes, queue[place]), sizes.words)
        _hashes(frame, sizes)[queue[place]] = hashed
        prefetch(bucket_of(slots, shape, hashed))
    waiting = 0
    for place in range(unsettled):
        child = queue[place]
        low, high = _recall(slots, shape, frame, sizes, child)
        if low >= target:
            return low
        best = max(best, high if high < target else -INFINITY)
        queue[waiting] = _field(frame, sizes, RANK)[child] << PLACE_BITS | child
        waiting += high >= target
    frame[WAITING] = waiting
    return best


@inline
def _take_best(frame: Any, sizes: Sizes) -> int:
    queue = _queue(frame, sizes)
    frame[WAITING] -= 1
    item: int = queue[frame[WAITING]]
    for place in range(frame[WAITING]):
        item, queue[place] = max(item, queue[place]), min(item, queue[place])
    return item & (1 << PLACE_BITS) - 1


@inline
def _remember(slots: Any, shape: Shape, frame: Any, sizes: Sizes, test: Any, nodes: int) -> None:
    """Record how the test of the frame's current child came out."""
    child, (target, bound) = frame[CHILD], test
    low = bound if bound >= target else -shape.extreme
    high = shape.extreme if bound >= target else bound
    hashed, tag = _hashes(frame, sizes)[child], _tag(frame, sizes, child)
    record(slots, shape, hashed, tag, low, high, work_of(nodes - frame[NODES]))


@inline
def _test(
    branch: Any,
    legal: Any,
    play: Any,
    value: Any,
    params: Array,
    sizes: Sizes,
    slots: Any,
    shape: Shape,
    stack: Any,
    state: Any,
    target: int,
    allowance: int,
    stop: Any,
) -> tuple[int, int, int]:
    """How the test ended, its bound, and the number of positions that it opened."""
    frame, ply, nodes = stack, 0, 0
    constants = pointer_to(params)
    while nodes < allowance and not load(stop, 0):
        count = TOO_LONG
        if branch is not None and ply < sizes.plies:
            count = branch(constants, state, target, advance(frame, HEADER))
        if legal is not None and ply < sizes.plies:
            count = _plain_branch(
                legal, play, value, params, sizes, shape.extreme, state, target, frame
            )
        if count < 0:
            for word in range(sizes.words):
                stack[word] = state[word]
            return count, 0, nodes
        frame[COUNT], frame[TARGET] = count, target
        nodes += 1
        best = _sift(slots, shape, frame, sizes, count, target)
        while best >= target or frame[WAITING] == 0:
            if ply == 0:
                return DONE, best, nodes
            frame, ply = advance(frame, -sizes.frame), ply - 1
            _remember(slots, shape, frame, sizes, (target, best), nodes)
            same = _field(frame, sizes, SAME)[frame[CHILD]]
            target, best = frame[TARGET], max(frame[BEST], best if same else -best)
        child = _take_best(frame, sizes)
        frame[BEST], frame[CHILD], frame[NODES] = best, child, nodes
        state = _state(frame, sizes, child)
        target = target if _field(frame, sizes, SAME)[child] else 1 - target
        frame, ply = advance(frame, sizes.frame), ply + 1
    return INTERRUPTED, 0, nodes


def _narrow(
    branch: Any,
    legal: Any,
    play: Any,
    value: Any,
    params: Array,
    sizes: Sizes,
    slots: Array,
    shape: Shape,
    stack: Array,
    states: Array,
    tasks: Array,
    budget: int,
    allowance: int,
    stop: Array,
) -> tuple[int, int, int]:
    """Work on the tasks in turn, with `budget` nodes for each and `allowance` for all.

    Returns how the last test ended, the number of tasks finished, and the nodes spent.
    """
    spent = 0
    for row in range(len(tasks)):
        task = tasks[row]
        while task[SPENT] < budget:
            low, high = task[PROVEN_LOW], task[PROVEN_HIGH]
            if low >= task[BETA] or high <= task[ALPHA] or low >= high:
                break
            low, high = max(low, task[ALPHA]), min(high, task[BETA])
            target = next_threshold(min(low, high - 1), high)
            outcome, bound, nodes = _test(
                branch, legal, play, value, params, sizes, pointer_to(slots), shape,
                pointer_to(stack), pointer_to(states[row]), target,
                min(budget - task[SPENT], allowance - spent), recast(pointer_to(stop), np.uint8),
            )  # fmt: skip
            task[SPENT] += nodes
            spent += nodes
            if outcome != DONE:
                return outcome, row, spent
            task[PROVEN_LOW if bound >= target else PROVEN_HIGH] = bound
    return DONE, len(tasks), spent


def _signature(*kernels: Any) -> Any:
    sizes = types.NamedUniTuple(types.int64, len(Sizes._fields), Sizes)
    numbers, number = types.int64[::1], types.int64
    return types.UniTuple(number, 3)(
        *kernels, WORDS, sizes, numbers, SHAPE, numbers, STATES, types.int64[:, ::1],
        number, number, types.uint8[::1],
    )  # fmt: skip


narrow_branching = driver(_signature(BRANCH, types.none, types.none, types.none))(_narrow)
narrow_plain = driver(_signature(types.none, MOVES, PLAY, VALUE))(_narrow)
