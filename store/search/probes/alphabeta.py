"""Null-window alpha-beta search, compiled, for any game without loops.

A *test* asks whether a position's value is at least a target, and returns a bound:

    bound >= target   means   value >= bound
    bound <  target   means   value <= bound

Before any child is searched, all are looked up, since one that is known may settle the test.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from ...native.atomics import load, prefetch
from ...native.bits import lowest_bit_index
from ...native.jit import driver, inline
from ...native.lanes import LANES, greatest, lane_bits, lane_numbers, read, where, write
from ...native.pointers import advance, pointer_to, recast
from ...rules.kernels.branching import BRANCH, HIGH, LOW, RANK, SAME
from ...rules.kernels.drivers import MOVES, PLAY, STATES, VALUE, WORDS
from ...values import INFINITY, Array
from .frames import (
    BEST,
    CHILD,
    HEADER,
    LATE,
    NODES,
    SIZES,
    TARGET,
    TOO_LONG,
    Sizes,
    field,
    fill_frame,
    frame_words,
    hashes_of,
    queue_of,
    state_of,
    tag_of,
)  # fmt: skip
from .recent import look_up_recent, record_recent
from .table import SHAPE, Shape, bucket_of, hash_of, look_up, record, work_of

PLACE_BITS = 24
PLACE_MASK = 2**PLACE_BITS - 1
"""An item of a frame's queue is a child's rank, then its place, inverted: the first wins ties."""
NOTHING = -1
LOPSIDED = 9
"""A value this far from 0 is lopsided."""

# How a test ended, if not by a fault. After a fault, the stack begins with the position at fault.
DONE, INTERRUPTED = 1, 0

# The columns of a task, which is what is asked and known about one position.
ALPHA, BETA, PROVEN_LOW, PROVEN_HIGH, SPENT = range(5)


class Tables(NamedTuple):
    slots: Any
    shape: Shape
    recent: Any


@inline
def next_threshold(low: int, high: int) -> int:
    """The `t` with `low < t <= high` for which "is the value at least `t`?" is best asked next.

    A lopsided value is quickly proved or ruled out, so that comes first. Other positions tend to
    be close, and tests next to 0 reuse each other's work, so those go outwards one by one.
    """
    middle = (low + high + 1) // 2
    if low >= LOPSIDED:
        return min(middle, 2 * low)
    if high <= -LOPSIDED:
        return max(middle, 2 * high)
    if LOPSIDED <= high < INFINITY:
        return max(LOPSIDED, high // 2)
    if -INFINITY < low <= -LOPSIDED:
        return min(1 - LOPSIDED, low // 2)
    return min(max(1, low + 1), high)


@inline
def _recall(tables: Tables, frame: Any, sizes: Sizes, first: int, wanted: int) -> None:
    """Narrow some children's bounds from the main table. `wanted` has a bit for each."""
    hashes, waiting = hashes_of(frame, sizes), wanted
    while waiting:
        child = first + lowest_bit_index(waiting)
        hashes[child] = hash_of(tag_of(frame, sizes, child), sizes.words)
        prefetch(bucket_of(tables.slots, tables.shape, hashes[child]))
        waiting &= waiting - 1
    lows, highs = field(frame, sizes, LOW), field(frame, sizes, HIGH)
    while wanted:
        child = first + lowest_bit_index(wanted)
        low, high = look_up(tables.slots, tables.shape, hashes[child], tag_of(frame, sizes, child))
        same = field(frame, sizes, SAME)[child]
        lows[child] = max(lows[child], low if same else -high)
        highs[child] = min(highs[child], high if same else -low)
        wanted &= wanted - 1


@inline
def _sift(tables: Tables, frame: Any, sizes: Sizes, target: int) -> int:
    """Return a bound that passes the test, if a child has one.

    Else queue the children that need a search, and return the greatest high of the others.
    """
    lows, highs = field(frame, sizes, LOW), field(frame, sizes, HIGH)
    for first in range(0, sizes.capacity, LANES):
        if lane_bits(read(lows, first) >= target):
            return int(greatest(read(lows, first)))
    best = -INFINITY
    for first in range(0, sizes.capacity, LANES):
        wanted = read(highs, first) >= target
        if frame[LATE]:
            low, high = look_up_recent(tables.recent, read(tag_of(frame, sizes, 0), first), wanted)
            same = read(field(frame, sizes, SAME), first) != 0
            low, high = where(same, low, 0 - high), where(same, high, 0 - low)
            low = where(wanted, low, -INFINITY)
            high = min(where(wanted, high, INFINITY), read(highs, first))
        else:
            _recall(tables, frame, sizes, first, lane_bits(wanted))
            low, high = read(lows, first), read(highs, first)
        if lane_bits(low >= target):
            return int(greatest(low))
        places = (lane_numbers() + first) ^ PLACE_MASK
        items = read(field(frame, sizes, RANK), first) << PLACE_BITS | places
        write(queue_of(frame, sizes), first, where(high >= target, items, NOTHING))
        best = max(best, greatest(where(high >= target, -INFINITY, high)))
    return best


@inline
def _take_best(frame: Any, sizes: Sizes) -> int:
    """Take the child of the greatest rank from the queue, or `NOTHING`."""
    queue = queue_of(frame, sizes)
    items = read(queue, 0)
    for first in range(LANES, sizes.capacity, LANES):
        items = max(items, read(queue, first))
    item = greatest(items)
    if item == NOTHING:
        return NOTHING
    child: int = ~item & PLACE_MASK
    queue[child] = NOTHING
    return child


@inline
def _remember(
    tables: Tables, frame: Any, sizes: Sizes, target: int, bound: int, nodes: int
) -> None:
    """Record how the test of the frame's current child came out."""
    low = bound if bound >= target else -tables.shape.extreme
    high = tables.shape.extreme if bound >= target else bound
    tag = tag_of(frame, sizes, frame[CHILD])
    if frame[LATE]:
        record_recent(tables.recent, tag[0], low, high)
    else:
        hashed, work = hashes_of(frame, sizes)[frame[CHILD]], work_of(nodes - frame[NODES])
        record(tables.slots, tables.shape, hashed, tag, low, high, work)


@inline
def _test(
    branch: Any, legal: Any, play: Any, value: Any, params: Array, sizes: Sizes, tables: Tables,
    stack: Any, state: Any, target: int, allowance: int, stop: Any,
) -> tuple[int, int, int]:  # fmt: skip
    """How the test ended, its bound, and the number of positions that it opened."""
    frame, ply, nodes = stack, 0, 0
    constants = pointer_to(params)
    while nodes < allowance and not load(stop, 0):
        fault = TOO_LONG if ply >= sizes.plies else 0
        frame[TARGET], frame[LATE] = target, False
        if branch is not None:
            frame[LATE] = branch(constants, state[0], target, advance(frame, HEADER))
        if legal is not None:
            fault = fault or fill_frame(
                legal, play, value, params, sizes, tables.shape.extreme, state, target, frame
            )
        if fault:
            for word in range(sizes.words):
                stack[word] = state[word]
            return fault, 0, nodes
        nodes += 1
        best = _sift(tables, frame, sizes, target)
        while True:
            child = NOTHING if best >= target else _take_best(frame, sizes)
            if child != NOTHING:
                break
            if ply == 0:
                return DONE, best, nodes
            frame, ply = advance(frame, -frame_words(sizes)), ply - 1
            _remember(tables, frame, sizes, target, best, nodes)
            same = field(frame, sizes, SAME)[frame[CHILD]]
            target, best = frame[TARGET], max(frame[BEST], best if same else -best)
        frame[BEST], frame[CHILD], frame[NODES] = best, child, nodes
        state = state_of(frame, sizes, child)
        target = target if field(frame, sizes, SAME)[child] else 1 - target
        frame, ply = advance(frame, frame_words(sizes)), ply + 1
    return INTERRUPTED, 0, nodes


def _narrow(
    branch: Any, legal: Any, play: Any, value: Any, params: Array, sizes: Sizes, slots: Array,
    shape: Shape, recent: Array, stack: Array, states: Array, tasks: Array, budget: int,
    allowance: int, stop: Array,
) -> tuple[int, int]:  # fmt: skip
    """Work on the tasks in turn, with `budget` nodes for each and `allowance` for all.

    The game is either `branch` or the next three, and the others are None. Returns how the last
    test ended, and the number of tasks finished.
    """
    tables = Tables(pointer_to(slots), shape, pointer_to(recent))
    if branch is not None:
        # As a constant, this takes the loops over words out of the compiled code.
        sizes = Sizes(1, sizes.capacity, sizes.plies)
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
                branch, legal, play, value, params, sizes, tables, pointer_to(stack),
                pointer_to(states[row]), target, min(budget - task[SPENT], allowance - spent),
                recast(pointer_to(stop), np.uint8),
            )  # fmt: skip
            task[SPENT] += nodes
            spent += nodes
            if outcome != DONE:
                return outcome, row
            task[PROVEN_LOW if bound >= target else PROVEN_HIGH] = bound
    return DONE, len(tasks)


def _signature(*kernels: Any) -> Any:
    numbers, number = types.int64[::1], types.int64
    return types.UniTuple(number, 2)(
        *kernels, WORDS, SIZES, numbers, SHAPE, numbers, numbers, STATES, types.int64[:, ::1],
        number, number, types.uint8[::1],
    )  # fmt: skip


narrow_branching = driver(_signature(BRANCH, types.none, types.none, types.none))(_narrow)
narrow_plain = driver(_signature(types.none, MOVES, PLAY, VALUE))(_narrow)
